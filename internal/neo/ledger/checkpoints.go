package ledger

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// CompletedSteps gives the report of each, by its path.
func (j *Job) CompletedSteps(ctx context.Context) (map[string]string, error) {
	rows, err := j.Conn.Rows(ctx, named+"AND entry.kind = 'step' RETURN entry.step, entry.report",
		params{"name": j.Name})
	reports := map[string]string{}
	for _, row := range rows {
		reports[fmt.Sprint(row[0])] = fmt.Sprint(row[1])
	}
	return reports, err
}

func (j *Job) hasStep(tx *neo.Tx, step string) (bool, error) {
	rows, err := tx.Rows(named+"AND entry.kind = 'step' AND entry.step = $step RETURN 1",
		params{"name": j.Name, "step": step})
	return len(rows) > 0, err
}

// CompleteStep records a step, in one transaction with any work. That takes effect once.
func (j *Job) CompleteStep(ctx context.Context, step, report string, work func(*neo.Tx) error) error {
	return j.asOwner(ctx, func(tx *neo.Tx) error {
		committed, err := j.hasStep(tx, step) // by an earlier attempt
		if err != nil || committed {
			return err
		}
		tx.Unsure = false
		if work != nil {
			if err := work(tx); err != nil {
				return err
			}
		}
		_, err = add(tx, "step", params{"name": j.Name, "step": step, "report": report})
		return err
	})
}

// HasBegun tells whether anything is recorded of a step whose path, with a dot after it, starts with the prefix.
func (j *Job) HasBegun(ctx context.Context, prefix string) (bool, error) {
	const first = named + "AND entry.kind IN ['batch', 'step'] AND entry.step + '.' STARTS WITH $prefix " +
		"RETURN 1 LIMIT 1"
	rows, err := j.Conn.Rows(ctx, first, params{"name": j.Name, "prefix": prefix})
	return len(rows) > 0, err
}

// HasBatches tells whether a step has committed rows, other than in shares.
func (j *Job) HasBatches(ctx context.Context, step string) (bool, error) {
	rows, err := j.Conn.Rows(ctx, named+"AND entry.kind = 'batch' AND entry.step = $step RETURN 1 LIMIT 1",
		params{"name": j.Name, "step": step})
	return len(rows) > 0, err
}

// Batch is the checkpoint of one transaction.
type Batch struct {
	Step  string
	Queue int
	// Places are those of its rows in the queue. Filtered are those that a statement has left out on purpose.
	Places, Filtered []int64
	Counters         neo.Counters
	Refs             Refs
	// Sums is set by a single write, whose table has no fingerprint.
	Sums *Sums
}

// Sums tells whether a table still has the rows that were committed.
type Sums struct {
	// Total adds up their checksums, each mixed with its row's number. Samples are the plain checksums of a few.
	Total   int64
	Samples []int64
	// Read is the length of the table.
	Read int64
}

// AddBatch adds a checkpoint to the batch's own transaction.
func (j *Job) AddBatch(tx *neo.Tx, b Batch) error {
	c := b.Counters
	entry := params{
		"name": j.Name, "step": b.Step, "queue": b.Queue, "places": packRuns(b.Places),
		"counts": []int{c.NodesCreated, c.NodesDeleted, c.RelationshipsCreated, c.RelationshipsDeleted},
	}
	b.Refs.addTo(entry)
	if b.Filtered != nil {
		entry["filtered"] = packRuns(b.Filtered)
	}
	if b.Sums != nil {
		entry["sum"] = b.Sums.Total
		entry["samples"] = b.Sums.Samples
		entry["read"] = b.Sums.Read
	}
	_, err := add(tx, Batches, entry)
	return err
}

// Committed adds up the checkpoints of a step.
type Committed struct {
	// Places is by queue.
	Places   map[int]*spill.Bits
	Filtered spill.Bits
	// Counts are the nodes created and deleted, and the relationships created and deleted.
	Counts [4]int64
}

