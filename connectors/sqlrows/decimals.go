package sqlrows

import (
	"database/sql"
	"fmt"
	"regexp"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
)

// decimals finds out whether a column can be an Arrow decimal, which sorts and adds up as a number.
//
// That gives all cells as many places as the type declares, or else as they all have. The text of a cell may be
// a key, so it must never depend on the other rows.
type decimals struct {
	column.Digits
	declared, seen, untidy bool
}

// sizeInName is for SQLite, whose driver tells the size in no other way.
var sizeInName = regexp.MustCompile(`\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\)`)

func decimalsOf(c *sql.ColumnType) *decimals {
	digits, places, _ := c.DecimalSize()
	if size := sizeInName.FindStringSubmatch(c.DatabaseTypeName()); size != nil {
		digits, _ = strconv.ParseInt(size[1], 10, 64)
		places, _ = strconv.ParseInt(size[2], 10, 64)
	}
	if digits < 1 || digits > column.MostDigits || places < 0 || places > digits { // drivers' ways to say "any"
		return &decimals{}
	}
	return &decimals{Digits: column.Digits{Whole: int(digits - places), Places: int(places)}, declared: true}
}

func (d *decimals) see(cell any) {
	if d == nil || cell == nil {
		return
	}
	text, _ := cell.(string)
	need, ok := column.DigitsOf(text)
	if d.declared {
		ok = ok && need.Places <= d.Places
	} else if d.seen {
		ok = ok && need.Places == d.Places
	}
	d.Digits = d.With(need)
	d.seen = true
	d.untidy = d.untidy || !ok || d.Whole+d.Places > column.MostDigits
}

// withDecimals gives such columns their type. All rows have been seen, unless every column has a cast.
func (r *result) withDecimals(texts *frame.Stream) (*frame.Stream, error) {
	fields := texts.ArrowSchema().Fields()
	warnings := texts.Warnings()
	for i, t := range r.types {
		switch _, cast := r.casts[r.names[i]]; {
		case cast || t.decimals == nil:
		case t.decimals.untidy:
			warnings = append(warnings, fmt.Sprintf("the values of column %q fit no one decimal type, so they are "+
				"text, in which 10 is less than 9: cast it to float, or round it in the query", r.names[i]))
		default:
			fields[texts.ArrowSchema().FieldIndices(r.names[i])[0]].Type = t.decimals.Type()
		}
	}
	typed := arrow.NewSchema(fields, nil)
	return frame.NewStream(frame.Producer{
		Schema: typed, Rows: texts.Rows(), Warnings: warnings, Close: texts.Close,
		Next: func() (arrow.Record, error) {
			f, err := texts.Next()
			if err != nil {
				return nil, err
			}
			return asTyped(typed, f.Records()[0])
		},
	})
}

func asTyped(typed *arrow.Schema, record arrow.Record) (_ arrow.Record, err error) {
	arrays := make([]arrow.Array, record.NumCols())
	for at, field := range typed.Fields() {
		arrays[at] = record.Column(at)
		if t, ok := field.Type.(arrow.DecimalType); ok {
			texts := column.Values(column.GetAt(record, at), int(record.NumRows()))
			if arrays[at], err = column.BuildDecimals(t, texts); err != nil {
				return nil, err
			}
		}
	}
	return array.NewRecord(typed, arrays, record.NumRows()), nil
}
