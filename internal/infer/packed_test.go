package infer_test

import (
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

// chunkOf fills one column with all the values in some bytes, as a query does.
func chunkOf(packed []byte, casts map[string]schema.Type) (column.Chunk, error) {
	batch := infer.NewBatch(casts)
	cells := Must(batch.Column("c"))
	var flattener neo.Flattener
	r := packstream.NewReader(packed)
	for ; len(r.Rest()) > 0; batch.EndRow() {
		if err := cells.SetPacked(flattener.Flat(&r)); err != nil {
			return column.Chunk{}, err
		}
	}
	return batch.Chunk(), nil
}

func pack(values ...any) (packed []byte) {
	for _, v := range values {
		packed = packstream.Append(packed, v)
	}
	return packed
}

func TestPackedCellsGiveTheChunkThatValuesGive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := Column(t, rapid.IntRange(1, 6).Draw(t, "rows"))
		if rapid.Bool().Draw(t, "maps") {
			for i, other := range Column(t, len(values)) {
				values[i] = []any{map[string]any{"a": values[i]}, map[string]any{"b": other}, nil}
			}
		}
		got := Must(chunkOf(pack(values...), nil))
		want := column.NewChunk([]string{"c"}, [][]any{values}, len(values))
		Equal(t, got.Record.Schema().String(), want.Record.Schema().String())
		Equal(t, array.RecordApproxEqual(got.Record, want.Record, array.WithNaNsEqual(true)), true)
		Same(t, column.Values(column.Exact(got.Record, 0), len(values)), values)
		Equal(t, got.Censuses["c"].Counts, want.Censuses["c"].Counts)
	})
}

func TestNoValueIsBoxed(t *testing.T) {
	const rows = 10_000
	for _, v := range []any{
		true, int64(1 << 40), 1.5, "text", []byte("bytes"), schema.Date(20000), schema.LocalTime(1e12),
		schema.Time{Clock: 1e12, Offset: 3600}, schema.LocalDateTime{Seconds: 1e9},
		time.Unix(1e9, 0).In(value.Offset(0)),
		schema.Duration{Days: 1000}, schema.Point{SRID: schema.Cartesian, X: 1}, []any{1.5, 2.5}, []any{"a", nil},
		map[string]any{"key": int64(1000)}, value.Vector{Type: "float32", Data: "1234"},
	} {
		packed := slices.Repeat(pack(v), rows)
		if allocations := testing.AllocsPerRun(1, func() { Must(chunkOf(packed, nil)) }); allocations > rows/20 {
			t.Errorf("%d cells of %s took %v allocations", rows, value.KindOf(v), allocations)
		}
	}
}

func TestFloat32IsCheckedForLoss(t *testing.T) {
	casts := map[string]schema.Type{"c": Must(schema.ParseType("float32[]"))}
	exact := float64(float32(0.1))
	vector, _ := value.VectorOf("float64", []any{0.25})
	chunk := Must(chunkOf(pack([]any{exact, nil}, nil, []any{int64(3)}, vector), casts))
	Equal(t, chunk.Record.Column(0).DataType().String(), "list<element: float32, nullable>")
	Same(t, column.Values(column.GetAt(chunk.Record, 0), 4), []any{[]any{exact, nil}, nil, []any{3.0}, []any{0.25}})
	for _, number := range []any{0.1, 1e300, int64(1<<24 + 1)} {
		_, err := chunkOf(pack([]any{exact, number}), casts)
		Fails(t, err, value.Text(number), "more than 32 bits")
	}
}

// FuzzPacked gives any bytes to all that reads a record. They give an error, or a table that has their values.
func FuzzPacked(f *testing.F) {
	const (
		node = "\xb4N\x01\x91\x81L\xa1\x84<id>\x01\x81e"
		path = "\xb3P\x92" + node + node + "\x91\xb4r\x01\x81T\xa0\x81r\x94\x01\x01\xff\x00"
	)
	for _, seed := range []string{node, path, "\xb8R\x01\x02\x03\x81T\xa0\x81a\x81b\x81c", "\xa2\x81a\x01\x81a\x02"} {
		f.Add([]byte(seed))
	}
	f.Add(pack([]any{1.5, nil}, time.Unix(1, 1).In(value.Offset(60)), value.Vector{Type: "int16", Data: "ab"}))
	f.Add(pack(schema.Point{SRID: schema.Cartesian3D}, schema.Duration{}, schema.Time{}, map[string]any{"a": "b"}))
	f.Fuzz(func(t *testing.T, packed []byte) {
		_, _ = chunkOf(packed, map[string]schema.Type{"c": Must(schema.ParseType("float32[]"))})
		chunk, err := chunkOf(packed, nil)
		if err != nil || len(packed) == 0 {
			return
		}
		tally := column.Tally{}
		tally.Add(chunk)
		record := tally.Unify([]string{"c"}, true).Convert(chunk.Record)
		get := column.Stored(record, 0)
		r := packstream.NewReader(packed)
		for row := range int(record.NumRows()) {
			flat := new(neo.Flattener).Flat(&r)
			want, got := flat.Value(), get(row)
			OK(t, flat.Err())
			if plain := value.KindOf(want) <= schema.KindBytes && value.ValidText(want); plain {
				Same(t, got, want)
			}
		}
		Equal(t, len(r.Rest()), 0)
	})
}
