package frame

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/expression"
)

// This file serves the operations that must see all rows before they give the first.

// prescanned shows every record to see, and then gives the same rows again.
func (s *Stream) prescanned(see func(arrow.Record) error) (*Stream, error) {
	p := s.producer()
	kept := s.queue()
	err := errors.Join(kept.Fill(p.Next, see), p.Close())
	if err != nil {
		return nil, errors.Join(err, kept.Close())
	}
	p.Next = kept.Next
	p.Close = kept.Close
	return s.stream(p)
}

// withAggregates works out max(x) and the like for an expression, and then runs the operation that uses it.
func (s *Stream) withAggregates(
	e *expression.Expression, operation func(*Stream) (*Stream, error),
) (_ *Stream, err error) {
	var added []string
	for _, level := range e.Aggregates() {
		before := len(s.columns)
		if s, err = s.survey(e, level); err != nil {
			return nil, err
		}
		added = append(added, column.Names(s.arrow)[before:]...)
	}
	if s, err = operation(s); err != nil || added == nil {
		return s, err
	}
	s.warnings = slices.DeleteFunc(s.Warnings(), func(warning string) bool {
		return slices.Contains(added, column.KeptLoss(warning).Column)
	})
	return s.project(s.unchanged(added...))
}

// survey works out aggregates that do not use each other. It adds columns, at the end, for their operands and results.
func (s *Stream) survey(e *expression.Expression, level []*expression.Aggregate) (_ *Stream, err error) {
	outputs := s.unchanged()
	columnsFor := func(operands []*expression.Expression, prefix string) (names []string) {
		for i, operand := range operands {
			name := operand.Column
			if name == "" {
				name = fmt.Sprint(prefix, i)
				outputs = append(outputs, s.results(operand, name)...)
			}
			names = append(names, name)
		}
		return names
	}
	aggregates := make([]Aggregate, len(level))
	keys := make([][]string, len(level))
	for i, a := range level {
		aggregates[i] = Aggregate{
			verb: verbs[a.Verb], columns: columnsFor(a.Arguments, a.Name+" of "), name: a.Name, fraction: a.Fraction,
			explain: e.Explain,
		}
		keys[i] = columnsFor(a.Over, a.Name+" over ")
	}
	s, err = s.project(outputs)
	var whole []Aggregate
	for i := 0; i < len(level) && err == nil; i++ {
		if keys[i] == nil {
			whole = append(whole, aggregates[i])
		} else {
			s, err = s.Window(WindowOptions{By: keys[i]}, aggregates[i])
		}
	}
	if err != nil || whole == nil {
		return s, err
	}
	s, results, err := s.summed(whole)
	if err != nil {
		return nil, err
	}
	for _, a := range level {
		for _, at := range results.Schema().FieldIndices(a.Name) {
			a.Result = column.Zoned(results, at)
		}
	}
	return s, nil
}

// verbs leads from the names of aggregates in an expression to ours.
var verbs = map[string]verb{
	"countRows": verbCount, "count": verbCount, "countDistinct": verbCountDistinct, "sum": verbSum, "mean": verbMean,
	"min": verbMin, "max": verbMax, "first": verbFirst, "last": verbLast, "median": verbMedian,
	"quantile": verbQuantile, "std": verbStd, "variance": verbVariance, "corr": verbCorr, "collect": verbCollect,
}

// summed gives the same rows again, and one row of aggregates over all of them.
func (s *Stream) summed(aggregates []Aggregate) (_ *Stream, _ arrow.Record, err error) {
	kept := s.queue()
	again := s.producer()
	again.Next = kept.Next
	again.Close = kept.Close
	seen, _ := s.mapped(s.arrow, func(record arrow.Record) (arrow.Record, error) { return record, kept.Add(record) })
	results, err := collected(seen.Group(nil, aggregates...))
	if err != nil {
		return nil, nil, errors.Join(err, kept.Close())
	}
	s, err = s.stream(again)
	return s, results.records[0], err
}
