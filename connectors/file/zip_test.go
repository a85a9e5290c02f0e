package file_test

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMembersOfAZip(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	folder := t.TempDir()
	for name, text := range map[string]string{
		"d/a.csv": "n\n1\n", "d/b.csv": "n\n2\n", "e/b.csv": "n\n3\n", "c.jsonl": `{"n":4}`, "__MACOSX/d/._a.csv": "x",
		"w.xlsx": "", "p.parquet": "",
	} {
		Must(io.WriteString(Must(archive.Create(name)), text))
	}
	OK(t, archive.Close())
	OK(t, os.WriteFile(folder+"/t.zip", packed.Bytes(), 0o600))
	web := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer web.Close()

	for _, name := range []string{folder + "/t.zip", folder, web.URL + "/t.zip?token=1"} {
		read := func(member string) (*frame.Stream, error) {
			table := graph.Table{File: name, FileOptions: graph.FileOptions{Member: member}}
			return file.Files{}.Read(t.Context(), table, graph.Piece{})
		}
		for member, want := range map[string][]any{"a.csv": {1}, "e/b.csv": {3}, "*.csv": {1, 2, 3}, "c.jsonl": {4}} {
			got := Must(Must(read(member)).Collect())
			SameTable(t, got, Must(frame.FromColumns([]string{"n"}, want)))
		}
		for _, member := range []string{"", "b.csv", "none.csv"} {
			_, err := read(member)
			Fails(t, err, "t.zip", "ReadOptions.Member", "e/b.csv")
		}
		for _, member := range []string{"w.xlsx", "p.parquet"} {
			_, err := read(member)
			Fails(t, err, member, "unpack it")
		}
	}
}

func TestAPackedPartThatIsCutToNothing(t *testing.T) {
	folder := t.TempDir()
	OK(t, os.WriteFile(folder+"/a.csv", []byte("n\n1\n"), 0o600))
	OK(t, os.WriteFile(folder+"/b.csv.xz", nil, 0o600))
	_, err := file.Open(t.Context(), folder, file.ReadOptions{})
	Fails(t, err, "b.csv.xz", "cut short")
}
