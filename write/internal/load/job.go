package load

import (
	"cmp"
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/write/internal/mirror"
)

// jobRun is what all the phases of one run of a job share.
type jobRun struct {
	*graph.Job
	conn   *neo.Conn
	ledger *ledger.Job
	// completed holds what the steps of earlier runs have left, by path.
	completed map[string]string
	// scratch holds the indexes that last for the run, and index is that of its refs.
	scratch scratch
	index   *spill.Index
	history history
	// plan is set in a mirror, and options where that is a single write.
	plan    *mirror.Plan
	options Options
	// In a dry run, simulated holds what the steps would do to the nodes that later ones look up.
	dryRun    bool
	simulated *spill.Index
}

func newJobRun(conn *neo.Conn, job *graph.Job) *jobRun {
	j := &jobRun{Job: job, conn: conn, ledger: &ledger.Job{Conn: conn, Name: job.Name, Workers: job.Workers}}
	j.scratch.dir = job.WorkDir
	j.ledger.Progress = func(done, total int64) { j.progress("tidying up", done, total) }
	return j
}

func (j *jobRun) progress(step string, done, total int64) {
	if j.Progress != nil {
		j.Progress(graph.Progress{Step: step, Done: done, Total: total})
	}
}

func (j *jobRun) recall(ctx context.Context) (err error) {
	j.completed, err = j.ledger.CompletedSteps(ctx)
	return err
}

func (j *jobRun) claim(ctx context.Context) error {
	return j.ledger.Claim(ctx, ledger.Run{
		Fingerprint: j.Fingerprint, History: j.history.String(),
		Unfinished: j.Unfinished, Resume: j.Resume, Conflict: restarter{j}.conflict,
	})
}

// runPhases follows the claim.
func (j *jobRun) runPhases(ctx context.Context, phases ...func() error) error {
	for _, phase := range phases {
		if err := phase(); err != nil {
			j.ledger.MarkStopped(ctx)
			return err
		}
	}
	return nil
}

func (j *jobRun) writers(ctx context.Context) int {
	return cmp.Or(j.Workers, j.conn.Capacity(ctx).Workers)
}

func (j *jobRun) complete(ctx context.Context) error {
	watermarks, err := j.Complete()
	if err != nil {
		return err
	}
	return j.ledger.Complete(ctx, watermarks)
}

func (j *jobRun) newStepLoad(s graph.Step) *tableLoad {
	l := newTableLoad(j.conn, Options{
		Cast: j.options.Cast, Constraints: j.options.Constraints,
		Workers: j.Workers, BatchSize: j.BatchSize, MaxRejects: j.MaxRejects, WorkDir: j.WorkDir,
		Progress: func(p graph.Progress) { j.progress(p.Step+" "+s.String(), p.Done, p.Total) },
	})
	l.step = &step{job: j, entry: s, path: s.Path, salt: newSalt(), mirrored: j.mirrored(s)}
	if j.Rejects != nil {
		l.Rejects = func(ctx context.Context, rows *frame.Stream) error { return j.Rejects(ctx, s, rows) }
	}
	return l
}

func (j *jobRun) writeTable(ctx context.Context, l *tableLoad, plan planner) (*graph.Report, error) {
	rows, err := j.Open(ctx, l.step.entry.Table)
	if err != nil {
		return &graph.Report{}, err
	}
	return l.run(ctx, rows, plan)
}

func planStep(s graph.Step) planner {
	return func(l *tableLoad) (writer, error) {
		if s.Nodes != nil {
			return newNodes(l, s.Nodes.NodeMapping)
		}
		return newRelationships(l, s.Relationships.RelationshipMapping)
	}
}

// stepAt gives the place of the step that has a path, or -1.
func stepAt(steps []graph.Step, path string) int {
	return slices.IndexFunc(steps, func(s graph.Step) bool { return s.Path == path })
}
