package kafka_test

import (
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/kafka"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	testgraph.Main(m)
}

type (
	row    = []any
	object = map[string]any
)

func sink(t *testing.T, topic *testsync.Topic, opts kafka.SinkOptions) *kafka.Sink {
	s := Must(kafka.NewSink(t.Context(), topic.Location, opts))
	t.Cleanup(func() { OK(t, s.Close()) })
	return s
}

func produce(t *testing.T, g *testgraph.Graph, capture cdc.Capture, to change.Sink) *change.Report {
	t.Helper()
	report, err := testsync.Once(t,
		Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{Capture: capture, BatchSize: 50})),
		to, change.Options{})
	OK(t, err)
	return report
}

// consumer is a topic's way into a database.
type consumer struct {
	t     *testing.T
	topic *testsync.Topic
	to    *testgraph.Graph
	read  kafka.SourceOptions
	apply cdc.SinkOptions
	change.Options
}

func newConsumer(t *testing.T, strategy cdc.Strategy) *consumer {
	return &consumer{
		t:     t,
		topic: testsync.NewTopic(t),
		to:    testgraph.Whole(t, testgraph.Neo4j2026),
		apply: cdc.SinkOptions{Strategy: strategy},
	}
}

func (c *consumer) try() (*change.Report, error) {
	return testsync.Once(c.t, Must(kafka.NewSource(c.t.Context(), c.topic.Location, c.read)),
		Must(cdc.NewSink(c.to.DB, c.apply)), c.Options)
}

func (c *consumer) consume() *change.Report {
	c.t.Helper()
	report, err := c.try()
	OK(c.t, err)
	return report
}

func eachStrategy(t *testing.T, test func(*testing.T, *consumer)) {
	for _, strategy := range []cdc.Strategy{cdc.SourceID, cdc.Schema} {
		t.Run(string(strategy), func(t *testing.T) { test(t, newConsumer(t, strategy)) })
	}
}
