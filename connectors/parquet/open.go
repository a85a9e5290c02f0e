package parquet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
	from := source{ctx: ctx, files: orLocal(opts.Storage), wanted: map[string]bool{}}
	for _, c := range opts.Columns {
		from.wanted[c], from.wanted[column.Companion(c)] = true, true
	}
	paths, err := from.files.List(ctx, name)
	if err != nil {
		return nil, err
	}

	// A part is opened again for its rows: a table can have more of them than
	// a process has open files, or memory for their footers.
	s := &scanner{source: from, paths: paths}
	producer := frame.Producer{Next: s.next, Close: s.close}
	all := newUnion()
	for _, path := range paths {
		p, err := from.open(path)
		if err != nil {
			return nil, err
		}
		if err := p.file.Close(); err != nil {
			return nil, err
		}
		if err := all.add(p); err != nil {
			return nil, err
		}
		s.checksums = append(s.checksums, p.checksum)
		producer.Rows += p.footer.Rows
		producer.Warnings = append(producer.Warnings, p.warnings...)
	}
	producer.Warnings = append(producer.Warnings, partitionWarnings(paths, all.names)...)

	names, err := project(all.names, opts.Columns)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	fields := make([]arrow.Field, len(names))
	for i, c := range names {
		fields[i] = all.columns[c].field
	}
	s.schema = arrow.NewSchema(fields, &all.metadata)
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
		if slices.Contains(out, name) {
			return nil, fmt.Errorf("column %q is asked for twice: name it once", name)
		}
		out = append(out, name)
		if companion := column.Companion(name); slices.Contains(names, companion) && !slices.Contains(wanted, companion) {
			out = append(out, companion)
		}
	}
	return out, nil
}

// partitionWarnings tells of values that are only in the names of folders, as
// Hive and Spark leave them. A folder that all the parts share tells no rows apart.
func partitionWarnings(paths, columns []string) []string {
	if len(paths) < 2 {
		return nil
	}
	var warnings []string
	folders := func(path string) []string { return strings.Split(filepath.ToSlash(filepath.Dir(path)), "/") }
	for _, folder := range folders(paths[0]) {
		key, _, found := strings.Cut(folder, "=")
		elsewhere := func(path string) bool { return !slices.Contains(folders(path), folder) }
		if found && !slices.Contains(columns, key) && slices.ContainsFunc(paths, elsewhere) {
			warnings = append(warnings, fmt.Sprintf("%q is only in the names of folders, such as %s, and is not read as a column", key, folder))
		}
	}
	return warnings
}
