package diag_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var flagName = regexp.MustCompile(`(^|[^\w-])--[a-z][a-z-]+`)

// mayNameFlags lists what is no part of the library, or has flags that are no advice.
var mayNameFlags = []string{
	"bench", "cmd", "examples", "scripts", "tests",
	"connectors/kafka/selection.go", // a stored format
	// These have the flags of the offline importer.
	"connectors/internal/offline/script.go", "connectors/graphfile/input.go",
}

func TestTheLibraryNamesNoFlag(t *testing.T) {
	module := os.DirFS("../../..")
	checked := 0
	err := fs.WalkDir(module, ".", func(path string, entry fs.DirEntry, err error) error {
		skipped := slices.Contains(mayNameFlags, path) || path != "." && strings.HasPrefix(path, ".")
		switch {
		case err != nil:
			return err
		case skipped && entry.IsDir():
			return fs.SkipDir
		case skipped || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(module, path)
		checked++
		for _, literal := range stringsIn(source) {
			if flagName.MatchString(literal) {
				t.Errorf("%s names a flag, and should use a diag.Option: %s", path, literal)
			}
		}
		return err
	})
	if err != nil || checked < 100 {
		t.Errorf("checked %d files: %v", checked, err)
	}
}

func stringsIn(source []byte) (literals []string) {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		switch _, kind, text := tokens.Scan(); kind {
		case token.EOF:
			return literals
		case token.STRING:
			literals = append(literals, text)
		}
	}
}
