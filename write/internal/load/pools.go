package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// poolReplacer runs a job's replace. Entries that share a type are pooled, so that none deletes what another writes.
type poolReplacer struct{ *jobRun }

// pools groups the steps that write relationships by their type. A column of types may hold any, and joins them all.
func (j *jobRun) pools() [][]graph.Step {
	steps := slices.DeleteFunc(j.Steps(), func(s graph.Step) bool {
		return s.Nodes != nil || s.Mode() == schema.Delete
	})
	types, byType := group(steps, func(s graph.Step) string { return s.Relationships.Type })
	if byType[""] != nil {
		return [][]graph.Step{steps}
	}
	return value.MapList(types, func(name string) []graph.Step { return byType[name] })
}

func replaces(s graph.Step) bool { return replacedSides[s.Relationships.Replace] != noSide }

// stalePools comes before the rows are written, and leaves out the pools whose types have nothing to replace.
func (j poolReplacer) stalePools(ctx context.Context) (pools [][]graph.Step, _ error) {
	for _, pool := range j.pools() {
		for _, s := range pool {
			if !replaces(s) {
				continue
			}
			stored, err := j.count(ctx, s)
			if err != nil {
				return nil, err
			}
			if stored > 0 {
				pools = append(pools, pool)
				break
			}
		}
	}
	return pools, nil
}

// The ledger has a step for each batch of deletes, with their count, and one for each pool that is done.
const deletedPath, replacedPath = ".deleted.", ".replaced"

// replace adds to deleted, by the path of the step, what this run and earlier ones have deleted.
func (j poolReplacer) replace(ctx context.Context, pools [][]graph.Step, deleted map[string]int64) error {
	for path, report := range j.completed {
		if step, _, found := strings.Cut(path, deletedPath); found {
			count, _ := strconv.ParseInt(report, 10, 64) // it was written from a number
			deleted[step] += count
		}
	}
	for _, pool := range pools {
		path := pool[0].Path + replacedPath
		if _, done := j.completed[path]; done {
			continue
		}
		err := j.replacePool(ctx, pool, deleted)
		if err == nil && !j.dryRun {
			err = j.ledger.CompleteStep(ctx, path, "", nil)
		}
		if err != nil {
			return fmt.Errorf("replace the old %s relationships: %w", pool[0], err)
		}
	}
	return nil
}

func (j poolReplacer) replacePool(ctx context.Context, pool []graph.Step, deleted map[string]int64) error {
	r := newReplacer(&scratch{dir: j.WorkDir}, j.conn, j.dryRun)
	defer r.close()
	var paths []string
	for _, s := range pool {
		err := j.scan(ctx, s, func(planned writer) func(int64) error {
			w, named := planned.(*relationships)
			if !named { // its rows are element ids, and have no ends
				return nil
			}
			dryRunner(j).useSimulation(w, len(j.Steps()))
			e := r.join(w)
			paths = append(paths, s.Path)
			return func(row int64) error { return e.note(w.Encode(row)) }
		})
		if err != nil {
			return err
		}
		if !slices.Contains(paths, s.Path) {
			continue
		}
		refs, err := j.refsFor(ctx, s)
		if refs != nil && j.dryRun {
			refs, err = dryRunner(j).storedRefs(ctx, r.scratch, s.Table)
		}
		if err == nil {
			err = r.gather(ctx, refs)
		}
		if err != nil {
			return err
		}
	}
	r.batch = cmp.Or(j.BatchSize, defaultBatchRows)
	r.commit = func(ctx context.Context, entry int, count int64, work func(*neo.Tx) error) (err error) {
		if !j.dryRun {
			err = j.ledger.CompleteStep(ctx, paths[entry]+deletedPath+rand.Text(), fmt.Sprint(count), work)
		}
		if err == nil {
			deleted[paths[entry]] += count
		}
		return err
	}
	j.progress("replacing "+pool[0].String(), 0, 0)
	err := r.sweep(ctx)
	for _, warning := range r.warnings() {
		j.Warn(pool[0].String() + ": " + warning)
	}
	return err
}
