package mapping

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Table is the input, with a cursor on one row.
type Table struct {
	Schema *arrow.Schema
	// StoresFloat32 is set once a column is bound that has lists of 32-bit floats.
	StoresFloat32 bool

	checkVectors func() error
	// check tells why the target cannot take a value.
	check  func(any) error
	inputs []*Input
	row    int
	// taken counts the bytes that the mapping has taken from that row.
	taken int64
	// surplus has the text of the rows whose cells fit no columns, if the table has any.
	surplus *Input
	// skipKeyBytes is set where nothing needs the bytes of a key.
	skipKeyBytes bool
	// notes are the warnings of binding.
	notes []string
	// ignored holds the columns of labels that the mapping does not use, until a row shows that this loses one.
	ignored []ignoredLabels
}

type ignoredLabels struct {
	*Input
	written []string
	advice  string
}

// Input is one column of the table.
type Input struct {
	schema.Column
	table       *Table
	cast        bool // to Type
	stringified bool
	isKey       bool
	causes      bool
	// narrow is set on lists of 32-bit floats, and vectors where cells may be of the type VECTOR.
	narrow, vectors bool
	// uses says what the mapping does with the column.
	uses []string
	get  column.Getter
}

func newTable(rows *frame.Stream, opts Options) (*Table, error) {
	t := &Table{check: opts.Check, checkVectors: opts.CheckVectors, Schema: rows.ArrowSchema()}
	if t.check == nil {
		t.check = value.Check
	}
	casts, err := column.ParseCasts(opts.Cast, column.Names(t.Schema))
	if err != nil {
		return nil, err
	}
	if err := settleDates(rows, casts, opts.WorkDir); err != nil {
		return nil, err
	}
	for at, c := range rows.Columns() {
		in := &Input{Column: c, table: t}
		marks := t.Schema.Field(at).Metadata
		declared, ok := casts[c.Name]
		if name, marked := marks.GetValue(column.DeclaredKey); marked && !ok {
			declared, err = schema.ParseType(name)
			ok = err == nil
		}
		in.cast = ok
		if ok {
			in.Type = declared
		}
		in.stringified = marks.FindKey(column.StringifiedKey) >= 0 && !in.cast
		in.vectors = column.HasVectors(t.Schema.Field(at)) && !in.cast
		in.narrow = !in.cast && hasNarrowLists(t.Schema.Field(at)) || in.Type.Elem != nil && in.Type.Elem.Narrow
		if c.Name == column.RejectCells {
			t.surplus = in
			in.causes = marks.FindKey(column.CausesKey) >= 0
		}
		t.inputs = append(t.inputs, in)
	}
	if t.holdsGraph() {
		t.warn("the table looks like a whole graph that APOC has exported: give its file to copy, " +
			"which tells the nodes from the relationships")
	}
	return t, nil
}

func (t *Table) holdsGraph() bool {
	has := func(names ...string) bool { return len(lists.Keep(names, t.Schema.HasField)) == len(names) }
	return has("_id", "_labels", "_start") || has("type", "id", "labels", "properties") || has("nodes", "rels")
}

// roleHeading is one by which the importer or Neptune tells what a column is for.
var roleHeading = regexp.MustCompile(
	`^~(id|label|from|to)$|^:(?i:LABEL|TYPE)$|:(ID|START_ID|END_ID)(\(.*\))?(\{.*\})?$`)

// checkRoles refuses to store such columns as properties, unless the mapping names them.
func (s *selection) checkRoles(t *Table) error {
	for _, in := range s.rest(t) {
		if roleHeading.MatchString(in.Name) && s.columns == nil {
			return fmt.Errorf("the column %q is one of a graph's files, and would become a property of that name: "+
				"give the files to copy, which reads such headings, or else map or exclude the column", in.Name)
		}
	}
	return nil
}

func hasNarrowLists(field arrow.Field) bool {
	switch t := field.Type.(type) {
	case *arrow.StructType:
		return slices.ContainsFunc(t.Fields(), hasNarrowLists)
	case arrow.ListLikeType:
		return t.Elem().ID() == arrow.FLOAT32 || t.Elem().ID() == arrow.FLOAT16
	}
	return false
}

// use finds a column, and notes what it is for.
func (t *Table) use(name, purpose string) (*Input, error) {
	at, err := column.Find(t.Schema, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", purpose, err)
	}
	t.inputs[at].uses = append(t.inputs[at].uses, purpose)
	return t.inputs[at], nil
}

// noteEmbeddings takes a column that becomes a property.
func (t *Table) noteEmbeddings(in *Input) error {
	t.StoresFloat32 = t.StoresFloat32 || in.narrow
	if !in.vectors || t.checkVectors == nil {
		return nil
	}
	err := t.checkVectors()
	if err == nil {
		return nil
	}
	if in.Type.Kind == schema.KindMap {
		return fmt.Errorf("column %q has values of the type VECTOR inside it, and %w: convert them with toFloatList() "+
			"in the query", in.Name, err)
	}
	cast := "float[]"
	if in.narrow {
		cast = "float32[]"
	} else if in.Type.Elem != nil {
		cast = in.Type.String()
	}
	return fmt.Errorf("column %q holds values of the type VECTOR, and %w; to store them as lists, add %s",
		in.Name, err, diag.Cast.SetKey(in.Name, cast))
}

