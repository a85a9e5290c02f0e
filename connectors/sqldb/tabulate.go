package sqldb

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file sorts a graph into tables, and spells their rows, with no database.

const (
	unlabelledTable = "unlabelled"
	rowsInMemory    = 16 << 20
	keysInMemory    = 32 << 20
	rowChunk        = 64 << 10
)

// tabulation is a graph as tables.
type tabulation struct {
	*form
	job   *graph.Job
	graph *offline.Graph
	// tables has those of nodes first. The lines of each are in the bucket of its number.
	tables []*draft
	lines  *spill.Buckets

	names       *identifiers
	constraints []schema.Constraint
	sets        map[string]*labelSet
	// spans has the parts of nodes, in the order of their ids.
	spans []*span
	// keys gives, by a node's id, the number of its table and the cells of its key.
	keys *spill.Index

	// These are reused from row to row.
	lastSet *labelSet
	values  []any
	line    []byte
	ids     [2][]byte
}

// labelSet is the nodes that have the same labels.
type labelSet struct {
	survey
	labels []string
	table  *draft
	// others is the cell of the labels beside the table's own.
	others any
}

// span is the ids of a part's nodes.
type span struct {
	last int64
	sets map[*labelSet]bool
	// table is set if they are all in one.
	table *draft
}

func newTabulation(f *form, job *graph.Job, g *offline.Graph) *tabulation {
	return &tabulation{
		form: f, job: job, graph: g, lines: spill.NewBuckets(job.WorkDir, rowsInMemory, rowChunk),
		names: f.tableNames(), constraints: rankConstraints(job, g.Constraints), sets: map[string]*labelSet{},
	}
}

func (t *tabulation) close() {
	_ = t.lines.Close() // it is scratch
	if t.keys != nil {
		_ = t.keys.Close()
	}
}

func (t *tabulation) run(ctx context.Context) error {
	t.job.Progress(graph.Progress{Step: "making rows"})
	if err := t.designNodes(ctx); err != nil {
		return err
	}
	byType := map[string]*draft{}
	var both errgroup.Group
	both.Go(func() error { return t.spellNodes(ctx) })
	if slices.ContainsFunc(t.spans, func(s *span) bool { return s.table == nil }) { // the survey then needs the keys
		if err := both.Wait(); err != nil {
			return err
		}
	}
	both.Go(func() error { return t.surveyRelationships(ctx, byType) })
	if err := both.Wait(); err != nil {
		return err
	} else if err := t.addTables(byType); err != nil {
		return err
	}
	return t.spellRelationships(ctx, byType)
}

func (t *tabulation) parts(nodes bool) []offline.Part {
	return lists.Keep(t.graph.Parts, func(p offline.Part) bool { return p.Nodes == nodes })
}

func (t *tabulation) each(ctx context.Context, nodes bool, fn func(*offline.Entity) error) error {
	for _, part := range t.parts(nodes) {
		if err := part.Each(ctx, fn); err != nil {
			return err
		}
	}
	return nil
}

func (t *tabulation) setOf(node *offline.Entity) *labelSet {
	slices.Sort(node.Tokens)
	if t.lastSet == nil || !slices.Equal(t.lastSet.labels, node.Tokens) {
		name := fmt.Sprintf("%q", node.Tokens)
		if t.sets[name] == nil {
			t.sets[name] = &labelSet{labels: slices.Clone(node.Tokens)}
		}
		t.lastSet = t.sets[name]
	}
	return t.lastSet
}

func (t *tabulation) designNodes(ctx context.Context) error {
	for _, part := range t.parts(true) {
		own := &span{sets: map[*labelSet]bool{}}
		err := part.Each(ctx, func(node *offline.Entity) error {
			set := t.setOf(node)
			set.add(t.form, node)
			own.sets[set] = true
			own.last = max(own.last, node.ID)
			return nil
		})
		if err != nil {
			return err
		} else if own.last > 0 {
			t.spans = append(t.spans, own)
		}
	}
	byLabel := t.groupSets()
	for _, own := range t.spans {
		tables := map[*draft]bool{}
		for set := range own.sets {
			tables[set.table] = true
			own.table = set.table
		}
		if len(tables) > 1 {
			own.table = nil
		}
	}
	return t.addTables(byLabel)
}

