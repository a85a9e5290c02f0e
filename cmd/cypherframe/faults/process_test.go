package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/goleak"

	"github.com/cypherframe/cypherframe/cmd/cypherframe/internal/cli"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

const leaked = 99

// TestMain puts the test binary on the PATH as the command, which then also looks for goroutines that outlive its work.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cypherframe": func() {
		code := cli.Main()
		// A cancelled connection may take a while to end: pgx gives it 15 seconds.
		err := goleak.Find()
		for start := time.Now(); err != nil && time.Since(start) < 20*time.Second; {
			err = goleak.Find()
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = leaked
		}
		os.Exit(code)
	}})
}

// process is one run of the command. It has not started.
type process struct {
	*exec.Cmd
	t   *testing.T
	out bytes.Buffer

	mu  sync.Mutex
	err bytes.Buffer
}

// hangs is how long a run may take.
const hangs = 3 * time.Minute

func command(t *testing.T, folder string, args ...string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), hangs)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, "cypherframe", args...), t: t}
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGQUIT) } // it prints where it is
	OK(t, errors.Join(os.MkdirAll(folder+"/temp", 0o755), os.MkdirAll(folder+"/out", 0o755)))
	p.Dir = folder
	p.Stdout, p.Stderr = &p.out, p
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + folder + "/temp"}
	p.Env = append(p.Env, "CYPHERFRAME_HASH_KEY=a key for the tests")
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err.Write(text)
}

func (p *process) messages() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err.String()
}

// wait runs it, and gives its exit code and its standard output.
func (p *process) wait() (int, string) {
	p.t.Helper()
	if p.Process == nil {
		OK(p.t, p.Start())
	}
	if p.ProcessState == nil {
		_ = p.Wait() // the code tells
	}
	code := p.ProcessState.ExitCode()
	if code == leaked || code < 0 || strings.Contains(p.messages(), "goroutine ") {
		p.t.Fatalf("%v hung, crashed or leaked a goroutine (%v):\n%s", p.Args[1:3], p.ProcessState, p.messages())
	}
	return code, p.out.String()
}
