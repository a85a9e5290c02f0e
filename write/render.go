package write

import (
	"context"
	"errors"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/value"
)

// Element is what one row says of a node or a relationship. Its values are those listed with schema.Kind.
type Element struct {
	// Row counts from 1.
	Row int64
	// Tokens are a node's labels, or a relationship's one type.
	Tokens []string
	// Key names the properties that identify it. It is empty if the row has no key.
	Key []string
	Ref any
	// Initial holds the key, and whatever else only a new entity gets. Set holds the rest, in which nil erases.
	Initial, Set map[string]any
	// Source and Target are set on a relationship.
	Source, Target *Element
}

// Render applies a step's mapping to each row, as a write would, and needs no
// server. It is for a target that is not Neo4j. It neither folds rows with
// one key nor looks for the ends of relationships. Bad rows are only counted.
func Render(ctx context.Context, rows *frame.Stream, s graph.Step, each func(*Element) error) (*graph.Report, error) {
	j := &job{Options: Options{DryRun: true}, step: &step{}}
	w, err := j.plan(rows, func(j *job) (writer, error) { return planStep(j, s) })
	if err != nil {
		return &j.report, errors.Join(err, rows.Close())
	}
	j.report.Plan = nil
	err = j.read(ctx, rows, func(row int64) error {
		e, err := w.(renderer).render(row)
		if err != nil {
			return err
		}
		e.Row = row
		return each(e)
	})
	j.report.NotAttempted = j.report.Read - j.report.Rejected
	return &j.report, err
}

type renderer interface {
	render(row int64) (*Element, error)
}

func (w *nodes) render(row int64) (*Element, error) {
	if err := w.encode(row); err != nil {
		return nil, err
	}
	e := w.properties.render(w.queue.pairs)
	if w.label != "" {
		e.Tokens = slices.Concat([]string{w.label}, w.labels, e.Tokens)
	}
	if !isLoose(&op{key: w.queue.key}) {
		e.Key = w.key.properties()
	}
	if ref := value.Reader(w.queue.ref); w.ref != nil {
		e.Ref = ref.Next()
		delete(e.Initial, stampProperty)
	}
	return e, nil
}

func (w *relationships) render(row int64) (_ *Element, err error) {
	from := &w.ends[source]
	if from.current, err = from.key.encode(from.current[:0]); err != nil {
		return nil, err
	}
	if err := w.encode(row); err != nil {
		return nil, err
	}
	e := w.properties.render(w.queue.pairs)
	_, typeSlot, _ := w.parts(&op{key: w.queue.key})
	e.Tokens, e.Key, e.Source, e.Target = []string{w.typeName(typeSlot)}, w.key.properties(), w.ends[source].render(), w.ends[target].render()
	return e, nil
}

func (e *end) render() *Element {
	if e.byRef {
		return &Element{Ref: e.key[0].current}
	}
	out := &Element{Initial: map[string]any{}}
	if e.merger != nil {
		out = e.properties.render(e.pairs)
	}
	for _, part := range e.key {
		out.Initial[part.property] = part.current
	}
	out.Tokens, out.Key = []string{e.label}, e.key.properties()
	return out
}

func (p *properties) render(row pairs) *Element {
	e := &Element{Initial: map[string]any{}, Set: map[string]any{}}
	add := func(s *slot, v any) {
		switch {
		case s.token:
			e.Tokens = append(e.Tokens, s.name)
		case s.once:
			e.Initial[s.name] = v
		default:
			e.Set[s.name] = v
		}
	}
	for _, r := range [2]value.Reader{row.once, row.set} {
		for len(r) > 0 {
			add(&p.slots[r.Count()], r.Next())
		}
	}
	for name, v := range p.constants {
		if list, ok := v.([]any); ok {
			v = slices.Clone(list) // Decode reuses it
		}
		v, _ = new(neo.Decoder).Decode(v) // it came from ToDriver
		add(&p.slots[p.slotOf[slotName{name: name}]], v)
	}
	return e
}
