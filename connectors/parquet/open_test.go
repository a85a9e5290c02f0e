package parquet_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// parts gives a folder with a file for each frame.
func parts(t *testing.T, frames ...*frame.Frame) string {
	t.Helper()
	folder := t.TempDir()
	for i, f := range frames {
		save(t, filepath.Join(folder, fmt.Sprintf("part-%d.parquet", i)), f)
	}
	return folder
}

func TestPartsAreOneTable(t *testing.T) {
	folder := parts(t,
		fromRows(t, []string{"id", "late", "in", "tags"}, []any{1, nil, map[string]any{"a": 1}, []any{}}),
		fromRows(t, []string{"id"}),
		fromRows(t, []string{"tags", "new", "in", "late", "id"},
			[]any{[]any{"x"}, true, map[string]any{"b": "2"}, 0.5, 2}))
	for _, name := range []string{"_SUCCESS", ".part-0.parquet.crc", ".DS_Store"} {
		testenv.OK(t, os.WriteFile(filepath.Join(folder, name), []byte("no rows here"), 0o600))
	}
	for _, name := range []string{folder, filepath.Join(folder, "*"), filepath.Join(folder, "part-?.parquet")} {
		f := load(t, name)
		wantColumns(t, f, "id", "late", "in", "tags", "new")
		wantValues(t, f, "id", int64(1), int64(2))
		wantValues(t, f, "late", nil, 0.5)
		wantValues(t, f, "in", map[string]any{"a": int64(1)}, map[string]any{"b": "2"})
		wantValues(t, f, "tags", []any{}, []any{"x"})
		wantValues(t, f, "new", nil, true)
	}
}

func TestAPartMayLackAColumnOfAnyType(t *testing.T) {
	maps := fromJSON(t, arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int8),
		`[[{"key": "a", "value": 1}]]`)
	for _, full := range []*frame.Frame{everyType(t), fromArray(t, maps)} {
		got := roundTrip(t, load(t, parts(t, full, fromRows(t, []string{"other"}, []any{1}, []any{2}))))
		for _, c := range full.Columns() {
			values, err := full.Values(c.Name)
			testenv.OK(t, err)
			wantValues(t, got, c.Name, append(values, nil, nil)...)
		}
	}
}

func TestNarrowPartsWiden(t *testing.T) {
	number, fixed := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	of := func(kind arrow.DataType, json string) *frame.Frame { return fromArray(t, fromJSON(t, kind, json)) }
	one := func(v any) *frame.Frame { return fromRows(t, []string{"v"}, []any{v}) }
	for _, frames := range [][]*frame.Frame{
		{
			of(number.Int8, "[-1, null]"), of(number.Uint32, "[4294967295]"), of(number.Int16, "[-2]"),
			of(number.Int32, "[null]"), one(1 << 40),
		},
		{of(number.Uint8, "[255]"), of(number.Uint16, "[65535]"), of(number.Int32, "[-3]")},
		{of(number.Float32, "[0.1, null]"), one(0.1)},
		{of(arrow.ListOf(number.Int32), "[[1, null]]"), one([]any{1 << 40})},
		{of(fixed.Time32ms, `["01:02:03.004"]`), one(schema.LocalTime(1000)), one(schema.LocalTime(1))},
		{of(fixed.Duration_s, `["-2s"]`), of(fixed.Duration_ms, `["3ms"]`)},
		{
			of(&arrow.Decimal128Type{Precision: 3, Scale: 1}, `["-1.5"]`),
			of(&arrow.Decimal128Type{Precision: 9, Scale: 1}, `["12345.5"]`),
		},
		{one(time.Unix(-5, 1000).UTC()), one(time.Unix(5, 1).UTC())},
		{one(schema.Time{Clock: 1}), one(schema.Time{Clock: 1000})},
	} {
		var want []any
		for _, f := range frames {
			values, err := f.Values("v")
			testenv.OK(t, err)
			want = append(want, values...)
		}
		wantValues(t, load(t, parts(t, frames...)), "v", want...)
	}
}

func TestPartsWhoseTypesConflict(t *testing.T) {
	now := time.Unix(0, 0).UTC()
	for _, pair := range [][2]any{
		{1, "1"},
		{1, 1.5},
		{[]any{1}, []any{"1"}},
		{map[string]any{"a": 1}, map[string]any{"a": true}},
		{now, now.In(zone(t, "Europe/Oslo"))},
		{now, schema.LocalDateTimeOf(now)},
		{schema.Point{SRID: schema.WGS84}, map[string]any{"x": 1.0}},
	} {
		name := []string{"v"}
		folder := parts(t, fromRows(t, name, []any{nil}), fromRows(t, name, pair[:1]), fromRows(t, name, pair[1:]))
		_, err := parquet.Open(t.Context(), folder, parquet.ReadOptions{})
		testenv.Fails(t, err, `column "v"`, "part-1.parquet", "part-2.parquet", "read the files apart")
	}
}

func TestAMarkOnOnePartHoldsForTheTable(t *testing.T) {
	f := load(t, parts(t, fromRows(t, []string{"text"}, []any{"a"}), withMetadata(t)))
	if s := f.ArrowSchema(); s.Field(0).Metadata.FindKey(column.StringifiedKey) < 0 ||
		s.Metadata().FindKey("owner") < 0 {
		t.Errorf("got %v", s)
	}
}

func TestNothingToRead(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{folder, filepath.Join(folder, "*.parquet"), filepath.Join(folder, "absent.parquet")} {
		if _, err := parquet.Open(t.Context(), name, parquet.ReadOptions{}); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestColumns(t *testing.T) {
	folder := parts(t,
		fromRows(t, []string{"id", "mixed", "clash"}, []any{1, 1, 1}, []any{2, "b", 2}),
		fromRows(t, []string{"clash"}, []any{"text"}))
	f, err := collect(t, folder, parquet.ReadOptions{Columns: []string{"mixed", "id"}})
	testenv.OK(t, err)
	wantColumns(t, f, "mixed", "<exact.mixed>", "id")
	wantValues(t, f, "id", int64(1), int64(2), nil)

	_, err = collect(t, folder, parquet.ReadOptions{Columns: []string{"ID"}})
	testenv.Fails(t, err, `no column "ID"`, "clash")
	_, err = collect(t, folder, parquet.ReadOptions{Columns: []string{"id", "id"}})
	testenv.Fails(t, err, "twice")
}

func TestAFileReplacedAfterOpen(t *testing.T) {
	name := save(t, filepath.Join(t.TempDir(), "table.parquet"), fromRows(t, []string{"id"}, []any{1}))
	rows, err := parquet.Open(t.Context(), name, parquet.ReadOptions{})
	testenv.OK(t, err)
	save(t, name, fromRows(t, []string{"id"}, []any{"one"}))
	_, err = rows.Collect()
	testenv.Fails(t, err, name, "has changed")
}

func TestAStreamThatEndsEarlyClosesItsFile(t *testing.T) {
	files := &memory{}
	testenv.OK(t, parquet.Write(t.Context(), "table", everyType(t).Stream(),
		parquet.WriteOptions{Storage: files, RowGroupRows: 1}))
	for _, cancelled := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		rows, err := parquet.Open(ctx, "table", parquet.ReadOptions{Storage: files})
		testenv.OK(t, err)
		_, err = rows.Next()
		testenv.OK(t, err)
		cancel()
		if !cancelled {
			testenv.OK(t, rows.Close())
		} else if _, err := rows.Next(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after a cancellation", err)
		}
		if files.open != 0 {
			t.Errorf("%d files are open", files.open)
		}
	}
}
