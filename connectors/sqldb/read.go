package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/schema"
)

// everyColumn, among the columns of a table, stands for all its own.
const everyColumn = "*"

// readPlan is the query for a piece, and the columns to make of its cells.
type readPlan struct {
	// table is nil for a user's query.
	table *table
	// sql gives the rows, and emptySQL only the columns.
	sql, emptySQL string
	args          []any
	outputs       []*output
}

// output is a column of the frame.
type output struct {
	name string
	*sqlType
	// at is its cell. A row's number has none.
	at   int
	cast *schema.Type
	// fallback is the column to take where the cell is null.
	fallback *output
	notes    []string
}

func (s *source) plan(ctx context.Context, spec graph.Table, low, high []any) (r *readPlan, err error) {
	switch {
	case spec.Query != "":
		r, err = s.planQuery(ctx, spec)
	case spec.Relation != "":
		r, err = s.planTable(ctx, spec, low, high)
	default:
		err = errors.New("a table from a SQL database is a relation or a query")
	}
	if err != nil {
		return nil, err
	}
	var have []string
	for _, o := range r.outputs {
		have = append(have, o.name)
	}
	casts, err := column.ParseCasts(spec.Cast, slices.Concat(have, spec.Exclude))
	for _, o := range r.outputs {
		if t, ok := casts[o.name]; ok {
			o.cast = &t
		}
		if o.name == spec.Watermark && o.isDecimal() && (o.cast == nil || o.cast.Kind == schema.KindString) {
			return nil, fmt.Errorf("the decimal column %q arrives as text, in which 10 is less than 9: "+
				"for a watermark, cast it to integer or float", spec.Watermark)
		}
	}
	return r, err
}

// selected gives the names to read, in order.
func selected(spec graph.Table, own, more []string) (chosen []string, _ error) {
	wanted := spec.Columns
	if len(wanted) == 0 {
		wanted = []string{everyColumn}
	}
	for _, name := range wanted {
		found := []string{name}
		if name == everyColumn {
			found = own
		} else if !slices.Contains(own, name) && !slices.Contains(more, name) {
			return nil, column.Missing(name, slices.Concat(own, more))
		}
		chosen = lists.AddNew(chosen, found...)
	}
	return lists.Without(chosen, spec.Exclude...), nil
}

