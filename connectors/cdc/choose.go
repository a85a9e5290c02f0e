package cdc

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// This file picks the capture, where neither the user nor an earlier run has. It changes nothing in the source.

// errUnfit is the kind of error of a source on which a capture cannot start.
var errUnfit = errors.New("the capture cannot start")

func (d database) isAura() bool { return strings.HasSuffix(d.Version(), "-aura") }

// choose takes the trigger only if the user has started it.
func (f *follower) choose(ctx context.Context) (Capture, error) {
	state, err := f.capture(ctx)
	if err != nil {
		return "", err
	}
	if other := text(state["follower"]); state["live"] == true && (other == "" || other == f.session.Sink) {
		return Trigger, nil
	}
	err = (&native{follower: f}).inspect(ctx)
	if !errors.Is(err, errUnfit) {
		return Native, err
	}
	if !f.canCompare() {
		return "", fmt.Errorf("%w%s", err, f.otherCaptures())
	}
	f.warn(fmt.Sprintf("this sync uses %s, which reads both graphs in each round, since %v%s",
		useDiff, err, f.offerTrigger()))
	return Diff, nil
}

// otherCaptures continues a message about db.cdc with what else can work.
func (f *follower) otherCaptures() string {
	switch {
	case f.canCompare():
		return fmt.Sprintf("; %s, which compares the graphs in rounds, needs nothing%s", useDiff, f.offerTrigger())
	case f.isAura():
		return fmt.Sprintf("; the only other way on Aura is %s, %s", useDiff, diffNeeds)
	}
	return f.offerTrigger()
}

const diffNeeds = "which takes Neo4j with the source-id strategy, a search server, or one topic with all events"

func (f *follower) offerTrigger() string {
	if f.isAura() || !f.takesTrigger() {
		return ""
	}
	return fmt.Sprintf("; %s follows each transaction, but changes the source: %s", useTrigger, triggerCost)
}
