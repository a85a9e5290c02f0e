package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/read"
)

func (c console) schema() *cobra.Command {
	command := &cobra.Command{Use: "schema", Short: "Print the graph's labels, types, properties and counts", Args: takes(0, 0)}
	command.Long = command.Short + ".\n\nIt reads every property, so the counts are exact. On a large graph, narrow it with --label and --type."
	var q read.SchemaQuery
	var server server
	flags := command.Flags()
	flags.StringArrayVar(&q.Labels, "label", nil, "only this `LABEL`; repeat for more")
	flags.StringArrayVar(&q.Types, "type", nil, "only this relationship `TYPE`; repeat for more")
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
			if meter.clear(); err != nil {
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
