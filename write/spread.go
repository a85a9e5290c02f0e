package write

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cypherframe/cypherframe/graph"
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

func (l *load) writers(ctx context.Context) int {
	return cmp.Or(l.Workers, l.conn.Capacity(ctx).Workers)
}

// machines gives the number among which a step is shared. The ledger keeps it, since each share has checkpoints of its own.
func (l *load) machines(ctx context.Context, s graph.Step) (int, error) {
	path := s.Path + ".machines"
	if earlier, err := strconv.Atoi(l.completed[path]); err == nil && l.Spread == nil {
		return 0, errors.New("the run that is to be resumed has shared this table among workers: resume it with --temporal")
	} else if err == nil || l.Spread == nil {
		return max(earlier, 1), nil
	}
	rows, err := l.Open(ctx, s.Table)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }() // nothing was read
	const fewestBatches = 4
	j := l.newJob(s, s.Path)
	j.Rejects, j.Workers = nil, l.writers(ctx)
	w, err := j.plan(rows, func(j *job) (writer, error) { return planStep(j, s) })
	j.Report.Read = rows.Rows()
	machines := min(j.Workers, int(rows.Rows()/int64(max(j.BatchSize, 1))/fewestBatches))
	if err != nil || machines < 2 { // the write tells of the fault
		return 1, nil
	} else if err := w.(interface{ serialize(context.Context) error }).serialize(ctx); err != nil || j.Workers == 1 {
		return 1, err
	} else if r, ok := w.(*relationships); s.Relationships != nil && (!ok || r.ends[source].merger != nil || r.ends[target].merger != nil) {
		return 1, nil // these name no ends, or need all the rows of a node
	}
	begun, err := l.ledger.HasBatches(ctx, s.Path)
	if machines = min(machines, l.Spread.Machines(ctx)); err != nil || begun || machines < 2 {
		return 1, err
	}
	return machines, l.ledger.CompleteStep(ctx, path, strconv.Itoa(machines), nil)
}

// shareReport is what a share gives back.
type shareReport struct {
	graph.Report
	Counts oddities `json:"counts"`
}

// spread gives the report that one write of the whole table would.
func (l *load) spread(ctx context.Context, s graph.Step, machines int) (*graph.Report, error) {
	sum, start, writers := &job{conn: l.conn, Options: Options{MaxRejects: l.MaxRejects}}, time.Now(), l.writers(ctx)
	rows, err := l.Open(ctx, s.Table)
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
			own := share{Lease: l.ledger.Lease, Step: s.Path, Machines: machines, Round: round, Slot: slot, Workers: max((writers+slot)/machines, 1)}
			text, _ := json.Marshal(own) // it holds only text and numbers
			parts[slot] = string(text)
		}
		var results []string
		before := r.Written + r.Folded + r.Filtered + r.Rejected
		results, err = l.Spread.Run(ctx, slices.Repeat([]string{s.Table}, machines), parts, writers, func(rows int64) { l.progress("writing "+s.String(), before+rows, r.Read) })
		for _, result := range results {
			var part shareReport
			lost = json.Unmarshal([]byte(result), &part) != nil || lost
			sum.addShare(&part)
		}
		if l.MaxRejects > 0 && r.Rejected > l.MaxRejects {
			err = mapping.TooMany(l.MaxRejects, r.Rejects[0])
		}
	}
	if sum.conclude(); lost {
		r.Unknown, r.NotAttempted = r.Unknown+r.NotAttempted, 0
	} else if err == nil && r.NotAttempted != 0 {
		err = fmt.Errorf("the workers have accounted for %d of %d rows: see that all run one version, and read the same files", r.Read-r.NotAttempted, r.Read)
	}
	if l.Rejects != nil && (err == nil || r.Rejected > 0) {
		err = errors.Join(err, l.Spread.Gather(context.WithoutCancel(ctx), s))
	}
	r.Seconds = time.Since(start).Seconds()
	return r, err
}

func (j *job) addShare(part *shareReport) {
	all := func(r *graph.Report, c *oddities) []*int64 {
		return append(serverCounts(r), &r.Written, &r.Folded, &r.Filtered, &r.Rejected, &r.Unknown, &r.Resumed, &c.Several, &c.Unwanted)
	}
	r := &j.Report
	for i, count := range all(&part.Report, &part.Counts) {
		*all(r, &j.oddities)[i] += *count
	}
	r.Rejects = slices.SortedFunc(slices.Values(append(r.Rejects, part.Rejects...)), func(a, b graph.Reject) int { return cmp.Compare(a.Row, b.Row) })
	r.Rejects = r.Rejects[:min(len(r.Rejects), mapping.RejectsInReport)]
	for list, more := range map[*[]string][]string{&r.Warnings: part.Warnings, &r.ConstraintsCreated: part.ConstraintsCreated} {
		*list = append(*list, slices.DeleteFunc(more, func(text string) bool { return slices.Contains(*list, text) })...)
	}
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
	l := newLoad(conn, job)
	l.share = own
	l.ledger.Lease = own.Lease
	l.ledger.Step = own.Step
	l.ledger.Share = own.path()
	defer l.close()
	if err := l.recallHistory(ctx); err != nil {
		return "", err
	}
	steps = l.Steps()
	j := l.newJob(steps[at], own.path())
	j.Progress = func(p graph.Progress) {
		if p.Step == stepWriting {
			job.Progress(p)
		}
	}
	report, err := l.run(ctx, j, steps[at])
	if errors.Is(err, errStoppedElsewhere) {
		err = nil
	}
	text, _ := json.Marshal(shareReport{*report, j.oddities}) // it holds only text and finite numbers
	return string(text), err
}
