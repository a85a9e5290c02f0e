package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

func (c console) show() *cobra.Command {
	command := newCommand("show FILE", "Print a file as a table, or convert it with -o", argCount(1, 1),
		"cypherframe show people.parquet",
		"cypherframe show people.csv -o people.parquet")
	var limit int
	flags := command.Flags()
	files := c.files(flags)
	listFlag(flags, &files.columns, "columns", "only the columns `A,B`, in this order")
	countFlag(flags, &limit, "limit", "only the first `N` rows")
	castFlag(flags, &files.text.Cast)
	flags.BoolVar(&files.exact, "exact", false,
		"JSON Lines: add the keys from which dates and other types are restored")
	files.addOutputFlags(flags)
	files.addInputFlags(flags)
	setWork(command, func(ctx context.Context, args []string) error {
		defer files.close()
		if err := cmp.Or(files.checkInput(ctx, args[0]), files.checkOutput(ctx)); err != nil {
			return err
		}
		if files.outputIsInput(args[0]) {
			return usagef("the output would replace or add to the input, %s: write it to another place", args[0])
		}
		rows, err := files.open(ctx, args[0])
		if err == nil && limit > 0 {
			rows = rows.Head(limit)
			files.maxRows = cmp.Or(files.maxRows, limit)
		}
		if err == nil && len(files.text.Cast) > 0 && !files.castsAsItReads() {
			rows, err = rows.Cast(column.OrderCasts(files.text.Cast, files.text.DateOrder))
		}
		if err != nil {
			return err
		}
		return files.deliver(ctx, rows, func() {})
	})
	return command
}
