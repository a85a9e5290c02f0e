package search

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file makes a change.Sink.
//
// An event's version is its time in microseconds, or one more than the last, if that is later. So a replay gives each
// event the version that it had before, whatever the batches, and no clock that is wrong can put two out of order.

// follower is the state of a sync.
type follower struct {
	writer *writer
	// source is its name.
	source string
	// unsure is set until it has passed all that an earlier session may have written.
	unsure bool
	// ahead has the documents that have refused a write since then. If they are an earlier
	// session's, a later event catches up with each.
	ahead map[ref]bool
	// earlier has the indices of each rule, as of the session's start.
	earlier map[*rule][]string
	// copied has the documents of the copy, while that lasts.
	copied *duplicates
	// held is the batch that has been written but for its rejects.
	held *heldBatch
	// warned are the kinds of drift that the user knows of.
	warned []string
}

// mostAhead is far more than the one batch that an earlier session may have written past its position.
const mostAhead = 1 << 18

type heldBatch struct {
	position string
	good     []*change.Event
	sequence int64
}

// Name is as in change.Sink.
func (s *Sink) Name() string {
	return strings.TrimSuffix(s.client.address+" job "+s.client.job, " job ")
}

// Open is as in change.Sink.
func (s *Sink) Open(ctx context.Context, session *change.Session) (position string, err error) {
	// change.Sync waits out anything longer, and tells of it.
	const retryTime = 3 * time.Second
	s.client.retryTime = retryTime
	if s.graph.Conn != nil {
		s.graph.Conn = s.graph.With(func(settings *neo.Settings) { settings.RetryTime = retryTime })
	}
	s.warnings.follow(session.Warn)
	if s.earlier, _, err = s.indicesWritten(ctx, session.Source); err != nil {
		return "", err
	}
	r := s.client.newRecord("sync", session.Source)
	found, err := r.fetch(ctx)
	if s.writer != nil {
		r.Owner = s.writer.record.Owner
	}
	switch owner := r.Owner; {
	case err != nil:
		return "", err
	case s.writer != nil && (found == nil || found.Owner != owner):
		return "", errTakenOver
	case found != nil && found.Position != "" && found.Mapping != s.mapping.fingerprint && !session.Repair &&
		!session.NoCopy:
		return "", fmt.Errorf("%s has followed this source by another mapping: add %s to mend the documents, "+
			"or %s to go on as they are; for a second set of indices, end the URL with ?job=NAME",
			s.Name(), diag.Repair, diag.NoCopy)
	case found != nil:
		r.state = *found
		r.Owner = owner
	}
	if r.Ahead != "" && s.writer == nil {
		s.warnOnce("ahead", "the last run has left the document "+value.Printable(r.Ahead)+
			" with a later version than a change of its entity, so it may be stale")
	}
	if !session.Repair { // a repair has the new mapping once it has a position that says so
		r.Mapping = s.mapping.fingerprint
	}
	if err := r.save(ctx); err != nil {
		return "", err
	}
	s.writer = s.newWriter(r)
	s.source = session.Source
	s.unsure = r.Busy
	s.held = nil
	s.writer.fresh = r.Position == "" && !session.NoCopy && !session.Repair
	s.copied.close()
	s.copied = nil
	return r.Position, nil
}

// Apply is as in change.Sink. Where some events are bad, it has written the others' documents, but not the position.
func (s *Sink) Apply(ctx context.Context, b *change.Batch) error {
	r, held := s.writer.record, s.held
	s.held = nil
	if held == nil || held.position != b.Position || !slices.Equal(held.good, b.Events) {
		p, err := s.write(ctx, b)
		if err != nil {
			return err
		}
		held = &heldBatch{position: b.Position, sequence: p.sequence}
		if len(p.bad.events) > 0 {
			held.good = lists.Keep(b.Events, func(e *change.Event) bool { return p.bad.reasons[e] == nil })
			s.held = held
			return p.bad.rejects(s.mapping)
		}
	}
	r.Ahead = ""
	for document := range s.ahead { // any one will do
		r.Ahead = document.String()
		break
	}
	if b.CaughtUp {
		if r.Ahead != "" {
			s.warnOfLater(r.Ahead)
		}
		r.Busy = false
		r.Ahead = ""
		s.unsure = false
		clear(s.ahead)
	}
	r.Position = b.Position
	r.Sequence = held.sequence
	r.Mapping = s.mapping.fingerprint
	return r.save(ctx)
}

func (s *Sink) write(ctx context.Context, b *change.Batch) (*plan, error) {
	r := s.writer.record
	p := &plan{Sink: s, sequence: r.Sequence}
	if b.Phase != change.Copying {
		s.writer.fresh = false
		if err := s.endCopy(); err != nil {
			return nil, err
		}
	}
	if len(b.Events) > 0 && !r.Busy { // this also stops a run that another has replaced
		r.Busy = true
		if err := r.save(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.write(ctx, b.Events, b.Phase); err != nil {
		return nil, err
	}
	return p, p.refreshAround(ctx, b.Events)
}

func (s *Sink) endCopy() error {
	copied := s.copied
	s.copied = nil
	if copied == nil {
		return nil
	}
	defer copied.close()
	told := false
	return copied.each(func(_ ref, lost *change.Event, reason string) error {
		if !told {
			s.warnings.add(fmt.Sprintf("in the copy, %s, but %s; unless that key has just moved, "+
				"verify names all such entities", lost, reason))
		}
		told = true
		return nil
	})
}
