package graphscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// reader makes events of nodes, or of relationships.
type reader struct {
	Graph
	relationships bool
	flattener     neo.Flattener

	// These have been read, and are emitted once their transaction has ended.
	events []*change.Event
	bytes  int
}

// errFull ends a transaction early, when a page has proved too large to hold.
var errFull = errors.New("the page is full")

// read closes the ids.
func (r *reader) read(ctx context.Context, ids *scan.IDs, emit Emit) error {
	defer ids.Close()
	for size := NewPager(5000); ids.More(); {
		page, err := ids.Take(1, int64(size.Rows))
		if err != nil {
			return err
		}
		for full := true; full; {
			r.events = nil
			r.bytes = 0
			err = page.Read(ctx, r.Conn, r.query(), r.add)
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

func (r *reader) query() scan.Query {
	q := scan.Query{
		Sought:  "e",
		Row:     []scan.Item{{Cypher: "id(e)"}, {Cypher: "properties(e)", Properties: true}, {Cypher: "labels(e)"}},
		Ordered: true,
	}
	q.Pattern, q.Variables, q.Clauses = r.pattern()
	if !r.relationships {
		return q
	}
	q.Row[2].Cypher = "type(e)"
	for _, end := range []string{"s", "t"} {
		q.Row = append(q.Row, scan.Item{Cypher: "id(" + end + ")"}, scan.Item{Cypher: "labels(" + end + ")"})
		for _, name := range r.EndProperties {
			q.Row = append(q.Row, scan.Item{Cypher: end + "." + neo.Quote(name), Property: true})
		}
	}
	return q
}

func (r *reader) add(row *packstream.Reader) error {
	if r.bytes >= BatchBytes {
		return errFull
	}
	e := &change.Event{Op: change.Created, ID: strconv.FormatInt(row.Int(), 10), Time: time.Now()}
	e.After = &change.Image{Properties: map[string]any{}}
	for range row.Map() {
		r.addProperty(e.After.Properties, string(row.Bytes()), row)
	}
	if r.relationships {
		e.Type = string(row.Bytes())
		e.Source = r.end(row)
		e.Target = r.end(row)
	} else {
		e.After.Labels = neo.Strings(row.Value())
	}
	if row.Err() != nil {
		return fmt.Errorf("%s in %s: %w", e, r.Address, row.Err())
	}
	r.events = append(r.events, e)
	r.bytes += Size(e)
	return nil
}

func (r *reader) end(row *packstream.Reader) change.End {
	end := change.End{ID: strconv.FormatInt(row.Int(), 10)}
	end.Labels = neo.Strings(row.Value())
	end.Properties = map[string]any{}
	for _, name := range r.EndProperties {
		r.addProperty(end.Properties, name, row)
	}
	return end
}

// addProperty fails the row, with the property's name, on a value that no event can carry.
func (r *reader) addProperty(properties map[string]any, name string, row *packstream.Reader) {
	cell := packstream.NewReader(row.Skip())
	flat := r.flattener.Flat(&cell)
	v := flat.Value()
	if r.VectorsAsLists {
		v = value.Listed(v)
	}
	if err := cmp.Or(flat.Err(), Check(v)); err != nil {
		row.Fail(fmt.Errorf("property %q: %w", name, err))
	} else if v != nil {
		properties[name] = v
	}
}
