package cdc

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file sends a sink the whole graph, or the events that would make it the same as the graph.

// sendAll sends the events of a copy or a comparison, in batches.
func (f *follower) sendAll(ctx context.Context, produce func(context.Context, graphscan.Emit) error) error {
	from := func(emit graphscan.Emit) error { return produce(ctx, emit) }
	return graphscan.InBatches(from, f.BatchSize, graphscan.BatchBytes, func(events []*change.Event) error {
		now := time.Now()
		for _, e := range events {
			e.Keys = f.rules.keys
			e.Time = now
		}
		return f.send(&change.Batch{Events: events})
	})
}

func (f *follower) scan() graphscan.Graph {
	g := f.Graph
	g.EndProperties = f.rules.keyProperties
	return g
}

// copyGraph can go on from any place, since the replay covers what has changed behind it.
func (f *follower) copyGraph(ctx context.Context, emit graphscan.Emit) error {
	return f.scan().Each(ctx, f.After, func(e *change.Event) error {
		f.After = graphscan.PlaceOf(e)
		return emit(e)
	})
}

// comparison walks the source, and what the sink holds, in one order.
type comparison struct {
	*follower
	emit graphscan.Emit
	next spill.Next
	// key and held are the sink's next entity, or nil after the last.
	key  []byte
	held *change.Event
	// gone holds the nodes to delete. They go last, since some sinks want their relationships deleted first.
	gone *spill.Sorter
}

// askDiffer lets the sink find the differences.
func (f *follower) askDiffer(ctx context.Context, emit graphscan.Emit) error {
	var own error
	err := f.session.Differ.Differences(ctx, func(each graphscan.Emit) error {
		own = f.scan().Each(ctx, nil, func(e *change.Event) error {
			if err := each(e); err != nil {
				return peerError{err}
			}
			return nil
		})
		return own
	}, emit)
	if own == nil && err != nil {
		return peerError{err}
	}
	return own
}

const sortBytes = 32 << 20

func (f *follower) compare(ctx context.Context, emit graphscan.Emit) error {
	if f.session.Differ != nil {
		return f.askDiffer(ctx, emit)
	}
	held := spill.NewSorter(f.Graph.WorkDir, sortBytes)
	c := &comparison{follower: f, emit: emit, gone: spill.NewSorter(f.Graph.WorkDir, sortBytes/4)}
	defer func() { _, _ = held.Close(), c.gone.Close() }() // scratch space
	err := f.session.Scanner.Scan(ctx, func(e *change.Event) error { return held.Add(orderOf(e), pack(e)) })
	if err != nil {
		return peerError{err}
	}
	c.next, err = held.Sorted()
	if err == nil {
		err = c.advance()
	}
	if err == nil {
		err = f.scan().Each(ctx, nil, c.reconcile)
	}
	if err == nil {
		_, err = c.skipTo([]byte{2})
	}
	if err != nil {
		return err
	}
	return c.gone.Each(func(_, packed value.Reader) error { return emit(deletion(unpack(packed))) })
}

// orderOf sorts ids that are numbers as a scan does.
func orderOf(e *change.Event) []byte {
	return append([]byte{byte(min(len(e.Type), 1)), byte(min(len(e.ID), 255))}, e.ID...)
}

func (c *comparison) advance() error {
	key, packed, err := c.next()
	c.key = key
	c.held = nil
	if err == io.EOF { //nolint:errorlint // a cut file wraps it
		return nil
	}
	if err == nil {
		c.held = unpack(packed)
	}
	return err
}

// skipTo deletes all that the sink holds before a key, and gives what it holds at it.
func (c *comparison) skipTo(key []byte) (found *change.Event, err error) {
	for err == nil && c.held != nil && bytes.Compare(c.key, key) <= 0 {
		own := c.key
		for found = nil; err == nil && c.held != nil && bytes.Equal(c.key, own); {
			// Two relationships may have one id, in a sink that has drifted or was stopped in a replay.
			if found != nil && found.Type != "" && c.held.Op == change.Created {
				err = c.emit(deletion(found))
			}
			if found == nil || !c.held.Partial && (c.held.Op != change.Deleted || sameEnds(found, c.held)) {
				found = c.held
			}
			if found.Op == change.Deleted {
				found = nil
			}
			if err == nil {
				err = c.advance()
			}
		}
		switch {
		case err != nil || found == nil || bytes.Equal(own, key):
			continue
		case found.Type == "":
			err = c.gone.Add(nil, pack(found))
		default:
			err = c.emit(deletion(found))
		}
		found = nil
	}
	return found, err
}

func sameEnds(a, b *change.Event) bool {
	return a.Type == b.Type && a.Source.ID == b.Source.ID && a.Target.ID == b.Target.ID
}

// reconcile sends what makes the sink hold an entity of the source's.
func (c *comparison) reconcile(e *change.Event) error {
	held, err := c.skipTo(orderOf(e))
	switch {
	case err != nil:
		return err
	case held == nil:
	case !sameEnds(held, e): // its id has been used again
		if err := c.emit(deletion(held)); err != nil {
			return err
		}
	case sameImage(held.After, c.session.Scanner.Plain(e.After)):
		return nil
	default:
		e.Op = change.Updated
		e.Before = held.After
	}
	return c.emit(e)
}

func deletion(held *change.Event) *change.Event {
	held.Op = change.Deleted
	held.Before = held.After
	held.After = nil
	return held
}

func sameImage(a, b *change.Image) bool {
	return slices.Equal(lists.Sorted(a.Labels), lists.Sorted(b.Labels)) &&
		value.Same(a.Properties, b.Properties)
}

func pack(e *change.Event) []byte {
	fields := []any{string(e.Op), e.Type, e.ID, e.Source.ID, e.Target.ID}
	for _, image := range []*change.Image{e.Latest(), &e.Source.Image, &e.Target.Image} {
		fields = append(fields, value.Strings(image.Labels), image.Properties)
	}
	return value.Append(nil, append(fields, e.Partial))
}

func unpack(packed value.Reader) *change.Event {
	fields := packed.Next().([]any)
	image := func(at int) change.Image {
		return change.Image{Labels: neo.Strings(fields[at]), Properties: object(fields[at+1])}
	}
	return &change.Event{
		Op:      change.Op(text(fields[0])),
		Type:    text(fields[1]),
		ID:      text(fields[2]),
		After:   new(image(5)),
		Partial: fields[11] == true,
		Source:  change.End{ID: text(fields[3]), Image: image(7)},
		Target:  change.End{ID: text(fields[4]), Image: image(9)},
	}
}
