package parquet_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func scalars(t *rapid.T) *rapid.Generator[any] {
	kind := schema.Kind(rapid.IntRange(int(schema.KindNull), int(schema.KindPoint)).Draw(t, "kind"))
	if kind == schema.KindNull {
		return rapid.Just[any](nil)
	}
	return rapid.Custom(func(t *rapid.T) any { return testenv.Value(t, kind) })
}

// cells draws a type, and gives a generator of its values and nulls.
func cells(t *rapid.T, depth int) *rapid.Generator[any] {
	var present *rapid.Generator[any]
	switch shape := rapid.IntRange(0, 4).Draw(t, "shape"); {
	case depth == 0 || shape > 2:
		present = scalars(t)
	case shape == 0:
		present = rapid.SliceOfN(cells(t, depth-1), 0, 4).AsAny()
	case shape == 1:
		a := cells(t, depth-1)
		b := cells(t, depth-1)
		present = rapid.Custom(func(t *rapid.T) any { return map[string]any{"a": a.Draw(t, "a"), "b": b.Draw(t, "b")} })
	default:
		present = rapid.OneOf(scalars(t), scalars(t))
	}
	return rapid.OneOf(present, present, rapid.Just[any](nil))
}

func tables(t *rapid.T) *frame.Frame {
	rows := make([][]any, rapid.IntRange(0, 40).Draw(t, "rows"))
	names := make([]string, rapid.IntRange(1, 5).Draw(t, "columns"))
	for i := range names {
		names[i] = fmt.Sprint(rapid.StringN(0, 4, -1).Draw(t, "name"), "/", i)
		values := cells(t, 4)
		for r := range rows {
			rows[r] = append(rows[r], values.Draw(t, "cell"))
		}
	}
	return fromRows(t, names, rows...)
}

func TestAnyTableComesBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		want, files := tables(t), &memory{}
		testenv.OK(t, parquet.Write(t.Context(), "table", want.Stream(), parquet.WriteOptions{
			Storage:      files,
			Compression:  rapid.SampledFrom([]string{"zstd", "none"}).Draw(t, "compression"),
			RowGroupRows: rapid.IntRange(0, 40).Draw(t, "group"),
		}))
		got, err := collect(t, "table", parquet.ReadOptions{Storage: files})
		testenv.OK(t, err)
		sameFrame(t, got, want)
	})
}
