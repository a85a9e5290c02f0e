// Package partition adds the columns that are in the names of folders, such as year=2024, to the rows of their files.
package partition

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// File is a file, and the number of rows that it gives. That of the last is not used.
type File struct {
	Name string
	Rows int64
}

// Add takes a producer of the files' rows, in turn. A column that they have themselves is left as it is.
func Add(p frame.Producer, partitions []glob.Partition, files []File) frame.Producer {
	for _, c := range partitions {
		if p.Schema.HasField(c.Name) {
			continue
		}
		left, given := files, int64(0)
		next := func(int) any {
			for len(left) > 1 && given >= left[0].Rows {
				left, given = left[1:], 0
			}
			given++
			return c.Values[left[0].Name]
		}
		p = WithColumn(p, c.ArrowField(), func(_, rows int64) arrow.Array {
			return column.Build(c.Type, column.Values(next, int(rows)))
		})
	}
	return p
}

// WithColumn adds a last column, whose cells build gives for each run of rows in turn.
func WithColumn(p frame.Producer, field arrow.Field, build func(first, rows int64) arrow.Array) frame.Producer {
	metadata := p.Schema.Metadata()
	next := p.Next
	p.Schema = arrow.NewSchema(append(p.Schema.Fields(), field), &metadata)
	var first int64
	p.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		arrays := append(slices.Clip(record.Columns()), build(first, record.NumRows()))
		first += record.NumRows()
		return array.NewRecord(p.Schema, arrays, record.NumRows()), nil
	}
	return p
}
