package file_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/s3"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func sortedRows(t *testing.T, files storage.FileSystem, name string) *frame.Frame {
	t.Helper()
	rows, err := file.Open(t.Context(), name, file.ReadOptions{Storage: files})
	OK(t, err)
	return Must(Must(rows.Collect()).Sort("id"))
}

func cells(f *frame.Frame, name string) string { return fmt.Sprint(Must(f.Values(name))) }

func TestDeltaLakeGivesWhatItsOwnReaderDoes(t *testing.T) {
	dir := t.TempDir()
	Python(t, "testdata/lake.py", "tables", dir)
	check := func(t *testing.T, files storage.FileSystem, root string) {
		for name, ids := range map[string]string{
			"plain": "[1 2]", "years": "[1 2]", "emptied": "[]", "checkpoint": "[1 4 5]", "parts": "[1 4 5]",
			"grown": "[1 2]", "replaced": "[2]", "typed": "[1 2 3]", "typed_checkpoint": "[1 2 3]",
		} {
			t.Run(name, func(t *testing.T) {
				got := sortedRows(t, files, root+"/"+name)
				Equal(t, cells(got, "id"), ids)
				SameTable(t, got, sortedRows(t, nil, dir+"/"+name+".want"))
			})
		}
		for name, names := range map[string]string{
			"years/": "[new n2]", "years/year=2024": "[new]", "years/year=2024/*.parquet": "[new]",
			"years/*":            "[new n2]",
			"years/**/*.parquet": "[new n2]", "years/year=*3": "[n2]", "plain/part-*": "[new n2]",
			"checkpoint/year=2023": "[n4]",
		} {
			Equal(t, cells(sortedRows(t, files, root+"/"+name), "name"), names)
		}
		for _, glob := range []string{"/**/*.parquet", "/pl*/*.parquet", "/y*/year=2024"} {
			_, err := file.Open(t.Context(), root+glob, file.ReadOptions{Storage: files})
			Fails(t, err, "reaches into the Delta Lake table", "name that folder alone")
		}
		_, err := file.Open(t.Context(), root+"/plain", file.ReadOptions{Storage: files, Format: file.CSV})
		Fails(t, err, "Delta Lake", "only as Parquet")
	}
	t.Run("local", func(t *testing.T) { check(t, nil, dir) })
	t.Run("from within", func(t *testing.T) {
		t.Chdir(dir + "/years/year=2024")
		for _, name := range []string{".", "*.parquet", "../year=2024"} {
			Equal(t, cells(sortedRows(t, nil, name), "year"), "[2024]")
		}
	})
	t.Run("S3", func(t *testing.T) {
		_, root := S3(t)
		store := Must(s3.FromEnv(t.Context()))
		OK(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
			if err != nil || e.IsDir() {
				return err
			}
			return storage.WriteFile(t.Context(), store, root+"/"+name, func(w io.Writer) error {
				_, err := w.Write(Must(os.ReadFile(filepath.Join(dir, name))))
				return err
			})
		}))
		check(t, store, root)
	})
}

