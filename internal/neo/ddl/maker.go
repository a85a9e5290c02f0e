package ddl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// Maker makes the constraints and indexes that a database lacks. It warns of those that this server cannot have.
// All that it does is safe to repeat.
type Maker struct {
	Conn *neo.Conn
	Warn func(text string)
	// Made tells of each new one, and Doing of each step that may take long. They may be left out.
	Made, Doing func(text string)
}

func tell(listener func(string), text string) {
	if listener != nil {
		listener(text)
	}
}

// catalog gives the constraints and indexes of a database, as String spells them, by name.
type catalog map[string]string

func (m Maker) catalog(ctx context.Context) (catalog, error) {
	found, err := m.Conn.Catalog(ctx)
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

// freeName gives the name, or leaves it to the server if it is taken.
func (m Maker) freeName(have catalog, rule fmt.Stringer, name string) string {
	other, taken := have[name]
	if !taken {
		return name
	}
	m.Warn(fmt.Sprintf("the %s gets another name, because the target's %s is called %q", rule, other, name))
	return ""
}

func (m Maker) create(ctx context.Context, have catalog, rule fmt.Stringer, name, cypher string) error {
	tell(m.Doing, "making the "+rule.String())
	err := run(ctx, m.Conn, cypher)
	if err == nil {
		have[cmp.Or(name, rule.String())] = rule.String()
		tell(m.Made, rule.String())
	}
	return err
}

// unsupported tells the errors by which a version or an edition says that it has no such thing.
func unsupported(err error) bool {
	return neo.Is(err, "SyntaxError", "UnsupportedOperationError", "Unsupported") || neo.LacksCypher25(err) ||
		neo.Code(err) != "" && strings.Contains(err.Error(), "Enterprise")
}

func (m Maker) warnSkipped(rule fmt.Stringer, err error) {
	why := "Neo4j " + m.Conn.Version() + " has no such thing"
	if strings.Contains(err.Error(), "Enterprise") {
		why = "it needs Neo4j Enterprise"
	} else if m.Conn.HasElementIDs() && !neo.LacksCypher25(err) { // it may as well be misspelt
		said, _, _ := strings.Cut(neo.Brief(err), "\n")
		why = "Neo4j " + m.Conn.Version() + " refuses it: " + said
	}
	m.Warn(fmt.Sprintf("the %s was not made: %s", rule, why))
}

// Constraints makes them in order.
func (m Maker) Constraints(ctx context.Context, constraints []schema.Constraint) error {
	if len(constraints) == 0 {
		return nil
	}
	have, err := m.catalog(ctx)
	for _, c := range constraints {
		if err == nil {
			err = m.constraint(ctx, have, c)
		}
	}
	return err
}

func (m Maker) constraint(ctx context.Context, have catalog, c schema.Constraint) error {
	stricter := c
	stricter.Kind = "key"
	if have.has(c) || c.Unique() && have.has(stricter) {
		return nil
	}
	if err := m.dropOrphanIndex(ctx, have, c); err != nil {
		return fmt.Errorf("make the %s: %w", c, err)
	}
	c.Name = m.freeName(have, c, c.Name)
	err := m.create(ctx, have, c, c.Name, CreateConstraint(c))
	if unsupported(err) {
		m.warnSkipped(c, err)
		if c.Kind == "key" { // a key is also unique, which every edition can have
			c.Kind = "unique"
			return m.constraint(ctx, have, c)
		}
	} else if err != nil {
		return fmt.Errorf("make the %s: %w", c, err)
	}
	return nil
}

// dropOrphanIndex drops the index that an interrupted attempt at a constraint has left.
func (m Maker) dropOrphanIndex(ctx context.Context, have catalog, c schema.Constraint) error {
	if !c.Unique() {
		return nil
	}
	own := IndexOf(c)
	for name, rule := range have {
		if rule != own || name != c.Name && !neo.HalfMade(name) {
			continue
		}
		delete(have, name)
		x := index{m.Conn, name}
		orphaned, err := x.isOrphan(ctx)
		if orphaned {
			err = x.dropOrphan(ctx)
		}
		return err
	}
	return nil
}

// Indexes makes them, and waits until they are online.
func (m Maker) Indexes(ctx context.Context, indexes []schema.Index) error {
	if len(indexes) == 0 {
		return nil
	}
	have, err := m.catalog(ctx)
	if err != nil {
		return err
	}
	for _, x := range indexes {
		if err := m.addIndex(ctx, have, x); unsupported(err) {
			m.warnSkipped(x, err)
		} else if err != nil {
			return fmt.Errorf("make the %s: %w", x, err)
		}
	}
	return m.awaitIndexes(ctx, indexes)
}

// vectorShape is the options without which a vector index would mean something else.
var vectorShape = []string{"vector.dimensions", "vector.similarity_function"}

func (m Maker) addIndex(ctx context.Context, have catalog, x schema.Index) error {
	if have.has(x) || slices.ContainsFunc(Covering(x), func(c schema.Constraint) bool { return have.has(c) }) {
		return nil
	}
	x.Name = m.freeName(have, x, x.Name)
	x.Options = neo.Portable(x.Options)
	var dropped []string
	for {
		err := m.create(ctx, have, x, x.Name, CreateIndex(x))
		if err == nil && len(dropped) > 0 {
			m.Warn(fmt.Sprintf("the %s has this server's defaults in place of %s, which Neo4j %s refuses",
				x, value.List(dropped), m.Conn.Version()))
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
	tuning := slices.DeleteFunc(lists.SortedKeys(x.Options), func(name string) bool {
		return slices.Contains(vectorShape, name)
	})
	if name := neo.UnknownOption(err); slices.Contains(tuning, name) {
		return []string{name}
	}
	return tuning
}

// awaitIndexes keeps a job from succeeding with an index that then fails.
func (m Maker) awaitIndexes(ctx context.Context, indexes []schema.Index) error {
	have, err := m.catalog(ctx)
	for name, rule := range have {
		if err == nil && slices.ContainsFunc(indexes, func(x schema.Index) bool { return x.String() == rule }) {
			tell(m.Doing, "filling the "+rule)
			if err = (index{m.Conn, name}).await(ctx); err != nil {
				err = fmt.Errorf("fill the %s: %w", rule, err)
			}
		}
	}
	return err
}
