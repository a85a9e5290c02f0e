package folder

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
)

// This file adds the keys of the ends to the tables of relationships that have only their refs.

var sidePrefixes = [2]string{column.SourcePrefix, column.TargetPrefix}

// endKey gives the properties by which people know the nodes with these labels: those that the job names for
// that, or else their own key, or else that of a rule.
func endKey(job *graph.Job, labels, own []string, rules []schema.Constraint) []string {
	for _, label := range labels {
		if key, named := job.Export.EndKeys[label]; named {
			return lists.AddNew(nil, key...)
		}
	}
	if len(own) > 0 {
		return own
	}
	for _, label := range labels {
		for _, c := range keys.Ranked(slices.Concat(rules, job.Keys)) {
			if c.Unique() && c.Label == label {
				return c.Properties
			}
		}
	}
	return nil
}

// checkEndKeys refuses a misspelt name. It takes the properties that each label has.
func checkEndKeys(job *graph.Job, properties map[string][]string) error {
	for _, label := range lists.SortedKeys(job.Export.EndKeys) {
		has, known := properties[label]
		if !known {
			return errNoLabel("an end key", label, lists.SortedKeys(properties))
		}
		for _, name := range lists.Without(job.Export.EndKeys[label], has...) {
			return fmt.Errorf("%w: the end key of %s names the property %q, but those nodes have only: %s",
				graph.ErrRefused, value.Printable(label), name, value.List(lists.Sorted(has)))
		}
	}
	return nil
}

func errNoLabel(what, label string, labels []string) error {
	return fmt.Errorf("%w: %s names the label %q, but the nodes have only: %s", graph.ErrRefused, what, label,
		value.List(labels))
}

// keyedNodes is an entry of nodes that have both a ref and a key.
type keyedNodes struct {
	table, ref          string
	properties, columns []string
	types               column.Tally
}

// endsOf is a table of relationships whose ends may be such nodes.
type endsOf struct {
	table string
	// refs is empty at an end that has its key in the table already.
	refs [2]string
	// ends counts two for each row, and met tells which entries of nodes each side has.
	ends  int
	met   [2][]bool
	cards *io.SectionReader
}

// endKeys is the join of one export.
type endKeys struct {
	job    *graph.Job
	nodes  []*keyedNodes
	tables []*endsOf
	deck   *deck
}

// planEndKeys reads no row.
func planEndKeys(ctx context.Context, job *graph.Job) (*endKeys, error) {
	k := &endKeys{job: job, deck: newDeck(job.WorkDir)}
	named := lists.SortedKeys(job.Export.EndKeys)
	properties := map[string][]string{}
	var keepOwn []string
	for _, n := range job.Nodes {
		var own []string
		for _, part := range n.Key {
			own = append(own, cmp.Or(part.Property, column.Unescape(part.Column)))
		}
		key := endKey(job, n.Labels, own, job.Constraints)
		if len(named) == 0 && (n.Ref == "" || len(key) == 0) {
			continue
		}
		columns, err := propertyColumns(ctx, job, n)
		if err != nil {
			return nil, err
		}
		for _, label := range n.Labels {
			properties[label] = lists.AddNew(properties[label], lists.SortedKeys(columns)...)
		}
		key = lists.Keep(key, func(name string) bool { return columns[name] != "" })
		if n.Ref != "" && len(key) > 0 {
			k.nodes = append(k.nodes, &keyedNodes{
				table: n.Table, ref: n.Ref, properties: key, types: column.Tally{},
				columns: value.MapList(key, func(name string) string { return columns[name] }),
			})
		} else if n.Ref == "" && !slices.Equal(key, own) && lists.Overlap(n.Labels, named) {
			keepOwn = append(keepOwn, n.Table)
		}
	}
	uses := countUses(&job.Mapping)
	for _, r := range job.Relationships {
		// Another entry would take the new columns for properties.
		if len(k.nodes) > 0 && r.Source.Ref+r.Target.Ref != "" && uses[r.Table] == 1 {
			k.tables = append(k.tables, &endsOf{table: r.Table, refs: [2]string{r.Source.Ref, r.Target.Ref}})
		}
	}
	err := checkEndKeys(job, properties)
	if err == nil && len(keepOwn) > 0 {
		job.Warn(fmt.Sprintf("relationships keep the columns by which they find the nodes of %s: "+
			"only an export with dense ids can give them another end key", value.List(keepOwn)))
	}
	return k, err
}

