package frame

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// DiffOptions say what Diff overlooks. The zero value overlooks nothing.
type DiffOptions struct {
	// IgnoreRowOrder suits a read from Neo4j without OrderBy. A repeated row must still come as often.
	IgnoreRowOrder    bool
	IgnoreColumnOrder bool
	// Tolerance lets two floats differ by this share of the larger, or by this much where both are below 1.
	Tolerance float64
}

// Diff tells, a line each, how a frame differs from the one that a test wants, or gives "" if it does not.
//
// It compares the names and types of the columns, and the values. NaN equals NaN, 1 differs from 1.0, and datetimes
// must be in the same zone. A column of nothing but nulls fits any type. It lists the first 20 differences.
func Diff(want, got *Frame, opts DiffOptions) string {
	switch {
	case want == nil && got == nil:
		return ""
	case want == nil:
		return "want a nil frame, got " + value.Count(got.Len(), "row")
	case got == nil:
		return "want " + value.Count(want.Len(), "row") + ", got a nil frame"
	}
	d := &differ{DiffOptions: opts}
	d.compareColumns(want, got)
	if want.Len() != got.Len() {
		d.report("want %s, got %s", value.Count(want.Len(), "row"), value.Count(got.Len(), ""))
	}
	if opts.IgnoreRowOrder {
		d.compareAsSets(d.rows(want), d.rows(got))
	} else {
		d.compareInOrder(d.rows(want), d.rows(got))
	}
	if more := d.count - len(d.lines); more > 0 {
		d.lines = append(d.lines, "and "+value.Count(more, "more difference"))
	}
	return strings.Join(d.lines, "\n")
}

// Equal tells that Diff finds nothing. Package go-cmp calls it for a frame within a larger value.
func (f *Frame) Equal(other *Frame) bool { return Diff(f, other, DiffOptions{}) == "" }

const differencesListed = 20

type differ struct {
	DiffOptions
	// shared names the columns that both frames have.
	shared []string
	lines  []string
	count  int
}

func (d *differ) report(format string, args ...any) {
	d.count++
	if d.count <= differencesListed {
		d.lines = append(d.lines, fmt.Sprintf(format, args...))
	}
}

func (d *differ) compareColumns(want, got *Frame) {
	for _, at := range want.mainColumns() {
		c := want.columns[at]
		found := got.arrow.FieldIndices(c.Name)
		if len(found) == 0 {
			d.report("column %q is missing", c.Name)
			continue
		}
		d.shared = append(d.shared, c.Name)
		if other := got.columns[found[0]].Type; !typesAgree(c.Type, other) {
			d.report("column %q: want %s, got %s", c.Name, c.Type, other)
		}
	}
	var order []string
	for _, at := range got.mainColumns() {
		if name := got.columns[at].Name; want.arrow.HasField(name) {
			order = append(order, name)
		} else {
			d.report("column %q is not wanted", name)
		}
	}
	if !d.IgnoreColumnOrder && !slices.Equal(d.shared, order) {
		d.report("want the columns in the order %s, got %s", value.List(d.shared), value.List(order))
	}
}

// typesAgree leaves zones and the entries of maps to the values.
func typesAgree(a, b schema.Type) bool {
	if a.Elem != nil && b.Elem != nil {
		return typesAgree(*a.Elem, *b.Elem)
	}
	return a.Kind == b.Kind || a.Kind == schema.KindNull || b.Kind == schema.KindNull
}

// diffRow is a row's cells in the shared columns.
type diffRow struct {
	number int
	cells  []any
}

func (d *differ) rows(f *Frame) []diffRow {
	rows := make([]diffRow, 0, f.Len())
	positions, _ := f.find(d.shared...) // both frames have them
	for _, record := range f.records {
		getters := value.MapList(positions, func(at int) column.Getter { return column.Exact(record, at) })
		for at := range int(record.NumRows()) {
			cells := value.MapList(getters, func(get column.Getter) any { return exported(get(at)) })
			rows = append(rows, diffRow{len(rows) + 1, cells})
		}
	}
	return rows
}

func (d *differ) compareInOrder(want, got []diffRow) {
	both := min(len(want), len(got))
	for i := range both {
		for at, name := range d.shared {
			a, b := want[i].cells[at], got[i].cells[at]
			if !value.Same(a, b) && !d.near(shapeOf(a), shapeOf(b)) {
				wanted, found := contrast(a, b)
				d.report("row %d, column %q: want %s, got %s", i+1, name, wanted, found)
			}
		}
	}
	d.reportRows(want[both:], got[both:])
}

