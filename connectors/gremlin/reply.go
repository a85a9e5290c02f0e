package gremlin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// reply is one message of an answer.
type reply struct {
	id string
	// code is Cosmos DB's own, where it gives one for a failure.
	code              int64
	message, activity string
	items             []any
	charge            float64
	wait              time.Duration
}

func decodeReply(message []byte) (*reply, error) {
	var raw struct {
		RequestID any
		Status    struct {
			Code       int64
			Message    string
			Attributes any
		}
		Result struct{ Data any }
	}
	decoder := json.NewDecoder(bytes.NewReader(message))
	decoder.UseNumber()
	if err := decoder.Decode(&raw); err != nil || raw.Status.Code == 0 {
		return nil, errNotGraphSON
	}
	r := &reply{code: raw.Status.Code, message: raw.Status.Message}
	r.id, _ = plain(raw.RequestID).(string)
	attributes, _ := plain(raw.Status.Attributes).(map[string]any)
	if own, ok := attributes["x-ms-status-code"].(int64); ok && r.code >= 300 && r.code != 407 && own >= 300 {
		r.code = own
	}
	r.activity, _ = attributes["x-ms-activity-id"].(string)
	if charge, err := strconv.ParseFloat(value.Text(attributes["x-ms-request-charge"]), 64); err == nil && charge > 0 {
		r.charge = charge
	}
	r.wait = parseWait(value.Text(attributes["x-ms-retry-after-ms"]))
	switch data := plain(raw.Result.Data).(type) {
	case nil:
	case []any:
		r.items = data
	default:
		return nil, fmt.Errorf("the server's result is %s, and no list", value.Brief(data))
	}
	return r, nil
}

var timeSpan = regexp.MustCompile(`^(\d\d):(\d\d):(\d\d(?:\.\d+)?)$`)

// parseWait reads a .NET TimeSpan, which is what comes despite the attribute's name, or milliseconds.
func parseWait(text string) time.Duration {
	if timeSpan.MatchString(text) {
		text = timeSpan.ReplaceAllString(text, "${1}h${2}m${3}s")
	} else {
		text += "ms"
	}
	wait, _ := time.ParseDuration(text) // without one, the retry's own pause is left
	return min(max(wait, 0), 10*time.Minute)
}

// element is a vertex or an edge.
type element struct {
	id any
	// out and in are the ids of an edge's ends.
	out, in any
	// values has one for each property of an edge, and any number for each of a vertex.
	values map[string][]any
	// meta has the properties of each of those values, where any has some.
	meta map[string][]any
	// marked names the properties whose own id is the vertex's, a bar, and their name, as Cosmos DB
	// gives its partition key.
	marked []string
}

var errShape = errors.New("the server sent no vertex or edge, but")

// elementOf takes either after plain, which gives all versions of GraphSON the shape of the first.
func elementOf(item any, edge bool) (*element, error) {
	fields, _ := item.(map[string]any)
	e := &element{id: fields["id"], out: fields["outV"], in: fields["inV"], values: map[string][]any{}}
	properties, ok := fields["properties"].(map[string]any)
	if e.id == nil || edge != (e.out != nil && e.in != nil) || !ok && fields["properties"] != nil {
		return nil, fmt.Errorf("%w %s", errShape, value.Brief(item))
	}
	for name, property := range properties {
		if edge {
			e.values[name] = []any{property}
			continue
		}
		entries, ok := property.([]any)
		for i, entry := range entries {
			own, _ := entry.(map[string]any)
			v, has := own["value"]
			ok = ok && has
			e.values[name] = append(e.values[name], v)
			if id, _ := own["id"].(string); len(entries) == 1 && strings.HasSuffix(id, name) &&
				id == value.Text(e.id)+"|"+name {
				e.marked = append(e.marked, name)
			}
			if meta, _ := own["properties"].(map[string]any); len(meta) > 0 {
				e.addMeta(name, i, len(entries), meta)
			}
		}
		if !ok {
			return nil, fmt.Errorf("%w the id %s with %s as its property %q", errShape, value.Brief(e.id),
				value.Brief(property), name)
		}
	}
	return e, nil
}

func (e *element) addMeta(name string, at, of int, meta map[string]any) {
	if e.meta == nil {
		e.meta = map[string][]any{}
	}
	for len(e.meta[name]) < of {
		e.meta[name] = append(e.meta[name], map[string]any{})
	}
	e.meta[name][at] = meta
}
