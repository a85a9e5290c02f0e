package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// This file joins relationships to their nodes before a load. That finds those
// that a selection has cut loose, and those whose ends a live source has changed.

const sorterBytes = 48 << 20

// What the join knows of a ref, in the order in which it comes.
const (
	ofNode = iota
	endOfRow
)

type refJoin struct {
	*job
	sorter *spill.Sorter
	steps  []graph.Step
}

func (un *unifier) checkRefs(ctx context.Context) error {
	if !un.work.Changed &&
		!slices.ContainsFunc(un.Relationships, func(rel graph.Relationships) bool { return rel.SkipDangling }) {
		return nil
	}
	j := &refJoin{job: un.job, sorter: spill.NewSorter(un.work.scratch, sorterBytes), steps: un.Steps()}
	defer j.sorter.Close()
	j.progress(graph.Progress{Step: "checking the ends of relationships"})
	for i, s := range j.steps {
		if !keys.HasRef(s) || s.Nodes == nil && !j.work.Changed && !s.Relationships.SkipDangling {
			continue
		}
		if err := j.add(ctx, i); err != nil {
			return fmt.Errorf("read table %s: %w", s.Table, err)
		}
	}
	if err := j.match(); err != nil {
		return err
	}
	for _, t := range j.tables {
		if t.dropped != nil {
			t.shared = nil
			t.whole = t.open
			t.checksum = content.Sum(t.checksum, "without dangling rows")
			t.open = func(ctx context.Context) (*frame.Stream, error) { return t.only(ctx, false) }
		}
	}
	return nil
}

func (j *refJoin) add(ctx context.Context, step int) error {
	rows, err := j.tables[j.steps[step].Table].open(ctx)
	if err != nil {
		return err
	}
	var key, entry []byte
	addEnds := func(e *mapping.Element) (err error) {
		kind := byte(endOfRow)
		ends := []*mapping.Element{e.Source, e.Target}
		if e.Source == nil {
			kind = ofNode
			ends = []*mapping.Element{e}
		}
		entry = binary.AppendUvarint(binary.AppendUvarint(append(entry[:0], kind), uint64(step)), uint64(e.Row))
		for _, end := range ends {
			if end.Ref != nil && err == nil {
				key = value.AppendKey(key[:0], end.Ref)
				err = j.sorter.Add(key, entry)
			}
		}
		return err
	}
	_, err = mapping.Render(ctx, rows, j.steps[step], mapping.Options{DryRun: true}, addEnds)
	return err
}

func (j *refJoin) match() error {
	var ref []byte
	var found int64
	deleted := j.lacksOnlyDeleted()
	return j.sorter.Each(func(key, data value.Reader) error {
		if !bytes.Equal(key, ref) {
			ref = key
			found = resolve.Missing
		}
		rest := data[1:]
		step := rest.Count()
		row := int64(rest.Count())
		name := func() string { return value.Brief(new(key).Next()) }
		if data[0] == ofNode {
			found = resolve.Match(found, row*int64(len(j.steps))+int64(step))
		}
		switch {
		case data[0] == ofNode && found == resolve.Ambiguous && j.work.Changed:
			j.drop(step, row, "the node with the id "+name()+
				" is in another table too: its labels changed, or its id was reused, while the source was read")
		case found == resolve.Missing && (deleted || j.steps[step].Relationships.SkipDangling):
			j.drop(step, row, "")
		case found == resolve.Missing:
			j.drop(step, row, "its end with the id "+name()+
				" was created, deleted or relabelled while the source was read")
		}
		return nil
	})
}

// drop filters a row out or, with a cause, rejects it.
func (j *refJoin) drop(step int, row int64, cause string) {
	t := j.tables[j.steps[step].Table]
	if t.dropped.Has(row) {
		return
	}
	t.dropped.Add(row)
	t.left.Read++
	if cause == "" {
		t.left.Filtered++
		return
	}
	t.left.Rejected++
	if len(t.left.Rejects) < mapping.RejectsInReport {
		bad := mapping.Reject(graph.RejectUnmatched, "", "%s", cause)
		bad.Row = row
		t.left.Rejects = append(t.left.Rejects, bad)
	}
}

// only gives the rows that are dropped, or the others.
func (t *table) only(ctx context.Context, dropped bool) (*frame.Stream, error) {
	rows, err := t.whole(ctx)
	if err != nil {
		return nil, err
	}
	return pickRows(rows, func(record arrow.Record, first int64) (kept []int32, _ error) {
		for row := range record.NumRows() {
			if t.dropped.Has(first+row) == dropped {
				kept = append(kept, int32(row))
			}
		}
		return kept, nil
	})
}

// pickRows keeps the rows that choose names in each record. It is told the number of the record's first row, from 1.
func pickRows(
	rows *frame.Stream, choose func(record arrow.Record, first int64) ([]int32, error),
) (*frame.Stream, error) {
	first := int64(1)
	picked := streaming.Producer(rows)
	picked.Rows = 0
	next := picked.Next
	picked.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		kept, err := choose(record, first)
		first += record.NumRows()
		if err != nil || len(kept) == int(record.NumRows()) {
			return record, err
		}
		arrays, err := column.TakeAll(record.Columns(), kept)
		if err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		return array.NewRecord(record.Schema(), arrays, int64(len(kept))), nil
	}
	return frame.NewStream(picked)
}

// lacksOnlyDeleted tells that a copy has every node that was there throughout. An end that it lacks
// has been deleted or has left the selection, and so has its relationship.
func (j *refJoin) lacksOnlyDeleted() bool {
	for _, result := range j.work.Mended {
		if result.Lost > 0 {
			return false
		}
	}
	return j.Transfer != nil && j.work.Mended != nil
}
