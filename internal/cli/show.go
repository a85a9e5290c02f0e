package cli

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/read"
)

func (c console) show() *cobra.Command {
	command := &cobra.Command{
		Use: "show FILE", Short: "Print a file as a table, or convert it with -o", Args: takes(1, 1),
		Example: "  cypherframe show people.parquet\n  cypherframe show people.csv -o people.parquet",
	}
	var columns []string
	var limit int
	flags := command.Flags()
	listFlag(flags, &columns, "columns", "only the columns `A,B`, in this order")
	countFlag(flags, &limit, "limit", "only the first `N` rows")
	files := c.files(flags)
	castFlag(flags, &files.text.Cast)
	files.addOutputFlags(flags)
	files.addInputFlags(flags)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		defer files.close()
		if err := cmp.Or(files.checkInput(ctx, args[0]), files.checkOutput(ctx)); err != nil {
			return err
		}
		if files.inputFormat != csvFormat && len(files.text.Cast) > 0 {
			return usagef("show takes --cast only for CSV: %s has types of its own", args[0])
		}
		rows, err := files.open(ctx, args[0])
		if err != nil {
			return err
		}
		if len(columns) > 0 {
			if rows, err = rows.Select(columns...); err != nil {
				return err
			}
		}
		if limit > 0 {
			rows, files.maxRows = rows.Head(limit), cmp.Or(files.maxRows, limit)
		}
		return c.deliver(ctx, files, rows, func() {})
	}
	return command
}

func (c console) schema() *cobra.Command {
	command := &cobra.Command{Use: "schema", Short: "Print the graph's labels, types, properties and counts", Args: takes(0, 0)}
	command.Long = command.Short + ".\n\nIt reads every property, so the counts are exact. On a large graph, narrow it with --label and --type."
	var q read.SchemaQuery
	var server server
	flags := command.Flags()
	flags.StringArrayVar(&q.Labels, "label", nil, "only this `LABEL`; repeat for more")
	flags.StringArrayVar(&q.Types, "type", nil, "only this relationship `TYPE`; repeat for more")
	asJSON := flags.Bool("json", false, "print one JSON object")
	server.addFlags(flags)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return server.with(command.Context(), func(db *bolt.DB) error {
			meter := c.meter()
			q.Progress = meter.show
			found, err := read.Schema(command.Context(), db, q)
			if meter.clear(); err != nil {
				return err
			}
			return c.print(found, *asJSON)
		})
	}
	return command
}

// print gives a result on standard output.
func (c console) print(result any, asJSON bool) error {
	if !asJSON {
		_, err := fmt.Fprintln(c.out, result)
		return err
	}
	encoder := json.NewEncoder(c.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
