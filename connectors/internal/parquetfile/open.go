package parquetfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/internal/lake"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// ReadOptions adds to parquet.ReadOptions.
type ReadOptions struct {
	Storage storage.FileSystem
	Columns []string
	// Parts, if set, cuts the table into so many runs of whole row groups, some of which may be empty.
	// Part is the one to read, from 0.
	Part, Parts int
}

// Open is parquet.Open.
func Open(ctx context.Context, name string, opts ReadOptions) (*frame.Stream, error) {
	from := source{ctx: ctx, wanted: wantedOf(opts.Columns)}
	from.files, name = fileio.Locate(opts.Storage, name)
	paths, table, err := lake.List(ctx, from.files, name, func(checkpoint string) (*frame.Stream, error) {
		return Open(ctx, checkpoint, ReadOptions{Storage: from.files})
	})
	if err != nil {
		return nil, err
	}
	all := &union{columns: map[string]*unionColumn{}}
	if table != nil {
		from.declared = all.declare(table)
	}

	// A part is opened again for its rows: a table can have more of them than
	// a process has open files, or memory for their footers.
	s := &scanner{source: from}
	producer := frame.Producer{
		Next: s.next, Close: s.close, Narrow: func(columns []string) { s.wanted = wantedOf(columns) },
	}
	having := map[string]int{}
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
		for _, c := range p.names {
			having[c]++
		}
		waiting := waitingPart{path: path, checksum: p.checksum, end: len(p.footer.Groups)}
		if opts.Parts > 0 {
			waiting.groupRows = value.MapList(p.footer.Groups, func(group rowGroup) int64 { return group.Rows })
		}
		s.waiting = append(s.waiting, waiting)
		producer.Rows += p.footer.Rows
		producer.Warnings = append(producer.Warnings, p.warnings...)
	}
	if opts.Parts > 0 {
		producer.Rows = s.keepShare(opts.Part, opts.Parts, producer.Rows)
	}
	var partitions []glob.Partition
	if table != nil {
		partitions = table.Partitions
	} else {
		partitions = glob.Partitions(name, paths)
	}
	s.partitions = map[string]glob.Partition{}
	for _, p := range partitions {
		if having[p.Name] == 0 {
			s.partitions[p.Name] = p
			all.column(p.Name).field = p.ArrowField()
		} else if having[p.Name] < len(paths) {
			return nil, fmt.Errorf("read %s: %q is a column in some files, "+
				"and for others only in the name of their folder: read them apart", name, p.Name)
		}
	}

	names, err := project(all.names, opts.Columns)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	fields := value.MapList(names, func(name string) arrow.Field { return all.columns[name].field })
	s.schema = arrow.NewSchema(fields, &all.metadata)
	producer.Schema = s.schema
	return frame.NewStream(producer)
}

func wantedOf(columns []string) map[string]bool {
	wanted := map[string]bool{}
	for _, c := range columns {
		wanted[c], wanted[column.Companion(c)] = true, true
	}
	return wanted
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
		companion := column.Companion(name)
		if slices.Contains(names, companion) && !slices.Contains(wanted, companion) {
			out = append(out, companion)
		}
	}
	return out, nil
}
