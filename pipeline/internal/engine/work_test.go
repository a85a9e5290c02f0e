package engine

import (
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// The checksums go into the job's fingerprint, and a resumed run may have another work folder.
func TestAPiecesChecksumDoesNotDependOnItsFolder(t *testing.T) {
	checksum := func(folder string) string {
		settings := Settings{Files: file.Files{}, WorkDir: filepath.Join(t.TempDir(), folder)}
		w := Must(openWork(t.Context(), Options{Settings: settings}, "job", ""))
		rows := Must(frame.FromRows([]string{"id"}, [][]any{{1}})).Stream()
		produce := func(*pieceRecord) (*frame.Stream, error) { return rows, nil }
		return Must(w.writePiece(t.Context(), "piece", func(int) {}, produce)).Checksum
	}
	Equal(t, checksum("day=1"), checksum("plain"))
}
