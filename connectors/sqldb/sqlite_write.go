package sqldb

import (
	"cmp"
	"context"
	"math"
	"strings"
	"unicode"

	"github.com/cypherframe/cypherframe/schema"
)

var sqLiteForm = &form{
	product: "SQLite", typeOf: sqLiteColumnType, utc: "Z",
	holdsFloat:  func(f float64) bool { return !math.IsNaN(f) && !isNegativeZero(f) },
	mostColumns: 2000, mostReferences: math.MaxInt,
	keyBytes: math.MaxInt, keySize: func(*profile) int { return 0 },
	fold: sqLiteFold, mend: sqLiteMend, longestName: math.MaxInt,
	// Every end has been found. In a file, each statement's own journal would take half of the time.
	setUp:     []string{"PRAGMA foreign_keys = OFF", "PRAGMA cache_size = -65536", "PRAGMA temp_store = MEMORY"},
	relations: `SELECT name, type = 'table' FROM sqlite_schema WHERE type <> 'trigger' AND ? = 'main'`,
	dependents: `SELECT p.name, o.name, 1 FROM sqlite_schema o, pragma_foreign_key_list(o.name, ?) k
		JOIN sqlite_schema p ON p.name = k."table" COLLATE NOCASE WHERE o.type = 'table' ORDER BY 1, 2`,
}

func sqLiteFold(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, name)
}

func sqLiteMend(name string, ofTable bool) string {
	if ofTable && strings.HasPrefix(sqLiteFold(name), "sqlite_") {
		return "_" + name
	}
	return name
}

var sqLiteColumnTypes = map[schema.Kind]string{
	schema.KindBoolean: "BOOLEAN", schema.KindInteger: "INTEGER", schema.KindFloat: "REAL", schema.KindBytes: "BLOB",
	schema.KindDate: "DATE", schema.KindLocalTime: "TIME", schema.KindLocalDateTime: "DATETIME",
	schema.KindDateTime: "TIMESTAMP", schema.KindPoint: "JSON",
}

func sqLiteColumnType(c *graphColumn) string {
	if c.list {
		return "JSON"
	}
	return cmp.Or(sqLiteColumnTypes[c.kind], "TEXT")
}

// publish is one transaction. SQLite has no bulk path but that.
func (sqLite) publish(ctx context.Context, p *publication) error {
	const parameters = 64 // the driver's time for each grows with their number
	if err := p.conn.exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	if err := p.hold(ctx, ""); err != nil {
		return err
	}
	if err := p.drop(ctx, p.old...); err != nil {
		return err
	}
	err := p.eachTable(func(t *graphTable) error {
		references := p.foreignKeys(t, func(to *graphTable) string { return p.quote(to.Name) })
		if err := p.conn.exec(ctx, p.create(t, t.Name, true, references...)); err != nil {
			return err
		}
		return p.insert(ctx, p.conn.(driverConn), t, t.Name, parameters)
	})
	if err != nil {
		return err
	}
	return p.conn.exec(ctx, "COMMIT")
}
