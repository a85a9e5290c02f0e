package sqldb

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
)

type postgres struct {
	snapshot string
	config   *pgconn.Config
	types    map[uint32]postgresType
}

// Words are tokens, so that the end of one is not taken for the start of E'…' or $tag$.
var postgresSyntax = &syntax{
	quoteMark: `"`, numbered: true, rowValues: true, more: postgresMore, sessions: postgresSessions, size: postgresSize,
	tokens: tokens(`[eE]'(?:[^'\\]|\\.|''|'\s*\n\s*')*'?`, `[\pL_][\pL\w$]*`, `\$(?:[\pL_][\pL\w]*)?\$`,
		`/\*`, `--[^\r\n]*`),
}

// postgresMore finds the end of a text in dollars, and of a comment, which may hold others.
func postgresMore(token, after string) (length int) {
	switch {
	case token[0] == '$':
		text, _, _ := strings.Cut(after, token)
		return min(len(text)+len(token), len(after))
	case token == "/*":
		for depth := 1; depth > 0 && length < len(after); length++ {
			if strings.HasPrefix(after[length:], "/*") {
				depth++
				length++
			} else if strings.HasPrefix(after[length:], "*/") {
				depth--
				length++
			}
		}
	}
	return length
}

func postgresSize(f *field, ref string) string {
	text := "octet_length(convert_to(" + ref + "::text, 'UTF8'))"
	switch {
	case f.kind == schema.KindBytes:
		return "octet_length(" + ref + ")"
	case f.elem == nil:
		return text
	case f.elem.kind == schema.KindInteger || f.elem.kind == schema.KindFloat:
		return "8 * cardinality(" + ref + ")"
	}
	return text + " + 8 * cardinality(" + ref + ")"
}

func newPostgres(at graph.Location) (dialect, error) {
	u, err := serverURL(at)
	if err != nil {
		return nil, err
	}
	// The user's settings stay as they are spelled: to libpq, a plus is no space.
	for name, setting := range map[string]string{"sslrootcert": at.CAFile, "sslmode": "verify-full"} {
		if at.CAFile != "" && !u.Query().Has(name) {
			u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+name+"="+
				strings.ReplaceAll(url.QueryEscape(setting), "+", "%20"), "&")
		}
	}
	u.Scheme = "postgres"
	config, err := pgconn.ParseConfig(u.String())
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause // without the URL
		}
		return nil, err
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "cypherframe"
	}
	return &postgres{config: config}, nil
}

type postgresConn struct {
	*pgconn.PgConn
	*postgres
	wire *traffic
}

func (c postgresConn) traffic() *traffic { return c.wire }

const postgresServer = "SELECT extract(epoch FROM pg_postmaster_start_time()), "

var postgresSessions = sessions{
	own: postgresServer + "pg_backend_pid()",
	working: postgresServer + "count(*) FROM pg_stat_activity WHERE pid = $1 AND wait_event_type IS DISTINCT " +
		"FROM 'Client'",
}

func (p *postgres) connect(ctx context.Context) (conn, error) {
	config := p.config.Copy()
	wire := new(traffic)
	config.DialFunc = wire.dial(config.DialFunc)
	c, err := pgconn.ConnectConfig(ctx, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, refusal // once, and not for each way that was tried
	}
	return postgresConn{c, p, wire}, err
}

// The settings are local, so that they hold behind a connection pooler, and harm nobody else there.
const postgresSettings = `SET LOCAL TimeZone = UTC; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601;
SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL standard_conforming_strings = on;
SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL;
SAVEPOINT healthy`

var snapshotName = regexp.MustCompile(`^[0-9A-Fa-f-]+$`)

const postgresBegin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "

func (p *postgres) begin(ctx context.Context, conns []conn) (bool, error) {
	results, err := conns[0].(postgresConn).Exec(ctx, postgresBegin+"SELECT pg_export_snapshot(); "+postgresSettings).
		ReadAll()
	if err != nil {
		return false, err
	}
	p.snapshot = string(results[1].Rows[0][0])
	if err := joinSnapshot(ctx, conns[1:], "", p.snapshot); err != nil {
		return false, err
	}
	return true, p.loadTypes(ctx, conns[0])
}

func joinSnapshot(ctx context.Context, conns []conn, first, snapshot string) error {
	if !snapshotName.MatchString(snapshot) {
		return errors.New("the server gave no snapshot")
	}
	for _, c := range conns {
		if err := c.(postgresConn).Exec(ctx,
			first+postgresBegin+"SET TRANSACTION SNAPSHOT '"+snapshot+"'; "+postgresSettings).Close(); err != nil {
			return fmt.Errorf("join the snapshot: %w", err)
		}
	}
	return nil
}

