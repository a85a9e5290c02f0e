// Package testgraph gives each test a graph of its own on the real servers of scripts/services.sh.
//
// A graph is the labels and types that end in its suffix. In statements and
// names, @ stands for that suffix: (:Person@). Nothing else on a server is touched,
// but by the tests of whole graphs, for which other packages' tests wait.
package testgraph

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// The servers.
const (
	Neo4j4    = "neo4j-4"
	Neo4j5    = "neo4j-5"
	Neo4j2026 = "neo4j-2026"
	// Small gives a transaction 2 MiB.
	Small = "neo4j-small"
)

// database has this name only on the servers that the script has started.
const database = "cypherframetest"

// Graph is one test's share of a server.
type Graph struct {
	DB      *bolt.DB
	URL     string
	Server  string
	suffix  string
	claimed []string
}

// Each runs a test on every supported version of Neo4j. All but the run on 5.26 count as long tests.
func Each(t *testing.T, test func(*testing.T, *Graph)) {
	for _, server := range []string{Neo4j5, Neo4j4, Neo4j2026} {
		t.Run(server, func(t *testing.T) {
			if server != Neo4j5 {
				testenv.Long(t)
			}
			test(t, On(t, server))
		})
	}
}

// On starts an empty graph on one server, and deletes it after the test.
func On(t testing.TB, server string) *Graph {
	t.Helper()
	address := testenv.Services(t, "url", server)
	Share(t)
	g := &Graph{URL: address, Server: server, suffix: "_" + rand.Text()[:8]}
	var err error
	g.DB, err = bolt.Open(t.Context(), bolt.Config{URL: g.URL, ConnectTimeout: time.Minute})
	if errors.Is(err, bolt.ErrAddress) {
		testenv.Missing(t, "%s is not running: run make test, or scripts/services.sh start %[1]s", server)
	}
	testenv.OK(t, err)
	t.Cleanup(func() { testenv.OK(t, g.DB.Close()) })
	if name := g.DB.Database(); name != database {
		t.Fatalf("the database on the port of %s is %q, so it is not the test server", server, name)
	}
	t.Cleanup(func() { g.Clear(t) })
	return g
}

// Name puts the graph's suffix in place of each @.
func (g *Graph) Name(text string) string { return strings.ReplaceAll(text, "@", g.suffix) }

// Labels does so for several names.
func (g *Graph) Labels(names ...string) (labels []string) {
	for _, name := range names {
		labels = append(labels, g.Name(name))
	}
	return labels
}

// Raw runs a statement through the driver alone, and gives the driver's values. Params alternate names and values.
func (g *Graph) Raw(t testenv.T, cypher string, params ...any) [][]any {
	t.Helper()
	named := map[string]any{}
	for i := 0; i < len(params); i += 2 {
		named[params[i].(string)] = params[i+1]
	}
	result, err := neo4j.ExecuteQuery(context.Background(), g.DB.Driver(), g.Name(cypher), named,
		neo4j.EagerResultTransformer, neo4j.ExecuteQueryWithDatabase(g.DB.Database()))
	if err != nil {
		t.Fatalf("%s: %v", cypher, err)
	}
	rows := [][]any{}
	for _, record := range result.Records {
		rows = append(rows, record.Values)
	}
	return rows
}

// Has ends the test unless a query gives exactly these rows.
func (g *Graph) Has(t testenv.T, cypher string, rows ...[]any) {
	t.Helper()
	got := []any{}
	for _, row := range g.Raw(t, cypher) {
		got = append(got, testenv.Must(new(neo.Decoder).Decode(row)))
	}
	testenv.Same(t, got, rows)
}

// Claim adds labels without the suffix to the graph, and empties it. No two packages may claim one label.
func (g *Graph) Claim(t testenv.T, labels ...string) {
	t.Helper()
	g.claimed = append(g.claimed, labels...)
	g.Clear(t)
}

// Clear deletes the graph's nodes, constraints and indexes.
func (g *Graph) Clear(t testenv.T) {
	t.Helper()
	for _, kind := range []string{"CONSTRAINT", "INDEX"} {
		for _, row := range g.Raw(t, "SHOW "+kind+" YIELD name, labelsOrTypes WHERE labelsOrTypes[0] ENDS "+
			"WITH '@' OR labelsOrTypes[0] IN $claimed RETURN name", "claimed", g.claimed) {
			g.Raw(t, "DROP "+kind+" "+neo.Quote(row[0].(string)))
		}
	}
	for _, row := range g.Raw(t, "CALL db.labels() YIELD label WHERE label ENDS WITH '@' OR label IN $claimed "+
		"RETURN label", "claimed", g.claimed) {
		for deleted := true; deleted; {
			deleted = g.Raw(t, "MATCH (n"+neo.Labels(row[0].(string))+") WITH n LIMIT 20000 DETACH DELETE n "+
				"RETURN count(*)")[0][0] != int64(0)
		}
	}
}

// Through connects to the graph by way of a proxy.
func (g *Graph) Through(t testing.TB, faults Faults, c bolt.Config) *bolt.DB {
	t.Helper()
	address := testenv.Must(url.Parse(g.URL))
	address.Host = Proxy(t, address.Host, faults)
	c.URL = address.String()
	db, err := bolt.Open(t.Context(), c)
	testenv.OK(t, err)
	t.Cleanup(func() { _ = db.Close() }) // the proxy may have cut its connections
	return db
}
