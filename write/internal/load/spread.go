package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file has other machines write the shares of a step.

// tagged marks the transactions of a job, or of one of its shares. It first ends any that have the mark: a
// machine that was paused in one would keep its locks.
func tagged(ctx context.Context, conn *neo.Conn, job, share string) (*neo.Conn, error) {
	tag := fmt.Sprintf("%.16s/", content.Sum(job))
	if share != "" {
		tag += share + "/"
	}
	return conn.With(func(s *neo.Settings) { s.Tag = tag }), conn.Terminate(ctx, tag)
}

// spreader shares the large steps of a job among machines.
type spreader struct {
	*jobRun
	// Spread is nil where the job runs on one machine.
	Spread *cluster.Spread
}

// machines gives the number among which a step is shared. The ledger keeps it, since each share has checkpoints of its own.
func (j spreader) machines(ctx context.Context, s graph.Step) (int, error) {
	path := s.Path + ".machines"
	if earlier, err := strconv.Atoi(j.completed[path]); err == nil && j.Spread == nil {
		return 0, fmt.Errorf("the run that is to be resumed has shared this table among workers: resume it with %s", diag.Cluster)
	} else if err == nil || j.Spread == nil {
		return max(earlier, 1), nil
	}
	rows, err := j.Open(ctx, s.Table)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }() // nothing was read
	const fewestBatches = 4
	l := j.newStepLoad(s, s.Path)
	l.Rejects, l.Workers = nil, j.writers(ctx)
	w, err := l.plan(rows, func(l *tableLoad) (writer, error) { return planStep(l, s) })
	l.Report.Read = rows.Rows()
	machines := min(l.Workers, int(rows.Rows()/int64(max(l.BatchSize, 1))/fewestBatches))
	if err != nil || machines < 2 { // the write tells of the fault
		return 1, nil
	} else if err := w.(interface{ serialize(context.Context) error }).serialize(ctx); err != nil || l.Workers == 1 {
		return 1, err
	} else if r, ok := w.(*relationships); s.Relationships != nil && (!ok || r.ends[source].merger != nil || r.ends[target].merger != nil) {
		return 1, nil // these name no ends, or need all the rows of a node
	}
	begun, err := j.ledger.HasBatches(ctx, s.Path)
	if machines = min(machines, j.Spread.Machines(ctx)); err != nil || begun || machines < 2 {
		return 1, err
	}
	return machines, j.ledger.CompleteStep(ctx, path, strconv.Itoa(machines), nil)
}

// shareReport is what a share gives back.
type shareReport struct {
	graph.Report
	Counts warningCounts `json:"counts"`
}

// spread gives the report that one write of the whole table would.
func (j spreader) spread(ctx context.Context, s graph.Step, machines int) (*graph.Report, error) {
	start := time.Now()
	writers := j.writers(ctx)
	sum := &tally{}
	rows, err := j.Open(ctx, s.Table)
	if err != nil {
		return &graph.Report{}, err
	}
	r, count := &sum.Report, 1
	r.Read, err = rows.Rows(), rows.Close()
	if s.Relationships != nil {
		count = rounds(machines)
	}
	lost := false
	for round := 0; round < count && err == nil; round++ {
		parts := make([]string, machines)
		for slot := range parts {
			own := share{Lease: j.ledger.Lease, Step: s.Path, Machines: machines, Round: round, Slot: slot, Workers: max((writers+slot)/machines, 1)}
			text, _ := json.Marshal(own) // it holds only text and numbers
			parts[slot] = string(text)
		}
		var results []string
		before := r.Written + r.Folded + r.Filtered + r.Rejected
		results, err = j.Spread.Run(ctx, slices.Repeat([]string{s.Table}, machines), parts, writers, func(rows int64) { j.progress("writing "+s.String(), before+rows, r.Read) })
		for _, result := range results {
			var part shareReport
			lost = json.Unmarshal([]byte(result), &part) != nil || lost
			sum.addShare(&part)
		}
		if j.MaxRejects > 0 && r.Rejected > j.MaxRejects {
			err = mapping.TooMany(j.MaxRejects, r.Rejects[0])
		}
	}
	if sum.conclude(false); lost {
		r.Unknown, r.NotAttempted = r.Unknown+r.NotAttempted, 0
	} else if err == nil && r.NotAttempted != 0 {
		err = fmt.Errorf("the workers have accounted for %d of %d rows: see that all run one version, and read the same files", r.Read-r.NotAttempted, r.Read)
	}
	if j.Rejects != nil && (err == nil || r.Rejected > 0) {
		err = errors.Join(err, j.Spread.Gather(context.WithoutCancel(ctx), s))
	}
	r.Seconds = time.Since(start).Seconds()
	return r, err
}

// LoadPart is as in cluster.Divisible.
func (d database) LoadPart(ctx context.Context, job *graph.Job, part string) (result string, err error) {
	own, steps := new(share), job.Steps()
	err = json.Unmarshal([]byte(part), own)
	at := slices.IndexFunc(steps, func(s graph.Step) bool { return s.Path == own.Step })
	if err != nil || at < 0 || own.Machines < 1 {
		return "", errors.New("the part is not one of this job's")
	}
	job.Resume = true
	job.Workers = own.Workers
	conn, err := tagged(ctx, d.conn, job.Name, own.path())
	if err != nil {
		return "", err
	}
	j := newJobRun(conn, job)
	j.share = own
	j.ledger.Lease = own.Lease
	j.ledger.Step = own.Step
	j.ledger.Share = own.path()
	defer j.close()
	if err := (restarter{j}).recallHistory(ctx); err != nil {
		return "", err
	}
	steps = j.Steps()
	l := j.newStepLoad(steps[at], own.path())
	l.listener = func(p graph.Progress) {
		if p.Step == stepWriting {
			job.Progress(p)
		}
	}
	report, err := j.writeTable(ctx, l, steps[at])
	if errors.Is(err, errOtherShareStopped) {
		err = nil
	}
	text, _ := json.Marshal(shareReport{*report, l.warningCounts}) // it holds only text and finite numbers
	return string(text), err
}
