package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Coordinates tells how a Streams plugin has written geographic points. Its events do not.
type Coordinates string

// With neither, such a point is a bad record.
const (
	Straight Coordinates = "straight" // Streams 4.1.6 and later
	Swapped  Coordinates = "swapped"  // earlier versions, which put the latitude in the longitude
)

// SourceOptions may all be left out.
type SourceOptions struct {
	Coordinates Coordinates
	// BatchSize is about the most events in a batch. It is 5,000 unless set.
	BatchSize int
}

type source struct {
	SourceOptions
	// brokers has no client. Each session takes a copy.
	brokers cluster
	// missingSince is when the topic was first found to be missing.
	missingSince time.Time
}

// NewSource gives the events of a topic, whose records must all be in one partition. It joins no
// group: the sink keeps the offset.
func NewSource(ctx context.Context, at graph.Location, opts SourceOptions) (change.Source, error) {
	if opts.BatchSize <= 0 {
		opts.BatchSize = 5000
	}
	c, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	return &source{SourceOptions: opts, brokers: *c}, nil
}

func (s *source) Name() string { return s.brokers.name() }

type position struct {
	Version int `json:"version"`
	// Topic is the id of the topic, which differs for a new one of the same name.
	Topic  string `json:"topic"`
	Offset int64  `json:"offset"`
	// Notes is the topic that has the rules, until they have been given.
	Notes string `json:"notes,omitempty"`
}

// consumer is one session of a source. Its position is after the records in batch.
type consumer struct {
	*source
	cluster
	position
	session *change.Session

	batch change.Batch
	bytes int
	// last is the latest event, and lastRecordAt when it came.
	last         message
	lastRecordAt time.Time
	// end is the offset after the last committed record, as of checked.
	end     int64
	checked time.Time
}

func (s *source) Follow(ctx context.Context, session *change.Session) error {
	if session.Repair {
		return fmt.Errorf("a topic cannot be compared with a target: run %s from the Neo4j source to the topic",
			diag.Repair)
	}
	c := &consumer{source: s, cluster: s.brokers, session: session, lastRecordAt: time.Now()}
	c.batch.Phase = change.Following
	err := c.open(ctx)
	if err != nil {
		return err
	}
	defer c.client.Close()
	for err == nil {
		err = c.poll(ctx)
	}
	return err
}

// open finds the position with a client that reads no records, and puts one that does in its place.
func (c *consumer) open(ctx context.Context) (err error) {
	if c.client, err = c.newClient(); err != nil {
		return err
	}
	defer c.client.Close()
	detail, err := c.awaitTopic(ctx)
	if err != nil {
		return err
	}
	if err := c.checkPartitions(ctx, len(detail.Partitions)); err != nil {
		return err
	}
	first, end, err := c.bounds(ctx, c.topic, 0)
	c.end = end
	c.checked = time.Now()
	if err != nil {
		return err
	}
	c.position = position{Version: formatVersion, Topic: detail.ID.String(), Offset: first}
	if c.session.Position != "" {
		err = json.Unmarshal([]byte(c.session.Position), &c.position)
	} else if notes, failure := c.describe(ctx, c.topic+notesSuffix); failure != nil {
		return failure
	} else if notes != nil {
		c.Notes = notes.Topic
	}
	switch {
	case c.Version > formatVersion:
		return limit.Newer("the position in "+c.session.Sink, c.Version, formatVersion)
	case err != nil:
		return fmt.Errorf("the position in %s is damaged: %w", c.session.Sink, err)
	case c.Topic != detail.ID.String():
		return fmt.Errorf("the topic %s is not the one that %s has followed, but a new one of its name: "+
			"sync it to an empty target", c.topic, c.session.Sink)
	case c.Offset < first:
		return fmt.Errorf("changes are lost: the topic %s has dropped the records from offset %d to %d, which %s "+
			"lacks; raise its retention, and sync again to an empty target", c.topic, c.Offset, first-1, c.session.Sink)
	case c.session.Position == "" && first > 0 && !c.session.NoCopy:
		return fmt.Errorf("the topic %s has dropped its first %s: if the target can do without them, add %s",
			c.topic, value.Count(first, "record"), diag.NoCopy)
	}
	c.client, err = c.reader(c.topic, 0, c.Offset)
	return err
}

// topicWait is how long a run that is to stop by itself waits for its topic.
var topicWait = time.Minute

// awaitTopic takes a topic that has not been made yet for an outage, so that a producer may start later.
func (c *consumer) awaitTopic(ctx context.Context) (*kadm.TopicDetail, error) {
	detail, err := c.describe(ctx, c.topic)
	if err != nil || detail != nil {
		return detail, err
	}
	if c.missingSince.IsZero() {
		c.missingSince = time.Now()
	}
	missing := fmt.Sprintf("%s has no topic %s", c.address, c.topic)
	switch {
	case c.session.Position != "":
		return nil, fmt.Errorf("%s, which %s has followed: sync a new one to an empty target", missing, c.session.Sink)
	case c.session.Once && time.Since(c.missingSince) >= topicWait:
		return nil, errors.New(missing + ": names are case-sensitive, and a sync to it makes it")
	}
	c.session.Warn(missing + " yet, so this waits for it: names are case-sensitive")
	return nil, fmt.Errorf("the topic %s is %w", c.topic, change.ErrUnavailable)
}

