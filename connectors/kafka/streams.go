package kafka

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/schema"
)

// This file writes and reads the JSON of Neo4j Streams. Its own parser refuses unknown fields, so ours go in a header.

type (
	streamsEvent struct {
		Meta    *meta    `json:"meta"`
		Payload *payload `json:"payload"`
		Schema  struct {
			Properties  map[string]string `json:"properties"`
			Constraints []constraint      `json:"constraints"`
		} `json:"schema"`
	}
	meta struct {
		Timestamp     int64     `json:"timestamp"`
		Username      string    `json:"username"`
		TxID          int64     `json:"txId"`
		TxEventID     int       `json:"txEventId"`
		TxEventsCount int       `json:"txEventsCount"`
		Operation     change.Op `json:"operation"`
		Source        host      `json:"source"`
	}
	host struct {
		Hostname string `json:"hostname"`
	}
	payload struct {
		ID     string `json:"id"`
		Type   string `json:"type"`
		Label  string `json:"label,omitempty"`
		Start  *end   `json:"start,omitempty"`
		End    *end   `json:"end,omitempty"`
		Before *image `json:"before"`
		After  *image `json:"after"`
	}
	end struct {
		ID     string         `json:"id"`
		Labels []string       `json:"labels"`
		IDs    map[string]any `json:"ids"`
	}
	image struct {
		Properties map[string]any `json:"properties"`
		Labels     []string       `json:"labels,omitzero"`
	}
	constraint struct {
		Label      string   `json:"label"`
		Properties []string `json:"properties"`
		Type       string   `json:"type"`
	}
)

const headerName = "cypherframe"

// extras is that header.
type extras struct {
	Version int          `json:"version"`
	Phase   change.Phase `json:"phase"`
	Notes   string       `json:"notes,omitempty"`
	// These are the types that the format leaves out, where JSON does not tell them.
	Before map[string]string `json:"before,omitempty"`
	Start  map[string]string `json:"start,omitempty"`
	End    map[string]string `json:"end,omitempty"`
}

func encode(e *change.Event, m meta, more extras) *kgo.Record {
	m.Operation = e.Op
	m.Timestamp = e.Time.UnixMilli()
	more.Version = formatVersion
	out := streamsEvent{Meta: &m, Payload: &payload{ID: e.ID, Type: "node", Label: e.Type}}
	spellImage := func(from *change.Image, all bool) (to *image, types map[string]string) {
		to = new(image)
		if e.Type == "" {
			to.Labels = append([]string{}, from.Labels...)
		}
		to.Properties, types = spellAll(from.Properties, all)
		return to, types
	}
	if e.Op == change.Deleted {
		out.Payload.Before, out.Schema.Properties = spellImage(e.Before, true)
	} else {
		out.Payload.After, out.Schema.Properties = spellImage(e.After, true)
	}
	if e.Op == change.Updated {
		out.Payload.Before, more.Before = spellImage(e.Before, false)
	}
	labels := e.Latest().Labels
	if e.Type != "" {
		out.Payload.Type = "relationship"
		labels = slices.Concat(e.Source.Labels, e.Target.Labels)
		out.Payload.Start, more.Start = spellEnd(e.Source, e.Keys)
		out.Payload.End, more.End = spellEnd(e.Target, e.Keys)
	}
	out.Schema.Constraints = []constraint{}
	for _, key := range e.Keys {
		if slices.Contains(labels, key.Label) {
			out.Schema.Constraints = append(out.Schema.Constraints, constraint{key.Label, key.Properties, "UNIQUE"})
		}
	}
	// All values have been spelled as JSON's own.
	text, _ := json.Marshal(out)
	header, _ := json.Marshal(more)
	return &kgo.Record{
		Key:     fmt.Appendf(nil, `"%d-%d"`, m.TxID+int64(m.TxEventID), m.TxEventID),
		Value:   text,
		Headers: []kgo.RecordHeader{{Key: headerName, Value: header}},
	}
}

