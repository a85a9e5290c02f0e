package folder_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
)

// This copies one export to another, as CSV with dense ids.
func ExampleConnector() {
	dir, _ := os.MkdirTemp("", "export")
	defer func() { _ = os.RemoveAll(dir) }()
	transfer := pipeline.Transfer{
		From:   graph.Location{URL: "../../tests/promises/testdata/v1/export"},
		To:     graph.Location{URL: dir + "/dense"},
		Export: graph.Export{Format: "csv", DenseLabels: []string{"Port"}},
	}
	opts := pipeline.Options{Connectors: map[string]graph.Connector{"": folder.Connector(nil)}, WorkDir: dir}
	if _, err := pipeline.Copy(context.Background(), transfer, opts); err != nil {
		log.Panic(err)
	}
	text, _ := os.ReadFile(dir + "/dense/Port-FERRY-Port.csv")
	fmt.Print(string(text))
	// Output:
	// <source.id>,<target.id>,<source.index>,<target.index>,source.id,target.id,rel.n
	// 1,2,0,1,1,2,1
	// 1,2,0,1,1,2,1
}
