package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// SinkOptions may all be left out.
type SinkOptions struct {
	// Labels keeps the nodes that have any of them, and the relationships among those. A node that
	// loses them is sent as deleted.
	Labels []string
	// Types keeps only the relationships of these types.
	Types []string
	// Routes gives the topic for a label or a type. An event with no route goes to the location's topic.
	Routes map[string]string
}

// Sink is a change.Sink that writes each batch and its position in one Kafka transaction.
type Sink struct {
	*cluster
	// owner names this run, and previousOwner the one that it has found at its start.
	owner, previousOwner string
	unclaimed            bool
	opts                 SinkOptions
	source               string
	limits               map[string]int
	// rules is the last note of them.
	rules note
	warn  func(string)
	// unmatched are the labels and types of the options that the copy has not met.
	unmatched []string
}

// NewSink checks the address and the login. Its topics are made once there is something to write.
func NewSink(ctx context.Context, at graph.Location, opts SinkOptions) (*Sink, error) {
	for _, topic := range opts.Routes {
		if err := checkTopic(topic); err != nil {
			return nil, err
		}
	}
	c, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	return &Sink{cluster: c, opts: opts}, nil
}

// Name is as in change.Sink.
func (s *Sink) Name() string { return s.name() }

// Close ends the connections.
func (s *Sink) Close() error {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
	return nil
}

func (s *Sink) notes() string { return s.topic + notesSuffix }

func (s *Sink) eventTopics() []string {
	return append(slices.Sorted(maps.Values(s.opts.Routes)), s.topic)
}

// Open is as in change.Sink. It aborts what an earlier run has left half written.
func (s *Sink) Open(ctx context.Context, session *change.Session) (position string, err error) {
	_ = s.Close()
	defer func() {
		if err == nil { // from now on, an outage takes nothing back from a later run
			s.owner = cmp.Or(s.owner, rand.Text())
		}
	}()
	s.source = session.Source
	s.limits = nil
	s.rules = note{}
	s.warn = session.Warn
	s.unmatched = nil
	session.Scanner = topicScanner{s}
	if s.opts.selection() != "" {
		session.Scanner = nil
	}
	s.client, err = s.newClient(
		kgo.TransactionalID("cypherframe-"+s.topic), kgo.TransactionTimeout(2*time.Minute),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 { return int32(cmp.Or(s.limits[topic], largestRecord)) }),
		kgo.ProducerLinger(0), kgo.MaxBufferedBytes(2*largestRecord),
	)
	if err != nil {
		return "", err
	}
	if detail, err := s.describe(ctx, s.notes()); err != nil || detail == nil {
		s.unclaimed = true
		if !session.NoCopy {
			s.unmatched = slices.Concat(s.opts.Labels, s.opts.Types, lists.SortedKeys(s.opts.Routes))
		}
		return "", err
	}
	s.unclaimed = false
	position, err = s.claim(ctx)
	if err != nil || position == "" {
		return position, err
	}
	first, _, err := s.bounds(ctx, s.topic, 0)
	if first > 0 { // it has dropped records, so a source must not count on a comparison
		session.Scanner = nil
	}
	return position, err
}

// claim fences out every earlier run, and gives the position.
func (s *Sink) claim(ctx context.Context) (_ string, err error) {
	// The first read keeps a run with the wrong source from fencing out the right one.
	if _, err = s.position(ctx); err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, _, err = s.client.ProducerID(limited); err != nil {
		return "", s.explain(err)
	}
	if s.rules, err = s.lastNote(ctx, s.notes(), rulesPartition); err != nil {
		return "", err
	}
	return s.position(ctx)
}

