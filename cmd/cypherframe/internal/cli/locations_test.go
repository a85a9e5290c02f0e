package cli

import (
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestWithNoURIThePasswordIsForTheDefaultServer(t *testing.T) {
	t.Setenv("NEO4J_URI", "")
	t.Setenv("NEO4J_PASSWORD", "word")
	for url, want := range map[string]string{
		"neo4j://localhost":           "word",
		"bolt://localhost:7687/other": "word",
		"neo4j://localhost:7688":      "",
		"neo4j://elsewhere":           "",
	} {
		testenv.Equal(t, envConfig(graph.Location{URL: url}).Password, want)
	}
}
