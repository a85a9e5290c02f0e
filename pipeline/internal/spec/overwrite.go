package spec

import (
	"cmp"
	"iter"
	"os"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/schema"
)

// This file lets a row of a database say all there is to its entity: a null erases, and the
// relationships of its foreign keys take the place of the stored ones. What the mapping says wins.

// isCatchingUp tells a table that gives the changed rows of a database.
func isCatchingUp(t Table) bool { return t.Incremental.Column != "" && t.Relation+t.Query != "" }

// loadsGraph is false for an export, which keeps its mapping as it was given.
func (p *Pipeline) loadsGraph() bool {
	kind := address.KindOf(p.To.URL)
	return kind == address.Neo4j || kind == address.Bulk
}

// overwrites tells a table of a SQL database whose rows may meet stored ones.
func (p *Pipeline) overwrites(t Table) bool {
	return p.loadsGraph() && (p.Transfer == nil || p.Transfer.Merge) && p.isSQL(t)
}

// WithCatchUpDefaults gives a copy in which the rows of incremental SQL tables overwrite what is stored.
func (p *Pipeline) WithCatchUpDefaults() *Pipeline { return p.withOverwrites(isCatchingUp) }

// WithSQLDefaults gives a copy in which the rows of all SQL tables do so.
func (p *Pipeline) WithSQLDefaults() *Pipeline { return p.withOverwrites(p.overwrites) }

// AllSQL tells that every entry's rows are from a SQL database.
func (p *Pipeline) AllSQL() bool {
	return !slices.ContainsFunc(p.Steps(), func(s graph.Step) bool { return !p.follows(s.Table, p.isSQL) })
}

func (p *Pipeline) isSQL(t Table) bool {
	if t.Relation+t.Query == "" {
		return false
	}
	from := cmp.Or(t.From, p.From)
	if from.Scheme() == "" { // SQLite, or else an export folder
		info, err := os.Stat(from.URL)
		return err == nil && !info.IsDir()
	}
	return address.KindOf(from.URL) == address.SQL
}

// follows tells whether a table is of some kind, or is made from one that is.
func (p *Pipeline) follows(table string, kind func(Table) bool) bool {
	return slices.ContainsFunc(append(p.Upstream(table), table), func(name string) bool { return kind(p.Tables[name]) })
}

// withOverwrites gives a copy in which the rows of some tables overwrite what is stored.
func (p *Pipeline) withOverwrites(kind func(Table) bool) *Pipeline {
	out := *p
	out.Nodes = slices.Clone(p.Nodes)
	out.Relationships = slices.Clone(p.Relationships)
	for _, s := range out.Steps() {
		switch r := s.Relationships; {
		case s.Mode() != schema.Merge && s.Mode() != schema.Update || !p.follows(s.Table, kind):
		case r == nil:
			s.Nodes.Nulls = cmp.Or(s.Nodes.Nulls, schema.RemoveOnNull)
		default:
			r.Nulls = cmp.Or(r.Nulls, schema.RemoveOnNull)
			if side, doubt := p.replaceFor(s); doubt == "" {
				r.Replace = cmp.Or(r.Replace, side)
			}
		}
	}
	return &out
}

// replaceFor gives the end that is the row itself, if the entry is a foreign key, or why that cannot be replaced.
func (p *Pipeline) replaceFor(s graph.Step) (side schema.Replace, doubt string) {
	r := s.Relationships
	source := p.nodesAt(r.Table, r.Source)
	target := p.nodesAt(r.Table, r.Target)
	if source != nil && target != nil && source != target {
		// The row is the node that takes its columns, where the other has only those that are named.
		switch {
		case source.Columns == nil && target.Columns != nil:
			target = nil
		case source.Columns != nil && target.Columns == nil:
			source = nil
		default:
			doubt = "both ends are made from its rows: say which is the row itself, " +
				"with replace: source or replace: target"
		}
	}
	side, other := schema.ReplaceSource, r.Target
	if source == nil {
		side, other = schema.ReplaceTarget, r.Source
	}
	switch {
	case r.Replace != "" || s.Mode() != schema.Merge || r.KeepParallel || source == nil && target == nil:
		return "", ""
	case other.Ref != "":
		return "", "the other end is found by a ref: give it a label and a key"
	case r.Type == "":
		return "", "the entry has no type of its own: give it one"
	}
	return side, doubt
}