func (s *source) planQuery(ctx context.Context, spec graph.Table) (*readPlan, error) {
	q := &statement{syntax: s.syntax}
	sql, err := q.expand(spec.Query, spec.Params)
	if err != nil {
		return nil, err
	}
	r := &readPlan{sql: sql, emptySQL: "SELECT * FROM (" + sql + ") AS q LIMIT 0", args: q.args}
	var fields []*field
	err = s.withConn(ctx, func(ctx context.Context, c conn) error {
		fields, err = c.query(ctx, r.emptySQL, r.args, nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the query must be one SELECT: %w", err)
	}
	own := columns(fields)
	var aliases []string
	for i, name := range own {
		aliases = append(aliases, fmt.Sprint("c", i))
		if slices.Index(own, name) < i {
			return nil, fmt.Errorf("the query has two columns called %q: rename one with AS", name)
		}
	}
	if s.dynamicTypes {
		r.sql = fmt.Sprintf("WITH %s(%s) AS (%s) SELECT %s%s FROM %[1]s", s.quote("<query>"),
			strings.Join(aliases, ", "), sql, s.asStored, strings.Join(aliases, ", "+s.asStored))
	}
	chosen, err := selected(spec, own, nil)
	for _, name := range chosen {
		at := slices.Index(own, name)
		r.outputs = append(r.outputs, &output{name: name, sqlType: &fields[at].sqlType, at: at})
	}
	return r, err
}

func (s *source) planTable(ctx context.Context, spec graph.Table, low, high []any) (*readPlan, error) {
	t, err := s.find(ctx, spec.Relation)
	if err != nil {
		return nil, err
	}
	own := columns(t.fields)
	more := []string{column.ID}
	for _, k := range t.foreign {
		more = append(more, k.lookUps...)
	}
	chosen, err := selected(spec, own, more)
	if err != nil {
		return nil, err
	}
	r := &readPlan{table: t}
	var cells []string
	cell := func(name string, f *field, sql string) *output {
		if f.selectAs != "" {
			sql = fmt.Sprintf(f.selectAs, sql)
		}
		cells = append(cells, s.asStored+sql)
		return &output{name: name, sqlType: &f.sqlType, at: len(cells) - 1}
	}
	refs := s.refs(t, t.fields)
	for _, name := range chosen {
		if at := slices.Index(own, name); at >= 0 {
			r.outputs = append(r.outputs, cell(name, t.fields[at], refs[at]))
		} else if name == column.ID {
			r.outputs = append(r.outputs, &output{name: name, sqlType: &textType, at: -1})
		}
		for _, k := range t.foreign {
			if i := slices.Index(k.lookUps, name); i >= 0 {
				o := cell(name, k.targets[i], s.lookUp(t, k, i))
				// A key that finds no parent is to be reported, and not taken for a null.
				o.fallback = cell(name, k.fields[i], s.refs(t, k.fields)[i])
				r.outputs = append(r.outputs, o)
			}
		}
	}
	if len(cells) == 0 {
		return nil, errors.New("no column is left to read")
	}
	q, err := s.filter(t, spec)
	if err != nil {
		return nil, err
	}
	key := s.refs(t, t.order())
	if max(len(low), len(high)) > len(key) {
		return nil, fmt.Errorf("the table's key has changed since it was cut into pieces: run again with %s",
			diag.Restart)
	}
	q.compare(key, ">", low)
	q.compare(key, "<=", high)
	r.sql = "SELECT " + strings.Join(cells, ", ") + " FROM " + s.from(t) + q.where()
	r.args = q.args
	r.emptySQL = r.sql + " LIMIT 0"
	if len(key) > 0 {
		r.sql += " ORDER BY " + strings.Join(key, ", ")
	}
	return r, nil
}

// lookUp spells one column of a foreign key as its parent has it, which the database finds by its own rules.
func (s *source) lookUp(t *table, k *foreignKey, part int) string {
	alias := &table{name: "<parent>"}
	theirs := s.refs(alias, k.targets)
	equal := s.refs(t, k.fields)
	for i, target := range k.targets {
		equal[i] = theirs[i] + " = " + s.asStored + equal[i] + target.compareAs
	}
	return fmt.Sprintf("(SELECT %s FROM %s AS %s WHERE %s LIMIT 1)", theirs[part], s.from(k.parent),
		s.quote(alias.name), strings.Join(equal, " AND "))
}

// filter gives the conditions of a table, whatever the piece.
func (s *source) filter(t *table, spec graph.Table) (*statement, error) {
	q := &statement{syntax: s.syntax}
	where, err := q.expand(spec.Where, spec.Params)
	if spec.Where != "" {
		q.conditions = append(q.conditions, where)
	}
	if spec.Since == nil || spec.Cast[spec.Since.Column] != "" {
		return q, err
	}
	// The pipeline drops the old rows anyway, so any doubt is settled by reading more.
	at := slices.Index(columns(t.fields), spec.Since.Column)
	if at >= 0 && t.fields[at].since != "" && value.KindOf(spec.Since.Value) == t.fields[at].kind {
		name := s.refs(t, t.fields)[at]
		unknown := fmt.Sprintf(t.fields[at].since, name)
		q.conditions = append(q.conditions, name+" >= "+q.bindValue(spec.Since.Value)+" OR "+unknown)
	}
	return q, err
}

// Read is as in graph.Source. The piece is read whole before it returns, to a temporary file if it is large.
func (s *source) Read(ctx context.Context, spec graph.Table, piece graph.Piece) (*frame.Stream, error) {
	low, high, err := boundsOf(piece)
	if err != nil {
		return nil, err
	}
	relation, written, err := s.asRelation(ctx, spec)
	if err != nil {
		return nil, err
	}
	r, err := s.plan(ctx, relation, low, high)
	if err != nil {
		return nil, err
	} else if written != nil {
		return s.readWritten(ctx, spec, written, r)
	}
	return infer.Table{
		Exact: true, WorkDir: s.WorkDir, Describe: r.describe,
		Chunks: func(ctx context.Context, emit func(column.Chunk) error) error {
			return s.withConn(ctx, func(ctx context.Context, c conn) error {
				return r.chunks(ctx, c, r.refPrefix(low), emit)
			})
		},
	}.Stream(ctx)
}

// refPrefix sets the numbers of a piece's rows apart from those of all other pieces and tables.
func (r *readPlan) refPrefix(low []any) string {
	if r.table == nil {
		return ""
	}
	if low == nil {
		return r.table.relation + ":"
	}
	return r.table.relation + ":" + value.Text(low)
}

func (r *readPlan) chunks(ctx context.Context, c conn, refPrefix string, emit func(column.Chunk) error) error {
	buffers := value.MapList(r.outputs, newColumnBuffer)
	var earlier, rows, bytes int
	_, err := c.query(ctx, r.sql, r.args, func(cells []any) error {
		rows++
		for _, buffer := range buffers {
			if buffer.at < 0 {
				buffer.values = append(buffer.values, fmt.Sprint(refPrefix, earlier+rows))
				continue
			}
			size, err := buffer.add(cells)
			bytes += size
			if err != nil {
				return fmt.Errorf("column %q: %w", buffer.name, err)
			}
		}
		if rows < batchRows && bytes < batchBytes {
			return nil
		}
		chunk := chunkOf(buffers, rows)
		earlier += rows
		rows = 0
		bytes = 0
		return emit(chunk)
	})
	if err != nil || rows == 0 {
		return err
	}
	return emit(chunkOf(buffers, rows))
}

func (o *output) value(cells []any) (any, error) {
	cell := cells[o.at]
	switch {
	case cell == nil && o.fallback != nil:
		return o.fallback.value(cells)
	case cell == nil:
		return nil, nil
	case o.cast != nil && o.cast.Kind == schema.KindString && o.verbatim:
		v, _ := decodeText(cell)
		return value.Cast(v, *o.cast)
	}
	v, note := o.decode(cell)
	if note != "" {
		o.notes = lists.AddNew(o.notes, note)
	}
	if o.cast != nil {
		return value.Cast(v, *o.cast)
	}
	return v, nil
}

// describe gives a column its type even where it has no value.
func (r *readPlan) describe(tally column.Tally, _ int64) (names, warnings []string, _ error) {
	if r.table != nil {
		warnings = slices.Clone(r.table.warnings)
	}
	for _, o := range r.outputs {
		names = append(names, o.name)
		declared := o.neo4j()
		if o.cast != nil {
			declared = *o.cast
		} else if o.unknown != "" {
			warnings = append(warnings,
				fmt.Sprintf("column %q has the type %s, which Neo4j lacks, so it is text", o.name, o.unknown))
		}
		tally.Column(o.name).Declare(declared)
		for _, note := range o.notes {
			if o.fallback == nil && (o.cast == nil || note != misfit) {
				warnings = append(warnings, fmt.Sprintf("column %q has %s", o.name, note))
			}
		}
	}
	return names, warnings, nil
}
