package ledger

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/neo"
)

// Forgotten is the fingerprint of a run whose entries are being deleted, which nothing can resume.
const Forgotten = "forgotten"

// Forget deletes the progress of the job. Its entry stays, with the history.
func (j *Job) Forget(ctx context.Context, history string) error {
	if err := j.Describe(ctx, Forgotten, history); err != nil {
		return err
	}
	return j.Purge(ctx, Batches, "step", MatchedNodes, MatchedRelationships)
}

// Purge deletes the job's entries of some kinds, and the stamps that they have left on nodes.
func (j *Job) Purge(ctx context.Context, kinds ...string) error {
	const ours = named + "AND entry.kind IN $kinds "
	const most = 1000
	p := params{"name": j.Name, "kinds": kinds, "most": most}
	stamped, err := j.Conn.Rows(ctx, ours+"AND entry.refs IS NOT NULL RETURN id(entry) AS id ORDER BY id", p)
	if len(stamped) > 0 && err == nil {
		err = j.unstampAll(ctx, stamped)
	}
	for more := true; more && err == nil; {
		err = j.asOwner(ctx, func(tx *neo.Tx) error {
			err := exec(tx, ours+"WITH entry LIMIT $most DETACH DELETE entry", p)
			more = tx.Counters.NodesDeleted == most
			return err
		})
	}
	return err
}

func (j *Job) unstampAll(ctx context.Context, entries [][]any) error {
	workers := j.Workers
	if workers == 0 {
		workers = j.Conn.Capacity(ctx).Workers
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, entry := range entries {
		group.Go(func() error {
			return j.Conn.Write(ctx, func(tx *neo.Tx) error {
				if err := j.unstamp(tx, entry[0]); err != nil {
					return neo.AgainIfDeleted(err)
				}
				return j.CheckLease(tx) // last, so that the workers wait for each other only to commit
			})
		})
		if j.Progress != nil {
			j.Progress(int64(i), int64(len(entries)))
		}
	}
	return group.Wait()
}

// unstamp takes the stamps of one batch off their nodes, and deletes its entry.
func (j *Job) unstamp(tx *neo.Tx, entry any) error {
	const ours = byID + "AND entry.name = $name AND entry.refs IS NOT NULL "
	const remove = "UNWIND range(0, $n - 1) AS i MATCH (n) WHERE id(n) = $ids[i] WITH i, n SKIP 0 " +
		"WHERE n." + neo.StampProperty + " = $stamps[i] REMOVE n." + neo.StampProperty
	p := params{"id": entry, "name": j.Name}
	rows, err := tx.Rows(ours+"RETURN entry.refs", p)
	if err != nil || len(rows) == 0 {
		return err
	}
	var ids, stamps []int64
	packed, _ := rows[0][0].([]byte)
	// What is damaged cannot be undone, and must not keep the rest from it.
	_ = unpackRefs(packed, func(ref Ref) error {
		ids = append(ids, ref.ID)
		stamps = append(stamps, ref.Stamp)
		return nil
	})
	if err := exec(tx, remove, params{"n": len(ids), "ids": ids, "stamps": stamps}); err != nil {
		return err
	}
	return exec(tx, ours+"DELETE entry", p)
}

// Cleanup stops some jobs, deletes all their entries, and names those that it found.
// With no names it does so for every job, and for single writes.
func Cleanup(ctx context.Context, conn *neo.Conn, names ...string) (found []string, _ error) {
	const all = anyEntry + "WHERE entry.name IS NOT NULL RETURN DISTINCT entry.name AS name ORDER BY name"
	rows, err := conn.Rows(ctx, all, nil)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		job := &Job{Conn: conn, Name: fmt.Sprint(row[0])}
		if len(names) > 0 && !slices.Contains(names, job.Name) {
			continue
		}
		found = append(found, job.Name)
		if err := job.remove(ctx); err != nil {
			return found, err
		}
	}
	if len(names) == 0 {
		const unnamed = anyEntry + "WHERE entry.name IS NULL AND entry.kind = 'worker' "
		_, err = conn.WriteRows(ctx, unnamed+"DETACH DELETE entry", nil)
	}
	return found, err
}

// remove deletes the job's own entry last, so that a cleanup which is cut short leaves a run that cannot be resumed.
func (j *Job) remove(ctx context.Context) error {
	_, err := j.Conn.WriteRows(ctx, jobEntry+"SET entry.owner = '', entry.fingerprint = $forgotten",
		params{"name": j.Name, "forgotten": Forgotten})
	progress := []string{Batches, "step", MatchedNodes, MatchedRelationships, "watermark"}
	for _, kinds := range [][]string{{"worker"}, progress, {"job"}} {
		if err == nil {
			err = j.Purge(ctx, kinds...)
		}
	}
	return err
}
