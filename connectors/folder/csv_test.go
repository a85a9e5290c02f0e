package folder

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/value"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func tableOf(names []string, columns ...[]any) *frame.Frame {
	chunk := column.NewChunk(names, columns, len(columns[0]))
	record := column.Tally(chunk.Censuses).Unify(names, true).Convert(chunk.Record)
	return Must(frame.FromTable(array.NewTableFromRecords(record.Schema(), []arrow.Record{record})))
}

func readText(dir, text string, table stored) (*frame.Frame, error) {
	table.File = "t.csv"
	if err := os.WriteFile(dir+"/t.csv", []byte(text), 0o600); err != nil {
		return nil, err
	}
	rows, err := newFolder(nil, dir).openCSV(context.Background(), table)
	if err != nil {
		return nil, err
	}
	return rows.Collect()
}

// storedValues spells what a load would take from a table.
func storedValues(f *frame.Frame) map[string][]string {
	cells := map[string][]string{}
	for _, record := range f.Records() {
		for at, field := range record.Schema().Fields() {
			values := column.Values(column.Stored(record, at), int(record.NumRows()))
			cells[field.Name] = append(cells[field.Name], value.MapList(values, value.Tagged)...)
		}
	}
	return cells
}

// roundTrip gives the text of a table, once it has come back from that and from YAML.
func roundTrip(t T, dir string, want *frame.Frame) string {
	var text bytes.Buffer
	Must(writeCSV(context.Background(), &text, want.Stream()))
	table := stored{File: "t", SHA256: "0", Rows: int64(want.Len())}
	table.Columns = value.MapList(want.Stream().ArrowSchema().Fields(), storeField)
	var decoded stored
	_, faults, fatal := document.Decode(Must(document.Encode(table, false)), &decoded, nil)
	Equal(t, len(faults) == 0 && fatal == nil, true)
	got, err := readText(dir, text.String(), decoded)
	OK(t, err)
	Equal(t, storedValues(got), storedValues(want))
	return text.String()
}

func TestEveryValueComesBackFromCSV(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(1, 6).Draw(t, "rows")
		names := []string{"=a", "b:int", "c,\n\"d\""}[:rapid.IntRange(1, 3).Draw(t, "columns")]
		roundTrip(t, dir, tableOf(names, value.MapList(names, func(string) []any { return Column(t, rows) })...))
	})
}

func TestVectorsAndMapsComeBackFromCSV(t *testing.T) {
	small, _ := value.VectorOf("int8", []any{int64(1), int64(-2)})
	wide, _ := value.VectorOf("float32", []any{0.5, float64(float32(0.1))})
	nested := map[string]any{"v": wide, "b": []byte{1}, "l": []any{[]any{1.0}, nil}}
	roundTrip(t, t.TempDir(), tableOf([]string{"small", "wide", "mixed", "map"},
		[]any{small, nil}, []any{wide, wide}, []any{small, wide}, []any{nested, map[string]any{}}))
}

func TestFormulasStayTextInCSV(t *testing.T) {
	texts := []any{"=1+1", "'=1+1", "@SUM(A1)", "+47 555 12", "-5", "'a", "", nil, "NULL"}
	Equal(t, roundTrip(t, t.TempDir(), tableOf([]string{"=h"}, texts)),
		"'=h\n'=1+1\n''=1+1\n'@SUM(A1)\n+47 555 12\n-5\n'a\n\"\"\n\n\"NULL\"\n")
}

func TestOtherProgramsTablesComeBackFromCSVOrAreCounted(t *testing.T) {
	var exact int
	var refusals []string
	for _, name := range Must(filepath.Glob(Data(t, "parquet-testing") + "/*.parquet")) {
		open := func(ctx context.Context, _ string) (*frame.Stream, error) {
			return parquet.Open(ctx, name, parquet.ReadOptions{})
		}
		job := &graph.Job{Open: open, Progress: func(graph.Progress) {}}
		if err := checkCSV(t.Context(), job, []string{filepath.Base(name)}); err != nil {
			refusals = append(refusals, err.Error())
			continue
		}
		roundTrip(t, t.TempDir(), Must(Must(open(t.Context(), "")).Collect()))
		exact++
	}
	Says(t, refusals, "CSV cannot hold", "cells of column", "a map with no fixed keys", "export as Parquet")
	Equal(t, exact >= 30, true)
}

func TestDamagedCSVIsAnError(t *testing.T) {
	dir := t.TempDir()
	list := storedColumn{Name: "b", Type: "list", Items: &storedColumn{Type: "integer"}}
	table := stored{Rows: 1, Columns: []storedColumn{{Name: "a", Type: "string"}, list}}
	Equal(t, Must(readText(dir, "a,b\nx,[1]\n", table)).Len(), 1)
	for _, row := range []string{
		"", "x\n", "x,[1],\n", "x,[1]", "\"x,[1]\n", "\"x\"y,[1]\n", "x,[1.5]\n",
		"x,{}\n", "x,1\n", "x\",\"\n", ",\n,\n",
	} {
		_, err := readText(dir, "a,b\n"+row, table)
		Fails(t, err, "t.csv", "export again")
	}
	for _, c := range []storedColumn{
		{Type: "list"}, {Type: "money"}, {Type: "datetime", Zone: "Mars"},
		{Type: "list", Vector: "float32", Items: list.Items},
	} {
		_, err := readText(dir, "a\n", stored{Columns: []storedColumn{c}})
		Fails(t, err, manifestName)
	}
}

func FuzzExportCSV(f *testing.F) {
	f.Add("a,b,c\n\"x\"\"\",[1],\"{\"\"d\"\":\"\"2024-01-01\"\"}\"\n")
	dir := f.TempDir()
	table := stored{Rows: 1, Columns: []storedColumn{
		{Name: "a", Type: "string"},
		{Name: "b", Type: "list", Items: &storedColumn{Type: "integer"}},
		{Name: "c", Type: "map", Fields: []storedColumn{{Name: "d", Type: "date"}}},
	}}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := readText(dir, text, table); err == nil {
			Equal(t, got.Len(), 1)
		}
	})
}
