package sqldb

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// table is a table or a view, as the catalog has it.
type table struct {
	schema, name string
	// relation is its name in a pipeline.
	relation string
	view     bool
	// partition is set on a partition, whose rows its parent gives.
	partition bool
	// only leaves out the rows of the tables that inherit from it.
	only    bool
	rows    int64 // an estimate, or 0
	fields  []*field
	indexes []*index
	foreign []*foreignKey
	// rowID, if set, orders the rows better than the key does.
	rowID    *field
	warnings []string
}

// field is a column.
type field struct {
	name string
	sqlType
	notNull bool
	// compareAs is put after another column, so that a comparison goes by this one's type and
	// collation, and can use its index.
	compareAs string
}

type index struct {
	name            string
	fields          []*field
	primary, unique bool
	fullText        bool
	// partial is set where it holds only some rows, and unsupported says why Neo4j has nothing like it.
	partial     bool
	unsupported string
}

type foreignKey struct {
	id     string
	fields []*field
	// parentNames are empty where the primary key is meant.
	parentSchema, parentName string
	parentNames              []string
	// partitions has the ids of those that declare the key, if it is not the table's own and some lack it.
	partitions []string
	// obstacle says why a key that has a parent is no relationship.
	obstacle string

	// These are set by link. The parent is nil if the key can be no relationship, and its columns
	// are in the order of their index.
	linked  bool
	parent  *table
	targets []*field
	// lookUps name the columns that give the parent's own spelling of the key, if that can differ.
	lookUps []string
}

