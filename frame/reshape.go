package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// mostPivoted bounds the different values of a pivot's column.
const mostPivoted = 10_000

// Pivot is Group with a column for each different value of the column on, in the order in which they first appear.
// It is named after the value, or "null"; with several aggregates, as in "2024_sum_price". A cell without rows
// is null, or 0 for a count.
func (f *Frame) Pivot(key []string, on string, aggregates ...Aggregate) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Pivot(key, on, aggregates...) })
}

// Pivot is as in Frame.
func (s *Stream) Pivot(key []string, on string, aggregates ...Aggregate) (*Stream, error) {
	switch {
	case len(aggregates) == 0:
		return s.refuse(errors.New("name an aggregate for the cells, such as Sum or First"))
	case slices.Contains(key, on):
		return s.refuse(fmt.Errorf("%q makes the columns, so it cannot be in the key too", on))
	case len(aggregates) == 1 && (aggregates[0].title() == on || slices.Contains(key, aggregates[0].title())):
		// The name of a lone aggregate is not in the result, so this is no clash.
		aggregates = []Aggregate{aggregates[0].As("\x00cell")}
	}
	s, err := s.Group(append(slices.Clone(key), on), aggregates...)
	if err != nil {
		return nil, err
	}
	p := &pivot{
		key: key, on: s.arrow.FieldIndices(on), aggregates: aggregates,
		values: column.NewKeys(1), taken: map[string]bool{},
	}
	if s, err = s.prescanned(p.see); err != nil {
		return nil, err
	}
	return s.byKey(keyed{key: key, operate: p.spread})
}

// pivot spreads out groups, of which each is a cell of the result.
type pivot struct {
	key        []string
	on         []int
	aggregates []Aggregate
	values     *column.Keys
	names      []string
	taken      map[string]bool
}

func (p *pivot) see(record arrow.Record) error {
	get := column.Exact(record, p.on[0])
	for row, number := range p.values.Add(record, p.on) {
		if int(number) < len(p.names) {
			continue
		} else if number == mostPivoted {
			return fmt.Errorf("column %q has more than %s, and each would be a column: filter the rows first",
				record.ColumnName(p.on[0]), value.Count(mostPivoted, "different value"))
		}
		name := "null"
		if get(row) != nil {
			name = strings.Clone(value.Text(get(row)))
		}
		for _, a := range p.aggregates {
			title := p.title(name, a)
			if p.taken[title] || slices.Contains(p.key, title) {
				return fmt.Errorf("a value of %q would make a second column named %s: "+
					"change the values first, with FillNull or Derive", record.ColumnName(p.on[0]), value.Brief(title))
			}
			p.taken[title] = true
		}
		p.names = append(p.names, name)
	}
	return nil
}

func (p *pivot) title(name string, a Aggregate) string {
	if len(p.aggregates) > 1 {
		return name + "_" + a.title()
	}
	return name
}

func (p *pivot) spread(f *Frame) (*Frame, error) {
	g, err := f.groups(p.key)
	if err != nil {
		return nil, err
	}
	rows, starts := gather(p.values.Add(g.record, p.on), len(p.names))
	for i, name := range p.names {
		cells := slices.Repeat([]int32{column.None}, len(g.first))
		for _, row := range rows[starts[i]:starts[i+1]] {
			cells[g.of[row]] = row
		}
		for _, a := range p.aggregates {
			title := p.title(name, a)
			at := f.arrow.FieldIndices(a.title())[0]
			if a.verb == verbCount || a.verb == verbCountDistinct {
				addNumbers(g, title, countsAt(g.record.Column(at).(*array.Int64), cells), nil)
			} else if err := g.rows(at, title, slices.Clone(cells)); err != nil {
				return nil, err
			}
		}
	}
	return g.result()
}

func countsAt(counts *array.Int64, rows []int32) []int64 {
	return value.MapList(rows, func(row int32) int64 {
		if row == column.None {
			return 0
		}
		return counts.Value(int(row))
	})
}

// MeltOptions say which columns become rows. Name those to keep, those to melt, or both.
type MeltOptions struct {
	// Keep names the columns that each new row repeats. Unless set, they are all that are not melted.
	Keep []string
	// Columns names those to melt. Unless set, they are all that are not kept.
	Columns []string
	// Name and Value name the two new columns. They are "variable" and "value" unless set.
	Name, Value string
}

// Melt turns each row into one for each melted column, with that column's name and its cell, which may be null.
// Columns of different types are mixed as in Concat.
func (f *Frame) Melt(opts MeltOptions) (*Frame, error) { return via(f, (*Stream).Melt, opts) }

