package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file chooses the tables of a copy, and tells the join tables from the others.

// Describe is as in graph.Source.
func (s *source) Describe(ctx context.Context, part graph.Selection) (*graph.Layout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.whole)+len(part.Tables) == 0 {
		return nil, fmt.Errorf("add a database to the URL, as in …/shop: there are %s",
			cmp.Or(value.List(s.all), "none that this user can see"))
	}
	all, err := s.candidates(ctx, s.whole, part.Tables...)
	if err != nil {
		return nil, err
	}
	written, err := s.loadManifest(ctx)
	if err != nil {
		return nil, err
	}
	restores := written.Version > 0 && len(part.Tables) == 0
	all = slices.DeleteFunc(all, func(t *table) bool {
		return isOwnName(t.name) || restores && (s.onlyWritten || t.schema == s.home && written.table(t.name) != nil)
	})
	m := &mapper{
		Layout: graph.Layout{Tables: map[string]graph.Table{}},
		floats: s.FloatDecimals,
		labels: labels(all, s.home), referenced: map[*field]bool{}, joins: map[*table]bool{},
		types: map[*table]naming.Set{},
	}
	for _, t := range all {
		if err := s.link(ctx, t); err != nil {
			return nil, err
		}
		for _, k := range t.foreign {
			for _, f := range k.targets {
				m.referenced[f] = true
			}
		}
	}
	if err := m.choose(all, part.Tables); err != nil {
		return nil, err
	} else if len(all) == 0 && !restores {
		return nil, errors.New("the database has no table that this user can see")
	}
	if err := s.probe(ctx, m); err != nil {
		return nil, err
	}
	if len(part.Labels) > 0 {
		m.chosen = slices.DeleteFunc(m.chosen, func(t *table) bool {
			return !m.joins[t] && !slices.Contains(part.Labels, m.labels[t])
		})
	}
	if err := m.add(); err != nil {
		return nil, err
	}
	var properties []string
	if restores {
		if properties, err = s.describeWritten(ctx, &m.Layout); err != nil {
			return nil, err
		}
	}
	return &m.Layout, m.narrow(part, properties)
}

// choose takes the tables that the names or globs match, or all. A view or a partition must be named.
func (m *mapper) choose(all []*table, wanted []string) error {
	chosen := map[*table]bool{}
	var views []string
	for _, name := range wanted {
		found := []*table{pick(all, name)}
		if found[0] == nil {
			found = lists.Keep(all, func(t *table) bool {
				return !t.view && !t.partition &&
					(matches(name, t.relation) || strings.Contains(name, ".") && matches(name, t.qualified()))
			})
		}
		if len(found) == 0 {
			return errNoTable(name, all)
		}
		for _, t := range found {
			chosen[t] = true
		}
	}
	for _, t := range all {
		selected := chosen[t] || len(wanted) == 0 && !t.view && !t.partition
		switch {
		case selected && !t.view && len(t.fields) == 0:
			m.warn("table %s has no columns, and is left out", t.relation)
		case selected:
			m.chosen = append(m.chosen, t)
		case len(wanted) == 0 && t.view:
			views = append(views, t.relation)
		}
	}
	if len(views) > 0 {
		m.warn("views are copied only if they are named, as in %s: left out are %s",
			diag.Tables.Set("*,"+views[0]), value.List(views))
	}
	return nil
}

// probe asks the rows what the catalog cannot tell: which indexes and foreign keys will hold in the graph,
// and which tables only join others.
func (s *source) probe(ctx context.Context, m *mapper) error {
	for _, check := range []func(context.Context, *table, *mapper) error{s.checkSizes, s.checkLinks, s.checkJoin} {
		for _, t := range m.chosen {
			err := check(ctx, t, m)
			if err != nil {
				return fmt.Errorf("read table %s: %w", t.relation, err)
			}
		}
	}
	return nil
}

func (s *source) checkLinks(ctx context.Context, t *table, m *mapper) (err error) {
	for _, k := range m.links(t) {
		oversize := func(x *index) bool { return x.unsupported == tooLong && sameSet(x.fields, k.targets) }
		if slices.ContainsFunc(k.parent.indexes, oversize) {
			k.obstacle = "has a key that is too long to look up"
		} else if k.partitions != nil && err == nil {
			k.obstacle, err = s.checkPartitions(ctx, t, k)
		}
	}
	return err
}

