package sqldb

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/schema"
)

// This file reads the tables that a target has written as the graph that they came from. It goes by the rows and
// the columns that are there now, so a comparison sees whatever has been changed in SQL.

// AsTarget is as in cluster.Shared.
func (s *source) AsTarget() { s.onlyWritten = true }

// loadManifest leaves out the tables that have been dropped. The caller holds the lock.
func (s *source) loadManifest(ctx context.Context) (*manifest, error) {
	if s.written != nil {
		return s.written, nil
	}
	tables, err := s.load(ctx, s.home)
	var written manifest
	if slices.ContainsFunc(tables, func(t *table) bool { return t.name == ownTable }) {
		err = s.withConn(ctx, func(ctx context.Context, c conn) (err error) {
			written, _, err = s.readEntries(ctx, c, s.home)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, t := range tables {
		present[t.name] = true
	}
	written.Tables = lists.Keep(written.Tables, func(t *graphTable) bool {
		if !present[t.Name] && s.form == mySQLForm { // some servers keep all names in lower case
			t.Name = strings.ToLower(t.Name)
		}
		return present[t.Name]
	})
	s.written = &written
	return s.written, nil
}

// describeWritten adds a table for each set of labels and each type, and gives their properties.
func (s *source) describeWritten(ctx context.Context, layout *graph.Layout) (properties []string, _ error) {
	var rules graph.Mapping
	if _, faults, fatal := document.Decode([]byte(s.written.Rules), &rules, nil); len(faults) > 0 || fatal != nil {
		return nil, errDamaged
	}
	layout.Constraints = append(layout.Constraints, rules.Constraints...)
	layout.Indexes = append(layout.Indexes, rules.Indexes...)
	taken := naming.Set{}
	for name := range layout.Tables {
		taken[name] = true
	}
	for _, t := range s.written.Tables {
		properties = append(properties, value.MapList(t.Columns, func(c *graphColumn) string { return c.Property })...)
		if t.Type == "" {
			if err := s.describeNodes(ctx, layout, t, taken); err != nil {
				return nil, err
			}
			continue
		}
		name := taken.First(t.Name)
		layout.Tables[name] = graph.Table{Relationships: t.Type, Bare: true}
		layout.Relationships = append(layout.Relationships, graph.Relationships{
			Table: name, RelationshipMapping: schema.RelationshipMapping{
				Type: t.Type, Mode: schema.Create,
				Source: schema.Endpoint{Ref: column.SourceID}, Target: schema.Endpoint{Ref: column.TargetID},
			},
		})
	}
	return properties, nil
}

func (s *source) describeNodes(ctx context.Context, layout *graph.Layout, t *graphTable, taken naming.Set) error {
	main := append([]string{}, lists.Without([]string{t.Label}, "")...)
	cells := [][]string{{""}}
	others := "COALESCE(" + s.quote(t.Labels) + ", '')"
	if t.Labels != "" {
		var err error
		cells, err = s.ask(ctx, "SELECT DISTINCT "+others+" FROM "+s.from(&table{schema: s.home, name: t.Name}))
		if err != nil {
			return fmt.Errorf("read table %q: %w", t.Name, err)
		}
	}
	for _, cell := range lists.Sorted(slices.Concat(cells...)) {
		var labels []string
		if cell != "" && json.Unmarshal([]byte(cell), &labels) != nil {
			return fmt.Errorf(`column %q of table %q has %s, and not a list of labels such as ["Actor"]`,
				t.Labels, t.Name, value.Brief(cell))
		}
		spec := graph.Table{Nodes: main, Bare: true}
		if t.Labels != "" {
			spec.Where, spec.Params = others+" = @labels", map[string]any{"labels": cell}
		}
		name := taken.First(strings.Join(append([]string{t.Name}, labels...), "+"))
		layout.Tables[name] = spec
		layout.Nodes = append(layout.Nodes, graph.Nodes{Table: name, NodeMapping: schema.NodeMapping{
			Labels: lists.AddNew(slices.Clone(main), labels...), Ref: column.ID, Mode: schema.Create,
		}})
	}
	return nil
}

// asRelation finds the table that holds some nodes or relationships. It gives any other as it is.
func (s *source) asRelation(ctx context.Context, spec graph.Table) (graph.Table, *graphTable, error) {
	if !spec.Bare || spec.Relation+spec.Query != "" {
		return spec, nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	written, err := s.loadManifest(ctx)
	if err != nil {
		return spec, nil, err
	}
	for _, t := range written.Tables {
		if t.Type == spec.Relationships && t.Label == cmp.Or(spec.Nodes...) && len(spec.Nodes) <= 1 {
			return graph.Table{Relation: t.Name, Where: spec.Where, Params: spec.Params}, t, nil
		}
	}
	return spec, nil, fmt.Errorf("no table that a copy has written here holds %s: run plan to see those that do",
		value.List(lists.Without(append([]string{spec.Relationships}, spec.Nodes...), "")))
}

// restorer makes the columns of a graph's table from the values of a row.
type restorer struct {
	*form
	table *graphTable
	// places has each column that is there.
	places  map[string]int
	names   []string
	getters []func(row []any) any
}

func (r *restorer) add(name string, get func(row []any) any) {
	r.names = append(r.names, name)
	r.getters = append(r.getters, get)
}

// cell gives a null for a column that has been dropped.
func (r *restorer) cell(name string) func(row []any) any {
	at, there := r.places[name]
	if !there {
		return func([]any) any { return nil }
	}
	return func(row []any) any { return row[at] }
}

// ref spells the key of a node in some table, or gives nil.
func (r *restorer) ref(table string, columns []string) (func(row []any) any, error) {
	for _, name := range columns {
		if _, there := r.places[name]; !there {
			return nil, fmt.Errorf("table %q has lost the column %q, which links the graph: put it back, "+
				"or read the tables as ordinary ones with %s", r.table.Name, name, diag.Tables.Set("*"))
		}
	}
	cells := value.MapList(columns, r.cell)
	prefix := r.fold(table) + " "
	return func(row []any) any {
		key := value.MapList(cells, func(get func([]any) any) any { return get(row) })
		if slices.ContainsFunc(key, func(part any) bool { return part == nil }) {
			return nil
		}
		return prefix + value.Text(key)
	}, nil
}

func (r *restorer) addRefs() error {
	if r.table.Type == "" {
		get, err := r.ref(r.table.Name, r.table.Key)
		r.add(column.ID, get)
		return err
	}
	for side, name := range [...]string{column.SourceID, column.TargetID} {
		var refs []func(row []any) any
		for _, end := range r.table.Ends[side] {
			get, err := r.ref(end.Table, end.Columns)
			if err != nil {
				return err
			}
			refs = append(refs, get)
		}
		r.add(name, func(row []any) (found any) {
			for _, get := range refs {
				if ref := get(row); ref != nil && found != nil {
					return nil // a row with two sources or targets is a bad one
				} else if ref != nil {
					found = ref
				}
			}
			return found
		})
	}
	return nil
}

// addProperties takes a column that has been added in SQL for a property too.
func (r *restorer) addProperties(fields []*field) {
	nameOf := column.Escape
	if r.table.Type != "" {
		nameOf = func(property string) string { return column.RelPrefix + property }
	}
	for _, c := range r.table.Columns {
		if c.Property != "" {
			stored, companion := r.cell(c.Name), r.cell(c.Exact)
			r.add(nameOf(c.Property), func(row []any) any { return r.restore(c, stored(row), companion(row)) })
		}
	}
	for _, f := range fields {
		if r.table.place(f.name) < 0 {
			name := nameOf(f.name)
			for slices.Contains(r.names, name) {
				name += "_"
			}
			r.add(name, r.cell(f.name))
		}
	}
}

// readWritten takes a plan that reads all the table's columns.
func (s *source) readWritten(
	ctx context.Context, spec graph.Table, t *graphTable, plan *readPlan,
) (*frame.Stream, error) {
	r := &restorer{form: s.form, table: t, places: map[string]int{}}
	for i, f := range plan.table.fields {
		r.places[f.name] = i
	}
	if err := r.addRefs(); err != nil {
		return nil, err
	}
	r.addProperties(plan.table.fields)
	rows, err := infer.Table{
		Exact: true, WorkDir: s.WorkDir,
		Describe: func(tally column.Tally, _ int64) (names, warnings []string, _ error) {
			for _, name := range r.names {
				tally.Column(name)
			}
			return r.names, plan.table.warnings, nil
		},
		Chunks: func(ctx context.Context, emit func(column.Chunk) error) error {
			return s.withConn(ctx, func(ctx context.Context, c conn) error { return r.chunks(ctx, c, plan, emit) })
		},
	}.Stream(ctx)
	if err != nil || len(spec.Cast) == 0 {
		return rows, err
	}
	return rows.Cast(spec.Cast)
}

func (r *restorer) chunks(ctx context.Context, c conn, plan *readPlan, emit func(column.Chunk) error) error {
	row := make([]any, len(plan.outputs))
	columns := make([][]any, len(r.names))
	var rows, bytes int
	flush := func() error {
		chunk := column.NewChunk(r.names, columns, rows)
		clear(columns)
		rows, bytes = 0, 0
		return emit(chunk)
	}
	_, err := c.query(ctx, plan.sql, plan.args, func(cells []any) error {
		for i, o := range plan.outputs {
			row[i], _ = o.value(cells) // only a cast can fail
		}
		for i, get := range r.getters {
			v := get(row)
			columns[i] = append(columns[i], v)
			bytes += value.Size(v)
		}
		if rows++; rows < batchRows && bytes < batchBytes {
			return nil
		}
		return flush()
	})
	if err != nil || rows == 0 {
		return err
	}
	return flush()
}
