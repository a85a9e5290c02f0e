package parquet_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func peers(t *testing.T, args ...string) string {
	t.Helper()
	return testenv.Python(t, append([]string{filepath.Join("testdata", "peers.py")}, args...)...)
}

// pyarrow gives that library's reading of each file.
func pyarrow(t *testing.T, files []string) []*frame.Frame {
	t.Helper()
	folder := t.TempDir()
	peers(t, append([]string{"to_arrow", folder}, files...)...)
	frames := make([]*frame.Frame, len(files))
	for i, file := range files {
		reader, err := ipc.NewReader(bytes.NewReader(contents(t, filepath.Join(folder, filepath.Base(file)))))
		testenv.OK(t, err)
		rows, err := frame.FromReader(reader)
		testenv.OK(t, err)
		frames[i], err = rows.Collect()
		testenv.OK(t, err)
	}
	return frames
}

func duckDB(t *testing.T, statements ...string) (results [][]string) {
	t.Helper()
	testenv.OK(t, json.Unmarshal([]byte(peers(t, append([]string{"query"}, statements...)...)), &results))
	return results
}

func glob(t *testing.T, folder string, count int) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	testenv.OK(t, err)
	if len(files) != count {
		t.Fatalf("%s has %d files, want %d", folder, len(files), count)
	}
	return files
}

func agreeWithPyarrow(t *testing.T, files []string) {
	t.Helper()
	for i, want := range pyarrow(t, files) {
		t.Run(filepath.Base(files[i]), func(t *testing.T) {
			got := load(t, files[i])
			sameValues(t, got, want)
			sameValues(t, roundTrip(t, got), want)
			if warnings := got.Warnings(); len(warnings) > 0 {
				t.Errorf("got the warnings %q", warnings)
			}
		})
	}
}

func TestApacheFiles(t *testing.T) {
	t.Parallel()
	folder := testenv.Data(t, "parquet-testing")
	// pyarrow refuses the first, and overflows on the second.
	keys := filepath.Join(folder, "incorrect_map_schema.parquet")
	stamps := filepath.Join(folder, "int96_from_spark.parquet")
	agreeWithPyarrow(t,
		slices.DeleteFunc(glob(t, folder, 38), func(file string) bool { return file == keys || file == stamps }))

	wantValues(t, load(t, keys), "my_map", map[string]any{"parent": "another", "name": "report"})
	at := func(year int, month time.Month, day, hour int) time.Time {
		return time.Date(year, month, day, hour, 0, 0, 0, zone(t, ""))
	}
	wantValues(t, load(t, stamps), "a", at(2024, 1, 1, 20).Add(34*time.Minute+56123456*time.Microsecond),
		at(2024, 1, 1, 1), at(9999, 12, 31, 3), at(2024, 12, 30, 23), nil, at(290000, 12, 30, 23))
}

func TestSparkConnectorFolder(t *testing.T) {
	ports := load(t, filepath.Join(testenv.Data(t, "spark-connector"), "ports"))
	for _, f := range []*frame.Frame{ports, roundTrip(t, ports)} {
		wantValues(t, f, "<labels>", []any{"Port"}, []any{"Port"})
		wantValues(t, f, "at", schema.Point{SRID: schema.WGS84, X: 10.74, Y: 59.9},
			schema.Point{SRID: schema.WGS84, X: 10.14, Y: 54.32})
		wantValues(t, f, "tide", schema.Duration{Seconds: 44700},
			schema.Duration{Months: 1, Days: 2, Seconds: 3, Nanos: 4})
		wantValues(t, f, "opens", schema.LocalTime(390*time.Minute), schema.LocalTime(5*time.Hour))
		wantValues(t, f, "call", schema.Time{Clock: schema.LocalTime(615 * time.Minute), Offset: 7200},
			schema.Time{Clock: schema.LocalTime(9 * time.Hour)})
	}
}

func TestFilesOfPyarrowAndDuckDB(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	peers(t, "write", folder)
	agreeWithPyarrow(t, glob(t, folder, 13))
	if owner, _ := load(t, filepath.Join(folder, "zstd.parquet")).ArrowSchema().Metadata().
		GetValue("owner"); owner != "harbour office" {
		t.Errorf("the table's owner is %q", owner)
	}
}

func TestIntervalOfDuckDB(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "span.parquet")
	duckDB(t, fmt.Sprintf("COPY (SELECT INTERVAL '14 months 3 days 1500 milliseconds' AS v) TO '%s'", name))
	wantValues(t, load(t, name), "v", schema.Duration{Months: 14, Days: 3, Seconds: 1, Nanos: 5e8})
}

func TestLegacyTimestampsGetTheUnitThatTheyNeed(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	peers(t, "write_int96", folder)
	at := func(seconds int64, nanos int) any { return schema.LocalDateTime{Seconds: seconds, Nanos: nanos} }
	wantValues(t, load(t, filepath.Join(folder, "far.parquet")), "at", at(253402300799, 0))
	wantValues(t, load(t, filepath.Join(folder, "[fp][il]*")), "at", at(0, 1), at(0, 2), at(1, 0))
	_, err := collect(t, folder, parquet.ReadOptions{})
	testenv.Fails(t, err, "far.parquet", `column "at"`, "beyond the range of timestamp[ns]")

	// No Arrow type can make a file with both, so the second value is moved to a later Julian day.
	name := filepath.Join(folder, "fine.parquet")
	second := "\x02\x00\x00\x00\x00\x00\x00\x00\x8c\x3d"
	testenv.OK(t,
		os.WriteFile(name, bytes.Replace(contents(t, name), []byte(second+"\x25"), []byte(second+"\x35"), 1), 0o600))
	both := load(t, name)
	wantValues(t, both, "at", at(0, 0), at(0x100000*86400, 0))
	testenv.Says(t, both.Warnings(), "cut to microseconds")
}

