// Package temporal runs jobs on Temporal.
//
// A job is a workflow with one activity, its lead, which is the local run with its tasks handed out. Each stage of
// tasks is a workflow of its own. History holds only names and numbers: what they stand for is in shared storage.
package temporal

import (
	"strconv"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// A change to this file must replay the histories in testdata, as by workflow.GetVersion: running
// jobs have such histories.

// The names of the workflows and the activities.
const (
	jobWorkflow, stageWorkflow = "cypherframe.job", "cypherframe.stage"
	leadActivity, taskActivity = "cypherframe.lead", "cypherframe.task"
)

// Job names a job's file, and tells users which it is.
type Job struct {
	File string `json:"file"`
	To   string `json:"to"`
}

type stage struct {
	Job    Job    `json:"job"`
	Name   string `json:"name"`
	Next   int    `json:"next"`
	Tasks  int    `json:"tasks"`
	AtOnce int    `json:"at_once"`
}

type task struct {
	Job    Job    `json:"job"`
	Stage  string `json:"stage"`
	Number int    `json:"number"`
}

const (
	// A lost task is elsewhere within 30 seconds, even if a paused worker's last poll swallows its next attempt.
	silence = 12 * time.Second
	// A task takes up to nine events. Temporal warns at 10,240 in a history, ends it at 51,200, and
	// allows 2,000 pending activities.
	tasksInHistory, mostAtOnce = 1000, 256
)

func taskQueue(queue string) string { return queue + ".tasks" }
func stageID(jobID string) string   { return jobID + ".stage" }

func activityOptions(attempts int32) workflow.ActivityOptions {
	const year = 365 * 24 * time.Hour
	return workflow.ActivityOptions{
		StartToCloseTimeout: year, HeartbeatTimeout: silence, WaitForCancellation: true, DisableEagerExecution: true,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: 500 * time.Millisecond, MaximumInterval: 10 * time.Second, MaximumAttempts: attempts,
		},
	}
}

func runJob(ctx workflow.Context, job Job) error {
	const attempts = 100 // each restart of its worker takes one
	options := activityOptions(attempts)
	options.RetryPolicy.BackoffCoefficient = 1
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), leadActivity, job).Get(ctx, nil)
	if err != nil { // the lead may have been lost before it ended its stage
		last, _ := workflow.NewDisconnectedContext(ctx)
		id := stageID(workflow.GetInfo(ctx).WorkflowExecution.ID)
		_ = workflow.RequestCancelExternalWorkflow(last, id, "").Get(last, nil) // it fails where there is none
	}
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	}
	return err
}

func runStage(ctx workflow.Context, s stage) (failure error) {
	const attempts = 8
	options := activityOptions(attempts)
	running := 0
	options.TaskQueue = taskQueue(workflow.GetInfo(ctx).TaskQueueName)
	work, stop := workflow.WithCancel(ctx)
	ended := workflow.NewSelector(ctx)
	last := min(s.Next+tasksInHistory, s.Tasks)
	for running > 0 || s.Next < last && work.Err() == nil {
		if running >= s.AtOnce || s.Next == last || work.Err() != nil {
			ended.Select(ctx)
			continue
		}
		options.ActivityID = strconv.Itoa(s.Next)
		next := task{s.Job, s.Name, s.Next}
		started := workflow.ExecuteActivity(workflow.WithActivityOptions(work, options), taskActivity, next)
		ended.AddFuture(started, func(f workflow.Future) {
			if err := f.Get(ctx, nil); err != nil && failure == nil {
				failure = err
				stop()
			}
			running--
		})
		s.Next++
		running++
	}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if failure == nil && s.Next < s.Tasks {
		return workflow.NewContinueAsNewError(ctx, stageWorkflow, s)
	}
	return failure
}
