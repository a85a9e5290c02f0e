package frame

import (
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Concat adds the rows of other frames. Columns are matched by name, and are null where a frame lacks
// them. Integers beside floats become floats; any other mix becomes string, with a companion and a warning.
func (f *Frame) Concat(others ...*Frame) (*Frame, error) {
	differs := func(other *Frame) bool { return other == nil || !other.arrow.Equal(f.arrow) }
	if f != nil && !slices.ContainsFunc(others, differs) {
		return f.appended(others), nil
	}
	streams := value.MapList(others, (*Frame).Stream)
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Concat(streams...) })
}

// appended does no work for each record, so that a loop can add to a frame.
func (f *Frame) appended(others []*Frame) *Frame {
	all := &Frame{header: f.header, records: slices.Clone(f.records), ends: slices.Clone(f.ends)}
	for _, other := range others {
		for _, record := range other.records {
			all.records = append(all.records, record)
			all.ends = append(all.ends, all.Len()+int(record.NumRows()))
		}
		all.warnings = distinct(slices.Concat(all.warnings, other.warnings))
	}
	return all
}

// Concat is as in Frame. It takes over all the streams.
func (s *Stream) Concat(others ...*Stream) (*Stream, error) {
	all := append([]*Stream{s}, others...)
	from := inTurn(all)
	if slices.Contains(all, nil) {
		return nil, errors.Join(errors.New("a stream is nil: look at the error that came with it"), from.Close())
	}
	var names []string
	sources := map[string][]*Stream{}
	for _, part := range all {
		for _, at := range part.mainColumns() {
			name := part.columns[at].Name
			sources[name] = append(sources[name], part)
			if len(sources[name]) == 1 {
				names = append(names, name)
			}
		}
		from.Warnings = append(from.Warnings, part.warnings...)
		from.Rows += part.Rows()
	}
	if slices.ContainsFunc(all, func(part *Stream) bool { return part.Rows() == 0 }) {
		from.Rows = 0
	}
	from.Warnings = distinct(from.Warnings)
	p := &projection{from: from}
	for _, name := range names {
		p.outputs = append(p.outputs, concatColumn(name, sources[name])...)
	}
	return p.stream(s.allowance)
}

// inTurn gives the records of one stream after another, each with its own schema.
func inTurn(streams []*Stream) Producer {
	return Producer{
		Next: func() (arrow.Record, error) {
			for ; len(streams) > 0; streams = streams[1:] {
				if record, err := streams[0].producer().Next(); !isEOF(err) {
					return record, err
				}
				_ = streams[0].Close() // its end has closed its source; this marks it as used
			}
			return nil, io.EOF
		},
		Close: func() (err error) {
			for _, s := range streams {
				err = errors.Join(err, s.Close())
			}
			return err
		},
	}
}

// merged is the one column for several.
type merged struct {
	field arrow.Field
	// differ is set if their types do, exact if one has a companion.
	differ, exact, stringified bool
	// digits has room for all the decimals, and others is set if some column is of another type.
	digits column.Digits
	others bool
}

func newMerged(name string) *merged {
	return &merged{field: arrow.Field{Name: name, Type: arrow.Null, Nullable: true}}
}

func (m *merged) add(h header, at int) {
	own := h.arrow.Field(at)
	own.Name = m.field.Name
	m.exact = m.exact || h.hasCompanion(at)
	m.stringified = m.stringified || own.Metadata.FindKey(column.StringifiedKey) >= 0
	if t := column.DecimalType(own.Type); t != nil {
		m.digits = m.digits.With(column.DigitsOfType(t))
	} else if own.Type.ID() != arrow.NULL {
		m.others = true
	}
	field, agree := column.MixedIsFloat.Merge(m.field, own)
	m.differ = m.differ || !agree
	field.Nullable = true
	if m.stringified && field.Metadata.FindKey(column.StringifiedKey) < 0 {
		field = column.Marked(field, column.StringifiedKey, "true")
	}
	m.field = field
}

// output makes the column cell by cell, as it must be where the types differ.
func (m *merged) output(from cells) output {
	o := output{field: m.field, mixed: column.MixedIsFloat, cells: from}
	if m.exact {
		o.mixed = column.MixedIsString // a companion's integers stay integers
	} else if !m.others { // as text, 10 would be less than 9
		o.field.Type = m.digits.Type()
		o.declared = column.TextType
	}
	return o
}

// concatColumn gives the one column for those of a name.
func concatColumn(name string, sources []*Stream) []output {
	m := newMerged(name)
	for _, s := range sources {
		m.add(s.header, s.arrow.FieldIndices(name)[0])
	}
	field := m.field
	switch {
	case m.differ:
		return []output{m.output(func(record arrow.Record) func(int) (any, error) {
			for _, at := range record.Schema().FieldIndices(name) {
				return mapCells(at, func(v any) (any, error) { return v, nil })(record)
			}
			return func(int) (any, error) { return nil, nil }
		})}
	case m.exact:
		return []output{byName(field), byName(column.CompanionField(name))}
	}
	return []output{byName(field)}
}

func byName(field arrow.Field) output {
	return output{field: field, array: func(record arrow.Record) (arrow.Array, error) {
		found := record.Schema().FieldIndices(field.Name)
		if len(found) == 0 || record.Column(found[0]).DataType().ID() == arrow.NULL {
			return column.Nulls(field.Type, int(record.NumRows())), nil
		}
		a := record.Column(found[0])
		if !arrow.TypeEqual(a.DataType(), field.Type) { // a companion, as another program's kind of string
			get := column.GetAt(record, found[0])
			return column.Build(column.TextType, column.Values(get, a.Len())), nil
		}
		return a, nil
	}}
}
