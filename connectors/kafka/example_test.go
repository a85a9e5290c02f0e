package kafka_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/kafka"
	"github.com/cypherframe/cypherframe/graph"
)

func ExampleNewSink() {
	ctx := context.Background()
	sink, err := kafka.NewSink(ctx, graph.Location{URL: "kafka://127.0.0.1:19092/graph"},
		kafka.SinkOptions{Routes: map[string]string{"Person": "people"}})
	if err != nil {
		panic(err)
	}
	defer func() { _ = sink.Close() }()
	fmt.Println(strings.Fields(sink.Name())[:2]) // give it to change.Sync
	// Output: [topic graph]
}
