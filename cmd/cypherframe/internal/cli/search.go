package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

// This file has copy and verify where TO is a search server, which holds documents and not a graph.

func (t *timeouts) searchOptions() search.Options {
	return search.Options{
		APIKey:         os.Getenv("CYPHERFRAME_TO_API_KEY"),
		ConnectTimeout: t.ConnectTimeout,
		RetryTime:      t.RetryTime,
	}
}

func toSearch(args []string) bool { return len(args) == 2 && address.KindOf(args[1]) == address.Search }

// checkSearchFlags refuses those that would have no effect.
func checkSearchFlags(command *cobra.Command, args []string) (err error) {
	if command.Name() == "plan" {
		return errors.New("a search index has a mapping file, and no pipeline: see copy --mappings")
	}
	if address.KindOf(args[0]) != address.Neo4j {
		return errors.New("a search index is made from a neo4j:// or bolt:// URL or, by sync, from a topic: " +
			"copy this graph to Neo4j first")
	}
	if rejects, _ := command.Flags().GetString("rejects"); address.Scheme(rejects) != "" {
		return errors.New("with a search index, --rejects is a folder on this machine")
	}
	taken := strings.Fields("mappings repair dry-run rejects max-rejects workers json work-dir connect-timeout " +
		"transaction-timeout retry-time")
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(taken, flag.Name) {
			err = fmt.Errorf("--%s does not go with a search index: the mapping file chooses what goes there, "+
				"and a copy is safe to repeat", flag.Name)
		}
	})
	return err
}

// index runs a job on a search server, and prints its report. With partial, it does so after a failure too.
func (j *job) index(
	ctx context.Context, args []string, partial bool, work func(*search.Sink, *meter) (*search.Report, error),
) (*search.Report, error) {
	limitMemory(syncMemory)
	db, err := j.dial(ctx, locate(args[0], "FROM"))
	if err != nil {
		return nil, err
	}
	defer closeQuietly(db)
	opts := j.searchOptions()
	opts.Source = db
	opts.MappingsFile = j.Mappings
	opts.Workers = j.Workers
	opts.WorkDir = j.workDir
	sink, err := search.NewSink(ctx, locate(args[1], "TO"), opts)
	if err != nil {
		return nil, err
	}
	defer closeQuietly(sink)
	meter := j.meter()
	report, err := work(sink, meter)
	meter.clear()
	j.warn(report.Warnings...)
	worthShowing := err == nil || partial && report.Nodes+report.Relationships > 0
	printing := j.report(report, errorText(err), j.asJSON, worthShowing)
	return report, cmp.Or(err, printing)
}

func (j *job) copyToSearch(ctx context.Context, args []string) error {
	opts := search.CopyOptions{DryRun: j.DryRun, MaxRejects: j.MaxRejects}
	report, err := j.index(ctx, args, true, func(sink *search.Sink, meter *meter) (*search.Report, error) {
		opts.Progress = meter.show
		if j.Rejects != "" && !opts.DryRun {
			name := filepath.Join(j.Rejects, "documents.rejects.jsonl")
			if err := cmp.Or(os.MkdirAll(j.Rejects, 0o777), os.RemoveAll(name)); err != nil {
				return &search.Report{}, err
			}
			opts.Rejects = respellEvents(appendRejects(name))
		}
		return sink.Copy(ctx, opts)
	})
	if _, stopped := errors.AsType[change.Rejects](err); stopped {
		return fmt.Errorf("%w\nTo set such entities aside and go on, run again with --rejects FOLDER", err)
	} else if err == nil && report.Rejected > 0 {
		return errRejects
	}
	return err
}

func (j *job) verifySearch(ctx context.Context, args []string, repair bool) error {
	report, err := j.index(ctx, args, false, func(sink *search.Sink, meter *meter) (*search.Report, error) {
		return sink.Verify(ctx, search.VerifyOptions{Repair: repair, Progress: meter.show})
	})
	if err == nil && (!report.Same() || report.Rejected > 0) {
		return errRejects
	}
	return err
}

func (c console) cleanupSearch(command *cobra.Command, t *timeouts, url string) error {
	if flags := command.Flags(); flags.Changed("job") || flags.Changed("id-label") || flags.Changed("id-property") {
		return usagef("--job, --id-label and --id-property go with Neo4j")
	}
	found, err := search.Cleanup(command.Context(), locate(url, "TO"), t.searchOptions())
	if err != nil {
		return err
	}
	if !found {
		return c.print("found nothing to remove")
	}
	return c.print("removed the state of all jobs; the documents stay, and verify no longer knows the indices that " +
		"expressions have made")
}
