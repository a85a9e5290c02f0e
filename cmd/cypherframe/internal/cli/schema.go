package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/read"
)

func (c console) schema() *cobra.Command {
	command := &cobra.Command{
		Use: "schema", Short: "Print the graph's labels, types, properties and counts", Args: argCount(0, 0),
	}
	command.Long = command.Short +
		".\n\nIt reads every property, so the counts are exact. On a large graph, narrow it with --labels and --types."
	command.Example = "  cypherframe schema --labels Person,Movie\n  cypherframe schema --format svg > schema.svg"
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
	command.RunE = func(command *cobra.Command, _ []string) error {
		return server.with(command.Context(), func(db *bolt.DB) error {
			meter := c.meter()
			q.Progress = meter.show
			found, err := read.Schema(command.Context(), db, q)
			meter.clear()
			if err != nil {
				return err
			}
			switch diagram {
			case "svg":
				_, err = io.WriteString(c.out, found.Diagram().SVG())
			case "mermaid":
				_, err = io.WriteString(c.out, found.Mermaid())
			default:
				err = c.print(found, *asJSON)
			}
			return err
		})
	}
	return command
}
