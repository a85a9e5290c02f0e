package gremlin

import (
	"context"
	"sync"
	"time"
)

// throttle holds back all requests while the server has said to wait. Each time, it halves
// the number that may run at once, which grows again while they succeed.
type throttle struct {
	mu            sync.Mutex
	most, running int
	allowed       float64
	until         time.Time
	// freed is closed whenever a request ends.
	freed chan struct{}

	units     float64
	throttled int64
}

func newThrottle(most int) *throttle {
	return &throttle{most: most, allowed: float64(most), freed: make(chan struct{})}
}

func (t *throttle) acquire(ctx context.Context) error {
	for {
		t.mu.Lock()
		wait := time.Until(t.until)
		freed := t.freed
		if wait <= 0 && t.running < int(t.allowed) {
			t.running++
			t.mu.Unlock()
			return nil
		}
		t.mu.Unlock()
		var waited <-chan time.Time
		if wait > 0 {
			waited = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-waited:
		case <-freed:
		}
	}
}

func (t *throttle) release(succeeded bool) {
	const successesPerStep = 8
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running--
	if succeeded {
		t.allowed = min(t.allowed+1.0/successesPerStep, float64(t.most))
	}
	close(t.freed)
	t.freed = make(chan struct{})
}

func (t *throttle) backOff(wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.throttled++
	t.allowed = max(t.allowed/2, 1)
	if wait > time.Until(t.until) {
		t.until = time.Now().Add(wait)
	}
}

func (t *throttle) spend(units float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.units += units
}

func (t *throttle) totals() (units float64, throttled int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.units, t.throttled
}
