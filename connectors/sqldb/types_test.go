package sqldb_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// typed is a column: its type, its values in SQL, what they become, and a part of its warning.
type typed struct {
	declared, values string
	want             row
	warning          string
}

func as(kind schema.Kind) func(string) any {
	return func(text string) any {
		v, ok := value.Parse(text, kind)
		if !ok {
			panic(text)
		}
		return v
	}
}

var (
	date, clock, zonedClock = as(schema.KindDate), as(schema.KindLocalTime), as(schema.KindTime)
	local, instant, span    = as(schema.KindLocalDateTime), as(schema.KindDateTime), as(schema.KindDuration)
)

var columnsOf = map[string][]typed{
	testsql.Postgres: {
		{"bool", "true | false", row{true, false}, ""},
		{"smallint", "-32768", row{-32768}, ""},
		{"bigint", "9223372036854775807", row{math.MaxInt64}, ""},
		{"real", "0.1 | 'NaN' | '-Infinity'", row{0.1, math.NaN(), math.Inf(-1)}, ""},
		{"float8", "0.30000000000000004 | 5e-324", row{0.30000000000000004, 5e-324}, ""},
		{"numeric(10, 2)", "1.5 | 'NaN'", row{"1.50", "NaN"}, ""},
		{"numeric", "123456789012345678901234567890.000000001", row{"123456789012345678901234567890.000000001"}, ""},
		{"numeric(18)", "-999999999999999999", row{-999999999999999999}, ""},
		{"numeric(3, -2)", "1200", row{1200}, ""},
		{"money", "1234.5", row{"1234.50"}, ""},
		{"text", `'' | E'é\n😀'`, row{"", "é\n😀"}, ""},
		{"char(3)", "'a'", row{"a"}, ""},
		{"bytea", `'' | '\x00ff'`, row{[]byte{}, []byte{0, 255}}, ""},
		{"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", row{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, ""},
		{"jsonb", `'{"a": [1, 2.50]}'`, row{`{"a": [1, 2.50]}`}, ""},
		{"mood", "'glad'", row{"glad"}, ""},
		{"price", "2", row{"2.0"}, ""},
		{
			"date", "'2024-02-29' | '1969-12-31' | '0044-03-15 BC' | '12345-01-01'",
			row{date("2024-02-29"), date("1969-12-31"), date("-0043-03-15"), date("+12345-01-01")}, "",
		},
		{"date", "'infinity' | '-infinity'", row{date("9999-12-31"), date("0001-01-01")}, "infinities"},
		{
			"timestamp", "'2024-03-10 02:30:00.5' | '1900-01-01 00:00:00.000001' | '0001-01-01 01:02:03 BC'", row{
				local("2024-03-10T02:30:00.5"), local("1900-01-01T00:00:00.000001"), local("0000-01-01T01:02:03"),
			}, "",
		},
		{
			"timestamptz", "'2024-01-01 12:00+02' | '1600-01-01 00:00Z' | 'infinity'", row{
				instant("2024-01-01T10:00Z"), instant("1600-01-01T00:00Z"), instant("9999-12-31T23:59:59.999999Z"),
			}, "infinities",
		},
		{"time", "'01:02:03.5' | '24:00'", row{clock("01:02:03.5"), clock("23:59:59.999999")}, "24:00"},
		{"timetz", "'01:02-03:30'", row{zonedClock("01:02-03:30")}, ""},
		{
			"interval", "'1 year 2 mons 3 days 04:05:06.5' | '-0.5 seconds' | '0'",
			row{span("P14M3DT14706.5S"), span("PT-0.5S"), span("PT0S")}, "",
		},
		{"interval", "'infinity'", row{"infinity"}, "infinite"},
		{"point", "'(1.5,-2)'", row{schema.Point{SRID: schema.Cartesian, X: 1.5, Y: -2}}, ""},
		{"int[]", "'{1,2}' | '{}'", row{row{1, 2}, row{}}, ""},
		{"text[]", `ARRAY['a,"b"', 'NULL', '', E'\\']`, row{row{`a,"b"`, "NULL", "", `\`}}, ""},
		{"timestamptz[]", "ARRAY['2024-01-01 12:00+02'::timestamptz]", row{row{instant("2024-01-01T10:00Z")}}, ""},
		{"mood[]", "'{glad}'", row{row{"glad"}}, ""},
		{
			"int[]", "'{1}' | '{1,NULL}' | '{{1},{2}}' | '[0:1]={1,2}'",
			row{row{1}, "{1,NULL}", "{{1},{2}}", "[0:1]={1,2}"}, "no Neo4j list holds",
		},
		{"int4range", "'[1,3]'", row{"[1,4)"}, "the type int4range"},
	},
	testsql.MySQL: {
		{"boolean", "true | false", row{true, false}, ""},
		{"boolean", "1 | 2", row{true, 2}, "other than 0 and 1"},
		{"bit(1)", "1 | 0", row{true, false}, ""},
		{"bit(12)", "2049", row{2049}, ""},
		{"tinyint unsigned", "255", row{255}, ""},
		{"int(5) zerofill", "7", row{7}, ""},
		{
			"bigint unsigned", "9223372036854775807 | 18446744073709551615", row{math.MaxInt64, "18446744073709551615"},
			"no Neo4j integer holds",
		},
		{"year", "2024", row{2024}, ""},
		{"float", "0.1 | 1.2345678", row{0.1, 1.2345678}, ""},
		{"double", "0.30000000000000004", row{0.30000000000000004}, ""},
		{"decimal(10, 2)", "-1.5", row{"-1.50"}, ""},
		{"decimal(18)", "999999999999999999", row{999999999999999999}, ""},
		{"varchar(9) character set latin1", "'é'", row{"é"}, ""},
		{"text", `'' | '\😀'`, row{"", `\😀`}, ""},
		{"blob", "'' | x'00ff'", row{[]byte{}, []byte{0, 255}}, ""},
		{"binary(2)", "'a'", row{[]byte{'a', 0}}, ""},
		{"json", `'{"é": 1}'`, row{`{"é": 1}`}, ""},
		{"enum('a', 'b')", "'b'", row{"b"}, ""},
		{"set('a', 'b')", "'b,a' | ''", row{row{"a", "b"}, row{}}, ""},
		{
			"date", "'2024-02-29' | '1000-01-01' | '0000-00-00'", row{date("2024-02-29"), date("1000-01-01"), nil},
			"zero dates",
		},
		{"date", "'2024-00-00' | '2023-02-30'", row{"2024-00-00", "2023-02-30"}, "no calendar"},
		{
			"datetime(6)", "'2024-03-10 02:30:00.05' | '9999-12-31 23:59:59.999999' | '0000-00-00'",
			row{local("2024-03-10T02:30:00.05"), local("9999-12-31T23:59:59.999999"), nil}, "zero dates",
		},
		{"timestamp", "'2024-01-01 05:45:00'", row{instant("2024-01-01T00:00Z")}, ""},
		{
			"time(1)", "'01:02:03.5' | '-00:00:01.5' | '838:59:59'",
			row{clock("01:02:03.5"), span("PT-1.5S"), span("PT838H59M59S")}, "durations",
		},
		{"vector(2)", "STRING_TO_VECTOR('[0.1, 2]')", row{row{0.1, 2.0}}, ""},
		{"point", "POINT(1, 2)", row{"POINT(1 2)"}, "the type point"},
	},
	testsql.SQLite: {
		{"BOOLEAN", "1 | 0 | 'true'", row{true, false, true}, ""},
		{"BOOLEAN", "2 | 'maybe'", row{2, "maybe"}, "not of its type"},
		{"INTEGER", "1 | '2'", row{1, 2}, ""},
		{"INTEGER", "1 | 1.5 | 'n/a' | x'31'", row{1, 1.5, "n/a", []byte("1")}, "not of its type"},
		{"REAL", "1 | 9e999", row{1.0, math.Inf(1)}, ""},
		{"NUMERIC(10, 2)", "1 | 0.99 | 0.125", row{"1.00", "0.99", "0.125"}, ""},
		{"DECIMAL", "10 | 'n/a'", row{"10", "n/a"}, "not of its type"},
		{"TEXT", "1 | '' | 'a' || char(0) || 'b'", row{"1", "", "a\x00b"}, ""},
		{"TEXT", "CAST(x'ff' AS TEXT)", row{[]byte{255}}, "not valid UTF-8"},
		{"BLOB", "x'' | x'00'", row{[]byte{}, []byte{0}}, ""},
		{"JSON", `'{"a":1}' | '1'`, row{`{"a":1}`, "1"}, ""},
		{"", "1 | 1.0 | '1'", row{1, 1.0, "1"}, ""},
		{"DATE", "'2024-02-29' | '2024-02-29 00:00:00'", row{date("2024-02-29"), date("2024-02-29")}, ""},
		{
			"DATETIME", "'2024-03-10 02:30:00' | '2024-03-10T02:30:00.5+02:00'",
			row{local("2024-03-10T02:30"), instant("2024-03-10T02:30:00.5+02:00")}, "",
		},
		{"DATETIME", "1700000000 | '10/3/2024'", row{1700000000, "10/3/2024"}, "not of its type"},
		{"TIME", "'02:30'", row{clock("02:30")}, ""},
	},
}

func TestTypes(t *testing.T) {
	t.Parallel()
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		script := ""
		if db.Kind == testsql.Postgres {
			script = "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(5, 1);"
		}
		columns := columnsOf[db.Kind]
		if db.Server == testsql.MariaDB {
			columns = append(slices.DeleteFunc(slices.Clone(columns), func(c typed) bool {
				return c.declared == "vector(2)"
			}),
				typed{
					"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", row{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, "",
				})
		}
		for i, c := range columns {
			script += fmt.Sprintf("CREATE TABLE t%d (id INTEGER PRIMARY KEY, v %s NULL);", i, c.declared)
			for at, v := range strings.Split(c.values+" | NULL", " | ") {
				script += fmt.Sprintf("INSERT INTO t%d VALUES (%d, %s);\n", i, at, v)
			}
		}
		db.Run(script)
		source := open(t, db, sqldb.Options{})
		// The result of a query does not tell these from others.
		vague := []string{"mysql boolean", "mysql bit(1)", "mysql point", "postgres money"}
		for i, c := range columns {
			t.Run(c.declared, func(t *testing.T) {
				for _, spec := range []graph.Table{
					{Relation: fmt.Sprint("t", i)}, {Query: fmt.Sprintf("SELECT v FROM t%d ORDER BY id; ", i)},
				} {
					if spec.Query != "" && slices.Contains(vague, db.Kind+" "+c.declared) {
						continue
					}
					got := read(t, source, spec)
					Same(t, got.columns["v"], append(c.want, nil))
					if c.warning == "" {
						Equal(t, got.warnings, nil)
					} else {
						Says(t, got.warnings, `column "v"`, c.warning)
					}
				}
			})
		}
	})
}

func TestDecimalsAndCasts(t *testing.T) {
	t.Parallel()
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		db.Run("CREATE TABLE t (id DECIMAL(20, 1) PRIMARY KEY, price DECIMAL(6, 2), day DATE, name VARCHAR(9)); " +
			"INSERT INTO t VALUES (1, 0.1, '2024-01-02', 'x')")
		for floats, price := range map[bool]any{false: "0.10", true: 0.1} {
			source := open(t, db, sqldb.Options{FloatDecimals: floats})
			layout := Must(source.Describe(t.Context(), graph.Selection{}))
			Equal(t, len(layout.Warnings) == 0, floats)
			got := read(t, source, layout.Tables["t"])
			Same(t, row{got.columns["id"], got.columns["price"]}, row{row{"1.0"}, row{price}})
		}
		source := open(t, db, sqldb.Options{})
		Same(t, read(t, source, graph.Table{Relation: "t", Cast: map[string]string{"day": "string"}}).columns["day"],
			row{"2024-01-02"})
		_, err := source.Read(t.Context(), graph.Table{Relation: "t", Cast: map[string]string{"name": "integer"}},
			graph.Piece{})
		Fails(t, err, `column "name": "x" is not a valid integer`)
		_, err = source.Pieces(t.Context(), graph.Table{Relation: "t", Watermark: "price"})
		Fails(t, err, "10 is less than 9")
		empty := Must(source.Read(t.Context(), graph.Table{Relation: "t", Where: "1 = 0"}, graph.Piece{}))
		Equal(t, fmt.Sprint(empty.Columns()), "[{id string} {price string} {day date} {name string}]")
		OK(t, empty.Close())
	})
}
