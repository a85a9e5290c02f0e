package cdc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/schema"
)

// Strategy is how a sink finds the entity of an event.
type Strategy string

// The zero value is SourceID.
const (
	// SourceID marks each entity with its id in the source.
	SourceID Strategy = "source-id"
	// Schema goes by uniqueness constraints, and tells parallel relationships apart by their properties.
	Schema Strategy = "schema"
)

// SinkOptions may all be left out.
type SinkOptions struct {
	Strategy Strategy
	// Marker is that of SourceID. Unless set, it is the one that the database has been given or stamped with,
	// or else the label _CypherframeSync and the property _cypherframeSyncId.
	Marker graph.Marker
	// Merge lets the database have other data, or other sources with the same marker.
	Merge bool
}

// copyMarker serves Schema until the replay has passed the copy, since a key may have moved during that.
var copyMarker = graph.Marker{Label: "_CypherframeCopy", Property: "_cypherframeId"}

type sink struct {
	database
	SinkOptions
	session *change.Session
	entry
	// given is the marker as the user has named it.
	given graph.Marker
	// ahead counts the events that parts have applied past the position.
	ahead map[fingerprint]int

	// unique are the database's own uniqueness constraints, and known all the rules that need not be made again.
	unique     []schema.Constraint
	known      map[string]bool
	embeddings embeddings
	// hasUnmarked is set until a repair has seen the entities that have no marker.
	hasUnmarked bool
	// drifted is set once the user knows of an event that met something unexpected.
	drifted bool
}

// NewSink applies events to a database, a batch and its position in each transaction.
func NewSink(db *bolt.DB, opts SinkOptions) (change.Sink, error) {
	s := &sink{database: newDatabase(db), SinkOptions: opts, given: opts.Marker}
	s.Strategy = cmp.Or(opts.Strategy, SourceID)
	switch {
	case s.Strategy == Schema && opts.Marker != graph.Marker{}:
		return nil, errors.New("the schema strategy keeps no marker, so it takes no id label or property")
	case s.Strategy == Schema:
		return s, nil
	case s.Strategy != SourceID:
		return nil, fmt.Errorf("the strategy is source-id or schema, not %q", opts.Strategy)
	}
	s.Marker = withDefaults(opts.Marker)
	return markedSink{s}, errors.Join(neo.CheckName(s.Marker.Label), neo.CheckName(s.Marker.Property))
}

func (s *sink) Name() string { return s.Address }

func (s *sink) Open(ctx context.Context, session *change.Session) (string, error) {
	s.session = session
	s.warn = session.Warn
	s.hasUnmarked = s.hasUnmarked || session.Repair
	position, err := s.claim(ctx)
	if err == nil {
		err = s.readCatalog(ctx)
	}
	if err == nil {
		err = s.readParts(ctx)
	}
	return position, s.classify(err)
}

func (s *sink) Apply(ctx context.Context, b *change.Batch) error {
	err := s.prepare(ctx, b)
	if err == nil {
		err = s.applyAll(ctx, b)
	}
	if err == nil {
		s.embeddings.check(b.Events, s.warn)
	}
	return s.classify(err)
}

func (s *sink) attempt(ctx context.Context, p part) error {
	var position *string
	if p.last {
		position = &p.Position
	}
	var m *model
	var recorded []byte
	err := s.Write(ctx, func(tx *neo.Tx) (err error) {
		tx.Divisible = len(p.Events) > 1 && !p.waitForMemory
		if tx.Unsure {
			return neo.Final(errors.New("the position will tell"))
		}
		if err := s.ledger.Checkpoint(tx, position, ledger.Marker(s.marker)); err != nil {
			return err
		}
		m = s.newModel(tx, &p.Batch)
		err = m.play()
		if err == nil {
			err = m.store()
		}
		if err == nil && !p.last {
			recorded, err = s.record(tx, p.Events)
		}
		return neo.AgainIfDeleted(err)
	})
	if err == nil && !p.last {
		s.remember(recorded)
	}
	if err == nil && m.drift != "" && !s.drifted {
		s.drifted = true
		s.warn(s.Address + " was not as an event expected: " + m.drift + "; verify finds what differs")
	}
	return err
}

func refusesData(err error) bool {
	return neo.Is(err, "ConstraintValidationFailed", "ConstraintViolation", "TypeError", "ExecutionFailed",
		"IndexEntryConflict", "TransactionHookFailed")
}

// transactions takes each event of a copy for one.
func transactions(b *change.Batch) (all [][]*change.Event) {
	start := 0
	for i, e := range b.Events {
		if i == len(b.Events)-1 || b.Phase == change.Copying || e.Transaction == 0 ||
			e.Transaction != b.Events[i+1].Transaction {
			all = append(all, b.Events[start:i+1])
			start = i + 1
		}
	}
	return all
}

// markedSink is a sink whose entities have their source's ids.
type markedSink struct{ *sink }

func (s markedSink) Plain(image *change.Image) *change.Image {
	plain := &change.Image{Labels: lists.Without(image.Labels, s.Marker.Label), Properties: image.Properties}
	if _, marked := image.Properties[s.Marker.Property]; marked {
		plain.Properties = maps.Clone(image.Properties)
		delete(plain.Properties, s.Marker.Property)
	}
	return plain
}

func (s markedSink) Scan(ctx context.Context, each func(*change.Event) error) error {
	if s.hasUnmarked && !s.Merge {
		if err := s.markStrays(ctx); err != nil {
			return s.classify(err)
		}
	}
	s.hasUnmarked = false
	property := s.Marker.Property
	marked := graphscan.Graph{
		Conn: s.Conn, Address: s.Address, Label: s.Marker.Label, EndProperties: []string{property},
	}
	return s.classify(marked.Each(ctx, nil, func(e *change.Event) error {
		e.ID = text(e.After.Properties[property])
		e.After = s.Plain(e.After)
		e.Source = change.End{ID: text(e.Source.Properties[property])}
		e.Target = change.End{ID: text(e.Target.Properties[property])}
		if lacksID(e) {
			s.warn(fmt.Sprintf("%s has entities with no %s, which only %s removes", s.Address, property,
				diag.Repair))
			return nil
		}
		return each(e)
	}))
}
