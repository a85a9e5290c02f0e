package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/neo"
)

const jobEntry = named + "AND entry.kind = 'job' "

// Job is one run's access to the entries of a pipeline, or of a single write that is not safe to repeat.
type Job struct {
	Conn *neo.Conn
	Name string
	// Lease is set by Claim, or handed on by the run that has called it.
	Lease
	// Step and Share are paths, set where this machine writes only one share of a step.
	Step, Share string

	// Workers and Progress serve Purge, and may be left out.
	Workers  int
	Progress func(done, total int64)
}

// State is what the ledger remembers of a job.
type State struct {
	// Fingerprint is that of a run that has not completed, or is empty.
	Fingerprint string
	// Stopped is set if that run is known to have ended.
	Stopped bool
	History string
	// Watermarks are those of the last completed run, by table.
	Watermarks map[string]string
}

// State changes nothing.
func (j *Job) State(ctx context.Context) (State, error) {
	state := State{Watermarks: map[string]string{}}
	rows, err := j.Conn.Rows(ctx, named+"AND entry.kind IN ['job', 'watermark'] RETURN properties(entry)",
		params{"name": j.Name})
	for _, row := range rows {
		entry := row[0].(map[string]any)
		if err := checkVersion(fmt.Sprintf("job %q", j.Name), entry["version"]); err != nil {
			return state, err
		}
		if entry["kind"] == "watermark" {
			state.Watermarks[fmt.Sprint(entry["table"])] = fmt.Sprint(entry["value"])
			continue
		}
		state.Fingerprint = fmt.Sprint(entry["fingerprint"])
		state.Stopped = entry["stopped"] == true
		state.History = text(entry["history"])
	}
	return state, err
}

// Run describes a run that claims a job.
type Run struct {
	Fingerprint, History string
	// Unfinished is the fingerprint that State gave. Resume goes on with that run; otherwise it is forgotten.
	Unfinished string
	Resume     bool
	// Conflict, if set, tells why the run cannot begin beside another unfinished job.
	Conflict func(name, history string) error
}

var errRace = errors.New("another run of this job has started at the same time")

// Claim takes the lease. Once it returns, no transaction of an earlier run can commit.
func (j *Job) Claim(ctx context.Context, run Run) error {
	const take = jobEntry + "AND entry.fingerprint = $earlier " +
		"SET entry.owner = $owner, entry.stopped = false RETURN id(entry)"
	j.Owner = rand.Text()
	var found bool
	err := j.Conn.Write(ctx, func(tx *neo.Tx) error {
		rows, err := tx.Rows(take, params{"name": j.Name, "owner": j.Owner, "earlier": run.Unfinished})
		found = len(rows) > 0
		if err != nil || !found {
			return neo.AgainIfDeleted(err)
		}
		j.Entry = rows[0][0].(int64)
		return j.StopWorkers(tx)
	})
	switch {
	case err != nil:
		return err
	case found != (run.Unfinished != ""):
		return errRace
	case run.Resume:
		return nil
	case !found:
		return j.begin(ctx, run)
	}
	if err := j.Forget(ctx, run.History); err != nil {
		return err
	}
	return j.Describe(ctx, run.Fingerprint, run.History)
}

// begin commits its claim and then looks for another. Of two runs, at least one sees the other, and yields.
func (j *Job) begin(ctx context.Context, run Run) error {
	const others = anyEntry + "WHERE entry.kind = 'job' AND entry.owner <> $owner RETURN entry.name, entry.history"
	own := params{"name": j.Name, "owner": j.Owner}
	withdraw := func(tx *neo.Tx) error {
		_, err := tx.Rows(jobEntry+"AND entry.owner = $owner DELETE entry", own)
		return err
	}
	err := j.Conn.Write(ctx, func(tx *neo.Tx) error {
		err := withdraw(tx) // the claim of an attempt that went unanswered
		if err != nil {
			return err
		}
		entry := params{"name": j.Name, "owner": j.Owner, "fingerprint": run.Fingerprint, "history": run.History}
		j.Entry, err = add(tx, "job", entry)
		return err
	})
	if err != nil {
		return err
	}
	var conflict error
	err = j.Conn.Write(ctx, func(tx *neo.Tx) error { // a reader may lag
		rows, err := tx.Rows(others, own)
		for _, row := range rows {
			if row[0] == j.Name {
				conflict = cmp.Or(conflict, errRace)
			} else if run.Conflict != nil {
				conflict = cmp.Or(conflict, run.Conflict(text(row[0]), text(row[1])))
			}
		}
		if conflict != nil {
			return withdraw(tx)
		}
		return neo.AgainIfDeleted(err)
	})
	return cmp.Or(conflict, err)
}

