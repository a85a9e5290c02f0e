// Package scan reads a graph as the events that would create it, in the order of their ids.
package scan

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Place is an entity in that order.
type Place struct {
	Relationship bool  `json:"relationship,omitempty"`
	ID           int64 `json:"id"`
}

// Graph is a database. No transaction stays open while a caller works on its events.
type Graph struct {
	*neo.Conn
	// Address names it for users.
	Address string
	WorkDir string
	// Label, if set, keeps only its nodes and the relationships between them.
	Label string
	// EndProperties are those to read of a relationship's ends.
	EndProperties []string
	// NoNodes and NoRelationships leave those out of Each.
	NoNodes, NoRelationships bool
}

// Emit takes the events.
type Emit func(*change.Event, Place) error

// Each leaves out what is at or before a place, if one is given.
func (g Graph) Each(ctx context.Context, after *Place, emit Emit) error {
	for _, relationships := range []bool{false, true} {
		match, _ := g.patterns(relationships)
		params := map[string]any{}
		if after != nil && after.Relationship == relationships {
			match += " AND id(e) > $after"
			params["after"] = after.ID
		} else if after != nil && after.Relationship {
			continue
		}
		if relationships && g.NoRelationships || !relationships && g.NoNodes {
			continue
		}
		if err := g.matching(ctx, relationships, match, params, emit); err != nil {
			return err
		}
	}
	return nil
}

// Around gives the relationships of some nodes.
func (g Graph) Around(ctx context.Context, nodes []int64, emit Emit) error {
	return g.listed(ctx, true, "UNWIND $nodes AS wanted MATCH (n) WHERE id(n) = wanted WITH n SKIP 0 MATCH (n)-[e]-()", map[string]any{"nodes": nodes}, emit)
}

// Nodes gives those of some nodes that exist.
func (g Graph) Nodes(ctx context.Context, ids []int64, emit Emit) error {
	return g.pages(ctx, false, func(n int) (page []int64, _ error) {
		n = min(n, len(ids))
		page, ids = ids[:n], ids[n:]
		return page, nil
	}, emit)
}

func (g Graph) patterns(relationships bool) (match, items string) {
	test := func(variable string) string {
		if g.Label != "" {
			return variable + neo.Labels(g.Label) + " AND NOT " + variable + ":" + neo.LedgerLabel
		}
		return "NOT " + variable + ":" + neo.LedgerLabel
	}
	if relationships {
		return "MATCH (s)-[e]->(t) WHERE " + test("s") + " AND " + test("t"),
			"type(e), id(s), labels(s), [k IN $keys | s[k]], id(t), labels(t), [k IN $keys | t[k]]"
	}
	return "MATCH (e) WHERE " + test("e"), "labels(e)"
}

// pages reads each as one record, since the driver's cost is for each record.
func (g Graph) pages(ctx context.Context, relationships bool, take func(n int) ([]int64, error), emit Emit) error {
	match, items := g.patterns(relationships)
	cypher := "UNWIND $ids AS wanted " + match + " AND id(e) = wanted RETURN collect([wanted, properties(e), " + items + "])"
	size := NewPager(5000)
	var read func(ids []int64) error
	read = func(ids []int64) error {
		var rows []any
		err := g.Stream(ctx, cypher, map[string]any{"ids": ids, "keys": g.EndProperties}, func() {}, func(record []any) error {
			rows, _ = record[0].([]any)
			return nil
		})
		if neo.TooLarge(err) && len(ids) > 1 {
			if err = read(ids[:len(ids)/2]); err == nil {
				err = read(ids[len(ids)/2:])
			}
			return err
		}
		events, now := make([]*change.Event, len(rows)), time.Now()
		for i := 0; i < len(rows) && err == nil; i++ {
			events[i], err = g.event(rows[i].([]any), now)
		}
		if err == nil {
			size.Learn(events)
		}
		for i := 0; i < len(rows) && err == nil; i++ {
			err = emit(events[i], Place{relationships, rows[i].([]any)[0].(int64)})
		}
		return err
	}
	for {
		ids, err := take(size.Rows)
		if err != nil || len(ids) == 0 {
			return err
		} else if err := read(ids); err != nil {
			return err
		}
	}
}

func (g Graph) event(row []any, now time.Time) (e *change.Event, err error) {
	e = &change.Event{Op: change.Created, ID: strconv.FormatInt(row[0].(int64), 10), After: &change.Image{}, Time: now}
	if e.Type, _ = row[2].(string); e.Type == "" {
		e.After.Labels = neo.Strings(row[2])
	}
	e.After.Properties, err = Decode(row[1])
	for i, end := range []*change.End{&e.Source, &e.Target} {
		if e.Type == "" || err != nil {
			break
		}
		fields, key := row[3+3*i:], map[string]any{}
		values, _ := fields[2].([]any)
		for at, v := range values {
			if v != nil {
				key[g.EndProperties[at]] = v
			}
		}
		end.ID, end.Labels = strconv.FormatInt(fields[0].(int64), 10), neo.Strings(fields[1])
		end.Properties, err = Decode(key)
	}
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", e, g.Address, err)
	}
	return e, nil
}

// Stream calls each with the rows of a statement, and restart before each attempt.
func (g Graph) Stream(ctx context.Context, cypher string, params map[string]any, restart func(), each func(row []any) error) error {
	return g.Read(ctx, func(tx *neo.Tx) error {
		restart()
		result, err := tx.Run(cypher, params)
		if err == nil {
			_, err = result.Each(each)
		}
		return neo.AgainIfDeleted(err)
	})
}

// Decode gives our values for a map of the driver's.
func Decode(properties any) (map[string]any, error) {
	var decoder neo.Decoder
	v, err := decoder.Decode(properties)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), ": leave it out")
		return nil, errors.New("property " + reason + ": store it as another type")
	} else if decoder.Doubts > 0 {
		return nil, errors.New("this program's time zone may have shifted a local datetime: set time.Local to time.UTC")
	}
	decoded, _ := v.(map[string]any)
	return decoded, nil
}
