package kafka_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/kafka"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// crashing fails after each third batch that the broker has taken, and so before the outbox is pruned.
type crashing struct {
	change.Sink
	batches int
}

func (c *crashing) Apply(ctx context.Context, b *change.Batch) error {
	err := c.Sink.Apply(ctx, b)
	c.batches += min(len(b.Events), 1)
	if err == nil && c.batches == 3 {
		return errors.New("crash")
	}
	return err
}

func TestALiveGraphThroughATopic(t *testing.T) {
	Long(t)
	eachStrategy(t, func(t *testing.T, c *consumer) {
		g := testsync.Source(t)
		writers := testsync.Write(t, g, c.apply.Strategy == cdc.SourceID, 20*time.Millisecond)
		writers.Await(t, 200)
		for range 6 {
			from := Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{Capture: cdc.Trigger, BatchSize: 15}))
			_, err := change.Sync(t.Context(), from, &crashing{Sink: sink(t, c.topic, kafka.SinkOptions{})},
				change.Options{})
			Fails(t, err, "crash")
		}
		produce(t, g, "", sink(t, c.topic, kafka.SinkOptions{}))
		c.read.BatchSize = 40
		c.consume()
		writers.Await(t, 200)
		writers.Stop()
		produce(t, g, "", sink(t, c.topic, kafka.SinkOptions{}))
		Equal(t, c.consume().Warnings, nil)
		testsync.InStep(t, g, c.to)

		met := map[string]bool{}
		for _, r := range c.topic.Records("") {
			var event struct{ Meta, Payload map[string]json.RawMessage }
			OK(t, json.Unmarshal(r.Value, &event))
			name := fmt.Sprintf("%s %s %s", event.Meta["txId"], event.Payload["type"], event.Payload["id"])
			Equal(t, fmt.Sprint(name, met[name]), fmt.Sprint(name, false))
			met[name] = true
		}
		Must(cdc.Cleanup(t.Context(), g.DB))
		Must(cdc.Cleanup(t.Context(), c.to.DB))
		Equal(t, c.to.Dump(t), g.Dump(t))
	})
}

func TestTheRecordsAreThoseOfStreams(t *testing.T) {
	g := testsync.Source(t)
	c := newConsumer(t, cdc.Schema)
	g.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	g.Raw(t, "CREATE VECTOR INDEX FOR (p:Port) ON p.e OPTIONS {indexConfig: {`vector.dimensions`: "+
		"4, `vector.similarity_function`: 'cosine'}}")
	to := sink(t, c.topic, kafka.SinkOptions{})
	produce(t, g, cdc.Trigger, to)
	g.Raw(t, "CREATE (p:Big:Port {code: 'OSL', at: point({latitude: 59.5, longitude: 10.5}), depth: "+
		"[1.0]})-[:SAILS {on: date('2024-03-05')}]->(p)")
	g.Raw(t, "MATCH ()-[r]->() REMOVE r.on")
	produce(t, g, "", to)
	var got []string
	for _, r := range c.topic.Records("") {
		got = append(got, regexp.MustCompile(`"\d+(-\d)?"|\d{13,}|database [^"]+`).ReplaceAllString(string(r.Key)+" "+
			string(r.Value), "…$1"))
	}
	const (
		meta = `…-%d {"meta":{"timestamp":…,"username":"","txId":…,"txEventId":%[1]d,"txEventsCount":%d,` +
			`"operation":%q,"source":{"hostname":"…"}},"payload":{"id":…,`
		ends = `"type":"relationship","label":"SAILS","start":{"id":…,"labels":["Port","Big"],"ids":{"code":"OSL"}},` +
			`"end":{"id":…,"labels":["Port","Big"],"ids":{"code":"OSL"}},`
		rules = `"constraints":[{"label":"Port","properties":["code"],"type":"UNIQUE"}]}}`
	)
	got[0] = strings.Replace(got[0], `["Port","Big"]`, `["Big","Port"]`, 1)
	Equal(t, got, []string{
		fmt.Sprintf(meta, 0, 2, "created") +
			`"type":"node","before":null,"after":{"properties":{"at":{"crs":"wgs-84","latitude":59.5,` +
			`"longitude":10.5},"code":"OSL","depth":[1.0]},"labels":["Big","Port"]}},` +
			`"schema":{"properties":{"at":"PointValue","code":"String","depth":"double[]"},` + rules,
		fmt.Sprintf(meta, 1, 2, "created") + ends +
			`"before":null,"after":{"properties":{"on":"2024-03-05"}}},"schema":{"properties":{"on":"LocalDate"},` +
			rules,
		fmt.Sprintf(meta, 0, 1, "updated") + ends +
			`"before":{"properties":{"on":"2024-03-05"}},"after":{"properties":{}}},"schema":{"properties":{},` + rules,
	})
	Equal(t, c.consume().Warnings, nil)
	testsync.InStep(t, g, c.to)
}