// Committed reads the checkpoints of a step.
func (j *Job) Committed(ctx context.Context, step string) (c Committed, err error) {
	const batches = named + "AND entry.kind = 'batch' AND entry.step = $step " +
		"RETURN entry.queue, entry.places, entry.counts, entry.filtered"
	restart := func() { c = Committed{Places: map[int]*spill.Bits{}} }
	err = j.Conn.Stream(ctx, batches, params{"name": j.Name, "step": step}, restart, func(row []any) error {
		queue := int(row[0].(int64))
		if c.Places[queue] == nil {
			c.Places[queue] = &spill.Bits{}
		}
		unpackRuns(c.Places[queue], row[1].([]byte))
		if runs, ok := row[3].([]byte); ok {
			unpackRuns(&c.Filtered, runs)
		}
		for i := range c.Counts {
			c.Counts[i] += row[2].([]any)[i].(int64)
		}
		return nil
	})
	return c, err
}

// Summary adds up the checkpoints of a single write.
type Summary struct {
	// Fingerprint is empty if the write has completed.
	Fingerprint string
	Stopped     bool
	// Places holds the numbers of the committed rows, and Rows counts them.
	Places spill.Bits
	Rows   int64
	Sums
}

// Summary reads all the job's entries in one transaction.
func (j *Job) Summary(ctx context.Context) (s Summary, err error) {
	restart := func() { s = Summary{} }
	err = j.Conn.Stream(ctx, named+"RETURN properties(entry)", params{"name": j.Name}, restart, func(row []any) error {
		entry := row[0].(map[string]any)
		if entry["kind"] == "job" {
			s.Fingerprint = fmt.Sprint(entry["fingerprint"])
			s.Stopped = entry["stopped"] == true
		}
		samples, isBatch := entry["samples"].([]any)
		if !isBatch {
			return nil
		}
		s.Rows += unpackRuns(&s.Places, entry["places"].([]byte))
		s.Total += entry["sum"].(int64)
		s.Read = entry["read"].(int64)
		for _, sum := range samples {
			s.Samples = append(s.Samples, sum.(int64))
		}
		return nil
	})
	return s, err
}

// Matches is a part of one of a step's two lists of rows that were matched by content.
type Matches struct {
	// Kind is MatchedNodes or MatchedRelationships.
	Kind, Step string
	List       int
	Rows       []int64
	// Stamp, if set, runs in the same transaction, and gives the refs to keep.
	Stamp func(*neo.Tx) (Refs, error)
}

// AddMatches is safe to repeat.
func (j *Job) AddMatches(ctx context.Context, m Matches) error {
	entry := params{"name": j.Name, "step": m.Step, "queue": m.List, "places": packRuns(m.Rows)}
	return j.asOwner(ctx, func(tx *neo.Tx) error {
		if m.Stamp != nil {
			refs, err := m.Stamp(tx)
			if err != nil {
				return neo.AgainIfDeleted(err)
			}
			refs.addTo(entry)
		}
		_, err := add(tx, m.Kind, entry)
		return err
	})
}

// Matched reads the lists of a step.
func (j *Job) Matched(ctx context.Context, step string) (lists [2]spill.Bits, err error) {
	const matches = named + "AND entry.kind IN $kinds AND entry.step = $step RETURN entry.queue, entry.places"
	p := params{"name": j.Name, "kinds": []string{MatchedNodes, MatchedRelationships}, "step": step}
	err = j.Conn.Stream(ctx, matches, p, func() {}, func(row []any) error {
		unpackRuns(&lists[row[0].(int64)], row[1].([]byte))
		return nil
	})
	return lists, err
}

// DeleteMatches is for steps of relationships, whose matches leave no stamps.
func (j *Job) DeleteMatches(ctx context.Context, steps []string) error {
	return j.update(ctx, named+"AND entry.kind = $kind AND entry.step IN $steps DELETE entry",
		params{"name": j.Name, "kind": MatchedRelationships, "steps": steps})
}

// EachRef passes on all the job's refs. The name is valid only during the call.
func (j *Job) EachRef(tx *neo.Tx, fn func(Ref) error) error {
	err := tx.Each(named+"AND entry.refs IS NOT NULL RETURN entry.refs", params{"name": j.Name},
		func(row []any) error { return unpackRefs(row[0].([]byte), fn) })
	return neo.AgainIfDeleted(err)
}
