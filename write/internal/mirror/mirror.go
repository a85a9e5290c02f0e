// Package mirror works out how a database differs from the graph that some tables make, and takes away what the
// tables lack. It writes no row: package load does that, for the rows that a Plan does not call unchanged.
//
// Both sides are sorted on disk by what identifies an entity, and then walked together: first the nodes, and then the
// relationships, whose ends have become the ids of stored nodes or numbers for new ones. A plan holds for one moment,
// and is never stored. A run that follows a killed one makes a new plan, and so needs no checkpoint.
package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
)

const sorterBytes = 24 << 20

// Plan is the difference between a job and its target.
type Plan struct {
	*graph.Job
	*model
	conn   *neo.Conn
	params map[string]any
	cast   map[string]string

	// Rows has the fate of each step's rows, in the order of the steps.
	Rows []*Rows
	tally
	nodes *nodes
	// freed holds the unique values to erase before the rows are written, and actions all that follows them.
	freed, actions *spill.Sorter
	// proofs has the nodes that are to give up a unique value, and the latest proof of each.
	proofs map[int64]int64
	open   []io.Closer
	// telling guards Progress.
	telling sync.Mutex
}

// Rows tells what is to become of the rows of a step.
type Rows struct {
	// Report is that of a dry run.
	Report graph.Report
	// Unchanged rows equal what is stored. Apart rows are relationships to create, although others join their nodes.
	Unchanged, Apart spill.Bits
	// Orphans need a node that is stored, but is to be deleted.
	Orphans spill.Bits
	// inSource counts the rows of the whole table, of which an incremental one has only some.
	inSource int64
}

// Orphan is the cause of such a row.
var Orphan = mapping.Reject(graph.RejectUnmatched, "", "it needs a node that the source no longer has")

// Settled tells that the step has no row to write or to reject.
func (r *Rows) Settled() bool { return r.Report.Read == r.Report.Unchanged+r.Report.Filtered }

func (r *Rows) setUnchanged(row int64) {
	r.Unchanged.Add(row)
	r.Report.Unchanged++
}

func (r *Rows) reject(row int64, bad graph.Reject) {
	bad.Row = row
	r.Report.Rejected++
	byRow := func(a, b graph.Reject) int { return cmp.Compare(a.Row, b.Row) }
	at, _ := slices.BinarySearchFunc(r.Report.Rejects, bad, byRow)
	listed := slices.Insert(r.Report.Rejects, at, bad)
	r.Report.Rejects = listed[:min(len(listed), mapping.RejectsInReport)]
}

// Merging gives a job's mapping as a mirror writes it: every entry merges, and none replaces.
func Merging(m graph.Mapping) graph.Mapping {
	m.Nodes, m.Relationships = slices.Clone(m.Nodes), slices.Clone(m.Relationships)
	for _, s := range m.Steps() {
		creates := s.Mode() == schema.Create
		if s.Nodes != nil && creates {
			s.Nodes.Mode = schema.Merge
		} else if r := s.Relationships; r != nil {
			r.Replace = ""
			if creates {
				r.Mode = schema.Merge
				r.KeepParallel = len(r.Key) == 0
			}
		}
	}
	return m
}

// Compare changes nothing. The job's mapping has been through Merging, and cast is as in the options of a write.
func Compare(ctx context.Context, conn *neo.Conn, job *graph.Job, cast map[string]string) (_ *Plan, err error) {
	p := &Plan{Job: job, conn: conn, cast: cast, proofs: map[int64]int64{}}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	if p.params, err = conn.Params(job.Mirror.Params); err != nil {
		return nil, err
	}
	if p.model, err = newModel(ctx, conn, job); err != nil {
		return nil, err
	}
	for range job.Steps() {
		p.Rows = append(p.Rows, &Rows{})
	}
	p.freed, p.actions = p.sorter(), p.sorter()
	p.nodes = newNodes(p)
	n, r := p.nodes, &relationships{Plan: p}
	defer r.ahead.stop()
	for _, phase := range []func(context.Context) error{
		n.addRows, n.addStored, r.readAhead, n.match, r.pairTwins, n.judge, r.compare, p.checkMark, n.condemn,
		n.spellExamples, p.findUnmapped,
	} {
		if err := phase(ctx); err != nil {
			return nil, err
		}
	}
	for _, rows := range p.Rows {
		report := &rows.Report
		report.NotAttempted = report.Read - report.Unchanged - report.Filtered - report.Rejected
	}
	return p, nil
}

