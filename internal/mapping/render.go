package mapping

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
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

// Render applies a step's mapping to each row, as a write would. It neither folds rows with one key nor looks for
// the ends of relationships. To make a row bad, each returns a graph.Reject. It closes the stream.
func Render(
	ctx context.Context, rows *frame.Stream, s graph.Step, opts Options, each func(*Element) error,
) (*graph.Report, error) {
	t := &Tally{}
	defer t.Close()
	var render Renderer
	table, err := t.Open(rows, opts)
	if err == nil {
		render, err = bindRenderer(table, s, !opts.Single)
	}
	if err != nil && opts.Single {
		err = fmt.Errorf("%w: %w", ErrMapping, err)
	}
	if err != nil {
		return &t.Report, errors.Join(err, rows.Close())
	}
	t.Report.Warnings = table.Warnings()
	add := func(row int64) error {
		e, err := render(row)
		if err != nil {
			return err
		}
		return each(e)
	}
	err = t.Read(ctx, rows, add, func(row int64, why error) error {
		if bad, ok := errors.AsType[graph.Reject](why); ok {
			t.Reject(bad, row)
			return t.Stop(nil)
		}
		if !errors.Is(why, ErrFiltered) {
			return why
		}
		t.Report.Filtered++
		return nil
	})
	t.Report.NotAttempted = t.Report.Read - t.Report.Filtered - t.Report.Rejected
	return &t.Report, t.Finish(context.WithoutCancel(ctx), err)
}

// Renderer encodes the table's current row, with its properties in an Element in place of pairs.
type Renderer func(row int64) (*Element, error)

func bindRenderer(t *Table, s graph.Step, inJob bool) (Renderer, error) {
	if s.Nodes == nil && s.Relationships == nil { // only what its reader has found makes a row bad
		return func(row int64) (*Element, error) { return &Element{Row: row}, nil }, nil
	}
	if s.Nodes != nil {
		n, err := BindNodes(t, s.Nodes.NodeMapping, inJob)
		if err != nil {
			return nil, err
		}
		t.skipKeyBytes = !n.Mapping.Distinct && n.Ref == nil && len(n.Key) > 0
		return n.Renderer(), nil
	}
	r, err := BindRelationships(t, s.Relationships.RelationshipMapping, inJob)
	if err != nil {
		return nil, err
	}
	t.skipKeyBytes = r.TypeColumn == nil
	if byID := r.ByID(); byID != nil {
		return byID.Renderer(), nil
	}
	return r.Renderer(), nil
}

// rendering fills one Element again and again.
type rendering struct {
	Element
	tokens, keyNames []string
	constants        []Property
}

func (p *Properties) render(k Key, tokens ...string) *rendering {
	r := &rendering{tokens: tokens, keyNames: k.Properties(), constants: p.Constants}
	p.element = &r.Element
	return r
}

func (r *rendering) begin() {
	if len(r.Tokens) < len(r.tokens) {
		r.Tokens = slices.Clone(r.tokens)
	}
	r.Tokens = r.Tokens[:len(r.tokens)]
	r.Key = r.keyNames
	r.Properties = r.Properties[:0]
}

func (r *rendering) end(row int64) *Element {
	r.Row = row
	r.Properties = append(r.Properties, r.constants...)
	return &r.Element
}

// addKey is for a key that is not stored.
func (r *rendering) addKey(k Key) {
	for _, part := range k {
		p := Property{Name: part.Property, Column: part.Name, Value: part.current, CreateOnly: true}
		r.Properties = append(r.Properties, p)
	}
}

// Renderer turns the mapping over to Elements, for good.
func (n *Nodes) Renderer() Renderer {
	r := n.Properties.render(n.Key)
	if n.Label != "" {
		r.tokens = append([]string{n.Label}, n.ExtraLabels...)
	}
	return func(row int64) (*Element, error) {
		r.begin()
		if err := n.Encode(row); err != nil {
			return nil, err
		}
		if HasNoKey(n.Row.Key) {
			r.Key = nil
		}
		if n.Ref != nil {
			ref := value.Reader(n.Row.Ref)
			r.Ref = ref.Next()
		}
		return r.end(row), nil
	}
}

// Renderer turns the mapping over to Elements, for good.
func (r *Relationships) Renderer() Renderer {
	own := r.Properties.render(r.Key)
	var ends [2]*rendering
	for side, e := range r.Ends {
		switch {
		case e.Properties != nil:
			ends[side] = e.Properties.render(e.Key, e.Label)
		case e.ByRef:
			ends[side] = &rendering{}
		default:
			ends[side] = &rendering{tokens: []string{e.Label}, keyNames: e.Key.Properties()}
		}
	}
	own.Source, own.Target = &ends[Source].Element, &ends[Target].Element
	return func(row int64) (*Element, error) {
		own.begin()
		ends[Source].begin()
		ends[Target].begin()
		if err := r.Encode(row); err != nil {
			return nil, err
		}
		for side := range r.Ends {
			if e := &r.Ends[side]; e.ByRef {
				ends[side].Ref = e.Key[0].current
			} else if e.Properties == nil {
				ends[side].addKey(e.Key)
			}
		}
		typeSlot := r.TypeSlot
		if r.TypeColumn != nil {
			_, typeSlot, _ = r.SplitKey(r.Row.Key)
		}
		own.Tokens = append(own.Tokens, r.TypeName(typeSlot))
		return own.end(row), nil
	}
}
