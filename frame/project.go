package frame

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file runs the operations that keep the rows and change the columns.

// output is a column of the result, which comes as arrays or, where array gives none, cell by cell.
type output struct {
	field arrow.Field
	array func(arrow.Record) (arrow.Array, error)

	cells cells
	// declared is what is known of the cells' type. Unless that settles it, the output is open: its values tell.
	declared schema.Type
	// mixed is for an open output whose values have several types.
	mixed column.Policy
}

// cells gives the values for the rows of a record.
type cells func(arrow.Record) func(row int) (any, error)

func (o output) open() bool { return o.cells != nil && !column.Settled(o.declared) }

func computed(name string, declared schema.Type, from cells) output {
	return output{field: schema.Column{Name: name, Type: declared}.ArrowField(), declared: declared, cells: from}
}

// mapCells gives a column's exact values, each through a function.
func mapCells(at int, change func(any) (any, error)) cells {
	return func(record arrow.Record) func(int) (any, error) {
		get := column.Exact(record, at)
		return func(row int) (any, error) { return change(get(row)) }
	}
}

// carried gives a column as it is, with its companion, under a name.
func (h header) carried(at int, name string) (outputs []output) {
	for i, from := range h.withCompanion(at) {
		field := h.arrow.Field(from)
		field.Name = [...]string{name, column.Companion(name)}[i]
		outputs = append(outputs, output{
			field: field, array: func(record arrow.Record) (arrow.Array, error) { return record.Column(from), nil },
		})
	}
	return outputs
}

// replacing gives all columns, with others in the place of those at some positions.
func (h header) replacing(others map[int][]output) (outputs []output) {
	for _, at := range h.mainColumns() {
		if replacement, ok := others[at]; ok {
			outputs = append(outputs, replacement...)
		} else {
			outputs = append(outputs, h.carried(at, h.columns[at].Name)...)
		}
	}
	return outputs
}

// unchanged gives the columns as they are, but for the named ones. Unlike replacing, it moves no companion.
func (h header) unchanged(except ...string) (outputs []output) {
	for at, c := range h.columns {
		if !slices.Contains(except, c.Name) {
			outputs = append(outputs, h.carried(at, c.Name)[0])
		}
	}
	return outputs
}

func (s *Stream) project(outputs []output) (*Stream, error) {
	return (&projection{from: s.producer(), outputs: outputs}).stream(s.allowance)
}

type projection struct {
	from    Producer
	outputs []output
	tally   column.Tally
	before  int64 // rows in the earlier records
}

func (p *projection) stream(allowed allowance) (*Stream, error) {
	result := p.from
	result.Schema = arrow.NewSchema(value.MapList(p.outputs, func(o output) arrow.Field { return o.field }), nil)
	result.Next = p.next
	s, err := allowed.stream(result)
	if err != nil || !slices.ContainsFunc(p.outputs, output.open) {
		return s, err
	}
	kept := allowed.queue()
	p.tally = column.Tally{}
	err = spill.Drain(p.next, kept.Add)
	if err := errors.Join(err, p.from.Close()); err != nil {
		return nil, errors.Join(err, kept.Close())
	}
	return p.unified(kept, allowed)
}

// next gives the result for one record. An open output has the type of its values in that record.
func (p *projection) next() (arrow.Record, error) {
	record, err := p.from.Next()
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, o := range p.outputs {
		var a arrow.Array
		var values []any
		if o.array != nil {
			a, err = o.array(record)
		}
		if a == nil && err == nil {
			values, err = p.values(o, record)
		}
		switch {
		case err != nil:
			return nil, err
		case o.open():
			chunk := column.NewChunk([]string{o.field.Name}, [][]any{values}, len(values))
			p.tally.Add(chunk)
			fields = append(fields, chunk.Record.Schema().Fields()...)
			arrays = append(arrays, chunk.Record.Columns()...)
			continue
		case a == nil && arrow.IsDecimal(o.field.Type.ID()):
			if a, err = column.BuildDecimals(o.field.Type.(arrow.DecimalType), values); err != nil {
				return nil, fmt.Errorf("column %q: %w", o.field.Name, err)
			}
		case a == nil:
			a = column.Build(o.declared, values)
		}
		fields = append(fields, o.field)
		arrays = append(arrays, a)
	}
	p.before += record.NumRows()
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, record.NumRows()), nil
}

func (p *projection) values(o output, record arrow.Record) (_ []any, err error) {
	values := make([]any, record.NumRows())
	cell := o.cells(record)
	open := o.open()
	for row := range values {
		values[row], err = cell(row)
		if err == nil && !open {
			values[row], err = value.Cast(values[row], o.declared)
		}
		if err != nil && strings.HasPrefix(o.field.Name, "\x00") { // it is ours, and the user knows of no such column
			return nil, fmt.Errorf("row %d: %w", p.before+int64(row)+1, err)
		} else if err != nil {
			return nil, fmt.Errorf("row %d, column %q: %w", p.before+int64(row)+1, o.field.Name, err)
		}
	}
	return values, nil
}

// unified gives the kept records, with one type for each open output.
func (p *projection) unified(kept *spill.Records, allowed allowance) (*Stream, error) {
	var fields []arrow.Field
	open := map[string]*column.Unified{}
	warnings := slices.Clone(p.from.Warnings)
	for _, o := range p.outputs {
		if !o.open() {
			fields = append(fields, o.field)
			continue
		}
		p.tally.Column(o.field.Name).Declare(o.declared)
		u := o.mixed.Unify(p.tally, o.field.Name)
		own := u.Schema.Fields()
		if o.field.Metadata.FindKey(column.StringifiedKey) >= 0 {
			own[0] = column.Marked(own[0], column.StringifiedKey, "true")
		}
		open[o.field.Name] = u
		fields = append(fields, own...)
		warnings = distinct(append(warnings, u.Warnings...))
	}
	result := arrow.NewSchema(fields, nil)
	return allowed.stream(Producer{
		Schema: result, Rows: p.before, Warnings: warnings, Close: kept.Close,
		Next: func() (arrow.Record, error) {
			record, err := kept.Next()
			if err != nil {
				return nil, err
			}
			var arrays []arrow.Array
			for _, o := range p.outputs {
				if u := open[o.field.Name]; u != nil {
					arrays = append(arrays, u.Convert(record).Columns()...)
				} else {
					arrays = append(arrays, record.Column(record.Schema().FieldIndices(o.field.Name)[0]))
				}
			}
			return array.NewRecord(result, arrays, record.NumRows()), nil
		},
	})
}

// distinct leaves out the texts that came earlier.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) (again bool) {
		again, seen[text] = seen[text], true
		return again
	})
}
