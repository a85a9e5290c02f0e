package load

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file reads the rows of a step and finds their nodes, for work that needs several steps at once.

// scan passes a step's rows to the function that start gives. It sends nothing, and passes over bad rows.
func (j *jobRun) scan(ctx context.Context, s graph.Step, start func(writer) func(row int64) error) error {
	rows, err := j.Open(ctx, s.Table)
	if err != nil {
		return err
	}
	l := j.newStepLoad(s)
	l.DryRun = true
	l.Workers = j.writers(ctx)
	defer l.close()
	w, err := l.plan(ctx, rows, planStep(s))
	if err != nil {
		return errors.Join(fmt.Errorf("%w: %w", ErrMapping, err), rows.Close())
	}
	add := start(w)
	if add == nil {
		return rows.Close()
	}
	return l.Read(ctx, rows, add, l.setAside)
}

// scratch holds the sorters and indexes of one task.
type scratch struct {
	dir  string
	open []io.Closer
}

func (s *scratch) sorter() *spill.Sorter { return s.sized(sorterBytes / 4) }

func (s *scratch) sized(limit int) *spill.Sorter {
	sorter := spill.NewSorter(s.dir, limit)
	s.open = append(s.open, sorter)
	return sorter
}

func (s *scratch) sorters() [2]*spill.Sorter { return [2]*spill.Sorter{s.sorter(), s.sorter()} }

func (s *scratch) index(sorter *spill.Sorter) (*spill.Index, error) {
	sorted, err := sorter.Sorted()
	if err != nil {
		return nil, err
	}
	index, err := spill.NewIndex(s.dir, sorterBytes/4, sorted)
	if err == nil {
		s.open = append(s.open, index)
	}
	return index, err
}

func (s *scratch) close() {
	for _, space := range s.open {
		_ = space.Close() // it holds nothing that lasts
	}
}

// pack appends numbers, which unpack takes off again. Those that are not negative sort by their bytes.
func pack(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = binary.BigEndian.AppendUint64(b, uint64(n))
	}
	return b
}

func unpack(r *value.Reader) int64 {
	n := binary.BigEndian.Uint64(*r)
	*r = (*r)[8:]
	return int64(n)
}

// prepare readies a finder outside a write, and makes nothing.
func (f *finder) prepare(ctx context.Context) error {
	if f.key.IsElementID() {
		f.indexed = true
		return nil
	}
	err := f.inspect(ctx)
	if err != nil || f.empty {
		return err
	}
	key := f.schemaKey()
	err = key.Inspect(ctx)
	f.learn(key)
	if neo.Is(err, "Forbidden") {
		return nil
	}
	return err
}

// rowEnds keeps the keys of the ends of some rows, each with data of the caller's.
type rowEnds struct {
	w      *relationships
	sorter *spill.Sorter
}

// add takes the keys from the current row. One that is empty names no node.
func (r *rowEnds) add(data []byte) error {
	from, to := r.w.Ends[source].Row.Key, r.w.Ends[target].Row.Key
	sizes := binary.AppendUvarint(nil, uint64(len(to)))
	return r.sorter.Add(slices.Concat(to, from), append(sizes, data...))
}

// each looks the nodes up, and passes on every row. Refs names the nodes that have one.
func (r *rowEnds) each(ctx context.Context, refs *spill.Index, fn func(ends [2]*node, data value.Reader) error) error {
	for _, e := range r.w.ends {
		e.index = refs
		if e.byRef {
			continue
		}
		if err := e.prepare(ctx); err != nil {
			return err
		}
	}
	type row struct {
		ends [2]*node
		data value.Reader
	}
	var rows []row
	var nodes [2][]*node
	known := [2]map[string]*node{{}, {}}
	flush := func() error {
		for side, e := range r.w.ends {
			slices.SortFunc(nodes[side], func(a, b *node) int { return bytes.Compare(a.key, b.key) })
			if e.empty && e.simulated == nil {
				continue
			}
			if err := r.w.lookUp(ctx, e.finder, nodes[side]); err != nil {
				return err
			}
		}
		for _, row := range rows {
			if err := fn(row.ends, row.data); err != nil {
				return err
			}
		}
		rows = nil
		nodes = [2][]*node{}
		known = [2]map[string]*node{{}, {}}
		return nil
	}
	held := 0
	err := r.sorter.Each(func(keys, data value.Reader) error {
		split := data.Count()
		next := row{data: data}
		for side, key := range [2][]byte{source: keys[split:], target: keys[:split]} {
			n := known[side][string(key)]
			if n == nil {
				n = &node{key: key, id: missing}
				known[side][string(key)] = n
				if len(key) > 0 {
					nodes[side] = append(nodes[side], n)
				}
			}
			next.ends[side] = n
		}
		rows = append(rows, next)
		held += len(keys) + len(data) + opBytes
		if held < windowBytes/8 {
			return nil
		}
		held = 0
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// refsFor gives the job's refs if a step needs them.
func (j *jobRun) refsFor(ctx context.Context, s graph.Step) (*spill.Index, error) {
	if s.Relationships.Source.Ref+s.Relationships.Target.Ref == "" {
		return nil, nil //nolint:nilnil // none is needed
	}
	return j.refIndex(ctx)
}

// findRefs adds the ref of each row that a step of nodes would merge by its key into a stored node, with that node.
func (j *jobRun) findRefs(ctx context.Context, space *scratch, s graph.Step, to *spill.Sorter) error {
	if s.Nodes.Ref == "" || len(s.Nodes.Key) == 0 || s.Mode() != schema.Merge {
		return nil
	}
	var w *nodes
	rows := space.sorter()
	err := j.scan(ctx, s, func(planned writer) func(int64) error {
		w = planned.(*nodes)
		return func(row int64) error {
			err := w.Encode(row)
			if err != nil || mapping.HasNoKey(w.Row.Key) {
				return err
			}
			return rows.Add(w.Row.Key, w.Row.Ref)
		}
	})
	if err == nil && len(w.Key) > 0 {
		err = w.prepare(ctx)
	}
	if err != nil || len(w.Key) == 0 || w.empty {
		return errors.Join(err, rows.Close())
	}
	var keys, refs [][]byte
	flush := func() error {
		var ids found
		err := j.conn.Read(ctx, func(tx *neo.Tx) (err error) {
			ids, err = w.find(tx, keys)
			return err
		})
		for i, id := range ids {
			if id >= 0 && err == nil {
				err = to.Add(refs[i], uvarints(id, 0))
			}
		}
		keys, refs = nil, nil
		return err
	}
	err = rows.Each(func(key, ref value.Reader) error {
		keys = append(keys, key)
		refs = append(refs, ref)
		if len(keys) < lookupKeys {
			return nil
		}
		return flush()
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	return flush()
}