func TestPyarrowReadsOurFiles(t *testing.T) {
	t.Parallel()
	frames := []*frame.Frame{everyType(t), everyType(t).Head(0), oddNames(t), withMetadata(t), manyPages(t)}
	for i := range 40 {
		frames = append(frames, rapid.Custom(tables).Example(i))
	}
	folder := t.TempDir()
	files := make([]string, len(frames))
	for i, f := range frames {
		files[i] = filepath.Join(folder, fmt.Sprint(i))
		opts := parquet.WriteOptions{Compression: []string{"zstd", "snappy", "gzip", "none"}[i%4]}
		testenv.OK(t, parquet.Write(t.Context(), files[i], f.Stream(), opts))
	}
	for i, got := range pyarrow(t, files) {
		sameFrame(t, got, frames[i])
		sameFrame(t, load(t, files[i]), frames[i])
	}
}

func TestDuckDBReadsOurFiles(t *testing.T) {
	t.Parallel()
	all := save(t, filepath.Join(t.TempDir(), "all.parquet"), everyType(t))
	empty := save(t, filepath.Join(t.TempDir(), "empty.parquet"), everyType(t).Head(0))
	want := map[string][2]string{
		"boolean":          {"BOOLEAN", "true"},
		"integer":          {"BIGINT", "-9223372036854775808"},
		"float":            {"DOUBLE", "nan"},
		"float[]":          {"DOUBLE[]", "[nan, -0.0, inf]"},
		"string":           {"VARCHAR", ""},
		"bytes[]":          {"BLOB[]", `['', '\\x00', '\\xFF\\xFE']`},
		"date":             {"DATE", "9999-12-31"},
		"localtime":        {"TIME", "00:00:00"},
		"localtime ns":     {"TIME_NS", "23:59:59.999999999"},
		"localdatetime":    {"TIMESTAMP", "9999-12-31 23:59:59.999999"},
		"localdatetime ns": {"TIMESTAMP_NS", "1969-01-02 03:04:05.000000006"},
		"offset":           {"TIMESTAMP WITH TIME ZONE", "9999-12-31 23:59:59.999999+00"},
		"point": {
			"STRUCT(srid INTEGER, x DOUBLE, y DOUBLE, z DOUBLE)", "{'srid': 4326, 'x': 1.0, 'y': 2.0, 'z': NULL}",
		},
		"mixed[]": {"VARCHAR", `[1,"1",1.0]`},
	}
	statements := []string{
		fmt.Sprintf("SELECT count(*) FROM '%s'", empty), fmt.Sprintf("SELECT count(t::TEXT) FROM '%s' t", all),
	}
	results := [][]string{{"0"}, {"4"}}
	for name, first := range want {
		statements = append(statements, fmt.Sprintf(`SELECT typeof("%s"), "%[1]s"::TEXT FROM '%s' LIMIT 1`, name, all))
		results = append(results, []string{first[0] + " " + first[1]})
	}
	testenv.Equal(t, duckDB(t, statements...), results)
}

// DuckDB skips a row group whose bounds exclude a filter, so wrong bounds would lose rows.
func TestStatisticsHideNoRow(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("z", 200)
	of := func(values ...any) *frame.Frame {
		return fromRows(t, []string{"v"}, slices.Collect(slices.Chunk(values, 1))...)
	}
	cases := []struct {
		table  *frame.Frame
		filter string
	}{
		{of(1.0, math.NaN(), 1.0), "v > 5"},
		{of(math.Copysign(0, -1), -1.0), "v >= 0"},
		{of(-1, 1, nil), "v < 0"},
		{of(-1, 1, nil), "v IS NULL"},
		{of("b", "", "b"), "v = ''"},
		{of("a", "a", "a", "é"), "v > 'z'"},
		{of("a", long), "v > 'y'"},
		{fromArray(t, fromJSON(t, arrow.PrimitiveTypes.Uint32, "[1, 4294967295]")), "v > 5"},
		{manyPages(t), "word = 'word 69999' AND id = 69999"},
	}
	var statements []string
	for _, c := range cases {
		name := save(t, filepath.Join(t.TempDir(), "table.parquet"), c.table)
		statements = append(statements, fmt.Sprintf("SELECT count(*) FROM '%s' WHERE %s", name, c.filter))
	}
	bounded := save(t, filepath.Join(t.TempDir(), "table.parquet"),
		fromRows(t, []string{"n", "s"}, []any{3, "b"}, []any{-2, "a"}))
	results := duckDB(t, append(statements,
		fmt.Sprintf("SELECT stats_min_value, stats_max_value FROM parquet_metadata('%s')", bounded))...)
	for i, c := range cases {
		if got := results[i][0]; got != "1" {
			t.Errorf("%s rows have %s, want 1", got, c.filter)
		}
	}
	testenv.Equal(t, results[len(cases)], []string{"-2 3", "a b"})
}
