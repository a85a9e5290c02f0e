package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Workers settles commits of unknown outcome, for work that is not safe to repeat. Each worker has an entry, in
// which every transaction leaves its number. The methods do nothing on a nil Workers.
type Workers struct {
	conn  *neo.Conn
	token string
	// job is nil for a write that keeps no checkpoints.
	job *Job
	// ids and numbers hold each worker's entry, and its latest transaction.
	ids, numbers []int64
}

// OpenWorkers commits the entries ahead of any data, so that a second attempt finds its entry, and waits at that lock
// for a commit that is still under way. After most errors there is still something to Remove.
func OpenWorkers(ctx context.Context, conn *neo.Conn, job *Job, count int) (*Workers, error) {
	w := &Workers{conn: conn, token: rand.Text(), job: job, ids: make([]int64, count), numbers: make([]int64, count)}
	err := conn.Write(ctx, func(tx *neo.Tx) (err error) {
		if job != nil {
			err = job.fence(tx)
		}
		for worker := 0; worker < count && err == nil; worker++ {
			err = w.add(tx, worker)
		}
		return err
	})
	if neo.Is(err, "Forbidden") {
		return nil, err
	}
	return w, err
}

// fence checks the lease and, for a share, stops any earlier attempt at it.
func (j *Job) fence(tx *neo.Tx) error {
	if err := j.CheckLease(tx); err != nil || j.Share == "" {
		return err
	}
	ended, err := j.hasStep(tx, j.Step)
	if err != nil {
		return neo.AgainIfDeleted(err)
	}
	if ended { // this share comes too late
		return diag.ErrTakenOver
	}
	return exec(tx, named+"AND entry.kind = 'worker' AND entry.step = $share DELETE entry",
		params{"name": j.Name, "share": j.Share})
}

func (w *Workers) add(tx *neo.Tx, worker int) (err error) {
	entry := params{"token": w.token, "worker": worker, "number": w.numbers[worker]}
	if w.job != nil {
		entry["name"] = w.job.Name
		if w.job.Share != "" {
			entry["step"] = w.job.Share
		}
	}
	w.ids[worker], err = add(tx, "worker", entry)
	return err
}

// Once makes work take effect once, however often it is attempted.
func (w *Workers) Once(worker int, work func(*neo.Tx) error) func(*neo.Tx) error {
	const advance = byID + "AND entry.token = $token AND entry.worker = $worker SET entry.lock = $number " +
		"WITH entry, entry.number AS before SET entry.number = $number RETURN max(before)"
	if w == nil {
		return work
	}
	w.numbers[worker]++
	p := params{"token": w.token, "worker": worker, "number": w.numbers[worker]}
	return func(tx *neo.Tx) error {
		p["id"] = w.ids[worker]
		rows, err := tx.Rows(advance, p)
		if err != nil {
			return neo.AgainIfDeleted(err)
		}
		switch before := rows[0][0]; {
		case before == p["number"]:
			return nil // an earlier attempt was committed
		case before != nil:
		case w.job != nil:
			return diag.ErrTakenOver
		case tx.Unsure:
			return errors.New("the ledger that would tell has been deleted")
		default: // another client has deleted the entry, with nothing in doubt
			if err := w.add(tx, worker); err != nil {
				return err
			}
		}
		tx.Unsure = false
		tx.Counters = neo.Counters{}
		return work(tx)
	}
}

// Transactions counts the calls of Once.
func (w *Workers) Transactions() (count int64) {
	for i := 0; w != nil && i < len(w.numbers); i++ {
		count += w.numbers[i]
	}
	return count
}

// Remove deletes the entries.
func (w *Workers) Remove(ctx context.Context) error {
	if w == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := w.conn.WriteRows(ctx, anyEntry+"WHERE entry.token = $token DETACH DELETE entry", params{"token": w.token})
	return err
}
