package parquet_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// shape is a kind of table that strains memory or speed, as a record to repeat.
type shape struct {
	name    string
	columns int
	rows    int
	cell    func(random *rand.Rand, row, column int) any
}

func noise(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

var (
	largeShape = shape{"large values", 1, 1, func(random *rand.Rand, _, _ int) any { return noise(random, 5<<20) }}

	vectorShape = shape{"vectors", 1, 500, func(random *rand.Rand, _, _ int) any {
		vector := make([]any, 1536)
		for i := range vector {
			vector[i] = float64(random.Float32())
		}
		return vector
	}}
	sparseShape = shape{"sparse", 200, 5000, func(random *rand.Rand, row, column int) any {
		if row%200 != column {
			return nil
		}
		return fmt.Sprint("value ", random.Uint32())
	}}
)

func (s shape) record(t tester) arrow.Record {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	names := make([]string, s.columns)
	rows := make([][]any, s.rows)
	for c := range names {
		names[c] = fmt.Sprint("c", c)
		for r := range rows {
			rows[r] = append(rows[r], s.cell(random, r, c))
		}
	}
	return fromRows(t, names, rows...).Records()[0]
}

func liveBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Each of these tables takes half as much again as the limit, or more, as Arrow arrays.
func TestMemoryIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large files")
	}
	const limit = 48 << 20
	for _, c := range []struct {
		shape
		records int
	}{{largeShape, 20}, {vectorShape, 12}, {sparseShape, 18}} {
		t.Run(c.name, func(t *testing.T) {
			record := c.record(t)
			name := filepath.Join(t.TempDir(), "table.parquet")
			before := liveBytes()
			watch := func(doing string) {
				if held := liveBytes() - before; held > limit {
					t.Fatalf("%s holds %d MB", doing, held>>20)
				}
			}
			rows := repeat(t, record, func(n int) error {
				watch("writing")
				return times(c.records)(n)
			})
			testenv.OK(t, parquet.Write(t.Context(), name, rows, parquet.WriteOptions{Compression: "none"}))

			rows, err := parquet.Open(t.Context(), name, parquet.ReadOptions{})
			testenv.OK(t, err)
			count := 0
			testenv.OK(t, rows.Each(func(f *frame.Frame) error {
				watch("reading")
				count += f.Len()
				return nil
			}))
			if count != c.records*c.rows {
				t.Errorf("got %d rows, want %d", count, c.records*c.rows)
			}
		})
	}
}

func TestADictionaryExpandsFrameByFrame(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large tables")
	}
	t.Parallel()
	const size, count = 100 << 10, 1000
	entries := fromRows(t, []string{"v"}, []any{make([]byte, size)}).Records()[0].Column(0)
	zeros := array.NewInt8Builder(column.Memory)
	zeros.AppendValues(make([]int8, count), nil)
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: entries.DataType()}
	f := roundTrip(t, fromArray(t, array.NewDictionaryArray(kind, zeros.NewArray(), entries)))
	for _, record := range f.Records() {
		if record.NumRows()*size > 9<<20 {
			t.Errorf("a frame has %d rows of %d bytes", record.NumRows(), size)
		}
	}
	if f.Len() != count {
		t.Errorf("got %d rows, want %d", f.Len(), count)
	}
}
