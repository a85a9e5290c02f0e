package file_test

import (
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestEveryFormatRefusesANilStream(t *testing.T) {
	for _, name := range []string{"a.parquet", "a.csv", "a.jsonl", "a.arrow", "a.xlsx"} {
		Fails(t, file.Write(t.Context(), filepath.Join(t.TempDir(), name), nil, file.WriteOptions{}),
			"the stream is nil")
	}
}
