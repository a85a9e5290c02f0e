package main

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// TestMain puts the test binary on the PATH, as the command.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cypherframe": main}) }

// TestScripts runs testdata/*.txtar, in which ${U} ends the names of labels and types.
func TestScripts(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("NEO4J_URI", g.URL)
			env.Setenv("U", g.Name("@"))
			env.Setenv("TZ", "Europe/Berlin")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs the command with all but its first argument, which is the exit code to expect.
func exits(script *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := script.Exec("cypherframe", args[1:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			script.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if want := testenv.Must(strconv.Atoi(args[0])); code != want {
		script.Fatalf("the exit code is %d, want %d", code, want)
	}
}
