package offline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// This file makes a record of each row.

// encoder spells elements as fields.
type encoder struct {
	columns *dictionary
	exact   bool
	// known holds the columns met, by role and name, and last is the latest. Each remembers the one that followed it.
	known [ref + 1]map[string]*knownColumn
	last  *knownColumn
	used  map[int]bool
	text  []byte
	// breaks is set once a value has had a line break.
	breaks bool
}

type knownColumn struct {
	column
	id   int
	next *knownColumn
}

func (l *load) newEncoder() *encoder {
	return &encoder{
		columns: &l.columns, exact: l.exact,
		known: [...]map[string]*knownColumn{{}, {}, {}}, last: &knownColumn{}, used: map[int]bool{},
	}
}

func (e *encoder) id(c column) int {
	found := e.last.next
	if found == nil || found.column != c {
		found = e.known[c.role][c.name]
		if found == nil || found.kind != c.kind {
			c.name = strings.Clone(c.name) // let go of the frame
			found = &knownColumn{column: c, id: e.columns.id(c)}
			e.known[c.role][c.name] = found
			e.used[found.id] = true
			e.breaks = e.breaks || c.role == token && strings.ContainsAny(c.name, "\r\n")
		}
		e.last.next = found
	}
	e.last = found
	return found.id
}

// encode appends an element's fields. A value that the format cannot carry gives a graph.Reject.
func (e *encoder) encode(b []byte, from *mapping.Element) (_ []byte, err error) {
	for _, name := range from.Tokens {
		if strings.IndexByte(name, delimiter) >= 0 {
			return b, mapping.Reject(graph.RejectInvalid, "", "%w", errDelimiter)
		}
		b = field{column: e.id(column{role: token, name: name})}.appendTo(b)
	}
	var kind string
	if from.Ref != nil {
		if e.text, kind, err = appendField(e.text[:0], e.exact, from.Ref); err != nil {
			return b, mapping.Reject(graph.RejectInvalid, "", "%w", err)
		}
		b = field{column: e.id(column{role: ref, kind: kind}), text: e.text}.appendTo(b)
	}
	for i := range from.Properties {
		p := &from.Properties[i]
		if e.text, kind, err = appendField(e.text[:0], e.exact, p.Value); err != nil {
			return b, mapping.Reject(graph.RejectInvalid, p.Column, "%w", err)
		}
		if !e.breaks && strings.HasPrefix(kind, "string") {
			e.breaks = bytes.IndexByte(e.text, '\n') >= 0 || bytes.IndexByte(e.text, '\r') >= 0
		}
		b = field{e.id(column{name: p.Name, kind: kind}), p.CreateOnly, e.text}.appendTo(b)
	}
	return b, nil
}

// stager holds what one step's rows have in common.
type stager struct {
	*load
	own, merged *part
	encoders    [2]*encoder
	// fields holds those of the row, and of its ends if they are merged.
	fields [3][]byte
	// endKeys holds the keys of the ends. The row has each either packed or as a hash.
	endKeys [2]*key
	packed  [2]int64
	hashes  [2]keyHash
	hasher  hasher
}

func (l *load) newStager(p *part) *stager {
	encoders := [2]*encoder{l.newEncoder(), l.newEncoder()}
	return &stager{load: l, own: p, merged: p.merged, encoders: encoders, hasher: hasher{exact: l.exact}}
}

// encode checks all of a row before any of it is kept.
func (s *stager) encode(e *mapping.Element) (err error) {
	s.fields[0], err = s.encoders[0].encode(s.fields[0][:0], e)
	if err != nil || e.Source == nil {
		return err
	}
	for side, end := range [...]*mapping.Element{e.Source, e.Target} {
		if s.merged != nil {
			if s.fields[1+side], err = s.encoders[1].encode(s.fields[1+side][:0], end); err != nil {
				return err
			}
		}
		if s.endKeys[side] == nil {
			s.endKeys[side] = s.keys.ofEnd(end, s.merged != nil)
		}
		s.packed[side] = 0
		if len(end.Key) == 1 {
			if packed, ok := packKey(end.Properties[0].Value); ok {
				s.packed[side] = packed
				continue
			}
		}
		if s.hashes[side], err = s.hasher.ofEnd(s.endKeys[side], end); err != nil {
			return err
		}
	}
	return nil
}

func (l *load) stageAll(ctx context.Context) error {
	l.keys.declare(l.Constraints)
	own := l.ownParts()
	var done, total atomic.Int64
	for _, p := range own {
		rows, err := l.Open(ctx, p.step.Table)
		if err != nil {
			return err
		}
		// For now these only order the work.
		p.rows = rows.Rows()
		p.used = map[int]bool{0: true}
		for i := 0; p.step.Nodes != nil && i < len(rows.Columns()); i++ {
			p.used[i] = true
		}
		total.Add(p.rows)
		if rows.Close() != nil {
			return fmt.Errorf("table %s cannot be read again", p.step.Table)
		}
	}
	err := eachPart(ctx, own, func(ctx context.Context, p *part) error {
		return l.newStager(p).run(ctx, func(rows int) {
			now := done.Add(int64(rows))
			l.Progress(graph.Progress{Step: "converting", Done: now, Total: max(total.Load(), now)})
		})
	})
	var base int64
	for _, p := range l.parts() {
		p.base = base
		base += p.rows
	}
	return err
}

func (s *stager) run(ctx context.Context, passed func(rows int)) error {
	p := s.own
	rows, err := s.Open(ctx, p.step.Table)
	if err != nil {
		return err
	}
	records := s.stage.Dealer()
	ends := s.ends.Dealer()
	var b []byte
	add := func(to *part, r record) {
		b = r.appendTo(b[:0])
		records.Add(to.bucket, b)
		to.longest = max(to.longest, len(r.fields))
	}
	keep := func(e *mapping.Element) error {
		if err := s.encode(e); err != nil {
			return err
		}
		if p.keys == nil && (len(e.Key) > 0 || e.Source != nil) {
			p.key, p.keys = s.keys.ofStep(p.step, e)
			if e.Source == nil && len(e.Key) == 1 {
				p.ranks = &ranks{}
			}
		}
		if p.ranks != nil && (len(e.Key) == 0 || !p.ranks.add(e.Row, e.Properties[0].Value, &s.words)) {
			p.ranks = nil
		}
		add(p, record{e.Row, s.packed, s.fields[0]})
		for side := 0; side < 2 && e.Source != nil; side++ {
			if s.packed[side] == 0 {
				s.hashes[side].deal(ends, p.endAt(e.Row, side))
			} else {
				p.packed[side] = true
			}
			if s.merged != nil {
				add(s.merged, record{row: 2*e.Row - 1 + int64(side), fields: s.fields[1+side]})
			}
		}
		return cmp.Or(records.Err(), ends.Err())
	}
	p.report, err = mapping.Render(ctx, streaming.Observe(rows, passed), p.step, mapping.Options{DryRun: true}, keep)
	for i, made := range []*part{p, s.merged} {
		if made != nil {
			made.rows = p.report.Read << i
			made.used = s.encoders[i].used
			made.multiline = s.encoders[i].breaks
		}
	}
	p.endKeys = s.endKeys
	if s.merged != nil {
		s.merged.keys = s.endKeys[:]
		s.merged.report = &graph.Report{}
	}
	if err = cmp.Or(err, records.Flush(), ends.Flush()); err != nil {
		return fmt.Errorf("table %s, as %s: %w", p.step.Table, p.step, err)
	}
	return nil
}