func TestSelectionAndRoutes(t *testing.T) {
	Long(t)
	g := testsync.Source(t)
	topic := testsync.NewTopic(t)
	to := sink(t, topic, kafka.SinkOptions{
		Labels: []string{"Port", "Ship", "ship"},
		Types:  []string{"AT", "TOWS"},
		Routes: map[string]string{"Ship": topic.Name + "-ships", "AT": topic.Name + "-ships"},
	})
	g.Raw(t, "CREATE (s:Ship)-[:AT]->(p:Port), (s)-[:TOWS]->(s), (s)-[:SAW]->(p), (s)-[:AT]->(:Buoy)")
	Says(t, produce(t, g, cdc.Trigger, to).Warnings, `nothing with "ship"`)
	g.Raw(t, "MATCH (s:Ship) REMOVE s:Ship")
	produce(t, g, "", to)
	summary := func(suffix string) (all []string) {
		for _, r := range topic.Records(suffix) {
			var e struct {
				Meta    struct{ Operation string }
				Payload struct{ Type, Label string }
			}
			OK(t, json.Unmarshal(r.Value, &e))
			all = append(all, e.Meta.Operation+" "+e.Payload.Type+" "+e.Payload.Label)
		}
		return all
	}
	Equal(t, summary(""), []string{"created node ", "created relationship TOWS"})
	Equal(t, summary("-ships"), []string{"created node ", "created relationship AT", "deleted node "})
	_, err := testsync.Once(t, Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{})),
		sink(t, topic, kafka.SinkOptions{}), change.Options{})
	Fails(t, err, `was begun with SinkOptions.Labels = "Port,Ship,ship" SinkOptions.Routes["AT"] =`)
	g.Has(t, "MATCH (row:_Change) RETURN row")

	Must(topic.Admin.DeleteTopic(t.Context(), topic.Name+"-ships"))
	for Must(topic.Admin.ListTopics(t.Context())).Has(topic.Name + "-ships") {
		time.Sleep(50 * time.Millisecond)
	}
	_, err = testsync.Once(t, Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{})), to, change.Options{})
	Fails(t, err, "-ships has been deleted")
}

func TestDiffThroughATopic(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j4)
	c := newConsumer(t, cdc.SourceID)
	writers := testsync.Write(t, g, true, 10*time.Millisecond)
	to := sink(t, c.topic, kafka.SinkOptions{})
	for range 3 {
		writers.Await(t, 150)
		produce(t, g, cdc.Diff, to)
		c.consume()
	}
	writers.Stop()
	produce(t, g, cdc.Diff, to)
	c.consume()
	testsync.InStep(t, g, c.to)
	Equal(t, produce(t, g, cdc.Diff, to).Events(), 0)
}

func TestDiffDeletesAnEndThatOnlyARelationshipHasMade(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j4)
	c := newConsumer(t, cdc.SourceID)
	to := sink(t, c.topic, kafka.SinkOptions{})
	source := Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{}))
	Must(to.Open(t.Context(), &change.Session{Source: source.Name()}))
	link := &change.Event{
		Op:     change.Created,
		ID:     "1",
		Type:   "R",
		After:  &change.Image{},
		Source: change.End{ID: "1"},
		Target: change.End{ID: "2"},
	}
	OK(t, to.Apply(t.Context(), &change.Batch{Phase: change.Copying, Events: []*change.Event{link}}))
	Equal(t, produce(t, g, cdc.Diff, to).Nodes.Deleted, 2)
	c.consume()
	testsync.InStep(t, g, c.to)
}

func TestTheOutboxWaitsForARecordThatIsTooLarge(t *testing.T) {
	Long(t)
	g := testsync.Source(t)
	topic := testsync.NewTopic(t)
	topic.Create("", 1, nil)
	produce(t, g, cdc.Trigger, sink(t, topic, kafka.SinkOptions{}))
	g.Raw(t, "CREATE (:Doc {text: $text})", "text", strings.Repeat("x", 2<<20))
	_, err := testsync.Once(t, Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{})),
		sink(t, topic, kafka.SinkOptions{}), change.Options{})
	Fails(t, err, `"Doc" was created, but its record has`, "max.message.bytes")
	g.Has(t, "MATCH (row:_Change) RETURN count(row)", row{1})
}

func TestABatchThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	c := newConsumer(t, cdc.SourceID)
	c.topic.Send(0, port(1, "created", "1", "", `{"code": 1}`))
	producer := Must(kgo.NewClient(kgo.SeedBrokers(Must(url.Parse(c.topic.URL)).Host),
		kgo.ProducerBatchCompression(kgo.ZstdCompression()),
		kgo.ProducerBatchMaxBytes(300<<20), kgo.BrokerMaxWriteBytes(400<<20), kgo.ManualFlushing()))
	defer producer.Close()
	zeros := make([]byte, 1<<20)
	for range 257 {
		producer.Produce(t.Context(), &kgo.Record{Topic: c.topic.Name, Value: zeros}, nil)
	}
	OK(t, producer.Flush(t.Context()))
	_, err := c.try()
	Fails(t, err, "from offset 1 unpack to more than 256 MiB")
}

func TestATopicThatLacksEventsIsRefused(t *testing.T) {
	c := newConsumer(t, cdc.SourceID)
	kafka.ShortenTopicWait(t)
	_, err := c.try()
	Fails(t, err, "has no topic "+c.topic.Name)
	c.topic.Create("", 2, nil)
	c.topic.Send(0, port(1, "created", "1", "", `{"code": 1}`))
	c.consume()
	c.topic.Send(0, port(2, "created", "2", "", `{"code": 2}`), port(3, "created", "3", "", `{"code": 3}`))
	var before kadm.Offsets
	before.AddOffset(c.topic.Name, 0, 2, -1)
	Must(c.topic.Admin.DeleteRecords(t.Context(), before))
	_, err = c.try()
	Fails(t, err, "changes are lost", "from offset 1 to 1")
	c.to.Wipe(t)
	_, err = c.try()
	Fails(t, err, "dropped its first 2 records", "Options.NoCopy")
	c.NoCopy = true
	Equal(t, c.consume().Events(), 1)
	c.topic.Send(1, port(4, "created", "4", "", `{"code": 4}`))
	_, err = c.try()
	Fails(t, err, "several partitions")
}

func TestLogins(t *testing.T) {
	t.Parallel()
	topic := testsync.NewTopic(t)
	ca := Services(t, "path", "kafka") + "/certificates/ca.crt"
	secure := "kafka+s://test:secret@127.0.0.1:19094/" + topic.Name
	for _, at := range []graph.Location{
		{URL: secure, CAFile: ca},
		{URL: secure + "?sasl=SCRAM-SHA-512", CAFile: ca},
		{URL: "kafka+ssc://127.0.0.1:19094/" + topic.Name, User: "test", Password: "secret"},
	} {
		to := Must(kafka.NewSink(t.Context(), at, kafka.SinkOptions{}))
		Must(to.Open(t.Context(), &change.Session{Source: "test"}))
		OK(t, to.Apply(t.Context(), &change.Batch{Position: at.Scheme()}))
		Equal(t, Must(to.Open(t.Context(), &change.Session{Source: "test"})), at.Scheme())
		_, err := to.Open(t.Context(), &change.Session{Source: "another"})
		Fails(t, err, "holds the changes of test")
		OK(t, to.Close())
	}
	wrong := strings.Replace(secure, "secret", "hunter2", 1)
	for phrase, at := range map[string]graph.Location{
		"refused the user or the password": {URL: wrong, CAFile: ca},
		"its authority's PEM file":         {URL: wrong},
		"needs TLS":                        {URL: "kafka://127.0.0.1:19094/t"},
		"takes no login":                   {URL: topic.URL, User: "test", Password: "hunter2"},
		"needs a user and a password":      {URL: topic.URL + "?sasl=plain"},
		"kafka://HOST:PORT/TOPIC":          {URL: "kafka://test:hun/ter2@127.0.0.1:19092/t?hunter2"},
	} {
		_, err := kafka.NewSource(t.Context(), at, kafka.SourceOptions{})
		Fails(t, err, phrase)
		Equal(t, strings.Contains(err.Error(), "ter2"), false)
	}
}

// The controller says that it has made a topic before the broker serves it.
func TestANewTopicIsAwaited(t *testing.T) {
	t.Parallel()
	to := sink(t, testsync.NewTopic(t), kafka.SinkOptions{})
	wide := testsync.NewTopic(t)
	Must(to.Open(t.Context(), &change.Session{Source: "test"}))
	Must(wide.Admin.CreateTopic(t.Context(), 200, 1, nil, wide.Name)) // keeps the broker behind
	OK(t, to.Apply(t.Context(), &change.Batch{Position: "first"}))
}