// origin names the rows that a table starts from: a relation of some source, or else a table of the job.
type origin struct {
	from            graph.Location
	relation, table string
}

func (p *Pipeline) origin(name string) origin {
	for range len(p.Tables) { // a table that is made from itself is a fault
		name = cmp.Or(p.Tables[name].Of, name)
	}
	if t := p.Tables[name]; t.Relation != "" {
		return origin{from: cmp.Or(t.From, p.From), relation: t.Relation}
	}
	return origin{table: name}
}

// nodesAt gives the entry that makes an end from the same row, as with a foreign key, or nil.
func (p *Pipeline) nodesAt(table string, end schema.Endpoint) *graph.Nodes {
	own := p.origin(table)
	at := slices.IndexFunc(p.Nodes, func(n graph.Nodes) bool {
		if n.Distinct || p.origin(n.Table) != own {
			return false
		}
		if end.Ref != "" {
			return n.Ref == end.Ref && len(n.Key) > 0
		}
		columns := func(key schema.Key) (names []string) {
			for _, part := range key {
				names = append(names, cmp.Or(part.Column, part.Property))
			}
			return lists.Sorted(names)
		}
		return slices.Contains(slices.Concat(n.Labels, n.Spring.Parents), end.Label) &&
			len(n.Key) > 0 && slices.Equal(columns(n.Key), columns(end.Key))
	})
	if at < 0 {
		return nil
	}
	return &p.Nodes[at]
}

func replacesAtEnd(r *graph.Relationships) bool {
	return r.Replace == schema.ReplaceSource || r.Replace == schema.ReplaceTarget
}

// owner is nodesAt for one side of an entry.
func (p *Pipeline) owner(r *graph.Relationships, side schema.Replace) *graph.Nodes {
	if side == schema.ReplaceSource {
		return p.nodesAt(r.Table, r.Source)
	}
	return p.nodesAt(r.Table, r.Target)
}

// rival names an incremental table whose older relationships a step's replace would take for stale ones.
func (p *Pipeline) rival(s graph.Step) string {
	r := s.Relationships
	if !replacesAtEnd(r) {
		return ""
	}
	meet := func(a, b string) bool { return a == b || a == "" || b == "" }
	for _, other := range p.Steps()[len(p.Nodes):] {
		o := other.Relationships
		alike := meet(o.Type, r.Type) && meet(o.Source.Label, r.Source.Label) && meet(o.Target.Label, r.Target.Label)
		if o == r || !alike || !p.IsPartial(o.Table) || other.Mode() == schema.Delete {
			continue
		}
		// Two foreign keys of one row come together.
		if !slices.Equal(p.increments(o.Table), p.increments(r.Table)) ||
			p.owner(o, r.Replace) != p.owner(r, r.Replace) {
			return o.Table
		}
	}
	return ""
}

// increments names the incremental tables that decide which rows a table has.
func (p *Pipeline) increments(table string) []string {
	names := lists.Sorted(append(p.Upstream(table), table))
	return slices.DeleteFunc(names, func(name string) bool { return p.Tables[name].Incremental.Column == "" })
}

// UnsafeReplaces gives, with the reason, each entry that would keep a changed row's old relationships,
// or delete those of other rows.
func (p *Pipeline) UnsafeReplaces() iter.Seq2[graph.Step, string] {
	return func(yield func(graph.Step, string) bool) {
		if p.Mirror != nil { // it knows every row
			return
		}
		p := p.WithSQLDefaults()
		for _, s := range p.Steps()[len(p.Nodes):] {
			_, doubt := p.replaceFor(s)
			if !p.follows(s.Table, isCatchingUp) && !p.follows(s.Table, p.overwrites) {
				doubt = ""
			}
			if other := p.rival(s); other != "" {
				doubt = "table " + other + " has the same type and ends, and gives only its new rows: " +
					"give each a type of its own"
			}
			if doubt != "" && !yield(s, doubt) {
				return
			}
		}
	}
}
