package gremlin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file cuts a label into ranges of ids. The bounds are ids that the server has given, so any alphabet will do, and
// only the server's order counts. They are sent as text, with which TinkerPop compares the text of an id of any type.

// span is the elements with an id from low, and below high. An empty bound is open, and an empty label is every one.
type span struct {
	edges     bool
	label     string
	low, high string
	// rows is what a count gave, or an estimate, or 0.
	rows int64
	// indivisible is set once no id was found to split it at.
	indivisible bool
}

func spanOf(spec graph.Table) (span, error) {
	switch {
	case spec.Where != "" || spec.Bare || len(spec.Params)+len(spec.Source)+len(spec.Target) > 0:
		return span{}, errors.New("a table from Gremlin takes no where, params, bare, source or target: " +
			"its steps can filter")
	case spec.Relationships != "":
		return span{edges: true, label: spec.Relationships}, nil
	case len(spec.Nodes) == 1 && spec.Nodes[0] != "":
		return span{label: spec.Nodes[0]}, nil
	}
	return span{}, errors.New("a table from Gremlin is nodes, with one vertex label, or relationships, " +
		"with one edge label")
}

// request gives the script for a span's elements, and then the steps. From is gte, or gt to leave out the low bound.
func (s *source) request(part span, from, steps string) request {
	// Without the strategy, a server before TinkerPop 3.7 would leave out all properties.
	script := "g.withoutStrategies(ReferenceElementStrategy)"
	id := "T.id"
	bindings := map[string]any{}
	if s.cosmos {
		script, id = "g", "'id'"
	}
	if part.edges {
		script += ".E()"
	} else {
		script += ".V()"
	}
	for _, filter := range [][3]string{
		{"cfLabel", part.label, ".hasLabel(cfLabel)"},
		{"cfLow", part.low, ".has(" + id + ", " + from + "(cfLow))"},
		{"cfHigh", part.high, ".has(" + id + ", lt(cfHigh))"},
	} {
		if filter[1] != "" {
			bindings[filter[0]] = filter[1]
			script += filter[2]
		}
	}
	return request{script: script + steps, bindings: bindings, divisible: !part.indivisible}
}

// queryOne gives the only result of a request.
func (s *source) queryOne(ctx context.Context, r request) (result any, _ error) {
	r.each = func(item any) error {
		result = item
		return nil
	}
	err := s.ask(ctx, r)
	return result, err
}

func (s *source) queryCount(ctx context.Context, r request) (int64, error) {
	result, err := s.queryOne(ctx, r)
	n, ok := result.(int64)
	if err != nil {
		return 0, err
	}
	if !ok {
		return 0, fmt.Errorf("the server gave %s for a count", value.Brief(result))
	}
	return n, nil
}

// count takes a span of any size. It also gives the parts that it has counted, each with its rows.
func (s *source) count(ctx context.Context, all span) (total int64, parts []span, _ error) {
	err := s.splitUntilDone(ctx, all, func(part span) (err error) {
		part.rows, err = s.queryCount(ctx, s.request(part, "gte", ".count()"))
		if err == nil {
			total += part.rows
			parts = append(parts, part)
		}
		return err
	})
	return total, parts, err
}

// The numbers of ids that are asked for, to find the middle of a span.
const fewestIDs, usualIDs, mostIDs = 16, 256, 65_536

// sample gives some of the ids above a span's low bound, as many as the server manages.
func (s *source) sample(ctx context.Context, part span, size int64) (ids []string, numbers bool, err error) {
	for size = min(max(size, usualIDs), cmp.Or(s.sampleLimit.Load(), mostIDs)); ; {
		r := s.request(part, "gt", fmt.Sprintf(".limit(%d).id()", size))
		r.divisible = size >= 4*fewestIDs
		r.restart = func() error {
			ids = nil
			return nil
		}
		r.each = func(id any) error {
			// The text of any other id may not be the server's, and so may lie outside the span.
			_, isNumber := id.(int64)
			if text, _ := id.(string); isNumber || text != "" && !strings.ContainsRune(text, utf8.RuneError) {
				ids = append(ids, value.Text(id))
				numbers = numbers || isNumber
			}
			return nil
		}
		err = s.ask(ctx, r)
		if !mayBeTooLarge(err) || !r.divisible {
			return ids, numbers, err
		}
		size /= 4
		if errors.Is(err, errTooLarge) {
			s.sampleLimit.Store(size)
		}
	}
}

