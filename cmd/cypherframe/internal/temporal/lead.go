package temporal

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/cypherframe/cypherframe/graph"
)

// Lead is what the worker that leads a job can ask of Temporal. Its methods are as in cluster.Cluster.
type Lead struct {
	*attempt
	// ID is the job's, and Run that of this run of it.
	ID, Run string
	job     Job
}

// Progress goes out with the next heartbeat.
func (l *Lead) Progress(p graph.Progress) { l.progress.Store(p) }

// Machines counts those that have asked for work in the last few minutes.
func (l *Lead) Machines(ctx context.Context) int {
	queue, _ := l.temporal.DescribeTaskQueue(ctx, taskQueue(l.queue), enums.TASK_QUEUE_TYPE_ACTIVITY) // one will do
	return max(len(queue.GetPollers()), 1)
}

// endStage ends what an earlier lead has left.
func (l *Lead) endStage(ctx context.Context) error {
	if err := l.Held(ctx); err != nil {
		return err
	}
	return l.terminate(ctx, stageID(l.ID))
}

// Spread runs a stage as a workflow.
func (l *Lead) Spread(ctx context.Context, name string, tasks, atOnce int, progress func(tasks int, rows int64)) error {
	options := client.StartWorkflowOptions{
		ID:                       stageID(l.ID),
		TaskQueue:                l.queue,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}
	run, err := l.temporal.ExecuteWorkflow(ctx, options, stageWorkflow,
		stage{Job: l.job, Name: name, Tasks: tasks, AtOnce: min(cmp.Or(atOnce, mostAtOnce), mostAtOnce)})
	if err == nil {
		rows := map[int]int64{}
		var sum int64
		err = l.watch(ctx, options.ID, run.GetRunID(), func(ctx context.Context) {
			found, _ := l.describe(ctx, options.ID, "") // it is only for show
			begun := 0
			for _, pending := range found.GetPendingActivities() {
				number, _ := strconv.Atoi(pending.GetActivityId())
				now := rows[number]
				// It has none at first.
				_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &now)
				begun = max(begun, number+1)
				sum += now - rows[number]
				rows[number] = now
			}
			if begun > 0 {
				progress(begun-len(found.GetPendingActivities()), sum)
			}
		})
	}
	switch {
	case errors.Is(context.Cause(ctx), ErrCancelled):
		l.cancelStage(ctx)
	case err != nil && !errors.As(err, new(*temporal.ActivityError)):
		// It is no fault of the job's, so the next lead goes on.
		l.stop(err)
	default:
		return unwrapFailure(err)
	}
	return context.Cause(ctx)
}

// cancelStage waits for the tasks' reports, but not for ever.
func (l *Lead) cancelStage(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if l.temporal.CancelWorkflow(ctx, stageID(l.ID), "") == nil {
		_ = l.temporal.GetWorkflow(ctx, stageID(l.ID), "").Get(ctx, nil) // it is cancelled
	}
}
