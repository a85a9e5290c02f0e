package frame_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

var textTypes = []arrow.DataType{arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView}

// dictionary takes its values and its indices as JSON.
func dictionary(t *testing.T, of arrow.DataType, values, indices string) arrow.Array {
	parse := func(as arrow.DataType, cells string) arrow.Array {
		a, _, err := array.FromJSON(memory.DefaultAllocator, as, strings.NewReader(cells))
		OK(t, err)
		return a
	}
	coded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: of}
	return array.NewDictionaryArray(coded, parse(coded.IndexType, indices), parse(of, values))
}

func inStruct(a arrow.Array) arrow.Array {
	return Must(array.NewStructArray([]arrow.Array{a}, []string{"f"}))
}

func TestEveryDictionaryCanBeEmptyOrNull(t *testing.T) {
	for _, texts := range textTypes {
		a := dictionary(t, texts, `["a"]`, "[0]")
		for _, rows := range []*frame.Chain{chainOf(a), chainOf(inStruct(a))} {
			Equal(t, Must(rows.Filter("v == nil").Frame()).Len(), 0)
			shifted := rows.Window(frame.WindowOptions{}, frame.Shift("v", 1).As("x"))
			Same(t, exact(Must(shifted.Frame()), "x"), []any{nil})
		}
	}
}

func TestDictionariesThatDifferKeepTheirValues(t *testing.T) {
	for _, texts := range textTypes {
		a := dictionary(t, texts, `["a", "b", "c"]`, "[1, 2, null, 0]")
		b := array.NewSlice(dictionary(t, texts, `["d", "b"]`, "[1, 0, null, 1]"), 1, 4)
		want := []any{"a", "b", "b", "c", "d", nil, nil}
		Same(t, exact(Must(chainOf(a, b).Sort("v").Frame()), "v"), want)
		nested := chainOf(inStruct(a), inStruct(b)).Derive("key", "v.f").Sort("key").Derive("v", "v.f")
		Same(t, exact(Must(nested.Frame()), "v"), want)
	}
}
