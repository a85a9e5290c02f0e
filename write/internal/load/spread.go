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

// machines gives the number among which a step is shared. The ledger keeps it, since each share has its checkpoints.
func (j stepper) machines(ctx context.Context, s graph.Step) (int, error) {
	path := s.Path + ".machines"
	earlier, err := strconv.Atoi(j.completed[path])
	wasShared := err == nil
	if wasShared && j.cluster == nil {
		return 0, fmt.Errorf("the run that is to be resumed has shared this table among workers: resume it with %s",
			diag.Cluster)
	}
	if wasShared || j.cluster == nil {
		return max(earlier, 1), nil
	}
	most, err := j.mostMachines(ctx, s)
	if err != nil || most < 2 {
		return 1, err
	}
	begun, err := j.ledger.HasBatches(ctx, s.Path)
	machines := min(most, j.cluster.Machines(ctx))
	if err != nil || begun || machines < 2 {
		return 1, err
	}
	return machines, j.ledger.CompleteStep(ctx, path, strconv.Itoa(machines), nil)
}

// mostMachines gives the number that a step's size and mapping allow.
func (j stepper) mostMachines(ctx context.Context, s graph.Step) (int, error) {
	const fewestBatches = 4
	rows, err := j.Open(ctx, s.Table)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }() // nothing was read
	l := j.newStepLoad(s)
	l.Rejects = nil
	l.Workers = j.writers(ctx)
	w, err := l.plan(ctx, rows, planStep(s))
	l.Report.Read = rows.Rows()
	if err != nil { // the write tells of the fault
		return 1, nil
	}
	most := min(l.Workers, int(rows.Rows()/int64(l.BatchSize)/fewestBatches))
	if most < 2 {
		return 1, nil
	}
	switch w := w.(type) {
	case *nodes:
		if s.Nodes == nil { // relationships by element id, which name no ends
			return 1, nil
		}
		err = w.serialize(ctx)
	case *relationships:
		if w.ends[source].merger != nil || w.ends[target].merger != nil { // which need all the rows of a node
			return 1, nil
		}
		err = w.serialize(ctx)
	}
	return min(most, l.Workers), err
}

// shareReport is what a share gives back.
type shareReport struct {
	graph.Report
	Counts warningCounts `json:"counts"`
}

// spread gives the report that one write of the whole table would.
func (j stepper) spread(ctx context.Context, s graph.Step, machines int) (*graph.Report, error) {
	start := time.Now()
	writers := j.writers(ctx)
	sum := &tally{}
	rows, err := j.Open(ctx, s.Table)
	if err != nil {
		return &graph.Report{}, err
	}
	r, count := &sum.Report, 1
	r.Read = rows.Rows()
	err = rows.Close()
	if s.Relationships != nil {
		count = rounds(machines)
	}
	lost := false
	for round := 0; round < count && err == nil; round++ {
		before := r.Written + r.Folded + r.Filtered + r.Rejected
		progress := func(rows int64) { j.progress(graph.StepWriting+" "+s.String(), before+rows, r.Read) }
		tables := slices.Repeat([]string{s.Table}, machines)
		var results []string
		results, err = j.cluster.Run(ctx, tables, j.shares(s, round, machines, writers), writers, progress)
		for _, result := range results {
			var part shareReport
			lost = json.Unmarshal([]byte(result), &part) != nil || lost
			sum.addShare(&part)
		}
		if j.MaxRejects > 0 && r.Rejected > j.MaxRejects {
			err = mapping.TooMany(j.MaxRejects, r.Rejects[0])
		}
	}
	sum.conclude(false)
	if lost {
		r.Unknown += r.NotAttempted
		r.NotAttempted = 0
	} else if err == nil && r.NotAttempted != 0 {
		err = fmt.Errorf("the workers have accounted for %d of %d rows: see that all run one version, "+
			"and read the same files", r.Read-r.NotAttempted, r.Read)
	}
	if j.Rejects != nil && (err == nil || r.Rejected > 0) {
		err = errors.Join(err, j.cluster.Gather(context.WithoutCancel(ctx), s))
	}
	r.Seconds = time.Since(start).Seconds()
	return r, err
}

// shares gives the parts of one round, as LoadPart takes them.
func (j stepper) shares(s graph.Step, round, machines, writers int) (parts []string) {
	for slot := range machines {
		text, _ := json.Marshal(share{ // it holds only text and numbers
			Lease: j.ledger.Lease, Step: s.Path, Machines: machines, Round: round, Slot: slot,
			Workers: max((writers+slot)/machines, 1),
		})
		parts = append(parts, string(text))
	}
	return parts
}

// LoadPart is as in cluster.Divisible.
func (d database) LoadPart(ctx context.Context, job *graph.Job, part string) (result string, err error) {
	own := new(share)
	err = json.Unmarshal([]byte(part), own)
	at := stepAt(job.Steps(), own.Step)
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
	j.ledger.Lease = own.Lease
	j.ledger.Step = own.Step
	j.ledger.Share = own.path()
	defer j.scratch.close()
	if err := (restarter{j}).recallHistory(ctx); err != nil {
		return "", err
	}
	s := j.Steps()[at] // as the history has changed it
	l := j.newStepLoad(s)
	l.share = own
	l.step.path = own.path()
	l.listener = func(p graph.Progress) {
		if p.Step == graph.StepWriting {
			job.Progress(p)
		}
	}
	report, err := j.writeTable(ctx, l, planStep(s))
	if errors.Is(err, errOtherShareStopped) {
		err = nil
	}
	text, _ := json.Marshal(shareReport{*report, l.warningCounts}) // it holds only text and finite numbers
	return string(text), err
}
