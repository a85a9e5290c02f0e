package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/schema"
)

// mySQL is also MariaDB.
type mySQL struct{ config *mysql.Config }

// Without a space after them, two dashes are two minus signs.
var mySQLSyntax = &syntax{
	size:      mySQLSize,
	quoteMark: "`",
	sessions:  mySQLSessions,
	tokens:    tokens(`'(?:[^'\\]|\\.)*'?`, `"(?:[^"\\]|\\.)*"?`, backticks, `(?:#|--[ \t\r])[^\n]*`),
}

func newMySQL(at graph.Location) (dialect, error) {
	u, err := serverURL(at)
	if err != nil {
		return nil, err
	}
	c := mysql.NewConfig()
	c.Net = "tcp"
	c.Addr = net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	c.User = u.User.Username()
	c.DBName = u.Path[1:]
	c.Logger = &mysql.NopLogger{}
	c.Passwd, _ = u.User.Password()
	c.TLSConfig = "preferred"
	if at.CAFile != "" {
		c.TLSConfig = "true"
	}
	for name, settings := range u.Query() {
		switch setting := settings[0]; {
		case name == "socket":
			c.Net, c.Addr = "unix", setting
		case name == "tls" && slices.Contains([]string{"true", "false", "skip-verify", "preferred"}, setting):
			c.TLSConfig = setting
		default:
			return nil, fmt.Errorf("the URL has %s, but takes only socket=PATH and tls=true, false, "+
				"skip-verify or preferred", name)
		}
	}
	if at.CAFile != "" && c.TLSConfig == "true" {
		if c.TLS, err = address.Trust(at.CAFile); err != nil {
			return nil, err
		}
		c.TLS.ServerName = u.Hostname()
	}
	// The driver would make true of a 2.
	if err := c.Apply(mysql.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	return mySQL{c}, nil
}

func (m mySQL) connect(ctx context.Context) (conn, error) {
	config := m.config.Clone()
	wire := new(traffic)
	config.DialFunc = wire.dial(new(net.Dialer).DialContext)
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	c, err := connector.Connect(ctx)
	return mySQLConn{driverConn{c, mySQLResultType, wire}}, err
}

const mySQLServer = "SELECT CONCAT_WS(':', @@hostname, @@port, @@server_id), "

var mySQLSessions = sessions{
	own: mySQLServer + "CONNECTION_ID()",
	working: mySQLServer + `COUNT(*) FROM information_schema.processlist
		WHERE id = ? AND command <> 'Sleep' AND COALESCE(state, '') NOT IN ('Sending to client', 'Writing to net')`,
}

type mySQLConn struct{ driverConn }

// query sends as plain text the statements that give no rows, since not all of them can be prepared.
func (c mySQLConn) query(ctx context.Context, sql string, args []any, each func([]any) error) ([]*field, error) {
	if slices.Contains(mySQLBegin, sql) || slices.Contains(mySQLSettings, sql) || sql == "ROLLBACK" {
		return nil, c.exec(ctx, sql)
	}
	return c.driverConn.query(ctx, sql, args, each)
}

var (
	// A connection waits while the others read, and the server waits while a piece goes to disk.
	mySQLSettings = []string{
		"SET NAMES utf8mb4",
		"SET SESSION time_zone = '+00:00', wait_timeout = 2147483, net_write_timeout = 3600, " +
			"sql_select_limit = 18446744073709551615" +
			// Each product reads only its own comment.
			" /*!50708 , max_execution_time = 0 */ " +
			"/*M!100300 , max_statement_time = 0, idle_transaction_timeout = 0, " +
			"idle_readonly_transaction_timeout = 0 */",
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
	}
	mySQLBegin = []string{"START TRANSACTION WITH CONSISTENT SNAPSHOT"}
)

// mySQLMoment gives a number that every commit changes at once: MariaDB's place in the redo log, or MySQL's count of
// writes to it. That count misses some before 8.0, and MySQL's own place in the log is refreshed only now and then.
// A server that writes no such log has 0, which tells nothing.
const mySQLMoment = "SHOW GLOBAL STATUS WHERE Value > 0 AND " +
	"Variable_name IN ('Innodb_lsn_current' /*!80011 , 'Innodb_log_write_requests' */)"

func (mySQL) begin(ctx context.Context, conns []conn) (bool, error) {
	if err := execute(ctx, conns, mySQLSettings...); err != nil {
		return false, err
	}
	return beginTogether(ctx, conns, mySQLMoment, mySQLBegin...)
}

func (mySQL) schemas(ctx context.Context, c conn) (home string, whole, all []string, _ error) {
	rows, err := queryText(ctx, c, `SELECT schema_name, DATABASE() FROM information_schema.schemata
		WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
			OR schema_name = DATABASE() ORDER BY 1`)
	for _, row := range rows {
		home = row[1]
		all = append(all, row[0])
		if home != "" {
			whole = []string{home}
		}
	}
	return home, whole, all, err
}

const (
	mySQLTables = `SELECT table_name, table_type, table_rows, engine FROM information_schema.tables ` +
		`WHERE table_schema = ? AND table_type <> 'SEQUENCE'`
	mySQLFields = `SELECT table_name, column_name, data_type, column_type, numeric_precision, numeric_scale,
		is_nullable, collation_name, character_maximum_length
		FROM information_schema.columns WHERE table_schema = ? ORDER BY table_name, ordinal_position`
	mySQLIndexes = `SELECT s.table_name, index_name, s.column_name, non_unique, index_type, sub_part,
		CASE WHEN sub_part IS NOT NULL THEN (SELECT MAX(character_octet_length)
			FROM information_schema.columns c WHERE c.table_schema = s.table_schema AND c.table_name = s.table_name
				AND c.column_name = s.column_name) END
		FROM information_schema.statistics s WHERE s.table_schema = ? ORDER BY s.table_name, index_name, seq_in_index`
	mySQLKeys = `SELECT table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name,
		referenced_column_name
		FROM information_schema.key_column_usage WHERE table_schema = ? AND referenced_table_name IS NOT NULL
			ORDER BY table_name, constraint_name, ordinal_position`
)

func mySQLSize(f *field, ref string) string {
	if f.kind == schema.KindBytes {
		return "LENGTH(" + ref + ")"
	}
	return "LENGTH(CONVERT(" + ref + " USING utf8mb4))"
}

func (mySQL) tables(ctx context.Context, c conn, schema string) ([]*table, error) {
	return readCatalog(ctx, c, schema, mySQLTables, newMySQLTable,
		detail{mySQLFields, addMySQLField},
		detail{mySQLIndexes, addMySQLIndex},
		detail{mySQLKeys, (*table).addForeignKey},
	)
}

func newMySQLTable(row []string) *table {
	t := &table{name: row[0], view: strings.HasSuffix(row[1], "VIEW"), rows: int64(number(row[2]))}
	if !t.view && row[3] != "InnoDB" {
		t.warnings = append(t.warnings,
			"its engine, "+row[3]+", may have no snapshots: stop the writers for a copy of one moment")
	}
	return t
}

func addMySQLField(t *table, row []string) {
	f := &field{
		name: row[0], sqlType: mySQLType(row[1], number(row[3]), number(row[4])), notNull: row[5] == "NO",
	}
	if row[2] == "tinyint(1)" {
		f.sqlType = booleanType
	}
	f.short = row[7] != "" && number(row[7]) <= shortText
	// Most collations ignore letter case, and nearly all the others spaces at the end.
	if row[6] != "" && !strings.HasSuffix(row[6], "_0900_bin") && !strings.HasSuffix(row[6], "_nopad_bin") {
		f.family = ""
	}
	t.fields = append(t.fields, f)
}

func addMySQLIndex(t *table, row []string) {
	x := t.index(row[0])
	x.primary = row[0] == "PRIMARY"
	x.unique = row[2] == "0"
	x.fullText = row[3] == "FULLTEXT"
	if row[3] == "SPATIAL" || row[3] == "VECTOR" {
		x.unsupported = "it is a " + strings.ToLower(row[3]) + " index"
	} else if row[4] != "" && !x.primary && !x.fullText && (!x.unique || number(row[5]) > longestKey) {
		x.unsupported = "it is on the start of a text, and the whole may be too long for Neo4j's"
	}
	x.add(t.field(row[1]))
}
