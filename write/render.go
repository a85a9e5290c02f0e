package write

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Element is what one row says of a node or a relationship. It is reused for the next row, and must not be changed.
type Element struct {
	// Row counts from 1.
	Row int64
	// Tokens are a node's labels, or a relationship's one type.
	Tokens []string
	// Key names the properties that identify it, which come first. It is empty if the row has no key.
	Key        []string
	Ref        any
	Properties []Property
	// Source and Target are set on a relationship.
	Source, Target *Element
}

// Property is one value of an Element.
type Property struct {
	// Column is empty for a constant.
	Name, Column string
	// Value is of a type listed with schema.Kind. Nil erases a stored one.
	Value any
	// CreateOnly is set on the key, and on whatever else only a new entity gets.
	CreateOnly bool
}

// Render applies a step's mapping to each row, as a write would, and needs no
// server. It is for a target that is not Neo4j. It neither folds rows with one
// key nor looks for the ends of relationships. To make a row bad, each returns
// a graph.Reject. Bad rows go by the options, and in a dry run are only counted.
func Render(ctx context.Context, rows *frame.Stream, s graph.Step, opts Options, each func(*Element) error) (*graph.Report, error) {
	j := &job{Options: opts, step: &step{}}
	defer j.closeSorters()
	w, err := j.plan(rows, func(j *job) (writer, error) { return planStep(j, s) })
	if err != nil {
		return &j.report, errors.Join(err, rows.Close())
	}
	j.report.Plan = nil
	render := w.(renderer).renderer()
	err = j.read(ctx, rows, func(row int64) error {
		e, err := render(row)
		if err != nil {
			return err
		}
		e.Row = row
		return each(e)
	})
	err = j.finish(ctx, err)
	return &j.report, err
}

type renderer interface {
	renderer() func(row int64) (*Element, error)
}

// rendering fills one Element again and again.
type rendering struct {
	Element
	tokens, key []string
	constants   []Property
}

func (p *properties) render(k key, tokens ...string) *rendering {
	r := &rendering{tokens: tokens, key: k.properties()}
	for _, name := range slices.Sorted(maps.Keys(p.constants)) {
		v := p.constants[name]
		if list, ok := v.([]any); ok {
			v = slices.Clone(list) // Decode reuses it
		}
		v, _ = new(neo.Decoder).Decode(v) // it came from ToDriver
		r.constants = append(r.constants, Property{Name: name, Value: v, CreateOnly: p.slots[p.slotOf[slotName{name: name}]].once})
	}
	p.element = &r.Element
	return r
}

func (r *rendering) begin() {
	if len(r.Tokens) < len(r.tokens) {
		r.Tokens = slices.Clone(r.tokens)
	}
	r.Tokens, r.Key, r.Properties = r.Tokens[:len(r.tokens)], r.key, r.Properties[:0]
}

func (r *rendering) end() *Element {
	if r.constants != nil {
		r.Properties = append(r.Properties, r.constants...)
	}
	return &r.Element
}

// addKey is for a key that is not stored.
func (r *rendering) addKey(k key) {
	for _, part := range k {
		r.Properties = append(r.Properties, Property{Name: part.property, Column: part.Name, Value: part.current, CreateOnly: true})
	}
}

func (w *nodes) renderer() func(row int64) (*Element, error) {
	r := w.properties.render(w.key)
	w.job.table.unqueued = w.seen == nil && w.ref == nil && len(w.key) > 0
	if w.label != "" {
		r.tokens = append([]string{w.label}, w.labels...)
	}
	return func(row int64) (*Element, error) {
		r.begin()
		if err := w.encode(row); err != nil {
			return nil, err
		}
		if isLoose(&op{key: w.queue.key}) {
			r.Key = nil
		}
		if ref := value.Reader(w.queue.ref); w.ref != nil {
			r.Ref = ref.Next()
		}
		return r.end(), nil
	}
}

func (w *relationships) renderer() func(row int64) (*Element, error) {
	r := w.properties.render(w.key)
	w.job.table.unqueued = w.typeColumn == nil
	var ends [2]*rendering
	for side, e := range w.ends {
		if ends[side] = (&rendering{}); e.merger != nil {
			ends[side] = e.properties.render(e.key, e.label)
		} else if !e.byRef {
			ends[side].tokens, ends[side].key = []string{e.label}, e.key.properties()
		}
	}
	r.Source, r.Target = &ends[source].Element, &ends[target].Element
	return func(row int64) (*Element, error) {
		r.begin()
		ends[source].begin()
		ends[target].begin()
		if err := w.encodeRow(row); err != nil {
			return nil, err
		}
		for side := range w.ends {
			if e := &w.ends[side]; e.byRef {
				ends[side].Ref = e.key[0].current
			} else if e.merger == nil {
				ends[side].addKey(e.key)
			}
		}
		typeSlot := w.typeSlot
		if w.typeColumn != nil {
			_, typeSlot, _ = w.parts(&op{key: w.queue.key})
		}
		r.Tokens = append(r.Tokens, w.typeName(typeSlot))
		return r.end(), nil
	}
}
