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
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/write"
)

// writeFunc calls the library for one kind of write.
type writeFunc func(ctx context.Context, db *bolt.DB, rows *frame.Stream, args []string) (*graph.Report, error)

// writeCommand is what all writes share.
type writeCommand struct {
	opts   *write.Options
	start  writeFunc
	*files // its output is the rejects file
	server server
	mirror mirrorFlags
	asJSON bool
	// kept is set once the rejects file is written.
	kept bool
}

// writer adds what all writes share to a command. It fills opts from the flags before it calls start.
func (c console) writer(command *cobra.Command, opts *write.Options, start writeFunc) *cobra.Command {
	w := &writeCommand{opts: opts, start: start}
	flags := command.Flags()
	castFlag(flags, &opts.Cast)
	flags.BoolVar(&opts.DryRun, "dry-run", false, "check every row, show the plan, and change nothing")
	flags.BoolVar(&opts.Resume, "resume", false, "go on with a query or a create that did not complete")
	flags.BoolVar(&opts.Restart, "restart", false, "forget such a run, and write every row")
	command.MarkFlagsMutuallyExclusive("resume", "restart")
	rejects := flags.String("rejects", "", "put bad rows in this `FILE`, and go on")
	countFlag(flags, &opts.MaxRejects, "max-rejects", "with --rejects, stop after more than `N` bad rows")
	flags.BoolVar(&w.asJSON, "json", false, "print the report as one JSON object")
	countFlag(flags, &opts.Workers, "workers",
		"run `N` transactions at once (default 2 to 8, by the server's cores; 1 for a query)")
	countFlag(flags, &opts.BatchSize, "batch-size", "at most `N` rows in a transaction (default 5000)")
	if flags.Lookup("mode") != nil {
		w.mirror.add(flags)
	}
	w.files = c.files(flags)
	w.addInputFlags(flags)
	w.server.addFlags(flags)
	setWork(command, func(ctx context.Context, args []string) error {
		defer w.close()
		limitMemory(writeMemory)
		w.output = *rejects
		var err error
		if opts.Mirror, err = w.mirror.over(nil); err != nil {
			return err
		}
		return w.finish(w.run(ctx, args))
	})
	return command
}

func (w *writeCommand) run(ctx context.Context, args []string) (report *graph.Report, err error) {
	if err := cmp.Or(w.checkInput(ctx, args[0]), w.checkRejects(ctx, args[0])); err != nil {
		return nil, err
	}
	err = w.server.with(ctx, func(db *bolt.DB) error {
		w.text.Cast = w.opts.Cast
		w.text.KeepInvalid = true
		rows, err := w.open(ctx, args[0])
		if err != nil {
			return err
		}
		flat := w.outputFormat == file.CSV || w.outputFormat == file.XLSX
		if names := column.Nested(rows.Columns()); len(names) > 0 && flat {
			return errors.Join(usagef("a CSV file or a workbook of rejects would turn %s into text: "+
				"end its name in .parquet", value.List(names)), rows.Close())
		}
		if !w.castsAsItReads() { // such a reader has heeded the order
			w.opts.Cast = column.OrderCasts(w.opts.Cast, w.text.DateOrder)
		}
		meter := w.meter()
		defer meter.clear()
		w.opts.Progress = meter.show
		w.opts.WorkDir = w.workDir
		report, err = w.start(ctx, db, rows, args)
		if err != nil || w.kept {
			return err
		}
		return w.emptyRejects(ctx, rows)
	})
	return report, err
}

// emptyRejects follows a write with no bad rows, so that the file of an earlier run is not taken for this one's.
func (w *writeCommand) emptyRejects(ctx context.Context, input *frame.Stream) error {
	if w.opts.Rejects == nil || w.opts.DryRun || w.outputSize(ctx) < 0 {
		return nil
	}
	none, err := mapping.NoRejects(input.ArrowSchema())
	if err != nil {
		return err
	}
	return w.opts.Rejects(ctx, none)
}

func (w *writeCommand) checkRejects(ctx context.Context, input string) error {
	switch {
	case w.output == "" && w.opts.MaxRejects > 0:
		return usagef("--max-rejects needs --rejects FILE, where the bad rows go")
	case w.output == "":
		return nil
	case w.output == stdio:
		return usagef("--rejects needs a file: the report goes to standard output")
	case w.outputIsInput(input):
		return usagef("--rejects would replace or add to the input, %s: give another name", input)
	}
	w.outputText.Delimiter, w.outputText.Decimal = w.text.Delimiter, w.text.Decimal
	w.opts.Rejects = func(ctx context.Context, rows *frame.Stream) error {
		err := w.save(ctx, respellRows(rows))
		w.kept = err == nil
		return err
	}
	if err := w.checkOutput(ctx); err != nil || w.mayReplace(ctx) {
		return err
	}
	return usagef("--rejects would replace %s, which is not a rejects file: give another name", w.output)
}

func (w *writeCommand) mayReplace(ctx context.Context) bool {
	if w.outputSize(ctx) <= 0 {
		return true
	}
	old := &files{
		streams:     w.streams,
		inputFormat: w.outputFormat,
		text:        csv.ReadOptions{Decimal: w.text.Decimal, KeepInvalid: true},
	}
	rows, err := old.open(ctx, w.output)
	defer closeQuietly(rows)
	return err == nil && rows.ArrowSchema().HasField(column.RejectRow)
}

// finish tells what became of the rows, whether or not the write has failed.
func (w *writeCommand) finish(report *graph.Report, err error) error {
	begun := report != nil && !errors.Is(err, write.ErrMapping) &&
		(!errors.Is(err, graph.ErrRefused) || report.Changes != nil)
	report = cmp.Or(report, &graph.Report{})
	w.warn(report.Warnings...)
	_, stopped := errors.AsType[graph.Reject](err)
	if !stopped {
		for _, reject := range report.Rejects {
			w.logf("rejected: %v", reject)
		}
	}
	if w.kept && report.Rejected > 0 {
		w.logf("wrote %s to %s", value.Count(report.Rejected, "rejected row"), w.output)
	}
	if stopped && w.opts.Rejects == nil {
		err = fmt.Errorf("%w\nTo set bad rows aside and go on, add --rejects FILE", err)
	}

	printing := w.report(report, errorText(err), w.asJSON, begun)
	err = cmp.Or(err, printing)
	if err == nil && report.Rejected > 0 {
		return errRejects
	}
	return err
}
