package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/content"
	"github.com/cypherframe/cypherframe/internal/document"
)

// run is one attempt at a job.
type run struct {
	*Pipeline
	opts Options
	// transfer is set for a copy, whose source fills in the pipeline.
	transfer *Transfer
	// verifying is set where the tables are only compared, and so are read whole.
	verifying bool

	start   time.Time
	sources map[graph.Location]graph.Source
	target  graph.Target
	status  graph.Status
	work    *work
	// rejects names the file of each step.
	rejects map[string]string
	tables  map[string]*table
	// checked holds the entries that have met their columns, and keyTypes what their keys are.
	checked  map[string]bool
	keyTypes map[string][]keyType

	mu     sync.Mutex // guards the rest, and the calls of Progress
	faults faults
	report Report
}

// Run runs the job. Its report, which is never nil, tells what became of the rows even if it fails.
func (p *Pipeline) Run(ctx context.Context, opts Options) (*Report, error) {
	return (&run{Pipeline: p, opts: opts}).run(ctx)
}

func (r *run) begin() error {
	r.start, r.sources = time.Now(), map[graph.Location]graph.Source{}
	r.checked, r.keyTypes = map[string]bool{}, map[string][]keyType{}
	r.report.Job, r.report.DryRun, r.faults = r.Name, r.opts.DryRun, r.check()
	return r.opts.check()
}

func (r *run) end(keepWork bool) {
	for _, source := range r.sources {
		release(source)
	}
	release(r.target)
	r.work.close(keepWork)
}

func (r *run) run(ctx context.Context) (_ *Report, err error) {
	keepWork := true // until this run has made the folder its own
	defer func() {
		r.end(keepWork)
		r.report.Seconds = time.Since(r.start).Seconds()
	}()
	if err := r.begin(); err != nil {
		return &r.report, err
	}
	if err := r.openTarget(ctx); err != nil {
		return &r.report, cmp.Or(r.explain(r.faults), err)
	}
	identity := ""
	if !r.opts.DryRun && len(r.faults) == 0 {
		identity = content.Sum(r.Name, identify(r.To), fmt.Sprint(os.Getuid()), r.outputs())
	}
	if r.work, err = openWork(r.opts, r.Name, identity); err != nil {
		return &r.report, err
	}
	keepWork = r.work.Plan != ""
	if finished, err := r.admit(ctx); finished || err != nil {
		return &r.report, err
	}
	if err = r.describe(ctx); err == nil {
		err = r.prepare(ctx)
	}
	if err == nil {
		err = r.load(ctx)
	}
	if err != nil {
		// What was read from a server is worth keeping, and so is what a load has begun with.
		keepWork = r.status.Unfinished+r.work.Fingerprint != "" || len(r.faults) == 0 && len(r.sources) > 0 && len(r.work.Pieces) > 0
		r.report.Resumable = keepWork && identity != ""
		return &r.report, err
	}
	if keepWork = identity != "" && !r.isRepeatable(); keepWork {
		if r.target != nil {
			after, _ := r.target.Status(ctx, r.Name) // without it, a later run has less to go by
			r.work.Left = after.Summary
		}
		return &r.report, r.work.empty(context.WithoutCancel(ctx), r.work.checkpoint)
	}
	return &r.report, nil
}

// identify names a location whatever the login and the working folder.
func identify(at graph.Location) string {
	if path, err := filepath.Abs(at.URL); err == nil && at.URL != "" && at.Scheme() == "" {
		return path
	}
	return at.String()
}

// outputs tells apart the jobs of one name that have no target.
func (r *run) outputs() (names string) {
	for _, name := range r.tableNames() {
		if output := r.Tables[name].Output; output != "" && r.To.URL == "" {
			names += identify(graph.Location{URL: output}) + "\n"
		}
	}
	return names
}

