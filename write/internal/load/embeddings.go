package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
)

// This file stores embeddings at their own width, and checks them against the vector indexes.

// embeddings is what the server has, and can do, for those of one table.
type embeddings struct {
	// indexes asks the server at the first embedding, so that other tables need not.
	indexes func() ([]ddl.VectorIndex, error)
	// setters has the procedures for 32 bits that may be called.
	setters map[string]bool
}

func (l *tableLoad) vectorIndexes(ctx context.Context) ([]ddl.VectorIndex, error) {
	indexes, err := ddl.StoredVectorIndexes(ctx, l.conn)
	if l.step != nil { // a job makes its indexes last
		indexes = append(indexes, ddl.VectorIndexes(l.step.job.Indexes)...)
	}
	return indexes, err
}

func (l *tableLoad) learnSetters(ctx context.Context) (err error) {
	l.embeddings.setters = map[string]bool{}
	for _, procedure := range []string{neo.SetNodeFloats, neo.SetRelationshipFloats} {
		if l.table.StoresFloat32 && err == nil {
			l.embeddings.setters[procedure], err = l.conn.MayCall(ctx, procedure)
		}
	}
	return err
}

// checkEmbeddings gives a graph.Reject if an index would leave out an embedding of the row that was last encoded.
// A copy of a graph keeps it.
//
// The row must be in its queues already. A checkpoint names rows by their places there, and an index may come or go
// before a resume.
func (l *tableLoad) checkEmbeddings(p *properties, isCopy bool, covers func(ddl.VectorIndex) bool) error {
	if len(p.Embeddings) == 0 {
		return nil
	}
	indexes, err := l.embeddings.indexes()
	for _, x := range indexes {
		at := slices.IndexFunc(p.Embeddings, func(e mapping.Property) bool { return e.Name == x.Property })
		if at < 0 {
			continue
		}
		switch why := x.Misfit(p.Embeddings[at].Value); {
		case why == "" || !covers(x):
		case isCopy:
			l.Note(func(r *graph.Report) { r.Warnings = lists.AddNew(r.Warnings, x.Kept()) })
		default:
			return mapping.Reject(graph.RejectInvalid, p.Embeddings[at].Column, "%s", why)
		}
	}
	return err
}

func (w *nodes) checkEmbeddings() error {
	return w.load.checkEmbeddings(w.properties, w.Ref != nil, func(x ddl.VectorIndex) bool {
		if w.relationship {
			return x.Covers(nil, w.label)
		}
		return x.Covers(slices.Concat(w.Mapping.Labels, w.properties.tokens(w.Row.Pairs)), "")
	})
}

func (w *relationships) checkEmbeddings() error {
	for side := range w.Ends {
		if e := &w.Ends[side]; e.Properties != nil {
			err := w.load.checkEmbeddings(&properties{Properties: e.Properties}, false, func(x ddl.VectorIndex) bool {
				return x.Covers([]string{e.Label}, "")
			})
			if err != nil {
				return err
			}
		}
	}
	return w.load.checkEmbeddings(w.properties, w.ends[source].byRef, func(x ddl.VectorIndex) bool {
		_, typeSlot, _ := w.SplitKey(w.Row.Key)
		return x.Covers(nil, w.TypeName(typeSlot))
	})
}

// narrowList is the form of a list of floats that is stored in 32 bits. A vector's form is the type of its items.
const narrowList = "list"

// formOf tells how a value must be stored, or gives "" if SET stores it as the driver sends it.
func (p *properties) formOf(part propertySet, s *mapping.Slot, v any) string {
	switch v := v.(type) {
	case value.Vector:
		if part.vectors {
			return v.Type
		}
	case []any:
		if s.Narrow && part.narrow && p.setter() != "" && len(v) > 0 && !slices.ContainsFunc(v, needs64Bits) {
			return narrowList
		}
	}
	return ""
}

// needs64Bits is also true of NaN and the infinities, which the procedures refuse.
func needs64Bits(item any) bool {
	f, isFloat := item.(float64)
	return !isFloat || !value.Finite(f) || float64(float32(f)) != f
}

// setter gives the procedure for 32 bits, or "" if the server has none.
func (p *properties) setter() string {
	procedure := neo.SetNodeFloats
	if p.ofRelationships {
		procedure = neo.SetRelationshipFloats
	}
	if !p.embeddings.setters[procedure] {
		return ""
	}
	return procedure
}

// These take a variable and a cell, which is null in a row that has no such value.
const (
	setFloats = " WITH * CALL { WITH i, %s WITH * WHERE %s IS NOT NULL CALL %s(%[1]s, $%[4]sName, %[2]s) }"
	setVector = ", %s += CASE WHEN %s IS NULL THEN {} ELSE {%s: vector(%[2]s, size(%[2]s), %[4]s)} END"
)

// bindEmbeddings adds a list for each property and form that bind has left out. It gives more items for the SET clause
// that has the others, and the clauses that follow it.
func (p *properties) bindEmbeddings(
	params map[string]any, variable string, part propertySet, ops []*op,
) (items, calls string) {
	if !slices.ContainsFunc(p.Slots, func(s mapping.Slot) bool { return s.Narrow || s.Vectors }) {
		return "", ""
	}
	found := map[int]map[string][]any{}
	for i, o := range ops {
		part.each(o, func(at int, v any) {
			for _, cells := range found[at] { // of rows with one key, the last wins
				cells[i] = nil
			}
			if form := p.formOf(part, &p.Slots[at], v); form != "" {
				if found[at] == nil {
					found[at] = map[string][]any{}
				}
				if found[at][form] == nil {
					found[at][form] = make([]any, len(ops))
				}
				found[at][form][i] = value.Listed(v)
			}
		})
	}
	for _, at := range lists.SortedKeys(found) {
		for _, form := range lists.SortedKeys(found[at]) {
			name := fmt.Sprint(part.param, at, form)
			params[name] = found[at][form]
			cell := "$" + name + "[i]"
			if form == narrowList {
				params[name+"Name"] = p.Slots[at].Name
				calls += fmt.Sprintf(setFloats, variable, cell, p.setter(), name)
				continue
			}
			items += fmt.Sprintf(setVector, variable, cell, neo.Quote(p.Slots[at].Name), strings.ToUpper(form))
		}
	}
	return items, calls
}

// dialect starts each statement that stores the properties.
func (p *properties) dialect() string {
	if slices.ContainsFunc(p.Slots, func(s mapping.Slot) bool { return s.Vectors }) {
		return neo.Cypher25
	}
	return ""
}
