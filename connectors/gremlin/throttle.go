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

func (p *throttle) acquire(ctx context.Context) error {
	for {
		p.mu.Lock()
		wait := time.Until(p.until)
		freed := p.freed
		if wait <= 0 && p.running < int(p.allowed) {
			p.running++
			p.mu.Unlock()
			return nil
		}
		p.mu.Unlock()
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

func (p *throttle) release(succeeded bool) {
	const successesPerStep = 8
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	if succeeded {
		p.allowed = min(p.allowed+1.0/successesPerStep, float64(p.most))
	}
	close(p.freed)
	p.freed = make(chan struct{})
}

func (p *throttle) backOff(wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.throttled++
	p.allowed = max(p.allowed/2, 1)
	if wait > time.Until(p.until) {
		p.until = time.Now().Add(wait)
	}
}

func (p *throttle) spend(units float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.units += units
}

func (p *throttle) totals() (units float64, throttled int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.units, p.throttled
}
