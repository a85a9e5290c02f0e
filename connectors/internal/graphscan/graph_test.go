package graphscan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestMain(m *testing.M) {
	time.Local = Must(time.LoadLocation("Europe/Berlin"))
	testgraph.Main(m)
}

// all scans the nodes with the label N and their relationships, and checks that they come in order.
func all(t *testing.T, g *testgraph.Graph, after *graphscan.Place) (events []*change.Event, places []graphscan.Place) {
	t.Helper()
	graph := graphscan.Of(g.DB)
	graph.Label = g.Name("N@")
	graph.EndProperties = []string{"at"}
	OK(t, graph.Each(t.Context(), after, func(e *change.Event) error {
		at := *graphscan.PlaceOf(e)
		if len(places) > 0 {
			last := places[len(places)-1]
			Equal(t, last.Relationship == at.Relationship && last.ID < at.ID ||
				!last.Relationship && at.Relationship, true)
		}
		events = append(events, e)
		places = append(places, at)
		return nil
	}))
	return events, places
}

func TestALocalTimeThatTheHostsZoneSkipsIsExact(t *testing.T) {
	t.Parallel()
	skipped := schema.LocalDateTime{Seconds: 1711852200}
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "WITH localdatetime('2024-03-31T02:30') AS at "+
			"CREATE (n:N@ {at: at, i: 1, none: []})-[:R@ {times: [at]}]->(n)")
		events, _ := all(t, g, nil)
		Equal(t, len(events), 2)
		Same(t, events[0].After.Properties, map[string]any{"at": skipped, "i": 1, "none": []any{}})
		Same(t, events[1].After.Properties, map[string]any{"times": []any{skipped}})
		Same(t, events[1].Source.Properties, map[string]any{"at": skipped})
		Same(t, events[1].Target.Properties, map[string]any{"at": skipped})
	})
}

func TestAScanGoesOnFromAnyPlace(t *testing.T) {
	t.Parallel()
	for name, gap := range map[string]int{"dense": 0, "sparse": 9} {
		t.Run(name, func(t *testing.T) {
			g := testgraph.On(t, testgraph.Neo4j5)
			g.Raw(t, "UNWIND range(1, 100) AS i CREATE (n:N@)-[:R@]->(n) "+
				"FOREACH (j IN range(1, $gap) | CREATE (n)-[:R@]->(:Other@))", "gap", gap)
			_, places := all(t, g, nil)
			Equal(t, len(places), 200)
			for _, i := range []int{0, 70, 99, 100, 198} {
				_, rest := all(t, g, &places[i])
				Equal(t, rest, places[i+1:])
			}
		})
	}
}

func TestAPageTooLargeForTheServerComesInParts(t *testing.T) {
	t.Parallel()
	const n = 70
	g := testgraph.On(t, testgraph.Small)
	text := strings.Repeat("x", 300_000)
	for range n {
		g.Raw(t, "CREATE (:N@ {text: $text})", "text", text)
	}
	events, _ := all(t, g, nil)
	Equal(t, len(events), n)
	for _, e := range events {
		Equal(t, e.After.Properties["text"] == text, true)
		g.Raw(t, "MATCH (n:N@) WITH n LIMIT 1 DELETE n") // the server could not delete them all at once
	}
}
