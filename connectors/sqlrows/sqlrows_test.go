package sqlrows_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/cypherframe/cypherframe/connectors/sqlrows"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

func TestMain(m *testing.M) { Main(m) }

// connect opens a test's database as a user's program would.
func connect(t *testing.T, db *testsql.DB) *sql.DB {
	driver, address := "pgx", db.URL
	switch db.Kind {
	case testsql.MySQL:
		u := Must(url.Parse(db.URL))
		driver, address = "mysql", fmt.Sprintf("%s@tcp(%s)%s", u.User, u.Host, u.Path)
	case testsql.SQLite:
		driver, address = "sqlite", (&url.URL{Scheme: "file", Path: db.Name}).String()
	}
	pool := Must(sql.Open(driver, address))
	t.Cleanup(func() { OK(t, pool.Close()) })
	return pool
}

func query(t *testing.T, db *sql.DB, opts sqlrows.ReadOptions, text string) (*frame.Frame, error) {
	rows, err := sqlrows.Open(t.Context(), Must(db.QueryContext(t.Context(), text)), opts)
	if err != nil {
		return nil, err
	}
	return rows.Collect()
}

// A case is a SQL type, a literal, and the type and the text of its value.
var cases = map[string][][4]string{
	testsql.Postgres: {
		{"bool", "true", "boolean", "true"}, {"int2", "-7", "integer", "-7"}, {"real", "0.1", "float", "0.1"},
		{"numeric(10,2)", "12.50", "string", "12.50"}, {"numeric(9)", "12", "integer", "12"},
		{"numeric", "123456789012345678901.5", "string", "123456789012345678901.5"},
		{"varchar(9)", "'007'", "string", "007"}, {"bytea", `'\xff00'`, "bytes", "/wA="},
		{"date", "'2024-03-31'", "date", "2024-03-31"}, {"time", "'13:45:00.5'", "localtime", "13:45:00.5"},
		{"timestamp", "'2024-03-31 02:30'", "localdatetime", "2024-03-31T02:30:00"},
		{"timestamptz", "'2024-03-31 02:30+02'", "datetime", "2024-03-31T00:30:00Z"},
		{"jsonb", `'{"a": 1}'`, "string", `{"a": 1}`}, {"int[]", "'{1,2}'", "string", "{1,2}"},
		{"uuid", "'6f9619ff-8b86-d011-b42d-00c04fc964ff'", "string", "6f9619ff-8b86-d011-b42d-00c04fc964ff"},
	},
	testsql.MySQL: {
		{"bigint unsigned", "7", "integer", "7"}, {"float", "0.1", "float", "0.1"}, {"year", "2024", "integer", "2024"},
		{"decimal(10,2)", "12.50", "string", "12.50"}, {"text", "'007'", "string", "007"},
		{"blob", "'abc'", "bytes", "YWJj"}, {"date", "'2024-03-31'", "date", "2024-03-31"},
		{"time", "'13:45'", "localtime", "13:45:00"}, {"json", `'{"a": 1}'`, "string", `{"a": 1}`},
		{"datetime(3)", "'2024-03-31 02:30:00.25'", "localdatetime", "2024-03-31T02:30:00.25"},
		{"enum('a','b')", "'b'", "string", "b"},
	},
	testsql.SQLite: {
		{"boolean", "1", "boolean", "true"}, {"integer", "7", "integer", "7"}, {"real", "2", "float", "2.0"},
		{"decimal(10,2)", "12.5", "string", "12.50"}, {"nvarchar(9)", "'007'", "string", "007"},
		{"blob", "x'ff00'", "bytes", "/wA="}, {"date", "'2024-03-31'", "date", "2024-03-31"},
		{"datetime", "'2024-03-31 02:30:00'", "localdatetime", "2024-03-31T02:30:00"},
	},
}

func TestColumnsHaveTheirTypesWithRowsOrWithout(t *testing.T) {
	for engine, columns := range cases {
		t.Run(engine, func(t *testing.T) {
			db := testsql.New(t, engine)
			var declared, literals []string
			for at, c := range columns {
				declared, literals = append(declared, fmt.Sprintf("c%d %s", at, c[0])), append(literals, c[1])
			}
			db.Run("CREATE TABLE t (id int, " + strings.Join(declared, ", ") + ")")
			db.Run("INSERT INTO t VALUES (1, " + strings.Join(literals, ", ") + ")")
			db.Run("INSERT INTO t (id) VALUES (2)")
			pool := connect(t, db)
			for id, rows := range map[int]int{1: 1, 2: 1, 3: 0} {
				f := Must(query(t, pool, sqlrows.ReadOptions{}, fmt.Sprint("SELECT * FROM t WHERE id = ", id)))
				Equal(t, [2]int{f.Len(), len(f.Warnings())}, [2]int{rows, 0})
				for at, c := range columns {
					Equal(t, c[0]+" "+f.Columns()[at+1].Type.String(), c[0]+" "+c[2])
					if id == 1 {
						Equal(t, value.Text(f.Row(0).Value(fmt.Sprint("c", at))), c[3])
					}
				}
			}
		})
	}
}