// Close frees the temporary files.
func (p *Plan) Close() {
	for _, space := range p.open {
		_ = space.Close() // it holds nothing that lasts
	}
}

func (p *Plan) sorter() *spill.Sorter {
	sorter := spill.NewSorter(p.WorkDir, sorterBytes)
	p.open = append(p.open, sorter)
	return sorter
}

func (p *Plan) index(sorter *spill.Sorter) (*spill.Index, error) {
	defer sorter.Close()
	sorted, err := sorter.Sorted()
	if err != nil {
		return nil, err
	}
	index, err := spill.NewIndex(p.WorkDir, 2*sorterBytes, sorted)
	if err == nil {
		p.open = append(p.open, index)
	}
	return index, err
}

// FirstBadRow gives nil if the comparison has found none.
func (p *Plan) FirstBadRow() (step int, _ error) {
	for step, rows := range p.Rows {
		if rows.Report.Rejected > 0 {
			return step, rows.Report.Rejects[0]
		}
	}
	return 0, nil
}

// HasBadRows tells that the source is not whole, so that nothing may be deleted or erased.
func (p *Plan) HasBadRows() bool {
	_, bad := p.FirstBadRow()
	return bad != nil || p.Incomplete
}

// Idle tells that there is nothing to write, to reject or to take away.
func (p *Plan) Idle() bool {
	return p.pending == 0 && !slices.ContainsFunc(p.Rows, func(r *Rows) bool { return !r.Settled() })
}

// AllNew tells that no row has met a stored entity.
func (p *Plan) AllNew() bool {
	all := slices.Concat(p.counts[0].list(), p.counts[1].list())
	return !slices.ContainsFunc(all, func(c graph.Change) bool { return c.Changed+c.Unchanged+c.Deleted+c.Kept > 0 })
}

// eachRow gives the good rows of a step, and then those that stand for the other keys of an incremental table.
// It gives nulls too, since they show which properties are mapped.
func (p *Plan) eachRow(ctx context.Context, step int, each func(e *mapping.Element, onlyKey bool) error) error {
	s, rows := p.Steps()[step], p.Rows[step]
	report, err := p.render(ctx, s.Table, withNulls(s, false), func(e *mapping.Element) error { return each(e, false) })
	if err != nil {
		return fmt.Errorf("compare %s: %w", s, err)
	}
	rows.Report = graph.Report{
		Read: report.Read, Filtered: report.Filtered, Rejected: report.Rejected, Rejects: report.Rejects,
	}
	rows.inSource = report.Read
	if p.KeyTables[s.Table] == "" {
		return nil
	}
	report, err = p.render(ctx, p.KeyTables[s.Table], withNulls(s, true), func(e *mapping.Element) error {
		return each(e, true)
	})
	if err != nil {
		return fmt.Errorf("compare the keys of %s: %w", s, err)
	}
	rows.inSource = report.Read
	if report.Rejected > 0 {
		return cluster.ErrPartial
	}
	return nil
}

