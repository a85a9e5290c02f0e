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
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(c glob.Partition) bool {
		return p.Schema.HasField(c.Name)
	})
	if len(partitions) == 0 {
		return p
	}
	fields := p.Schema.Fields()
	for _, c := range partitions {
		fields = append(fields, arrow.Field{Name: c.Name, Type: column.Build(c.Type, nil).DataType(), Nullable: true})
	}
	metadata, next := p.Schema.Metadata(), p.Next
	wider := arrow.NewSchema(fields, &metadata)
	given := int64(0)
	p.Schema = wider
	p.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		names := make([]string, record.NumRows())
		for row := range names {
			for len(files) > 1 && given >= files[0].Rows {
				files, given = files[1:], 0
			}
			names[row] = files[0].Name
			given++
		}
		arrays := slices.Clone(record.Columns())
		for _, c := range partitions {
			cells := column.Values(func(row int) any { return c.Values[names[row]] }, len(names))
			arrays = append(arrays, column.Build(c.Type, cells))
		}
		return array.NewRecord(wider, arrays, record.NumRows()), nil
	}
	return p
}
