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
	if b.held, b.size = append(b.held, e), b.size+Size(e); len(b.held) < b.Events && b.size < b.Bytes {
		return nil
	}
	return b.Flush()
}

// Flush hands over the rest, if there is any.
func (b *Batcher) Flush() error {
	events := b.held
	if b.held, b.size = nil, 0; len(events) == 0 {
		return nil
	}
	return b.Take(events)
}
