package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/expression"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

func (s Step) check() error {
	set := 0
	for _, field := range reflect.ValueOf(s).Fields() {
		if !field.IsZero() {
			set++
		}
	}
	for _, name := range lists.SortedKeys(s.Cast) {
		if _, err := schema.ParseType(s.Cast[name]); err != nil {
			return err
		}
	}
	switch {
	case set != 1:
		return errors.New("a step is one operation: start each with a dash of its own")
	case s.Derive != nil && len(s.Derive) != 1:
		return errors.New("derive takes one column: give each a step of its own")
	case s.Select != nil && len(s.Select) == 0, s.Group != nil && reflect.ValueOf(*s.Group).IsZero():
		return errors.New("the step would leave no column: name at least one")
	case s.Head < 0 || s.Tail < 0:
		return errors.New("the number of rows cannot be negative")
	case s.Sample != nil && s.Sample.Rows < 1, s.Top != nil && s.Top.Rows < 1:
		return errors.New("say how many rows to keep, as in rows: 10")
	case s.Join != nil && s.Join.Kind != frame.CrossJoin && len(s.Join.On) == 0:
		return errors.New("name the columns of the key, as in on: id")
	case s.Group != nil:
		return s.Group.check()
	case s.Pivot != nil:
		return s.Pivot.check()
	case s.Window != nil:
		return s.Window.check()
	}
	return nil
}

func (g *Group) check() error {
	for _, name := range lists.SortedKeys(g.Quantile) {
		if len(g.Quantile[name]) != 1 {
			return fmt.Errorf("a quantile takes one column and its fraction, as in %s: {price: 0.9}", name)
		}
	}
	for _, name := range lists.SortedKeys(g.Corr) {
		if len(g.Corr[name]) != 2 {
			return fmt.Errorf("a correlation takes two columns, as in %s: [price, count]", name)
		}
	}
	return nil
}

func (w *Window) check() error {
	if w.Cumulative && w.Rolling != 0 {
		return errors.New("a window is cumulative or rolling: give each a step of its own")
	}
	for _, name := range lists.SortedKeys(w.Shift) {
		if len(w.Shift[name]) != 1 {
			return fmt.Errorf("a shift takes one column and a number of rows, as in %s: {price: 1}", name)
		}
	}
	return w.Group.check()
}

// needsOldRows tells whether the step would give a wrong result on only the new rows of a table.
func (s Step) needsOldRows() bool {
	sumsUp := s.Group != nil || s.Window != nil || s.Pivot != nil || s.ValueCounts != nil || s.Describe
	return sumsUp || s.picks() || s.joins(frame.RightJoin, frame.OuterJoin)
}

// narrows tells whether the step is there to leave rows out.
func (s Step) narrows() bool {
	return s.Filter != "" || s.picks() || s.joins(frame.SemiJoin, frame.AntiJoin)
}

// picks tells whether the step keeps rows by their places.
func (s Step) picks() bool {
	return s.Head > 0 || s.Tail > 0 || s.Slice != nil || s.Sample != nil || s.Top != nil
}

func (s Step) joins(kinds ...frame.JoinKind) bool {
	return s.Join != nil && slices.Contains(kinds, s.Join.Kind)
}

// NeedsAll is false where each row's result depends on that row alone.
func (s Step) NeedsAll() bool {
	casts, _ := column.ParseCasts(s.Cast, nil) // check has seen them
	if expression.MaySumUp(s.source()) || slices.ContainsFunc(slices.Collect(maps.Values(casts)), column.NeedsOrder) {
		return true
	}
	return s.needsOldRows() || s.Concat != nil || s.Sort != nil || s.Distinct != nil
}

// source gives the step's expression, if it has one.
func (s Step) source() string {
	for _, source := range s.Derive {
		return source
	}
	return s.Filter
}

// CheckPartial refuses an aggregate on a table of new rows. Only the columns' types tell one from a function of a list.
func (s Step) CheckPartial(rows *frame.Chain) error {
	e, _ := expression.Compile(s.source(), rows.ArrowSchema()) // apply reports a fault
	if e == nil || e.SumsUp() == "" {
		return nil
	}
	return fmt.Errorf("the table holds only new rows, so %s would give a wrong result: "+
		"work it out in the source's query, or leave out incremental", e.SumsUp())
}

// Tables names the others that the step reads.
func (s Step) Tables() []string {
	if s.Join != nil {
		return []string{s.Join.Table}
	}
	return s.Concat
}