// groupSets puts each set of labels in the table of its main one.
func (t *tabulation) groupSets() map[string]*draft {
	order := t.labelOrder()
	byLabel := map[string]*draft{}
	for _, set := range t.sets {
		main := ""
		if len(set.labels) > 0 {
			main = slices.MinFunc(set.labels, order)
		}
		if byLabel[main] == nil {
			byLabel[main] = &draft{graphTable: &graphTable{Label: main}, common: set.labels}
		}
		d := byLabel[main]
		d.absorb(&set.survey)
		d.common = lists.Keep(d.common, func(label string) bool { return slices.Contains(set.labels, label) })
		set.table = d
		if others := lists.Without(set.labels, main); len(others) > 0 {
			d.others = lists.AddNew(d.others, others...)
			set.others = value.Text(value.Strings(others))
		}
	}
	return byLabel
}

// labelOrder puts a label with a key first, and then the more frequent. One that is only ever added to others, and
// that every node has, comes last: it would make one table of the whole graph.
func (t *tabulation) labelOrder() func(a, b string) int {
	var all int64
	counts, alone, keyed := map[string]int64{}, map[string]bool{}, map[string]int{}
	for _, set := range t.sets {
		all += set.rows
		for _, label := range set.labels {
			counts[label] += set.rows
			alone[label] = alone[label] || len(set.labels) == 1
		}
	}
	for _, c := range t.constraints {
		keyed[c.Label] = 1
	}
	rank := func(label string) int {
		if counts[label] == all && !alone[label] {
			return 2 - keyed[label]
		}
		return -keyed[label]
	}
	return func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	}
}

// addTables names and designs the tables of some labels or types.
func (t *tabulation) addTables(byToken map[string]*draft) error {
	tokens := lists.SortedKeys(byToken)
	wishes := value.MapList(tokens, func(token string) string { return cmp.Or(token, unlabelledTable) })
	if len(tokens) > 0 && tokens[0] == "" { // a label of that name comes first
		tokens = append(tokens[1:], "")
		wishes = append(wishes[1:], unlabelledTable)
	}
	for i, name := range t.names.takeAll(wishes) {
		d := byToken[tokens[i]]
		d.Name, d.number = name, len(t.tables)
		t.tables = append(t.tables, d)
		if name != wishes[i] {
			t.job.Warn(fmt.Sprintf("the %s is table %q, since %s cannot have its name there", d, name, t.product))
		}
		if err := d.design(t.form, t.constraints, t.job.Warn); err != nil {
			return err
		}
	}
	return nil
}

// fill gives the values of an entity's columns, but for its labels and its ends.
func (t *tabulation) fill(d *draft, e *offline.Entity) []any {
	t.values = slices.Grow(t.values[:0], len(d.Columns))[:len(d.Columns)]
	clear(t.values)
	for _, p := range e.Properties {
		at := d.places[p.Name]
		c := d.Columns[at]
		t.values[at] = p.Value
		if c.Exact == "" {
			continue
		}
		if t.values[at] = t.fit(c, p.Value); !value.Same(t.values[at], p.Value) {
			t.values[d.exactPlaces[at]] = value.Tagged(p.Value)
		}
	}
	return t.values
}

// appendCells ends each with a tab.
func (t *tabulation) appendCells(b []byte, values []any) []byte {
	for _, v := range values {
		b = append(t.appendCell(b, v), '\t')
	}
	return b
}

// start begins a line with the cells of the key.
func (t *tabulation) start(d *draft, e *offline.Entity, values []any) []byte {
	if d.numbered {
		return append(strconv.AppendInt(t.line[:0], e.ID, 10), '\t')
	}
	return t.appendCells(t.line[:0], values[:len(d.Key)])
}

func (t *tabulation) finish(dealer *spill.Dealer, d *draft, line []byte) error {
	line[len(line)-1] = '\n'
	dealer.Add(d.number, line)
	t.line = line
	return dealer.Err()
}

