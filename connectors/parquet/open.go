package parquet

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/column"
)

// ReadOptions are the options of Open.
type ReadOptions struct {
	// Storage holds the files. Nil is this machine's file system.
	Storage storage.FileSystem
	// Columns are the ones to read, in this order, each with its companion if it has one. Empty is all.
	Columns []string
}

// Open streams a file, a folder of parts or a glob as one table. It reads every
// footer first, so a file that is not Parquet, or parts whose types conflict,
// fail here. Once ctx is cancelled, so is the stream.
func Open(ctx context.Context, name string, opts ReadOptions) (*frame.Stream, error) {
	files := orLocal(opts.Storage)
	paths, err := files.List(ctx, name)
	if err != nil {
		return nil, err
	}
	selected, wanted := map[string]bool{}, func(string) bool { return true }
	if len(opts.Columns) > 0 {
		for _, c := range opts.Columns {
			selected[c], selected[column.Companion(c)] = true, true
		}
		wanted = func(c string) bool { return selected[c] }
	}

	s := &scanner{ctx: ctx, files: files}
	producer := frame.Producer{Next: s.next, Close: s.close}
	var names []string
	seen := map[string]bool{}
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p, err := openPart(ctx, files, path, wanted)
		if err != nil {
			return nil, err
		}
		s.parts = append(s.parts, p)
		producer.Rows += p.rows
		producer.Warnings = append(producer.Warnings, p.warnings...)
		for _, c := range p.names {
			if !seen[c] {
				seen[c], names = true, append(names, c)
			}
		}
	}
	producer.Warnings = append(producer.Warnings, partitionWarnings(s.parts, names)...)

	if names, err = project(names, opts.Columns); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	fields := make([]arrow.Field, len(names))
	for i, c := range names {
		if fields[i], err = mergeColumn(c, s.parts); err != nil {
			return nil, err
		}
	}
	s.schema = arrow.NewSchema(fields, nil)
	producer.Schema = s.schema
	return frame.NewStream(producer)
}

func project(names, wanted []string) ([]string, error) {
	if len(wanted) == 0 {
		return names, nil
	}
	var out []string
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, column.Missing(name, names)
		}
		out = append(out, name)
		if companion := column.Companion(name); slices.Contains(names, companion) && !slices.Contains(wanted, companion) {
			out = append(out, companion)
		}
	}
	return out, nil
}
