package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/write"
)

// writeFunc calls the library for one kind of write.
type writeFunc func(ctx context.Context, db *bolt.DB, rows *frame.Stream, args []string) (*graph.Report, error)

// writeCommand is what all writes share.
type writeCommand struct {
	console
	opts   *write.Options
	start  writeFunc
	files  *files // its output is the rejects file
	server server
	asJSON bool
	// kept is set once the rejects file is written.
	kept bool
}

// writer adds what all writes share to a command. It fills opts from the flags before it calls start.
func (c console) writer(command *cobra.Command, opts *write.Options, start writeFunc) *cobra.Command {
	l := &writeCommand{console: c, opts: opts, start: start}
	flags := command.Flags()
	castFlag(flags, &opts.Cast)
	flags.BoolVar(&opts.DryRun, "dry-run", false, "check every row, show the plan, and change nothing")
	flags.BoolVar(&opts.Resume, "resume", false, "go on with a query or a create that did not complete")
	flags.BoolVar(&opts.Restart, "restart", false, "forget such a run, and write every row")
	command.MarkFlagsMutuallyExclusive("resume", "restart")
	rejects := flags.String("rejects", "", "put bad rows in this `FILE`, and go on")
	countFlag(flags, &opts.MaxRejects, "max-rejects", "with --rejects, stop after more than `N` bad rows")
	flags.BoolVar(&l.asJSON, "json", false, "print the report as one JSON object")
	countFlag(flags, &opts.Workers, "workers",
		"run `N` transactions at once (default 2 to 8, by the server's cores; 1 for a query)")
	countFlag(flags, &opts.BatchSize, "batch-size", "at most `N` rows in a transaction (default 5000)")
	l.files = c.files(flags)
	l.files.addInputFlags(flags)
	l.server.addFlags(flags)
	command.RunE = func(command *cobra.Command, args []string) error {
		defer l.files.close()
		tuneGC(writeGC)
		l.files.output = *rejects
		report, err := l.run(command.Context(), args)
		return l.finish(report, err)
	}
	return command
}

func (l *writeCommand) run(ctx context.Context, args []string) (report *graph.Report, err error) {
	if err := cmp.Or(l.files.checkInput(ctx, args[0]), l.checkRejects(ctx, args[0])); err != nil {
		return nil, err
	}
	err = l.server.with(ctx, func(db *bolt.DB) error {
		l.files.text.Cast, l.files.text.KeepInvalid = l.opts.Cast, true
		rows, err := l.files.open(ctx, args[0])
		if err != nil {
			return err
		}
		flat := l.files.outputFormat == file.CSV || l.files.outputFormat == file.XLSX
		if names := column.Nested(rows.Columns()); len(names) > 0 && flat {
			return errors.Join(usagef("a CSV file or a workbook of rejects would turn %s into text: "+
				"end its name in .parquet", value.List(names)), rows.Close())
		}
		if !l.files.castsAsItReads() { // such a reader has heeded the order
			l.opts.Cast = column.OrderCasts(l.opts.Cast, l.files.text.DateOrder)
		}
		meter := l.meter()
		defer meter.clear()
		l.opts.Progress, l.opts.WorkDir = meter.show, l.files.workDir
		report, err = l.start(ctx, db, rows, args)
		return err
	})
	return report, err
}

func (l *writeCommand) checkRejects(ctx context.Context, input string) error {
	f := l.files
	switch {
	case f.output == "" && l.opts.MaxRejects > 0:
		return usagef("--max-rejects needs --rejects FILE, where the bad rows go")
	case f.output == "":
		return nil
	case f.output == stdio:
		return usagef("--rejects needs a file: the report goes to standard output")
	case f.outputIsInput(input):
		return usagef("--rejects would replace or add to the input, %s: give another name", input)
	}
	f.outputText.Delimiter, f.outputText.Decimal = f.text.Delimiter, f.text.Decimal
	l.opts.Rejects = func(ctx context.Context, rows *frame.Stream) error {
		// With no bad rows, a file from an earlier run is emptied, so that it is not taken for this run's.
		if rows.Rows() == 0 && f.outputSize(ctx) < 0 {
			return nil
		}
		rows, err := respellRows(rows)
		if err != nil {
			return err
		}
		err = f.save(ctx, rows)
		l.kept = err == nil
		return err
	}
	if err := f.checkOutput(ctx); err != nil || l.mayReplace(ctx) {
		return err
	}
	return usagef("--rejects would replace %s, which is not a rejects file: give another name", f.output)
}

func (l *writeCommand) mayReplace(ctx context.Context) bool {
	if l.files.outputSize(ctx) <= 0 {
		return true
	}
	old := &files{
		streams:     l.files.streams,
		inputFormat: l.files.outputFormat,
		text:        csv.ReadOptions{Decimal: l.files.text.Decimal, KeepInvalid: true},
	}
	rows, err := old.open(ctx, l.files.output)
	defer func() { _ = rows.Close() }() // only the columns matter
	return err == nil && rows.ArrowSchema().HasField(column.RejectRow)
}

// finish tells what became of the rows, whether or not the write has failed.
func (l *writeCommand) finish(report *graph.Report, err error) error {
	begun := report != nil && !errors.Is(err, write.ErrMapping) && !errors.Is(err, graph.ErrRefused)
	report = cmp.Or(report, &graph.Report{})
	l.warn(report.Warnings...)
	_, stopped := errors.AsType[graph.Reject](err)
	if !stopped {
		for _, reject := range report.Rejects {
			l.logf("rejected: %v", reject)
		}
	}
	if l.kept && report.Rejected > 0 {
		l.logf("wrote %s to %s", value.Count(report.Rejected, "rejected row"), l.files.output)
	}
	if stopped && l.opts.Rejects == nil {
		err = fmt.Errorf("%w\nTo set bad rows aside and go on, add --rejects FILE", err)
	}

	printing := l.report(report, errorText(err), l.asJSON, begun)
	err = cmp.Or(err, printing)
	if err == nil && report.Rejected > 0 {
		return errRejects
	}
	return err
}
