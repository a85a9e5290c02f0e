package cdc

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// This file applies a batch in parts, where the server lacks the memory for it, or refuses some of it.
//
// A part has no position. It commits a ledger node with the fingerprints of its events instead, so that a later
// session passes over them, however its source cuts and orders the batches.

// part is what one transaction of the target's applies.
type part struct {
	change.Batch
	// last is set if it completes its batch, and so has the position.
	last bool
	// waitForMemory is set if it should wait for memory, which others may be using.
	waitForMemory bool
}

// smallBytes is the size of events that are hardly the cause if a server lacks memory.
const smallBytes = 1 << 20

const fingerprintBytes = 16

type fingerprint [fingerprintBytes]byte

func fingerprintOf(e *change.Event) fingerprint {
	fields := []any{e.Transaction, e.Time.UnixNano(), string(e.Op), e.Type, e.ID}
	if image := e.Latest(); image != nil && (e.Transaction == 0 || e.ID == "") {
		fields = append(fields, value.Tagged(image.Properties))
	}
	sum := sha256.Sum256(value.Append(nil, fields))
	return fingerprint(sum[:fingerprintBytes])
}

// readParts counts the events that are in the target, though its position is before them.
func (s *sink) readParts(ctx context.Context) error {
	return s.ledger.Parts(ctx, func() { s.ahead = nil }, s.remember)
}

func (s *sink) remember(packed []byte) {
	if s.ahead == nil {
		s.ahead = map[fingerprint]int{}
	}
	for ; len(packed) >= fingerprintBytes; packed = packed[fingerprintBytes:] {
		s.ahead[fingerprint(packed)]++
	}
}

// record notes a part in its own transaction, and gives the fingerprints.
func (s *sink) record(tx *neo.Tx, events []*change.Event) (packed []byte, err error) {
	for _, e := range events {
		own := fingerprintOf(e)
		packed = append(packed, own[:]...)
	}
	return packed, s.ledger.AddPart(tx, packed)
}

// pending leaves out the events that parts have applied.
func (s *sink) pending(events []*change.Event) []*change.Event {
	if len(s.ahead) == 0 {
		return events
	}
	met := map[fingerprint]int{}
	return lists.Keep(events, func(e *change.Event) bool {
		own := fingerprintOf(e)
		met[own]++
		return met[own] > s.ahead[own]
	})
}

