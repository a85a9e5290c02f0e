package cdc

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file drains the outbox. It is a queue: a transaction may show after one with a later clock,
// which a cursor would skip.

// transaction is the clock and the random number that a transaction's rows share.
type transaction [2]int64

type outbox struct {
	*follower
	// state is the capture node as this session has found it.
	state map[string]any
	// running is set if the trigger was there before this session.
	running bool
	page    *graphscan.Pager
	moves   *moves
	probed  time.Time
	// stuck is a transaction that has lacked rows since a time.
	stuck transaction
	since time.Time
}

// auditInterval is how often a run makes sure that the trigger has missed nothing.
var auditInterval = 5 * time.Second

// reset gives the outbox a new id, and empties it of what a scan from now on will see.
func (o *outbox) reset(ctx context.Context) error {
	id := rand.Text()
	rows, err := o.own("outbox").WriteRows(ctx, matchCapture+"WHERE capture.owner = $owner "+
		"SET capture += {id: $id, broken: null, pruned: 0} RETURN 1", map[string]any{"owner": o.lease.Owner, "id": id})
	if err == nil && len(rows) == 0 {
		err = errTakenOver
	}
	o.Outbox = id
	o.Batch = 0
	o.Pruned = 0
	o.Applied = nil
	o.Moves = nil
	o.page = nil
	o.probed = time.Time{}
	if err == nil {
		err = o.explainStop(o.startAudits(ctx))
	}
	var last int64
	if err == nil {
		last, err = o.last(ctx)
	}
	for err == nil {
		rows, err = o.Rows(ctx, matchRows+"WHERE 0 <= row._seq <= $last WITH row LIMIT 100000 "+
			"RETURN DISTINCT row._seq, row._tx LIMIT 5000", map[string]any{"last": last})
		if err != nil || len(rows) == 0 {
			break
		}
		old := value.MapList(rows, func(row []any) transaction { return transaction{integer(row[0]), integer(row[1])} })
		_, err = o.probe(ctx)
		if err == nil { // one that was half committed is whole now
			err = o.prune(ctx, 0, old)
		}
	}
	return err
}

// last gives the latest clock in the outbox, or -1. All that its transaction depends on has
// committed before a later read.
func (o *outbox) last(ctx context.Context) (int64, error) {
	rows, err := o.Rows(ctx, "CALL { "+matchRows+"WHERE row._seq >= 0 WITH row._seq AS seq ORDER BY seq DESC LIMIT 1 "+
		"RETURN coalesce(max(seq), -1) AS last } OPTIONAL "+matchCapture+"RETURN last, properties(capture)", nil)
	if err != nil {
		return 0, neo.AgainIfDeleted(err)
	}
	return integer(rows[0][0]), o.check(object(rows[0][1]))
}

// watch makes sure that the trigger has run, and knows the keys.
func (o *outbox) watch(ctx context.Context) error {
	err := o.updateCapture(ctx, "WHERE capture.keys <> $keys SET capture.keys = $keys, "+countOwn,
		map[string]any{"keys": o.rules.keyProperties})
	if err != nil {
		return err
	}
	_, err = o.last(ctx) // the audit is the owner's, and needs a whole outbox
	if err != nil {
		return err
	}
	err = o.checkRestart(ctx)
	if err != nil {
		return err
	}
	err = o.audit(ctx)
	o.probed = time.Now()
	return o.explainStop(err)
}

func (o *outbox) next(ctx context.Context) (*change.Batch, error) {
	if o.page == nil {
		o.page = graphscan.NewPager(o.BatchSize)
		o.moves = restoreMoves(o.Moves)
	}
	due := time.Since(o.probed) > auditInterval
	if !due && o.Step == replaying { // the replay must not end before a commit that the copy has seen a part of
		heard, err := o.probe(ctx)
		if err != nil {
			return nil, err
		}
		due = !heard
	}
	if due {
		if err := o.watch(ctx); err != nil {
			return nil, err
		}
	}
	last, err := o.last(ctx)
	if err != nil || last < 0 {
		return &change.Batch{CaughtUp: true}, err
	}
	pending := value.MapList(o.Applied, func(t transaction) int64 { return t[1] })
	most := o.page.Rows
	groups, read, err := o.groups(ctx, "WHERE 0 <= row._seq <= $last AND NOT row._tx IN $pending WITH row "+
		"ORDER BY row._seq LIMIT $most RETURN collect(properties(row))",
		map[string]any{"last": last, "pending": pending, "most": most})
	if err == nil && len(groups) > 0 && !groups[0].whole() {
		groups, err = o.finish(ctx, groups[0])
		read = most
	}
	if err != nil {
		return nil, err
	}
	b := &change.Batch{CaughtUp: read < most}
	var taken []transaction
	for _, g := range groups {
		if !g.whole() {
			b.CaughtUp = false
			break
		}
		b.Events = append(b.Events, ordered(g.events)...)
		taken = append(taken, g.id)
	}
	for _, e := range b.Events {
		o.moves.correctEnds(e, o.rules.keyProperties)
	}
	o.page.Learn(b.Events)
	if len(taken) > 0 {
		o.Batch++
		o.Applied = slices.Concat(o.Applied, taken)
		o.Moves = o.moves.save()
		number := o.Batch
		b.Done = func(ctx context.Context) error { return o.classify(o.prune(ctx, number, taken)) }
	}
	return b, nil
}

// finish reads one transaction, which is larger than a page, or still being committed, or damaged.
func (o *outbox) finish(ctx context.Context, part *group) ([]*group, error) {
	if part.total > limit.Events {
		return nil, fmt.Errorf("a transaction of %s has changed %s, and the limit is %s: %s", o.Address,
			value.Count(part.total, "element"), value.Count(limit.Events, ""), o.repairAdvice())
	}
	overdue := o.stuck == part.id && time.Since(o.since) > 2*time.Second
	if overdue {
		if err := o.watch(ctx); err != nil {
			return nil, err
		}
	} else if o.stuck != part.id {
		o.stuck = part.id
		o.since = time.Now()
	}
	groups, _, err := o.groups(ctx, "WHERE row._seq = $seq AND row._tx = $tx RETURN [properties(row)]",
		map[string]any{"seq": part.id[0], "tx": part.id[1]})
	if err == nil && overdue && (len(groups) == 0 || !groups[0].whole()) {
		return nil, o.lost(whyWiped)
	}
	return groups, err
}

// prune deletes the rows of some transactions, and notes the number of their batch.
func (o *outbox) prune(ctx context.Context, number int64, all []transaction) (err error) {
	const most = 20_000
	pairs := value.MapList(all, func(t transaction) []int64 { return t[:] })
	for more := true; more && err == nil; {
		err = o.own("outbox").Write(ctx, func(tx *neo.Tx) error {
			if err := o.hold(tx, number); err != nil {
				return err
			}
			_, err := tx.Rows("UNWIND $pairs AS pair "+matchRows+"WHERE row._seq = pair[0] AND row._tx = pair[1] "+
				"WITH row LIMIT $most WITH row, "+rowShare+" AS share DETACH DELETE row WITH sum(share) AS pruned "+
				matchCapture+"SET capture.accounted = capture.accounted + pruned",
				map[string]any{"pairs": pairs, "most": most})
			more = tx.Counters.NodesDeleted == most
			return neo.AgainIfDeleted(err)
		})
	}
	if err == nil && len(all) <= len(o.Applied) && slices.Equal(o.Applied[:len(all)], all) {
		o.Pruned = number
		o.Applied = o.Applied[len(all):]
	}
	return err
}