// checkPartitions lets a topic have more than one, so long as the others have never had a record.
func (c *consumer) checkPartitions(ctx context.Context, partitions int) error {
	for p := 1; p < partitions; p++ {
		if _, end, err := c.bounds(ctx, c.topic, int32(p)); err != nil {
			return err
		} else if end > 0 {
			return fmt.Errorf("the topic %s has records in several partitions, among which Kafka keeps no order: "+
				"have the source write to a topic with one", c.topic)
		}
	}
	return nil
}

// quietTime is how long to wait for the rest of a transaction, where the records do not tell its end.
const quietTime = time.Second

func (c *consumer) poll(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	fetched := c.client.PollFetches(limited)
	cancel()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := fetched.Err(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return c.explain(err)
	}
	fetched.EachPartition(func(p kgo.FetchTopicPartition) { c.end = max(c.end, p.LastStableOffset) })
	for r := range fetched.RecordsAll() {
		if err := c.addRecord(ctx, r); err != nil {
			return err
		}
		c.Offset = r.Offset + 1
		c.lastRecordAt = time.Now()
	}
	if time.Since(c.checked) > 5*time.Second {
		if err := c.check(ctx); err != nil {
			return err
		}
	}
	if c.Offset < c.end || len(c.batch.Events) > 0 && !c.last.ends && time.Since(c.lastRecordAt) < quietTime {
		return nil
	}
	if len(c.batch.Events) > 0 && c.last.continues && len(c.batch.Rejects) == 0 {
		c.session.Warn("the topic " + c.topic + " has paused within a transaction, which is applied in parts")
	}
	if c.Notes != "" {
		return c.deliverRules(ctx, true)
	}
	c.batch.CaughtUp = true
	return c.flush()
}

// check notices an outage, which a poll does not tell, and records that have gone elsewhere.
func (c *consumer) check(ctx context.Context) error {
	detail, err := c.describe(ctx, c.topic)
	if err != nil {
		return err
	}
	if detail == nil || detail.ID.String() != c.Topic {
		return c.explain(errors.New("the topic is gone")) // the next session tells more
	}
	if err := c.checkPartitions(ctx, len(detail.Partitions)); err != nil {
		return err
	}
	_, c.end, err = c.bounds(ctx, c.topic, 0)
	c.checked = time.Now()
	return err
}

func (c *consumer) addRecord(ctx context.Context, r *kgo.Record) error {
	if r.Attrs.IsControl() {
		return nil
	}
	const mostBytes = 8 << 20
	m, err := decode(r, c.Coordinates)
	full := len(c.batch.Events)+len(c.batch.Rejects) >= c.BatchSize || c.bytes >= mostBytes
	switch {
	case errors.As(err, new(newerFormat)):
		return fmt.Errorf("%s: %w", origin{r}, err)
	case err != nil:
		c.batch.Rejects = append(c.batch.Rejects, change.Reject{Origin: origin{r}, Cause: err.Error()})
		c.bytes += len(r.Value)
		c.Offset = r.Offset + 1
		if full && (c.last.ends || len(c.batch.Events) == 0) {
			return c.flush()
		}
		return nil
	case m.Phase != c.batch.Phase || full && c.startsTransaction(m):
		err = c.flush()
	case len(c.batch.Events) >= limit.Events+c.BatchSize:
		return fmt.Errorf("%s: its transaction has more than %s", origin{r}, value.Count(limit.Events, "event"))
	}
	if err == nil && m.Version > 0 && m.Phase == change.Following &&
		(c.Notes != "" || c.session.Position == "" && c.last.Event == nil) {
		c.Notes = m.Notes
		err = c.deliverRules(ctx, false)
	} else if m.Phase != change.Following {
		c.Notes = m.Notes
	}
	c.batch.Phase = m.Phase
	c.batch.Events = append(c.batch.Events, m.Event)
	c.bytes += len(r.Value)
	c.last = m
	return err
}

// startsTransaction tells whether a batch may end before an event. Each event of a copy stands alone.
func (c *consumer) startsTransaction(m message) bool {
	return c.last.Event == nil || m.Transaction != c.last.Transaction || m.Transaction == 0 || m.Phase == change.Copying
}

// deliverRules gives the rules once the copy and its replay have passed. At the end of the topic,
// only the notes can tell that.
func (c *consumer) deliverRules(ctx context.Context, atEnd bool) error {
	if err := c.flush(); err != nil {
		return err
	}
	n, err := c.lastNote(ctx, c.Notes, rulesPartition)
	if err == nil && atEnd {
		err = c.check(ctx)
	}
	switch {
	case err != nil || atEnd && c.Offset < c.end:
		return err
	case !atEnd:
		n.Phase = change.Following
	case n.Phase == "" || n.Phase == change.Copying:
		if time.Since(c.lastRecordAt) > requestTimeout {
			c.session.Warn("the copy in the topic " + c.topic +
				" is not complete: this waits for the sync that writes it")
		}
		return retry.Sleep(ctx, quietTime/2)
	}
	c.batch.Phase = n.Phase
	c.batch.Rules = &n.Rules
	c.Notes = ""
	err = c.flush()
	c.batch.Phase = change.Following
	return err
}

func (c *consumer) flush() error {
	b := c.batch
	encoded, _ := json.Marshal(c.position) // it holds only text and numbers
	b.Position = string(encoded)
	c.batch = change.Batch{Phase: b.Phase}
	c.bytes = 0
	if len(b.Events)+len(b.Rejects) == 0 && b.Rules == nil && !b.CaughtUp {
		return nil
	}
	return c.session.Deliver(&b)
}

// origin is the record of an event.
type origin struct{ *kgo.Record }

func (o origin) String() string { return fmt.Sprintf("topic %s, offset %d", o.Topic, o.Offset) }