func (d *differ) compareAsSets(want, got []diffRow) {
	type shapedRow struct {
		diffRow
		shape
		rough []float64
	}
	order := func(a, b shapedRow) int {
		return cmp.Or(strings.Compare(a.text, b.text),
			slices.Compare(a.rough, b.rough), slices.Compare(a.floats, b.floats))
	}
	all := value.MapList(slices.Concat(want, got), func(r diffRow) shapedRow {
		s := shapeOf(r.cells)
		return shapedRow{r, s, slices.Clone(s.floats)}
	})
	d.roughen(value.MapList(all, func(r shapedRow) []float64 { return r.rough }))
	a, b := all[:len(want)], all[len(want):]
	slices.SortStableFunc(a, order)
	slices.SortStableFunc(b, order)
	var missing, surplus []diffRow
	for len(a)+len(b) > 0 {
		switch {
		case len(a) > 0 && len(b) > 0 && d.near(a[0].shape, b[0].shape):
			a, b = a[1:], b[1:]
		case len(b) == 0 || len(a) > 0 && order(a[0], b[0]) < 0:
			missing, a = append(missing, a[0].diffRow), a[1:]
		default:
			surplus, b = append(surplus, b[0].diffRow), b[1:]
		}
	}
	byNumber := func(a, b diffRow) int { return cmp.Compare(a.number, b.number) }
	slices.SortFunc(missing, byNumber)
	slices.SortFunc(surplus, byNumber)
	d.reportRows(missing, surplus)
}

// roughen makes the floats at each position equal where they are near, so that noise does not decide the rows' order.
func (d *differ) roughen(rows [][]float64) {
	positions := map[int][]*float64{}
	for _, floats := range rows {
		for at := range floats {
			positions[at] = append(positions[at], &floats[at])
		}
	}
	for _, floats := range positions {
		slices.SortFunc(floats, func(a, b *float64) int { return cmp.Compare(*a, *b) })
		before := *floats[0]
		for i, f := range floats[1:] {
			own := *f
			if d.nearFloats(before, own) {
				*f = *floats[i]
			}
			before = own
		}
	}
}

func (d *differ) reportRows(missing, surplus []diffRow) {
	spell := func(r diffRow) string {
		cells := make([]string, len(r.cells))
		for at, cell := range r.cells {
			cells[at] = value.Printable(d.shared[at]) + ": " + value.Brief(cell)
		}
		return "{" + strings.Join(cells, ", ") + "}"
	}
	for i := range max(len(missing), len(surplus)) {
		if i < len(missing) {
			d.report("wanted row %d is missing: %s", missing[i].number, spell(missing[i]))
		}
		if i < len(surplus) {
			d.report("row %d is not wanted: %s", surplus[i].number, spell(surplus[i]))
		}
	}
}

// shape is a value with its floats apart, so that only those are compared loosely.
type shape struct {
	text   string
	floats []float64
}

func shapeOf(v any) (s shape) {
	var strip func(v any) any
	strip = func(v any) any {
		switch v := v.(type) {
		case float64:
			s.floats = append(s.floats, v)
			return 0.0
		case []any:
			return value.MapList(v, strip)
		case map[string]any:
			entries := map[string]any{}
			for _, key := range lists.SortedKeys(v) {
				entries[key] = strip(v[key])
			}
			return entries
		}
		return v
	}
	s.text = value.Tagged(strip(v))
	return s
}

func (d *differ) near(a, b shape) bool {
	return a.text == b.text && slices.EqualFunc(a.floats, b.floats, d.nearFloats)
}

func (d *differ) nearFloats(x, y float64) bool {
	if !value.Finite(x) || !value.Finite(y) {
		return value.Same(x, y)
	}
	return x == y || math.Abs(x-y) <= d.Tolerance*max(math.Abs(x), math.Abs(y), 1)
}

// contrast spells two values so that their difference shows.
func contrast(a, b any) (string, string) {
	if short, other := value.Brief(a), value.Brief(b); short != other {
		return short, other
	}
	// They differ in a type, or past the part that is shown.
	x, y := value.Tagged(a), value.Tagged(b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	around := func(text string) string {
		if same > 30 {
			text = "…" + strings.ToValidUTF8(text[same-20:], "")
		}
		return value.Printable(value.Shortened(text, 60))
	}
	return around(x), around(y)
}
