// Package column moves values in and out of Arrow arrays, and infers the types of columns from their values.
package column

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// The columns that are not properties. The names are those of the Spark connector 6.
const (
	ElementID       = "<elementId>"
	Labels          = "<labels>"
	RelElementID    = "<rel.elementId>"
	RelType         = "<rel.type>"
	SourceElementID = "<source.elementId>"
	SourceLabels    = "<source.labels>"
	TargetElementID = "<target.elementId>"
	TargetLabels    = "<target.labels>"

	// The internal ids of a bare table. The names are those of the Spark connector 5.
	ID       = "<id>"
	RelID    = "<rel.id>"
	SourceID = "<source.id>"
	TargetID = "<target.id>"

	RejectRow    = "<reject.row>"
	RejectColumn = "<reject.column>"
	RejectCause  = "<reject.cause>"
	// RejectCells holds the text of a row that has more cells than its file has columns. A writer rejects such a row.
	RejectCells = "<reject.cells>"
)

// The prefixes of a relationship table's property columns.
const (
	SourcePrefix = "source."
	TargetPrefix = "target."
	RelPrefix    = "rel."
)

// Keys of field metadata.
const (
	// StringifiedKey marks a string column that stands for values of other types, and has no companion.
	StringifiedKey = "neo4j.stringified"
	// DeclaredKey marks a text column that holds invalid cells, with the type that a writer casts it to.
	DeclaredKey = "neo4j.declared"
	// SeveralKey marks a piece's column of lists, whose single values in the table's other pieces become lists too.
	SeveralKey = "neo4j.several"
	// CausesKey marks a column RejectCells that holds, in place of a row's text, why its reader has found it bad.
	CausesKey = "neo4j.causes"
	// VectorsKey marks a column of mixed types whose companion has vectors.
	VectorsKey = "neo4j.vectors"
)

var special = regexp.MustCompile(
	`(?s)^(<+)(?:id|elementId|labels|(?:rel|source|target|exact|reject)\..*)>$|^(<+)(?:id|elementId|labels)>+$`)

// depth counts the opening brackets of a name that is reserved, or is such a name escaped.
func depth(name string) int {
	if !strings.HasPrefix(name, "<") {
		return 0
	}
	m := special.FindStringSubmatch(name)
	if m == nil {
		return 0
	}
	return len(m[1]) + len(m[2])
}

// Reserved tells whether a column is one of ours, which writers never store as a property.
func Reserved(name string) bool { return depth(name) == 1 }

// Escape gives the column name of a property: <labels> becomes <<labels>>, and so on.
func Escape(property string) string {
	if depth(property) > 0 {
		return "<" + property + ">"
	}
	return property
}

// Unescape is the reverse of Escape.
func Unescape(name string) string {
	if depth(name) > 1 && strings.HasSuffix(name, ">>") {
		return name[1 : len(name)-1]
	}
	return name
}

// Property gives the property that a column stands for, among those whose names may have a prefix.
func Property(name, prefix string) string {
	if rest, ok := strings.CutPrefix(name, prefix); ok && prefix != "" {
		return rest
	}
	return Unescape(name)
}

// Companion names the column that holds the exact values of another.
func Companion(name string) string { return "<exact." + name + ">" }

// IsCompanion tells whether Companion made the name.
func IsCompanion(name string) bool { return strings.HasPrefix(name, "<exact.") && Reserved(name) }

var (
	leading = []string{ID, ElementID, Labels, RelElementID, RelType, SourceElementID, SourceLabels}
	// relationshipOrder holds whole names and prefixes.
	relationshipOrder = []string{
		RelID, SourceID, TargetID, RelElementID, RelType, SourceElementID, SourceLabels, SourcePrefix, TargetElementID,
		TargetLabels, TargetPrefix,
	}
)

// SortProperties puts the reserved names first, and the others in name order.
func SortProperties(names []string) {
	sortBy(names, append(slices.Clip(leading), TargetElementID))
}

// SortRelationship orders the columns of a relationship table: its identity, the source, the target, its properties.
func SortRelationship(names []string) { sortBy(names, relationshipOrder) }

func sortBy(names, prefixes []string) {
	rank := func(name string) int {
		for i, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) && (prefix[0] != '<' || name == prefix) {
				return i
			}
		}
		return len(prefixes)
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a, b))
	})
}

// Names lists the columns of a schema.
func Names(s *arrow.Schema) []string {
	names := make([]string, s.NumFields())
	for i := range names {
		names[i] = s.Field(i).Name
	}
	return names
}

// Find gives the position of a column, or an error that lists the real ones.
func Find(s *arrow.Schema, name string) (int, error) {
	if at := s.FieldIndices(name); len(at) > 0 {
		return at[0], nil
	}
	return 0, Missing(name, Names(s))
}

// ErrMissing marks the errors that Missing gives.
var ErrMissing = errors.New("there is no column")

// Missing is the error for a name that is not among the columns.
func Missing(name string, columns []string) error {
	for _, other := range columns {
		if strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name)) {
			return fmt.Errorf("%w %q: did you mean %q? The columns are %s", ErrMissing, name, other,
				value.List(columns))
		}
	}
	return fmt.Errorf("%w %q: the columns are %s", ErrMissing, name, value.List(columns))
}

// Marked gives the field with one more entry in its metadata.
func Marked(field arrow.Field, key, mark string) arrow.Field {
	entries := field.Metadata.ToMap()
	entries[key] = mark
	field.Metadata = arrow.MetadataFrom(entries)
	return field
}

var direction = regexp.MustCompile(`(?i)\s+(asc|desc)(ending)?$`)

// Direction takes the " desc" or " asc" off the name of a column to sort by.
func Direction(text string) (name string, descending bool) {
	m := direction.FindStringSubmatch(text)
	if m == nil {
		return text, false
	}
	return strings.TrimSuffix(text, m[0]), strings.EqualFold(m[1], "desc")
}
