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

func TestANestedDictionaryWithNaNKeepsItsValues(t *testing.T) {
	a := dictionary(t, arrow.PrimitiveTypes.Float64, `["NaN", 2, 3]`, "[1, 2, null, 1]")
	b := dictionary(t, arrow.PrimitiveTypes.Float64, `[5, "NaN"]`, "[0, null]")
	nested := chainOf(inStruct(a), inStruct(b)).Derive("key", "v.f").Sort("key").Derive("v", "v.f")
	Same(t, exact(Must(nested.Frame()), "v"), []any{2.0, 2.0, 3.0, 5.0, nil, nil})
}

func inExtension(a arrow.Array) arrow.Array {
	as := &tagType{arrow.ExtensionBase{Storage: a.DataType()}}
	data := array.NewData(as, a.Len(), a.Data().Buffers(), nil, a.NullN(), 0)
	data.SetDictionary(a.Data().Dictionary())
	return array.MakeFromData(data)
}

func TestTheNullsBehindAnExtensionAreSeen(t *testing.T) {
	coded := inExtension(dictionary(t, arrow.PrimitiveTypes.Int64, "[10, null, 9]", "[0, 1, 2]"))
	for a, want := range map[arrow.Array]struct{ null, count, sum any }{
		coded:                         {[]any{false, true, false}, int64(2), int64(19)},
		inExtension(array.NewNull(2)): {[]any{true, true}, int64(0), nil},
	} {
		Same(t, exact(Must(chainOf(a).Derive("x", "v == nil").Frame()), "x"), want.null)
		all := Must(chainOf(a).Group(nil, frame.Count("v").As("count"), frame.Sum("v").As("sum")).Frame())
		Same(t, exact(all, "count"), []any{want.count})
		Same(t, exact(all, "sum"), []any{want.sum})
	}
}

func TestAnExtensionOfNullsCanBeSliced(t *testing.T) {
	Same(t, exact(Must(chainOf(inExtension(array.NewNull(3))).Head(2).Frame()), "v"), []any{nil, nil})
}

func TestAnExtensionThatIsStoredAsADictionaryKeepsItsValues(t *testing.T) {
	a := inExtension(dictionary(t, textTypes[0], `["a", "b", "c"]`, "[1, 2, null, 0]"))
	b := inExtension(dictionary(t, textTypes[0], `["d", "b"]`, "[0, null, 1]"))
	want := []any{"a", "b", "b", "c", "d", nil, nil}
	Same(t, exact(Must(chainOf(a, b).Sort("v").Frame()), "v"), want)
	nested := chainOf(inStruct(a), inStruct(b)).Derive("key", "v.f").Sort("key").Derive("v", "v.f")
	Same(t, exact(Must(nested.Frame()), "v"), want)
	shifted := chainOf(a).Head(1).Window(frame.WindowOptions{}, frame.Shift("v", 1).As("x"))
	Same(t, exact(Must(shifted.Frame()), "x"), []any{nil})
}
