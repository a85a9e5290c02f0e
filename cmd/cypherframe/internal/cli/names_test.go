package cli

import (
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// These names are promised, but tests/promises cannot see them. Add to them, and change none.

func TestTheVariablesKeepTheirNames(t *testing.T) {
	for _, name := range []string{
		"URI", "USERNAME", "PASSWORD", "DATABASE", "BEARER_TOKEN", "KERBEROS_TICKET", "CA_FILE",
	} {
		t.Setenv("NEO4J_"+name, name)
	}
	testenv.Equal(t, bolt.ConfigFromEnv(), bolt.Config{
		URL: "URI", User: "USERNAME", Password: "PASSWORD", Database: "DATABASE", BearerToken: "BEARER_TOKEN",
		KerberosTicket: "KERBEROS_TICKET", CAFile: "CA_FILE",
	})
	for _, role := range []string{"FROM", "TO"} {
		for _, name := range []string{"USER", "PASSWORD", "DATABASE", "CA_FILE"} {
			t.Setenv("CYPHERFRAME_"+role+"_"+name, role+name)
		}
		want := graph.Location{
			URL:      "neo4j://host",
			User:     role + "USER",
			Password: role + "PASSWORD",
			Database: role + "DATABASE",
			CAFile:   role + "CA_FILE",
		}
		testenv.Equal(t, withLogin(graph.Location{URL: want.URL}, role), want)
	}
	t.Setenv("CYPHERFRAME_TO_API_KEY", "key")
	testenv.Equal(t, new(timeouts).searchOptions().APIKey, "key")
}

func TestTheMetricsKeepTheirNames(t *testing.T) {
	var got []string
	for _, family := range testenv.Must(new(status).registry().Gather()) {
		if name, ours := strings.CutPrefix(family.GetName(), "cypherframe_sync_"); ours {
			for _, label := range family.GetMetric()[0].GetLabel() {
				name += " " + label.GetName()
			}
			got = append(got, name)
		}
	}
	testenv.Equal(t, got, []string{
		"events_total entity operation", "following", "lag_seconds", "rejected_total", "since_caught_up_seconds",
		"transactions_total", "up",
	})
}