func countUses(m *graph.Mapping) map[string]int {
	uses := map[string]int{}
	for _, s := range m.Steps() {
		uses[s.Table]++
	}
	return uses
}

// propertyColumns gives the column of each property of an entry.
func propertyColumns(ctx context.Context, job *graph.Job, n graph.Nodes) (map[string]string, error) {
	rows, err := job.Open(ctx, n.Table)
	if err != nil {
		return nil, err
	}
	columns := map[string]string{}
	for _, c := range rows.Columns() {
		chosen := n.Columns == nil || slices.Contains(n.Columns, c.Name)
		if chosen && !column.Reserved(c.Name) && !slices.Contains(n.Exclude, c.Name) {
			columns[column.Unescape(c.Name)] = c.Name
		}
	}
	for _, part := range n.Key {
		if name := cmp.Or(part.Column, column.Escape(part.Property)); rows.ArrowSchema().HasField(name) {
			columns[cmp.Or(part.Property, column.Unescape(name))] = name
		}
	}
	for property, name := range n.Properties {
		columns[property] = name
	}
	return columns, rows.Close()
}

// of gives nil for a table that gets no keys.
func (k *endKeys) of(table string) *endsOf {
	if at := slices.IndexFunc(k.tables, func(t *endsOf) bool { return t.table == table }); at >= 0 {
		return k.tables[at]
	}
	return nil
}

