package sqldb

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file has the steps that all databases share in making a graph's tables.

// publication is the tables of one run, on their way to their names.
type publication struct {
	*visit
	rows *tabulation
	own  marker
	// tables ends with our own, so that the manifest changes together with the others.
	tables []*graphTable
	// old are the tables to drop.
	old  []string
	done int64
}

func entriesTable() *graphTable {
	name := newColumn("name", schema.KindString, false)
	name.notNull, name.width = true, leastWidth
	return &graphTable{
		Name: ownTable, Key: []string{name.Name},
		Columns: []*graphColumn{name, newColumn("content", schema.KindString, false)},
	}
}

func (v *visit) write(ctx context.Context, rows *tabulation, own marker) error {
	if v.run.Owner != own.Owner {
		return graph.ErrTakenOver
	}
	written, err := rows.manifest()
	if err != nil {
		return err
	}
	old, err := v.inTheWay(ctx, written.Tables)
	if err != nil {
		return err
	}
	own.Published = true
	entries := entriesTable()
	entries.number, entries.rows = len(written.Tables), 2
	dealer := rows.lines.Dealer()
	dealer.Add(entries.number, append(appendEscaped([]byte(graphEntry+"\t"), entryText(written)), '\n'))
	dealer.Add(entries.number, append(appendEscaped([]byte(runEntry+"\t"), entryText(own)), '\n'))
	if err := dealer.Flush(); err != nil {
		return err
	}
	p := &publication{
		visit: v, rows: rows, own: own,
		tables: append(slices.Clone(written.Tables), entries), old: append(slices.Clone(old), ownTable),
	}
	if err := v.publish(ctx, p); err != nil {
		return err
	}
	for _, t := range written.Tables {
		rows.job.Made(fmt.Sprintf("table %q with %s, and the key %s",
			t.Name, value.Count(t.rows, "row"), value.List(t.Key)))
	}
	if gone := lists.Without(old, v.holding(written.Tables)...); len(gone) > 0 {
		rows.job.Warn("these tables of the earlier copy were dropped, and have no successor: " + value.List(gone))
	}
	return nil
}

// staged gives a table's name until it is whole.
func (p *publication) staged(number int) string {
	return fmt.Sprint(ownTable, "_", p.own.Owner, "_", number)
}

// hold fails once another run has claimed the target. The clause locks the marker, where that takes one.
func (p *publication) hold(ctx context.Context, clause string) error {
	rows, err := queryText(ctx, p.conn, "SELECT content FROM "+p.qualify(ownTable)+" WHERE name = 'run'"+clause)
	if err == nil && (len(rows) == 0 || rows[0][0] != entryText(p.run)) {
		return graph.ErrTakenOver
	}
	return err
}

// lines gives a table's rows, some whole lines at a time.
func (p *publication) lines(ctx context.Context, t *graphTable, use func(lines []byte) error) error {
	var total int64
	for _, each := range p.tables {
		total += each.rows
	}
	return p.rows.lines.Each(t.number, func(lines []byte) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		p.done += int64(bytes.Count(lines, []byte{'\n'}))
		p.rows.job.Progress(graph.Progress{Step: "writing tables", Done: p.done, Total: total})
		return use(lines)
	})
}

// eachTable names the table in an error.
func (p *publication) eachTable(work func(t *graphTable) error) error {
	for _, t := range p.tables {
		if err := work(t); err != nil {
			return fmt.Errorf("write table %q: %w", t.Name, err)
		}
	}
	return nil
}

func checkCount(t *graphTable, stored int64) error {
	if stored != t.rows {
		return fmt.Errorf("the database has stored %s of %s", value.Count(stored, ""), value.Count(t.rows, "row"))
	}
	return nil
}

func (v *visit) list(names []string) string {
	return "(" + strings.Join(value.MapList(names, v.quote), ", ") + ")"
}

// create spells the statement that makes a table under some name, with or without its primary and unique keys.
func (v *visit) create(t *graphTable, name string, keys bool, more ...string) string {
	var parts []string
	for _, c := range t.Columns {
		part := v.quote(c.Name) + " " + v.form.typeOf(c)
		if c.notNull {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	if keys {
		parts = append(parts, v.keys(t)...)
	}
	return "CREATE TABLE " + v.qualify(name) + " (\n  " + strings.Join(append(parts, more...), ",\n  ") + "\n)" +
		v.tableOptions
}

func (v *visit) keys(t *graphTable) []string {
	clauses := []string{"PRIMARY KEY " + v.list(t.Key)}
	for _, key := range t.unique {
		clauses = append(clauses, "UNIQUE "+v.list(key))
	}
	return clauses
}

// foreignKeys takes a function that spells the other table.
func (v *visit) foreignKeys(t *graphTable, spell func(*graphTable) string) (clauses []string) {
	for _, ref := range slices.Concat(t.Ends[0], t.Ends[1]) {
		if !ref.unchecked {
			clauses = append(clauses,
				"FOREIGN KEY "+v.list(ref.Columns)+" REFERENCES "+spell(ref.to)+" "+v.list(ref.to.Key))
		}
	}
	return clauses
}

func (v *visit) alter(ctx context.Context, name string, clauses []string) error {
	if len(clauses) == 0 {
		return nil
	}
	return v.conn.exec(ctx, "ALTER TABLE "+v.qualify(name)+" ADD "+strings.Join(clauses, ", ADD "))
}

// drop takes all in one statement, so that they may refer to each other. SQLite needs one for each.
func (v *visit) drop(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	const start = "DROP TABLE IF EXISTS "
	separator := ", "
	if _, isFile := v.dialect.(sqLite); isFile {
		separator = "; " + start
	}
	return v.conn.exec(ctx, start+strings.Join(value.MapList(names, v.qualify), separator))
}

// stream lends a table's lines to a bulk load.
func (p *publication) stream(ctx context.Context, t *graphTable, load func(lines io.Reader) error) error {
	reader, writer := io.Pipe()
	var feeding sync.WaitGroup
	feeding.Go(func() {
		writer.CloseWithError(p.lines(ctx, t, func(lines []byte) error {
			_, err := writer.Write(lines)
			return err
		}))
	})
	defer feeding.Wait()
	defer func() { _ = reader.Close() }() // it cannot fail
	return load(reader)
}
