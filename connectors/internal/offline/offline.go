// Package offline works out, with no server, the graph that a load into an empty database would make: it folds rows
// with one key, and sets aside dangling relationships. It writes that graph as the offline importer's files, or lends
// it to another format.
package offline

import (
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Graph can be read any number of times.
type Graph struct {
	// Parts has the nodes before the relationships.
	Parts []Part
	// Constraints are those that every edition has.
	Constraints []schema.Constraint
	Indexes     []schema.Index
}

// Part is the nodes or the relationships of one entry of the mapping.
type Part struct {
	// Name suits a file, and has no ending.
	Name  string
	Nodes bool
	// Each reuses the entity.
	Each func(ctx context.Context, fn func(*Entity) error) error
}

// Entity is a node or a relationship.
type Entity struct {
	// ID is positive, and Ends has those of a relationship's nodes.
	ID   int64
	Ends [2]int64
	// Tokens are the labels, or the type.
	Tokens     []string
	Properties []Property
}

// Property is never null.
type Property struct {
	Name string
	// Value has a list for a VECTOR, and Stored a value.Vector. They differ in nothing else.
	Value, Stored any
}

// Check gives the faults of a job that only a server could run. The reader is what will read the files.
func Check(job *graph.Job, reader string) (faults []graph.Fault) {
	for _, s := range job.Steps() {
		if s.Mode() == schema.Update || s.Mode() == schema.Delete {
			faults = append(faults, graph.Fault{
				Path: s.Path, Message: reader + " fills a new database, so an entry can only create or merge",
			})
		}
	}
	if len(job.Before) > 0 {
		faults = append(faults, graph.Fault{
			Path: "before", Message: "nothing can run before " + reader + ": move the statements to after",
		})
	}
	return faults
}

// Load deals with a job's bad rows, lends the graph to write, and reports each step.
func Load(ctx context.Context, job *graph.Job, write func(*Graph) error) error {
	l := newLoad(job)
	defer l.close()
	l.exact = true
	return l.run(ctx, func(context.Context) error { return write(l.graph()) })
}

// Rehearse is Load for a dry run, which goes on past bad rows.
func Rehearse(ctx context.Context, job *graph.Job, look func(*Graph) error) error {
	l := newLoad(job)
	defer l.close()
	l.exact = true
	if err := l.rehearse(ctx); err != nil {
		return err
	}
	return look(l.graph())
}

func (l *load) graph() *Graph {
	g := &Graph{}
	g.Constraints, g.Indexes = l.rules(false)
	names := l.fileNames()
	for _, p := range l.parts() {
		each := func(ctx context.Context, fn func(*Entity) error) error { return l.entities(ctx, p, fn) }
		g.Parts = append(g.Parts, Part{Name: names[p], Nodes: slices.Contains(l.nodes, p), Each: each})
	}
	return g
}

func (l *load) entities(ctx context.Context, p *part, fn func(*Entity) error) error {
	var e Entity
	var fields []field
	p.written = 0
	return l.each(ctx, p, func(r *record) error {
		if l.bad.Has(p.base + r.row) {
			return nil
		}
		p.written++
		e = Entity{ID: p.base + r.row, Ends: r.ends, Tokens: e.Tokens[:0], Properties: e.Properties[:0]}
		fields = r.split(fields)
		for _, f := range fields {
			if c := l.columns.all[f.column]; c.role == token {
				e.Tokens = lists.AddNew(e.Tokens, c.name)
			} else if c.role == property && c.kind != "" {
				v := fieldValue(c.kind, f.text)
				e.Properties = append(e.Properties, Property{Name: c.name, Value: value.Listed(v), Stored: v})
			}
		}
		return fn(&e)
	})
}