// eachRow gives some cells of each row of a table. The cell for an empty name is null.
func eachRow(ctx context.Context, job *graph.Job, table string, names []string, fn func(cells []any) error) error {
	rows, err := job.Open(ctx, table)
	if err == nil {
		rows, err = rows.Select(lists.AddNew(nil, lists.Without(names, "")...)...)
	}
	if err != nil {
		return err
	}
	cells := make([]any, len(names))
	return rows.Each(func(f *frame.Frame) error {
		record := f.Records()[0]
		getters := value.MapList(names, func(name string) column.Getter {
			if name == "" {
				return func(int) any { return nil }
			}
			return column.Exact(record, record.Schema().FieldIndices(name)[0])
		})
		for row := range int(record.NumRows()) {
			for i, get := range getters {
				cells[i] = get(row)
			}
			if err := fn(cells); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

// fill gives each node a card with the number of its entry, and its key.
func (k *endKeys) fill(ctx context.Context, nodes *directory) error {
	var card []byte
	for number, n := range k.nodes {
		types := value.MapList(n.properties, n.types.Column)
		err := eachRow(ctx, k.job, n.table, append([]string{n.ref}, n.columns...), func(cells []any) error {
			card = binary.AppendUvarint(card[:0], uint64(number))
			for i, v := range cells[1:] {
				if value.Check(v) != nil { // no import takes that row
					v = nil
				}
				types[i].Add(v)
				card = value.Append(card, v)
			}
			return nodes.add(cells[0], card)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// find looks up the ends of all tables at once, so that the nodes are gone through only once.
func (k *endKeys) find(ctx context.Context) error {
	nodes := newDirectory(k.job.WorkDir, directoryBytes)
	defer nodes.close()
	if err := k.fill(ctx, nodes); err != nil {
		return err
	}
	refs := func(ask func(ref any) error) error {
		for _, t := range k.tables {
			t.met = [2][]bool{make([]bool, len(k.nodes)), make([]bool, len(k.nodes))}
			err := eachRow(ctx, k.job, t.table, t.refs[:], func(cells []any) error {
				t.ends += 2
				return cmp.Or(ask(cells[0]), ask(cells[1]))
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	sizes := make([]int64, len(k.tables))
	var table, answered int
	err := nodes.lookUp(ctx, refs, func(card []byte) error {
		for answered == k.tables[table].ends {
			table++
			answered = 0
		}
		if len(card) > 0 {
			entry, _ := binary.Uvarint(card)
			k.tables[table].met[answered%2][entry] = true
		}
		answered++
		before := k.deck.Size()
		err := k.deck.add(card)
		sizes[table] += k.deck.Size() - before
		return err
	})
	var start int64
	for i := 0; i < len(k.tables) && err == nil; i++ {
		k.tables[i].cards, err = k.deck.Section(start, sizes[i])
		start += sizes[i]
	}
	return err
}

// keyColumn is a new column of one side.
type keyColumn struct {
	*column.Builder
	// places tells where its value is in the cards of each entry of nodes, or is -1.
	places []int
}

// columns gives one side a column for each property of the keys that it has met, unless the table has that name.
func (k *endKeys) columns(t *endsOf, side int, table *arrow.Schema) (fields []arrow.Field, columns []keyColumn) {
	types := column.Tally{}
	var properties []string
	for entry, n := range k.nodes {
		for _, name := range n.properties {
			if t.met[side][entry] && !table.HasField(sidePrefixes[side]+name) {
				properties = lists.AddNew(properties, name)
				types.Column(name).Merge(n.types[name])
			}
		}
	}
	for _, name := range properties {
		c := schema.Column{Name: sidePrefixes[side] + name, Type: types[name].Type()}
		fields = append(fields, c.ArrowField())
		columns = append(columns, keyColumn{
			Builder: column.NewBuilder(c.Type),
			places:  value.MapList(k.nodes, func(n *keyedNodes) int { return slices.Index(n.properties, name) }),
		})
	}
	return fields, columns
}

// extend puts the keys after the refs, and names the new columns.
func (k *endKeys) extend(t *endsOf, rows *frame.Stream) (_ *frame.Stream, added []string, _ error) {
	table := rows.ArrowSchema()
	sourceFields, sources := k.columns(t, 0, table)
	targetFields, targets := k.columns(t, 1, table)
	fields := slices.Concat(sourceFields, targetFields)
	names := column.Names(table)
	at := max(slices.Index(names, t.refs[0]), slices.Index(names, t.refs[1])) + 1
	metadata := table.Metadata()
	extended := streaming.Producer(rows)
	extended.Schema = arrow.NewSchema(slices.Insert(table.Fields(), at, fields...), &metadata)
	next, nextCard := extended.Next, readCards(t.cards)
	extended.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		var key []any
		for end := range 2 * record.NumRows() {
			card, err := nextCard()
			if err != nil {
				return nil, errors.Join(err, rows.Close())
			}
			key = appendKey([2][]keyColumn{sources, targets}[end%2], card, key[:0])
		}
		arrays := value.MapList(slices.Concat(sources, targets), keyColumn.Array)
		arrays = slices.Insert(slices.Clone(record.Columns()), at, arrays...)
		return array.NewRecord(extended.Schema, arrays, record.NumRows()), nil
	}
	stream, err := frame.NewStream(extended)
	return stream, value.MapList(fields, func(f arrow.Field) string { return f.Name }), err
}

// appendKey adds a cell to each column. Key is scratch space.
func appendKey(columns []keyColumn, card value.Reader, key []any) []any {
	entry := -1
	if len(card) > 0 {
		entry = card.Count()
	}
	for len(card) > 0 {
		key = append(key, card.Next())
	}
	for _, c := range columns {
		if entry < 0 || c.places[entry] < 0 {
			c.Append(nil)
		} else {
			c.Append(key[c.places[entry]])
		}
	}
	return key
}
