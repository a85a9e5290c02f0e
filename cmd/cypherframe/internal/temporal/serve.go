package temporal

import (
	"context"
	"strconv"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/cypherframe/cypherframe/pipeline"
)

// Work is what a worker does. The errors of its functions go into history.
type Work struct {
	// Lead runs a job to its end.
	Lead func(ctx context.Context, job Job, lead *Lead) error
	Open func(ctx context.Context, job Job, stage string) (pipeline.Stage, error)
	// Retryable tells the errors that are worth another attempt, and Hide takes the secrets out of one's text.
	Retryable func(error) bool
	Hide      func(string) string
	Log       func(format string, args ...any)
	// Tasks is the number that it runs at once.
	Tasks int
}

type server struct {
	*Client
	Work
	mu     sync.Mutex
	stages map[string]*opened
}

// Serve works until ctx ends, and then hands back what it has not finished.
func (c *Client) Serve(ctx context.Context, work Work, ready func()) error {
	const grace, mostLeads = 15 * time.Second, 4
	s := &server{Client: c, Work: work, stages: map[string]*opened{}}
	failed := make(chan error, 2)
	options := func(activities int) sdk.Options {
		// A paused worker swallows an attempt for each of its polls.
		return sdk.Options{
			MaxConcurrentActivityExecutionSize: activities,
			MaxConcurrentActivityTaskPollers:   1,
			WorkerStopTimeout:                  grace,
			DeadlockDetectionTimeout:           time.Minute,
			OnFatalError:                       func(err error) { failed <- err },
		}
	}
	// Leads have a queue of their own, so that they never take the places of the tasks that they wait for.
	leads := sdk.New(c.temporal, c.queue, options(mostLeads))
	taskOptions := options(work.Tasks)
	taskOptions.DisableWorkflowWorker = true
	tasks := sdk.New(c.temporal, taskQueue(c.queue), taskOptions)
	registerWorkflows(leads)
	leads.RegisterActivityWithOptions(s.lead, activity.RegisterOptions{Name: leadActivity})
	tasks.RegisterActivityWithOptions(s.task, activity.RegisterOptions{Name: taskActivity})
	var stopping sync.WaitGroup
	defer stopping.Wait()
	for _, w := range []sdk.Worker{tasks, leads} {
		if err := w.Start(); err != nil {
			return err
		}
		defer stopping.Go(w.Stop)
	}
	ready()
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

func registerWorkflows(r interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}) {
	r.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: jobWorkflow})
	r.RegisterWorkflowWithOptions(runStage, workflow.RegisterOptions{Name: stageWorkflow})
}

// run logs an activity, and tells Temporal whether to repeat it.
func (s *server) run(ctx context.Context, what string, work func(context.Context, *attempt) error) error {
	info := activity.GetInfo(ctx)
	s.Log("%s: %s, attempt %d", info.WorkflowExecution.ID, what, info.Attempt)
	final := false
	err := s.withHeartbeats(ctx, func(ctx context.Context, a *attempt) error {
		err := work(ctx, a)
		final = ctx.Err() == nil && !s.Retryable(err)
		return err
	})
	if err == nil || temporal.IsCanceledError(err) {
		return err
	}
	s.Log("%s: %s: %v", info.WorkflowExecution.ID, what, err)
	return temporal.NewApplicationErrorWithOptions(s.Hide(err.Error()), "",
		temporal.ApplicationErrorOptions{NonRetryable: final})
}

func (s *server) lead(ctx context.Context, job Job) error {
	return s.run(ctx, "lead", func(ctx context.Context, a *attempt) error {
		info := activity.GetInfo(ctx)
		lead := &Lead{attempt: a, ID: info.WorkflowExecution.ID, Run: info.WorkflowExecution.RunID, job: job}
		if err := lead.endStage(ctx); err != nil {
			a.stop(err)
			return err
		}
		return s.Lead(ctx, job, lead)
	})
}

func (s *server) task(ctx context.Context, t task) error {
	return s.run(ctx, "task "+strconv.Itoa(t.Number), func(ctx context.Context, a *attempt) (err error) {
		stage := s.borrow(t.Stage)
		defer func() { s.giveBack(t.Stage, stage, err != nil) }()
		stage.once.Do(func() { stage.Stage, stage.err = s.Open(context.WithoutCancel(ctx), t.Job, t.Stage) })
		if stage.err != nil {
			return stage.err
		}
		return stage.Do(ctx, t.Number, func(rows int64) { a.progress.Store(rows) }, a.Held)
	})
}

// opened is a stage that tasks on this worker share.
type opened struct {
	pipeline.Stage
	once sync.Once
	err  error
	// users counts those that have it now, and uses all.
	users, uses int
}

func (s *server) borrow(name string) *opened {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stages[name] == nil {
		s.stages[name] = &opened{}
	}
	s.stages[name].users++
	s.stages[name].uses++
	return s.stages[name]
}

// giveBack keeps a stage for a moment, in case another task comes. No later task gets one that has failed, whose
// connections may be lost.
func (s *server) giveBack(name string, stage *opened, failed bool) {
	const linger = 2 * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	forget := func() {
		if s.stages[name] == stage {
			delete(s.stages, name)
		}
	}
	if failed {
		forget()
	}
	stage.users--
	if stage.users > 0 {
		return
	}
	uses := stage.uses
	time.AfterFunc(linger, func() {
		s.mu.Lock()
		idle := stage.uses == uses
		if idle {
			forget()
		}
		s.mu.Unlock()
		if idle && stage.err == nil {
			_ = stage.Close() // its tasks have their own errors
		}
	})
}