// spellEnd chooses a key as the plugin does, and puts its label first, where the current connector looks for it.
func spellEnd(from change.End, keys []schema.Constraint) (*end, map[string]string) {
	fitting := lists.Keep(keys, func(c schema.Constraint) bool {
		return slices.Contains(from.Labels, c.Label) &&
			!slices.ContainsFunc(c.Properties, func(name string) bool { return from.Properties[name] == nil })
	})
	out := &end{ID: from.ID, Labels: append([]string{}, from.Labels...)}
	ids := map[string]any{}
	if len(fitting) > 0 {
		sorted := func(c schema.Constraint) string {
			return strings.Join(lists.Sorted(c.Properties), ",")
		}
		key := slices.MinFunc(fitting, func(a, b schema.Constraint) int {
			return cmp.Or(cmp.Compare(len(a.Properties), len(b.Properties)), cmp.Compare(a.Label, b.Label),
				cmp.Compare(sorted(a), sorted(b)))
		})
		for _, name := range key.Properties {
			ids[name] = from.Properties[name]
		}
		at := slices.Index(out.Labels, key.Label)
		out.Labels[0], out.Labels[at] = out.Labels[at], out.Labels[0]
	}
	var types map[string]string
	out.IDs, types = spellAll(ids, false)
	return out, types
}

func (in *streamsEvent) message(more extras, coordinates Coordinates) (m message, err error) {
	p := in.Payload
	e := &change.Event{Op: in.Meta.Operation, ID: p.ID, Transaction: in.Meta.TxID}
	switch {
	case e.Op != change.Created && e.Op != change.Updated && e.Op != change.Deleted:
		return m, fmt.Errorf("the operation %.40q is unknown", e.Op)
	case p.ID == "":
		return m, errors.New("the payload has no id")
	case e.Op != change.Created && p.Before == nil || e.Op != change.Deleted && p.After == nil:
		return m, fmt.Errorf("the payload lacks an image of an entity that was %s", e.Op)
	case p.Type != "node" && p.Type != "relationship":
		return m, fmt.Errorf("the type %.40q is neither node nor relationship", p.Type)
	case p.Type != "node" && (p.Label == "" || p.Start == nil || p.End == nil):
		return m, errors.New("the relationship lacks its label, its start or its end")
	}
	read := func(from *image, types, hints map[string]string) *change.Image {
		values, failure := coordinates.readAll(from.Properties, types, hints)
		err = cmp.Or(err, failure)
		return &change.Image{Labels: slices.Compact(lists.Sorted(from.Labels)), Properties: values}
	}
	if e.Op != change.Deleted {
		e.After = read(p.After, in.Schema.Properties, nil)
	}
	switch {
	case e.Op == change.Deleted:
		e.Before = read(p.Before, in.Schema.Properties, nil)
	case e.Op == change.Updated && more.Version > 0:
		e.Before = read(p.Before, more.Before, nil)
	case e.Op == change.Updated:
		e.Before = read(p.Before, nil, in.Schema.Properties)
	}
	if p.Type != "node" {
		e.Type = p.Label
		e.Latest().Labels = nil
		e.Source = change.End{ID: p.Start.ID, Image: *read(&image{p.Start.IDs, p.Start.Labels}, more.Start, nil)}
		e.Target = change.End{ID: p.End.ID, Image: *read(&image{p.End.IDs, p.End.Labels}, more.End, nil)}
	}
	for _, c := range in.Schema.Constraints {
		if c.Type == "UNIQUE" && (e.Type == "" || c.Label != e.Type) {
			e.Keys = append(e.Keys, schema.Constraint{Label: c.Label, Properties: c.Properties})
		}
	}
	if in.Meta.Timestamp > 0 {
		e.Time = time.UnixMilli(in.Meta.Timestamp)
	}
	return message{
		Event:     e,
		extras:    more,
		ends:      in.Meta.TxEventID == in.Meta.TxEventsCount-1,
		continues: in.Meta.TxEventID < in.Meta.TxEventsCount-1,
	}, err
}
