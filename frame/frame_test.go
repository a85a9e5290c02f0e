package frame_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

// numbers gives 1 to n in records of three rows.
func numbers(n int, closed *int, end error) *frame.Stream {
	var rows [][]any
	for i := range n {
		rows = append(rows, []any{i + 1})
	}
	all := Must(frame.FromRows([]string{"n"}, rows)).Records()[0]
	at := int64(0)
	return Must(frame.NewStream(frame.Producer{
		Schema: all.Schema(), Close: func() error {
			*closed++
			return nil
		},
		Next: func() (arrow.Record, error) {
			at += 3
			if at-3 >= all.NumRows() {
				return nil, end
			}
			return all.NewSlice(at-3, min(at, all.NumRows())), nil
		},
	}))
}

func TestStreamsCloseOnceAndAreReadOnce(t *testing.T) {
	closed := 0
	s := numbers(10, &closed, io.EOF)
	Equal(t, Must(s.Collect()).Len(), 10)
	_, err := s.Collect()
	Fails(t, err, "only once")
	Same(t, Must(Must(numbers(10, &closed, io.EOF).Head(4).Collect()).Values("n")), []int{1, 2, 3, 4})
	_, err = numbers(10, &closed, fmt.Errorf("cut: %w", io.EOF)).Collect()
	Fails(t, err, "cut")
	_, err = numbers(10, &closed, io.EOF).Select("N")
	Fails(t, err, `did you mean "n"`)
	Equal(t, closed, 4)
}

func TestSelectCarriesCompanions(t *testing.T) {
	f := Must(frame.FromRows([]string{"a", "b"}, [][]any{{1, 1}, {2, "x"}}))
	Says(t, f.Warnings(), `"b"`, "mixed")
	Same(t, Must(Must(f.Stream().Select("b")).Collect()).Row(0).Map(),
		map[string]any{"b": "1", "<exact.b>": `{"integer":"1"}`})
}

func TestArrowTypesWiden(t *testing.T) {
	fields := []arrow.Field{
		{Name: "small", Type: arrow.PrimitiveTypes.Int8},
		{Name: "single", Type: arrow.PrimitiveTypes.Float32},
		{Name: "decimal", Type: &arrow.Decimal128Type{Precision: 20, Scale: 2}},
		{
			Name: "coded",
			Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
		},
		{Name: "large", Type: arrow.BinaryTypes.LargeString},
		{Name: "millis", Type: &arrow.TimestampType{Unit: arrow.Millisecond}},
		{Name: "point", Type: schema.Column{Type: schema.Type{Kind: schema.KindPoint}}.ArrowField().Type},
	}
	table := Must(array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), []string{
		`[{"small": -3, "single": 0.5, "decimal": "-0.10", "coded": "c", "large": "l", "millis": -1, "point": ` +
			`{"srid": 7203, "x": 1, "y": 2}}]`,
	}))
	f := Must(frame.FromTable(table))
	table.Release()
	f.Table().Release()
	Same(t, f.Row(0).Map(), map[string]any{
		"small": -3, "single": 0.5, "decimal": "-0.10", "coded": "c", "large": "l",
		"millis": schema.LocalDateTime{Seconds: -1, Nanos: 999e6},
		"point":  schema.Point{SRID: schema.Cartesian, X: 1, Y: 2},
	})
}

func TestReaderPassesOnAFailure(t *testing.T) {
	failure := errors.New("broken")
	reader := numbers(4, new(int), failure).Reader()
	defer reader.Release()
	_, err := Must(frame.FromReader(reader)).Collect()
	Equal(t, errors.Is(err, failure), true)
}

func TestTextIsBounded(t *testing.T) {
	text := Must(numbers(100, new(int), io.EOF).Text(frame.TextOptions{Rows: 5}))
	Equal(t, strings.Join(strings.Fields(text), " "), "n integer ─────── 1 2 3 … 99 100 100 rows (5 shown), 1 column")
	Equal(t, strings.Count(Must(numbers(100, new(int), io.EOF).Text(frame.TextOptions{Rows: -1})), "\n"), 103)

	wide := Must(frame.FromRows([]string{"名前", "long", "last"},
		[][]any{{"", strings.Repeat("x", 1e6), 1}, {nil, "a\tb", 2}}))
	Equal(t, wide.Text(frame.TextOptions{Width: 35}), `名前    long
string  string
──────  ────────────────────────
""      xxxxxxxxxxxxxxxxxxxxxxx…
null    a\tb
2 rows, 3 columns
not shown: last`)
	Equal(t, Must(frame.FromRows(nil, nil)).String(), "0 rows, 0 columns")
	Equal(t, (*frame.Frame)(nil).String(), "no frame")
}
