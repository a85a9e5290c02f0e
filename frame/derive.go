package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/expression"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Cast gives columns the types that schema.ParseType names. A cell that does not cast is an error, with its row.
func (f *Frame) Cast(types map[string]string) (*Frame, error) {
	return via(f, (*Stream).Cast, types)
}

// Cast is as in Frame.
func (s *Stream) Cast(types map[string]string) (*Stream, error) {
	casts, err := column.ParseCasts(types, nil)
	if err != nil {
		return s.refuse(err)
	}
	if dates := column.NewDateSurvey(s.arrow, casts); dates != nil {
		s, err = s.prescanned(dates.Add)
		if err != nil {
			return nil, err
		}
		err = dates.Settle()
		if err != nil {
			return s.refuse(err)
		}
	}
	return s.replace(lists.SortedKeys(casts), func(at int, name string) ([]output, error) {
		t := casts[name]
		s.warnings = slices.DeleteFunc(s.Warnings(), func(warning string) bool {
			loss := column.KeptLoss(warning)
			return loss.InCompanion && loss.Column == name
		})
		return []output{computed(name, t, mapCells(at, func(v any) (any, error) { return value.Cast(v, t) }))}, nil
	})
}

// FillNull puts a value in the place of each null, by column. The value is cast to the column's type.
func (f *Frame) FillNull(values map[string]any) (*Frame, error) {
	return via(f, (*Stream).FillNull, values)
}

// FillNull is as in Frame.
func (s *Stream) FillNull(values map[string]any) (*Stream, error) {
	return s.replace(lists.SortedKeys(values), func(at int, name string) ([]output, error) {
		t := s.columns[at].Type
		if s.hasCompanion(at) && t.Kind == schema.KindString || t.Elem != nil && t.Elem.Kind == schema.KindNull {
			t = schema.Type{} // the cells have no one type, or none yet
		}
		fill, err := value.FromGo(values[name])
		if err == nil && t.Kind != schema.KindNull {
			fill, err = value.Cast(fill, t)
		}
		if err != nil {
			return nil, fmt.Errorf("the value for the nulls of %q: %w", name, err)
		}
		if s.hasCompanion(at) {
			t = schema.Type{}
		}
		o := computed(name, t, mapCells(at, func(v any) (any, error) {
			return cmp.Or(v, fill), nil
		}))
		if t.Kind == schema.KindString {
			o.field.Metadata = s.arrow.Field(at).Metadata
		}
		if decimals := column.DecimalType(s.arrow.Field(at).Type); decimals != nil && t.Kind == schema.KindString {
			text, _ := cmp.Or[any](fill, "0").(string)
			if number, isFloat := values[name].(float64); isFloat { // with no exponent
				text = strconv.FormatFloat(number, 'f', -1, 64)
				fill = text
			}
			if digits, isNumber := column.DigitsOf(text); isNumber {
				o.field.Type = digits.With(column.DigitsOfType(decimals)).Type()
			}
		}
		return []output{o}, nil
	})
}

// Derive adds a column, or replaces the one of that name, with the results of an expr-lang
// expression such as "price * count". docs/guides/frames.md has the rules.
func (f *Frame) Derive(name, expression string) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Derive(name, expression) })
}

// Derive is as in Frame.
func (s *Stream) Derive(name, source string) (*Stream, error) {
	e, err := expression.Compile(source, s.arrow)
	if err != nil {
		return s.refuse(err)
	}
	return s.withAggregates(e, func(s *Stream) (*Stream, error) {
		outputs := s.results(e, name)
		if o := &outputs[0]; s.inMemory && o.cells != nil && o.array != nil {
			f, err := s.Collect()
			if err != nil {
				return nil, err
			}
			s, o.array = f.held(), f.ahead(o.array)
		}
		return s.with(name, outputs...)
	})
}

// ahead builds an array for each record at once, on all cores, and then gives them one by one.
func (f *Frame) ahead(build func(arrow.Record) (arrow.Array, error)) func(arrow.Record) (arrow.Array, error) {
	arrays, err := column.InParallel(f.records, build)
	next := -1
	return func(arrow.Record) (arrow.Array, error) {
		next++
		return arrays[next], err
	}
}

// results gives the column of an expression's results.
func (h header) results(e *expression.Expression, name string) []output {
	if e.Column != "" {
		return h.carried(h.arrow.FieldIndices(e.Column)[0], name)
	}
	o := computed(name, e.Type, e.On)
	if !o.open() {
		o.array = func(record arrow.Record) (arrow.Array, error) { return e.Array(record), nil }
	}
	if e.Decimal != nil {
		o.field.Type = e.Decimal
	}
	o.mixed = column.MixedIsFloat
	return []output{o}
}

// DeriveFunc is Derive with a Go function, whose results decide the column's type. Nil is null.
func (f *Frame) DeriveFunc(name string, fn func(*Row) (any, error)) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.DeriveFunc(name, fn) })
}

// DeriveFunc is as in Frame.
func (s *Stream) DeriveFunc(name string, fn func(*Row) (any, error)) (*Stream, error) {
	if fn == nil {
		return s.refuse(errNoFunction)
	}
	o := computed(name, schema.Type{}, cellsFromFunc(fn))
	o.mixed = column.MixedIsFloat
	return s.with(name, o)
}

var errNoFunction = errors.New("the function is nil")

// cellsFromFunc gives a function's results. A fault in its use of the row counts as its error.
func cellsFromFunc(fn func(*Row) (any, error)) cells {
	return func(record arrow.Record) func(int) (any, error) {
		row := rowsOf(record)
		return func(at int) (any, error) {
			r := row(at)
			v, err := fn(r)
			if err = cmp.Or(r.err, err); err != nil {
				return nil, err
			}
			return value.FromGo(v)
		}
	}
}

func (s *Stream) with(name string, outputs ...output) (*Stream, error) {
	if !s.arrow.HasField(name) {
		return s.project(append(s.replacing(nil), outputs...))
	}
	return s.replace([]string{name}, func(int, string) ([]output, error) { return outputs, nil })
}
