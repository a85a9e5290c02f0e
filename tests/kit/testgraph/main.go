package testgraph

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Main is testenv.Main for a package whose examples connect to NEO4J_URI, which it points at a test server.
func Main(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "NEO4J_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("NEO4J_URI", service("url", Neo4j5)+"/"+database)
	testenv.Main(examplesLast{m})
}

// examplesLast runs the tests and then the examples, which cannot take the servers' lock for themselves.
type examplesLast struct{ *testing.M }

func (m examplesLast) Run() int {
	flag.Parse()
	skip := flag.Lookup("test.skip").Value.String()
	runWithout := func(pattern string) int {
		_ = flag.Set("test.skip", strings.TrimSuffix(pattern+"|"+skip, "|"))
		return m.M.Run()
	}
	selected := flag.Lookup("test.run").Value.String()
	status := runWithout("^Example")
	examples, _ := filepath.Glob("example*_test.go")
	if len(examples) == 0 || testing.Short() || selected != "" && !strings.Contains(selected, "Example") {
		return status
	}
	if !testenv.InCI() && !serverIsUp() {
		return status
	}
	defer servers().acquire(false)()
	return max(status, runWithout("^Test|^Fuzz"))
}

func serverIsUp() bool {
	db, err := bolt.Open(context.Background(), bolt.ConfigFromEnv())
	_ = db.Close()
	return err == nil
}

// service asks scripts/services.sh about a server, outside any test.
func service(question, server string) string {
	out := testenv.Must(exec.Command(testenv.Script("services.sh"), question, server).Output())
	return strings.TrimSpace(string(out))
}
