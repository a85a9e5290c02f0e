package xlsx_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/xlsx"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestOpenpyxlReadsWhatIsWritten(t *testing.T) {
	t.Parallel()
	name := t.TempDir() + "/t.xlsx"
	rows := table("n|id|code|=note|x|ok|day|at",
		[]any{
			1, 1234567890123456789, "007", "=1+1", 0.30000000000000004, true, schema.DateOf(march25),
			schema.LocalDateTimeOf(march25),
		},
		[]any{nil, 5, " <a> ", "#N/A", math.Inf(1), false, nil, nil})
	OK(t, xlsx.Write(t.Context(), name, rows.Stream(), xlsx.WriteOptions{Sheet: "A & B"}))
	Equal(t, strings.TrimSpace(Python(t, "testdata/peer.py", "read", name)),
		`s:n|s:id|s:code|s:=note|s:x|s:ok|s:day|s:at
n:1|s:1234567890123456789|s:007|s:=1+1|n:0.30000000000000004|b:True|d:2024-03-25 00:00:00|d:2024-03-25 09:30:01.005000
n:None|s:5|s: <a> |s:#N/A|s:Infinity|b:False|n:None|n:None`)
	SameTable(t, Must(open(t, name, xlsx.ReadOptions{Sheet: "A & B"})), rows)
}

func TestOddTextComesBack(t *testing.T) {
	name := t.TempDir() + "/t.xlsx"
	var values [][]any
	for _, text := range []string{"b", "", " ", "NULL", `\N`, "a\r\n\x00\v\uFFFF", "_x0041_x0042_", "_x0041\v", "12"} {
		values = append(values, []any{text, text, text, text, text, nil})
	}
	rows := table("b|a:int| a ||2024|none", values...)
	OK(t, xlsx.Write(t.Context(), name, rows.Stream(), xlsx.WriteOptions{}))
	SameTable(t, Must(open(t, name, none)), rows)
}

func TestValuesComeBack(t *testing.T) {
	t.Parallel()
	name := t.TempDir() + "/t.xlsx"
	rapid.Check(t, func(r *rapid.T) {
		kind := schema.Kind(rapid.IntRange(int(schema.KindBoolean), int(schema.KindPoint)).Draw(r, "kind"))
		rows := table("n|v", []any{1, Value(r, kind)}, []any{2, nil}, []any{3, Value(r, kind)})
		OK(r, xlsx.Write(t.Context(), name, rows.Stream(), xlsx.WriteOptions{}))
		SameTable(r, Must(open(t, name, none)), rows)
	})
}

func TestExcelsLimitsAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large tables")
	}
	t.Parallel()
	wide := make([]string, 16_385)
	for i := range wide {
		wide[i] = fmt.Sprint("c", i)
	}
	nulls := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.Null}}, nil)
	long := array.NewRecord(nulls, []arrow.Array{array.NewNull(1 << 20)}, 1<<20)
	folder := t.TempDir()
	for cause, rows := range map[string]*frame.Stream{
		"16,384": Must(frame.FromRows(wide, nil)).Stream(),
		"1,048,575 rows": Must(
			frame.NewStream(frame.Producer{Schema: nulls, Next: func() (arrow.Record, error) { return long, nil }})),
		"32,767 characters": table("s", []any{strings.Repeat("😀", 16_384)}).Stream(),
	} {
		Fails(t, xlsx.Write(t.Context(), folder+"/t.xlsx", rows, xlsx.WriteOptions{}), "t.xlsx", cause, "Parquet")
	}
	Equal(t, len(Must(os.ReadDir(folder))), 0)
}
