package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
)

func ExampleParse() {
	ctx := context.Background()
	export, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(export) }()
	name := "../examples/demo/islands.yaml"
	text := []byte(`
version: 1
to: ` + filepath.Join(export, "islands") + `
tables: {islands: {file: islands.csv}}
nodes: [{table: islands, labels: Island, key: id}]`)

	p, err := pipeline.Parse(name, text, os.LookupEnv)
	if err != nil {
		log.Panic(err)
	}
	report, err := p.Run(ctx, pipeline.Options{
		Files:      file.Files{},
		Connectors: map[string]graph.Connector{"": folder.Connector(nil)},
		WorkDir:    export,
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(report.Steps[0].As, report.Steps[0].Written)
	// Output: (:Island) 5
}
