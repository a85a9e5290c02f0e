package spec

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/expression"
	"github.com/cypherframe/cypherframe/internal/base/lists"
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
	}
	return nil
}

// NeedsAll is false where each row's result depends on that row alone.
func (s Step) NeedsAll() bool {
	casts, _ := column.ParseCasts(s.Cast, nil) // check has seen them
	if expression.MaySumUp(s.source()) || slices.ContainsFunc(slices.Collect(maps.Values(casts)), column.NeedsOrder) {
		return true
	}
	return s.Head > 0 || s.Concat != nil || s.Sort != nil || s.Distinct != nil || s.Group != nil
}

// source gives the step's expression, if it has one.
func (s Step) source() string {
	for _, source := range s.Derive {
		return source
	}
	return s.Filter
}

// CheckPartial refuses an aggregate on a table of new rows. Only the columns' types tell one from a function of a list.
func (s Step) CheckPartial(rows *frame.Stream) error {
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

// Apply takes over the stream, even if it fails.
func (s Step) Apply(rows *frame.Stream, open func(table string) (*frame.Stream, error)) (*frame.Stream, error) {
	var others []*frame.Stream
	for _, name := range s.Tables() {
		other, err := open(name)
		if err != nil {
			for _, opened := range append(others, rows) {
				err = errors.Join(err, opened.Close())
			}
			return nil, err
		}
		others = append(others, other)
	}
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
		return rows.Head(s.Head), nil
	case s.Concat != nil:
		return rows.Concat(others...)
	case s.Join != nil:
		right, err := others[0].Collect()
		if err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		return rows.Join(right, frame.JoinOptions{
			Kind: s.Join.Kind, On: s.Join.On, RightOn: s.Join.RightOn, Suffix: s.Join.Suffix,
		})
	}
	return s.inMemory(rows)
}

func (s Step) inMemory(rows *frame.Stream) (*frame.Stream, error) {
	all, err := rows.Collect()
	switch {
	case err != nil:
	case s.Sort != nil:
		all, err = all.Sort(s.Sort...)
	case s.Distinct != nil:
		all, err = all.Distinct(s.Distinct...)
	default:
		all, err = all.Group(s.Group.By, s.Group.aggregates()...)
	}
	if err != nil {
		return nil, err
	}
	return all.Stream(), nil
}

func (g *Group) aggregates() (all []frame.Aggregate) {
	if g.Count != "" {
		all = append(all, frame.CountRows().As(g.Count))
	}
	verbs := []func(string) frame.Aggregate{frame.Sum, frame.Mean, frame.Min, frame.Max, frame.Collect}
	for i, columns := range []map[string]string{g.Sum, g.Mean, g.Min, g.Max, g.Collect} {
		for _, name := range lists.SortedKeys(columns) {
			all = append(all, verbs[i](columns[name]).As(name))
		}
	}
	return all
}
