package frame_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func framed(names string, rows ...[]any) *frame.Frame {
	return Must(frame.FromRows(strings.Fields(names), rows))
}

func TestAFieldThatCanBeNullNeedsNoColumn(t *testing.T) {
	type person struct {
		Name string
		Born *schema.Date
		Tags []string
		Town sql.NullString
	}
	var people []person
	OK(t, framed("name", []any{"Ada"}).ToStructs(&people))
	Equal(t, people, []person{{Name: "Ada"}})
	OK(t, framed("<labels>").ToStructs(&people))
	Equal(t, people, []person{})
	Fails(t, framed("nom", []any{"Ada"}).ToStructs(&people), `"Name"`, "a pointer stays nil")
	Fails(t, framed("name born BORN", []any{"Ada", nil, nil}).ToStructs(&people), `"Born"`)
}

func TestRowsCanBeRangedOver(t *testing.T) {
	f := framed("n", []any{0}, []any{1})
	closed, given := 0, 0
	twice := func(end error) *frame.Stream {
		given = 0
		return Must(frame.NewStream(frame.Producer{
			Schema: f.ArrowSchema(), Close: func() error { closed++; return nil },
			Next: func() (arrow.Record, error) {
				if given++; given > 2 {
					return nil, end
				}
				return f.Records()[0], nil
			},
		}))
	}
	var rows iter.Seq2[int, *frame.Row] = Must(twice(io.EOF).Collect()).All()
	var seen []any
	for at, row := range rows {
		seen = append(seen, at, row.Value("n"))
	}
	Same(t, seen, []any{0, 0, 1, 1, 2, 0, 3, 1})

	for row, err := range twice(io.EOF).All() {
		OK(t, err)
		row.Int("wrong")
		break
	}
	Equal(t, closed, 2)
	last := func(s *frame.Stream, name string) (rows int, err error) {
		var row *frame.Row
		for row, err = range s.All() {
			if err == nil {
				row.Int(name)
				rows++
			}
		}
		return rows, err
	}
	count, err := last(twice(errors.New("it broke")), "n")
	Equal(t, count, 4)
	Fails(t, err, "it broke")
	_, err = last(twice(io.EOF), "m")
	Fails(t, err, "row 1", `"m"`)
	Equal(t, Must(last(twice(io.EOF), "n")), 4)
}

func TestFramesMarshalToNaturalJSON(t *testing.T) {
	at := time.Date(2024, 3, 31, 3, 30, 0, 0, Must(time.LoadLocation("Europe/Berlin")))
	f := framed("z day at mixed f raw in",
		[]any{1, schema.Date(19807), at, 1, 2.0, []byte{255}, map[string]any{"p": []any{schema.Point{SRID: 7203}}}},
		[]any{nil, nil, at.UTC(), "a", math.Inf(-1), nil, nil})
	const second = `{"z":null,"day":null,"at":"2024-03-31T01:30:00Z","mixed":"a","f":"-Infinity","raw":null,"in":null}`
	Equal(t, string(Must(json.Marshal(f))), `[{"z":1,"day":"2024-03-25","at":"2024-03-31T03:30:00+02:00","mixed":1,`+
		`"f":2.0,"raw":"/w==","in":{"p":[{"srid":7203,"x":0,"y":0}]}},`+second+`]`)
	Equal(t, string(Must(json.Marshal([]any{f.Row(1), f.Head(0), (*frame.Frame)(nil)}))), `[`+second+`,[],null]`)
	_, err := json.Marshal(framed("s", []any{"\xff"}))
	Fails(t, err, `row 1, column "s"`, "UTF-8")
}

func TestDiffTellsWhereFramesDiffer(t *testing.T) {
	type row = []any
	want := framed("id x", row{1, 0.3}, row{2, math.NaN()}, row{2, math.NaN()})
	shuffled := framed("x id", row{math.NaN(), 2}, row{0.30000001, 1}, row{math.NaN(), 2})
	loose := frame.DiffOptions{IgnoreRowOrder: true, IgnoreColumnOrder: true, Tolerance: 1e-6}
	long := strings.Repeat("a", 100)
	for _, c := range []struct {
		want, got *frame.Frame
		opts      frame.DiffOptions
		diff      string
	}{
		{want, want, frame.DiffOptions{}, ""},
		{want, shuffled, loose, ""},
		{want, nil, loose, "want 3 rows, got a nil frame"},
		{want, shuffled, frame.DiffOptions{IgnoreRowOrder: true}, `want the columns in the order "id", "x", ` +
			`got "x", "id"` +
			"\nwanted row 1 is missing: {id: 1, x: 0.3}\nrow 2 is not wanted: {id: 1, x: 0.30000001}"},
		{want, want.Head(2), loose, "want 3 rows, got 2\nwanted row 3 is missing: {id: 2, x: NaN}"},
		{framed("a b", row{1, 1}), framed("a c", row{1.0, 1}), frame.DiffOptions{Tolerance: 1}, `column "a": want ` +
			"integer, got float\ncolumn \"b\" is missing\ncolumn \"c\" is not wanted\n" +
			"row 1, column \"a\": want 1, got 1.0"},
		{framed("a", row{1}, row{"b"}), framed("a", row{"1"}, row{"b"}), frame.DiffOptions{},
			`row 1, column "a": want 1, got "1"`},
		{framed("a", row{math.Inf(1)}), framed("a", row{1.0}), frame.DiffOptions{Tolerance: 1},
			`row 1, column "a": want Infinity, got 1.0`},
		{framed("a", row{long + "b"}), framed("a", row{long + "c"}), frame.DiffOptions{},
			`row 1, column "a": want …` + long[:20] + `b"}, got …` + long[:20] + `c"}`},
	} {
		Equal(t, frame.Diff(c.want, c.got, c.opts), c.diff)
	}
	zeros := Must(frame.FromColumns([]string{"id"}, make([]int, 50)))
	Equal(t, strings.HasSuffix(frame.Diff(zeros.Head(0), zeros, loose), "\nand 31 more differences"), true)
	Equal(t, [2]bool{cmp.Equal([]any{want}, []any{want.Head(3)}), cmp.Equal(want, shuffled)}, [2]bool{true, false})
}
