package temporal

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// attempt is one run of an activity. It sends its own heartbeats, since the work needs their
// answers, which the SDK's do not give.
type attempt struct {
	*Client
	token []byte
	stop  context.CancelCauseFunc

	// progress goes out with the next heartbeat.
	progress atomic.Value
}

const beat = time.Second

// pauseAt gives the time to the next heartbeat of an attempt of some age. Temporal Cloud bills each one,
// so only a young attempt, whose progress and cancellation should show soon, sends many.
func pauseAt(age time.Duration) time.Duration { return min(max(age/8, beat), silence*2/3) }

var (
	errReplaced = errors.New("another worker has been given this work")
	errStopping = errors.New("its worker is stopping")
)

// withHeartbeats runs work, whose context ends if the activity is cancelled or given away, or the worker stops.
func (c *Client) withHeartbeats(ctx context.Context, work func(context.Context, *attempt) error) error {
	a := &attempt{Client: c, token: activity.GetInfo(ctx).TaskToken}
	stopping := activity.GetWorkerStopChannel(ctx)
	beating, end := context.WithCancel(context.WithoutCancel(ctx))
	ctx, a.stop = context.WithCancelCause(ctx)
	var beats sync.WaitGroup
	defer beats.Wait()
	defer end()
	defer a.stop(nil)
	beats.Go(func() {
		for start, pause := time.Now(), beat; ; {
			select {
			case <-beating.Done():
				return
			case <-stopping:
				stopping = nil
				pause = beat
				a.stop(errStopping)
			case <-time.After(pause):
				pause = pauseAt(time.Since(start))
				if a.heartbeat(beating) != nil { // it acts on the answer
					pause = beat
				}
			}
		}
	})
	err := work(ctx, a)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, ErrCancelled) {
		return temporal.NewCanceledError()
	} else if err != nil && cause != nil {
		return cause
	}
	return err
}

func (a *attempt) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, silence/2)
	defer cancel()
	err := a.temporal.RecordActivityHeartbeat(ctx, a.token, a.progress.Load())
	if temporal.IsCanceledError(err) {
		a.stop(ErrCancelled)
		return nil
	} else if errors.As(err, new(*serviceerror.NotFound)) {
		a.stop(errReplaced)
		return errReplaced
	}
	return err
}

// Held fails unless the activity is still this worker's. A failure ends it.
func (a *attempt) Held(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	err := retry.Do(ctx, silence, isOutage, func() error { return a.heartbeat(ctx) })
	if err != nil {
		a.stop(err)
	}
	return err
}
