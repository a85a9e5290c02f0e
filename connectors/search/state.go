package search

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// This file keeps our own documents, one for each job.

const (
	stateIndex   = "cypherframe-state"
	stateVersion = 1
)

type state struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	Job     string `json:"job"`
	Owner   string `json:"owner"`
	// Indices has, for each expression that names indices, those that it has been let write to.
	Indices map[string][]string `json:"indices"`

	// Mapping is the fingerprint of the last run's.
	Mapping string `json:"mapping,omitempty"`

	// The rest is for a sync.
	Position string `json:"position,omitempty"`
	// Sequence is the version that the last event before the position had.
	Sequence int64 `json:"sequence,omitempty"`
	// Busy is set while events past the position may have been written.
	Busy bool `json:"busy,omitempty"`
	// Ahead names one of the documents that have refused an event before the position, until later
	// events explain them all.
	Ahead string `json:"ahead,omitempty"`
}

// record is a state, and the revision that it must still have when it is saved.
type record struct {
	state
	client   *client
	id       string
	revision revision
	// shared is set where runs only add indices, and so need not shut each other out.
	shared bool
}

type revision struct {
	SeqNo int64 `json:"_seq_no"`
	Term  int64 `json:"_primary_term"`
}

var errTakenOver = fmt.Errorf("%w, or cleanup has ended this one", change.ErrTakenOver)

// newRecord is for a kind of job from a source. It has not been loaded.
func (c *client) newRecord(kind, source string) *record {
	id := fmt.Sprintf("%s-%.16x", kind, sha256.Sum256([]byte(source+"\x00"+c.job)))
	return &record{
		client: c,
		id:     id,
		state: state{
			Version: stateVersion, Source: source, Job: c.job, Owner: rand.Text(), Indices: map[string][]string{},
		},
	}
}

func (c *client) parseState(source []byte, into *state) error {
	if err := json.Unmarshal(source, into); into.Version > stateVersion {
		return limit.Newer(fmt.Sprintf("the index %s of %s", stateIndex, c.address), into.Version, stateVersion)
	} else if err != nil || into.Indices == nil {
		return fmt.Errorf("the index %s of %s is damaged: run cleanup there, and start again", stateIndex, c.address)
	}
	return nil
}

// fetch gives what the server has, or nil, and takes its revision.
func (r *record) fetch(ctx context.Context) (*state, error) {
	var reply struct {
		revision
		Source json.RawMessage `json:"_source"`
	}
	r.revision = revision{}
	none, err := absent(r.client.do(ctx, http.MethodGet, "/"+stateIndex+"/_doc/"+r.id, nil, &reply))
	if none || err != nil {
		return nil, err
	}
	found := new(state)
	r.revision = reply.revision
	return found, r.client.parseState(reply.Source, found)
}

// save fails if another run has saved since.
func (r *record) save(ctx context.Context) error {
	path := fmt.Sprintf("/%s/_doc/%s?if_seq_no=%d&if_primary_term=%d", stateIndex, r.id, r.revision.SeqNo,
		r.revision.Term)
	if r.revision == (revision{}) {
		path = "/" + stateIndex + "/_create/" + r.id
		// It is hidden from a search of all indices, and has no fields.
		settings := map[string]any{"hidden": true, "number_of_shards": 1, "auto_expand_replicas": "0-1"}
		body := map[string]any{"settings": settings, "mappings": map[string]any{"enabled": false}}
		err := r.client.create(ctx, stateIndex, body)
		// Elastic Serverless takes none of the settings.
		if statusOf(err) == http.StatusBadRequest {
			delete(body, "settings")
			err = r.client.create(ctx, stateIndex, body)
		}
		if err != nil {
			return err
		}
	}
	tried := r.revision
	refused := r.client.do(ctx, http.MethodPut, path, r.state, &r.revision)
	if status := statusOf(refused); status != http.StatusConflict && status != http.StatusNotFound {
		return refused
	}
	// The cause may be an attempt whose answer was lost.
	found, err := r.fetch(ctx)
	switch {
	case err != nil:
		return err
	case !r.shared && (found == nil || found.Owner != r.Owner):
		return errTakenOver
	case r.revision == tried: // no one else has saved, so another attempt would end alike
		return fmt.Errorf("save to the index %s: %w", stateIndex, refused)
	case found != nil:
		for source, indices := range found.Indices {
			r.Indices[source] = union(r.Indices[source], indices)
		}
	}
	return r.save(ctx)
}

func union(a, b []string) []string {
	return slices.Compact(lists.Sorted(slices.Concat(a, b)))
}

// note adds the indices of some items, and tells whether any is new.
func (s *state) note(items []*item) (changed bool) {
	for _, it := range items {
		for _, r := range it.rules {
			if r.index.constant {
				continue
			}
			if at, known := slices.BinarySearch(s.Indices[r.index.source], it.index); !known {
				s.Indices[r.index.source] = slices.Insert(s.Indices[r.index.source], at, it.index)
				changed = true
			}
		}
	}
	return changed
}

// indicesWritten gives the indices that the mapping's rules may have written to, for a graph or for any topic, and
// those of other expressions.
func (s *Sink) indicesWritten(ctx context.Context, source string) (all map[*rule][]string, others []string, _ error) {
	all = map[*rule][]string{}
	for _, r := range s.mapping.rules() {
		if r.index.constant {
			all[r] = []string{r.index.source}
		}
	}
	err := s.client.scroll(ctx, stateIndex, func(h *hit) error {
		var found state
		if err := s.client.parseState(h.Source, &found); err != nil {
			return err
		}
		if found.Job != s.client.job || found.Source != source && !strings.HasPrefix(found.Source, "topic ") {
			return nil
		}
		fromFile := found.Mapping != defaultFingerprint && found.Mapping != ""
		if fromFile && s.mapping.fingerprint == defaultFingerprint {
			return fmt.Errorf("%s is fed by a mapping file, and without one every property would be indexed: "+
				"give %s or, for a second set of indices, end the URL with ?job=NAME", s.Name(), diag.MappingsFile)
		}
		for expression, indices := range found.Indices {
			indices = slices.DeleteFunc(indices, func(name string) bool { return checkIndex(name) != nil })
			others = union(others, indices)
			for _, r := range s.mapping.rules() {
				if r.index.source == expression {
					all[r] = union(all[r], indices)
				}
			}
		}
		return nil
	})
	own := slices.Concat(slices.Collect(maps.Values(all))...)
	return all, lists.Without(others, own...), err
}

// Cleanup deletes the state of every job on a server, and tells whether there was any. The documents stay.
func Cleanup(ctx context.Context, at graph.Location, opts Options) (found bool, _ error) {
	c, err := connect(ctx, at, opts)
	if err != nil {
		return false, err
	}
	defer c.http.CloseIdleConnections()
	if c.job != "" {
		return false, errors.New("cleanup removes the state of all jobs on a search server, so its URL takes no ?job")
	}
	none, err := absent(c.do(ctx, http.MethodDelete, "/"+stateIndex, nil, nil))
	return !none && err == nil, err
}
