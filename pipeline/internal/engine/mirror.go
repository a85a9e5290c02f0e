package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// This file readies a job to be a mirror. The target does the rest.

func (j *job) mirrorer() (cluster.Mirrorer, error) {
	target, ok := j.target.(cluster.Mirrorer)
	if !ok {
		return nil, spec.Faults{{Message: "only Neo4j can be the target of " + string(diag.Mirror)}}
	}
	return target, nil
}

// checkMirror adds the faults that the target finds.
func (j *job) checkMirror(ctx context.Context) error {
	if j.Mirror == nil {
		return nil
	}
	target, err := j.mirrorer()
	if err != nil {
		return err
	}
	found, err := target.CheckMirror(ctx, &graph.Job{Mapping: j.Mapping, Mirror: j.Mirror})
	j.faults = append(j.faults, found...)
	return err
}

// readsWhole tells an incremental table of which a mirror needs all the rows.
func (j *job) readsWhole(t *table) bool {
	if j.Mirror == nil {
		return false
	}
	_, hasKeys := j.KeysOf(t.name)
	return j.whole || !hasKeys
}

// keysTable gives one with the keys of all the rows of a table that gives only the new ones, or nil.
func (j *job) keysTable(t *table) *table {
	if j.Mirror == nil || j.verifying || t.Incremental.Column == "" || !j.follows && j.lastWatermark(t) == nil {
		return nil
	}
	given, _ := j.KeysOf(t.name)
	name := spec.KeysName(t.name)
	j.keys[t.name] = name
	return &table{Table: given, name: name, file: tableFile(name)}
}

// Mirrored compares the tables with the target as a mirror would, and changes nothing.
func (t Tables) Mirrored(ctx context.Context) (changes *graph.Changes, err error) {
	if t.target, err = t.opts.OpenTarget(ctx, t.To); err != nil {
		return nil, err
	}
	if err := t.checkMirror(ctx); err != nil || len(t.faults) > 0 {
		return nil, cmp.Or(err, t.Explain(t.faults))
	}
	unlimited := *t.Mirror
	unlimited.MaxDeletes = "100%"
	target, _ := t.mirrorer() // it has been checked
	err = target.Rehearse(ctx, &graph.Job{
		Mapping: t.TargetMapping(), Mirror: &unlimited, WorkDir: t.Dir(), Progress: t.progress,
		Open: func(ctx context.Context, table string) (*frame.Stream, error) { return t.tables[table].open(ctx) },
		Ended: func(s graph.Step, report *graph.Report) {
			left := t.tables[s.Table].left
			t.warnOfBadRows(s, report.Rejected+left.Rejected, slices.Concat(report.Rejects, left.Rejects))
		},
		Warn:     func(text string) { t.warn(text) },
		Mirrored: func(found *graph.Changes) { changes = found },
	})
	return changes, t.ExplainNoSpace(err)
}
