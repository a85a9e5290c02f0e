package search_test

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/graph"
)

func ExampleSink_Copy() {
	ctx := context.Background()
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		panic(err)
	}
	defer func() { _ = db.Close() }()

	sink, err := search.NewSink(ctx, graph.Location{URL: "opensearch://127.0.0.1:19200"},
		search.Options{Source: db, MappingsFile: "../../examples/search/islands.json"})
	if err != nil {
		panic(err)
	}
	defer func() { _ = sink.Close() }()
	report, err := sink.Copy(ctx, search.CopyOptions{DryRun: true})
	fmt.Println(report.Rejected, err)
	// Output: 0 <nil>
}