// halve gives two spans, or none if it finds no id to cut at.
func (s *source) halve(ctx context.Context, part span, sampleSize int64) ([]span, error) {
	ids, numbers, err := s.sample(ctx, part, sampleSize)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	slices.Sort(ids)
	left, right := part, part
	left.high = ids[len(ids)/2]
	right.low = ids[len(ids)/2]
	left.rows = part.rows / 2
	right.rows = part.rows - part.rows/2
	if numbers { // a server that does not compare them as text would find none on either side
		if found, err := s.queryCount(ctx, s.request(right, "gte", ".limit(1).count()")); found == 0 {
			return nil, err
		}
	}
	return []span{left, right}, nil
}

// splitUntilDone calls work with a span or, if that is too much for the server, with its halves, and so on.
func (s *source) splitUntilDone(ctx context.Context, part span, work func(span) error) error {
	failure := work(part)
	if !mayBeTooLarge(failure) {
		return failure
	}
	halves, err := s.halve(ctx, part, cmp.Or(part.rows, mostIDs))
	if err != nil {
		return fmt.Errorf("not even a few ids can be read, to split a page that was too much for the server: %w", err)
	}
	if halves == nil {
		part.indivisible = true
		if !errors.Is(failure, errTooLarge) || errors.Is(failure, errUntried) {
			failure = work(part)
		}
		if mayBeTooLarge(failure) {
			return fmt.Errorf("a page cannot be split further, so raise the server's throughput or time limit: %w",
				failure)
		}
		return failure
	}
	if err := s.splitUntilDone(ctx, halves[0], work); err != nil {
		return err
	}
	return s.splitUntilDone(ctx, halves[1], work)
}

// errUntried is for a page of a size that has failed before.
var errUntried = diag.Errorf(errTooLarge, "the page is too large")

// Pieces is as in graph.Source.
func (s *source) Pieces(ctx context.Context, spec graph.Table) (pieces []graph.Piece, _ error) {
	all, err := spanOf(spec)
	if err != nil {
		return nil, err
	}
	total, counted, err := s.count(ctx, all)
	most := int64(s.PieceRows)
	if most <= 0 && s.cosmos {
		most = 10_000
	} else if most <= 0 {
		most = max(50_000, total/64)
	}
	var small []span
	for i := 0; i < len(counted) && err == nil; i++ {
		small, err = s.cut(ctx, small, counted[i], most, usualIDs)
	}
	for _, part := range small {
		pieces = append(pieces, graph.Piece{Position: value.Tagged([]any{part.low, part.high}), Rows: part.rows})
	}
	return pieces, err
}

// cut adds a counted span to those before it, in parts of at most so many rows.
func (s *source) cut(ctx context.Context, done []span, part span, most, sampleSize int64) ([]span, error) {
	for part.rows > most {
		halves, err := s.halve(ctx, part, sampleSize)
		if err != nil {
			return nil, err
		}
		if halves == nil {
			break
		}
		left, right := halves[0], halves[1]
		left.rows, _, err = s.count(ctx, left)
		// A server that gives ids in their order makes each sample lopsided, and only a large one gets anywhere.
		left.rows = min(left.rows, part.rows)
		right.rows = part.rows - left.rows
		if min(left.rows, right.rows) < part.rows/8 {
			sampleSize = min(sampleSize*8, 2*most)
		}
		if err == nil {
			done, err = s.cut(ctx, done, left, most, sampleSize)
		}
		part = right
		if err != nil {
			return nil, err
		}
	}
	if last := len(done) - 1; last >= 0 && done[last].rows+part.rows <= most {
		done[last].high = part.high
		done[last].rows += part.rows
		return done, nil
	}
	return append(done, part), nil
}

func spanAt(spec graph.Table, piece graph.Piece) (span, error) {
	part, err := spanOf(spec)
	part.rows = piece.Rows
	if err != nil || piece.Position == "" {
		return part, err
	}
	position, _ := value.ParseTagged(piece.Position)
	if bounds, _ := position.([]any); len(bounds) == 2 {
		part.low = value.Text(bounds[0])
		part.high = value.Text(bounds[1])
		return part, nil
	}
	return part, errors.New("the piece is not one that this source has cut")
}