func (r *run) openTarget(ctx context.Context) error {
	for _, name := range r.tableNames() {
		if output := r.Tables[name].Output; output != "" {
			if err := r.opts.Files.CheckName(output); err != nil {
				r.faults.add(tablePath(name)+".output", "%v", err)
			}
		}
	}
	if r.faults.within("to") {
		return nil
	}
	if r.To.URL != "" {
		target, err := r.opts.target(ctx, r.To)
		if err != nil {
			return err
		}
		r.target = target
		if r.status, err = target.Status(ctx, r.Name); err != nil {
			return err
		}
		found, err := target.Check(ctx, &graph.Job{Name: r.Name, Mapping: r.Mapping, Before: r.Before, After: r.After})
		if r.faults = append(r.faults, found...); err != nil {
			return err
		}
	}
	for _, name := range r.tableNames() {
		if r.Tables[name].Incremental.Column != "" && r.status.Watermarks == nil {
			r.faults.add(tablePath(name)+".incremental", "this needs a target that keeps a watermark, such as Neo4j")
		}
	}
	return nil
}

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
	w, unfinished := r.work, r.status.Unfinished != ""
	// The target knows no such run, but may hold its rows, which a second would double.
	ended := r.opts.Resume && !unfinished && w.Doubles && (r.status.HasData || r.target == nil)
	dead := r.status.Stopped || w.Fingerprint == r.status.Unfinished
	watermarks := content.Sum(fmt.Sprint(r.status.Watermarks))
	switch {
	case err != nil:
		return false, err
	case len(r.faults) > 0:
		return false, w.empty(ctx, fresh(plan))
	case ended && w.Finished != nil:
		return true, r.recall(ctx, plan)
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
		if r.opts.Resume && !unfinished {
			r.warn("there is no run of job %q to resume, so it starts from the beginning", r.Name)
		}
		next := fresh(plan)
		next.Watermarks = watermarks
		return false, w.empty(ctx, next)
	case w.Plan != plan:
		return false, r.changed("the mapping or the selection")
	}
	if w.Finished = nil; w.Pieces == nil {
		w.Pieces = map[string][]graph.Piece{}
	}
	r.report.Warnings = slices.Clone(w.Warnings)
	return false, nil
}

func fresh(plan string) checkpoint {
	return checkpoint{Version: version, Plan: plan, Pieces: map[string][]graph.Piece{}}
}

// recall gives the report of a run that completed, unless its input has changed.
func (r *run) recall(ctx context.Context, plan string) error {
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
	r.warn("the last run of job %q completed, so there is nothing to resume: this is its report", r.Name)
	return nil
}

// layout is the part of a pipeline that the source of a copy fills in.
type layout struct {
	Tables map[string]Table `json:"tables"`
	graph.Mapping
	Warnings []string `json:"warnings"`
}

// describe fills in a copy. A resumed one keeps its first layout, although the source may have gained a label since.
func (r *run) describe(ctx context.Context) error {
	if r.transfer != nil && r.work.Layout != "" {
		var earlier layout
		if _, faults, fatal := document.Decode([]byte(r.work.Layout), &earlier, nil); len(faults) > 0 || fatal != nil {
			return fmt.Errorf("the work folder %s is damaged: delete it, and run again with --resume", r.work.path)
		}
		r.Tables, r.Mapping, r.Warnings = earlier.Tables, earlier.Mapping, earlier.Warnings
	} else if r.transfer != nil {
		source, err := r.connect(ctx, r.From)
		if err == nil {
			err = r.noteMoment(ctx)
		}
		if err == nil {
			err = r.transfer.describe(ctx, source, r.Pipeline, !r.verifying)
		}
		if err != nil {
			return err
		}
		text, err := document.Encode(layout{r.Tables, r.Mapping, r.Warnings}, false)
		if r.work.Layout, r.faults = string(text), r.check(); err != nil {
			return err
		}
	}
	for _, warning := range r.Warnings {
		r.warn("%s", warning)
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

func (r *run) warn(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.report.Warnings, text) {
		r.report.Warnings = append(r.report.Warnings, text)
	}
}

// remember warns in this run, and in any that resumes it.
func (r *run) remember(ctx context.Context, warning string) error {
	r.warn("%s", warning)
	if !slices.Contains(r.work.Warnings, warning) {
		r.work.Warnings = append(r.work.Warnings, warning)
	}
	return r.work.save(ctx)
}

func (r *run) progress(p graph.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.opts.Progress != nil {
		r.opts.Progress(p)
	}
}
