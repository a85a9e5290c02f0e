package sqldb

import (
	"context"
	"database/sql/driver"
	"io"
)

// driverConn is a connection of MySQL or SQLite. It goes below package sql, whose pool would hand out other snapshots.
type driverConn struct {
	driver.Conn
	// typeOf tells the type of a result's column.
	typeOf func(rows driver.Rows, i int) sqlType
	wire   *traffic
}

func (c driverConn) traffic() *traffic { return c.wire }

func (c driverConn) exec(ctx context.Context, sql string) error {
	_, err := c.Conn.(driver.ExecerContext).ExecContext(ctx, sql, nil)
	return err
}

// query prepares every statement. In MySQL, that is what keeps all the digits of a float.
func (c driverConn) query(
	ctx context.Context, sql string, args []any, each func([]any) error,
) (fields []*field, err error) {
	prepared, err := c.Conn.(driver.ConnPrepareContext).PrepareContext(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer func() { _ = prepared.Close() }() // a lost connection shows in the next call
	named := make([]driver.NamedValue, len(args))
	for i, v := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	rows, err := prepared.(driver.StmtQueryContext).QueryContext(ctx, named)
	if err != nil {
		return nil, err
	}
	for i, name := range rows.Columns() {
		fields = append(fields, &field{name: name, sqlType: c.typeOf(rows, i)})
	}
	values := make([]driver.Value, len(fields))
	cells := make([]any, len(fields))
	for n := 0; err == nil; n++ {
		err = rows.Next(values)
		if err == io.EOF { //nolint:errorlint // a lost connection may wrap it
			return fields, rows.Close()
		}
		if err == nil && each != nil {
			for i, v := range values {
				cells[i] = v
			}
			err = each(cells)
		}
		if n%1024 == 0 && err == nil {
			err = ctx.Err()
		}
	}
	_ = rows.Close() // it would only repeat the error
	return nil, err
}

func typeName(rows driver.Rows, i int) string {
	return rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
}
