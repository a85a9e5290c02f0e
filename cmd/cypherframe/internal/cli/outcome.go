package cli

import (
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
)

// outcome is how a job has ended, here or on a worker.
type outcome struct {
	Report *pipeline.Report `json:"report"`
	Error  string           `json:"error,omitempty"`
	// These tell that the error is a bad row, wrong usage, or one that --resume would not get past.
	BadRow  bool `json:"bad_row,omitempty"`
	Usage   bool `json:"usage,omitempty"`
	Refused bool `json:"refused,omitempty"`
}

func newOutcome(report *pipeline.Report, err error) *outcome {
	return &outcome{
		Report: report, Error: errorText(err), BadRow: errors.As(err, new(graph.Reject)), Usage: isUsage(err),
		Refused: errors.Is(err, pipeline.ErrRefused) || errors.Is(err, graph.ErrTakenOver),
	}
}

// finish tells what became of the rows, whether or not the job has failed.
func (j *job) finish(o *outcome) (err error) {
	report := o.Report
	j.warn(report.Warnings...)
	for _, step := range report.Steps {
		for i := 0; i < len(step.Rejects) && !o.BadRow; i++ {
			j.logf("rejected: table %s, %v", step.Table, step.Rejects[i])
		}
	}
	report.Steps = append([]pipeline.StepReport{}, report.Steps...) // not null in JSON
	err = j.report(report, o.Error, j.asJSON, o.Error == "" || len(report.Steps) > 0)
	switch {
	case o.BadRow && j.Rejects == "":
		return fmt.Errorf("%s\nTo set bad rows aside and go on, run again with --resume --rejects FOLDER", o.Error)
	case report.Resumable && !o.Refused:
		j.logf("The job did not complete. To go on from here, run it again with --resume.")
	}
	switch {
	case o.Usage:
		return usagef("%s", o.Error)
	case o.Error != "":
		return errors.New(o.Error)
	case err == nil && report.Rejected() > 0:
		return errRejects
	}
	return err
}
