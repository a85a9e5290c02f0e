package column

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// NeedsOrder tells whether a declared type leaves the order of day and month to the column's cells.
func NeedsOrder(t schema.Type) bool {
	item := cmp.Or(t.Elem, &t)
	return value.Dated(item.Kind) && item.Form == ""
}

func withOrder(t schema.Type, order string) schema.Type {
	if t.Elem == nil {
		t.Form = order
		return t
	}
	elem := withOrder(*t.Elem, order)
	t.Elem = &elem
	return t
}

// OrderCasts gives the casts with an order, if one is named, for the dates that have none.
func OrderCasts(casts map[string]string, order string) map[string]string {
	casts = maps.Clone(casts)
	for name, declared := range casts {
		t, err := schema.ParseType(declared)
		if err == nil && NeedsOrder(t) {
			casts[name] = withOrder(t, order).String()
		}
	}
	return casts
}

// DateSurvey finds the order of day and month in the text columns that are cast to dates.
type DateSurvey struct {
	casts   map[string]schema.Type
	columns []*dateColumn
}

type dateColumn struct {
	name string
	at   int
	fits [len(value.DateOrders)]int64
	// proven has a bit for each order that was some cell's only one.
	proven uint
	// The first cells that fit two orders, and that have a year of two digits.
	open, shortYear string
}

// NewDateSurvey gives nil if no cast needs one. The CSV reader has settled the columns that it has marked.
func NewDateSurvey(table *arrow.Schema, casts map[string]schema.Type) *DateSurvey {
	s := &DateSurvey{casts: casts}
	for at, field := range table.Fields() {
		c, _ := schema.ColumnOf(field) // a stream has checked its columns
		text := itemKind(c.Type) == schema.KindString
		if text && NeedsOrder(casts[c.Name]) && field.Metadata.FindKey(DeclaredKey) < 0 {
			s.columns = append(s.columns, &dateColumn{name: c.Name, at: at})
		}
	}
	if s.columns == nil {
		return nil
	}
	return s
}

// Add looks at some rows. It does not fail.
func (s *DateSurvey) Add(record arrow.Record) error {
	for _, c := range s.columns {
		get := Exact(record, c.at)
		t := s.casts[c.name]
		for row := range int(record.NumRows()) {
			v := get(row)
			if text, ok := v.(string); ok && t.Kind == schema.KindList && value.CheckItems(text, t.Separator) == nil {
				v, _ = value.Items(text, t.Separator)
			}
			c.add(v)
		}
	}
	return nil
}

func (c *dateColumn) add(v any) {
	items, _ := v.([]any)
	for _, item := range items {
		c.add(item)
	}
	text, ok := v.(string)
	if !ok || value.IsISO(text) {
		return
	}
	var fit uint
	var last any
	for i, order := range value.DateOrders {
		moment, ok := value.ParseTemporal(text, schema.KindDateTime, order)
		if !ok {
			continue
		}
		if fit != 0 && !value.Same(moment, last) {
			c.open = cmp.Or(c.open, value.Brief(text))
		}
		if _, short := value.ISODate(strings.TrimSpace(text), order); short {
			c.shortYear = cmp.Or(c.shortYear, value.Brief(text))
		}
		c.fits[i]++
		fit |= 1 << i
		last = moment
	}
	if bits.OnesCount(fit) == 1 {
		c.proven |= fit
	}
}

// Settle puts each column's order in the casts that the survey was made with, or tells which is in doubt.
func (s *DateSurvey) Settle() error {
	for _, c := range s.columns {
		t := s.casts[c.name]
		best := slices.Index(c.fits[:], slices.Max(c.fits[:]))
		doubt := ""
		switch {
		case c.fits[best] == 0:
			continue
		case c.shortYear != "":
			doubt = c.shortYear + " has a year of two digits"
		case bits.OnesCount(c.proven) == 1:
			best = bits.TrailingZeros(c.proven)
		case c.open != "":
			doubt = c.open + " could have the day or the month first"
		}
		if doubt != "" {
			return fmt.Errorf("column %q: %s: name the order with %s, or in the cast, as %s or %s",
				c.name, doubt, diag.DateOrder, withOrder(t, "dmy"), withOrder(t, "mdy"))
		}
		s.casts[c.name] = withOrder(t, value.DateOrders[best])
	}
	return nil
}
