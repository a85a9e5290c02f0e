package folder

import (
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/schema"
)

// An export adds columns for analysts, which are no part of the graph. Its mapping excludes them, which every
// release understands.

// The dense ids.
const (
	indexColumn = "<index>"
	sourceIndex = "<source.index>"
	targetIndex = "<target.index>"
)

// excludeAdded moves the names of such columns from the tables of a manifest to its mapping.
func (m *manifest) excludeAdded() {
	m.Relationships = slices.Clone(m.Relationships)
	for i := range m.Relationships {
		r := &m.Relationships[i]
		r.Exclude = slices.Concat(r.Exclude, m.Tables[r.Table].Added)
	}
	for name, table := range m.Tables {
		table.Added = nil
		m.Tables[name] = table
	}
}

// dropAdded has the tables of a layout leave them out, so that they reach no other export, where they might be
// out of date, or show a property that was to be left out.
func dropAdded(l *graph.Layout) {
	uses := countUses(&l.Mapping)
	drop := func(name string, exclude *[]string, needed []string) {
		added := lists.Keep(lists.Without(*exclude, needed...), looksAdded)
		if table, known := l.Tables[name]; known && len(added) > 0 && uses[name] == 1 {
			table.Exclude = added
			l.Tables[name] = table
			*exclude = lists.Without(*exclude, added...)
		}
	}
	for i := range l.Nodes {
		if n := &l.Nodes[i]; n.Ref == column.ID && slices.Equal(n.Exclude, []string{indexColumn}) {
			drop(n.Table, &n.Exclude, namedColumns(n.Key, n.Properties))
		}
	}
	for i := range l.Relationships {
		r := &l.Relationships[i]
		if r.Source.Ref != "" && r.Target.Ref != "" {
			needed := append(namedColumns(r.Key, r.Properties), r.Source.Ref, r.Target.Ref, r.TypeColumn)
			drop(r.Table, &r.Exclude, slices.Concat(needed, r.Columns))
		}
	}
}

func looksAdded(name string) bool {
	return name == indexColumn || name == sourceIndex || name == targetIndex ||
		strings.HasPrefix(name, column.SourcePrefix) || strings.HasPrefix(name, column.TargetPrefix)
}

func namedColumns(key schema.Key, properties map[string]string) []string {
	names := slices.Collect(maps.Values(properties))
	for _, part := range key {
		names = append(names, part.Column, part.Property)
	}
	return names
}
