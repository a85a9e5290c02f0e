package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/retry"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestWatchTellsASlowServerFromOneThatHangs(t *testing.T) {
	// The server answers every nth probe, and the work takes an hour.
	for every, want := range map[int]time.Duration{1: time.Hour, 3: time.Hour, 4: 4 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start, probes := time.Now(), 0
			silent, err := retry.Watch(t.Context(), time.Second, func(ctx context.Context) {
				probes++
				if probes%every != 0 {
					<-ctx.Done()
				}
			}, func(ctx context.Context) error { return retry.Sleep(ctx, time.Hour) })
			Equal(t, time.Since(start), want)
			Equal(t, [2]bool{silent, errors.Is(err, retry.ErrSilent)}, [2]bool{every == 4, every == 4})
		})
	}
}