func (c postgresConn) query(
	ctx context.Context, sql string, args []any, each func([]any) error,
) (fields []*field, err error) {
	params := make([][]byte, len(args))
	for i, v := range args {
		if b, ok := v.([]byte); ok {
			params[i] = hex.AppendEncode([]byte(`\x`), b)
		} else if v != nil {
			params[i] = append([]byte{}, textOf(v)...)
		}
	}
	result := c.ExecParams(ctx, sql, params, nil, nil, nil)
	for _, described := range result.FieldDescriptions() {
		fields = append(fields, &field{
			name: described.Name, sqlType: c.typeOf(described.DataTypeOID, int(described.TypeModifier)),
		})
	}
	cells := make([]any, len(fields))
	for err == nil && each != nil && result.NextRow() {
		for i, cell := range result.Values() {
			cells[i] = nil
			if cell != nil {
				cells[i] = cell
			}
		}
		err = each(cells)
	}
	if _, failed := result.Close(); failed != nil {
		// The transaction, and with it the snapshot, outlives a faulty query.
		_ = c.Exec(ctx, "ROLLBACK TO healthy").Close()
		return nil, failed
	}
	return fields, err
}

func (c postgresConn) exec(ctx context.Context, sql string) error { return c.Exec(ctx, sql).Close() }

func (c postgresConn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return c.PgConn.Close(ctx)
}

func (*postgres) schemas(ctx context.Context, c conn) (home string, whole, all []string, _ error) {
	rows, err := queryText(ctx, c,
		`SELECT nspname, current_schema(), EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_namespace'::regclass
			AND objid = n.oid AND deptype = 'e')
		FROM pg_namespace n WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1`)
	for _, row := range rows {
		home = row[1]
		all = append(all, row[0])
		if row[2] != "t" {
			whole = append(whole, row[0])
		}
	}
	return home, whole, all, err
}

const (
	postgresOurs   = ` JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname = $1 `
	postgresTables = `SELECT relname, relkind, relispartition, reltuples::bigint, row_security_active(c.oid),
		EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
		FROM pg_class c` + postgresOurs + `WHERE relkind IN ('r', 'p', 'v', 'm', 'f')`
	postgresFields = `SELECT relname, attname, atttypid, atttypmod, attnotnull, NOT collisdeterministic,
		attcollation::regcollation, format_type(atttypid, -1)
		FROM pg_class c` + postgresOurs + `JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		LEFT JOIN pg_collation l ON l.oid = attcollation ORDER BY attrelid, attnum`
	postgresIndexes = `SELECT c.relname, i.relname, attname, indisprimary, indisunique, indpred IS NOT NULL, amname
		FROM pg_class c` + postgresOurs +
		`JOIN pg_index ON indrelid = c.oid AND indisvalid JOIN pg_class i ON i.oid = indexrelid
			JOIN pg_am m ON m.oid = i.relam
		JOIN LATERAL unnest(indkey::int2[]) WITH ORDINALITY k (number, place) ON place <= indnkeyatts
		LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number ORDER BY c.oid, i.relname, place`
	// A key to a partitioned table has a copy for each partition.
	postgresKeys = `SELECT c.relname, conname, own.attname, pn.nspname, p.relname, theirs.attname
		FROM pg_class c` + postgresOurs + `JOIN pg_constraint f ON conrelid = c.oid AND contype = 'f'
		JOIN pg_class p ON p.oid = confrelid AND (conparentid = 0 OR NOT p.relispartition)
			JOIN pg_namespace pn ON pn.oid = p.relnamespace
		CROSS JOIN LATERAL unnest(conkey, confkey) WITH ORDINALITY k (number, target, place)
		JOIN pg_attribute own ON own.attrelid = c.oid AND own.attnum = number
			JOIN pg_attribute theirs ON theirs.attrelid = p.oid AND theirs.attnum = target
		ORDER BY c.oid, conname, place`
)

func number(text string) int {
	n, _ := strconv.Atoi(text) // a null is 0
	return n
}

func (p *postgres) tables(ctx context.Context, c conn, schema string) ([]*table, error) {
	return readCatalog(ctx, c, schema, postgresTables, newPostgresTable,
		detail{postgresFields, p.addField},
		detail{postgresIndexes, addPostgresIndex},
		detail{postgresKeys, (*table).addForeignKey},
		detail{postgresPartitionKeys, (*table).addPartitionKey},
	)
}

func newPostgresTable(row []string) *table {
	// The tables of an extension are no more the user's data than partitions are tables of their own.
	t := &table{
		name:      row[0],
		only:      row[1] == "r",
		view:      row[1] != "r" && row[1] != "p",
		partition: row[2] == "t" || row[5] == "t",
		rows:      int64(max(number(row[3]), 0)),
	}
	t.view = t.view && !t.partition
	if row[4] == "t" {
		t.warnings = append(t.warnings, "row-level security may hide some of its rows from this user")
	}
	return t
}

func (p *postgres) addField(t *table, row []string) {
	f := &field{name: row[0], sqlType: p.typeOf(uint32(number(row[1])), number(row[2])), notNull: row[3] == "t"}
	if row[4] == "t" {
		f.family = ""
	}
	if row[4] != "" {
		f.compareAs = "::" + row[6] + " COLLATE " + row[5]
	}
	t.fields = append(t.fields, f)
}

func addPostgresIndex(t *table, row []string) {
	x := t.index(row[0])
	x.primary = row[2] == "t"
	x.unique = row[3] == "t"
	x.partial = row[4] == "t"
	if row[5] != "btree" && row[5] != "hash" {
		x.unsupported = "Neo4j has nothing like " + row[5]
	}
	x.add(t.field(row[1]))
}
