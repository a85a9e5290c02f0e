package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// Options may all be left out.
type Options struct {
	// Once stops when the sink has caught up.
	Once bool
	// NoCopy takes the sink to hold the graph already, the first time.
	NoCopy bool
	// Repair first compares the sink with the source, and mends every difference.
	Repair bool
	// Interval is a pause each time that the sink has caught up.
	Interval time.Duration
	// Rejects, if set, takes the events that would stop the run, before the position passes them.
	// After a crash it may get some again.
	Rejects func(context.Context, []Reject) error
	// Progress gets the report after each batch, and during an outage.
	Progress func(Report)
	// Warn gets each warning as it arises.
	Warn func(text string)
}

// Sync applies a source's events to a sink, and waits out the outages of either.
// It ends when ctx does, with no error unless it was to run Once. Its report is never nil.
func Sync(ctx context.Context, from Source, to Sink, opts Options) (*Report, error) {
	r, start := &run{Options: opts, from: from, to: to}, time.Now()
	err := retry.Do(ctx, math.MaxInt64, func(err error) bool { return errors.Is(err, ErrUnavailable) }, func() error {
		err := r.follow(ctx)
		if errors.Is(err, ErrUnavailable) && ctx.Err() == nil {
			r.update(func(report *Report) {
				report.Outage = err.Error()
				report.CaughtUp = false
			})
		}
		return err
	})
	r.report.Seconds = time.Since(start).Seconds()
	if errors.Is(err, errCaughtUp) || ctx.Err() != nil && !opts.Once {
		err = nil
	}
	return &r.report, err
}

var errCaughtUp = errors.New("caught up")

type run struct {
	Options
	from Source
	to   Sink

	// position is the sink's, and current the batch that it is applying, whose outcome comes through applied.
	position string
	current  *Batch
	applied  chan error
	reported reported

	mu     sync.Mutex // guards the report, and the calls of Progress and Warn
	report Report
}

func (r *run) follow(ctx context.Context) (err error) {
	session := &Session{
		Source: r.from.Name(), Sink: r.to.Name(), Once: r.Once, NoCopy: r.NoCopy, Repair: r.Repair, Warn: r.warn,
	}
	session.Scanner, _ = r.to.(Scanner)
	session.Differ, _ = r.to.(Differ)
	session.Deliver = func(b *Batch) error { return r.deliver(ctx, b) }
	if r.position, err = r.to.Open(ctx, session); err != nil {
		return err
	}
	session.Position = r.position
	err = r.from.Follow(ctx, session)
	last, failure := r.wait()
	_ = last.done(ctx) // the next session can tell from the position
	if failure != nil {
		return failure
	}
	return err
}

// deliver lets the source tidy up and read on while the sink works.
func (r *run) deliver(ctx context.Context, b *Batch) error {
	previous, err := r.wait()
	if err != nil {
		return err
	}
	r.current = b
	r.applied = make(chan error, 1)
	go func() { r.applied <- r.apply(ctx, b) }()
	if err := previous.done(ctx); err != nil || len(b.Events) > 0 && !b.CaughtUp {
		return err
	}
	if _, err = r.wait(); err != nil {
		return err
	}
	err = b.done(ctx)
	if err != nil || !b.CaughtUp {
		return err
	}
	if r.Once {
		return errCaughtUp
	}
	return retry.Sleep(ctx, cmp.Or(r.Interval, b.Pause))
}

func (b *Batch) done(ctx context.Context) error {
	if b == nil || b.Done == nil {
		return nil
	}
	if ctx.Err() != nil { // a clean stop leaves nothing undone
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
	}
	return b.Done(ctx)
}

// wait gives the batch that was under way, if the sink has taken it.
func (r *run) wait() (b *Batch, err error) {
	b = r.current
	r.current = nil
	if b != nil {
		if err = <-r.applied; err != nil {
			return nil, err
		}
		r.Repair = false
	}
	return b, nil
}

func (r *run) apply(ctx context.Context, whole *Batch) error {
	b, rejects := *whole, whole.Rejects
	for idle := len(b.Events) == 0 && b.Rules == nil && b.Position == r.position; !idle; {
		if len(rejects) > 0 && r.Rejects == nil {
			return Rejects(rejects)
		}
		fresh, hashes := r.reported.fresh(rejects)
		if len(fresh) > 0 {
			if err := r.Rejects(ctx, fresh); err != nil {
				return fmt.Errorf("set aside %s: %w", fresh[0], err)
			}
			r.update(func(report *Report) { report.Rejected += int64(len(fresh)) })
		}
		r.reported.add(hashes)
		err := r.to.Apply(ctx, &b)
		if err == nil {
			break
		}
		rejects, _ = errors.AsType[Rejects](err)
		bad, before := map[*Event]bool{}, len(b.Events)
		for _, reject := range rejects {
			bad[reject.Event] = true
		}
		b.Events = lists.Keep(b.Events, func(e *Event) bool { return !bad[e] })
		if len(b.Events) == before {
			return err
		}
	}
	r.position = b.Position
	if b.CaughtUp {
		r.reported.endRound()
	}
	r.update(func(report *Report) { report.add(&b) })
	return nil
}

func (r *run) update(change func(*Report)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.report)
	if r.Progress != nil {
		r.Progress(r.report)
	}
}

func (r *run) warn(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Warnings = limit.Warn(r.report.Warnings, text, r.Warn)
}
