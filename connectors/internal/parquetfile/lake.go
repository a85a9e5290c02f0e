package parquetfile

import (
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/internal/lake"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// declared has the columns that a Delta Lake table keeps in its files, by their names in lower case,
// since its names match in any case. It is nil for other tables.
type declared map[string]arrow.Field

// declare starts a union with the columns in a table's log, which its files may lack.
func (u *union) declare(table *lake.Table) declared {
	stored := declared{}
	for _, field := range table.Fields {
		*u.column(field.Name) = unionColumn{field: field, origin: glob.DeltaLog}
		stored[strings.ToLower(field.Name)] = field
	}
	for _, p := range table.Partitions {
		delete(stored, strings.ToLower(p.Name))
	}
	return stored
}

// conform gives a file's field the meaning that the log declares, where both are stored alike.
// Writers differ in whether they mark a timestamp as UTC, and bytes as text.
func conform(field, to arrow.Field) arrow.Field {
	field.Metadata = arrow.Metadata{}
	if field.Type.ID() == arrow.BINARY && to.Type.ID() == arrow.STRING {
		field.Type = to.Type
	}
	if field.Type.ID() != to.Type.ID() {
		return field
	}
	if t, ok := field.Type.(*arrow.TimestampType); ok {
		field.Type = &arrow.TimestampType{Unit: t.Unit, TimeZone: to.Type.(*arrow.TimestampType).TimeZone}
	} else if nested := column.PairFields(field.Type, to.Type, false, conform); nested != nil {
		field.Type = nested
	}
	return field
}
