package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/internal/testenv"
)

func TestASwollenFileIsReadOrRefusedUnderACap(t *testing.T) {
	folder := t.TempDir()
	Python(t, "testdata/swollen.py", folder)
	script := `exec cypherframe show "$0" -o "$1"`
	// The race detector reserves terabytes.
	if runtime.GOOS == "linux" && exec.Command("sh", "-c", "ulimit -v 2000000; cypherframe --help").Run() == nil {
		script = "ulimit -v 2000000; " + script
	}
	for _, entry := range Must(os.ReadDir(folder)) {
		name := entry.Name()
		out, err := exec.Command("sh", "-c", script, filepath.Join(folder, name), filepath.Join(t.TempDir(), "out.parquet")).CombinedOutput()
		if strings.HasPrefix(name, "good-") {
			OK(t, errorWith(err, out))
			continue
		}
		Fails(t, errorWith(err, out), "exit status 1", "error: read ", name, " MiB")
	}
	// That page has too many indices to decode at once.
	out, err := exec.Command("cypherframe", "show", filepath.Join(folder, "good-indices.parquet"), "--format", "csv").Output()
	OK(t, err)
	Equal(t, string(out) == "a\n"+strings.Repeat("0\n1\n2\n3\n4\n5\n6\n", 100_000)[:2*600_000], true)
}
