// Package cli is the cypherframe command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/write"
)

// The exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRejects     = 3
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// version is set by the linker for a release archive. Go itself stamps a build from a clone.
var version string

// usageError is a fault of the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errRejects ends a command that has done its work, and has already told of its rejected rows or differences.
var errRejects = errors.New("rows were rejected")

// Main runs the command as the whole process, and gives its exit code.
func Main() int {
	// The driver builds local datetimes in this zone, and would shift those that its clocks skip.
	time.Local = time.UTC
	// A closed pipe must not end the process in the middle of a job.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return console{os.Stdin, os.Stdout, os.Stderr}.run(ctx, os.Args[1:])
}

// The soft limits on memory. Without one, the heap grows to twice what is in use.
const (
	writeMemory = 450 << 20
	syncMemory  = 230 << 20
)

// limitMemory leaves the collector alone if the user has tuned it.
func limitMemory(bytes int64) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes)
	}
}

func (c console) run(ctx context.Context, args []string) int {
	root := c.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errRejects):
		return exitRejects
	case closedOutput(err):
		return exitClosedPipe
	case ctx.Err() != nil:
		c.logf("interrupted")
		return exitInterrupted
	}
	c.logf("error: %v", err)
	switch {
	case command == root || !command.SilenceUsage: // no work has started
		c.logf("Run '%s --help' for the usage.", command.CommandPath())
	case !isUsage(err):
		return exitFailed
	}
	return exitUsage
}

func isUsage(err error) bool {
	return errors.As(err, new(usageError)) || errors.As(err, new(pipeline.Faults)) ||
		errors.Is(err, write.ErrMapping) || errors.Is(err, search.ErrMapping) || errors.Is(err, column.ErrMissing) ||
		errors.Is(err, glob.ErrFileName)
}

// closeQuietly is for what was only read, or whose work is done or has its own error.
func closeQuietly(c io.Closer) { _ = c.Close() }

// newCommand takes the lines of the example one by one.
func newCommand(use, short string, args cobra.PositionalArgs, example ...string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, Example: "  " + strings.Join(example, "\n  ")}
}

// setWork says what a command does. It sets SilenceUsage once cobra has found no fault in the flags and arguments.
func setWork(command *cobra.Command, work func(ctx context.Context, args []string) error) {
	command.RunE = func(_ *cobra.Command, args []string) error {
		command.SilenceUsage = true
		return work(command.Context(), args)
	}
}

// Root gives the tree of commands, to look at.
func Root() *cobra.Command { return console{}.root() }

func (c console) root() *cobra.Command {
	root := group("cypherframe", "Move tables in and out of Neo4j", c.read(), c.write(), c.show(), c.schema(), c.copy(),
		c.plan(), c.runFile(), c.verify(), c.sync(), c.cleanup(), c.worker(), c.jobs())
	root.Long = root.Short + `.

The server is --url or NEO4J_URI. The login is NEO4J_USERNAME and NEO4J_PASSWORD.
FROM and TO have their own: CYPHERFRAME_FROM_PASSWORD, CYPHERFRAME_TO_USER and so on.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done with rejected rows or differences, 130 interrupted,
141 standard output was closed.`
	root.Example = `  cypherframe write nodes people.csv --label Person --key id
  cypherframe read nodes Person -o people.parquet
  cypherframe copy neo4j://localhost backup/
  cypherframe copy postgres://localhost/shop neo4j://localhost
  cypherframe completion bash > ~/.local/share/bash-completion/completions/cypherframe`
	root.SilenceErrors, root.SilenceUsage = true, true
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, build.Main.Version, "(devel)")
	}
	root.SetOut(c.out)
	root.SetErr(c.err)
	return root
}

// group makes a command that needs one of its subcommands.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:                name,
		Short:              short,
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	var names []string
	for _, command := range commands {
		command.Flags().SortFlags = false
		completeChoices(command)
		names = append(names, command.Name())
		first, _, _ := strings.Cut(command.Example, "\n  cypherframe")
		parent.Example = strings.TrimPrefix(parent.Example+"\n"+first, "\n")
	}
	parent.AddCommand(commands...)
	parent.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s has no command %q: it has %s", command.CommandPath(), args[0],
				strings.Join(names, ", "))
		}
		return fmt.Errorf("%s needs a command: %s", command.CommandPath(), strings.Join(names, ", "))
	}
	return parent
}

// argCount checks the number of arguments, and shows the command's form if it is wrong.
func argCount(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: %s", command.UseLine())
		case slices.Contains(args, ""):
			return fmt.Errorf("an argument is empty: %s", command.UseLine())
		case len(args) > most:
			return fmt.Errorf("the argument %q is one too many: %s; put a glob, or text with spaces, in quotes",
				args[most], command.UseLine())
		}
		return nil
	}
}
