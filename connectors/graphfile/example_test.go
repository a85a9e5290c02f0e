package graphfile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
)

func ExampleConnector() {
	opts := pipeline.Options{Connectors: map[string]graph.Connector{"": graphfile.Connector(graphfile.Options{})}}
	plan, err := pipeline.Plan(context.Background(), pipeline.Transfer{
		From: graph.Location{URL: "../../examples/importer"},
		To:   graph.Location{URL: "neo4j://localhost"},
	}, opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Steps())
	// Output: [(:Captain:Sailor) (:Sailor) (:Ship) [:SAILS_ON]]
}
