package gremlin

import (
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestWhereAnAccountIs(t *testing.T) {
	for from, to := range map[string]string{
		"cosmos://acme/d/g":                "wss://acme.gremlin.cosmos.azure.com/",
		"cosmos://localhost/d/g?tls=false": "ws://localhost/",
	} {
		Equal(t, Must(parseEndpoint(graph.Location{URL: from})).url, to)
	}
	_, err := parseEndpoint(graph.Location{URL: "cosmos://acme/d/g?tls=false"})
	Fails(t, err, "in the clear")
}
