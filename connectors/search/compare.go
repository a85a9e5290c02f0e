package search

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file compares the documents that a graph makes with those on the server.

// difference is the Origin of an event that stands for a document to repair, or for a bad entity.
type difference struct {
	kind string
	// doc is what to write, or with no body, what to delete. Version is that of the one on the server.
	doc     *doc
	version int64
	// late is set if that was read after the graph.
	late   bool
	detail string
	bad    error
}

const missing, stale, orphaned = "missing", "stale", "orphaned"

func (d *difference) String() string { return "in a comparison" }

type comparison struct {
	*Sink
	tally  *tally
	sorter *spill.Sorter
	emit   graphscan.Emit
	// names has the mapping's name for each index that has been read, by the server's.
	names map[string]string
	read  map[string]bool
	// vectors is by the mapping's name too.
	vectors map[string]vectors
	// wanted is the document that the server's, which comes next, is to match.
	wanted *change.Event
}

// Differences is as in change.Differ.
func (s *Sink) Differences(
	ctx context.Context, scan func(each func(*change.Event) error) error, emit func(*change.Event) error,
) error {
	return s.compare(ctx, s.source, scan, s.newTally(nil), emit)
}

// compare reads the server before the graph, so that no document is newer than the entity that it is compared with.
func (s *Sink) compare(ctx context.Context, source string, from graphscan.Scan, t *tally, emit graphscan.Emit) error {
	c := &comparison{
		Sink:    s,
		tally:   t,
		sorter:  spill.NewSorter(s.opts.WorkDir, 2*sortBytes),
		emit:    emit,
		names:   map[string]string{},
		read:    map[string]bool{},
		vectors: map[string]vectors{},
	}
	defer c.sorter.Close()
	written, others, err := s.indicesWritten(ctx, source)
	for _, index := range slices.Concat(slices.Collect(maps.Values(written))...) {
		t.index(index)
	}
	if err == nil {
		err = c.addStored(ctx, false)
	}
	if err == nil {
		err = inBatches(from, func(events []*change.Event) error { return c.addWanted(ctx, events) })
	}
	if err == nil { // those that only the graph has told of
		err = c.addStored(ctx, true)
	}
	for _, index := range others {
		if err == nil && !c.read[index] && s.client.once(ctx, http.MethodHead, pathOf(index), nil, nil) == nil {
			s.warnings.add("the index " + index + " was made by an expression that the mapping no longer has, " +
				"and is not compared: delete it, if it is obsolete")
		}
	}
	if err != nil {
		return err
	}
	return eachWithNext(c.sorter, c.compareDocument)
}

// addStored adds the documents of the indices that have not been read.
func (c *comparison) addStored(ctx context.Context, late bool) error {
	for _, index := range lists.SortedKeys(c.tally.indices) {
		if c.read[index] {
			continue
		}
		c.read[index] = true
		err := c.client.scroll(ctx, index, func(h *hit) error {
			if other, known := c.names[h.Index]; known && other != index {
				return fmt.Errorf("the mapping's indices %s and %s both lead to %s, "+
					"so their documents cannot be told apart: use one name", other, index, h.Index)
			}
			c.names[h.Index] = index
			return c.sorter.Add(ref{index, h.ID}.key(1),
				value.Append(value.Append(value.Append(nil, h.Version), late), []byte(h.Source)))
		})
		if err == nil {
			c.vectors[index], err = c.client.vectorsOf(ctx, index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addWanted adds the documents of some entities. Each starts with a null, where one of the server's has its version.
func (c *comparison) addWanted(ctx context.Context, events []*change.Event) error {
	after, err := c.render(ctx, events)
	if err != nil {
		return err
	}
	c.tally.count(events, after)
	rules := c.mapping.rules()
	for i, e := range events {
		for _, d := range after[i].docs {
			packed := value.Append(value.Append(packEntity(value.Append(nil, nil), e), d.body), value.Strings(d.points))
			if err := c.sorter.Add(d.key(0), value.Append(packed, int64(slices.Index(rules, d.rules[0])))); err != nil {
				return err
			}
		}
		if after[i].bad != nil {
			e.Origin = &difference{bad: after[i].bad}
			if err := c.emit(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) compareDocument(r ref, packed, next value.Reader) error {
	if version, held := packed.Next().(int64); held {
		e, late := c.wanted, packed.Next().(bool)
		c.wanted = nil
		if e == nil {
			return c.emit(&change.Event{
				Op:     change.Deleted,
				ID:     r.String(),
				Before: &change.Image{},
				Origin: &difference{kind: orphaned, doc: &doc{ref: r}, version: version, late: late},
			})
		}
		f := e.Origin.(*difference)
		f.detail = firstDifference(f.doc.body, packed.Next().([]byte), c.vectors[r.index])
		if f.detail == "" {
			return nil
		}
		e.Op = change.Updated
		e.Before = e.After
		f.kind = stale
		f.version = version
		f.late = late
		return c.emit(e)
	}
	e := unpackEntity(&packed)
	d := &doc{ref: r, body: packed.Next().([]byte), points: neo.Strings(packed.Next())}
	d.rules = []*rule{c.mapping.rules()[packed.Next().(int64)]}
	e.Origin = &difference{kind: missing, doc: d}
	if next == nil {
		return c.emit(e)
	}
	if next.Next() == nil {
		c.tally.index(r.index).Documents--
		e.Origin = &difference{bad: errors.New(duplicateReason(r, unpackEntity(&next)))}
		return c.emit(e)
	}
	c.wanted = e
	return nil
}

// firstDifference names the first field that differs, or gives "". It shows no value of the
// server's, which may be a blacklisted one.
func firstDifference(want, got []byte, rebuilt vectors) string {
	if bytes.Equal(want, got) {
		return ""
	}
	var sides [2]map[string]any
	for i, text := range [][]byte{want, got} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&sides[i]) != nil {
			return "it is no object"
		}
	}
	if rebuilt != nil {
		delete(sides[1], "_inference_fields") // the vectors that the server has made of a semantic_text
		rebuilt.normalize("", sides[0], sides[1])
	}
	for _, name := range lists.SortedKeys(sides[0]) {
		if v, has := sides[1][name]; !has {
			return fmt.Sprintf("it lacks the field %q", name)
		} else if !reflect.DeepEqual(v, sides[0][name]) {
			return fmt.Sprintf("the field %q differs", name)
		}
		delete(sides[1], name)
	}
	if extra := lists.SortedKeys(sides[1]); len(extra) > 0 {
		return fmt.Sprintf("it has the extra field %q", extra[0])
	}
	return ""
}
