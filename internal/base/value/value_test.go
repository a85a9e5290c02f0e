package value_test

import (
	"bytes"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestEveryFormRestoresItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, v := range testenv.Column(t, 20) {
			encoded := value.Reader(value.Append(nil, v))
			forms := []any{encoded.Next(), testenv.Must(value.ParseTagged(value.Tagged(v)))}
			if kind := value.KindOf(v); v != nil && kind != schema.KindList {
				parsed, _ := value.Parse(value.Text(v), kind)
				forms = append(forms, parsed)
			}
			for _, form := range forms {
				if !value.Same(form, v) {
					t.Fatalf("%#v came back as %#v", v, form)
				}
			}
			testenv.OK(t, value.Check(v))
		}
	})
}

// Companion columns store this form, so it may never change.
func TestTaggedForm(t *testing.T) {
	v := []any{int64(1), 1.0, map[string]any{"d": schema.Date(0)}, []byte{1}, nil}
	testenv.Equal(t, value.Tagged(v),
		`{"list":[{"integer":"1"},{"float":"1.0"},{"map":{"d":{"date":"1970-01-01"}}},{"bytes":"AQ=="},null]}`)
}

func TestKeysCompareAsInNeo4j(t *testing.T) {
	order := func(a, b any) int { return bytes.Compare(value.AppendKey(nil, a), value.AppendKey(nil, b)) }
	testenv.Equal(t, order(int64(1), 1.0), 0)
	testenv.Equal(t, order([]any{int64(0)}, []any{math.Copysign(0, -1)}), 0)
	testenv.Equal(t, order(int64(-5), int64(3)), -1)
	testenv.Equal(t, order(int64(1<<53+1), float64(1<<53)), 1)
	testenv.Equal(t, order(int64(1), "1") != 0, true)
}

func TestCast(t *testing.T) {
	cast := func(v any, to string) (any, error) { return value.Cast(v, testenv.Must(schema.ParseType(to))) }
	for _, c := range [][3]any{
		{" 42 ", "integer", 42}, {2.0, "integer", 2}, {int64(3), "float", 3.0}, {"Yes", "boolean", true},
		{1.0, "string", "1.0"},
		{"[1, 2]", "float[]", []float64{1, 2}}, {"P1W", "duration", schema.Duration{Days: 7}}, {nil, "date", nil},
	} {
		testenv.Same(t, testenv.Must(cast(c[0], c[1].(string))), c[2])
	}
	for _, c := range [][2]any{
		{2.5, "integer"}, {int64(1<<53 + 1), "float"}, {"99999999999999999999", "integer"}, {"2023-02-29", "date"},
		{"0x10", "float"},
		{"24:00", "localtime"}, {"2024-01-01T00:00+05:00[Europe/Oslo]", "datetime"},
		{"{latitude: 91, longitude: 0}", "point"}, {true, "date"},
	} {
		_, err := cast(c[0], c[1].(string))
		testenv.Fails(t, err, c[1].(string))
	}
}
