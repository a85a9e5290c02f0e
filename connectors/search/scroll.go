package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/retry"
)

type hit struct {
	Index   string          `json:"_index"`
	ID      string          `json:"_id"`
	Version int64           `json:"_version"`
	Source  json.RawMessage `json:"_source"`
}

// cursor is the state of a scroll.
type cursor struct {
	each func(*hit) error
	id   string
	seen int64
	// These are as in the last page.
	total    struct{ Value int64 }
	shards   struct{ Failed int }
	timedOut bool
}

// read passes on the hits of a page as they come.
func (c *cursor) read(a *answer) error {
	fields := map[string]any{"_scroll_id": &c.id, "timed_out": &c.timedOut, "_shards": &c.shards, "total": &c.total}
	field := func(key string) error { return a.value(cmp.Or(fields[key], any(new(json.RawMessage)))) }
	one := func(string) error {
		h := new(hit)
		if err := a.value(h); err != nil {
			return err
		}
		c.seen++
		return c.each(h)
	}
	return a.each('{', func(key string) error {
		if key != "hits" {
			return field(key)
		}
		return a.each('{', func(key string) error {
			if key != "hits" {
				return field(key)
			}
			return a.each('[', one)
		})
	})
}

// refresh lets searches see all that an index has taken.
func (c *client) refresh(ctx context.Context, index string) (missing bool, _ error) {
	return absent(c.do(ctx, http.MethodPost, pathOf(index)+"/_refresh", nil, nil))
}

// scroll gives every document of an index as of one moment, or an error. A missing index has none.
func (c *client) scroll(ctx context.Context, index string, each func(*hit) error) error {
	if missing, err := c.refresh(ctx, index); missing || err != nil {
		return err
	}
	var stopped error
	s := &cursor{each: func(h *hit) error {
		if h.Source == nil {
			stopped = fmt.Errorf("the index %s keeps no _source, so it cannot be compared", index)
		} else {
			stopped = each(h)
		}
		return stopped
	}}
	defer func() {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if s.id != "" {
			// It expires anyway.
			_ = c.once(limited, http.MethodDelete, "/_search/scroll", map[string]any{"scroll_id": s.id}, nil)
		}
	}()
	// A page that has been passed on in part is not asked for again, since the first would repeat its hits.
	turn := func(path string, body map[string]any) (more bool, _ error) {
		before := s.seen
		repeatable := func(err error) bool { return transient(err) && s.seen == before }
		err := retry.Do(ctx, c.retryTime, repeatable, func() error {
			return c.once(ctx, http.MethodPost, path, body, s.read)
		})
		return err == nil && s.seen > before && s.shards.Failed == 0 && !s.timedOut, err
	}
	path := pathOf(index) + "/_search?scroll=10m&allow_partial_search_results=false"
	first := map[string]any{"size": 500, "sort": []string{"_doc"}, "version": true}
	if !c.keepsSource.Load() {
		first["_source"] = map[string]any{"exclude_vectors": false}
	}
	more, err := turn(path, first)
	// No version tells who takes that: Serverless always gives the same.
	if statusOf(err) == http.StatusBadRequest && first["_source"] != nil {
		delete(first, "_source")
		more, err = turn(path, first)
		c.keepsSource.Store(err == nil)
	}
	total := s.total.Value
	for more {
		more, err = turn("/_search/scroll", map[string]any{"scroll": "10m", "scroll_id": s.id})
		_, err = absent(err)
	}
	if err != nil {
		return cmp.Or(stopped, fmt.Errorf("read the index %s: %w", index, err))
	}
	if s.seen != total || s.shards.Failed > 0 || s.timedOut { // a page whose answer was lost is not sent again
		return fmt.Errorf("%s was %w during a read of the index %s, which gave %d of %d documents: run again",
			c.address, change.ErrUnavailable, index, s.seen, total)
	}
	return nil
}