// tree makes a folder of files. A name that ends in .parquet gets one row, whose ID is the text.
func tree(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		OK(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if strings.HasSuffix(name, ".parquet") {
			OK(t, file.Write(t.Context(), name, Must(frame.FromColumns([]string{"ID"}, []string{text})).Stream(),
				file.WriteOptions{}))
		} else {
			OK(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
	return dir
}

func commit(version int) string { return fmt.Sprintf("_delta_log/%020d.json", version) }

func metaData(fields, more string) string {
	return fmt.Sprintf(`{"metaData":{"schemaString":%q%s}}`+"\n", `{"type":"struct","fields":[`+fields+`]}`, more)
}

const idField = `{"name":"id","type":"string"}`

// twoFiles is a table whose first version has the rows a and b.
func twoFiles(t *testing.T, more map[string]string) string {
	more["a.parquet"], more["b.parquet"] = "a", "b"
	more[commit(0)] = metaData(idField, "") +
		`{"protocol":{"minReaderVersion":3,"readerFeatures":["deletionVectors","columnMapping"]}}
		{"add":{"path":"a.parquet"}}
		{"add":{"path":"%62.parquet"}}`
	return tree(t, more)
}

func TestDeltaLakeRefusesByNameWhatIsNotRead(t *testing.T) {
	const vector = `{"path":"a.parquet","deletionVector":{"storageType":"u","pathOrInlineDv":"x","offset":1}}`
	for _, c := range []struct{ line, phrase string }{
		{`{"add":` + vector + "}\n" + `{"remove":{"path":"a.parquet"}}`, "deletion vectors"},
		{metaData(idField, `,"configuration":{"delta.columnMapping.mode":"name"}`), "column mapping"},
		{metaData(`{"name":"v","type":"variant"}`, ""), `the type "variant" in "v"`},
		{metaData(`{"name":"id","type":"long","metadata":{"delta.typeChanges":[]}}`, ""), "type widening"},
		{metaData(`{"name":"id","type":"long"}`, ""), `column "id" is int64 in _delta_log`},
		{metaData(idField, `,"partitionColumns":["x"]`), "the schema in its log is damaged"},
		{`{"protocol":{"minReaderVersion":3,"readerFeatures":["catalogManaged"]}}`, `the feature "catalogManaged"`},
		{`{"protocol":{"minReaderVersion":4}}`, "version 4"},
		{`{"add":{"path":"file:///other/c.parquet"}}`, "shallow clone"},
		{`{"add":{"path":"x/%2E%2E/../c.parquet"}}`, "outside its folder"},
		{`{"remove":{"path":"/table/a.parquet"}}`, "outside its folder"},
		{`{"add":{"path":"gone.parquet"}}`, "gone.parquet"},
		{`{"remove":{"path":"a.par`, "00001.json in its log is damaged"},
	} {
		_, err := file.Open(t.Context(), twoFiles(t, map[string]string{commit(1): c.line}), file.ReadOptions{})
		Fails(t, err, c.phrase)
	}
	_, err := file.Open(t.Context(), twoFiles(t, map[string]string{commit(2): "{}"}), file.ReadOptions{})
	Fails(t, err, "lacks version 1")

	purged := twoFiles(t, map[string]string{
		commit(1): `{"add":` + vector + "}\n" + `{"remove":{"path":"a.parquet"}}`,
		commit(2): `{"remove":` + vector + "}",
	})
	Equal(t, cells(sortedRows(t, nil, purged), "id"), "[b]")
}

func TestDeltaLakeCheckpointWithSidecars(t *testing.T) {
	dir := twoFiles(t, map[string]string{
		fmt.Sprintf("_delta_log/%020d.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json", 5): metaData(idField, "") +
			`{"protocol":{"minReaderVersion":3,"readerFeatures":["v2Checkpoint"]}}` + "\n" +
			`{"sidecar":{"path":"s.parquet"}}`,
		"_delta_log/_sidecars/s.parquet": "",
	})
	adds := Must(frame.FromRows([]string{"add"}, [][]any{{map[string]any{"path": "b.parquet"}}}))
	OK(t, file.Write(t.Context(), dir+"/_delta_log/_sidecars/s.parquet", adds.Stream(), file.WriteOptions{}))
	Equal(t, cells(sortedRows(t, nil, dir), "id"), "[b]")
}

func TestPieceOfDeltaLakeKeepsItsVersion(t *testing.T) {
	table := graph.Table{File: twoFiles(t, map[string]string{})}
	piece := func() graph.Piece { return Must(file.Files{}.Pieces(t.Context(), table))[0] }
	read := func(p graph.Piece) string {
		return cells(Must(Must(file.Files{}.Read(t.Context(), table, p)).Collect()), "id")
	}
	first := piece()
	OK(t, os.WriteFile(table.File+"/stray.parquet", nil, 0o600))
	Equal(t, piece(), first)

	OK(t, os.WriteFile(table.File+"/"+commit(1), []byte(`{"remove":{"path":"b.parquet"}}`), 0o600))
	Equal(t, piece().Checksum == first.Checksum, false)
	Equal(t, read(piece()), "[a]")
	Equal(t, read(first), "[a b]")
	first.Parts = 1
	Equal(t, read(first), "[a b]")
}

func TestIcebergAndHudiAreRefused(t *testing.T) {
	dir := tree(t, map[string]string{
		"ice/metadata/00001-a.metadata.json": "{}", "ice/data/day=1/a.parquet": "a",
		"hudi/.hoodie/hoodie.properties": "", "hudi/eu/no/.hoodie_partition_metadata": "", "hudi/eu/no/a.parquet": "a",
		"mine/metadata/notes.json": "{}", "mine/data/day=1/a.parquet": "a",
		"too/metadata": "", "too/data/a.parquet": "a",
	})
	for format, names := range map[string][]string{
		"iceberg": {"ice", "ice/data", "ice/data/day=1", "ice/data/*/*.parquet", "ice/**/*.parquet", "i*/data/*"},
		"hudi":    {"hudi", "hudi/eu/no", "hudi/eu/*/*.parquet", "hudi/**"},
	} {
		for _, name := range names {
			_, err := file.Open(t.Context(), dir+"/"+name, file.ReadOptions{})
			Fails(t, err, "deleted and outdated rows", `spark.read.format("`+format)
		}
	}
	for _, name := range []string{"mine/data", "mine/**/*.parquet", "too/data", "ice/data/day=1/a.parquet"} {
		Equal(t, Must(Must(file.Open(t.Context(), dir+"/"+name, file.ReadOptions{})).Collect()).Len(), 1)
	}
}

func TestTheOutputOfASparkStreamIsRefused(t *testing.T) {
	dir := tree(t, map[string]string{"_spark_metadata/0": "v1", "a.parquet": "a"})
	_, err := file.Open(t.Context(), dir, file.ReadOptions{})
	Fails(t, err, "Spark stream", "export it")
}

func TestEveryFormatHasTheColumnsOfItsFolders(t *testing.T) {
	for _, extension := range []string{".csv", ".jsonl", ".arrow", ".xlsx", ".parquet"} {
		dir := t.TempDir()
		for name, ids := range map[string][]int{
			"year=2023/a": {1, 2}, "year=2024/a": {3}, "year=2024/b": {4, 5}, "year=2025/a": {6},
		} {
			var rows []map[string]any
			for _, id := range ids {
				rows = append(rows, map[string]any{"id": id})
			}
			Must(file.Files{}.Write(t.Context(), dir+"/"+name+extension, Must(frame.FromMaps(rows)).Stream()))
		}
		got := Must(Must(file.Open(t.Context(), dir, file.ReadOptions{})).Collect())
		Same(t, []any{extension, Must(got.Values("id")), Must(got.Values("year"))},
			[]any{extension, []int{1, 2, 3, 4, 5, 6}, []int{2023, 2023, 2024, 2024, 2024, 2025}})
	}
}

func TestPandasIndexBecomesItsColumn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	Python(t, "testdata/lake.py", "indexes", dir)
	for _, extension := range []string{".parquet", ".arrow"} {
		read := func(name string) *frame.Frame {
			return Must(Must(file.Open(t.Context(), dir+"/"+name+extension, file.ReadOptions{})).Collect())
		}
		for name, want := range map[string]string{
			"named": "v[100 110] id[10 11]", "falling": "v[90 70 50 30 10] id[9 7 5 3 1]", "number": "v[0 10] 7[0 1]",
			"default": "v[0 10]", "column": "v[10 20]", "stale": "v[110 120 130]",
			"chunk?": "v[0 10 20 30] __index_level_0__[0 1 2 3]", "mixed?": "v[10 20 70 80 50] id[1 2 7 8 5]",
		} {
			var got []string
			for _, c := range read(name).Columns() {
				got = append(got, c.Name+cells(read(name), c.Name))
			}
			Equal(t, strings.Join(got, " "), want)
		}
		Says(t, read("stale").Warnings(), `lost its pandas index "id"`)

		// The index must not come back for rows in another order.
		sorted := Must(Must(read("falling").Sort("v")).Drop("id"))
		OK(t, file.Write(t.Context(), dir+"/sorted"+extension, sorted.Stream(), file.WriteOptions{}))
		Equal(t, len(read("sorted").Columns()), 1)
	}
	table := graph.Table{File: dir + "/falling.parquet", Columns: []string{"id"}}
	last := Must(file.Files{}.Read(t.Context(), table, graph.Piece{Part: 1, Parts: 2}))
	Equal(t, cells(Must(last.Collect()), "id"), "[1]")
}

func FuzzDeltaLog(f *testing.F) {
	nested := `{"name":"m","type":{"type":"map","keyType":"date","valueType":{"type":"array","elementType":"float"}}}`
	f.Add(metaData(idField+`,`+nested+`,{"name":"p","type":"decimal(5,2)"}`, `,"partitionColumns":["p"]`) +
		`{"protocol":{"minReaderVersion":1}}` + "\n" + `{"add":{"path":"a.parquet","partitionValues":{"p":"1.5"}}}`)
	dir := f.TempDir()
	OK(f, os.Mkdir(dir+"/_delta_log", 0o700))
	rows := Must(frame.FromColumns([]string{"id"}, []string{"a"}))
	OK(f, file.Write(f.Context(), dir+"/a.parquet", rows.Stream(), file.WriteOptions{}))
	f.Fuzz(func(t *testing.T, log string) {
		OK(t, os.WriteFile(dir+"/"+commit(0), []byte(log), 0o600))
		rows, err := file.Open(t.Context(), dir, file.ReadOptions{})
		if err != nil {
			return
		}
		got := Must(rows.Collect())
		for _, c := range got.Columns() {
			Equal(t, len(Must(got.Values(c.Name))), got.Len())
		}
	})
}
