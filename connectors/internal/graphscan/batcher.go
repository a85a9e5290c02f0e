package graphscan

import "github.com/cypherframe/cypherframe/change"

// Batcher gathers events, and hands them to Take whenever there are so many, or so many bytes of them.
type Batcher struct {
	Events, Bytes int
	Take          func([]*change.Event) error

	held []*change.Event
	size int
}

// Add may call Take.
func (b *Batcher) Add(e *change.Event) error {
	b.held = append(b.held, e)
	b.size += Size(e)
	if len(b.held) < b.Events && b.size < b.Bytes {
		return nil
	}
	return b.Flush()
}

// Flush hands over the rest, if there is any.
func (b *Batcher) Flush() error {
	events := b.held
	b.held = nil
	b.size = 0
	if len(events) == 0 {
		return nil
	}
	return b.Take(events)
}
