package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
)

// dryRunner is the dry run of a job. Each step looks up its keys as a write's own dry
// run does, among the stored nodes and those that the steps before it would leave.
type dryRunner struct{ *jobRun }

// plannedID stands for the id of a node that would be made.
const plannedID = math.MaxInt64

// allMerged simulates the ends that a write merges.
func allMerged(_ [][]byte, ids found) error {
	for i, id := range ids {
		if id == missing {
			ids[i] = plannedID
		}
	}
	return nil
}

// Rehearse is as in cluster.Rehearser.
func (d database) Rehearse(ctx context.Context, job *graph.Job) error {
	j := newJobRun(d.conn, job)
	j.dryRun = true
	defer j.scratch.close()
	if job.Mirror != nil {
		return newMirrorer(j).rehearse(ctx)
	}
	matcher := &nodeMatcher{jobRun: j}
	defer matcher.close()
	err := restarter{j}.recallHistory(ctx)
	if err == nil && j.Resume {
		err = j.recall(ctx)
	} else if err == nil {
		err = matcher.match(ctx)
	}
	if err != nil {
		return err
	}
	if len(j.Before) > 0 {
		j.Warn("a dry run leaves out the statements in before, so it does not see the nodes that they make or delete")
	}
	if err := (dryRunner{j}).simulate(ctx); err != nil {
		return err
	}
	return stepper{jobRun: j}.run(ctx)
}

// lookUp is a label and the properties by which some step finds its nodes.
type lookUp struct {
	label      string
	properties []string
}

func (f *finder) lookUp() lookUp { return lookUp{f.label, f.key.Properties()} }

func (u lookUp) equal(other lookUp) bool {
	return u.label == other.label && slices.Equal(u.properties, other.properties)
}

// prefix starts the names of its nodes, which end in their keys.
func (u lookUp) prefix() []byte {
	return value.Append(value.Append(nil, u.label), value.Strings(u.properties))
}

// name gives nil for a node that it would not find.
func (u lookUp) name(e *mapping.Element) []byte {
	if !slices.Contains(e.Tokens, u.label) {
		return nil
	}
	name := u.prefix()
	for _, property := range u.properties {
		at := slices.IndexFunc(e.Properties, func(p mapping.Property) bool {
			return p.Name == property && p.Value != nil
		})
		if at < 0 {
			return nil
		}
		name = value.AppendKey(name, e.Properties[at].Value)
	}
	return name
}

func finders(planned writer) (all []*finder) {
	switch w := planned.(type) {
	case *nodes:
		all = []*finder{w.finder}
	case *relationships:
		all = []*finder{w.ends[source].finder, w.ends[target].finder}
	}
	return slices.DeleteFunc(all, func(f *finder) bool { return f.byRef || len(f.key) == 0 || f.key.IsElementID() })
}

// What a step does to a node.
const (
	wouldMerge = iota
	wouldCreate
	wouldDelete
)

