package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/connectors/search/internal/spel"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file asks the graph for what an event does not tell.

// oldParameter finds {id} outside quotes.
var oldParameter = regexp.MustCompile("'(?:[^'\\\\]|\\\\.)*'|\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|\\{\\s*id\\s*\\}")

// checkSource has the server plan each query.
func (s *Sink) checkSource(ctx context.Context) error {
	if s.graph.Conn == nil && s.mapping.ends.Any() {
		s.warnings.add("from a topic, a change to a node does not refresh the documents of its relationships: " +
			"verify " + string(diag.VerifyRepair) + " does")
	}
	var all faults
	for _, r := range s.mapping.rules() {
		for i := range r.fields {
			field := &r.fields[i]
			if field.query == "" {
				continue
			}
			field.query = oldParameter.ReplaceAllStringFunc(field.query, func(t string) string {
				if t[0] == '{' {
					return "$id"
				}
				return t
			})
			if err := s.checkQuery(ctx, field.query); errors.As(err, new(badQuery)) {
				all = append(all, fmt.Errorf("%s: %s, field %q: %w", s.opts.MappingsFile, r.name, field.name, err))
			} else if err != nil {
				return err
			}
		}
	}
	if len(all) > 0 {
		return all
	}
	return nil
}

// badQuery is the fault of a statement, and not of the server.
type badQuery struct{ error }

func markBadQuery(err error) error {
	if neo.Code(err) != "" && !neo.Is(err, "Unauthorized", "TokenExpired") &&
		!errors.Is(graphscan.Graph{}.Outage(err), change.ErrUnavailable) {
		return badQuery{err}
	}
	return err
}

func (s *Sink) checkQuery(ctx context.Context, cypher string) error {
	if s.graph.Conn == nil {
		return badQuery{errors.New("query() needs the graph, which a topic cannot give: sync from Neo4j")}
	}
	err := s.graph.Read(ctx, func(tx *neo.Tx) error {
		summary, err := tx.Explain(cypher, map[string]any{"id": 0})
		if err == nil && summary.StatementType() != neo4j.StatementTypeReadOnly {
			return badQuery{errors.New("the statement may only read")}
		}
		return err
	})
	if err == nil {
		_, err = s.firstValue(ctx, cypher, -1)
	}
	return markBadQuery(err)
}

func (s *Sink) firstValue(ctx context.Context, cypher string, id int64) (first any, _ error) {
	var at int
	var found bool
	err := s.graph.FetchWithRetry(ctx, func() { first, found = nil, false }, neo.Statement{
		Cypher: cypher, Params: map[string]any{"id": id}, AsIs: true,
		Keys: func(columns []string) error {
			if at = slices.Index(columns, "value"); at < 0 {
				return badQuery{errors.New("the statement must return a column AS value")}
			}
			return nil
		},
		Each: neo.Values(func(row []any) error {
			if !found {
				first = value.Rewrite(row[at], value.Listed)
				found = true
			}
			return nil
		}),
	})
	if errors.As(err, new(packstream.Unreadable)) || errors.Is(err, neo.ErrHostZone) {
		err = badQuery{err}
	}
	return first, err
}

// serverError is the failure of a server, which makes no entity bad.
type serverError struct{ error }

func (s *Sink) querier(ctx context.Context) queryFunc {
	return func(cypher string, e *spel.Entity) (v any, err error) {
		id, _ := strconv.ParseInt(e.ID, 10, 64) // it comes from Neo4j
		v, err = s.firstValue(ctx, cypher, id)
		err = markBadQuery(err)
		if errors.As(err, new(badQuery)) {
			return nil, err
		}
		if err != nil {
			return nil, serverError{s.graph.Outage(err)}
		}
		s.mapping.hide(v)
		return v, nil
	}
}

// hide takes the blacklisted properties out of the nodes and relationships that a query has given.
func (m *mapping) hide(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			m.hide(item)
		}
	case map[string]any:
		for name, item := range v {
			m.hide(item)
			if slices.Contains(m.nodes.blacklist, name) || slices.Contains(m.relationships.blacklist, name) {
				delete(v, name)
			}
		}
	}
}

// loadEnds reads the nodes of relationships as they are now. One that is gone stays as the event has it.
func (s *Sink) loadEnds(ctx context.Context, entities []*spel.Entity) error {
	if s.graph.Conn == nil || !s.mapping.ends.Any() {
		return nil
	}
	uses := map[string][]*spel.Entity{}
	for _, e := range entities {
		if e == nil || e.Type == "" {
			continue
		}
		for _, end := range []*spel.Entity{e.Start, e.End} {
			end.Partial = false
			uses[end.ID] = append(uses[end.ID], end)
		}
	}
	return s.graph.Outage(s.graph.Nodes(ctx, maps.Keys(uses), func(node *change.Event) error {
		for _, end := range uses[node.ID] {
			end.Labels = node.After.Labels
			end.Properties = node.After.Properties
		}
		return nil
	}))
}

// touchesEnds tells whether an event changes what a relationship's rules read of a node.
func (s *Sink) touchesEnds(e *change.Event) bool {
	ends := s.mapping.ends
	if s.graph.Conn == nil || !ends.Any() || e.Type != "" || e.Op != change.Updated {
		return false
	}
	sorted := func(image *change.Image) []string { return lists.Sorted(image.Labels) }
	return ends.Labels && !slices.Equal(sorted(e.Before), sorted(e.After)) ||
		ends.AllProperties && !value.Same(e.Before.Properties, e.After.Properties) ||
		slices.ContainsFunc(ends.Properties, func(name string) bool {
			return !value.Same(e.Before.Properties[name], e.After.Properties[name])
		})
}

const batchEvents = 5000

// inBatches gives a scan's events to take, some at a time.
func inBatches(from graphscan.Scan, take func([]*change.Event) error) error {
	return graphscan.InBatches(from, batchEvents, graphscan.BatchBytes/2, take)
}

// scanGraph reads what the mapping has rules for.
func (s *Sink) scanGraph(ctx context.Context) graphscan.Scan {
	g := s.graph
	g.NoNodes = len(s.mapping.nodes.rules) == 0
	g.NoRelationships = len(s.mapping.relationships.rules) == 0
	return func(each graphscan.Emit) error { return g.Each(ctx, nil, each) }
}

// rendered is what an event's entity is afterwards.
type rendered struct {
	docs []*doc
	// bad is why it lacks some.
	bad error
}

func (s *Sink) render(ctx context.Context, events []*change.Event) ([]rendered, error) {
	entities := make([]*spel.Entity, len(events))
	out := make([]rendered, len(events))
	ask := s.querier(ctx)
	for i, e := range events {
		if _, isDifference := e.Origin.(*difference); e.Partial {
			out[i].bad = errors.New("its record has only what has changed: set the source's txLogEnrichment to FULL")
		} else if e.After != nil && !isDifference {
			entities[i] = s.mapping.entity(e, e.After)
		}
	}
	if err := s.loadEnds(ctx, entities); err != nil {
		return nil, err
	}
	for i, e := range entities {
		if e == nil {
			continue
		}
		var docs []*doc
		docs, out[i].bad = s.mapping.locateDocs(e)
		for _, d := range docs {
			if err := s.mapping.fill(d, e, ask); err == nil {
				out[i].docs = append(out[i].docs, d)
			} else if failure, ok := errors.AsType[serverError](err); ok {
				return nil, failure.error
			} else {
				out[i].bad = err
			}
		}
	}
	return out, nil
}
