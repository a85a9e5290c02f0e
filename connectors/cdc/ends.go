package cdc

import (
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// db.cdc gives the keys of a relationship's ends only under a KEY constraint. This file finds those of a plain UNIQUE.
//
// The graph has a node's keys as they are now. If they have changed since the relationship's event, or the node is
// gone, then the first such change in the log has them as they were. So the log is also read ahead, for those.

// history is what has been read ahead. It is kept until the feed catches up, so that a backlog is read only once more.
type history struct {
	cursor string
	// names are the properties of all keys.
	names []string
	// former has each node's keys before each of their changes, in order.
	former map[string][]formerKeys
	// ids has the node of each such change, in order, and full is set once some have been left out.
	ids  []string
	full bool
}

type formerKeys struct {
	transaction int64
	values      []any
}

const mostFormerKeys = 500_000

func (h *history) valuesOf(image *change.Image) []any {
	return value.MapList(h.names, func(name string) any { return image.Properties[name] })
}

// drop forgets what is before a transaction.
func (h *history) drop(transaction int64) {
	for len(h.ids) > 0 && h.former[h.ids[0]][0].transaction < transaction {
		id := h.ids[0]
		h.ids = h.ids[1:]
		h.former[id] = h.former[id][1:]
		if len(h.former[id]) == 0 {
			delete(h.former, id)
		}
	}
}

// complete gives an end its keys. That of a deleted relationship has those from before the transaction.
func (h *history) complete(e *change.Event, end *change.End, values []any) {
	from := e.Transaction + 1
	if e.Op == change.Deleted {
		from--
	}
	all := h.former[end.ID]
	at := sort.Search(len(all), func(i int) bool { return all[i].transaction >= from })
	if at < len(all) {
		values = all[at].values
	}
	for i, v := range values {
		if v != nil && end.Properties[h.names[i]] == nil {
			end.Properties[h.names[i]] = v
		}
	}
}

// keyless calls fn with each end that lacks a key which its labels may have.
func keyless(events []*change.Event, keys []schema.Constraint, fn func(*change.Event, *change.End)) {
	for _, e := range events {
		for _, end := range []*change.End{&e.Source, &e.Target} {
			lacks := func(c schema.Constraint) bool {
				return slices.Contains(end.Labels, c.Label) && keyOf(c, &end.Image, "") == nil
			}
			if slices.ContainsFunc(keys, lacks) {
				fn(e, end)
			}
		}
	}
}

// completeEnds takes the batch that follows a cursor.
func (n *native) completeEnds(ctx context.Context, after string, b *change.Batch) error {
	if _, marked := n.session.Scanner.(markedSink); marked { // that sink goes by ids
		return nil
	}
	wanted := map[string][]any{}
	keyless(b.Events, n.rules.keys, func(_ *change.Event, end *change.End) { wanted[end.ID] = nil })
	h := n.history
	n.history = nil
	if h == nil || !slices.Equal(h.names, n.rules.keyProperties) {
		if len(wanted) == 0 {
			return nil
		}
		h = &history{cursor: after, names: n.rules.keyProperties, former: map[string][]formerKeys{}}
	}
	if len(b.Events) > 0 {
		h.drop(b.Events[0].Transaction)
	}
	err := n.scan().Nodes(ctx, maps.Keys(wanted), func(node *change.Event) error {
		wanted[node.ID] = h.valuesOf(node.After)
		return nil
	})
	if err == nil {
		err = n.readAhead(ctx, h, wanted)
	}
	if err != nil {
		return err
	}
	keyless(b.Events, n.rules.keys, func(e *change.Event, end *change.End) { h.complete(e, end, wanted[end.ID]) })
	if !b.CaughtUp && !h.full {
		n.history = h
	}
	return nil
}

// readAhead goes to the end of the log. Past its limit, the history serves only the wanted nodes.
func (n *native) readAhead(ctx context.Context, h *history, wanted map[string][]any) error {
	selectors := []any{
		map[string]any{"select": "n", "operation": "u"},
		map[string]any{"select": "n", "operation": "d"},
	}
	for pager := graphscan.NewPager(n.BatchSize); ; {
		rows, next, err := n.query(ctx, h.cursor, selectors, pager.Rows)
		if err != nil {
			return err
		}
		events, err := n.events(rows)
		if err != nil {
			return err
		}
		for _, e := range events {
			before := h.valuesOf(e.Before)
			if e.After != nil && value.Same(before, h.valuesOf(e.After)) {
				continue
			}
			h.full = h.full || len(h.ids) >= mostFormerKeys
			if _, isWanted := wanted[e.ID]; isWanted || !h.full {
				h.ids = append(h.ids, e.ID)
				h.former[e.ID] = append(h.former[e.ID], formerKeys{e.Transaction, before})
			}
		}
		h.cursor = next
		if len(rows) < pager.Rows {
			return nil
		}
		pager.Learn(events)
	}
}
