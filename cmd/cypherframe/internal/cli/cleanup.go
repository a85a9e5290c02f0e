package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/write"
)

func (c console) cleanup() *cobra.Command {
	command := newCommand("cleanup URL", "Remove our capture, markers and ledger from a database", argCount(1, 1),
		"cypherframe cleanup neo4j://new",
		"cypherframe cleanup neo4j://localhost --job shop")
	command.Long = command.Short + `.

It ends any job or sync that uses the database. An incremental table is then loaded whole the next time.
--id-label or --id-property also strips markers that were stamped by hand. The login is that of TO.`
	var t timeouts
	var marker graph.Marker
	jobs := command.Flags().StringArray("job", nil,
		"only the job of this `NAME`, and nothing of sync's; repeat for more")
	markerFlags(command, &marker)
	t.addTimeFlags(command.Flags())
	command.MarkFlagsMutuallyExclusive("job", "id-label")
	command.MarkFlagsMutuallyExclusive("job", "id-property")
	setWork(command, func(ctx context.Context, args []string) error {
		if address.KindOf(args[0]) == address.Search {
			return c.cleanupSearch(command, &t, args[0])
		}
		db, err := t.dial(ctx, locate(args[0], "TO"))
		if err != nil {
			return err
		}
		defer closeQuietly(db)
		var removed, found []string
		if marker != (graph.Marker{}) {
			removed, err = cdc.Cleanup(ctx, db, marker)
		} else if len(*jobs) == 0 {
			removed, err = cdc.Cleanup(ctx, db)
		}
		if err == nil {
			found, err = write.Cleanup(ctx, db, *jobs...)
		}
		if len(found) > 0 {
			removed = append(removed, "the state of "+value.List(found))
		}
		if err != nil {
			return err
		}
		if len(removed) == 0 {
			return c.print("found nothing to remove")
		}
		for i := range removed {
			removed[i] = "removed " + value.Printable(removed[i])
		}
		return c.print(strings.Join(removed, "\n"))
	})
	return command
}
