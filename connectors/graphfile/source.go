package graphfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/schema"
)

// source is files of nodes and relationships. It reads them once, when it is first asked.
type source struct {
	Options
	in   *input
	read reader

	mu       sync.Mutex // guards the rest
	stage    *stage
	checksum string
	byName   map[string]*table
	names    []string
}

func (s *source) Close() error {
	if s.stage != nil {
		s.stage.close()
	}
	return nil
}

func (s *source) load(ctx context.Context) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stage != nil {
		return nil
	}
	if s.checksum, err = s.in.checksum(ctx); err != nil {
		return err
	}
	if s.stage, err = load(ctx, s.Options, s.read); err != nil {
		return err
	}
	s.byName = map[string]*table{}
	taken := glob.Names{}
	for _, key := range lists.SortedKeys(s.stage.tables) {
		t := s.stage.tables[key]
		name := "unlabelled"
		if len(t.tokens) > 0 {
			name = strings.Join(t.tokens, "+")
		}
		name = taken.Take(name)
		s.byName[name] = t
		s.names = append(s.names, name)
	}
	return nil
}

func (in *input) checksum(ctx context.Context) (string, error) {
	var sums []string
	for _, name := range in.used {
		opened, err := in.files.Open(ctx, name)
		if err != nil {
			return "", err
		}
		sum, err := content.Checksum(ctx, opened, opened.Size())
		if err := errors.Join(err, opened.Close()); err != nil {
			return "", fmt.Errorf("read %s: %w", value.Printable(name), err)
		}
		sums = append(sums, sum)
	}
	return content.Sum(sums...), nil
}

// Describe is as in graph.Source.
func (s *source) Describe(ctx context.Context, part graph.Selection) (*graph.Layout, error) {
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	warnings := slices.Concat(s.in.leftOut(), s.in.warnings, s.stage.warnings.list())
	layout := &graph.Layout{Tables: map[string]graph.Table{}, Warnings: warnings}
	var properties, untyped []string
	for _, name := range s.names {
		t := s.byName[name]
		layout.Tables[name] = graph.Table{Relation: name}
		s.addEntry(layout, name, t)
		var casts []string
		for _, own := range lists.SortedKeys(t.columns) {
			property := s.stage.propertyName(t, own)
			properties = append(properties, property)
			if c := t.columns[own]; c.seems != "" && !c.restores() && own != idName {
				casts = append(casts, fmt.Sprintf("%q: %q", t.columnName(property), c.seems))
				untyped = lists.AddNew(untyped, property)
			}
		}
		if len(casts) > 0 {
			layout.Notes = append(layout.Notes, fmt.Sprintf("To restore the types of table %s, add to it: cast: {%s}",
				name, strings.Join(casts, ", ")))
		}
		if len(t.tokens) == 0 && s.LabelProperty == "" {
			layout.Warnings = append(layout.Warnings, fmt.Sprintf("there is no label on %s: if a property holds it, "+
				"name that with %s; otherwise run plan, and add labels",
				value.Count(t.rows, "node"), diag.LabelProperty))
		}
	}
	if len(untyped) > 0 {
		layout.Warnings = append(layout.Warnings, fmt.Sprintf("the file has no type for %s, so the values stay text: "+
			"plan shows the casts to add", value.List(untyped)))
	}
	if err := s.checkTokenProperties(layout); err != nil {
		return nil, err
	}
	layout.Keys = s.keys()
	layout.Keys = slices.DeleteFunc(layout.Keys, func(c schema.Constraint) bool {
		return lists.Overlap(c.Properties, part.ExcludeProperties) ||
			len(part.Labels) > 0 && !slices.ContainsFunc(layout.Nodes, func(n graph.Nodes) bool {
				return slices.Contains(n.Labels, c.Label) && lists.Overlap(n.Labels, part.Labels)
			})
	})
	layout.NoteAbsent(part, properties)
	return layout, layout.Narrow(part)
}