// checkJoin notes a table that does nothing but link two rows.
func (s *source) checkJoin(ctx context.Context, t *table, m *mapper) error {
	keys := m.links(t)
	if len(keys) != 2 || len(distinct(t.foreign)) != 2 ||
		slices.ContainsFunc(t.fields, func(f *field) bool { return m.referenced[f] }) {
		return nil
	}
	ends := lists.AddNew(slices.Clone(keys[0].fields), keys[1].fields...)
	ownIdentity := slices.ContainsFunc(t.indexes, func(x *index) bool {
		return x.identifies() && !hasNulls(x.fields) && !slices.ContainsFunc(x.fields, t.inForeignKey)
	})
	key := t.key()
	otherKey := key != nil && !sameSet(key, ends)
	// Where one foreign key holds the other, the row is a detail of that parent.
	nested := len(ends) == max(len(keys[0].fields), len(keys[1].fields))
	if ownIdentity || otherKey || nested {
		return nil
	}
	if !hasNulls(ends) {
		m.joins[t] = true
		return nil
	}
	// A row with one end could be no relationship.
	halfNull := strings.Join(s.refs(t, ends), " IS NULL OR ") + " IS NULL"
	found, err := s.exists(ctx, "SELECT 1 FROM "+s.from(t)+" WHERE "+halfNull)
	m.joins[t] = !found
	return err
}

// exists tells whether a query gives any row.
func (s *source) exists(ctx context.Context, sql string) (bool, error) {
	rows, err := s.ask(ctx, sql+" LIMIT 1")
	return len(rows) > 0, err
}

// distinct leaves out a foreign key that is declared twice.
func distinct(keys []*foreignKey) (once []*foreignKey) {
	for _, k := range keys {
		if !slices.ContainsFunc(once, func(other *foreignKey) bool {
			return other.parent == k.parent && slices.Equal(other.fields, k.fields) &&
				slices.Equal(other.targets, k.targets)
		}) {
			once = append(once, k)
		}
	}
	return once
}

// links gives the foreign keys that become relationships.
func (m *mapper) links(t *table) []*foreignKey {
	return slices.DeleteFunc(distinct(t.foreign), func(k *foreignKey) bool {
		return !slices.Contains(m.chosen, k.parent) || k.obstacle != ""
	})
}

// narrow applies the rest of a selection. A column that links rows is still read.
func (m *mapper) narrow(part graph.Selection, properties []string) error {
	for _, t := range m.chosen {
		properties = append(properties, names(t.fields)...)
	}
	m.NoteAbsent(part, properties)
	part.Tables = nil
	if err := m.Narrow(part); err != nil {
		return err
	}
	for _, t := range m.chosen {
		spec, read := m.Tables[t.relation]
		node := slices.IndexFunc(m.Nodes, func(n graph.Nodes) bool { return n.Table == t.relation })
		if node >= 0 && t.key() == nil && lists.Overlap(columns(t.nullableKey()), spec.Exclude) {
			m.Nodes[node].Key = nil
		}
		for i, name := range columns(t.fields) {
			f := t.fields[i]
			switch {
			case !slices.Contains(spec.Exclude, name):
			case node >= 0 && (slices.Contains(t.key(), f) || m.referenced[f]):
				return fmt.Errorf("the column %q identifies the rows of table %s, so it cannot be excluded", f.name,
					t.relation)
			case t.inForeignKey(f):
				spec.Exclude = lists.Without(spec.Exclude, name)
				if node >= 0 {
					m.Nodes[node].Exclude = lists.AddNew(m.Nodes[node].Exclude, name)
				}
			}
		}
		spec.Exclude = slices.DeleteFunc(spec.Exclude, func(name string) bool {
			return !slices.Contains(columns(t.fields), name)
		})
		if read {
			m.Tables[t.relation] = spec
		}
	}
	return nil
}

func (t *table) inForeignKey(f *field) bool {
	return slices.ContainsFunc(t.foreign, func(k *foreignKey) bool { return slices.Contains(k.fields, f) })
}
