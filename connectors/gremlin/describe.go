package gremlin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/schema"
)

// mapper makes a table and an entry of the mapping for each label.
type mapper struct {
	*source
	graph.Layout
	names    glob.Names
	excluded []string
	// dropped are the new names of the properties that were left out.
	dropped []string
}

// Describe is as in graph.Source. An edge finds its ends by refs, so that nothing need be known of
// the labels that it links.
func (s *source) Describe(ctx context.Context, part graph.Selection) (*graph.Layout, error) {
	partitionKey, err := s.findPartitionKey(ctx)
	if err != nil {
		return nil, err
	}
	m := &mapper{
		source:   s,
		Layout:   graph.Layout{Tables: map[string]graph.Table{}, Warnings: slices.Clone(s.mappings.warnings)},
		names:    glob.Names{},
		excluded: part.ExcludeProperties,
	}
	if found, err := s.anyHas(ctx, s.IDProperty); err != nil {
		return nil, err
	} else if found && !s.mappings.moves(s.IDProperty) {
		return nil, fmt.Errorf("the graph has a property %q of its own: choose another name for the ids with %s",
			s.IDProperty, diag.IDProperty)
	}
	var present []string
	for _, name := range part.ExcludeProperties {
		if name == s.IDProperty || name == partitionKey {
			return nil, fmt.Errorf("the property %q identifies the vertices, so it cannot be excluded: run plan, "+
				"and change the keys", name)
		}
		if found, err := s.anyHas(ctx, name); err != nil {
			return nil, err
		} else if found {
			present = append(present, name)
		}
	}
	for _, edges := range []bool{false, true} {
		labels, err := s.labels(ctx, edges)
		if err != nil {
			return nil, fmt.Errorf("list the labels: %w", err)
		}
		for _, label := range labels {
			if err := m.add(ctx, span{edges: edges, label: label}); err != nil {
				return nil, err
			}
		}
		if err := s.checkMergedLabels(ctx, edges, labels); err != nil {
			return nil, err
		}
		m.Warnings = append(m.Warnings, s.mappings.compare(edges, labels)...)
	}
	m.NoteAbsent(part, append(m.dropped, present...))
	part.ExcludeProperties = present
	return &m.Layout, m.Narrow(part)
}

func (s *source) labels(ctx context.Context, edges bool) ([]string, error) {
	found := map[string]any{}
	err := s.splitUntilDone(ctx, span{edges: edges}, func(part span) error {
		result, err := s.queryOne(ctx, s.request(part, "gte", ".label().groupCount()"))
		counts, ok := result.(map[string]any)
		maps.Copy(found, counts)
		if err == nil && !ok && result != nil {
			err = fmt.Errorf("the server gave %s for the counts", value.Brief(result))
		}
		return err
	})
	return lists.SortedKeys(found), err
}

func (m *mapper) add(ctx context.Context, all span) error {
	rule := m.mappings.find(all.edges, all.label)
	name := m.names.Take(all.label)
	token := cmp.Or(rule.Neo4j, all.label)
	table := graph.Table{Nodes: []string{all.label}}
	renamed := map[string]string{}
	columnOf := (&pieceReader{edges: all.edges}).columnOf
	if all.edges {
		table = graph.Table{Relationships: all.label}
	}
	index := func(property string) {
		x := schema.Index{Labels: []string{token}, Properties: []string{property}}
		if all.edges {
			x.Labels, x.Types = nil, x.Labels
		}
		if !lists.HasAlike(m.Indexes, x) {
			m.Indexes = append(m.Indexes, x)
		}
	}
	key := schema.Key{{Property: m.IDProperty, Column: column.ElementID}}
	if !all.edges && m.partitionKey != "" {
		key = append(key, schema.KeyPart{Property: m.partitionKey, Column: columnOf(m.partitionKey)})
	}
	if all.edges || len(key) > 1 { // otherwise the key's constraint is that index
		index(m.IDProperty)
	}
	for _, p := range rule.Properties {
		found, err := m.has(ctx, all, p.Cosmos)
		isKey := len(key) > 1 && p.Cosmos == m.partitionKey
		to := cmp.Or(p.Neo4j, p.Cosmos)
		switch {
		case err != nil:
			return err
		case !found:
			m.Warnings = append(m.Warnings,
				fmt.Sprintf("%s names the property %q, which nothing with the label %q has: names are case-sensitive",
					m.MappingsFile, p.Cosmos, all.label))
			continue
		case p.Ignored && isKey:
			m.Warnings = append(m.Warnings,
				fmt.Sprintf("%s ignores the property %q, which is kept: as the partition key, it tells vertices apart",
					m.MappingsFile, p.Cosmos))
		case p.Ignored || !isKey && (slices.Contains(m.excluded, p.Cosmos) || slices.Contains(m.excluded, to)):
			table.Exclude = append(table.Exclude, columnOf(p.Cosmos))
			m.dropped = append(m.dropped, to)
			continue
		case isKey:
			key[1].Property = to
		case to != p.Cosmos:
			renamed[to] = columnOf(p.Cosmos)
			meta := p.Cosmos + metaSuffix
			namesMeta := func(other propertyRule) bool { return other.Cosmos == meta }
			if slices.Contains(m.excluded, meta) || slices.ContainsFunc(rule.Properties, namesMeta) {
				break
			}
			if found, err = m.has(ctx, all, meta); err != nil {
				return err
			}
			if found {
				renamed[to+metaSuffix] = columnOf(meta)
			}
		}
		if p.Indexed {
			index(to)
		}
	}
	m.Tables[name] = table
	if all.edges {
		key[0].Column = column.RelElementID
		edges := schema.RelationshipMapping{
			Type: token, Key: key, Properties: renamed,
			Source: schema.Endpoint{Ref: column.SourceID}, Target: schema.Endpoint{Ref: column.TargetID},
		}
		m.Relationships = append(m.Relationships, graph.Relationships{Table: name, RelationshipMapping: edges})
		return nil
	}
	vertices := schema.NodeMapping{Labels: []string{token}, Key: key, Ref: column.ID, Properties: renamed}
	m.Nodes = append(m.Nodes, graph.Nodes{Table: name, NodeMapping: vertices})
	return nil
}
