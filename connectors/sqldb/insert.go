package sqldb

import (
	"context"
	"database/sql/driver"
	"strings"
)

// insertBytes keeps a statement well below the smallest packet that MySQL allows by default.
const insertBytes = 1 << 20

// inserter sends a table's rows as the parameters of statements, many rows to each.
type inserter struct {
	conn driverConn
	// start is a statement up to its rows, and row the marks of one.
	start, row string
	columns    []*graphColumn
	// full is the statement for mostRows, once there have been so many.
	full     driver.Stmt
	mostRows int
	args     []driver.NamedValue
	bytes    int
	stored   int64
}

// insert fills a table that has some name, with about so many parameters to a statement.
func (p *publication) insert(ctx context.Context, c driverConn, t *graphTable, name string, parameters int) error {
	in := &inserter{
		conn: c, columns: t.Columns, mostRows: max(parameters/len(t.Columns), 1),
		start: "INSERT INTO " + p.qualify(name) + " VALUES ", row: "(?" + strings.Repeat(",?", len(t.Columns)-1) + ")",
	}
	sending := ctx
	if c.traffic() == nil { // no statement can hang, and the driver would start a goroutine to watch each
		sending = context.WithoutCancel(ctx)
	}
	defer func() {
		if in.full != nil {
			_ = in.full.Close() // a lost connection shows in the next call
		}
	}()
	err := p.lines(ctx, t, func(lines []byte) error {
		for line := range strings.Lines(string(lines)) {
			if err := in.add(sending, line[:len(line)-1]); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = in.flush(sending)
	}
	if err != nil {
		return err
	}
	return checkCount(t, in.stored)
}

func (in *inserter) add(ctx context.Context, line string) error {
	if len(in.args) == in.mostRows*len(in.columns) || in.bytes+len(line) > insertBytes {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	in.bytes += len(line)
	for _, c := range in.columns {
		var cell string
		cell, line, _ = strings.Cut(line, "\t")
		v, err := parameter(c, cell)
		if err != nil {
			return err
		}
		in.args = append(in.args, driver.NamedValue{Ordinal: len(in.args) + 1, Value: v})
	}
	return nil
}

func (in *inserter) flush(ctx context.Context) (err error) {
	rows := len(in.args) / len(in.columns)
	if rows == 0 {
		return nil
	}
	prepared := in.full
	if prepared == nil || rows < in.mostRows {
		sql := in.start + in.row + strings.Repeat(","+in.row, rows-1)
		if prepared, err = in.conn.Conn.(driver.ConnPrepareContext).PrepareContext(ctx, sql); err != nil {
			return err
		}
		if rows == in.mostRows {
			in.full = prepared
		} else {
			defer func() { _ = prepared.Close() }()
		}
	}
	result, err := prepared.(driver.StmtExecContext).ExecContext(ctx, in.args)
	if err != nil {
		return err
	}
	stored, err := result.RowsAffected()
	in.stored += stored
	in.args, in.bytes = in.args[:0], 0
	return err
}
