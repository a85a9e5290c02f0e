// Package cdcrow reads a row of db.cdc.query, as the server gives it or as the Kafka connector spells it.
package cdcrow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

var operations = map[any]change.Op{
	"c": change.Created, "u": change.Updated, "d": change.Deleted,
	"CREATE": change.Created, "UPDATE": change.Updated, "DELETE": change.Deleted,
}

func object(v any) map[string]any {
	fields, _ := v.(map[string]any)
	return fields
}

func text(v any) string {
	s, _ := v.(string)
	return s
}

// id gives the internal id, with which an element id ends.
func id(fields map[string]any) string {
	element := text(fields["elementId"])
	return element[strings.LastIndexByte(element, ':')+1:]
}

type reader struct {
	*change.Event
	unwrap func(any) (any, error)
	err    error
}

// Event takes the fields txId, metadata and event. Unwrap gives the value of a property.
func Event(row map[string]any, unwrap func(any) (any, error)) (*change.Event, error) {
	event := object(row["event"])
	metadata := object(row["metadata"])
	r := &reader{
		Event:  &change.Event{Op: operations[text(event["operation"])], ID: id(event), Type: text(event["type"])},
		unwrap: unwrap,
	}
	r.Transaction, _ = row["txId"].(int64)
	if committed, err := unwrap(metadata["txCommitTime"]); err == nil && committed != nil {
		r.Time, _, _ = value.ParseDateTime(value.Text(committed))
	}
	r.Time = r.Time.In(time.UTC)
	r.Partial = r.Op == change.Updated && text(metadata["captureMode"]) != "FULL"
	state := object(event["state"])
	r.Before, r.After = r.image(state["before"]), r.image(state["after"])
	switch kind := text(event["eventType"]); {
	case r.Op == "":
		return nil, fmt.Errorf("the operation %s is unknown", value.Brief(event["operation"]))
	case r.ID == "":
		return nil, errors.New("the event has no elementId")
	case (r.Before == nil) != (r.Op == change.Created) || (r.After == nil) != (r.Op == change.Deleted):
		return nil, fmt.Errorf("the state does not fit an entity that was %s", r.Op)
	case kind == "n" || kind == "NODE":
		r.Type = ""
		r.complete(r.node(event).Image)
	case kind != "r" && kind != "RELATIONSHIP":
		return nil, fmt.Errorf("the eventType %s is unknown", value.Brief(event["eventType"]))
	default:
		r.Source, r.Target = r.node(object(event["start"])), r.node(object(event["end"]))
		if r.Type == "" || r.Source.ID == "" || r.Target.ID == "" {
			return nil, errors.New("the relationship lacks its type or an end")
		}
		key := change.Image{Properties: map[string]any{}}
		keys, _ := event["keys"].([]any)
		for _, one := range keys {
			maps.Copy(key.Properties, r.properties(one))
		}
		r.complete(key)
	}
	return r.Event, r.err
}

func (r *reader) properties(v any) map[string]any {
	properties := map[string]any{}
	for name, wrapped := range object(v) {
		if v, err := r.unwrap(wrapped); err != nil {
			r.err = fmt.Errorf("property %q: %w", name, err)
		} else if v != nil { // the connector gives both images the same fields
			properties[name] = v
		}
	}
	return properties
}

func (r *reader) image(v any) *change.Image {
	if object(v) == nil {
		return nil
	}
	return &change.Image{Labels: neo.Strings(object(v)["labels"]), Properties: r.properties(object(v)["properties"])}
}

// node gives a node's labels and keys, and notes the constraints that those stand for.
func (r *reader) node(fields map[string]any) change.End {
	end := change.End{
		ID: id(fields), Image: change.Image{Labels: neo.Strings(fields["labels"]), Properties: map[string]any{}},
	}
	byLabel := object(fields["keys"])
	for _, label := range lists.SortedKeys(byLabel) {
		keys, _ := byLabel[label].([]any)
		for _, one := range keys {
			if key := r.properties(one); len(key) > 0 {
				maps.Copy(end.Properties, key)
				r.Keys = append(r.Keys, schema.Constraint{Label: label, Properties: lists.SortedKeys(key)})
			}
		}
	}
	return end
}

// complete adds to both images of a partial update what is known to have stayed the same, so that a key can find it.
func (r *reader) complete(known change.Image) {
	if !r.Partial {
		return
	}
	for _, label := range known.Labels {
		if !slices.Contains(r.Before.Labels, label) && !slices.Contains(r.After.Labels, label) {
			r.Before.Labels = append(r.Before.Labels, label)
			r.After.Labels = append(r.After.Labels, label)
		}
	}
	for name, v := range known.Properties {
		if r.Before.Properties[name] == nil && r.After.Properties[name] == nil {
			r.Before.Properties[name] = v
			r.After.Properties[name] = v
		}
	}
}
