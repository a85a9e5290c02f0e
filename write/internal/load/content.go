package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
)

// This file has what nodes and relationships share where a merge matches them by content, for lack of a key.
// That is settled before their steps begin, and kept in the ledger, so that all machines and a resumed run go by it.

// The two sides of a match.
const (
	inTable = iota
	inGraph
)

// The lists of rows that a step has in the ledger.
const (
	// equalRows are stored already.
	equalRows = iota
	// apartRows are relationships that must be created, although others join their nodes.
	apartRows
)

// compared names the properties that the rows give. Whatever else a stored entity has does not count.
type compared map[string]bool

// learn takes the names that a writer has met, but for those that a stored entity may have changed since.
func (c compared) learn(p *properties) {
	for _, s := range p.Slots {
		if !s.Token && s.Name != stampProperty && !slices.Contains(p.CreateOnly, s.Name) {
			c[s.Name] = true
		}
	}
}

// digest stands for some properties, in any order. The zero value is none.
type digest [2]uint64

func (d *digest) add(name string, v any) {
	if v == nil {
		return
	}
	sum := xxh3.Hash128(resolve.AppendProperty(nil, name, v))
	d[0] += sum.Hi
	d[1] += sum.Lo
}

func (d digest) appendTo(b []byte) []byte { return pack(b, int64(d[0]), int64(d[1])) }

func digestOfRow(e *mapping.Element, p *properties) (d digest) {
	for _, property := range e.Properties {
		if !slices.Contains(p.CreateOnly, property.Name) {
			d.add(property.Name, property.Value)
		}
	}
	return d
}

func (c compared) digest(properties any) (d digest) {
	for name, stored := range properties.(map[string]any) {
		if c[name] {
			d.add(name, stored)
		}
	}
	return d
}

// readAll passes on a query's rows, which may be many, with a sorter that is new for each attempt.
func (j *jobRun) readAll(ctx context.Context, space *scratch, queries []string,
	add func(to *spill.Sorter, query int, row []any) error,
) (*spill.Sorter, error) {
	var sorter *spill.Sorter
	statements := make([]neo.Statement, len(queries))
	for query, cypher := range queries {
		statements[query].Cypher = cypher
		statements[query].Each = neo.Values(func(row []any) error { return add(sorter, query, row) })
	}
	restart := func() {
		if sorter != nil {
			sorter.Close()
		}
		sorter = space.sorter()
	}
	err := j.conn.FetchWithRetry(ctx, restart, statements...)
	return sorter, err
}

// zip empties two sorters, and pairs the values of equal keys in their order. One that has no partner comes with nil.
func zip(sorters [2]*spill.Sorter, fn func(key value.Reader, data [2]value.Reader) error) error {
	var nexts [2]spill.Next
	var keys, heads [2][]byte
	advance := func(side int) (err error) {
		keys[side], heads[side], err = nexts[side]()
		if err == io.EOF { //nolint:errorlint // a cut file wraps it
			return sorters[side].Close()
		}
		return err
	}
	for side, sorter := range sorters {
		var err error
		nexts[side], err = sorter.Sorted()
		if err == nil {
			err = advance(side)
		}
		if err != nil {
			return err
		}
	}
	for keys[inTable] != nil || keys[inGraph] != nil {
		key := keys[inTable]
		if key == nil || keys[inGraph] != nil && bytes.Compare(keys[inGraph], key) < 0 {
			key = keys[inGraph]
		}
		var data [2]value.Reader
		for side := range data {
			if !bytes.Equal(keys[side], key) {
				continue
			}
			data[side] = heads[side]
			if err := advance(side); err != nil {
				return err
			}
		}
		if err := fn(key, data); err != nil {
			return err
		}
	}
	return nil
}

// begun tells that an earlier run has written rows of a step whose path starts so, and has settled its matches.
func (j *jobRun) begun(ctx context.Context, prefix string) (bool, error) {
	if !j.Resume {
		return false, nil
	}
	return j.ledger.HasBegun(ctx, prefix)
}

// isStored tells whether the op's row equals a stored entity, and accounts for it if so.
func (s *step) isStored(q *queue, o *op) bool {
	if s == nil || q.preliminary {
		return false
	}
	o.parallel = o.parallel || s.matches[apartRows].Has(o.row)
	if !s.matches[equalRows].Has(o.row) {
		return false
	}
	q.load.Note(func(r *graph.Report) { r.Written++ })
	return true
}

// byContent tells a step that may have rows which no key matches.
func byContent(s graph.Step) bool {
	if s.Nodes != nil {
		return s.Mode() == schema.Merge && (s.Nodes.Ref != "" || len(s.Nodes.Key) == 0)
	}
	return s.Relationships.KeepParallel
}

// deletesMatches finds a step whose rows would be matched with stored entities that a step before it then deletes.
func deletesMatches(job *graph.Job) (faults []graph.Fault) {
	steps := job.Steps()
	for at, s := range steps {
		alike := func(other graph.Step) bool {
			if s.Nodes != nil {
				return other.Nodes != nil && slices.Contains(s.Nodes.Labels, cmp.Or(other.Nodes.Labels...))
			}
			return other.Nodes == nil && sharesType(other, s)
		}
		if !byContent(s) || s.Nodes != nil && len(s.Nodes.Key) > 0 {
			continue
		}
		matched := 0
		if s.Nodes == nil {
			matched = slices.IndexFunc(steps, func(other graph.Step) bool { return alike(other) && byContent(other) })
		}
		deletes := func(other graph.Step) bool { return alike(other) && other.Mode() == schema.Delete }
		if slices.ContainsFunc(steps[matched:at], deletes) {
			faults = append(faults, graph.Fault{Path: s.Path, Message: "its rows are matched by content before " +
				"an earlier entry deletes such entities: use mode: create, or delete in a job of its own"})
		}
	}
	return faults
}

// uvarints is the form in which the index of refs holds an id and a stamp.
func uvarints(id, stamp int64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(id)), uint64(stamp))
}
