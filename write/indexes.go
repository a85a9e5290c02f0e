package write

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file makes the constraints and indexes that a pipeline declares.

// catalog gives the constraints and indexes of a database, as String spells them, by name.
type catalog map[string]string

func (l *load) catalog(ctx context.Context) (catalog, error) {
	found, err := l.conn.Catalog(ctx)
	have := catalog{}
	for _, c := range found.Constraints {
		have[c.Name] = c.String()
	}
	for _, x := range found.Indexes {
		have[x.Name] = x.String()
	}
	return have, err
}

func (have catalog) has(rule fmt.Stringer) bool {
	return slices.Contains(slices.Collect(maps.Values(have)), rule.String())
}

// free gives the name, or leaves it to the server if it is taken.
func (l *load) free(have catalog, rule fmt.Stringer, name string) string {
	other, taken := have[name]
	if !taken {
		return name
	}
	l.Warn(fmt.Sprintf("the %s gets another name, because the target's %s is called %q", rule, other, name))
	return ""
}

func (l *load) create(ctx context.Context, have catalog, rule fmt.Stringer, name, cypher string) error {
	l.progress("making the "+rule.String(), 0, 0)
	err := define(ctx, l.conn, cypher)
	if err == nil {
		have[cmp.Or(name, rule.String())] = rule.String()
		l.Made(rule.String())
	}
	return err
}

// lacking tells the errors by which a version or an edition says that it has no such thing.
func lacking(err error) bool {
	return neo.Is(err, "SyntaxError", "UnsupportedOperationError", "Unsupported") || neo.LacksCypher25(err) ||
		neo.Code(err) != "" && strings.Contains(err.Error(), "Enterprise")
}

func (l *load) skipped(rule fmt.Stringer, err error) {
	why := "Neo4j " + l.conn.Version() + " has no such thing"
	if strings.Contains(err.Error(), "Enterprise") {
		why = "it needs Neo4j Enterprise"
	} else if l.conn.HasElementIDs() && !neo.LacksCypher25(err) { // it may as well be misspelt
		said, _, _ := strings.Cut(serverCause(err), "\n")
		why = "Neo4j " + l.conn.Version() + " refuses it: " + said
	}
	l.Warn(fmt.Sprintf("the %s was not made: %s", rule, why))
}

func (l *load) constraints(ctx context.Context) error {
	if len(l.Constraints) == 0 {
		return nil
	}
	have, err := l.catalog(ctx)
	for _, c := range l.Constraints {
		if err == nil {
			err = l.constraint(ctx, have, c)
		}
	}
	return err
}

func (l *load) constraint(ctx context.Context, have catalog, c schema.Constraint) error {
	stricter := c
	if stricter.Kind = "key"; have.has(c) || c.Unique() && have.has(stricter) {
		return nil
	}
	if err := l.clearWay(ctx, have, c); err != nil {
		return fmt.Errorf("make the %s: %w", c, err)
	}
	c.Name = l.free(have, c, c.Name)
	err := l.create(ctx, have, c, c.Name, neo.CreateConstraint(c))
	if lacking(err) {
		if l.skipped(c, err); c.Kind == "key" { // half of it is to be had
			c.Kind = "unique"
			return l.constraint(ctx, have, c)
		}
		return nil
	} else if err != nil {
		return fmt.Errorf("make the %s: %w", c, err)
	}
	return nil
}

// clearWay drops the index that an interrupted attempt at a constraint has left.
func (l *load) clearWay(ctx context.Context, have catalog, c schema.Constraint) error {
	if !c.Unique() {
		return nil
	}
	own := schema.Index{Labels: []string{c.Label}, Properties: c.Properties}
	if c.Type != "" {
		own.Labels, own.Types = nil, []string{c.Type}
	}
	for name, rule := range have {
		if rule != own.String() || name != c.Name && !neo.HalfMade(name) {
			continue
		}
		left, err := abandoned(ctx, l.conn, name)
		if delete(have, name); left {
			err = dropAbandoned(ctx, l.conn, name)
		}
		return err
	}
	return nil
}

func (l *load) indexes(ctx context.Context) error {
	if len(l.Indexes) == 0 {
		return nil
	}
	have, err := l.catalog(ctx)
	if err != nil {
		return err
	}
	for _, x := range l.Indexes {
		if err := l.addIndex(ctx, have, x); lacking(err) {
			l.skipped(x, err)
		} else if err != nil {
			return fmt.Errorf("make the %s: %w", x, err)
		}
	}
	return l.awaitIndexes(ctx)
}

// vectorShape is the options without which a vector index would mean something else.
var vectorShape = []string{"vector.dimensions", "vector.similarity_function"}

func (l *load) addIndex(ctx context.Context, have catalog, x schema.Index) error {
	if have.has(x) || slices.ContainsFunc(neo.Covering(x), func(c schema.Constraint) bool { return have.has(c) }) {
		return nil
	}
	x.Name = l.free(have, x, x.Name)
	x.Options = neo.Portable(x.Options)
	var dropped []string
	for {
		err := l.create(ctx, have, x, x.Name, neo.CreateIndex(x))
		if err == nil && len(dropped) > 0 {
			l.Warn(fmt.Sprintf("the %s has this server's defaults in place of %s, which Neo4j %s refuses", x, value.List(dropped), l.conn.Version()))
		}
		refused := refusedTuning(x, err)
		if len(refused) == 0 {
			return err
		}
		for _, name := range refused {
			if !neo.Redundant(x.Options, name) {
				dropped = append(dropped, name)
			}
			delete(x.Options, name)
		}
	}
}

// refusedTuning gives the options to try a vector index without, since they differ from version to version.
func refusedTuning(x schema.Index, err error) []string {
	if x.Kind != "vector" || !neo.Is(err, "ArgumentError", "InvalidArguments") || neo.LacksCypher25(err) {
		return nil
	}
	tuning := slices.DeleteFunc(slices.Sorted(maps.Keys(x.Options)), func(name string) bool { return slices.Contains(vectorShape, name) })
	if name := neo.UnknownOption(err); slices.Contains(tuning, name) {
		return []string{name}
	}
	return tuning
}

// awaitIndexes keeps a job from succeeding with an index that then fails.
func (l *load) awaitIndexes(ctx context.Context) error {
	have, err := l.catalog(ctx)
	for name, rule := range have {
		if err == nil && slices.ContainsFunc(l.Indexes, func(x schema.Index) bool { return x.String() == rule }) {
			l.progress("filling the "+rule, 0, 0)
			if err = awaitIndex(ctx, l.conn, name); err != nil {
				err = fmt.Errorf("fill the %s: %w", rule, err)
			}
		}
	}
	return err
}
