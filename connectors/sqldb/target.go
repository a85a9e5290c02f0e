package sqldb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// target is one schema of a database. It holds at most one graph, beside any tables of its user's.
type target struct {
	server
	at graph.Location
}

// visit is a connection to a target. None is kept between the phases of a job, which may be hours apart.
type visit struct {
	*target
	conn conn
	// The rest is what look has found.
	home string
	// tableOptions follow the columns of a new table, and foldTable is fold for the tables of this server.
	tableOptions string
	foldTable    func(name string) string
	written      manifest
	run          marker
	// existing has each name that a new table cannot have, and tells whether it is a table's.
	existing map[string]bool
}

// Close has nothing to free.
func (*target) Close() error { return nil }

// isMissing tells a file that only a load may make.
func (t *target) isMissing() bool {
	file, ok := t.dialect.(sqLite)
	if !ok {
		return false
	}
	_, err := os.Stat(file.path)
	return errors.Is(err, fs.ErrNotExist)
}

// visit lends a connection. A transaction that the work leaves open ends with it.
func (t *target) visit(ctx context.Context, work func(context.Context, *visit) error) error {
	c, err := t.dial(ctx)
	if err != nil {
		return fmt.Errorf("open %s: %w", t.at, err)
	}
	defer func() { _ = c.Close() }() // the work is committed, or has its own error
	return t.watch(ctx, []conn{c}, func(ctx context.Context) error {
		v := &visit{target: t, conn: c}
		t.identify(ctx, c)
		err := v.execAll(ctx, t.form.setUp...)
		if err == nil {
			err = v.look(ctx)
		}
		if err == nil {
			err = work(ctx, v)
		} else {
			err = fmt.Errorf("open %s: %w", t.at, err)
		}
		if err != nil && c.traffic() != nil && c.exec(ctx, "ROLLBACK") != nil {
			err = fmt.Errorf("the connection to the database was lost: %w%w", err, retry.ErrLost)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return nil
	})
}

func (v *visit) execAll(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if err := v.conn.exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) qualify(name string) string { return v.from(&table{schema: v.home, name: name}) }

func (v *visit) look(ctx context.Context) (err error) {
	if v.home, _, _, err = v.schemas(ctx, v.conn); err != nil {
		return err
	} else if v.home == "" {
		return errors.New("there is no place for tables: end the URL with a database that exists, as in …/shop, " +
			"and in PostgreSQL create the schema of its search_path")
	}
	v.foldTable = v.form.fold
	if _, isMySQL := v.dialect.(mySQL); isMySQL {
		if err := v.askMySQL(ctx); err != nil {
			return err
		}
	}
	rows, err := queryText(ctx, v.conn, v.form.relations, v.home)
	v.existing = map[string]bool{}
	for _, row := range rows {
		v.existing[row[0]] = row[1] == "1"
	}
	if v.existing[ownTable] {
		v.written, v.run, err = v.readEntries(ctx, v.conn, v.home)
	}
	return err
}

// holding gives the existing names that the database takes for those of some tables.
func (v *visit) holding(tables []*graphTable) []string {
	wanted := map[string]bool{}
	for _, t := range tables {
		wanted[v.foldTable(t.Name)] = true
	}
	return lists.Keep(lists.SortedKeys(v.existing), func(name string) bool { return wanted[v.foldTable(name)] })
}

// earlier gives the tables that are left of the last copy.
func (v *visit) earlier() []string {
	return lists.Keep(v.holding(v.written.Tables), func(name string) bool { return v.existing[name] })
}

func (v *visit) refusal(tables []string) string {
	return fmt.Sprintf("%s has tables in the way, and nothing is replaced unasked: copy to another database, "+
		"or add %s, which drops %s", v.at, diag.Overwrite, value.List(tables))
}

// Status is as in graph.Target. The user's own tables count only once it is known which names the graph needs.
func (t *target) Status(ctx context.Context, _ string) (status graph.Status, err error) {
	if t.isMissing() {
		return status, nil
	}
	err = t.visit(ctx, func(_ context.Context, v *visit) error {
		earlier := v.earlier()
		status = graph.Status{
			Unfinished: v.run.Fingerprint, Summary: value.Count(len(earlier), "table") + " in " + v.home,
		}
		if len(earlier) > 0 && !t.Overwrite && !v.run.Published {
			status.HasData, status.Final, status.Refusal = v.run.Owner == "", true, v.refusal(earlier)
		}
		return nil
	})
	return status, err
}

// Check is as in graph.Target.
func (t *target) Check(_ context.Context, job *graph.Job) (faults []graph.Fault, _ error) {
	faults = offline.Check(&graph.Job{Mapping: job.Mapping}, "a copy to SQL")
	if len(job.Before) > 0 {
		faults = append(faults, graph.Fault{Path: "before", Message: "a SQL target runs no statements"})
	}
	if len(job.After) > 0 {
		faults = append(faults, graph.Fault{Path: "after", Message: "a SQL target runs no statements"})
	}
	return faults, nil
}

// CheckVectors is as in cluster.VectorChecker.
func (t *target) CheckVectors(context.Context) error {
	return fmt.Errorf("%s is written without that type", t.form.product)
}

// Rehearse is as in cluster.Rehearser.
func (t *target) Rehearse(ctx context.Context, job *graph.Job) error {
	return offline.Rehearse(ctx, job, func(g *offline.Graph) error {
		rows := newTabulation(t.form, job, g)
		defer rows.close()
		if err := rows.run(ctx); err != nil || t.isMissing() {
			return err
		}
		return t.visit(ctx, func(ctx context.Context, v *visit) error {
			old, err := v.inTheWay(ctx, rows.graphTables())
			if len(old) > 0 {
				job.Warn("the run would drop the tables " + value.List(old))
			}
			return err
		})
	})
}

// Load is as in graph.Target. A resumed run writes everything again.
func (t *target) Load(ctx context.Context, job *graph.Job) error {
	own := marker{Version: manifestVersion, Owner: strings.ToLower(rand.Text()[:8]), Fingerprint: job.Fingerprint}
	if file, ok := t.dialect.(sqLite); ok {
		if err := os.MkdirAll(filepath.Dir(file.path), 0o777); err != nil {
			return err
		}
	}
	if err := t.visit(ctx, func(ctx context.Context, v *visit) error { return v.claim(ctx, job, own) }); err != nil {
		return err
	}
	if err := job.Begun(); err != nil {
		return err
	}
	err := offline.Load(ctx, job, func(g *offline.Graph) error {
		rows := newTabulation(t.form, job, g)
		defer rows.close()
		if err := rows.run(ctx); err != nil {
			return err
		}
		return t.visit(ctx, func(ctx context.Context, v *visit) error { return v.write(ctx, rows, own) })
	})
	if err != nil {
		t.tidy(ctx, own, errors.Is(err, graph.ErrRefused))
		return err
	}
	if _, err := job.Complete(); err != nil {
		return err
	}
	return t.visit(ctx, func(ctx context.Context, v *visit) error {
		if v.run.Owner != own.Owner {
			return graph.ErrTakenOver
		}
		return v.release(ctx)
	})
}

// claim makes the run the one that may write, and drops what earlier ones have left.
func (v *visit) claim(ctx context.Context, job *graph.Job, own marker) error {
	if v.run.Fingerprint != job.Unfinished {
		return diag.Errorf(graph.ErrRefused, "another run has started to write to %s", v.at)
	}
	if !v.existing[ownTable] {
		if err := v.conn.exec(ctx, v.create(entriesTable(), ownTable, true)); err != nil {
			return fmt.Errorf("make a table in %s: %w", v.at, err)
		}
	}
	if err := v.conn.exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := v.forget(ctx); err != nil {
		return err
	}
	// Of two runs that get here together, the second breaks the table's key.
	own.Published = v.run.Published
	q := &statement{syntax: v.syntax}
	sql := "INSERT INTO " + v.qualify(ownTable) + " VALUES (" + marks([]any{runEntry, entryText(own)}, q.bind) + ")"
	if _, err := queryText(ctx, v.conn, sql, q.args...); err != nil {
		return fmt.Errorf("begin a run in %s: %w", v.at, err)
	}
	if err := v.conn.exec(ctx, "COMMIT"); err != nil {
		return err
	}
	return v.sweep(ctx, "")
}

// forget deletes the marker that look has found.
func (v *visit) forget(ctx context.Context) error {
	q := &statement{syntax: v.syntax}
	sql := "DELETE FROM " + v.qualify(ownTable) + " WHERE content = " + q.bind(entryText(v.run))
	_, err := queryText(ctx, v.conn, sql, q.args...)
	return err
}

// release ends a run, and leaves no table of ours unless there is a graph.
func (v *visit) release(ctx context.Context) error {
	if v.written.Version == 0 {
		return v.drop(ctx, ownTable)
	}
	return v.forget(ctx)
}

// sweep drops the tables that one run has left on their way in or out or, with no owner, that any has.
func (v *visit) sweep(ctx context.Context, owner string) error {
	return v.drop(ctx, lists.Keep(lists.SortedKeys(v.existing), func(name string) bool {
		return stagedName.MatchString(name) && strings.HasPrefix(name, ownTable+"_"+owner)
	})...)
}

// tidy follows a failure. A run that was refused has changed nothing, so it is forgotten.
func (t *target) tidy(ctx context.Context, own marker, refused bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.ConnectTimeout)
	defer cancel()
	_ = t.visit(ctx, func(ctx context.Context, v *visit) error { // the next run does it otherwise
		if refused && v.run.Owner == own.Owner && !v.run.Published {
			return v.release(ctx)
		}
		return v.sweep(ctx, own.Owner)
	})
}

// inTheWay gives the tables to drop, or refuses the job.
func (v *visit) inTheWay(ctx context.Context, tables []*graphTable) ([]string, error) {
	earlier := v.earlier()
	old := lists.AddNew(slices.Clone(earlier), v.holding(tables)...)
	if others := lists.Keep(old, func(name string) bool { return !v.existing[name] }); len(others) > 0 {
		return nil, diag.Errorf(graph.ErrRefused, "the graph needs names that views or indexes have in %s: "+
			"copy to another database, or rename %s", v.at, value.List(others))
	}
	if len(old) == 0 {
		return nil, nil
	}
	rows, err := queryText(ctx, v.conn, v.form.dependents, v.home)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if slices.Contains(old, row[0]) && (row[2] != "1" || !slices.Contains(old, row[1])) {
			return nil, diag.Errorf(graph.ErrRefused, "%s has the table %q, which cannot be replaced because %q "+
				"depends on it: copy to another database, or drop that foreign key or view and add %s",
				v.at, row[0], row[1], diag.Overwrite)
		}
	}
	if !v.Overwrite && (!v.run.Published || len(old) > len(earlier)) {
		return nil, diag.Errorf(graph.ErrRefused, "%s", v.refusal(old))
	}
	return old, nil
}