func (s *Sink) position(ctx context.Context) (string, error) {
	last, err := s.lastNote(ctx, s.notes(), positionPartition)
	begun := last.Source != ""
	switch {
	case err != nil:
		return "", err
	case begun && last.Source != s.source:
		return "", fmt.Errorf("the topic %s holds the changes of %s: choose another", s.topic, last.Source)
	case begun && last.Selection != s.opts.selection():
		return "", fmt.Errorf("the topic %s was begun with %s: give the same, or choose another topic",
			s.topic, describeSelection(last.Selection))
	case s.owner != "" && last.Owner != s.owner && last.Owner != s.previousOwner:
		return "", change.ErrTakenOver
	case begun:
		for _, topic := range s.eventTopics() {
			if detail, err := s.describe(ctx, topic); err != nil {
				return "", err
			} else if detail == nil {
				return "", fmt.Errorf("the topic %s has been deleted: to begin again with a copy, delete %s too, "+
					"and any other topic of this sync", topic, s.notes())
			}
		}
	}
	if s.owner == "" {
		s.previousOwner = last.Owner
	}
	return last.Position, nil
}

// ensureTopics makes none if one is refused. The notes come first, since they tell a consumer to wait for the copy.
func (s *Sink) ensureTopics(ctx context.Context) (err error) {
	events := map[string]*string{"cleanup.policy": new("delete")}
	for _, topic := range s.eventTopics() {
		_, err = s.inspect(ctx, topic, 1, events)
		if err != nil {
			return err
		}
	}
	limits := map[string]int{}
	settings := map[string]*string{
		"cleanup.policy": new("compact"), "segment.bytes": new("33554432"), "segment.ms": new("3600000"),
	}
	limits[s.notes()], err = s.ensure(ctx, s.notes(), 2, settings)
	if err != nil {
		return err
	}
	for _, topic := range s.eventTopics() {
		limits[topic], err = s.ensure(ctx, topic, 1, events)
		if err != nil {
			return err
		}
	}
	s.limits = limits
	return nil
}

func (s *Sink) chosen(labels []string) bool {
	return len(s.opts.Labels) == 0 || lists.Overlap(labels, s.opts.Labels)
}

// selected gives an event as the chosen part of the graph has it, or nil.
func (s *Sink) selected(e *change.Event) *change.Event {
	s.unmatched = slices.DeleteFunc(s.unmatched, func(name string) bool {
		return name == e.Type || slices.Contains(e.Latest().Labels, name)
	})
	if e.Type != "" {
		if len(s.opts.Types) > 0 && !slices.Contains(s.opts.Types, e.Type) || !s.chosen(e.Source.Labels) ||
			!s.chosen(e.Target.Labels) {
			return nil
		}
		return e
	}
	seen := *e
	was := e.Before != nil && s.chosen(e.Before.Labels)
	is := e.After != nil && s.chosen(e.After.Labels)
	switch {
	case !was && !is:
		return nil
	case e.Op != change.Updated || was && is:
		return e
	case was:
		seen.Op = change.Deleted
		seen.After = nil
	default:
		seen.Op = change.Created
		seen.Before = nil
		s.warn("a node has gained one of the chosen labels: the topic lacks any relationships that it had by then")
	}
	return &seen
}

// topics gives those to which an event goes. A node that loses a label goes to that label's topic too.
func (s *Sink) topics(e *change.Event) (all []string) {
	if e == nil {
		return nil
	}
	names := []string{e.Type}
	if e.Type == "" {
		names = e.Latest().Labels
		if e.Op == change.Updated {
			names = slices.Concat(e.Before.Labels, names)
		}
	}
	for _, name := range names {
		if topic := s.opts.Routes[name]; topic != "" {
			all = lists.AddNew(all, topic)
		}
	}
	if all == nil {
		return []string{s.topic}
	}
	return all
}

// records numbers the events of each transaction within each topic, so that a consumer of one can
// tell when it has them all.
func (s *Sink) records(b *change.Batch) (records []*kgo.Record, _ error) {
	type group struct {
		topic       string
		transaction int64
	}
	var rejects change.Rejects
	topics := make([][]string, len(b.Events))
	counts := map[group]int{}
	numbers := map[group]int{}
	sent := make([]*change.Event, len(b.Events))
	for i, e := range b.Events {
		sent[i] = s.selected(e)
		topics[i] = s.topics(sent[i])
		for _, topic := range topics[i] {
			counts[group{topic, e.Transaction}]++
		}
	}
	copied := time.Now().UnixNano()
	for i, e := range b.Events {
		for _, topic := range topics[i] {
			g := group{topic, e.Transaction}
			r := encode(sent[i], meta{
				TxID:          cmp.Or(e.Transaction, copied),
				TxEventID:     numbers[g],
				TxEventsCount: counts[g],
				Source:        host{s.source},
			}, extras{Phase: b.Phase, Notes: s.notes()})
			const framing = 1024
			r.Topic = topic
			numbers[g]++
			if len(r.Value)+len(r.Headers[0].Value)+framing > s.limits[topic] {
				rejects = append(rejects,
					e.Reject("its record has %s, and the topic %s takes %s: raise its max.message.bytes, up to 16 MiB",
						value.Count(len(r.Value), "byte"), topic, value.Count(s.limits[topic], "")))
			}
			records = append(records, r)
		}
	}
	if len(rejects) > 0 {
		return nil, rejects
	}
	return records, nil
}