func (p *Plan) render(
	ctx context.Context, table string, s graph.Step, each func(*mapping.Element) error,
) (*graph.Report, error) {
	rows, err := p.Open(ctx, table)
	if err != nil {
		return nil, err
	}
	report, err := mapping.Render(ctx, rows, s, mapping.Options{
		DryRun: true, Cast: p.cast, Check: p.conn.Check, WorkDir: p.WorkDir,
		Progress: func(done, total int64) { p.progress("comparing "+s.String(), done, total) },
	}, each)
	if err == nil || report.Read > 0 {
		return report, err
	}
	// A table from Neo4j that has no rows lacks its columns too.
	rows, failed := p.Open(ctx, table)
	if failed != nil {
		return nil, errors.Join(err, failed)
	}
	if first, failed := rows.Head(1).Collect(); failed != nil || first.Len() > 0 {
		return nil, err
	}
	return report, nil
}

// withNulls gives a copy of a step that passes on its nulls or, with onlyKeys, no property but the keys.
func withNulls(s graph.Step, onlyKeys bool) graph.Step {
	if s.Nodes != nil {
		n := *s.Nodes
		n.Nulls = schema.RemoveOnNull
		if onlyKeys {
			n.Columns, n.Exclude, n.Properties, n.CreateOnly = []string{}, nil, nil, nil
		}
		s.Nodes = &n
		return s
	}
	r := *s.Relationships
	r.Nulls = schema.RemoveOnNull
	if onlyKeys {
		r.Columns, r.Exclude, r.Properties, r.CreateOnly = []string{}, nil, nil, nil
		r.Source.Properties, r.Target.Properties = nil, nil
	}
	s.Relationships = &r
	return s
}

func (p *Plan) progress(step string, done, total int64) {
	p.telling.Lock()
	defer p.telling.Unlock()
	if p.Progress != nil {
		p.Progress(graph.Progress{Step: step, Done: done, Total: total})
	}
}

// FindRef gives the stored node of a row that has a ref, with what Prove takes, or else a negative id.
// It is safe for concurrent use.
func (p *Plan) FindRef(ref []byte) (id, proof int64, _ error) {
	id = resolve.Missing
	name := new(namer).byRef(ref)
	err := p.nodes.ends.Find([][]byte{name[:]}, func(_ int, data []byte) {
		for entries := reader(data); len(entries) > 0; take(&entries) {
			id = resolve.Match(id, take(&entries))
			proof = take(&entries)
		}
	})
	if id >= firstTwin {
		id, proof = p.nodes.twins[id-firstTwin].handle, p.nodes.twins[id-firstTwin].proof
	}
	if id >= firstNew {
		id = resolve.Missing
	}
	return id, proof, err
}

// eachGroup passes on the records that have equal keys together, in a list that it reuses. Those of the first sorter
// come first. It empties the sorters.
func eachGroup(ctx context.Context, each func(key reader, group []reader) error, sorters ...*spill.Sorter) error {
	type head struct {
		next      spill.Next
		key, data []byte
	}
	advance := func(h *head) (err error) {
		if h.key, h.data, err = h.next(); err == io.EOF { //nolint:errorlint // a cut file wraps it
			h.key = nil
			return nil
		}
		return err
	}
	heads := make([]head, len(sorters))
	for i, sorter := range sorters {
		defer sorter.Close()
		var err error
		if heads[i].next, err = sorter.Sorted(); err == nil {
			err = advance(&heads[i])
		}
		if err != nil {
			return err
		}
	}
	var group []reader
	for groups := 0; ; groups++ {
		var least []byte
		for _, h := range heads {
			if least == nil || h.key != nil && bytes.Compare(h.key, least) < 0 {
				least = h.key
			}
		}
		if least == nil || groups%4096 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		group = group[:0]
		for i := range heads {
			for h := &heads[i]; bytes.Equal(h.key, least); {
				group = append(group, h.data)
				if err := advance(h); err != nil {
					return err
				}
			}
		}
		if err := each(least, group); err != nil {
			return err
		}
	}
}

func hasAll(have, wanted []int) bool {
	return !slices.ContainsFunc(wanted, func(name int) bool { return !slices.Contains(have, name) })
}

func sortedSet(names []int) []int { return slices.Compact(lists.Sorted(names)) }
