package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/write"
)

func (c console) cleanup() *cobra.Command {
	command := &cobra.Command{
		Use: "cleanup URL", Short: "Remove our capture, markers and ledger from a database", Args: argCount(1, 1),
	}
	command.Long = command.Short + `.

It ends any job or sync that uses the database. An incremental table is then loaded whole the next time.
--id-label or --id-property also strips markers that were stamped by hand. The login is that of TO.`
	command.Example = "  cypherframe cleanup neo4j://new\n  cypherframe cleanup neo4j://localhost --job shop"
	var server server
	var marker graph.Marker
	jobs := command.Flags().StringArray("job", nil,
		"only the job of this `NAME`, and nothing of sync's; repeat for more")
	markerFlags(command, &marker)
	server.addTimeFlags(command.Flags())
	command.MarkFlagsMutuallyExclusive("job", "id-label")
	command.MarkFlagsMutuallyExclusive("job", "id-property")
	command.RunE = func(command *cobra.Command, args []string) error {
		if address.KindOf(args[0]) == address.Search {
			return c.cleanupSearch(command, &server, args[0])
		}
		db, err := server.open(command.Context(), locate(args[0], "TO"))
		if err != nil {
			return err
		}
		defer func() { _ = db.Close() }() // the work is done, or has its own error
		var removed, found []string
		if marker != (graph.Marker{}) {
			removed, err = cdc.Cleanup(command.Context(), db, marker)
		} else if len(*jobs) == 0 {
			removed, err = cdc.Cleanup(command.Context(), db)
		}
		if err == nil {
			found, err = write.Cleanup(command.Context(), db, *jobs...)
		}
		if len(found) > 0 {
			removed = append(removed, "the state of "+value.List(found))
		}
		if err != nil {
			return err
		}
		if len(removed) == 0 {
			return c.print("found nothing to remove", false)
		}
		for i := range removed {
			removed[i] = "removed " + value.Printable(removed[i])
		}
		return c.print(strings.Join(removed, "\n"), false)
	}
	return command
}