// Apply is as in change.Sink.
func (s *Sink) Apply(ctx context.Context, b *change.Batch) error {
	if s.limits == nil {
		if err := s.ensureTopics(ctx); err != nil {
			return err
		} else if s.unclaimed { // another run may have begun since Open found no topic
			if _, err := s.claim(ctx); err != nil {
				return err
			}
		}
	}
	records, err := s.records(b)
	if err != nil {
		return err
	}
	notes := map[int32]note{
		positionPartition: {Owner: s.owner, Source: s.source, Position: b.Position, Selection: s.opts.selection()},
	}
	rules := s.rules
	if b.Rules != nil && len(s.unmatched) > 0 {
		s.warn("the copy had nothing with " + value.List(s.unmatched) + ": labels and types are case-sensitive")
	}
	if b.Rules != nil {
		rules = note{Phase: b.Phase, Rules: *b.Rules}
		notes[rulesPartition] = rules
	} else if b.Phase != change.Following && len(b.Events) > 0 && rules.Phase != change.Copying {
		rules.Phase = change.Copying
		notes[rulesPartition] = rules
	}
	for partition, n := range notes {
		r, err := n.record(s.notes(), partition)
		if err != nil {
			return err
		}
		records = append(records, r)
	}
	err = s.explain(s.commit(ctx, records))
	if err == nil {
		s.rules = rules
	}
	return err
}

// commit ends a transaction that it has begun even if ctx ends, since an open one holds up every consumer.
func (s *Sink) commit(ctx context.Context, records []*kgo.Record) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	silence := time.AfterFunc(requestTimeout, func() { giveUp(errors.New("it does not answer")) })
	defer silence.Stop()
	if _, _, err := s.client.ProducerID(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if err := s.client.BeginTransaction(); err != nil {
		return err
	}
	for _, r := range records {
		s.client.Produce(ctx, r, func(_ *kgo.Record, err error) {
			silence.Reset(requestTimeout)
			if err != nil {
				giveUp(err)
			}
		})
	}
	err := s.client.Flush(ctx)
	err = cmp.Or(context.Cause(ctx), err)
	if err == nil {
		err = s.client.EndTransaction(ctx, kgo.TryCommit)
	}
	return err
}

// topicScanner takes the topic for the graph that its events make.
type topicScanner struct{ *Sink }

func (topicScanner) Plain(image *change.Image) *change.Image { return image }

func (s topicScanner) Scan(ctx context.Context, each func(*change.Event) error) error {
	first, end, err := s.bounds(ctx, s.topic, 0)
	if err != nil {
		return err
	}
	if first > 0 {
		return fmt.Errorf("the topic %s has dropped its first records, so it cannot be compared with the source: "+
			"sync to a new one, with retention.ms=-1", s.topic)
	}
	return s.read(ctx, s.topic, 0, 0, end, func(r *kgo.Record) error {
		m, err := decode(r, "")
		if err == nil && m.Version == 0 {
			err = errors.New("only a topic that we have written can be compared with the source")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", origin{r}, err)
		}
		// A consumer makes the ends that it lacks, as when a node has come after the scan of nodes.
		for _, end := range []change.End{m.Source, m.Target} {
			if m.Type != "" && m.Op != change.Deleted && err == nil {
				err = each(&change.Event{Op: change.Created, ID: end.ID, After: &change.Image{}, Partial: true})
			}
		}
		if err != nil {
			return err
		}
		return each(m.Event)
	})
}
