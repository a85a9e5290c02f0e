// Package retry repeats what failed for a passing reason. Connectors decide which reasons pass.
package retry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// ErrLost marks the loss of a connection that only a new start can replace. It adds no words to an error.
var ErrLost = errors.New("")

// Do calls try until it succeeds, fails for good, or has been failing for longer than patience.
func Do(ctx context.Context, patience time.Duration, transient func(error) bool, try func() error) error {
	return Logged(ctx, nil, patience, transient, try)
}

// Logged is Do, and tells the logger, if there is one, of each failure that it will try again.
func Logged(
	ctx context.Context, logger *slog.Logger, patience time.Duration, transient func(error) bool, try func() error,
) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 20 * time.Millisecond
	pauses.Multiplier = 2
	pauses.MaxInterval = 3 * time.Second
	// The clock starts at the first failure, so that a long first attempt does not use up the retries.
	var since time.Time
	for attempts := 1; ; attempts++ {
		err := try()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !transient(err):
			return err
		case attempts == 1:
			since = time.Now()
		case time.Since(since) >= patience:
			return fmt.Errorf("gave up after %d attempts in %s: %w", attempts,
				time.Since(since).Round(time.Second), err)
		}
		pause := pauses.NextBackOff()
		if logger != nil {
			// A handler gets only the text, since the fields of a driver's error may hold anything.
			logger.WarnContext(ctx, "retrying", "attempt", attempts, "pause", pause, "error", err.Error())
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep ends early, with an error, if ctx does.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return context.Cause(ctx)
}
