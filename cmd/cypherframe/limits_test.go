package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

const memoryCap = "ulimit -v 2000000; "

// useLargeRows takes files that the reader lets pass.
func useLargeRows(t *testing.T, folder string) {
	g := testgraph.On(t, testgraph.Neo4j5)
	for command, cause := range map[string]string{
		"write nodes wide.parquet --label Swollen --key id --dry-run": "the row takes more than",
		"write nodes wide.parquet --label Swollen --key c0 --dry-run": "the key takes more than",
		"write query long.parquet 'RETURN row.c0' --dry-run":          "the row takes more than",
		"show long.parquet --cast 'c0=string[x]'":                     "would be a list of more than",
		"show many.parquet":             "the cap on this process's memory",
		"show long.parquet -o out.xlsx": "32,767 characters",
	} {
		Says(t, []string{shell(t, g, folder, memoryCap+"! cypherframe "+command)}, cause)
	}
}

func TestASwollenFileIsReadOrRefusedUnderACap(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	Python(t, "testdata/swollen.py", folder)
	script := `exec cypherframe show "$0" -o "$1"`
	// The race detector reserves terabytes.
	if runtime.GOOS == "linux" && exec.Command("sh", "-c", memoryCap+"cypherframe --help").Run() == nil {
		script = memoryCap + script
		t.Run("used", func(t *testing.T) { useLargeRows(t, filepath.Join(folder, "used")) })
	}
	for _, entry := range Must(os.ReadDir(folder)) {
		if entry.IsDir() {
			continue
		}
		name := entry.Name()
		out, err := exec.Command("sh", "-c", script, filepath.Join(folder, name),
			filepath.Join(t.TempDir(), "out.parquet")).CombinedOutput()
		if strings.HasPrefix(name, "good-") {
			OK(t, errorWith(err, out))
			continue
		}
		Fails(t, errorWith(err, out), "exit status 1", "error: read ", name, " MiB")
	}
	// That page has too many indices to decode at once.
	out, err := exec.Command("cypherframe", "show", filepath.Join(folder, "good-indices.parquet"), "--format",
		"csv").Output()
	OK(t, err)
	Equal(t, string(out) == "a\n"+strings.Repeat("0\n1\n2\n3\n4\n5\n6\n", 100_000)[:2*600_000], true)
}
