package csv_test

import (
	"flag"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Tests take the same seed on every run, unless the command line names another.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
}

var fragments = []string{
	"", " ", "\t", "\n", "\r", ",", ";", "|", `"`, "'", "=", "+", "-", "@", ":", ".", "# ", "\x00", "\uFEFF", "\uFFFD",
	"\u00A0", "é", "x",
	"0", "1", "007", "1.5", "1,5", "1.234", "1,234", "1.000.000", "NaN", "true", "2024-01-02", "01/02/2024",
	"25/12/2024", "9:30",
	"$", ":int", ":'string", "sep=", "[1]", "NULL", `\N`, `\`, "#", "::", "a", "1 2", "1.50", "1E4", "101,102",
	":LABEL", ":IGNORE",
}

func texts() *rapid.Generator[string] {
	glued := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 3), func(parts []string) string {
		return strings.Join(parts, "")
	})
	return rapid.OneOf(glued, glued, rapid.SampledFrom(fragments), rapid.StringN(0, 8, -1))
}

func scalars() []*rapid.Generator[any] {
	nanos := rapid.SampledFrom([]int{0, 500_000_000, 123_456_000, 999_999_999})
	local := rapid.Custom(func(t *rapid.T) time.Time {
		seconds := rapid.OneOf(rapid.Int64Range(-3e9, 4e9), rapid.Int64Range(-1e12, 1e12))
		return time.Unix(seconds.Draw(t, "seconds"), int64(nanos.Draw(t, "nanos"))).UTC()
	})
	offsets := rapid.SampledFrom([]int{0, 3600, -34200, 64800, 3661})
	return []*rapid.Generator[any]{
		texts().AsAny(), texts().AsAny(), rapid.Bool().AsAny(), rapid.Int64().AsAny(),
		rapid.SliceOfN(rapid.Byte(), 0, 6).AsAny(),
		rapid.Float64().AsAny(),
		rapid.SampledFrom([]float64{1.234, -12.345, 2, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}).
			AsAny(),
		rapid.Map(local, schema.DateOf).AsAny(), rapid.Map(local, schema.LocalTimeOf).AsAny(),
		rapid.Map(local, schema.LocalDateTimeOf).AsAny(),
		rapid.Custom(func(t *rapid.T) any {
			return schema.Time{Clock: schema.LocalTimeOf(local.Draw(t, "clock")), Offset: offsets.Draw(t, "offset")}
		}),
		rapid.Custom(func(t *rapid.T) any {
			zone, err := value.Location(
				rapid.SampledFrom([]string{"", "UTC", "+05:30", "Europe/Oslo", "America/St_Johns"}).Draw(t, "zone"))
			testenv.OK(t, err)
			return local.Draw(t, "instant").In(zone)
		}),
		rapid.Custom(func(t *rapid.T) any {
			part := rapid.Int64Range(-1e9, 1e9)
			return schema.Duration{
				Months:  part.Draw(t, "months"),
				Days:    part.Draw(t, "days"),
				Seconds: part.Draw(t, "seconds"),
				Nanos:   nanos.Draw(t, "nanos"),
			}
		}),
		rapid.Custom(func(t *rapid.T) any {
			coordinate := rapid.Float64Range(-90, 90)
			p := schema.Point{
				SRID: rapid.SampledFrom([]int{schema.WGS84, schema.Cartesian3D}).Draw(t, "srid"),
				X:    coordinate.Draw(t, "x"),
				Y:    coordinate.Draw(t, "y"),
			}
			if p.HasZ() {
				p.Z = coordinate.Draw(t, "z")
			}
			return p
		}),
	}
}

func drawTable(t *rapid.T) *frame.Frame {
	names := rapid.SliceOfNDistinct(rapid.OneOf(rapid.SampledFrom([]string{"a", "b", "c"}), texts()), 1, 4, rapid.ID).
		Draw(t, "names")
	rows := make([][]any, rapid.IntRange(0, 5).Draw(t, "rows"))
	kinds := rapid.SampledFrom(scalars())
	null := rapid.Just[any](nil)
	for range names {
		cells := kinds.Draw(t, "kind")
		switch rapid.IntRange(0, 5).Draw(t, "shape") {
		case 3:
			cells = rapid.OneOf(cells, null)
		case 4:
			cells = rapid.SliceOfN(rapid.OneOf(cells, cells, null), 0, 3).AsAny()
		case 5:
			cells = rapid.OneOf(cells, kinds.Draw(t, "other kind"), null)
		}
		for i := range rows {
			rows[i] = append(rows[i], cells.Draw(t, "cell"))
		}
	}
	return table(t, names, rows...)
}

func checkRoundTrip(t tester, f *frame.Frame, opts csv.WriteOptions) *frame.Frame {
	t.Helper()
	text := written(t, f, opts)
	back := mustRead(t, text, csv.ReadOptions{})
	if got, want := dump(back), dump(f); got != want {
		t.Fatalf("\n got %q\nwant %q\nfile %q", got, want, text)
	}
	return back
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		back := checkRoundTrip(t, drawTable(t), csv.WriteOptions{
			Spreadsheet: rapid.Bool().Draw(t, "spreadsheet"),
			Delimiter:   rapid.SampledFrom([]rune{0, ',', ';', '\t', '|'}).Draw(t, "delimiter"),
			Decimal:     rapid.SampledFrom([]rune{0, ','}).Draw(t, "decimal"),
		})
		if len(back.Warnings()) > 0 {
			t.Fatalf("our own file gives warnings: %q", back.Warnings())
		}
	})
}

// FuzzOpen checks that any text is refused by Open or read to its end, and then survives a round trip.
func FuzzOpen(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,x\n,\"\"\n", "Title\r\n\r\na;b\r\n1,5;25.03.2024\r\n", "sep=|\na|b\n\"x\"\"\n\"|1 000\n",
		"\xff\xfea\x00\n\x001\x00",
		"a:int[]\tb:point\n1;2\t{x:1,y:2}\n", "\"a:any\",\"b:'string\"\n,\n,'=1\n", "\"a\",\"b\"\n\"\",\"\"\n",
		gzipped("a\n1\n"),
		"a,<exact.a>\n2024-01-01T00:00Z,\n2024-01-01 1:00 PM+01:00,x\n",
		"d:date,t:time,p:duration\n\"Jan 2, 2024\",9:30Z,-P1DT0.5S\n",
		"a:any[],b:bytes,c:datetime[]\n[null],AQ==,2024-01-01;2024-01-01T00:00[Europe/Oslo]\n",
		"# a\n# b\tc\n0\t1\n", "#x\n 0  1\n2 3 \n", "1::a::b|c\n", "a,a\nNULL,\\N\n1,\"\\\"\"\n",
		"a\tb\n\"1\t2\n1.1\t1.10\t3\n",
	} {
		f.Add([]byte(seed), byte(0))
	}
	options := []csv.ReadOptions{
		{}, {KeepInvalid: true}, {Decimal: ',', DateOrder: "ymd", Null: []string{"x"}}, {Delimiter: ' ', HeaderLine: 2},
	}
	options = append(options, csv.ReadOptions{NoHeader: true, KeepInvalid: true}, csv.ReadOptions{Quotes: "backslash"},
		csv.ReadOptions{Separator: "spaces", Names: []string{"a", "b:int"}})
	f.Fuzz(func(t *testing.T, text []byte, choice byte) {
		opts := options[int(choice)%len(options)]
		got, err := read(t, string(text), opts)
		if err != nil {
			testenv.Fails(t, err, "t.csv")
			return
		}
		marked := slices.ContainsFunc(got.ArrowSchema().Fields(), func(field arrow.Field) bool {
			return field.Metadata.FindKey(column.DeclaredKey) >= 0
		})
		if !marked {
			checkRoundTrip(t, got, csv.WriteOptions{})
		}
	})
}
