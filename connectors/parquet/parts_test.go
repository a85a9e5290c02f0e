package parquet_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestPartitionColumns(t *testing.T) {
	t.Parallel()
	root := filepath.Join(t.TempDir(), "run=7")
	testenv.Python(t, "-c", `
import datetime, sys, duckdb, pyarrow, pyarrow.dataset
table = pyarrow.table({"id": [1, 2, 3], "year": [2023, 2024, None], "town": ["a/b=c é", "007", "007"],
    "day": [datetime.date(2024, 1, 2)] * 3})
pyarrow.dataset.write_dataset(table, sys.argv[1] + "/pyarrow", format="parquet",
    partitioning=["year", "town", "day"], partitioning_flavor="hive")
duckdb.from_arrow(table).write_parquet(sys.argv[1] + "/duckdb", partition_by=["year", "town", "day"])`, root)
	day := schema.Date(19724)
	want := fromRows(t, []string{"id", "year", "town", "day"}, []any{1, 2023, "a/b=c é", day},
		[]any{2, 2024, "007", day}, []any{3, nil, "007", day})
	for _, name := range []string{"pyarrow", "duckdb/", "pyarrow/*", "duckdb/**/*.parquet"} {
		testenv.SameTable(t, testenv.Must(load(t, root+"/"+name).Sort("id")), want)
	}
	rows := testenv.Must(parquet.Open(t.Context(), root+"/pyarrow", parquet.ReadOptions{Columns: []string{"year"}}))
	testenv.SameTable(t, testenv.Must(rows.Collect()), testenv.Must(want.Select("year")))

	save(t, root+"/duckdb/year=2023/own.parquet", want)
	_, err := parquet.Open(t.Context(), root+"/duckdb", parquet.ReadOptions{})
	testenv.Fails(t, err, "is a column in some files")
}

func TestWriteParts(t *testing.T) {
	t.Parallel()
	texts := make([]string, 30_000)
	for i := range texts {
		texts[i] = fmt.Sprint("row ", i*i)
	}
	f := testenv.Must(frame.FromColumns([]string{"text"}, texts))
	folder := filepath.Join(t.TempDir(), "out")
	opts := parquet.WriteOptions{PartBytes: 40_000, Compression: "none"}

	calls := 0
	failing := testenv.Must(frame.NewStream(frame.Producer{Schema: f.ArrowSchema(), Next: func() (arrow.Record, error) {
		calls++
		if calls == 1 {
			return f.Records()[0], nil
		}
		_, err := parquet.Open(t.Context(), folder, parquet.ReadOptions{})
		testenv.Fails(t, err, "_INCOMPLETE", "still being written")
		return nil, errors.New("the source broke")
	}}))
	testenv.Fails(t, parquet.Write(t.Context(), folder, failing, opts), "the source broke")
	testenv.Equal(t, len(testenv.Must(os.ReadDir(folder))), 0)

	testenv.OK(t, parquet.Write(t.Context(), folder, f.Stream(), opts))
	testenv.SameTable(t, load(t, folder), f)
	for _, part := range testenv.Must(os.ReadDir(folder)) {
		testenv.Equal(t, testenv.Must(part.Info()).Size() < opts.PartBytes*3/2, true)
	}
	testenv.Fails(t, parquet.Write(t.Context(), folder, f.Stream(), opts), "part-000000.parquet is there already")

	testenv.OK(t, parquet.Write(t.Context(), folder+"-empty", f.Head(0).Stream(), opts))
	testenv.SameTable(t, load(t, folder+"-empty"), f.Head(0))
}
