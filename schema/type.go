// Package schema describes data: the types of Neo4j and their Arrow forms, the
// Go values that stand for them, and the mappings from tables to a graph.
package schema

import "fmt"

// Kind is a Neo4j type, without its details.
type Kind uint8

// The kinds, and the Go type of their values.
const (
	KindNull          Kind = iota // nil; the kind of a column with no values
	KindBoolean                   // bool
	KindInteger                   // int64
	KindFloat                     // float64
	KindString                    // string
	KindBytes                     // []byte
	KindDate                      // Date
	KindLocalTime                 // LocalTime
	KindTime                      // Time
	KindLocalDateTime             // LocalDateTime
	KindDateTime                  // time.Time
	KindDuration                  // Duration
	KindPoint                     // Point
	KindList                      // []any
	KindMap                       // map[string]any; also nodes, relationships and paths
	// KindVector is Neo4j's VECTOR. No column has this kind: a table holds vectors as lists, as Type.Vector says.
	KindVector
)

var kindNames = [...]string{
	"null", "boolean", "integer", "float", "string", "bytes", "date", "localtime", "time",
	"localdatetime", "datetime", "duration", "point", "list", "map", "vector",
}

// kindAliases are the spellings of Neo4j's importer and of Gremlin CSV files.
var kindAliases = map[string]Kind{
	"bool": KindBoolean, "int": KindInteger, "long": KindInteger, "short": KindInteger, "byte": KindInteger,
	"double": KindFloat, "float64": KindFloat, narrowFloat: KindFloat, "text": KindString, "char": KindString,
}

func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("kind(%d)", k)
	}
	return kindNames[k]
}

// Type is the type of a column.
type Type struct {
	Kind Kind
	// Nanos is set where times are kept in nanoseconds instead of microseconds.
	Nanos bool
	// Zone is a datetime's zone name, or an offset such as "+02:00". Empty is the offset zero.
	Zone string
	// Elem is the type of a list's elements.
	Elem *Type
	// Vector is set on lists that are of the type VECTOR in Neo4j. It names the type of their elements:
	// int8, int16, int32, int64, float32 or float64.
	Vector string
	// Fields are a map's entries. They are nil where the keys differ from row to row.
	Fields []Column

	// The rest is set only in a declared type: see ParseType.

	// Form is how cells spell a date or a time, such as "dmy", "ms" or "excel".
	Form string
	// Separator stands between a list's items in a text. Empty is a semicolon.
	Separator string
	// Narrow is set for floats of 32 bits.
	Narrow bool
}

// Column is a name with a type.
type Column struct {
	Name string
	Type Type
}
