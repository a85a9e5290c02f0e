package write

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file keeps a job's place in the ledger, which one run at a time may own.

// Status is as in graph.Target.
func (d database) Status(ctx context.Context, job string) (graph.Status, error) {
	status := graph.Status{Watermarks: map[string]string{}}
	// The server keeps each of these counts.
	rows, err := d.conn.Rows(ctx, "CALL { MATCH (n) RETURN count(n) AS nodes } CALL { "+anyEntry+"RETURN count(entry) AS ours } "+
		"CALL { MATCH ()-[r]->() RETURN count(r) AS relationships } RETURN nodes - ours, relationships", nil)
	if err != nil {
		return status, err
	}
	status.HasData, status.Summary = rows[0][0] != int64(0), fmt.Sprintf("%d nodes, %d relationships", rows[0]...)
	rows, err = d.conn.Rows(ctx, anyEntry+"WHERE entry.name = $name AND entry.kind IN ['job', 'watermark'] RETURN properties(entry)", map[string]any{"name": job})
	for _, row := range rows {
		entry := row[0].(map[string]any)
		if entry["version"] != int64(neo.LedgerVersion) {
			return status, limit.Newer(fmt.Sprintf("the ledger of job %q", job), entry["version"], neo.LedgerVersion)
		}
		if entry["kind"] == "job" {
			status.Unfinished, status.Stopped = fmt.Sprint(entry["fingerprint"]), entry["stopped"] == true
		} else {
			status.Watermarks[fmt.Sprint(entry["table"])] = fmt.Sprint(entry["value"])
		}
	}
	return status, err
}

var errRace = errors.New("another run of this job has started at the same time")

// claim makes this run the job's owner. Once it returns, no transaction of an earlier run can commit.
func (l *load) claim(ctx context.Context) error {
	l.owner = rand.Text()
	params := map[string]any{"name": l.Name, "owner": l.owner, "earlier": l.Unfinished}
	var had bool
	err := l.conn.Write(ctx, func(tx *neo.Tx) error {
		rows, err := tx.Rows(anyEntry+"WHERE entry.name = $name AND entry.kind = 'job' AND entry.fingerprint = $earlier "+
			"SET entry.owner = $owner, entry.stopped = false RETURN id(entry)", params)
		if had = len(rows) > 0; err != nil || !had {
			return neo.AgainIfDeleted(err)
		}
		l.entry = rows[0][0].(int64)
		return l.dismiss(tx)
	})
	switch {
	case err != nil:
		return err
	case had != (l.Unfinished != ""):
		return errRace
	case l.Resume:
		return nil
	case had:
		return l.forget(ctx)
	}
	return l.begin(ctx)
}

// forgotten is the fingerprint of a run whose entries are being deleted, which nothing can resume.
const forgotten = "forgotten"

func (l *load) forget(ctx context.Context) error {
	if err := l.setFingerprint(ctx, forgotten); err != nil {
		return err
	}
	if err := l.purge(ctx, "batch", "step", matchedNodes, matchedLinks); err != nil {
		return err
	}
	return l.setFingerprint(ctx, l.Fingerprint)
}

func (l *load) setFingerprint(ctx context.Context, fingerprint string) error {
	return l.owned(ctx, entryByID+"SET entry.fingerprint = $fingerprint, entry.history = $history",
		map[string]any{"id": l.entry, "fingerprint": fingerprint, "history": l.history.String()})
}

// begin commits its claim and then looks for another. Of two runs, at least one sees the other, and yields.
func (l *load) begin(ctx context.Context) error {
	const ours = anyEntry + "WHERE entry.name = $name AND entry.kind = 'job' "
	params := map[string]any{"name": l.Name, "owner": l.owner}
	withdraw := func(tx *neo.Tx) error {
		_, err := tx.Rows(ours+"AND entry.owner = $owner DELETE entry", params)
		return err
	}
	err := l.conn.Write(ctx, func(tx *neo.Tx) (err error) {
		if err = withdraw(tx); err == nil { // the claim of an attempt that went unanswered
			l.entry, err = addEntry(tx, "job", map[string]any{
				"name": l.Name, "owner": l.owner, "fingerprint": l.Fingerprint, "history": l.history.String(),
			})
		}
		return err
	})
	if err != nil {
		return err
	}
	var yields error
	err = l.conn.Write(ctx, func(tx *neo.Tx) error { // a reader may lag
		rows, err := tx.Rows(anyEntry+"WHERE entry.kind = 'job' AND entry.owner <> $owner "+
			"RETURN entry.name, entry.history", params)
		for _, row := range rows {
			yields = cmp.Or(yields, l.clash(row[0], row[1]))
		}
		if yields != nil {
			return withdraw(tx)
		}
		return neo.AgainIfDeleted(err)
	})
	return cmp.Or(yields, err)
}

