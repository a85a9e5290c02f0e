package testsync

import (
	"context"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Memory is a source that gives one batch, and a sink that keeps what it gets.
type Memory struct {
	Events   []*change.Event
	Position string
}

// Name is as in change.Source.
func (*Memory) Name() string { return "memory" }

// Follow gives the events, unless the sink has them.
func (m *Memory) Follow(_ context.Context, session *change.Session) error {
	b := &change.Batch{Position: m.Position, Phase: change.Following, CaughtUp: true}
	if session.Position != m.Position {
		b.Events = m.Events
	}
	return session.Deliver(b)
}

// Open is as in change.Sink.
func (m *Memory) Open(context.Context, *change.Session) (string, error) { return m.Position, nil }

// Apply is as in change.Sink.
func (m *Memory) Apply(_ context.Context, b *change.Batch) error {
	m.Events = append(m.Events, b.Events...)
	m.Position = b.Position
	return nil
}

// Lines spells the events, but for their ids and times.
func (m *Memory) Lines() (lines []string) {
	for _, e := range m.Events {
		line := fmt.Sprint(e.Op, " ", e.Type)
		for _, image := range []*change.Image{e.Before, e.After} {
			if image != nil {
				line += fmt.Sprint(" ", image.Labels, value.Tagged(image.Properties))
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// Ports gives a batch that creates two nodes and a relationship between them.
func Ports() *Memory {
	port := func(id string, properties map[string]any) *change.Event {
		return &change.Event{
			Op: change.Created, ID: id, After: &change.Image{Labels: []string{"Port"}, Properties: properties},
		}
	}
	end := change.Image{Labels: []string{"Port"}}
	m := &Memory{Position: "first", Events: []*change.Event{
		port("1", map[string]any{"name": "Alder", "founded": schema.Date(9000)}),
		port("2", map[string]any{"name": "Brisk", "depth": 7.0}),
		{
			Op:     change.Created,
			ID:     "1",
			Type:   "FERRY",
			Source: change.End{ID: "1", Image: end},
			Target: change.End{ID: "2", Image: end},
			After:  &change.Image{Properties: map[string]any{"n": int64(1)}},
		},
	}}
	for _, e := range m.Events {
		e.Transaction = 1
		e.Time = time.Unix(1_700_000_000, 0)
	}
	return m
}

// Renaming gives the batch after that, which updates the first node.
func Renaming() *Memory {
	before := Ports().Events[0].After
	after := &change.Image{
		Labels: before.Labels, Properties: map[string]any{"name": "Elder", "founded": schema.Date(9000)},
	}
	return &Memory{
		Position: "second",
		Events: []*change.Event{
			{
				Op:          change.Updated,
				ID:          "1",
				Before:      before,
				After:       after,
				Transaction: 2,
				Time:        time.Unix(1_700_000_001, 0),
			},
		},
	}
}
