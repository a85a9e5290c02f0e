package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/read"
)

func (c console) schema() *cobra.Command {
	command := newCommand("schema", "Print the graph's labels, types, properties and counts", argCount(0, 0),
		"cypherframe schema --labels Person,Movie",
		"cypherframe schema --format svg > schema.svg")
	command.Long = command.Short +
		".\n\nIt reads every property, so the counts are exact. On a large graph, narrow it with --labels and --types."
	var q read.SchemaQuery
	var server server
	flags := command.Flags()
	listFlag(flags, &q.Labels, "labels", "only the labels `A,B`")
	listFlag(flags, &q.Types, "types", "only the relationship types `A,B`")
	var diagram string
	choiceFlag(flags, &diagram, "format", "print a diagram in this `FORMAT`", "svg", "mermaid")
	asJSON := flags.Bool("json", false, "print one JSON object")
	server.addFlags(flags)
	command.MarkFlagsMutuallyExclusive("format", "json")
	setWork(command, func(ctx context.Context, _ []string) error {
		return server.with(ctx, func(db *bolt.DB) error {
			meter := c.meter()
			q.Progress = meter.show
			found, err := read.Schema(ctx, db, q)
			meter.clear()
			if err != nil {
				return err
			}
			switch {
			case diagram == "svg":
				_, err = io.WriteString(c.out, found.Diagram().SVG())
			case diagram == "mermaid":
				_, err = io.WriteString(c.out, found.Mermaid())
			case *asJSON:
				err = c.printJSON(found)
			default:
				err = c.print(found)
			}
			return err
		})
	})
	return command
}
