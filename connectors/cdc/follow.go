package cdc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// follower is one session of a source. Its position is that of the last batch that it has delivered.
type follower struct {
	*source
	database
	position
	session *change.Session

	rules   rules
	checked time.Time
	// made are the rules that the sink has been given.
	made *change.Rules
}

// feed is a log of changes. It keeps its place in the follower's position.
type feed interface {
	// inspect checks that it can be opened. It changes nothing.
	inspect(ctx context.Context) error
	// open checks that nothing is missing since the position, unless that is to be reset.
	open(ctx context.Context) error
	// adopt starts from the oldest change that there is.
	adopt(ctx context.Context) error
	// reset starts from now.
	reset(ctx context.Context) error
	// next gives whole transactions. It has caught up only with all that a read before it could have seen.
	next(ctx context.Context) (*change.Batch, error)
}

func (f *follower) follow(ctx context.Context) (err error) {
	first, before := f.session.Position == "", f.Capture
	f.Capture = cmp.Or(f.source.Capture, before)
	if f.Capture == "" {
		f.Capture, err = f.choose(ctx)
		if err != nil {
			return err
		}
	}
	switch {
	case f.session.Repair, before == Diff && f.Capture != Diff, f.Adopt && !f.session.NoCopy:
		f.Step = resetting
		f.Repair = true
		f.Adopt = false
	case first || f.Step == resetting && !f.Repair:
		f.Step = resetting
		f.Adopt = f.session.NoCopy
	case before != f.Capture && f.Capture != Diff:
		return fmt.Errorf("%s was kept in step by %s: to change that, %s",
			f.session.Sink, diag.Capture.Set(before), f.repairAdvice())
	}
	if (f.Repair || f.Capture == Diff) && !f.canCompare() {
		return fmt.Errorf("%s cannot be compared with the source, as %s and %s must: "+
			"that takes the source-id strategy, or one topic with all events", f.session.Sink, diag.Repair, useDiff)
	}
	if err := f.readRules(ctx); err != nil {
		return err
	}
	var log feed = &outbox{follower: f}
	switch f.Capture {
	case Diff:
		if before == Trigger {
			f.warn("the trigger is still on, and nothing prunes its outbox now: run cleanup on the source")
		}
		return f.rounds(ctx)
	case Native:
		log = &native{follower: f}
	}
	err = log.inspect(ctx)
	if f.Capture == Native && errors.Is(err, errUnfit) {
		return fmt.Errorf("%w%s", err, f.otherCaptures())
	}
	if err == nil { // a sink that refuses does so now, before anything is installed in the source
		err = f.sendPosition()
	}
	if err == nil {
		err = log.open(ctx)
	}
	for err == nil {
		err = f.step(ctx, log)
		if errors.Is(err, errPaused) {
			err = f.recoverPause()
		}
	}
	return err
}

func (f *follower) step(ctx context.Context, log feed) (err error) {
	switch f.Step {
	case resetting:
		if f.Adopt {
			err = log.adopt(ctx)
			break
		}
		if err = log.reset(ctx); err != nil {
			return err
		}
		f.Step = copying
		f.After = nil
		if f.Repair {
			f.Step = comparing
		}
		return f.sendPosition()
	case copying:
		err = f.sendAll(ctx, f.copyGraph)
	case comparing:
		err = f.sendAll(ctx, f.compare)
	case applyingRules:
		f.Step = following
		f.made = new(f.rules.Rules)
		return f.send(&change.Batch{Rules: f.made})
	case replaying, following:
		return f.drain(ctx, log)
	default:
		return errors.New("the position is damaged: " + f.repairAdvice())
	}
	if err != nil {
		return err
	}
	f.Step = replaying
	f.After = nil
	f.Repair = false
	f.Adopt = false
	return f.sendPosition()
}

// pollTime is the pause after a read that found nothing.
const pollTime = 50 * time.Millisecond

func (f *follower) drain(ctx context.Context, log feed) error {
	const between = 30 * time.Second
	if time.Since(f.checked) > between {
		if err := f.readRules(ctx); err != nil {
			return err
		}
	}
	b, err := log.next(ctx)
	if err != nil {
		return err
	}
	for _, e := range b.Events {
		e.Keys = f.rules.keys
	}
	// The rules were read before these events, so the data that they lead to obeys them.
	if b.CaughtUp && (f.Step == replaying || !reflect.DeepEqual(f.made, &f.rules.Rules)) {
		b.CaughtUp = false
		b.Phase = f.phase()
		f.Step = applyingRules
		return f.send(b)
	}
	err = f.send(b)
	if err == nil && len(b.Events) == 0 {
		err = retry.Sleep(ctx, pollTime)
	}
	return err
}

// rounds is the capture that only compares.
func (f *follower) rounds(ctx context.Context) error {
	f.position = position{Version: positionVersion, Capture: Diff, Step: comparing}
	for {
		before, err := f.Moment(ctx)
		if err == nil {
			err = f.sendPosition()
		}
		if err == nil {
			err = f.readRules(ctx)
		}
		if err == nil {
			err = f.sendAll(ctx, f.compare)
		}
		if err != nil {
			return err
		}
		after, err := f.Moment(ctx)
		if err != nil {
			return err
		}
		last := &change.Batch{Rules: &f.rules.Rules, CaughtUp: true, Phase: change.Following, Pause: 10 * time.Second}
		if before != after {
			last.Phase = change.Replaying
			f.warn("the source changed during a comparison: the target is exact only after a round with no writes")
		}
		if err := f.send(last); err != nil {
			return err
		}
	}
}

func (f *follower) readRules(ctx context.Context) error {
	found, err := f.database.rules(ctx)
	if err != nil {
		return err
	}
	f.rules = found
	f.checked = time.Now()
	return nil
}

func (f *follower) phase() change.Phase {
	switch {
	case f.Step == following:
		return change.Following
	case f.Step == replaying, f.Step == applyingRules, f.Adopt:
		return change.Replaying
	}
	return change.Copying
}

// sendPosition returns once the sink has it.
func (f *follower) sendPosition() error { return f.send(&change.Batch{}) }

func (f *follower) send(b *change.Batch) error {
	encoded, _ := json.Marshal(f.position) // it holds only text and numbers
	b.Position = string(encoded)
	b.Phase = cmp.Or(b.Phase, f.phase())
	if err := f.session.Deliver(b); err != nil {
		return peerError{err}
	}
	return nil
}
