package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"time"

	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// Client is a connection to one namespace.
type Client struct {
	temporal client.Client
	queue    string
}

// Dial takes the namespace, TLS and the API key from the variables and the profile of Temporal's own tools. So it does
// the address, unless that is given.
func Dial(ctx context.Context, address, queue string) (*Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read the settings for Temporal: %w", err)
	}
	// What fails comes back as an error, and the rest would be noise.
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	options.HostPort = cmp.Or(address, options.HostPort, client.DefaultHostPort)
	if strings.ContainsAny(options.HostPort, "/@") {
		return nil, errors.New("give Temporal's address as HOST:PORT; " +
			"for TLS, set TEMPORAL_TLS=true or TEMPORAL_API_KEY")
	}
	connection, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w: check the address, TEMPORAL_TLS and TEMPORAL_API_KEY",
			options.HostPort, err)
	}
	return &Client{connection, queue}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.temporal.Close() }

// ErrRunning refuses a second job with one id.
var ErrRunning = errors.New("is running")

const memoKey = "job"

// Start returns once Temporal has the job.
func (c *Client) Start(ctx context.Context, id string, job Job) error {
	options := client.StartWorkflowOptions{
		ID: id, TaskQueue: c.queue, WorkflowExecutionErrorWhenAlreadyStarted: true, Memo: map[string]any{memoKey: job},
	}
	_, err := c.temporal.ExecuteWorkflow(ctx, options, jobWorkflow, job)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return fmt.Errorf("the job %s %w", id, ErrRunning)
	}
	return err
}

// Cancel asks a job to stop. One that no worker leads is ended at once, since none may ever come.
func (c *Client) Cancel(ctx context.Context, id string) error {
	switch status, err := c.Status(ctx, id); {
	case err != nil:
		return err
	case status.State != running:
		return fmt.Errorf("the job %s is not running: it is %s", id, status.State)
	case !status.waiting:
		return c.temporal.CancelWorkflow(ctx, id, "")
	}
	return cmp.Or(c.terminate(ctx, id), c.terminate(ctx, stageID(id)))
}

// terminate takes a workflow that has ended for no error.
func (c *Client) terminate(ctx context.Context, id string) error {
	err := c.temporal.TerminateWorkflow(ctx, id, "", "it has no lead")
	if !errors.As(err, new(*serviceerror.NotFound)) {
		return err
	}
	return nil
}

// The states of a job. Temporal may give others, such as terminated.
const running, cancelled = "running", "cancelled"

// Status is how the latest run of a job stands.
type Status struct {
	ID      string    `json:"id"`
	State   string    `json:"state"`
	Started time.Time `json:"started"`
	Queue   string    `json:"queue"`
	Job

	run string
	// waiting is set while no worker leads it.
	waiting  bool
	progress graph.Progress
}

func statusOf(info *workflowpb.WorkflowExecutionInfo) Status {
	s := Status{
		ID:      info.GetExecution().GetWorkflowId(),
		run:     info.GetExecution().GetRunId(),
		Started: info.GetStartTime().AsTime(),
		Queue:   info.GetTaskQueue(),
	}
	s.State = strings.Replace(strings.ToLower(info.GetStatus().String()), "canceled", cancelled, 1)
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[memoKey], &s.Job) // it stays empty
	return s
}

func (c *Client) describe(
	ctx context.Context, id, run string,
) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	found, err := c.temporal.DescribeWorkflow(ctx, id, run)
	if err != nil {
		return nil, err
	}
	return found.RawResponse, nil
}

// Status asks for one job.
func (c *Client) Status(ctx context.Context, id string) (Status, error) { return c.status(ctx, id, "") }

func (c *Client) status(ctx context.Context, id, run string) (Status, error) {
	found, err := c.describe(ctx, id, run)
	if errors.As(err, new(*serviceerror.NotFound)) ||
		err == nil && found.GetWorkflowExecutionInfo().GetType().GetName() != jobWorkflow {
		return Status{}, fmt.Errorf("there is no job %s: job list shows them", id)
	} else if err != nil {
		return Status{}, err
	}
	s := statusOf(found.GetWorkflowExecutionInfo())
	s.waiting = true
	for _, lead := range found.GetPendingActivities() {
		s.waiting = lead.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED
		// It has none at first.
		_ = converter.GetDefaultDataConverter().FromPayloads(lead.GetHeartbeatDetails(), &s.progress)
	}
	return s, nil
}

// List gives the latest runs, the running ones first.
func (c *Client) List(ctx context.Context) (all []Status, _ error) {
	const most = 100
	page, err := c.temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: most, Query: "WorkflowType = '" + jobWorkflow + "'",
	})
	for _, info := range page.GetExecutions() {
		all = append(all, statusOf(info))
	}
	return all, err
}

// Await returns at the end of a job's run, and waits out an outage of Temporal. The failure is as history has it.
func (c *Client) Await(
	ctx context.Context, s Status, progress func(graph.Progress), waiting func(),
) (failure, err error) {
	const patience = 5 * time.Second
	since := time.Now()
	failure = c.watch(ctx, s.ID, s.run, func(ctx context.Context) {
		switch now, err := c.status(ctx, s.ID, s.run); {
		case err != nil || now.State != running:
		case !now.waiting:
			since = time.Now()
			if now.progress.Step != "" {
				progress(now.progress)
			}
		case time.Since(since) > patience:
			waiting()
		}
	})
	if ended := errors.As(failure, new(*temporal.WorkflowExecutionError)); failure != nil && !ended {
		return nil, failure
	}
	return unwrapFailure(failure), nil
}

// watch gives a workflow's result, and calls look now and then until that comes.
func (c *Client) watch(ctx context.Context, id, run string, look func(context.Context)) error {
	looking, stop := context.WithCancel(ctx)
	var done sync.WaitGroup
	defer done.Wait()
	defer stop()
	done.Go(func() {
		for retry.Sleep(looking, beat/2) == nil {
			look(looking)
		}
	})
	return retry.Do(ctx, math.MaxInt64, isOutage, func() error {
		return c.temporal.GetWorkflow(ctx, id, run).Get(ctx, nil)
	})
}

func isOutage(err error) bool {
	return errors.As(err, new(*serviceerror.Unavailable)) || errors.As(err, new(*serviceerror.DeadlineExceeded)) ||
		errors.As(err, new(*serviceerror.ResourceExhausted)) || errors.Is(err, context.DeadlineExceeded)
}

// unwrapFailure leaves out Temporal's wrapping.
func unwrapFailure(err error) error {
	if own, ok := errors.AsType[*temporal.ApplicationError](err); ok && !temporal.IsTimeoutError(err) {
		return errors.New(own.Message())
	} else if temporal.IsTimeoutError(err) {
		return errors.New("each worker that took a part of the job fell silent: see whether they run out of memory")
	} else if temporal.IsCanceledError(err) || temporal.IsTerminatedError(err) {
		return ErrCancelled
	}
	return err
}

// ErrCancelled is the cause of a job's context, and its failure, after Cancel.
var ErrCancelled = errors.New("the job was cancelled")
