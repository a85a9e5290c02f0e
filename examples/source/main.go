// Source shows a graph source of your own, made with the public packages alone. It copies a tree of files to Neo4j:
//
//	go run ./examples/source tree:/some/folder neo4j://localhost
package main

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
)

// tree is a graph.Source. It has no Cypher, retries, progress or checkpoints: the pipeline brings those.
type tree struct{ fs.FS }

// Describe gives the tables and their mapping.
func (tree) Describe(_ context.Context, part graph.Selection) (*graph.Layout, error) {
	entry := func(column string) schema.Endpoint {
		return schema.Endpoint{Label: "Entry", Key: schema.Key{{Property: "path", Column: column}}}
	}
	layout := &graph.Layout{Tables: map[string]graph.Table{"entries": {Relation: "entries"}}}
	layout.Nodes = []graph.Nodes{{Table: "entries", NodeMapping: schema.NodeMapping{
		Labels: []string{"Entry"}, Key: schema.Key{{Column: "path"}}, Exclude: []string{"parent"},
	}}}
	layout.Relationships = []graph.Relationships{{Table: "entries", RelationshipMapping: schema.RelationshipMapping{
		Type: "HOLDS", Source: entry("parent"), Target: entry("path"), Endpoints: schema.MergeEndpoints,
		Exclude: []string{"bytes"},
	}}}
	return layout, layout.Narrow(part)
}

// Pieces gives one for each entry at the top. After a crash, only the unfinished ones are read again.
func (t tree) Pieces(context.Context, graph.Table) (pieces []graph.Piece, _ error) {
	top, err := fs.ReadDir(t, ".")
	for _, entry := range top {
		pieces = append(pieces, graph.Piece{Position: entry.Name()})
	}
	return pieces, err
}

// Read gives the rows of one piece.
func (t tree) Read(_ context.Context, _ graph.Table, piece graph.Piece) (*frame.Stream, error) {
	var rows [][]any
	err := fs.WalkDir(t, piece.Position, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			rows = append(rows, []any{name, path.Dir(name), info.Size()})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	table, err := frame.FromRows([]string{"path", "parent", "bytes"}, rows)
	return table.Stream(), err
}

// Close has nothing to free.
func (tree) Close() error { return nil }

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: source tree:FOLDER URL")
	}
	ctx := context.Background()
	job := pipeline.Transfer{From: graph.Location{URL: os.Args[1]}, To: graph.Location{URL: os.Args[2]}}
	opts := pipeline.Options{Files: file.Files{}, Connectors: map[string]graph.Connector{
		"tree": {Source: func(_ context.Context, at graph.Location) (graph.Source, error) {
			return tree{os.DirFS(strings.TrimPrefix(at.URL, "tree:"))}, nil
		}},
	}}
	report, err := pipeline.Copy(ctx, job, opts)
	if err != nil {
		log.Fatal(err)
	}
	comparison, err := pipeline.Verify(ctx, job, opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n\n%s\n", report, comparison)
}
