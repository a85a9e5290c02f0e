package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/files/content"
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
	// checked holds the entries that have met their columns.
	checked map[string]bool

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
	r.checked = map[string]bool{}
	r.Pipeline = r.governed(isCatchingUp)
	r.report.Job, r.report.DryRun, r.faults = r.Name, r.opts.DryRun, r.check()
	return r.opts.check()
}

func (r *run) end(ctx context.Context, keepWork bool) {
	for at := range r.sources {
		r.disconnect(at)
	}
	release(r.target)
	r.work.close(ctx, keepWork)
}

func (r *run) run(ctx context.Context) (_ *Report, err error) {
	keepWork, asked := true, r.opts.Resume // until this run has made the folder its own
	defer func() {
		r.end(ctx, keepWork)
		for i := 0; i < len(r.report.Steps) && !asked; i++ { // a cluster has resumed it
			r.report.Steps[i].Resumed = 0
		}
		r.report.Seconds, err = time.Since(r.start).Seconds(), reword(err)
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
	if r.work, err = openWork(ctx, r.opts, r.Name, identity); err != nil {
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
	return changePath(at.URL, func(path string) string {
		if absolute, err := filepath.Abs(path); err == nil {
			return absolute
		}
		return path
	}, at.String())
}

// changePath changes the path of a location that has one, and for any other gives otherwise.
func changePath(address string, change func(path string) string, otherwise string) string {
	at := graph.Location{URL: address}
	path, local := at.Path()
	switch {
	case !local || path == "":
		return otherwise
	case at.Scheme() == "":
		return change(path)
	}
	return at.Scheme() + ":" + change(path)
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
	r.checkGoverned()
	for _, name := range r.tableNames() {
		if r.Tables[name].Incremental.Column != "" && r.status.Watermarks == nil {
			r.faults.add(tablePath(name)+".incremental", "this needs a target that keeps a watermark, such as Neo4j")
		}
	}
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

func (r *run) warn(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text := inTableTerms(fmt.Sprintf(format, args...)); !slices.Contains(r.report.Warnings, text) {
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
