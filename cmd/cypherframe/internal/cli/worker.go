package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/cmd/cypherframe/internal/temporal"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/pipeline"
)

// workerCommand is the state of the worker command.
type workerCommand struct {
	console
	store   storage.FileSystem
	tasks   int
	workDir string
}

func (c console) worker() *cobra.Command {
	command := newCommand("worker", "Do the pieces of jobs that run on Temporal", argCount(0, 0),
		"CYPHERFRAME_TO_PASSWORD=… cypherframe worker --temporal temporal:7233")
	command.Long = command.Short + ".\n\nIts own variables give the passwords of every job. " +
		"SIGTERM hands its work to the others." + temporalSettings
	m := &workerCommand{console: c, store: everyStorage(), tasks: 4}
	flags := &temporalFlags{}
	flags.addAddressFlag(command.Flags())
	flags.addQueueFlag(command.Flags())
	countFlag(command.Flags(), &m.tasks, "tasks", "run `N` tasks at once (default 4)")
	command.Flags().StringVar(&m.workDir, "work-dir", "",
		"the `FOLDER` for this machine's temporary files (default the system's)")
	setWork(command, func(ctx context.Context, _ []string) error {
		limitMemory(writeMemory)
		client, err := flags.dial(ctx)
		if err != nil {
			return err
		}
		defer client.Close()
		return client.Serve(ctx, temporal.Work{
			Lead: m.lead, Open: m.open, Hide: maskSecrets, Log: c.logf, Tasks: m.tasks,
			Retryable: func(err error) bool {
				return errors.Is(err, cluster.ErrRetry) || errors.As(err, new(*net.OpError))
			},
		}, func() { c.logf("waiting for work on the queue %s", flags.queue) })
	})
	return command
}

// prepare gives a job with this machine's logins.
func (m *workerCommand) prepare(s *submission, connections int) (*job, *pipeline.Pipeline, error) {
	j := &job{settings: s.Settings, workDir: m.workDir}
	j.setOptions(m.store, connections)
	p, err := s.parse(os.LookupEnv)
	if err == nil {
		addLogins(p)
	}
	return j, p, err
}

var errJobFailed = errors.New("the job has failed: job attach tells why")

func (m *workerCommand) lead(ctx context.Context, job temporal.Job, lead *temporal.Lead) error {
	s, err := loadSubmission(ctx, m.store, job.File)
	if err != nil {
		return err
	}
	if s.Outcome == nil { // or an earlier attempt has come this far
		report, err := m.run(ctx, s, lead)
		if cause := context.Cause(ctx); err != nil && errors.Is(cause, temporal.ErrCancelled) {
			err = cause
		} else if err != nil && cause != nil {
			return cause
		}
		s.Outcome = newOutcome(report, err)
		if err := s.save(context.WithoutCancel(ctx), m.store, job.File, lead.Held); err != nil {
			return fmt.Errorf("%w: store the report: %w", cluster.ErrRetry, err)
		}
	}
	if s.Outcome.Error != "" {
		return errJobFailed
	}
	return nil
}

func (m *workerCommand) run(ctx context.Context, s *submission, lead *temporal.Lead) (*pipeline.Report, error) {
	j, p, err := m.prepare(s, s.Settings.ReadWorkers)
	if err != nil {
		return &pipeline.Report{}, err
	}
	j.opts.Cluster = &cluster.Cluster{
		Folder: s.Folder, Storage: m.store,
		Held: lead.Held, Run: lead.Run, Machines: lead.Machines, Spread: lead.Spread,
	}
	j.opts.Progress = lead.Progress
	j.mirror.decode(s.Mirror)
	if p.Mirror, err = j.mirror.over(p.Mirror); err != nil {
		return &pipeline.Report{}, err
	}
	j.transfer.Mirror = p.Mirror
	if s.Copy == nil {
		return p.Run(ctx, j.opts)
	}
	j.transfer.From = p.From
	j.transfer.To = p.To
	j.transfer.Selection = *s.Copy
	if p.Subgraph != nil {
		j.transfer.Params = p.Subgraph.Params
	}
	return pipeline.Copy(ctx, j.transfer, j.opts)
}

func (m *workerCommand) open(ctx context.Context, job temporal.Job, stage string) (pipeline.Stage, error) {
	s, err := loadSubmission(ctx, m.store, job.File)
	if err != nil {
		return nil, err
	}
	j, p, err := m.prepare(s, min(m.tasks, cmp.Or(s.Settings.ReadWorkers, m.tasks)))
	if err != nil {
		return nil, err
	}
	j.opts.Cluster = &cluster.Cluster{Folder: s.Folder, Storage: m.store}
	return p.OpenStage(ctx, j.opts, stage)
}
