// Package graphfile opens a path as a graph, whatever it holds: an export folder, the CSV of Neo4j's importer or of
// Neptune, APOC's CSV or JSON, GraphML, plain tables, or another importer's mapping. It writes an export folder,
// GraphML, Neptune's CSV or a Cypher script. docs/guides/graph-files.md has the rules.
package graphfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
)

// Options may all be left out.
type Options struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
	// LabelProperty names a property whose value is one more label of its node, and TypeProperty one whose value is
	// the type of its relationship.
	LabelProperty, TypeProperty string
	// KeepInvalid passes a bad row on, for the job to reject. Otherwise it is an error, before anything is written.
	KeepInvalid bool
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir string
}

// Connector serves paths and the schemes of its storage, and neptune:FOLDER as a target.
// A source is known by its content, and a target by its name.
func Connector(opts Options) graph.Connector {
	exports := folder.Connector(opts.Storage)
	return graph.Connector{
		Source: func(ctx context.Context, at graph.Location) (graph.Source, error) {
			if at.Scheme() == neptuneScheme {
				at.URL, _ = at.Path()
			}
			source, err := open(ctx, at.URL, opts)
			if !errors.Is(err, errNoGraph) {
				return source, err
			}
			if err := opts.refuseTokenProperties(); err != nil {
				return nil, err
			}
			return exports.Source(ctx, at)
		},
		Target: func(ctx context.Context, at graph.Location) (graph.Target, error) {
			if t, err := newTarget(at, opts); t != nil || err != nil {
				return t, err
			}
			return exports.Target(ctx, at)
		},
	}
}

// errNoGraph leaves a path to package folder, which opens an export and explains anything else.
var errNoGraph = errors.New("it is an export, or holds no graph")

func open(ctx context.Context, path string, opts Options) (graph.Source, error) {
	in, err := list(ctx, opts.Storage, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoGraph
	} else if err != nil {
		return nil, err
	}
	if in.isFile() && ending(in.root) == ".cypher" {
		return nil, fmt.Errorf("%s is a script, which is written but not read: run it with cypher-shell", in.root)
	}
	read, err := in.reader(ctx)
	if read != nil || err != nil {
		return &source{Options: opts, in: in, read: read}, err
	}
	if err := opts.refuseTokenProperties(); err != nil {
		return nil, err
	}
	if mappings := in.of(importSpec, importerModel); len(mappings) > 0 {
		return openMapping(in, mappings)
	}
	return openTables(ctx, in, opts)
}