// simulate notes what each step would do to the nodes that a later one looks up, and the refs that it would give.
func (j dryRunner) simulate(ctx context.Context) error {
	steps := j.Steps()
	wanted := make([][]lookUp, len(steps)+1)
	for at, s := range slices.Backward(steps) {
		wanted[at] = slices.Clone(wanted[at+1])
		err := j.scan(ctx, s, func(w writer) func(int64) error {
			for _, f := range finders(w) {
				if !slices.ContainsFunc(wanted[at], f.lookUp().equal) {
					wanted[at] = append(wanted[at], f.lookUp())
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	names := j.scratch.sorter()
	refs := j.scratch.sorter()
	for at, s := range steps {
		if s.Nodes == nil && s.Relationships.Endpoints != schema.MergeEndpoints {
			continue
		}
		lookUps := wanted[at+1]
		if s.Nodes == nil { // replace comes last, and looks them up again
			lookUps = wanted[at]
		}
		err := j.scan(ctx, s, func(w writer) func(int64) error {
			render := w.(interface{ Renderer() mapping.Renderer }).Renderer()
			return func(row int64) error {
				e, err := render(row)
				if err != nil {
					return err
				}
				if s.Nodes != nil {
					return simulateNode(names, refs, lookUps, at, s.Mode(), e)
				}
				return errors.Join(simulateNode(names, refs, lookUps, at, schema.Merge, e.Source),
					simulateNode(names, refs, lookUps, at, schema.Merge, e.Target))
			}
		})
		if err != nil {
			return err
		}
	}
	var err error
	j.index, err = j.scratch.index(refs)
	if err != nil {
		return err
	}
	// Two nodes make a key ambiguous, so no more of one step are kept.
	few := j.scratch.sorter()
	var last [2][]byte
	var count int
	err = names.Each(func(name, action value.Reader) error {
		if !bytes.Equal(name, last[0]) || !bytes.Equal(action[:8], last[1][:8]) {
			count = 0
		} else if count == 2 || bytes.Equal(action, last[1]) {
			return nil
		}
		count++
		last = [2][]byte{name, action}
		return few.Add(name, action)
	})
	if err == nil {
		j.simulated, err = j.scratch.index(few)
	}
	return err
}

func simulateNode(names, refs *spill.Sorter, wanted []lookUp, step int, mode schema.Mode, e *mapping.Element) error {
	own := lookUp{}
	name := pack(nil, int64(step), e.Row)
	if len(e.Key) > 0 {
		own = lookUp{e.Tokens[0], e.Key}
		name = own.name(e)
	}
	identity := int64(xxh3.Hash(name) >> 1)
	for _, u := range wanted {
		name, action := u.name(e), int64(wouldMerge)
		switch {
		case name == nil || mode == schema.Update && u.equal(own):
			continue
		case mode == schema.Delete:
			action = wouldDelete
		case mode == schema.Create && !u.equal(own):
			action = wouldCreate
		}
		if err := names.Add(name, pack(nil, int64(step), action, identity)); err != nil {
			return err
		}
	}
	if e.Ref == nil {
		return nil
	}
	return refs.Add(value.AppendKey(nil, e.Ref), uvarints(identity, 0))
}

// useSimulation lets a dry run's writer see the nodes as the steps before some step would leave them.
func (j dryRunner) useSimulation(w writer, before int) {
	if !j.dryRun {
		return
	}
	for _, f := range finders(w) {
		prefix := f.lookUp().prefix()
		f.simulated = func(keys [][]byte, ids found) error {
			names := value.MapList(keys, func(key []byte) []byte { return slices.Concat(prefix, key) })
			return j.simulated.Find(names, func(i int, actions []byte) {
				ids[i] = outcome(ids[i], actions, int64(before))
			})
		}
	}
}

// outcome gives what a look-up would find in place of id. A merge is taken to be of the stored node, if there is one.
func outcome(id int64, actions value.Reader, before int64) int64 {
	made := int64(missing)
	for len(actions) > 0 {
		step := unpack(&actions)
		action := unpack(&actions)
		identity := unpack(&actions)
		switch {
		case step >= before:
			return id
		case action == wouldDelete:
			id, made = missing, missing
		case id == missing:
			id = plannedID
			made = identity
		case made == missing && action == wouldMerge:
			made = identity
		case made != identity:
			id = ambiguous
		}
	}
	return id
}

// storedRefs stands in for the job's refs where a dry run counts what replace would delete.
func (j dryRunner) storedRefs(ctx context.Context, space *scratch, table string) (*spill.Index, error) {
	refs := space.sorter()
	for _, s := range j.Steps()[:len(j.Nodes)] {
		if s.Table != table {
			continue
		}
		if err := j.findRefs(ctx, space, s, refs); err != nil {
			return nil, err
		}
	}
	return space.index(refs)
}

// step is the dry run of one step.
func (j dryRunner) step(ctx context.Context, s graph.Step) (*graph.Report, error) {
	steps := j.Steps()
	at := stepAt(steps, s.Path)
	l := j.newStepLoad(s)
	l.DryRun = true
	report, err := j.writeTable(ctx, l, func(l *tableLoad) (writer, error) {
		planned, err := planStep(s)(l)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Path, err)
		}
		j.useSimulation(planned, at)
		if w, ok := planned.(*relationships); ok {
			// An update can be checked only against relationships that are stored now.
			w.endsOnly = s.Mode() != schema.Update || w.ends[source].byRef || w.ends[target].byRef ||
				slices.ContainsFunc(steps[len(j.Nodes):at], func(other graph.Step) bool {
					return mapping.Creates(other.Mode()) && sharesType(other, s)
				})
		}
		return planned, nil
	})
	report.Plan = nil
	return report, err
}

func sharesType(a, b graph.Step) bool {
	first, second := a.Relationships.Type, b.Relationships.Type
	return first == second || first == "" || second == ""
}
