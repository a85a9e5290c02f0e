package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// This file decides whether a job may start or go on.

// isRepeatable tells that to run the job again would leave the same graph.
func (r *run) isRepeatable() bool {
	return !slices.ContainsFunc(r.Steps(), doubles) && len(r.Before)+len(r.After) == 0 && (r.target == nil || r.status.Watermarks != nil)
}

func (r *run) changed(what string) error {
	if r.work.Finished != nil {
		return refuse("the last run of job %q completed, and %s has changed since: run it without --resume", r.Name, what)
	}
	return refuse("%s has changed since the run that is to be resumed: put it back, or start again with --restart, which keeps what that run wrote", what)
}

// public gives the pipeline without its logins, and with paths that hold from any working folder.
func (r *run) public() *Pipeline {
	public := r.withLocations(func(at graph.Location, _ string) graph.Location { return graph.Location{URL: identify(at)} })
	for name, t := range public.Tables {
		t.File, t.Output = identify(graph.Location{URL: t.File}), ""
		t.HeaderFile = identify(graph.Location{URL: t.HeaderFile})
		public.Tables[name] = t
	}
	return public
}

// plan is a checksum of all that decides which pieces are read, and what becomes of them. It leaves out
// what follows the rows, so that a fault in an index or a last statement can be mended, and the job resumed.
func (r *run) plan() (string, error) {
	public := r.public()
	public.Indexes, public.After = nil, nil
	text, err := document.Encode(public, false)
	var choices any
	if r.transfer != nil {
		choices = []any{r.transfer.Selection, r.transfer.Merge}
	}
	return content.Sum(string(text), fmt.Sprintf("%q", choices)), err
}

// admit decides whether the job starts, resumes, is refused, or has finished already.
func (r *run) admit(ctx context.Context) (finished bool, _ error) {
	plan, err := r.plan()
	again := r.goOn()
	w, unfinished := r.work, r.status.Unfinished != ""
	// The target knows no such run, but may hold its rows, which a second would double.
	ended := r.opts.Resume && !unfinished && w.Doubles && (r.status.HasData || r.target == nil)
	dead := r.status.Stopped || w.Fingerprint == r.status.Unfinished
	watermarks := content.Sum(fmt.Sprint(r.status.Watermarks))
	switch {
	case err != nil:
		return false, err
	case len(r.faults) > 0:
		return false, w.empty(ctx, w.fresh(plan))
	case ended && w.Finished != nil:
		return true, r.recall(ctx, plan, again)
	case ended && w.Begun:
		return false, refuse("the run of job %q that began here is gone from %s: another run has completed it, or cleanup has removed it; check with verify", r.Name, r.To)
	case unfinished && r.transfer != nil && r.status.HasData && !r.opts.Resume && (!r.opts.Restart || !r.transfer.Merge):
		return false, refuse("a copy to %s has not completed, and may still be going: go on with --resume; to start again, empty the database, or add --restart --merge", r.To)
	case unfinished && !r.opts.Resume && !r.opts.Restart && (!dead || r.transfer != nil || !r.isRepeatable()):
		return false, refuse("a run of job %q to %s has not completed, and may still be going: go on with --resume, or start again with --restart, which keeps what it wrote", r.Name, r.To)
	case r.status.Final:
		return false, refuse("%s is not empty, and nothing is deleted unasked: choose a new folder", r.To)
	case r.status.HasData && r.transfer != nil && !r.transfer.Merge && !unfinished:
		return false, refuse("%s has data: copy to an empty database, or add --merge", r.To)
	case !r.opts.Resume || w.Plan == "" || !unfinished && (w.Finished != nil || w.Watermarks != watermarks):
		if r.opts.Resume && !unfinished && !again {
			r.warn("there is no run of job %q to resume, so it starts from the beginning", r.Name)
		}
		next := w.fresh(plan)
		next.Watermarks = watermarks
		return false, w.empty(ctx, next)
	case w.Plan != plan:
		return false, r.changed("the mapping or the selection")
	}
	blank := w.fresh(plan)
	maps.Copy(blank.Pieces, w.Pieces)
	maps.Copy(blank.Kept, w.Kept)
	w.Finished, w.Pieces, w.Kept, w.Run = nil, blank.Pieces, blank.Kept, blank.Run
	r.report.Warnings = slices.Clone(w.Warnings)
	return false, nil
}

// admitAgain follows the read, during which another copy may have filled a database that was empty.
func (r *run) admitAgain(ctx context.Context) error {
	if r.transfer == nil || r.transfer.Merge || r.status.Watermarks == nil || r.status.Unfinished != "" {
		return nil
	}
	now, err := r.target.Status(ctx, r.Name)
	if err == nil && now.HasData {
		return refuse("%s has got data while the source was read: copy to an empty database, or add --merge", r.To)
	}
	return err
}

func (w *work) fresh(plan string) checkpoint {
	c := checkpoint{Version: version, Plan: plan, Pieces: map[string][]graph.Piece{}, Kept: map[string]kept{}}
	if w.cluster != nil {
		c.Run, c.Epoch = w.cluster.Run, rand.Text()[:8]
	}
	return c
}

// recall gives the report of a run that completed, unless its input has changed.
func (r *run) recall(ctx context.Context, plan string, own bool) error {
	if r.work.Plan != plan {
		return r.changed("the mapping or the selection")
	} else if r.work.Left != "" && r.work.Left != r.status.Summary {
		return r.changed("the target")
	}
	if err := r.describe(ctx); err != nil {
		return err
	}
	for _, t := range r.needed() {
		if slices.ContainsFunc(r.work.Pieces[t.name], func(p graph.Piece) bool { return p.Checksum != "" }) {
			if err := cmp.Or(r.cut(ctx, t), r.explain(r.faults)); err != nil {
				return err
			}
		}
	}
	r.report = *r.work.Finished
	for _, s := range r.report.Steps {
		s.Resumed = s.Written + s.Folded
	}
	if !own {
		r.warn("the last run of job %q completed, so there is nothing to resume: this is its report", r.Name)
	}
	return nil
}

// fingerprint stands for all that a target is given, wherever it came from.
func (r *run) fingerprint() (string, error) {
	m := r.Mapping
	m.Indexes = nil // as in plan
	text, err := document.Encode(Pipeline{Version: version, Before: r.Before, Mapping: m}, false)
	sums := []string{string(text)}
	for _, name := range slices.Sorted(maps.Keys(r.tables)) {
		sums = append(sums, name, r.tables[name].checksum, fmt.Sprintf("%q %q", r.tables[name].Columns, r.tables[name].Exclude))
	}
	return content.Sum(sums...), err
}