func (t *Table) warn(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *Table) load(record arrow.Record) {
	for _, in := range t.inputs {
		for _, at := range record.Schema().FieldIndices(in.Name) {
			in.get = column.Stored(record, at)
		}
	}
}

// offer passes the current row to add, unless its reader has found it bad.
func (t *Table) offer(row int64, add func(row int64) error) error {
	t.taken = 0
	if t.surplus == nil {
		return add(row)
	}
	text := t.surplus.get(t.row)
	if text == nil || text == "" {
		return add(row)
	}
	if t.surplus.causes {
		return Reject(graph.RejectInvalid, "", "%s", text)
	}
	return Reject(graph.RejectInvalid, "", "%s has more cells than the table has columns: put a cell that holds "+
		"the delimiter in quotes; in a rejects file, move the cells from %s to their columns",
		value.Brief(text), column.RejectCells)
}

// used names the columns that the write looks at.
func (t *Table) used() (names []string) {
	for _, in := range t.inputs {
		watched := slices.ContainsFunc(t.ignored, func(labels ignoredLabels) bool { return labels.Input == in })
		if len(in.uses) > 0 || in == t.surplus || watched {
			names = append(names, in.Name)
		}
	}
	return names
}

func (t *Table) watchLabels(name string, written []string, advice string) {
	if at, err := column.Find(t.Schema, name); err == nil && len(t.inputs[at].uses) == 0 {
		t.ignored = append(t.ignored, ignoredLabels{t.inputs[at], written, advice})
	}
}

// lostLabels warns of each watched column once, in the first row where it has a label that is not written.
func (t *Table) lostLabels() (warnings []string) {
	t.ignored = slices.DeleteFunc(t.ignored, func(in ignoredLabels) bool {
		labels, _ := in.get(t.row).([]any)
		for _, label := range labels {
			if name, _ := label.(string); !slices.Contains(in.written, name) {
				warnings = append(warnings, fmt.Sprintf("the column %s has labels that are not written, such as %q: %s",
					in.Name, name, in.advice))
				return true
			}
		}
		return false
	})
	return warnings
}

// Uses tells what the mapping does with each column.
func (t *Table) Uses() []graph.ColumnUse {
	var uses []graph.ColumnUse
	for _, in := range t.inputs {
		use := strings.Join(in.uses, ", ")
		if column.IsCompanion(in.Name) {
			use = "exact values"
		} else if use == "" {
			use = "not stored"
		}
		uses = append(uses, graph.ColumnUse{Column: in.Name, Type: in.Type.String(), Use: use})
	}
	return uses
}

// Warnings are those of the bound mapping, and of the columns that it uses.
func (t *Table) Warnings() []string {
	warnings := slices.Clone(t.notes)
	for _, in := range t.inputs {
		if in.stringified && len(in.uses) > 0 {
			warnings = append(warnings, fmt.Sprintf("column %q became string when it was read, "+
				"and is stored as strings: read it with %s to keep the original types", in.Name, diag.Exact))
		}
		if in.isKey && in.Type.Kind == schema.KindFloat && !in.cast {
			warnings = append(warnings, fmt.Sprintf("the key column %q is float, so 1.1 and 1.10 are one key: "+
				"add %s for codes, or %s to say that this is meant",
				in.Name, diag.Cast.SetKey(in.Name, "string"), diag.Cast.SetKey(in.Name, "float")))
		}
	}
	return warnings
}

// value gives the cell in the current row: restored from its companion, cast, and fit to send.
func (in *Input) value() (v any, err error) {
	v = in.get(in.table.row)
	if in.cast {
		v, err = value.Cast(v, in.Type)
	}
	if err == nil {
		err = in.table.check(v)
	}
	if err != nil {
		return nil, in.bad("%w", err)
	}
	in.table.taken += int64(value.Size(v))
	if in.table.taken > limit.Sendable() {
		return nil, in.bad("%w", limit.NotSendable("row"))
	}
	return v, nil
}

func (in *Input) bad(format string, args ...any) error {
	return Reject(graph.RejectInvalid, in.Name, format, args...)
}

// storable tells why Neo4j cannot keep v in a property, or would change it.
func (in *Input) storable(v any) error {
	if err := value.Storable(v); err != nil {
		return in.bad("%w", err)
	}
	return nil
}

// lacks tells a key of which no row has a part: a table from Neo4j has no column for a property
// that all its entities lack.
func (t *Table) lacks(k schema.Key) bool {
	return slices.ContainsFunc(k, func(part schema.KeyPart) bool {
		return part.Property != "" && !t.Schema.HasField(part.Column)
	})
}
