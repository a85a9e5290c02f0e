package sqldb

import (
	"context"
	"io"
	"math"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
)

var postgresForm = &form{
	product: "PostgreSQL", typeOf: postgresColumnType, rich: true, noNUL: true, utc: "+00", hexMark: `\\x`,
	holdsFloat:  func(float64) bool { return true },
	mostColumns: 1600, mostReferences: math.MaxInt,
	keyBytes: 2600, keySize: func(p *profile) int { return p.bytes + 8 },
	fold:        func(name string) string { return name },
	longestName: 63, reservedColumns: []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"},
	relations: `SELECT relname, (relkind IN ('r', 'p'))::int FROM pg_class c` + postgresOurs,
	dependents: `SELECT c.relname, o.relname, (o.relnamespace = c.relnamespace)::int FROM pg_class c` + postgresOurs +
		`JOIN (SELECT confrelid, conrelid FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
			UNION SELECT refobjid, ev_class FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
				WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
		) d (needed, other) ON needed = c.oid JOIN pg_class o ON o.oid = other ORDER BY 1, 2`,
}

var postgresColumnTypes = map[schema.Kind]string{
	schema.KindBoolean: "boolean", schema.KindInteger: "bigint", schema.KindFloat: "double precision",
	schema.KindString: "text", schema.KindBytes: "bytea", schema.KindDate: "date", schema.KindLocalTime: "time",
	schema.KindTime: "timetz", schema.KindLocalDateTime: "timestamp", schema.KindDateTime: "timestamptz",
	schema.KindDuration: "interval", schema.KindPoint: "jsonb",
}

func postgresColumnType(c *graphColumn) string {
	switch {
	case !c.list:
		return postgresColumnTypes[c.kind]
	case c.kind == schema.KindPoint:
		return "text[]"
	}
	return postgresColumnTypes[c.kind] + "[]"
}

// The rows are ready, so a transaction that waits for its client has lost it, and must not keep its locks.
const postgresBeginWrite = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = '5min';
SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL`

// publish is one transaction. It drops the old tables late, since their readers wait from then on.
func (*postgres) publish(ctx context.Context, p *publication) error {
	if err := p.conn.exec(ctx, postgresBeginWrite); err != nil {
		return err
	}
	err := p.eachTable(func(t *graphTable) error {
		if err := p.conn.exec(ctx, p.create(t, p.staged(t.number), false)); err != nil {
			return err
		}
		return p.stream(ctx, t, func(lines io.Reader) error {
			tag, err := p.conn.(postgresConn).CopyFrom(ctx, lines, "COPY "+p.qualify(p.staged(t.number))+" FROM STDIN")
			if err != nil {
				return err
			}
			return checkCount(t, tag.RowsAffected())
		})
	})
	if err != nil {
		return err
	}
	p.rows.job.Progress(graph.Progress{Step: "making keys"})
	if err := p.hold(ctx, " FOR UPDATE"); err != nil {
		return err
	}
	if err := p.drop(ctx, p.old...); err != nil {
		return err
	}
	// The server names an index for its table, and avoids only the names that are taken by then.
	err = p.eachTable(func(t *graphTable) error {
		return p.conn.exec(ctx, "ALTER TABLE "+p.qualify(p.staged(t.number))+" RENAME TO "+p.quote(t.Name))
	})
	if err != nil {
		return err
	}
	err = p.eachTable(func(t *graphTable) error {
		references := p.foreignKeys(t, func(to *graphTable) string { return p.qualify(to.Name) })
		return p.alter(ctx, t.Name, append(p.keys(t), references...))
	})
	if err != nil {
		return err
	}
	return p.conn.exec(ctx, "COMMIT")
}
