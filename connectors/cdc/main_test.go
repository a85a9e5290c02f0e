package cdc_test

import (
	"context"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

func TestMain(m *testing.M) {
	time.Local = Must(time.LoadLocation("Europe/Berlin"))
	testgraph.Main(m)
}

type (
	row    = []any
	object = map[string]any
)

// pair is two servers, and how to keep them in step.
type pair struct {
	t        *testing.T
	from, to *testgraph.Graph
	capture  cdc.SourceOptions
	apply    cdc.SinkOptions
}

func newPair(t *testing.T) *pair {
	cdc.SkipInstallGrace(t)
	return newLivePair(t)
}

// newLivePair is for a test that writes while the trigger is installed.
func newLivePair(t *testing.T) *pair {
	return &pair{
		t:       t,
		from:    testsync.Source(t),
		to:      testgraph.Whole(t, testgraph.Neo4j2026),
		capture: cdc.SourceOptions{Capture: cdc.Trigger},
	}
}

func (p *pair) ends() (change.Source, change.Sink) {
	return Must(cdc.NewSource(p.t.Context(), p.from.DB, p.capture)), Must(cdc.NewSink(p.to.DB, p.apply))
}

func (p *pair) try(opts change.Options) (*change.Report, error) {
	from, to := p.ends()
	return testsync.Once(p.t, from, to, opts)
}

// sync catches up, and checks the result.
func (p *pair) sync(opts change.Options) *change.Report {
	p.t.Helper()
	report, err := p.try(opts)
	OK(p.t, err)
	testsync.InStep(p.t, p.from, p.to)
	return report
}

// start follows in the background, and returns once it has caught up. The channel gets its error.
func (p *pair) start(ctx context.Context) chan error {
	from, to := p.ends()
	ended := make(chan error, 1)
	caughtUp := make(chan bool, 1)
	go func() {
		_, err := change.Sync(ctx, from, to, change.Options{Progress: func(r change.Report) {
			if r.CaughtUp && len(caughtUp) == 0 {
				caughtUp <- true
			}
		}})
		ended <- err
	}()
	select {
	case <-caughtUp:
	case err := <-ended:
		p.t.Fatal(err)
	}
	return ended
}

// spy sees each batch before its sink does, and may fail it before or after.
type spy struct {
	change.Sink
	before, after func(*change.Batch) error
}

func (s spy) Apply(ctx context.Context, b *change.Batch) (err error) {
	if s.before != nil {
		err = s.before(b)
	}
	if err == nil {
		err = s.Sink.Apply(ctx, b)
	}
	if err == nil && s.after != nil {
		err = s.after(b)
	}
	return err
}