func (t *tabulation) spellNodes(ctx context.Context) error {
	dealer := t.lines.Dealer()
	keys := spill.NewSorter(t.job.WorkDir, keysInMemory)
	defer func() { _ = keys.Close() }()
	var id, key []byte
	err := t.each(ctx, true, func(node *offline.Entity) error {
		set := t.setOf(node)
		d := set.table
		values := t.fill(d, node)
		if set.others != nil {
			values[len(d.Key)] = set.others
		}
		line := t.start(d, node, values)
		id = spill.AppendInt(id[:0], node.ID)
		key = append(binary.AppendUvarint(key[:0], uint64(d.number)), line...)
		return cmp.Or(keys.Add(id, key), t.finish(dealer, d, t.appendCells(line, values[len(d.Key):])))
	})
	if err = cmp.Or(err, dealer.Flush()); err != nil {
		return err
	}
	sorted, err := keys.Sorted()
	if err == nil {
		t.keys, err = spill.NewIndex(t.job.WorkDir, 2*keysInMemory, sorted)
	}
	return err
}

// findEnds calls found for the source and then for the target, with the node's table and the cells of its key.
func (t *tabulation) findEnds(r *offline.Entity, found func(side int, in *draft, key []byte)) error {
	for side, id := range r.Ends {
		t.ids[side] = spill.AppendInt(t.ids[side][:0], id)
	}
	return t.keys.Find(t.ids[:], func(side int, data []byte) {
		number, size := binary.Uvarint(data)
		found(side, t.tables[number], data[size:])
	})
}

// noteEnds spares the look-up where an id tells the table.
func (t *tabulation) noteEnds(d *draft, r *offline.Entity) error {
	for side, id := range r.Ends {
		own := t.spans[sort.Search(len(t.spans), func(i int) bool { return t.spans[i].last >= id })]
		if own.table == nil {
			return t.findEnds(r, func(side int, in *draft, _ []byte) { d.ends[side] = lists.AddNew(d.ends[side], in) })
		}
		d.ends[side] = lists.AddNew(d.ends[side], own.table)
	}
	return nil
}

func (t *tabulation) surveyRelationships(ctx context.Context, byType map[string]*draft) error {
	return t.each(ctx, false, func(r *offline.Entity) error {
		d := byType[r.Tokens[0]]
		if d == nil {
			d = &draft{graphTable: &graphTable{Type: r.Tokens[0]}}
			byType[d.Type] = d
		}
		d.add(t.form, r)
		return t.noteEnds(d, r)
	})
}

func (t *tabulation) spellRelationships(ctx context.Context, byType map[string]*draft) error {
	dealer := t.lines.Dealer()
	err := t.each(ctx, false, func(r *offline.Entity) error {
		d := byType[r.Tokens[0]]
		values := t.fill(d, r)
		line := t.start(d, r, values)
		next := len(d.Key)
		err := t.findEnds(r, func(side int, in *draft, key []byte) {
			at := d.endPlaces[side][in]
			line = append(t.appendCells(line, values[next:at]), key...)
			next = at + len(in.Key)
		})
		return cmp.Or(err, t.finish(dealer, d, t.appendCells(line, values[next:])))
	})
	return cmp.Or(err, dealer.Flush())
}

// manifest keeps every constraint and index, also those that SQL lacks, for the way back to a graph.
func (t *tabulation) manifest() (manifest, error) {
	rules := graph.Mapping{Constraints: slices.Clone(t.job.Constraints), Indexes: t.graph.Indexes}
	for _, c := range t.graph.Constraints {
		if !slices.ContainsFunc(rules.Constraints, func(own schema.Constraint) bool { return sameKey(own, c) }) {
			rules.Constraints = append(rules.Constraints, c)
		}
	}
	text, err := document.Encode(rules, false)
	return manifest{Version: manifestVersion, Tables: t.graphTables(), Rules: string(text)}, err
}

func (t *tabulation) graphTables() []*graphTable {
	return value.MapList(t.tables, func(d *draft) *graphTable { return d.graphTable })
}
