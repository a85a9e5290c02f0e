package load

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// stepper writes the steps of a job in order, but for those that an earlier run has completed.
type stepper struct {
	*jobRun
	// cluster is nil where the job runs on one machine.
	cluster *cluster.Spread
}

// run reports all the steps at the end, since what replace deletes counts for the entries that ask for it.
func (j stepper) run(ctx context.Context) error {
	var reports []*graph.Report
	deleted := map[string]int64{}
	defer func() {
		for i, s := range j.Steps()[:len(reports)] {
			if !j.dryRun {
				reports[i].RelationshipsDeleted += deleted[s.Path]
			} else if deleted[s.Path] > 0 {
				reports[i].Plan = &graph.Plan{Replaced: deleted[s.Path]}
			}
			j.Ended(s, reports[i])
		}
	}()
	pools, err := poolReplacer{j.jobRun}.stalePools(ctx)
	if err != nil {
		return err
	}
	for _, s := range j.Steps() {
		report, err := j.step(ctx, s)
		reports = append(reports, report)
		if err != nil {
			return err
		}
	}
	return poolReplacer{j.jobRun}.replace(ctx, pools, deleted)
}

func (j stepper) step(ctx context.Context, s graph.Step) (*graph.Report, error) {
	if earlier, done := j.completed[s.Path]; done {
		report := &graph.Report{}
		if err := json.Unmarshal([]byte(earlier), report); err != nil {
			return report, fmt.Errorf("%w: %w", ledger.ErrDamaged, err)
		}
		report.Resumed = report.Written + report.Folded
		return report, nil
	}
	if rows := j.mirrored(s); rows != nil && rows.Settled() {
		return j.passOver(ctx, s)
	}
	write := j.write
	if j.dryRun {
		write = dryRunner{j.jobRun}.step
	}
	report, err := write(ctx, s)
	if err != nil {
		return report, inStep(s, err)
	}
	if j.dryRun {
		return report, nil
	}
	text, _ := json.Marshal(report) // it holds only text and finite numbers
	return report, j.ledger.CompleteStep(ctx, s.Path, string(text), j.ledger.StopWorkers)
}

// inStep says where an error was, unless the step is a single write.
func inStep(s graph.Step, err error) error {
	if s.Table == "" {
		return err
	}
	return fmt.Errorf("table %s, as %s: %w", s.Table, s, err)
}

func (j stepper) write(ctx context.Context, s graph.Step) (*graph.Report, error) {
	if err := (linkMatcher{j.jobRun}).match(ctx, s); err != nil {
		return &graph.Report{}, err
	}
	machines, err := j.machines(ctx, s)
	if err != nil {
		return &graph.Report{}, err
	} else if machines > 1 {
		return j.spread(ctx, s, machines)
	}
	return j.writeTable(ctx, j.newStepLoad(s), planStep(s))
}
