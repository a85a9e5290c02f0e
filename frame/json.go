package frame

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// MarshalJSON gives an array with an object for each row, whose keys are in the order of the columns.
//
// Dates, times and durations are ISO 8601 strings, bytes are Base64, and NaN and the infinities are the strings "NaN",
// "Infinity" and "-Infinity". A cell in a column of mixed types has its original type, if a companion has kept that.
func (f *Frame) MarshalJSON() (out []byte, err error) {
	if f == nil {
		return []byte("null"), nil
	}
	out = append(out, '[')
	seen := 0
	for _, record := range f.records {
		appendRow := f.rowEncoder(record)
		for at := range int(record.NumRows()) {
			if seen > 0 {
				out = append(out, ',')
			}
			seen++
			if out, err = appendRow(out, at); err != nil {
				return nil, fmt.Errorf("row %d, %w", seen, err)
			}
		}
	}
	return append(out, ']'), nil
}

// MarshalJSON gives the row's object, as in Frame.
func (r *Row) MarshalJSON() ([]byte, error) {
	if r.record == nil {
		return nil, r.err
	}
	h, _ := newHeader(r.record.Schema(), nil) // the record is a frame's
	return h.rowEncoder(r.record)(nil, r.at)
}

func (h header) rowEncoder(record arrow.Record) func(out []byte, row int) ([]byte, error) {
	positions := h.mainColumns()
	getters := value.MapList(positions, func(at int) column.Getter { return column.Exact(record, at) })
	keys := value.MapList(positions, func(at int) []byte {
		key, _ := json.Marshal(h.columns[at].Name) // text never fails
		return append(key, ':')
	})
	return func(out []byte, row int) ([]byte, error) {
		out = append(out, '{')
		for i, get := range getters {
			if i > 0 {
				out = append(out, ',')
			}
			cell, err := json.Marshal(value.Rewrite(get(row), forJSON))
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", h.columns[positions[i]].Name, errors.Unwrap(err))
			}
			out = append(append(out, keys[i]...), cell...)
		}
		return append(out, '}'), nil
	}
}

// forJSON replaces what package json would refuse or change.
func forJSON(v any) any {
	switch v := v.(type) {
	case value.Invalid:
		return forJSON(v.Text)
	case value.Vector:
		return value.Rewrite(v.Items(), forJSON)
	case string:
		if !utf8.ValidString(v) {
			return brokenText{}
		}
	case float64:
		if !value.Finite(v) {
			return value.Text(v)
		}
		return json.Number(value.Text(v)) // with its point, so that it reads back as a float
	case []byte:
		return value.Text(v)
	case time.Time: // RFC 3339 has no names of zones, and no seconds in an offset
		_, offset := v.Zone()
		if offset%60 != 0 {
			offset = 0
		}
		return value.Text(v.In(value.Offset(offset)))
	case schema.Point, nil, bool, int64:
	default:
		return value.Text(v)
	}
	return v
}

// brokenText stands for a string whose bad bytes package json would replace without a word.
type brokenText struct{}

func (brokenText) MarshalJSON() ([]byte, error) {
	return nil, errors.New("the text is not valid UTF-8: correct it, or leave the column out")
}
