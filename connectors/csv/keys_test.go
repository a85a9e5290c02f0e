package csv_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestAKeyIsNeverAFloatAndTakesTheKindThatItsCellsAllow(t *testing.T) {
	for _, c := range []struct {
		text string
		wish schema.Kind
		want []any
	}{
		{"k;x\n1.10;a\n1.2;a\n", schema.KindNull, []any{"1.10", "1.2"}},
		{"k;x\n1.5;a\n2;a\n", schema.KindFloat, []any{1.5, 2.0}},
		{"k;x\n1.0;a\n;a\n9007199254740992.0;a\n", schema.KindNull, []any{1, nil, 9007199254740992}},
		{"k;x\n1,0;a\n-2,0;a\n", schema.KindNull, []any{1, -2}},
		{"k;x\n1.0;a\n2;a\n", schema.KindNull, []any{"1.0", "2"}},
		{"k;x\n1.0;a\n2;a\n", schema.KindInteger, []any{1, 2}},
		{"k;x\n1.0;a\n2.0;a\n", schema.KindString, []any{"1.0", "2.0"}},
		{"k;x\n1.0;a\n1e+300;a\n", schema.KindInteger, []any{"1.0", "1e+300"}},
		{"k;x\n1.0;a\n100000000000000000000.0;a\n", schema.KindNull, []any{"1.0", "100000000000000000000.0"}},
		{"k;x\n 12 ;a\n ;a\n1,234,567;a\n", schema.KindString, []any{"12", nil, "1,234,567"}},
		{"k;x\n007;a\n12;a\n", schema.KindInteger, []any{"007", "12"}},
		{"k:float;x\n1.10;a\n", schema.KindString, []any{1.1}},
	} {
		name := filepath.Join(t.TempDir(), "keys.csv")
		OK(t, os.WriteFile(name, []byte(c.text), 0o644))
		rows := Must(Must(csv.Open(t.Context(), name, csv.ReadOptions{})).Select("k"))
		rows = Must(rows.AsKeys(map[string]schema.Kind{"k": schema.KindNull}))
		rows = Must(rows.AsKeys(map[string]schema.Kind{"k": c.wish}))
		Same(t, []any{c.text, Must(Must(rows.Collect()).Values("k"))}, []any{c.text, c.want})
	}
}
