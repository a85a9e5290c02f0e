package cdc

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file makes events of the rows that trigger.cypher writes.
//
// A row keeps values in _0, _1 and so on, as their own types, with no property keys of the user's. Each entry of _names
// starts with what its value is: a for after, b for before, s and t for a key of an end, and S and T for its labels.

// group is the rows of one transaction.
type group struct {
	id     transaction
	total  int64
	events []*change.Event
}

func (g *group) whole() bool { return int64(len(g.events)) == g.total }

// groups gives the rows that a statement returns in lists, by transaction and in order, and their number.
func (o *outbox) groups(ctx context.Context, cypher string, params map[string]any) (all []*group, rows int, err error) {
	var byID map[transaction]*group
	restart := func() {
		all = nil
		rows = 0
		byID = map[transaction]*group{}
	}
	err = o.Stream(ctx, matchRows+cypher, params, restart, func(record []any) error {
		for _, properties := range record[0].([]any) {
			row := object(properties)
			if err := graphscan.Check(row); err != nil {
				return fmt.Errorf("a change of %s: %w", o.Address, err)
			}
			id := transaction{integer(row["_seq"]), integer(row["_tx"])}
			if byID[id] == nil {
				byID[id] = &group{id: id, total: integer(row["_total"])}
				all = append(all, byID[id])
			}
			e, ok := eventOf(row)
			byID[id].events = append(byID[id].events, e)
			rows++
			if !ok {
				return o.lost(whyWiped)
			}
		}
		return nil
	})
	return all, rows, err
}

func eventOf(row map[string]any) (_ *change.Event, ok bool) {
	id := func(name string) string { return strconv.FormatInt(integer(row[name]), 10) }
	e := &change.Event{
		Op:          change.Op(text(row["_op"])),
		ID:          id("_id"),
		Type:        text(row["_type"]),
		Transaction: integer(row["_seq"]),
		Time:        time.Unix(0, integer(row["_seq"])),
	}
	after := &change.Image{Labels: neo.Strings(row["_labels"]), Properties: map[string]any{}}
	changed := map[string]any{}
	if e.Type != "" {
		e.Source.ID = id("_source")
		e.Target.ID = id("_target")
		e.Source.Properties = map[string]any{}
		e.Target.Properties = map[string]any{}
	}
	for i, name := range neo.Strings(row["_names"]) {
		switch v := row["_"+strconv.Itoa(i)]; {
		case name == "":
			return e, false
		case name[0] == 'a':
			after.Properties[name[1:]] = v
		case name[0] == 'b':
			changed[name[1:]] = v
		case e.Type == "":
			return e, false
		case name[0] == 's':
			e.Source.Properties[name[1:]] = v
		case name[0] == 't':
			e.Target.Properties[name[1:]] = v
		case name[0] == 'S':
			e.Source.Labels = neo.Strings(v)
		default:
			e.Target.Labels = neo.Strings(v)
		}
	}
	if e.Op != change.Deleted {
		e.After = after
	}
	if e.Op != change.Created {
		kept := lists.Without(after.Labels, neo.Strings(row["_gained"])...)
		e.Before = &change.Image{
			Labels: append(kept, neo.Strings(row["_lost"])...), Properties: maps.Clone(after.Properties),
		}
		maps.Copy(e.Before.Properties, changed)
		maps.DeleteFunc(e.Before.Properties, func(_ string, v any) bool { return v == nil })
	}
	return e, e.Op == change.Created || e.Op == change.Updated || e.Op == change.Deleted
}

// ordered suits a sink that takes events one by one: what frees a key comes before what takes it, and a relationship
// lives within its ends' lives.
func ordered(events []*change.Event) []*change.Event {
	rank := func(e *change.Event) int {
		own := slices.Index([]change.Op{change.Deleted, change.Updated, change.Created}, e.Op)
		if e.Type == "" {
			return 1 + own
		}
		return 4 * own
	}
	slices.SortStableFunc(events, func(a, b *change.Event) int { return cmp.Compare(rank(a), rank(b)) })
	if first := events[0]; first.Type == "" || first.Op != change.Deleted {
		return events
	}
	// The trigger cannot read an end that is deleted too, and reads any other as it is afterwards.
	before := map[string]*change.Image{}
	for _, e := range events {
		if e.Type == "" && e.Before != nil {
			before[e.ID] = e.Before
		}
	}
	for _, e := range events {
		for _, end := range []*change.End{&e.Source, &e.Target} {
			if image := before[end.ID]; image != nil && e.Op == change.Deleted {
				end.Image = *image
			}
		}
	}
	return events
}
