// Package parquetfile does the work of connectors/parquet, and can also read a share of a table.
//
// The metadata, encodings and codecs are those of parquet-go, but the pages are
// put together here. That library's reader trusts the counts in a damaged page,
// and fails on some valid files. Its writer keeps large values in memory as
// statistics, gives bounds that hide a NaN, and is slow on sparse columns.
//
// Reading goes footer, layout, page, cursor, assemble; writing goes plan, shred, chunk.
package parquetfile

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

const (
	magic = "PAR1"
	// maxDepth keeps the levels of nested types within a byte.
	maxDepth = 250
	// The names that Parquet prescribes inside maps.
	keyName, valueName = "key", "value"

	extensionPrefix = "ARROW:extension:"
)

// levels place a field among its ancestors, in the terms of Parquet's definition and repetition levels.
type levels struct {
	def  uint8 // from this definition level up, the field is not null
	slot uint8 // from this one up, the list around it has an element, if only a null
	rep  uint8 // the number of lists around it
}

func (l levels) optional() levels { return levels{l.def + 1, l.slot, l.rep} }
func (l levels) repeated() levels { return levels{l.def + 1, l.def + 1, l.rep + 1} }

// recoverAs turns a panic into an error. The decoders panic on some damaged input, and Arrow on malformed arrays.
func recoverAs(err *error, cause string) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%s (%v)", cause, p)
	}
}

func markUUID(field arrow.Field) arrow.Field {
	return column.Marked(column.Marked(field, extensionPrefix+"name", "arrow.uuid"), extensionPrefix+"metadata", "")
}

// structOf refuses two fields of one name, of which a reader would see only one.
func structOf(fields []arrow.Field) (arrow.DataType, error) {
	t := arrow.StructOf(fields...)
	for _, field := range fields {
		if len(t.FieldIndices(field.Name)) > 1 {
			return nil, fmt.Errorf("two fields are named %q: rename one", field.Name)
		}
	}
	return t, nil
}
