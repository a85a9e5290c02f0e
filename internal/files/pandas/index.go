// Package pandas restores an index that pandas has kept only in the metadata of a Parquet or Arrow file.
// It does so for any index of evenly spaced integers, such as the ids 1, 2 and 3.
package pandas

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// Key is that of pandas' entry in the metadata.
const Key = "pandas"

// unnamed is what pandas calls an index without a name when it does store it.
const unnamed = "__index_level_0__"

// Index is a range of integers, one for each row of a file.
type Index struct {
	Name              string
	start, stop, step int64
}

// Parse gives the index in pandas' entry, or nil if there is none, or if one of the columns has its name.
func Parse(entry string, columns []string) *Index {
	var described struct {
		Indexes []struct {
			Kind              string
			Name              json.RawMessage
			Start, Stop, Step int64
		} `json:"index_columns"`
	}
	// An index that is stored is listed as a string, which fails here.
	err := json.Unmarshal([]byte(entry), &described)
	if err != nil || len(described.Indexes) != 1 {
		return nil
	}
	found := described.Indexes[0]
	x := &Index{start: found.Start, stop: found.Stop, step: found.Step}
	if found.Name != nil && json.Unmarshal(found.Name, &x.Name) != nil { // a name can be a number
		x.Name = string(found.Name)
	}
	x.Name = cmp.Or(x.Name, unnamed)
	if found.Kind != "range" || x.step == 0 || slices.Contains(columns, x.Name) {
		return nil
	}
	return x
}

// IsCustom is false for no index, and for the default one, which only counts the rows.
func (x *Index) IsCustom() bool {
	return x != nil && (x.Name != unnamed || x.start != 0 || x.step != 1)
}

// Fit gives the index if it has so many rows. Otherwise rows were added or removed after pandas
// described it, and nothing tells which: pandas then drops it too.
func (x *Index) Fit(file string, rows int64) (_ *Index, warnings []string) {
	if x == nil {
		return nil, nil
	}
	span := new(big.Int).Sub(big.NewInt(x.stop), big.NewInt(x.start))
	length, rest := span.QuoRem(span, big.NewInt(x.step), new(big.Int))
	if rest.Sign() != 0 && (x.stop > x.start) == (x.step > 0) {
		length.Add(length, big.NewInt(1))
	}
	if length.Cmp(big.NewInt(rows)) == 0 || rows == 0 {
		return x, nil
	}
	if x.Name != unnamed {
		warnings = append(warnings, fmt.Sprintf("%s has lost its pandas index %q, which was noted for other rows "+
			"than it holds: write it again after reset_index()", file, x.Name))
	}
	return nil, warnings
}

// Field describes the column.
func (x *Index) Field() arrow.Field {
	return arrow.Field{Name: x.Name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
}

// Array gives the values of so many rows, from the one given.
func (x *Index) Array(first, rows int64) arrow.Array {
	b := array.NewInt64Builder(column.Memory)
	b.Reserve(int(rows))
	for row := range rows {
		b.UnsafeAppend(x.start + (first+row)*x.step)
	}
	return b.NewArray()
}

// Without drops pandas' entry. In a file of the same rows in another order, it would give them wrong values.
func Without(metadata arrow.Metadata) arrow.Metadata {
	entries := metadata.ToMap()
	delete(entries, Key)
	return arrow.MetadataFrom(entries)
}