// CheckLease locks the job for a transaction, and fails unless this run owns it.
func (j *Job) CheckLease(tx *neo.Tx) error {
	if j.Owner == "" { // a cleanup
		return nil
	}
	return j.check(tx, "AND entry.name = $name AND entry.kind = 'job' SET entry.lock = $lock",
		params{"name": j.Name, "lock": rand.Text()})
}

// asOwner commits work under the lease.
func (j *Job) asOwner(ctx context.Context, work func(*neo.Tx) error) error {
	return j.Conn.Write(ctx, func(tx *neo.Tx) error {
		if err := j.CheckLease(tx); err != nil {
			return err
		}
		return work(tx)
	})
}

// update commits a statement that is safe to repeat, under the lease.
func (j *Job) update(ctx context.Context, cypher string, p params) error {
	return j.asOwner(ctx, func(tx *neo.Tx) error {
		_, err := tx.Rows(cypher, p)
		return err
	})
}

// Describe stores the run's fingerprint and history.
func (j *Job) Describe(ctx context.Context, fingerprint, history string) error {
	return j.update(ctx, byID+"SET entry.fingerprint = $fingerprint, entry.history = $history",
		params{"id": j.Entry, "fingerprint": fingerprint, "history": history})
}

// StopWorkers deletes the entries of the job's workers, without which they cannot commit.
func (j *Job) StopWorkers(tx *neo.Tx) error {
	return exec(tx, named+"AND entry.kind = 'worker' DELETE entry", params{"name": j.Name})
}

// Complete replaces the job's last entries by its watermarks, in one transaction.
func (j *Job) Complete(ctx context.Context, watermarks map[string]string) error {
	return j.Conn.Write(ctx, func(tx *neo.Tx) error {
		err := j.CheckLease(tx)
		if errors.Is(err, diag.ErrTakenOver) && tx.Unsure {
			return nil // by the attempt that went unanswered
		}
		if err != nil {
			return err
		}
		_, err = tx.Rows(named+"DETACH DELETE entry", params{"name": j.Name})
		for table, mark := range watermarks {
			if err == nil {
				_, err = add(tx, "watermark", params{"name": j.Name, "table": table, "value": mark})
			}
		}
		return err
	})
}

// MarkStopped notes that the run has ended, if the server is there to be told. Otherwise it counts as killed.
func (j *Job) MarkStopped(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = j.update(ctx, byID+"SET entry.stopped = true", params{"id": j.Entry})
}

// Unfinished names the jobs with a prefix that have not completed.
func Unfinished(ctx context.Context, conn *neo.Conn, prefix string) (names []string, _ error) {
	rows, err := conn.Rows(ctx,
		anyEntry+"WHERE entry.name STARTS WITH $prefix AND entry.kind = 'job' RETURN entry.name, entry.version",
		params{"prefix": prefix})
	for _, row := range rows {
		if err := checkVersion(fmt.Sprintf("job %q", row[0]), row[1]); err != nil {
			return nil, err
		}
		names = append(names, text(row[0]))
	}
	return names, err
}

// Await returns once another run of the job has ended, or has committed nothing for so long that it counts as killed.
// It calls waiting at each look.
func (j *Job) Await(ctx context.Context, waiting func()) error {
	const activity = named +
		"RETURN count(CASE WHEN entry.kind = 'job' AND coalesce(NOT entry.stopped, true) THEN 1 END), count(entry)"
	return awaitIdle(ctx, func() (running bool, entries int64, _ error) {
		waiting()
		rows, err := j.Conn.Rows(ctx, activity, params{"name": j.Name})
		if err != nil {
			return false, 0, err
		}
		return rows[0][0] != int64(0), rows[0][1].(int64), nil
	})
}

// idleTime is how long a run may commit nothing before it counts as killed.
const idleTime = 5 * time.Second

func awaitIdle(ctx context.Context, look func() (running bool, entries int64, _ error)) error {
	var before int64
	for moved := time.Now(); time.Since(moved) < idleTime; {
		running, entries, err := look()
		if err != nil || !running {
			return err
		}
		if entries != before {
			before = entries
			moved = time.Now()
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