// forget is for a batch whose position is stored. The parts go once no event of theirs can come again.
func (s *sink) forget(ctx context.Context, b *change.Batch) error {
	if s.ahead == nil {
		return nil
	}
	for _, e := range b.Events {
		own := fingerprintOf(e)
		s.ahead[own]--
		if s.ahead[own] <= 0 {
			delete(s.ahead, own)
		}
	}
	if len(s.ahead) > 0 && !b.CaughtUp {
		return nil
	}
	s.ahead = nil
	const most = 8
	for more := true; more; {
		err := s.Write(ctx, func(tx *neo.Tx) error {
			err := s.ledger.Checkpoint(tx, nil, ledger.Marker(s.marker))
			if err != nil {
				return err
			}
			err = s.ledger.DeleteParts(tx, most)
			more = tx.Counters.NodesDeleted == most
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func mayPassInParts(err error) bool { return refusesData(err) || neo.TooLarge(err) }

// applyAll tries the whole batch first. Its parts are real commits, since some constraints are checked only by one.
func (s *sink) applyAll(ctx context.Context, b *change.Batch) error {
	whole := part{Batch: *b, last: true}
	whole.Events = s.pending(b.Events)
	err := s.attempt(ctx, whole)
	if refusesData(err) { // a constraint may be new, or another sync may have just made the same node
		err = s.readCatalog(ctx)
		if err == nil {
			err = s.attempt(ctx, whole)
		}
	}
	if mayPassInParts(err) && len(whole.Events) > 0 {
		err = s.divide(ctx, b.Phase, transactions(&whole.Batch), err, s.cut)
		if err == nil {
			whole.Events = nil
			err = s.attempt(ctx, whole)
		}
	}
	if err != nil {
		return err
	}
	return s.forget(ctx, b)
}

// cutter applies events that are too large for one transaction, though they belong together.
type cutter func(ctx context.Context, phase change.Phase, events []*change.Event, failure error) error

// divide commits groups of events that have failed together, as many at a time as the server takes.
func (s *sink) divide(ctx context.Context, phase change.Phase, groups [][]*change.Event, err error, cut cutter) error {
	const regrowth = 8 // successes in a row, after which the parts double
	n, streak := len(groups), 0
	for {
		switch {
		case mayPassInParts(err) && n > 1:
			n = (n + 1) / 2
			streak = 0
		case refusesData(err):
			return refuse(groups[0], err)
		default:
			if neo.TooLarge(err) {
				err = cut(ctx, phase, groups[0], err)
			}
			groups = groups[n:]
			if err != nil || len(groups) == 0 {
				return err
			}
			streak++
			if streak == regrowth {
				n = 2 * n
				streak = 0
			}
			n = min(n, len(groups))
		}
		err = s.attempt(ctx, part{Batch: change.Batch{Phase: phase, Events: slices.Concat(groups[:n]...)}})
	}
}

func refuse(events []*change.Event, refusal error) change.Rejects {
	const advice = "if the source has dropped a constraint, drop that in the target too"
	return value.MapList(events, func(e *change.Event) change.Reject {
		return e.Reject("the target refuses its transaction: %v; %s", refusal, advice)
	})
}

// cut is the cutter of a source transaction.
func (s *sink) cut(ctx context.Context, phase change.Phase, events []*change.Event, failure error) error {
	if len(events) > 1 && graphscan.Size(events...) < smallBytes {
		failure = s.attempt(ctx, part{Batch: change.Batch{Phase: phase, Events: events}, waitForMemory: true})
		if refusesData(failure) {
			return refuse(events, failure)
		}
		if !neo.TooLarge(failure) {
			return failure
		}
	}
	if len(events) > 1 {
		s.warn(s.Address + " lacks the memory for one of the source's transactions, which is applied in parts")
	}
	return s.divide(ctx, phase, s.pieces(events), failure, s.cutCycle)
}

// cutCycle is the cutter of events that pass keys round. A replay allows for that, where markers find the entities.
func (s *sink) cutCycle(ctx context.Context, _ change.Phase, events []*change.Event, failure error) error {
	if len(events) == 1 || s.marker.Label == "" {
		return s.tooLarge(ctx, "", events, failure)
	}
	return s.divide(ctx, change.Replaying, slices.Collect(slices.Chunk(events, 1)), failure, s.tooLarge)
}

// tooLarge is the last cutter: it gives up. Its error hides the server's, so that no caller divides again.
func (s *sink) tooLarge(_ context.Context, _ change.Phase, events []*change.Event, failure error) error {
	why := failure.Error()
	// Others have taken the memory.
	if graphscan.Size(events...) < smallBytes && strings.Contains(why, "transaction.total.max") {
		return fmt.Errorf("%s is %w: %s", s.Address, change.ErrUnavailable, why)
	}
	what := events[0].String()
	if len(events) > 1 {
		what += " in an exchange of keys among " + value.Count(len(events), "change")
	}
	return fmt.Errorf("%s, and %s lacks the memory for that alone: give the server more: %s", what, s.Address, why)
}

// pieces orders a transaction's events so that what frees a key is before what takes it, and cuts wherever that holds.
// Only those that pass keys round stay together.
func (s *sink) pieces(events []*change.Event) (all [][]*change.Event) {
	events = ordered(slices.Clone(events))
	m := &model{indexed: s.unique}
	holders := map[string]*change.Event{}
	for _, e := range events {
		for _, key := range m.keys(e.Before, e.Type) {
			holders[key] = e
		}
	}
	needs := map[*change.Event][]*change.Event{}
	for _, e := range events {
		for _, key := range m.keys(e.After, e.Type) {
			if holder := holders[key]; holder != nil && holder != e {
				needs[e] = append(needs[e], holder)
			}
		}
	}
	sorted := make([]*change.Event, 0, len(events))
	places := map[*change.Event]int{}
	var visit func(*change.Event)
	visit = func(e *change.Event) {
		if _, met := places[e]; met {
			return
		}
		places[e] = -1
		for _, holder := range needs[e] {
			visit(holder)
		}
		places[e] = len(sorted)
		sorted = append(sorted, e)
	}
	for _, e := range events {
		visit(e)
	}
	start, reach := 0, 0
	for i, e := range sorted {
		for _, holder := range needs[e] {
			reach = max(reach, places[holder])
		}
		if reach <= i {
			all = append(all, sorted[start:i+1])
			start = i + 1
		}
	}
	return all
}
