package cdc

import (
	"context"
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file gives the outbox to one follower, and checks that it lacks nothing.

func (o *outbox) lost(why string) error {
	return fmt.Errorf("changes of %s are lost, since %s: %s", o.Address, why, o.repairAdvice())
}

const whyWiped = "its outbox has been deleted, or edited"

func (o *outbox) inspect(ctx context.Context) error {
	state, err := o.capture(ctx)
	if err != nil {
		return err
	} else if other := text(state["follower"]); other != "" && other != o.session.Sink && state["id"] != o.Outbox {
		return fmt.Errorf("the outbox of %s has one follower, which is %s: for several, sync to a Kafka topic, "+
			"and from that to each; to end that one, run cleanup on the source", o.Address, other)
	}
	o.state = state
	if o.Step == resetting && state["live"] != true {
		return o.canInstall(ctx)
	}
	return nil
}

func (o *outbox) open(ctx context.Context) error {
	if o.Step != resetting && o.state == nil {
		return o.lost(whyWiped)
	}
	if o.state["live"] == true {
		_, err := o.hear(ctx)
		o.running = err == nil
		if err != nil && (o.Step != resetting || !errors.Is(err, errStopped)) {
			return o.explainStop(err)
		}
	}
	if !o.running && o.Step == resetting {
		o.warn(triggerCost)
		if err := o.install(ctx, o.rules.keyProperties); err != nil {
			return err
		}
	}
	err := o.lease.Claim(ctx, o.own("outbox").Conn, text(o.state["follower"]), o.session.Sink)
	if err != nil || o.Step == resetting {
		return err
	}
	return o.resume(ctx)
}

func (o *outbox) explainStop(err error) error {
	if errors.Is(err, errStopped) {
		return o.lost(errStopped.Error())
	}
	return err
}

// resume prunes what the last session had applied.
func (o *outbox) resume(ctx context.Context) error {
	state, err := o.capture(ctx)
	if err == nil {
		err = o.check(state)
	}
	switch pruned := integer(state["pruned"]); {
	case err != nil:
		return err
	case pruned > o.Batch:
		return o.lost("the outbox has gone further than " + o.session.Sink + ", which may be from a backup")
	case pruned < o.Pruned:
		return o.lost("it has gone back, as to a backup")
	}
	return o.prune(ctx, o.Batch, o.Applied)
}

func (o *outbox) adopt(ctx context.Context) error {
	state, err := o.capture(ctx)
	o.Outbox = text(state["id"])
	switch {
	case err != nil:
		return err
	case integer(state["pruned"]) > 0:
		return o.lost("an earlier target has taken them")
	case !o.running:
		o.warn("capture starts only now, so the target lacks what has changed since its data was taken: " +
			"if anything has, " + o.repairAdvice())
	}
	return o.check(state)
}

// check takes the properties of the capture node.
func (o *outbox) check(state map[string]any) error {
	if err := o.lease.CheckLease(state); err != nil {
		return err
	}
	if state["id"] != o.Outbox || state["broken"] == true {
		return o.lost(whyWiped + ", or its trigger has paused")
	}
	return nil
}

// hold locks the capture node for a transaction, and checks it.
func (o *outbox) hold(tx *neo.Tx, pruned int64) error {
	state, err := o.lease.Prune(tx, pruned)
	if err != nil {
		return err
	}
	return o.check(state)
}
