package search

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file sends bulk requests, until each item has an outcome.

// item writes a document, or deletes it if it has no body.
type item struct {
	*doc
	version int64
	event   *change.Event
	// existed tells what the events have led us to expect.
	existed bool

	outcome outcome
	// reason is why it was refused.
	reason string
	// repeated is set if an earlier attempt may have had an effect.
	repeated bool
}

type outcome int

const (
	pending    outcome = iota
	wasAbsent          // done, and there was no such document
	wasPresent         // done, and there was one
	superseded         // the server has a later version
	refused
)

func (it *item) size() int { return len(it.body) + len(it.index) + len(it.id) + 100 }

func (it *item) appendTo(b []byte) []byte {
	if it.body == nil {
		b = append(b, `{"delete":{"_index":`...)
	} else {
		b = append(b, `{"index":{"_index":`...)
	}
	b = appendString(append(appendString(b, it.index), `,"_id":`...), it.id)
	b = append(strconv.AppendInt(append(b, `,"version_type":"external_gte","version":`...), it.version, 10), "}}\n"...)
	if it.body != nil {
		b = append(append(b, it.body...), '\n')
	}
	return b
}

// bulk returns once each item has an outcome. It is patient for as long as some get one.
func (c *client) bulk(ctx context.Context, items []*item) error {
	for len(items) > 0 {
		n, bytes := 1, items[0].size()
		for ; n < len(items) && int64(bytes+items[n].size()) <= c.requestBytes.Load(); n++ {
			bytes += items[n].size()
		}
		left := items[:n:n]
		err := retry.Do(ctx, c.retryTime, transient, func() (err error) {
			left, err = c.post(ctx, left)
			return err
		})
		switch status := statusOf(err); {
		case status == http.StatusRequestEntityTooLarge && n == 1:
			items[0].outcome = refused
			items[0].reason = "at " + value.Count(len(items[0].body), "byte") + " it is too large for a request"
			left = nil
		case status == http.StatusRequestEntityTooLarge:
			c.requestBytes.Store(max(min(c.requestBytes.Load(), int64(bytes/2)), 1))
		case err != nil && (!transient(err) || len(left) == n):
			return err
		}
		items = append(left, items[n:]...)
	}
	return nil
}

// ofIndex tells a fault that has the status of a bad document, though any document would meet it.
func (c *cause) ofIndex() bool {
	return c.Type == "index_closed_exception" || c.Type == "validation_exception" ||
		strings.HasPrefix(c.Reason, "pipeline with id ")
}

const bulkPath = "/_bulk?filter_path=items.*.status,items.*.result,items.*.error"

// post gives the items that are still unsettled, with an error.
func (c *client) post(ctx context.Context, items []*item) (left []*item, err error) {
	bytes := 0
	for _, it := range items {
		bytes += it.size()
	}
	body := make([]byte, 0, bytes)
	for _, it := range items {
		body = it.appendTo(body)
	}
	type result struct {
		Status int
		Result string
		Error  *cause
	}
	var reply struct {
		Items []struct{ Index, Delete result }
	}
	err = c.once(ctx, http.MethodPost, bulkPath, body, &reply)
	if err == nil && len(reply.Items) != len(items) {
		err = fmt.Errorf("%s has answered for %d of %s", c.address, len(reply.Items),
			value.Count(len(items), "document"))
	}
	if err != nil {
		for _, it := range items {
			it.repeated = true
		}
		return items, err
	}
	for i, it := range items {
		r := reply.Items[i].Index
		if it.body == nil {
			r = reply.Items[i].Delete
		}
		switch {
		case r.Status == http.StatusCreated || r.Status == http.StatusNotFound && it.body == nil:
			it.outcome = wasAbsent
		case r.Status == http.StatusOK:
			it.outcome = wasPresent
		case r.Status == http.StatusConflict:
			it.outcome = superseded
		case r.Status == http.StatusBadRequest && it.body != nil && r.Error != nil && !r.Error.ofIndex():
			it.outcome = refused
			it.reason = r.Error.String()
		default:
			left = append(left, it)
			it.repeated = true
			if err == nil || transient(err) {
				err = fmt.Errorf("index %s: %w", it.index, &refusal{c.address, r.Status, r.Error})
			}
		}
	}
	return left, err
}
