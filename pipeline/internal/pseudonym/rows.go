package pseudonym

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
)

// This file hashes the columns of a stream, and keeps their values out of all that it says.

// withheldRow takes the place of a bad row's text, in which no column can be told from another.
const withheldRow = "its text is withheld, since the table has hashed columns: a dry run without them shows it"

// Rows takes the results of a read, and hashes those of the columns that it has.
func (k Key) Rows(columns []string, rows *frame.Stream, err error) (*frame.Stream, error) {
	if err != nil {
		return nil, Censor(columns, err)
	}
	h := k.hasher()
	var fields []arrow.Field
	var makers []maker
	for at, field := range rows.ArrowSchema().Fields() {
		own, build, err := h.plan(rows.ArrowSchema(), at, columns)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("column %q: %w", field.Name, err), rows.Close())
		}
		if build != nil {
			fields = append(fields, own...)
			makers = append(makers, build)
		}
	}
	p := streaming.Producer(rows)
	p.Schema = arrow.NewSchema(fields, nil)
	p.Warnings = censorWarnings(columns, p.Warnings)
	next := p.Next
	p.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, Censor(columns, err)
		}
		var arrays []arrow.Array
		for _, build := range makers {
			arrays = append(arrays, build(record)...)
		}
		return array.NewRecord(p.Schema, arrays, record.NumRows()), nil
	}
	return frame.NewStream(p)
}

// kindKey marks a column of hashes with the kind of its values.
const kindKey = "neo4j.hashed"

// KindBefore gives the kind that a column had before it was hashed. It is null for any other, or a mixed one.
func KindBefore(s *arrow.Schema, name string) schema.Kind {
	for _, at := range s.FieldIndices(name) {
		kind, _ := s.Field(at).Metadata.GetValue(kindKey)
		if t, err := schema.ParseType(kind); err == nil {
			return t.Kind
		}
	}
	return schema.KindNull
}

// maker gives the arrays that take the place of one column.
type maker func(arrow.Record) []arrow.Array

// plan gives no maker for the companion of a hashed column.
func (h *hasher) plan(s *arrow.Schema, at int, columns []string) ([]arrow.Field, maker, error) {
	field := s.Field(at)
	if slices.Contains(columns, field.Name) && field.Type.ID() != arrow.NULL {
		return h.planHashes(s, at)
	}
	for _, name := range columns {
		if field.Name == column.Companion(name) {
			return nil, nil, nil
		}
		// A mapping stores each entry of a map under a dotted name.
		if c, _ := schema.ColumnOf(field); c.Type.Kind == schema.KindMap && strings.HasPrefix(name, field.Name+".") {
			return nil, nil, fmt.Errorf("it holds %q, and can only be hashed as a whole", name)
		}
	}
	if field.Name == column.RejectCells {
		return []arrow.Field{field}, func(record arrow.Record) []arrow.Array {
			return []arrow.Array{withhold(record, at)}
		}, nil
	}
	return []arrow.Field{field}, func(record arrow.Record) []arrow.Array { return record.Columns()[at : at+1] }, nil
}

func (h *hasher) planHashes(s *arrow.Schema, at int) ([]arrow.Field, maker, error) {
	field := s.Field(at)
	c, err := schema.ColumnOf(field)
	if err != nil {
		return nil, nil, err
	}
	declared, isDeclared := column.Declared(field)
	if isDeclared {
		c.Type = declared
	}
	if hasOpenMap(c.Type) {
		return nil, nil, errors.New("a map whose keys differ from row to row cannot be hashed: exclude it")
	}
	t := typeOfHashes(c.Type)
	fields := []arrow.Field{schema.Column{Name: field.Name, Type: t}.ArrowField()}
	if field.Metadata.FindKey(column.SeveralKey) >= 0 {
		fields[0] = column.Marked(fields[0], column.SeveralKey, "true")
	}
	// Only where lists stand among single values are the hashes of mixed types too.
	mixed := s.HasField(column.Companion(field.Name)) &&
		(c.Type.Kind == schema.KindString || c.Type.Kind == schema.KindMap)
	if mixed {
		fields = append(fields, column.CompanionField(field.Name))
	} else {
		fields[0] = column.Marked(fields[0], kindKey, c.Type.Kind.String())
	}
	return fields, func(record arrow.Record) []arrow.Array {
		values := column.Values(column.Exact(record, at), int(record.NumRows()))
		for i, v := range values {
			if isDeclared {
				v = castIfValid(v, declared)
			}
			values[i] = h.hash(v)
		}
		if mixed {
			return []arrow.Array{column.Build(t, values), column.BuildCompanion(t, values)}
		}
		return []arrow.Array{column.Build(t, value.MapList(values, func(v any) any { return fit(v, t) }))}
	}, nil
}

// castIfValid leaves any other cell as text, which can be hashed all the same.
func castIfValid(v any, t schema.Type) any {
	if cast, err := value.Cast(v, t); err == nil {
		return cast
	}
	return v
}

// fit gives the hash of an invalid cell the shape of its column.
func fit(v any, t schema.Type) any {
	text, isText := v.(string)
	switch {
	case isText && t.Kind == schema.KindList:
		return []any{fit(text, *t.Elem)}
	case isText && t.Kind == schema.KindMap:
		return nil
	}
	return v
}

func hasOpenMap(t schema.Type) bool {
	return t.Kind == schema.KindMap && t.Fields == nil || t.Elem != nil && hasOpenMap(*t.Elem) ||
		slices.ContainsFunc(t.Fields, func(c schema.Column) bool { return hasOpenMap(c.Type) })
}

func typeOfHashes(t schema.Type) schema.Type {
	switch {
	case t.Kind == schema.KindList && t.Elem != nil:
		elem := typeOfHashes(*t.Elem)
		return schema.Type{Kind: schema.KindList, Elem: &elem}
	case t.Kind == schema.KindMap:
		t.Fields = value.MapList(t.Fields, func(c schema.Column) schema.Column {
			return schema.Column{Name: c.Name, Type: typeOfHashes(c.Type)}
		})
		return t
	}
	return column.TextType
}

func withhold(record arrow.Record, at int) arrow.Array {
	texts := column.Values(column.GetAt(record, at), int(record.NumRows()))
	for i, text := range texts {
		if text != nil && text != "" {
			texts[i] = withheldRow
		}
	}
	return column.Build(column.TextType, texts)
}

// mentioned gives the hashed column that a message is about, or "".
func mentioned(columns []string, message string) string {
	at := slices.IndexFunc(columns, func(name string) bool { return strings.Contains(message, strconv.Quote(name)) })
	if at < 0 {
		return ""
	}
	return columns[at]
}

func withheld(name string) string {
	return fmt.Sprintf("about the hashed column %q is withheld, since it may quote a value: "+
		"a dry run without the hash shows it", name)
}

func censorWarnings(columns, warnings []string) (shown []string) {
	for _, warning := range warnings {
		name := mentioned(columns, warning)
		switch {
		case name == "":
			shown = append(shown, warning)
		case !column.KeptLoss(warning).InCompanion: // all hashes have one type
			shown = lists.AddNew(shown, "a warning "+withheld(name))
		}
	}
	return shown
}

// Censor withholds a source's error about a hashed column.
func Censor(columns []string, err error) error {
	if err == nil || errors.Is(err, column.ErrMissing) || errors.Is(err, graph.ErrRefused) { // these have only names
		return err
	}
	if name := mentioned(columns, err.Error()); name != "" {
		return errors.New("an error " + withheld(name))
	}
	return err
}