func (s *source) addEntry(layout *graph.Layout, name string, t *table) {
	if !t.relationship {
		m := schema.NodeMapping{Labels: slices.Clone(t.tokens), Ref: column.ID, Mode: schema.Create}
		if t.columns[s.LabelProperty] != nil {
			m.LabelColumn = t.columnName(s.LabelProperty)
			m.Properties = map[string]string{s.LabelProperty: m.LabelColumn}
		}
		layout.Nodes = append(layout.Nodes, graph.Nodes{Table: name, NodeMapping: m})
		return
	}
	m := schema.RelationshipMapping{
		Type: t.tokens[0], Mode: schema.Create,
		Source: schema.Endpoint{Ref: column.SourceID}, Target: schema.Endpoint{Ref: column.TargetID},
	}
	if t.columns[s.TypeProperty] != nil {
		m.Type = ""
		m.TypeColumn = t.columnName(s.TypeProperty)
		m.Properties = map[string]string{s.TypeProperty: m.TypeColumn}
	}
	layout.Relationships = append(layout.Relationships, graph.Relationships{Table: name, RelationshipMapping: m})
}

func (s *source) checkTokenProperties(layout *graph.Layout) error {
	labels := slices.ContainsFunc(layout.Nodes, func(n graph.Nodes) bool { return n.LabelColumn != "" })
	if s.LabelProperty != "" && !labels {
		return fmt.Errorf("%s is %q, but no node has that property: names are case-sensitive",
			diag.LabelProperty, s.LabelProperty)
	}
	types := slices.ContainsFunc(layout.Relationships, func(r graph.Relationships) bool { return r.TypeColumn != "" })
	if s.TypeProperty != "" && !types {
		return fmt.Errorf("%s is %q, but no relationship has that property: names are case-sensitive",
			diag.TypeProperty, s.TypeProperty)
	}
	for _, name := range s.names {
		t := s.byName[name]
		if c := t.columns[s.TypeProperty]; c != nil && t.relationship && c.count < t.rows && !s.KeepInvalid {
			return fmt.Errorf("%s is %q, which %s of table %s lack: give it to them, or set them aside with %s",
				diag.TypeProperty, s.TypeProperty, value.Count(t.rows-c.count, "relationship"), name, diag.Rejects)
		}
	}
	return nil
}

// keys gives a constraint for each label whose nodes all store their id, in one property and from one space.
func (s *source) keys() (keys []schema.Constraint) {
	type identity struct{ space, property string }
	byLabel := map[string][]identity{}
	for _, t := range s.byName {
		for _, space := range t.spaces {
			own := s.stage.idProperties[space]
			if t.columns[idName] != nil {
				own = idName
			}
			found := identity{space: space}
			if c := t.columns[own]; c != nil && c.count == t.rows {
				found.property = s.stage.propertyName(t, own)
			}
			for _, label := range t.tokens {
				byLabel[label] = lists.AddNew(byLabel[label], found)
			}
		}
	}
	for _, label := range lists.SortedKeys(byLabel) {
		if found := byLabel[label]; len(found) == 1 && found[0].property != "" {
			keys = append(keys, schema.Constraint{Label: label, Properties: []string{found[0].property}})
		}
	}
	return keys
}

func (s *source) table(ctx context.Context, spec graph.Table) (*table, error) {
	if spec.Relation == "" || spec.Where != "" {
		return nil, errors.New("a table from a graph's files is a relation, with no where: add a filter to its steps")
	}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	if s.byName[spec.Relation] == nil {
		return nil, fmt.Errorf("%s has no table %q: it has %s", s.in.root, spec.Relation, value.List(s.names))
	}
	return s.byName[spec.Relation], nil
}

// Pieces is as in graph.Source.
func (s *source) Pieces(ctx context.Context, spec graph.Table) ([]graph.Piece, error) {
	t, err := s.table(ctx, spec)
	if err != nil {
		return nil, err
	}
	return []graph.Piece{{Rows: t.rows, Checksum: s.checksum}}, nil
}

// Read is as in graph.Source.
func (s *source) Read(ctx context.Context, spec graph.Table, piece graph.Piece) (*frame.Stream, error) {
	t, err := s.table(ctx, spec)
	if err != nil {
		return nil, err
	}
	if piece.Checksum != s.checksum {
		return nil, fmt.Errorf("%s has changed during the job: run it again with %s", s.in.root, diag.Restart)
	}
	return s.stage.stream(ctx, t, spec)
}
