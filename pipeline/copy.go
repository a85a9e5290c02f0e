package pipeline

import (
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
)

// Transfer is a whole graph, or a part of it, and where it goes.
type Transfer struct {
	From, To graph.Location
	graph.Selection
	// Merge lets the target have data. Nodes are then matched by the source's uniqueness constraints, or by content.
	Merge bool

	markers []graph.Marker // those of the source, once it is described
}

// copyName is the name of every copy in its target's ledger.
const copyName = "copy"

// Plan gives the pipeline that Copy would run. It does not look at the target.
func Plan(ctx context.Context, t Transfer, opts Options) (*Pipeline, error) {
	source, err := opts.source(ctx, t.From)
	if err != nil {
		return nil, err
	}
	defer release(source)
	p := t.pipeline()
	return p, t.describe(ctx, source, p, true)
}

// Copy is Plan and then Run, but refuses a target that has data unless it resumes or merges.
func Copy(ctx context.Context, t Transfer, opts Options) (*Report, error) {
	return (&run{Pipeline: t.pipeline(), opts: opts, transfer: &t}).run(ctx)
}

func (t *Transfer) pipeline() *Pipeline {
	return &Pipeline{Version: version, Name: copyName, From: t.From, To: t.To}
}

// describe fills in the tables and the mapping. If strict, all that is selected must be there.
func (t *Transfer) describe(ctx context.Context, source graph.Source, p *Pipeline, strict bool) error {
	layout, err := source.Describe(ctx, t.Selection)
	if err != nil {
		return err
	}
	p.Mapping, p.Warnings, p.Tables = layout.Mapping, layout.Warnings, map[string]Table{}
	t.markers = layout.Markers
	for name, table := range layout.Tables {
		p.Tables[name] = Table{Table: table}
	}
	for _, label := range t.Labels {
		if strict && !slices.ContainsFunc(p.Nodes, func(n graph.Nodes) bool { return slices.Contains(n.Labels, label) }) {
			return refuse("no node in %s has the label %q: labels are case-sensitive", t.From, label)
		}
	}
	for _, name := range t.Types {
		if strict && !slices.ContainsFunc(p.Relationships, func(r graph.Relationships) bool { return r.Type == name }) {
			return refuse("no relationship among the chosen nodes of %s has the type %q: types are case-sensitive", t.From, name)
		}
	}
	if t.Merge {
		p.merge()
	}
	if t.Merge && layout.FromSQL && p.loadsGraph() {
		p.Mapping = p.governed(func(Table) bool { return true }).Mapping
	}
	return nil
}

// merge turns what would be created into merges, by the keys that the constraints give.
func (p *Pipeline) merge() {
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if n.Mode != schema.Create {
			continue
		}
		n.Mode = schema.Merge
		at := slices.IndexFunc(p.Constraints, func(c schema.Constraint) bool { return c.Unique() && slices.Contains(n.Labels, c.Label) })
		if at < 0 || len(n.Key) > 0 || n.Ref == "" {
			continue
		}
		c := p.Constraints[at]
		n.Labels = append([]string{c.Label}, slices.DeleteFunc(slices.Clone(n.Labels), func(label string) bool { return label == c.Label })...)
		for _, property := range c.Properties {
			n.Key = append(n.Key, schema.KeyPart{Property: property, Column: column.Escape(property)})
		}
	}
	for i := range p.Relationships {
		r := &p.Relationships[i]
		if r.Mode != schema.Create {
			continue
		}
		r.Mode, r.KeepParallel = schema.Merge, len(r.Key) == 0
		if at := slices.IndexFunc(p.Constraints, func(c schema.Constraint) bool { return c.Unique() && c.Type != "" && c.Type == r.Type }); at >= 0 && r.KeepParallel && r.Source.Ref != "" {
			for _, property := range p.Constraints[at].Properties {
				r.Key = append(r.Key, schema.KeyPart{Property: property, Column: column.RelPrefix + property})
			}
		}
	}
}
