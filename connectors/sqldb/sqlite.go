package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
)

type sqLite struct {
	driver.Connector
	path string
}

// A plus takes a column's declared type away, by which the driver would parse dates, and SQLite
// would convert what it is compared with.
var sqLiteSyntax = &syntax{
	size:         sqLiteSize,
	quoteMark:    `"`,
	rowValues:    true,
	dynamicTypes: true,
	asStored:     "+",
	tokens:       tokens(backticks, `\[[^\]]*\]?`, `--[^\n]*`),
}

func newSQLite(at graph.Location, write bool) (dialect, error) {
	path, local := at.Path()
	if !local || path == "" {
		return nil, errors.New("SQLite has no server and no login: write sqlite:FILE or, for an odd name, " +
			"sqlite:./FILE")
	}
	if info, err := os.Stat(path); err != nil && (!write || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	} else if err == nil && info.IsDir() {
		return nil, errors.New("it is a folder: name the database's file")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=ro&_pragma=busy_timeout(10000)&_pragma=query_only(1)",
	}
	if write {
		name.RawQuery = "_pragma=busy_timeout(10000)"
	}
	connector, err := sqlite.NewConnector(name.String())
	return sqLite{connector, path}, err
}

func (s sqLite) connect(ctx context.Context) (conn, error) {
	c, err := s.Connect(ctx)
	return driverConn{c, func(rows driver.Rows, i int) sqlType { return sqLiteType(typeName(rows, i)) }, nil}, err
}

func sqLiteSize(_ *field, ref string) string { return "length(CAST(" + ref + " AS BLOB))" }

func (sqLite) begin(ctx context.Context, conns []conn) (bool, error) {
	// The snapshot is taken at the first read.
	return beginTogether(ctx, conns, "PRAGMA data_version", "BEGIN", "SELECT 1 FROM sqlite_schema LIMIT 1")
}

func (sqLite) schemas(context.Context, conn) (home string, whole, all []string, _ error) {
	return "main", []string{"main"}, []string{"main"}, nil
}

const sqLiteTables = `SELECT name, type, wr FROM pragma_table_list WHERE schema = ? AND type <> 'shadow' ` +
	`AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`

func (sqLite) tables(ctx context.Context, c conn, schema string) (tables []*table, _ error) {
	rows, err := queryText(ctx, c, sqLiteTables, schema)
	for _, row := range rows {
		t := &table{name: row[0], view: row[1] != "table"}
		// A view may be broken, and a virtual table may need a module. That shows only if it is read.
		if err := t.fromPragmas(ctx, c, schema, row[2] == "0" && !t.view); err != nil && !t.view {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, err
}

func (t *table) fromPragmas(ctx context.Context, c conn, schema string, hasRowID bool) error {
	rows, err := queryText(ctx, c,
		`SELECT name, type, "notnull", pk FROM pragma_table_xinfo(?) WHERE hidden <> 1 ORDER BY cid`, t.name)
	if err != nil {
		return err
	}
	primary := &index{name: "PRIMARY", primary: true, unique: true}
	places := map[*field]int{}
	for _, row := range rows {
		f := &field{name: row[0], sqlType: sqLiteType(row[1]), notNull: row[2] == "1"}
		t.fields = append(t.fields, f)
		places[f] = number(row[3])
		if places[f] > 0 {
			primary.add(f)
		}
	}
	slices.SortFunc(primary.fields, func(a, b *field) int { return places[a] - places[b] })
	if len(primary.fields) > 0 {
		t.indexes = append(t.indexes, primary)
		if !t.view {
			if err := t.checkKey(ctx, c, primary.fields); err != nil {
				return err
			}
		}
	}
	for _, name := range []string{"oid", "_rowid_", "rowid"} {
		if hasRowID && t.field(name) == nil {
			t.rowID = &field{name: name, sqlType: integerType}
		}
	}
	for _, f := range t.fields {
		// Any value can bound a piece, but a null would be in none.
		f.ordered = !hasRowID
	}
	rows, err = queryText(ctx, c, `SELECT l.name, x.name, l."unique", l.partial, x.coll `+
		`FROM pragma_index_list(?) l, pragma_index_xinfo(l.name) x WHERE x.key ORDER BY l.name, x.seqno`, t.name)
	if err != nil {
		return err
	}
	for _, row := range rows {
		x := t.index(row[0])
		f := t.field(row[1])
		x.unique = row[2] == "1"
		x.partial = row[3] == "1"
		x.add(f)
		if f != nil && x.unique && !strings.EqualFold(row[4], "BINARY") {
			f.family = ""
		}
	}
	rows, err = queryText(ctx, c,
		`SELECT id, "from", "table", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq`, t.name)
	for _, row := range rows {
		t.addForeignKey(slices.Insert(row, 2, schema))
	}
	return err
}

// checkKey looks for what SQLite allows in a primary key and Neo4j does not: a null, and two spellings of one value.
func (t *table) checkKey(ctx context.Context, c conn, key []*field) error {
	from := " FROM " + sqLiteSyntax.quote(t.name)
	refs := sqLiteSyntax.refs(t, key)
	var meanings []string
	var converted []*field
	for i, f := range key {
		nulls, err := queryText(ctx, c, "SELECT 1"+from+" WHERE "+refs[i]+" IS NULL LIMIT 1")
		f.notNull = len(nulls) == 0
		if err != nil {
			return err
		}
		meaning := "%s"
		if f.kind == schema.KindBoolean {
			meaning = "lower(%s) IN ('1', 'true')"
			converted = append(converted, f)
		} else if f.verbatim { // julianday stops at milliseconds
			meaning = "coalesce(julianday(%s), %[1]s), coalesce(CAST(substr(%[1]s, nullif(instr(%[1]s, '.'), 0)) " +
				"AS REAL), 0)"
			converted = append(converted, f)
		}
		meanings = append(meanings, fmt.Sprintf(meaning, refs[i]))
	}
	if converted == nil || hasNulls(key) {
		return nil
	}
	twice, err := queryText(ctx,
		c, "SELECT 1"+from+" GROUP BY "+strings.Join(meanings, ", ")+" HAVING count(*) > 1 LIMIT 1")
	for _, f := range converted {
		if len(twice) > 0 {
			f.sqlType = sqLiteType("")
			t.warnings = append(t.warnings,
				fmt.Sprintf("column %q stays as it is stored, since two keys are spellings of one value", f.name))
		}
	}
	return err
}