// named finds one item by its name or, as the databases do, in another letter case.
func named[T any](items []*T, name string, nameOf func(*T) string) *T {
	var found []*T
	for _, item := range items {
		if nameOf(item) == name {
			return item
		}
		if strings.EqualFold(nameOf(item), name) {
			found = append(found, item)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return nil
}

func (t *table) field(name string) *field {
	return named(t.fields, name, func(f *field) string { return f.name })
}

// index finds or starts an index, as the rows of a catalog come.
func (t *table) index(name string) *index {
	if len(t.indexes) == 0 || t.indexes[len(t.indexes)-1].name != name {
		t.indexes = append(t.indexes, &index{name: name})
	}
	return t.indexes[len(t.indexes)-1]
}

func (x *index) add(f *field) {
	if f == nil {
		x.unsupported = "it is on an expression"
	} else {
		x.fields = lists.AddNew(x.fields, f)
	}
}

// addForeignKey adds one column of a foreign key. The row has the key's id, the column, and the parent's
// schema, table and column.
func (t *table) addForeignKey(row []string) {
	if len(t.foreign) == 0 || t.foreign[len(t.foreign)-1].id != row[0] {
		t.foreign = append(t.foreign, &foreignKey{id: row[0], parentSchema: row[2], parentName: row[3]})
	}
	k := t.foreign[len(t.foreign)-1]
	k.fields = append(k.fields, t.field(row[1]))
	k.parentNames = append(k.parentNames, row[4])
}

// identifies tells that no two rows share its values, and that those can be keys in Neo4j.
func (x *index) identifies() bool { return x.unique && !x.partial && x.unsupported == "" }

// key gives the primary key, or else a unique one, or nil. It has no nulls.
func (t *table) key() (key []*field) {
	for _, x := range t.indexes {
		if !hasNulls(x.fields) && (x.primary || key == nil && x.identifies()) {
			key = x.fields
		}
	}
	return key
}

func hasNulls(fields []*field) bool {
	return slices.ContainsFunc(fields, func(f *field) bool { return !f.notNull })
}

func sameSet(a, b []*field) bool { return len(a) == len(b) && len(lists.Without(a, b...)) == 0 }

func names(fields []*field) (all []string) {
	for _, f := range fields {
		all = append(all, f.name)
	}
	return all
}

// columns gives the names that the fields have in a frame.
func columns(fields []*field) (all []string) {
	for _, f := range fields {
		all = append(all, column.Escape(f.name))
	}
	return all
}

// detail is a query for one aspect of all a schema's tables. The first cell of a row names a table, and add takes the
// others.
type detail struct {
	sql string
	add func(t *table, row []string)
}

// readCatalog makes a table of each row of a query, and fills in the details.
func readCatalog(
	ctx context.Context, c conn, schema, sql string, newTable func(row []string) *table, details ...detail,
) ([]*table, error) {
	rows, err := queryText(ctx, c, sql, schema)
	if err != nil {
		return nil, err
	}
	tables := value.MapList(rows, newTable)
	byName := map[string]*table{}
	for _, t := range tables {
		byName[t.name] = t
	}
	for _, d := range details {
		rows, failure := queryText(ctx, c, d.sql, schema)
		err = errors.Join(err, failure)
		for _, row := range rows {
			if t := byName[row[0]]; t != nil {
				d.add(t, row[1:])
			}
		}
	}
	return tables, err
}

// load reads a schema's catalog once. The caller holds the lock.
func (s *source) load(ctx context.Context, schema string) (tables []*table, err error) {
	if tables, known := s.schemas[schema]; known || !slices.Contains(s.all, schema) {
		return tables, nil
	}
	err = s.withConn(ctx, func(ctx context.Context, c conn) error {
		tables, err = s.tables(ctx, c, schema)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	slices.SortFunc(tables, func(a, b *table) int { return strings.Compare(a.name, b.name) })
	for _, t := range tables {
		t.schema, t.relation = schema, t.name
		if schema != s.home {
			t.relation = schema + "." + t.name
		}
		// Hidden from this user.
		t.foreign = slices.DeleteFunc(t.foreign, func(k *foreignKey) bool { return slices.Contains(k.fields, nil) })
		slices.SortStableFunc(t.foreign, func(a, b *foreignKey) int {
			return slices.Index(t.fields, a.fields[0]) - slices.Index(t.fields, b.fields[0])
		})
	}
	s.schemas[schema] = tables
	return tables, nil
}

// link finds the parents of a table's foreign keys. The caller holds the lock.
func (s *source) link(ctx context.Context, t *table) error {
	taken := map[string]int{}
	for _, k := range t.foreign {
		if k.linked {
			continue
		}
		tables, err := s.load(ctx, k.parentSchema)
		if err != nil {
			return err
		}
		k.link(named(tables, k.parentName, func(t *table) string { return t.name }))
		if k.parent == nil ||
			slices.EqualFunc(k.fields, k.targets, func(a, b *field) bool { return a.spelledLike(b.sqlType) }) {
			continue
		}
		for _, f := range k.fields {
			name := column.TargetPrefix + f.name
			taken[name]++
			if taken[name] > 1 {
				name += fmt.Sprint(".", taken[name])
			}
			k.lookUps = append(k.lookUps, "<"+name+">")
		}
	}
	return nil
}

func (k *foreignKey) link(parent *table) {
	k.linked = true
	if parent == nil {
		return
	}
	var targets []*field
	if at := slices.IndexFunc(parent.indexes, func(x *index) bool { return x.primary }); at >= 0 &&
		k.parentNames[0] == "" {
		targets = parent.indexes[at].fields
	} else {
		for _, name := range k.parentNames {
			targets = append(targets, parent.field(name))
		}
	}
	ordered := parent.key()
	for _, x := range parent.indexes {
		if !sameSet(ordered, targets) && x.identifies() {
			ordered = x.fields
		}
	}
	if len(targets) != len(k.fields) || !sameSet(ordered, targets) {
		return
	}
	own := slices.Clone(k.fields)
	for i, target := range ordered {
		k.fields[i] = own[slices.Index(targets, target)]
	}
	k.parent, k.targets = parent, ordered
}

// candidates gives the tables of a whole copy, and of any other schema that one of the names starts with.
func (s *source) candidates(ctx context.Context, whole []string, names ...string) (all []*table, _ error) {
	for _, schema := range s.all {
		inSchema := func(name string) bool {
			first, _, dotted := strings.Cut(name, ".")
			return strings.HasPrefix(strings.ToLower(name), strings.ToLower(schema)+".") ||
				dotted && matches(first, schema)
		}
		if !slices.Contains(whole, schema) && !slices.ContainsFunc(names, inSchema) {
			continue
		}
		tables, err := s.load(ctx, schema)
		if err != nil {
			return nil, err
		}
		all = append(all, tables...)
	}
	return all, nil
}

func matches(glob, name string) bool {
	ok, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // a faulty one matches nothing
	return ok
}

func (t *table) qualified() string { return t.schema + "." + t.name }

func pick(tables []*table, name string) *table {
	if t := named(tables, name, func(t *table) string { return t.relation }); t != nil {
		return t
	}
	return named(tables, name, (*table).qualified)
}

func errNoTable(name string, tables []*table) error {
	var have []string
	for _, t := range tables {
		have = append(have, t.relation)
	}
	if len(have) == 0 {
		return fmt.Errorf("there is no table %q, nor any other that this user can see", name)
	}
	return fmt.Errorf("there is no table %q: the tables are %s", name, value.List(have))
}

// find gives a table by its name in a pipeline.
func (s *source) find(ctx context.Context, relation string) (*table, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tables, err := s.candidates(ctx, []string{s.home}, relation)
	if err != nil {
		return nil, err
	}
	t := pick(tables, relation)
	if t == nil {
		return nil, errNoTable(relation, tables)
	}
	return t, s.link(ctx, t)
}
