package graphscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// reader is the scan.Reader that makes events of nodes, or of relationships.
type reader struct {
	Graph
	relationships bool
	decoder       scan.Decoder

	// These have been read, and are emitted once their transaction has ended.
	events []*change.Event
	bytes  int
}

// errFull ends a transaction early, when a page has proved too large to hold.
var errFull = errors.New("the page is full")

// read closes the ids.
func (r *reader) read(ctx context.Context, ids *scan.IDs, emit Emit) error {
	defer ids.Close()
	r.decoder.Advice = undecodable
	for size := NewPager(5000); ids.More(); {
		page, err := ids.Take(1, int64(size.Rows))
		if err != nil {
			return err
		}
		for full := true; full; {
			r.events = nil
			r.bytes = 0
			err = page.Read(ctx, r.Conn, r)
			full = errors.Is(err, errFull)
			if err != nil && !full {
				return err
			}
			size.Learn(r.events)
			for _, e := range r.events {
				if err := emit(e); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *reader) pattern() (pattern, variables, filter string) {
	test := func(variable string) string {
		notOurs := "NOT " + variable + ":" + neo.LedgerLabel
		if r.Label == "" {
			return notOurs
		}
		return variable + neo.Labels(r.Label) + " AND " + notOurs
	}
	if r.relationships {
		return "(s)-[e]->(t)", "s, e, t", " WHERE " + test("s") + " AND " + test("t")
	}
	return "(e)", "e", " WHERE " + test("e")
}

func (r *reader) Query(bool) scan.Query {
	properties, sourceKey, targetKey := "properties(e)", "s[k]", "t[k]"
	if r.decoder.TimesAsText {
		properties = scan.TimesAsText(properties)
		sourceKey = scan.TimeAsText(sourceKey)
		targetKey = scan.TimeAsText(targetKey)
	}
	rest := "labels(e)"
	if r.relationships {
		rest = fmt.Sprintf("type(e), id(s), labels(s), [k IN $keys | %s], id(t), labels(t), [k IN $keys | %s]",
			sourceKey, targetKey)
	}
	q := scan.Query{
		Sought:  "e",
		Row:     "[id(e), " + properties + ", " + rest + "]",
		Params:  map[string]any{"keys": r.EndProperties},
		Ordered: true,
	}
	q.Pattern, q.Variables, q.Clauses = r.pattern()
	return q
}

func (r *reader) Add(rows []any) (taken bool, _ error) {
	if r.bytes >= BatchBytes {
		return false, errFull
	}
	r.decoder.Doubts = 0
	events := make([]*change.Event, len(rows))
	now := time.Now()
	for i, row := range rows {
		events[i] = &change.Event{Op: change.Created, After: &change.Image{}, Time: now}
		if err := r.fill(events[i], row.([]any)); err != nil {
			return false, fmt.Errorf("%s in %s: %w", events[i], r.Address, err)
		}
	}
	if r.decoder.Doubts > 0 {
		r.decoder.TimesAsText = true
		return false, nil
	}
	r.events = append(r.events, events...)
	r.bytes += Size(events...)
	return true, nil
}

func (r *reader) fill(e *change.Event, row []any) error {
	e.ID = strconv.FormatInt(row[0].(int64), 10)
	e.After.Properties = scan.Properties(row[1])
	if !r.relationships {
		e.After.Labels = neo.Strings(row[2])
		return r.decode(e.After.Properties)
	}
	e.Type = row[2].(string)
	e.Source = r.end(row[3:6])
	e.Target = r.end(row[6:9])
	return cmp.Or(r.decode(e.After.Properties), r.decode(e.Source.Properties), r.decode(e.Target.Properties))
}

// end takes an id, labels, and the values of EndProperties.
func (r *reader) end(fields []any) change.End {
	image := change.Image{Labels: neo.Strings(fields[1]), Properties: map[string]any{}}
	values, _ := fields[2].([]any)
	for i, v := range values {
		if v != nil {
			image.Properties[r.EndProperties[i]] = v
		}
	}
	return change.End{ID: strconv.FormatInt(fields[0].(int64), 10), Image: image}
}

func (r *reader) decode(properties map[string]any) (err error) {
	for name, v := range properties {
		if properties[name], err = r.decoder.Decode(v); err != nil {
			return fmt.Errorf("property %q: %w", name, err)
		}
	}
	return nil
}