// Melt is as in Frame.
func (s *Stream) Melt(opts MeltOptions) (*Stream, error) {
	if len(opts.Columns) == 0 {
		opts.Columns = lists.Without(s.mainNames(), opts.Keep...)
	} else if len(opts.Keep) == 0 {
		opts.Keep = lists.Without(s.mainNames(), opts.Columns...)
	}
	positions, err := s.find(slices.Concat(opts.Keep, opts.Columns)...)
	if err != nil {
		return s.refuse(err)
	} else if len(opts.Columns) == 0 {
		return s.refuse(errors.New("no column is left to melt"))
	}
	m := &melter{from: s.producer().Next, melted: positions[len(opts.Keep):]}
	var outputs []output
	for i, name := range opts.Keep {
		for _, o := range s.carried(positions[i], name) {
			outputs = append(outputs, m.repeated(o))
		}
	}
	names := m.names(cmp.Or(opts.Name, "variable"), opts.Columns)
	outputs = append(outputs, names, m.values(s.header, cmp.Or(opts.Value, "value")))
	p := &projection{from: s.producer(), outputs: outputs}
	p.from.Next = m.next
	p.from.Rows *= int64(len(m.melted))
	return p.stream(s.allowance)
}

// melter gives a projection records that have the result's number of rows and no columns. Its outputs read part.
type melter struct {
	from       func() (arrow.Record, error)
	melted     []int
	part, rest arrow.Record
	most       int64
	// picked has what picks has given for parts of this size, by its arguments.
	picked map[[2]int]*array.Int32
}

func (m *melter) next() (_ arrow.Record, err error) {
	if m.rest == nil || m.rest.NumRows() == 0 {
		if m.rest, err = m.from(); err != nil {
			return nil, err
		}
		m.most = int64(max(min(pairBytes/(column.Widest(m.rest.Columns()...)+1), pairRows)/len(m.melted), 1))
	}
	rows := min(m.most, m.rest.NumRows())
	if m.part == nil || m.part.NumRows() != rows {
		m.picked = map[[2]int]*array.Int32{}
	}
	m.part, m.rest = m.rest.NewSlice(0, rows), m.rest.NewSlice(rows, m.rest.NumRows())
	return array.NewRecord(arrow.NewSchema(nil, nil), nil, rows*int64(len(m.melted))), nil
}

// picks gives a row to take for each row of the part and each melted column. It moves on by a step for each.
func (m *melter) picks(perRow, perColumn int) *array.Int32 {
	steps := [2]int{perRow, perColumn}
	if known := m.picked[steps]; known != nil {
		return known
	}
	picks := make([]int32, 0, int(m.part.NumRows())*len(m.melted))
	for row := range int(m.part.NumRows()) {
		for melted := range m.melted {
			picks = append(picks, int32(row*perRow+melted*perColumn))
		}
	}
	m.picked[steps] = column.Picks(picks)
	return m.picked[steps]
}

func (m *melter) repeated(o output) output {
	return output{field: o.field, array: func(arrow.Record) (arrow.Array, error) {
		a, _ := o.array(m.part) // it only picks a column
		return column.Take(a, m.picks(1, 0))
	}}
}

// names is the same in every part, so the parts share one array.
func (m *melter) names(name string, melted []string) output {
	names := column.Build(column.TextType, value.Strings(melted))
	all := array.NewSlice(names, 0, 0)
	field := schema.Column{Name: name, Type: column.TextType}.ArrowField()
	return output{field: field, array: func(record arrow.Record) (_ arrow.Array, err error) {
		if int64(all.Len()) < record.NumRows() {
			if all, err = column.Take(names, m.picks(0, 1)); err != nil {
				return nil, err
			}
		}
		return array.NewSlice(all, 0, record.NumRows()), nil
	}}
}

func (m *melter) values(h header, name string) output {
	all := newMerged(name)
	for _, at := range m.melted {
		all.add(h, at)
	}
	if all.differ || all.exact {
		return all.output(func(arrow.Record) func(int) (any, error) {
			getters := value.MapList(m.melted, func(at int) column.Getter { return column.Exact(m.part, at) })
			return func(row int) (any, error) { return getters[row%len(getters)](row / len(getters)), nil }
		})
	}
	return output{field: all.field, array: func(arrow.Record) (arrow.Array, error) {
		rows := int(m.part.NumRows())
		stacked, err := column.Concat(value.MapList(m.melted, func(at int) arrow.Array {
			if a := m.part.Column(at); a.DataType().ID() != arrow.NULL {
				return a
			}
			return column.Nulls(all.field.Type, rows)
		}))
		if err != nil {
			return nil, err
		}
		return column.Take(stacked, m.picks(1, rows))
	}}
}