// Apply adds the step to a chain.
func (s Step) Apply(rows *frame.Chain, open func(table string) frame.Tabular) *frame.Chain {
	for name, source := range s.Derive {
		return rows.Derive(name, source)
	}
	switch {
	case s.Select != nil:
		return rows.Select(s.Select...)
	case s.Drop != nil:
		return rows.Drop(s.Drop...)
	case s.Rename != nil:
		return rows.Rename(s.Rename)
	case s.Cast != nil:
		return rows.Cast(s.Cast)
	case s.Filter != "":
		return rows.Filter(s.Filter)
	case s.FillNull != nil:
		return rows.FillNull(s.FillNull)
	case s.Explode != "":
		return rows.Explode(s.Explode)
	case s.Flatten != "":
		return rows.Flatten(s.Flatten)
	case s.Head > 0:
		return rows.Head(s.Head)
	case s.Tail > 0:
		return rows.Tail(s.Tail)
	case s.Slice != nil:
		return rows.Slice(s.Slice.Offset, *cmp.Or(s.Slice.Length, new(-1)))
	case s.Sample != nil:
		return rows.Sample(s.Sample.Rows, s.Sample.Seed)
	case s.Concat != nil:
		return rows.Concat(value.MapList(s.Concat, open)...)
	case s.Join != nil:
		return rows.Join(open(s.Join.Table), frame.JoinOptions{
			Kind: s.Join.Kind, On: s.Join.On, RightOn: s.Join.RightOn, Suffix: s.Join.Suffix,
		})
	case s.Sort != nil:
		return rows.Sort(s.Sort...)
	case s.Distinct != nil:
		return rows.Distinct(s.Distinct...)
	case s.Top != nil:
		return rows.Top(s.Top.Rows, s.Top.By, s.Top.Sort...)
	case s.Group != nil:
		return rows.Group(s.Group.By, s.Group.aggregates()...)
	case s.Window != nil:
		return rows.Window(frame.WindowOptions{By: s.Window.By, Sort: s.Window.Sort}, s.Window.values()...)
	case s.Pivot != nil:
		return rows.Pivot(s.Pivot.By, s.Pivot.On, s.Pivot.aggregates()...)
	case s.Melt != nil:
		return rows.Melt(frame.MeltOptions(*s.Melt))
	case s.ValueCounts != nil:
		return rows.ValueCounts(s.ValueCounts...)
	}
	return rows.Describe()
}

// named appends what makes gives for each entry, in the order of their names.
func named[T any](all []frame.Aggregate, entries map[string]T, makes func(T) frame.Aggregate) []frame.Aggregate {
	for _, name := range lists.SortedKeys(entries) {
		all = append(all, makes(entries[name]).As(name))
	}
	return all
}

// ofEntry lets a function of a column and a number take them as a map of one entry.
func ofEntry[N any](makes func(string, N) frame.Aggregate) func(map[string]N) frame.Aggregate {
	return func(entry map[string]N) frame.Aggregate {
		column := lists.SortedKeys(entry)[0]
		return makes(column, entry[column])
	}
}

func (g *Group) aggregates() (all []frame.Aggregate) {
	if g.Count != "" {
		all = append(all, frame.CountRows().As(g.Count))
	}
	all = named(all, g.Sum, frame.Sum)
	all = named(all, g.Mean, frame.Mean)
	all = named(all, g.Min, frame.Min)
	all = named(all, g.Max, frame.Max)
	all = named(all, g.Collect, frame.Collect)
	all = named(all, g.CountValues, frame.Count)
	all = named(all, g.CountDistinct, frame.CountDistinct)
	all = named(all, g.First, frame.First)
	all = named(all, g.Last, frame.Last)
	all = named(all, g.Median, frame.Median)
	all = named(all, g.Quantile, ofEntry(frame.Quantile))
	all = named(all, g.Std, frame.Std)
	all = named(all, g.Variance, frame.Variance)
	return named(all, g.Corr, func(columns []string) frame.Aggregate { return frame.Corr(columns[0], columns[1]) })
}

func (w *Window) values() (all []frame.Aggregate) {
	numbers := []frame.Aggregate{frame.RowNumber(), frame.Rank(), frame.DenseRank()}
	for i, name := range []string{w.RowNumber, w.Rank, w.DenseRank} {
		if name != "" {
			all = append(all, numbers[i].As(name))
		}
	}
	all = named(all, w.Shift, ofEntry(frame.Shift))
	for _, a := range w.aggregates() {
		if w.Cumulative {
			a = a.Cumulative()
		} else if w.Rolling != 0 {
			a = a.Rolling(w.Rolling)
		}
		all = append(all, a)
	}
	return all
}
