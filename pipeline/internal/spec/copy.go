package spec

import (
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/schema"
)

// Transfer is a whole graph, or a part of it, and where it goes.
type Transfer struct {
	From, To graph.Location
	Export   graph.Export
	graph.Selection
	Merge  bool
	Mirror *graph.Mirror
}

// Pipeline gives the job of a copy, which has no tables until it is described.
func (t Transfer) Pipeline() *Pipeline {
	t.Merge = t.Merge || t.Mirror != nil
	hashed := value.MapList(lists.Without(t.HashProperties, t.ExcludeProperties...), column.Escape)
	return &Pipeline{
		Version: Version, Name: t.name(), From: t.From, To: t.To, Export: t.Export, Transfer: &t,
		Subgraph: t.Subgraph(), Hash: hashed, Mirror: t.Mirror,
	}
}

// name is that in the target's ledger. All copies share one, and so run in turn, but for mirrors of different scopes.
func (t Transfer) name() string {
	m := t.Mirror
	if m == nil || m.Scope+m.RelationshipScope == "" {
		return "copy"
	}
	return fmt.Sprintf("copy-%.8s", content.Sum(m.Scope, m.RelationshipScope, fmt.Sprint(m.Params)))
}

// Describe fills in the tables and the mapping of a copy. If strict, all that is selected must be there.
func (p *Pipeline) Describe(ctx context.Context, source graph.Source, strict bool) error {
	t := p.Transfer
	if err := p.checkSource(source); err != nil {
		return err
	}
	layout, err := source.Describe(ctx, t.Selection)
	if err != nil {
		return err
	}
	p.Mapping = layout.Mapping
	p.Warnings = layout.Warnings
	p.Notes = layout.Notes
	p.Draft = layout.Draft
	p.Tables = map[string]Table{}
	p.Markers = layout.Markers
	p.Keys = layout.Keys
	for name, table := range layout.Tables {
		p.Tables[name] = Table{Table: table}
	}
	if strict {
		if err := CheckSelection(t.Selection, p.Steps(), "in "+t.From.String(), "of "+t.From.String()); err != nil {
			return err
		}
	}
	if t.Merge {
		p.Constraints = append(p.Constraints, layout.Keys...)
		p.MergeByKeys()
	}
	if t.Merge && layout.FromSQL && p.loadsGraph() {
		p.Mapping = p.withOverwrites(func(Table) bool { return true }).Mapping
	}
	return p.hashProperties()
}

// CheckSelection refuses a selected label or type that no step has. The two phrases say where it was looked for.
func CheckSelection(part graph.Selection, steps []graph.Step, forLabel, forType string) error {
	for _, label := range part.Labels {
		has := func(s graph.Step) bool { return s.Nodes != nil && slices.Contains(s.Nodes.Labels, label) }
		if !slices.ContainsFunc(steps, has) {
			return Refuse("no node %s has the label %q: labels are case-sensitive", forLabel, label)
		}
	}
	for _, name := range part.Types {
		has := func(s graph.Step) bool { return s.Nodes == nil && s.Relationships.Type == name }
		if !slices.ContainsFunc(steps, has) {
			return Refuse("no relationship among the chosen nodes %s has the type %q: types are case-sensitive",
				forType, name)
		}
	}
	return nil
}

// MergeByKeys turns what would be created into merges, by the keys that the constraints give.
func (p *Pipeline) MergeByKeys() {
	constraints := p.Constraints
	if p.Mirror != nil { // it deletes an entity whose key has changed
		constraints = keys.Ranked(constraints)
	}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if n.Mode != schema.Create {
			continue
		}
		n.Mode = schema.Merge
		at := slices.IndexFunc(constraints, func(c schema.Constraint) bool {
			return c.Unique() && slices.Contains(n.Labels, c.Label)
		})
		if at < 0 || len(n.Key) > 0 || n.Ref == "" {
			continue
		}
		c := constraints[at]
		n.Labels = append([]string{c.Label}, lists.Without(n.Labels, c.Label)...)
		for _, property := range c.Properties {
			n.Key = append(n.Key, schema.KeyPart{Property: property, Column: column.Escape(property)})
		}
	}
	for i := range p.Relationships {
		r := &p.Relationships[i]
		if r.Mode != schema.Create {
			continue
		}
		r.Mode = schema.Merge
		r.KeepParallel = len(r.Key) == 0
		at := slices.IndexFunc(constraints, func(c schema.Constraint) bool {
			return c.Unique() && c.Type != "" && c.Type == r.Type
		})
		if at >= 0 && r.KeepParallel && r.Source.Ref != "" {
			for _, property := range constraints[at].Properties {
				r.Key = append(r.Key, schema.KeyPart{Property: property, Column: column.RelPrefix + property})
			}
		}
	}
}

// copyLayout is the part of a pipeline that the source of a copy fills in.
type copyLayout struct {
	Tables map[string]Table `json:"tables"`
	graph.Mapping
	Warnings []string            `json:"warnings"`
	Keys     []schema.Constraint `json:"keys"`
	Hash     []string            `json:"hash"`
}

// Layout gives what the source of a copy has filled in, for a resumed run.
func (p *Pipeline) Layout() (string, error) {
	text, err := document.Encode(copyLayout{p.Tables, p.Mapping, p.Warnings, p.Keys, p.Hash}, false)
	return string(text), err
}

// SetLayout takes what Layout gave. It returns false if that is damaged.
func (p *Pipeline) SetLayout(text string) bool {
	var earlier copyLayout
	if _, faults, fatal := document.Decode([]byte(text), &earlier, nil); len(faults) > 0 || fatal != nil {
		return false
	}
	p.Tables = earlier.Tables
	p.Mapping = earlier.Mapping
	p.Warnings = earlier.Warnings
	p.Keys = earlier.Keys
	p.Hash = earlier.Hash
	return true
}
