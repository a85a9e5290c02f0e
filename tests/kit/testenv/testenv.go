// Package testenv finds the servers, programs and data that tests need.
// Where one is missing a test skips, except under CI=true, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Root gives the folder of the module.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Script gives the path of a file in scripts/.
func Script(name string) string { return filepath.Join(Root(), "scripts", name) }

// InCI tells that nothing may be missing.
func InCI() bool { return os.Getenv("CI") == "true" }

// Long marks a test that takes many seconds. "make test" leaves it out unless LONG=1 is given, as CI does.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("CYPHERFRAME_TESTS") == "usual" {
		t.Skip("it takes long: run make test LONG=1")
	}
}

// Missing ends a test that lacks something.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if InCI() {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// answers holds the addresses and paths that the script has given, which never change.
var answers sync.Map

// Services runs scripts/services.sh and gives its output.
func Services(t testing.TB, args ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a server")
	}
	question := strings.Join(args, " ")
	if answer, ok := answers.Load(question); ok {
		return answer.(string)
	}
	out, err := exec.Command(Script("services.sh"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("services.sh %v: %v\n%s", args, err, out)
	}
	answer := strings.TrimSpace(string(out))
	if args[0] == "url" || args[0] == "path" {
		answers.Store(question, answer)
	}
	return answer
}

// Data gives the path of a public data set, which is kept beside the checkout.
func Data(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the public data set %s is not in ../shared/data", name)
	}
	return path
}

// Python runs a script in the environment that has pyarrow, DuckDB, pandas and Polars, and gives its output.
func Python(t testing.TB, args ...string) string {
	t.Helper()
	python := Services(t, "path", "python")
	if _, err := os.Stat(python); err != nil {
		Missing(t, "Python's test packages are not installed: run scripts/services.sh install python")
	}
	var stderr strings.Builder
	command := exec.Command(python, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("python %v: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// Temporal gives the address of the dev server, and keeps the user's own settings for Temporal out of the test.
func Temporal(t *testing.T) string {
	t.Helper()
	if !strings.Contains(Services(t, "status", "temporal"), "running") {
		Missing(t, "Temporal is not running: run make test, or scripts/services.sh start temporal")
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TEMPORAL_") {
			t.Setenv(name, "")
			OK(t, os.Unsetenv(name))
		}
	}
	t.Setenv("TEMPORAL_CONFIG_FILE", os.DevNull)
	return Services(t, "url", "temporal")
}
