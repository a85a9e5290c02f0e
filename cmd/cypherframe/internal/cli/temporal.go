package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/cmd/cypherframe/internal/temporal"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file has the way to Temporal, and the command job.

// temporalFlags holds the flags that say which Temporal to use.
type temporalFlags struct{ address, queue string }

const temporalSettings = `

TEMPORAL_NAMESPACE, TEMPORAL_API_KEY, TEMPORAL_TLS and the other settings of Temporal's own tools apply.`

func (c *temporalFlags) addAddressFlag(flags *pflag.FlagSet) {
	flags.StringVar(&c.address, "temporal", "", "Temporal's `HOST:PORT` (default $TEMPORAL_ADDRESS, or localhost:7233)")
}

func (c *temporalFlags) addQueueFlag(flags *pflag.FlagSet) {
	flags.StringVar(&c.queue, "task-queue", "cypherframe", "the `NAME` of the workers' queue on Temporal")
}

func (c *temporalFlags) dial(ctx context.Context) (*temporal.Client, error) {
	return temporal.Dial(ctx, c.address, c.queue)
}

func (c console) jobs() *cobra.Command {
	j := &job{console: c}
	subcommand := func(
		use, short string, args int, run func(ctx context.Context, client *temporal.Client, id string) error,
	) *cobra.Command {
		command := newCommand(use, short, argCount(args, args),
			"cypherframe job "+strings.Replace(use, "ID", "copy-1f2e3d4c", 1)+" --temporal temporal:7233")
		command.Long = short + "." + temporalSettings
		j.temporal.addAddressFlag(command.Flags())
		setWork(command, func(ctx context.Context, args []string) error {
			client, err := j.temporal.dial(ctx)
			if err != nil {
				return err
			}
			defer client.Close()
			return run(ctx, client, cmp.Or(args...))
		})
		return command
	}
	list := subcommand("list", "Show the latest jobs", 0,
		func(ctx context.Context, client *temporal.Client, _ string) error {
			all, err := client.List(ctx)
			if err != nil {
				return err
			}
			if j.asJSON {
				return c.printJSON(map[string]any{"jobs": append([]temporal.Status{}, all...)})
			}
			var out strings.Builder
			table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprint(table, "id\tstate\tstarted\tqueue\tto") // it writes to memory
			for _, s := range all {
				_, _ = fmt.Fprintf(table, "\n%s\t%s\t%s\t%s\t%s", value.Printable(s.ID), s.State,
					s.Started.Format(time.RFC3339), value.Printable(s.Queue), value.Printable(s.To))
			}
			_ = table.Flush()
			return c.print(out.String())
		})
	attach := subcommand("attach ID", "Follow a job, and print its report", 1, j.attach)
	cancel := subcommand("cancel ID", "Stop a job, which --resume can go on with", 1,
		func(ctx context.Context, client *temporal.Client, id string) error {
			if err := client.Cancel(ctx, id); err != nil {
				return err
			}
			return c.print("asked the job to stop: job attach shows its report")
		})
	for _, command := range []*cobra.Command{list, attach} {
		command.Flags().BoolVar(&j.asJSON, "json", false, "print one JSON object")
	}
	return group("job", "List, follow and cancel the jobs on Temporal", list, attach, cancel)
}
