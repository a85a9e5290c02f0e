package file_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestEveryFormatRefusesANilStream(t *testing.T) {
	for _, name := range []string{"a.parquet", "a.csv", "a.jsonl", "a.arrow", "a.xlsx"} {
		Fails(t, file.Write(t.Context(), filepath.Join(t.TempDir(), name), nil, file.WriteOptions{}),
			"the stream is nil")
	}
}

func TestAWriterReportsTheStepThatFailed(t *testing.T) {
	dir := t.TempDir()
	for _, format := range []string{"csv", "jsonl", "arrow", "parquet", "xlsx"} {
		rows, _ := Must(frame.FromColumns([]string{"n"}, []any{1})).Chain().Sort("m").Stream()
		Fails(t, file.Write(t.Context(), dir+"/t."+format, rows, file.WriteOptions{}), "step 1 (Sort)")
	}
	Equal(t, len(Must(os.ReadDir(dir))), 0)
}
