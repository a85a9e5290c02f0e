package retry

import (
	"context"
	"errors"
	"time"
)

// ErrSilent ends work on a server that has stopped answering.
var ErrSilent = errors.New("the server has stopped answering")

// Watch tells a slow server from one that hangs. Once work has lasted for patience, it calls probe again and again,
// each time with as long to answer. After three calls in a row with no answer, it ends the context of work with
// ErrSilent, and reports that. A patience of 0 does not watch.
func Watch(
	ctx context.Context, patience time.Duration, probe func(context.Context), work func(context.Context) error,
) (silent bool, _ error) {
	if patience <= 0 {
		return false, work(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	timer := time.AfterFunc(patience, func() {
		defer close(ended)
		for missed := 0; missed < 3 && ctx.Err() == nil; {
			limited, cancel := context.WithTimeout(ctx, patience)
			start := time.Now()
			probe(limited)
			if time.Since(start) < patience*9/10 { // its own timeout may come a moment before ours
				missed = -1
			}
			<-limited.Done()
			cancel()
			missed++
		}
		stop(ErrSilent)
	})
	err := work(ctx)
	stop(nil)
	if !timer.Stop() {
		<-ended
	}
	return err != nil && errors.Is(context.Cause(ctx), ErrSilent), err
}
