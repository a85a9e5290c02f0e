package graphscan

import "github.com/cypherframe/cypherframe/change"

// Scan gives events to emit, until that fails.
type Scan = func(emit Emit) error

// InBatches hands a scan's events to take whenever there are so many, or so many bytes of them, and at its end.
func InBatches(from Scan, mostEvents, mostBytes int, take func([]*change.Event) error) error {
	var held []*change.Event
	bytes := 0
	err := from(func(e *change.Event) error {
		held = append(held, e)
		bytes += Size(e)
		if len(held) < mostEvents && bytes < mostBytes {
			return nil
		}
		full := held
		held = nil
		bytes = 0
		return take(full)
	})
	if err != nil || len(held) == 0 {
		return err
	}
	return take(held)
}