// hold locks the job for a transaction, and fails unless this run owns it. A cleanup, which has no owner, needs no lock.
func (l *load) hold(tx *neo.Tx) error {
	if l.owner == "" {
		return nil
	}
	rows, err := tx.Rows(entryByID+"AND entry.name = $name AND entry.kind = 'job' SET entry.lock = $lock WITH entry RETURN entry.owner",
		map[string]any{"id": l.entry, "name": l.Name, "lock": rand.Text()})
	if err == nil && (len(rows) == 0 || rows[0][0] != l.owner) {
		return graph.ErrTakenOver
	}
	return neo.AgainIfDeleted(err)
}

// owned runs a statement that is safe to repeat, as the job's owner.
func (l *load) owned(ctx context.Context, cypher string, params map[string]any) error {
	return l.conn.Write(ctx, func(tx *neo.Tx) (err error) {
		if err = l.hold(tx); err == nil {
			_, err = tx.Rows(cypher, params)
		}
		return err
	})
}

// purge deletes the job's entries of some kinds, and the stamps that they have left on nodes.
func (l *load) purge(ctx context.Context, kinds ...string) error {
	const ours = anyEntry + "WHERE entry.name = $name AND entry.kind IN $kinds "
	params := map[string]any{"name": l.Name, "kinds": kinds}
	stamped, err := l.conn.Rows(ctx, ours+"AND entry.refs IS NOT NULL RETURN id(entry) AS id ORDER BY id", params)
	if err != nil {
		return err
	}
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(l.writers(ctx))
	for i, entry := range stamped {
		group.Go(func() error {
			return l.conn.Write(inner, func(tx *neo.Tx) error {
				if err := unstamp(tx, l.Name, entry[0]); err != nil {
					return neo.AgainIfDeleted(err)
				}
				return l.hold(tx) // last, so that the workers wait for each other only to commit
			})
		})
		l.progress("tidying up", int64(i), int64(len(stamped)))
	}
	err = group.Wait()
	for more := true; more && err == nil; {
		err = l.conn.Write(ctx, func(tx *neo.Tx) error {
			if err := l.hold(tx); err != nil {
				return err
			}
			_, err := tx.Rows(ours+"WITH entry LIMIT 1000 DETACH DELETE entry", params)
			more = tx.Counters.NodesDeleted == 1000
			return neo.AgainIfDeleted(err)
		})
	}
	return err
}

// complete trades the job's last entries for its watermarks, in one transaction.
func (l *load) complete(ctx context.Context, watermarks map[string]string) error {
	return l.conn.Write(ctx, func(tx *neo.Tx) error {
		if err := l.hold(tx); errors.Is(err, graph.ErrTakenOver) && tx.Unsure {
			return nil // by the attempt that went unanswered
		} else if err != nil {
			return err
		}
		_, err := tx.Rows(anyEntry+"WHERE entry.name = $name DETACH DELETE entry", map[string]any{"name": l.Name})
		for table, mark := range watermarks {
			if err == nil {
				_, err = addEntry(tx, "watermark", map[string]any{"name": l.Name, "table": table, "value": mark})
			}
		}
		return err
	})
}

// leave notes that the run has ended, if the server is there to be told.
func (l *load) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = l.owned(ctx, entryByID+"SET entry.stopped = true", map[string]any{"id": l.entry}) // without it, the run counts as killed
}

// Cleanup deletes what jobs have left in a database: checkpoints, watermarks, and the
// stamps on the nodes of an unfinished copy. It stops any of them that is running.
// With no names it does so for every job, and for single writes. It gives the jobs that it found.
func Cleanup(ctx context.Context, db *bolt.DB, jobs ...string) (found []string, err error) {
	conn := (*neo.Conn)(db)
	rows, err := conn.Rows(ctx, anyEntry+"WHERE entry.name IS NOT NULL RETURN DISTINCT entry.name AS name ORDER BY name", nil)
	for _, row := range rows {
		if name := fmt.Sprint(row[0]); err == nil && (len(jobs) == 0 || slices.Contains(jobs, name)) {
			l := &load{conn: conn, Job: &graph.Job{Name: name}}
			// The job's entry goes last: a cleanup that is cut short leaves a run that cannot be resumed.
			err = conn.Write(ctx, func(tx *neo.Tx) error {
				_, err := tx.Rows(anyEntry+"WHERE entry.name = $name AND entry.kind = 'job' SET entry.owner = '', entry.fingerprint = $forgotten",
					map[string]any{"name": name, "forgotten": forgotten})
				return neo.AgainIfDeleted(err)
			})
			for _, kinds := range [][]string{{"worker"}, {"batch", "step", matchedNodes, matchedLinks, "watermark"}, {"job"}} {
				if err == nil {
					err = l.purge(ctx, kinds...)
				}
			}
			found = append(found, name)
		}
	}
	if err != nil || len(jobs) > 0 {
		return found, err
	}
	return found, conn.Write(ctx, func(tx *neo.Tx) error {
		_, err := tx.Rows(anyEntry+"WHERE entry.name IS NULL AND entry.kind = 'worker' DETACH DELETE entry", nil)
		return neo.AgainIfDeleted(err)
	})
}