func TestCellsOfAnotherTypeAreKept(t *testing.T) {
	db := testsql.New(t, testsql.SQLite)
	db.Run(`CREATE TABLE t (n integer, at datetime, price decimal(9,2));
		INSERT INTO t VALUES (1, '2024-03-31 02:30:00+05:45', 1.5), ('many', NULL, 2)`)
	pool := connect(t, db)
	f := Must(query(t, pool, sqlrows.ReadOptions{Cast: map[string]string{"price": "float"}}, "SELECT * FROM t"))
	Equal(t, string(Must(f.MarshalJSON())),
		`[{"n":1,"at":"2024-03-31T02:30:00+05:45","price":1.5},{"n":"many","at":null,"price":2.0}]`)
	Says(t, f.Warnings(), `"n"`)
	Says(t, f.Warnings(), `"at" is declared as DATETIME`)

	_, err := query(t, pool, sqlrows.ReadOptions{Cast: map[string]string{"n": "integer"}}, "SELECT n FROM t")
	Fails(t, err, `row 2, column "n"`)
	_, err = query(t, pool, sqlrows.ReadOptions{Cast: map[string]string{"m": "integer"}}, "SELECT n FROM t")
	Fails(t, err, `"m"`)
	_, err = query(t, pool, sqlrows.ReadOptions{}, "SELECT n, n FROM t")
	Fails(t, err, `two columns are named "n"`)
	Equal(t, pool.Stats().InUse, 0)
}

func TestDecimalsSortAndAddUpAsNumbers(t *testing.T) {
	db := testsql.New(t, testsql.SQLite)
	db.Run(`CREATE TABLE t (price decimal(9,2), even numeric, uneven numeric, over decimal(9,1), word decimal(9,2));
		INSERT INTO t VALUES (9.5, 9.25, 9, 0.25, 'none'), (10, 10.75, 10.5, 1, 1), (NULL, NULL, NULL, NULL, NULL)`)
	pool := connect(t, db)
	f := Must(query(t, pool, sqlrows.ReadOptions{}, "SELECT * FROM t"))
	sums := Must(f.Group(nil, frame.Max("price"), frame.Sum("price"), frame.Max("even")))
	Equal(t, string(Must(sums.MarshalJSON())), `[{"max_price":"10.00","sum_price":"19.50","max_even":"10.75"}]`)
	Same(t, f.Row(0).Map(),
		map[string]any{"price": "9.50", "even": "9.25", "uneven": "9", "over": "0.25", "word": "none"})
	for _, name := range []string{"uneven", "over", "word"} {
		Says(t, f.Warnings(), fmt.Sprintf("%q fit no one decimal type", name))
	}
	none := Must(query(t, pool, sqlrows.ReadOptions{}, "SELECT * FROM t WHERE 0"))
	Same(t, Must(none.Group(nil, frame.Sum("price"), frame.Sum("even"))).Row(0).Value("sum_price"), nil)
}

func TestAStreamThatIsLeftFreesItsConnection(t *testing.T) {
	db := connect(t, testsql.New(t, testsql.SQLite))
	const many = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 40000) SELECT n FROM c"
	Equal(t, Must(query(t, db, sqlrows.ReadOptions{}, many)).Len(), 40000)
	opts := sqlrows.ReadOptions{Cast: map[string]string{"n": "integer"}}
	rows := Must(sqlrows.Open(t.Context(), Must(db.Query(many)), opts))
	Equal(t, db.Stats().InUse, 1)
	OK(t, rows.Close())
	Equal(t, db.Stats().InUse, 0)
}

// mock stands in for SQL Server and Oracle, and for a connection that breaks.
type mock struct {
	driver.Conn
	types []string
	rows  [][]driver.Value
	end   error
}

func (m *mock) Connect(context.Context) (driver.Conn, error) { return m, nil }
func (m *mock) Driver() driver.Driver                        { return nil }
func (m *mock) Close() error                                 { return nil }
func (m *mock) Columns() []string                            { return make([]string, len(m.types)) }
func (m *mock) ColumnTypeDatabaseTypeName(at int) string     { return m.types[at] }

func (m *mock) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return m, nil
}

func (m *mock) Next(into []driver.Value) error {
	if len(m.rows) == 0 {
		return m.end
	}
	copy(into, m.rows[0])
	m.rows = m.rows[1:]
	return nil
}

func TestTheFormsOfOtherDrivers(t *testing.T) {
	at := time.Date(2024, 3, 31, 2, 30, 0, 0, time.UTC)
	m := &mock{types: []string{"UNIQUEIDENTIFIER", "MONEY", "DATETIME2", "DATETIMEOFFSET", "TIME", "DATE"}, end: io.EOF}
	row := []driver.Value{
		[]byte("\xff\x19\x96\x6f\x86\x8b\x11\xd0\xb4\x2d\x00\xc0\x4f\xc9\x64\xff"), []byte("1.2500"),
		at, at.In(time.FixedZone("", 3600)), at, at,
	}
	db := sql.OpenDB(m)
	defer func() { OK(t, db.Close()) }()
	m.rows = append(m.rows, row)
	Equal(t, string(Must(Must(query(t, db, sqlrows.ReadOptions{}, "")).MarshalJSON())),
		`[{"column_1":"6f9619ff-8b86-d011-b42d-00c04fc964ff","column_2":"1.2500","column_3":"2024-03-31T02:30:00",`+
			`"column_4":"2024-03-31T03:30:00+01:00","column_5":"02:30:00","column_6":"2024-03-31T02:30:00"}]`)

	m.rows, m.end = append(m.rows, row), errors.New("the connection broke")
	_, err := query(t, db, sqlrows.ReadOptions{}, "")
	Fails(t, err, "the connection broke")
}

func TestNoDriverIsCompiled(t *testing.T) {
	imports := string(Must(exec.Command("go", "list", "-deps", ".").Output()))
	Says(t, []string{imports}, "database/sql\n")
	for _, name := range []string{"jackc", "go-sql-driver", "modernc"} {
		Equal(t, strings.Contains(imports, name), false)
	}
}
