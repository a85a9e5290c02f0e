// Package testsync has what the tests of change events share: servers, topics and a random workload.
package testsync

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// Source gives all of the server that has APOC, and takes any trigger off it afterwards.
func Source(t testing.TB) *testgraph.Graph {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	t.Cleanup(func() { Must(cdc.Cleanup(context.Background(), g.DB)) })
	return g
}

// Once syncs until the sink has caught up, for two minutes at most.
func Once(t testing.TB, from change.Source, to change.Sink, opts change.Options) (*change.Report, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	opts.Once = true
	return change.Sync(ctx, from, to, opts)
}

// InStep ends the test unless verify finds no difference.
func InStep(t testing.TB, from, to *testgraph.Graph) {
	t.Helper()
	transfer := pipeline.Transfer{From: graph.Location{URL: from.URL}, To: graph.Location{URL: to.URL}}
	found, err := pipeline.Verify(t.Context(), transfer, pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir()})
	OK(t, err)
	Says(t, []string{found.String()}, "no difference")
	Equal(t, found.Warnings, nil)
}

// Topic is one on the real broker. It is made by whoever writes to it first.
type Topic struct {
	graph.Location
	Name   string
	Admin  *kadm.Client
	client *kgo.Client
	t      testing.TB
}

// NewTopic gives a new name, and afterwards deletes the topics that start with it.
func NewTopic(t testing.TB) *Topic {
	t.Helper()
	if !strings.Contains(Services(t, "status", "kafka"), "running") {
		Missing(t, "Kafka is not running: run make test, or scripts/services.sh start kafka")
	}
	topic := &Topic{Name: "test-" + rand.Text()[:8], t: t}
	topic.URL = Services(t, "url", "kafka") + "/" + topic.Name
	topic.client = Must(kgo.NewClient(topic.seed(), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.AllowAutoTopicCreation(), kgo.MetadataMinAge(50*time.Millisecond)))
	topic.Admin = kadm.NewClient(topic.client)
	t.Cleanup(func() {
		defer topic.client.Close()
		for _, name := range Must(topic.Admin.ListTopics(context.Background())).Names() {
			if strings.HasPrefix(name, topic.Name) {
				Must(topic.Admin.DeleteTopics(context.Background(), name))
			}
		}
	})
	return topic
}

func (topic *Topic) seed() kgo.Opt { return kgo.SeedBrokers(Must(url.Parse(topic.URL)).Host) }

// Create makes the topic whose name is this one's and a suffix, and waits until the broker serves it.
func (topic *Topic) Create(suffix string, partitions int32, settings map[string]*string) {
	ctx, name := topic.t.Context(), topic.Name+suffix
	Must(topic.Admin.CreateTopic(ctx, partitions, 1, settings, name))
	OK(topic.t, retry.Do(ctx, time.Minute, kerr.IsRetriable, func() error {
		ends, err := topic.Admin.ListEndOffsets(ctx, name)
		return cmp.Or(err, ends.Error())
	}))
}

// Send writes records to a partition, as another producer would. An empty text is a tombstone.
func (topic *Topic) Send(partition int32, texts ...string) {
	for _, text := range texts {
		r := &kgo.Record{Topic: topic.Name, Partition: partition}
		if text != "" {
			r.Value = []byte(text)
		}
		OK(topic.t, topic.client.ProduceSync(topic.t.Context(), r).FirstErr())
	}
}

// Records gives the committed ones of the topic whose name is this one's and a suffix.
func (topic *Topic) Records(suffix string) (all []*kgo.Record) {
	ctx, name := topic.t.Context(), topic.Name+suffix
	reader := Must(kgo.NewClient(topic.seed(), kgo.ConsumeTopics(name), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords()))
	defer reader.Close()
	end, _ := Must(kadm.NewClient(reader).ListEndOffsets(ctx, name)).Lookup(name, 0)
	for next := int64(0); next < end.Offset; {
		for r := range reader.PollFetches(ctx).RecordsAll() {
			next = r.Offset + 1
			if !r.Attrs.IsControl() {
				all = append(all, r)
			}
		}
	}
	return all
}
