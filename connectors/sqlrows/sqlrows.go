// Package sqlrows makes a stream of the result of any query through database/sql. It compiles no driver.
package sqlrows

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/schema"
)

// ReadOptions are the options of Open.
type ReadOptions struct {
	// Cast declares the types of columns, by the names that schema.ParseType takes.
	// A cell that does not cast is an error.
	Cast map[string]string
	// WorkDir holds the temporary file. It is the system's temporary folder unless set.
	WorkDir string
}

// Open gives the rows as a stream, and takes over closing them. A column has the type that the driver declares, even
// with no rows. Where a cell is of another type, a companion column keeps the values, and there is a warning.
//
// It reads all the rows first, into a temporary file if they are many, unless Cast declares every column and none is a
// date or a time.
func Open(ctx context.Context, rows *sql.Rows, opts ReadOptions) (*frame.Stream, error) {
	if rows == nil {
		return nil, errors.New("the rows are nil: look at the error that came with them")
	}
	r := &result{rows: rows}
	if err := r.describe(opts.Cast); err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	texts, err := infer.Table{
		Chunks: r.chunks, Names: func() []string { return r.names }, Describe: r.conclude,
		Casts: r.casts, Exact: true, WorkDir: opts.WorkDir,
	}.Stream(ctx)
	if err != nil {
		return nil, err
	}
	return r.withDecimals(texts)
}

// result is one read of some rows.
type result struct {
	rows  *sql.Rows
	names []string
	types []sqlType
	casts map[string]schema.Type
}

func (r *result) describe(casts map[string]string) error {
	columns, err := r.rows.ColumnTypes()
	if err != nil {
		return err
	}
	for at, c := range columns {
		name := cmp.Or(c.Name(), fmt.Sprintf("column_%d", at+1)) // SQL Server gives an expression no name
		if slices.Contains(r.names, name) {
			return fmt.Errorf("two columns are named %q: give one another name with AS", name)
		}
		r.names = append(r.names, name)
		r.types = append(r.types, typeOf(c))
	}
	r.casts, err = column.ParseCasts(casts, r.names)
	return err
}

func (r *result) chunks(ctx context.Context, emit func(column.Chunk) error) (err error) {
	defer func() { err = errors.Join(err, r.rows.Close()) }()
	batch := infer.NewBatch(r.casts)
	columns := make([]*infer.Cells, len(r.names))
	cells := make([]any, len(r.names))
	targets := make([]any, len(r.names))
	for at, name := range r.names {
		if columns[at], err = batch.Column(name); err != nil {
			return err
		}
		targets[at] = &cells[at]
	}
	for row := int64(1); r.rows.Next(); row++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := r.rows.Scan(targets...); err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
		for at, cell := range cells {
			v, err := r.types[at].decode(cell)
			if err == nil {
				r.types[at].decimals.see(v)
				err = columns[at].Set(v)
			}
			if err != nil {
				return fmt.Errorf("row %d, column %q: %w", row, r.names[at], err)
			}
		}
		batch.EndRow()
		if batch.Full() {
			if err := emit(batch.Chunk()); err != nil {
				return err
			}
		}
	}
	if r.rows.NextResultSet() {
		return errors.New("the query has several results, and a stream holds one: run each statement by itself")
	}
	if err := r.rows.Err(); err != nil || batch.Rows() == 0 {
		return err
	}
	return emit(batch.Chunk())
}

// conclude gives its declared type to each column with no values, and warns of those whose values all have another.
func (r *result) conclude(tally column.Tally, _ int64) (names, warnings []string, _ error) {
	for at, name := range r.names {
		t := r.types[at]
		if _, cast := r.casts[name]; cast || t.kind == schema.KindNull {
			continue
		}
		census := tally.Column(name)
		switch kinds := slices.DeleteFunc(census.Kinds(), func(k schema.Kind) bool { return k == schema.KindNull }); {
		case len(kinds) == 0:
			census.Declare(schema.Type{Kind: t.kind})
		case len(kinds) == 1 && kinds[0] != t.kind:
			warnings = append(warnings, fmt.Sprintf(
				"column %q is declared as %s, but its values do not fit the type %s, and stay %s",
				name, value.Printable(t.name), t.kind, kinds[0]))
		}
	}
	return r.names, warnings, nil
}
