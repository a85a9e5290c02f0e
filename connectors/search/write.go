package search

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// writer is what every job does with its items.
type writer struct {
	*Sink
	record *record
	// fresh is set while it is news that an index has documents.
	fresh bool

	mu sync.Mutex // guards the record, and what follows
	// exists has the indices that are known to, and geographic their fields that are known to take points.
	exists     map[string]bool
	geographic map[ref]bool
}

func (s *Sink) newWriter(r *record) *writer {
	return &writer{Sink: s, record: r, exists: map[string]bool{}, geographic: map[ref]bool{}}
}

// prepare makes the indices ready, and gives the items that have to be sent.
func (w *writer) prepare(ctx context.Context, items []*item) (_ []*item, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.record.note(items) {
		if err := w.record.save(ctx); err != nil {
			return nil, err
		}
	}
	missing := map[string]bool{}
	needed := make([]*item, 0, len(items))
	for _, it := range items {
		if !w.exists[it.index] && !missing[it.index] {
			if missing[it.index], err = w.isMissing(ctx, it.index); err != nil {
				return nil, err
			}
		}
		// A delete with a version would make the index.
		if it.body == nil && missing[it.index] {
			it.outcome = wasAbsent
			continue
		}
		for _, field := range it.points {
			if err := w.declareGeoPoint(ctx, it.index, field); err != nil {
				return nil, err
			}
		}
		needed = append(needed, it)
	}
	return needed, nil
}

// isMissing is for an index that is not known to exist.
func (w *writer) isMissing(ctx context.Context, index string) (bool, error) {
	missing, err := absent(w.client.do(ctx, http.MethodHead, pathOf(index), nil, nil))
	if err != nil {
		return false, fmt.Errorf("index %s: %w", index, err)
	}
	if !missing && w.fresh {
		w.warnings.add("some indices were there before the copy: " +
			"documents that the graph no longer makes stay until verify " + string(diag.VerifyRepair))
	}
	w.exists[index] = !missing || w.fresh // a copy has only writes, of which the first makes it
	return missing, nil
}

// declareGeoPoint is because the server would take a point for two floats.
func (w *writer) declareGeoPoint(ctx context.Context, index, field string) error {
	if w.geographic[ref{index, field}] {
		return nil
	}
	body := map[string]any{"properties": map[string]any{field: map[string]any{"type": "geo_point"}}}
	put := func() error { return w.client.do(ctx, http.MethodPut, pathOf(index)+"/_mapping", body, nil) }
	missing, err := absent(put())
	if missing {
		err = w.client.create(ctx, index, nil)
		if err == nil {
			err = put()
		}
	}
	if statusOf(err) == http.StatusBadRequest {
		w.warnings.add(fmt.Sprintf("the field %q of %s has points, but keeps the settings that it has, "+
			"so a search by distance may miss them", field, index))
		err = nil
	}
	w.geographic[ref{index, field}] = err == nil
	return err
}

// send gives an outcome to items that are all for different documents, or have different versions.
func (w *writer) send(ctx context.Context, items []*item, requests int) error {
	items, err := w.prepare(ctx, items)
	if err != nil || len(items) == 0 {
		return err
	}
	const fewest = 500
	group, ctx := errgroup.WithContext(ctx)
	for part := range slices.Chunk(items, max(len(items)/requests+1, fewest)) {
		group.Go(func() error { return w.client.bulk(ctx, part) })
	}
	return group.Wait()
}

// rejections are the reasons why events are bad, in the order of their first.
type rejections struct {
	events  []*change.Event
	reasons map[*change.Event][]string
}

func (r *rejections) add(e *change.Event, reason string) {
	if r.reasons == nil {
		r.reasons = map[*change.Event][]string{}
	}
	const most = 3
	if r.reasons[e] == nil {
		r.events = append(r.events, e)
	}
	if len(r.reasons[e]) < most {
		r.reasons[e] = append(r.reasons[e], reason)
	}
}

func (r *rejections) rejects(m *mapping) (all change.Rejects) {
	for _, e := range r.events {
		all = append(all, m.reject(e, strings.Join(r.reasons[e], "; ")))
	}
	return all
}

// sendAndPrune sends items, and then deletes what a refused one was to replace, which a fresh load would not have.
func (w *writer) sendAndPrune(ctx context.Context, items []*item, requests int, bad *rejections) error {
	if err := w.send(ctx, items, requests); err != nil {
		return err
	}
	var outdated []*item
	for _, it := range items {
		if it.outcome == refused {
			bad.add(it.event, fmt.Sprintf("the server refuses its document %s: %s", it.ref, it.reason))
			outdated = append(outdated, &item{doc: &doc{ref: it.ref}, version: it.version})
		}
	}
	return w.send(ctx, outdated, requests)
}
