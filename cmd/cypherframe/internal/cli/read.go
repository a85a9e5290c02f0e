package cli

import (
	"cmp"
	"context"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/read"
)

func (c console) read() *cobra.Command {
	return group("read", "Read from Neo4j into a table or a file", c.readNodes(), c.readRelationships(), c.readQuery())
}

func (c console) readNodes() *cobra.Command {
	command := newCommand("nodes [LABEL[:LABEL]]", "Read the nodes that have these labels", argCount(0, 1),
		"cypherframe read nodes Person --where 'n.born > $year' --param year=1960 -o people.parquet")
	var q read.NodeQuery
	addScanFlags(command.Flags(), &q, "n")
	return c.reader(command, &q, func(ctx context.Context, db *bolt.DB, args []string) (*frame.Stream, error) {
		for _, arg := range args {
			q.Labels = splitLabels(arg)
		}
		return read.StreamNodes(ctx, db, q)
	})
}

func (c console) readRelationships() *cobra.Command {
	command := newCommand("relationships [TYPE]", "Read the relationships of a type, with their two nodes",
		argCount(0, 1),
		"cypherframe read relationships ACTED_IN --source Person --columns source.name,target.title,rel.role")
	var q read.NodeQuery
	var source, target []string
	labelsFlag(command.Flags(), &source, "source", "only those from a node with this `LABEL[:LABEL]`")
	labelsFlag(command.Flags(), &target, "target", "only those to a node with this `LABEL[:LABEL]`")
	addScanFlags(command.Flags(), &q, "source, rel and target")
	return c.reader(command, &q, func(ctx context.Context, db *bolt.DB, args []string) (*frame.Stream, error) {
		return read.StreamRelationships(ctx, db, read.RelationshipQuery{
			Type: cmp.Or(args...), Source: source, Target: target,
			Where: q.Where, Params: q.Params, Columns: q.Columns, OrderBy: q.OrderBy, Limit: q.Limit,
			Exact: q.Exact, Cast: q.Cast, Workers: q.Workers, WorkDir: q.WorkDir, Progress: q.Progress,
		})
	})
}

func (c console) readQuery() *cobra.Command {
	command := newCommand("query CYPHER", "Read the result of a query, which runs once, as it is", argCount(1, 1),
		"cypherframe read query 'MATCH (p:Person) RETURN p.born AS year, count(*) AS people'")
	var q read.NodeQuery
	return c.reader(command, &q, func(ctx context.Context, db *bolt.DB, args []string) (*frame.Stream, error) {
		// The driver starts three goroutines for each record. To pass them between cores costs as much as all the rest.
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		return read.StreamQuery(ctx, db, read.CypherQuery{
			Cypher: args[0], Params: q.Params, Exact: q.Exact, Cast: q.Cast, WorkDir: q.WorkDir, Progress: q.Progress,
		})
	})
}

func addScanFlags(flags *pflag.FlagSet, q *read.NodeQuery, variables string) {
	flags.StringVar(&q.Where, "where", "", "a `CYPHER` condition on "+variables)
	listFlag(flags, &q.Columns, "columns", "only the columns `A,B`, in this order")
	listFlag(flags, &q.OrderBy, "order-by", "sort by the columns `A,B`; follow one with ' desc' to reverse it")
	countFlag(flags, &q.Limit, "limit", "at most `N` rows")
	countFlag(flags, &q.Workers, "workers", "read on `N` connections at once (default 2 to 8, by the server's cores)")
}

// reader gives a command what all reads share. It fills q from the flags before it calls start.
func (c console) reader(
	command *cobra.Command, q *read.NodeQuery, start func(context.Context, *bolt.DB, []string) (*frame.Stream, error),
) *cobra.Command {
	flags := command.Flags()
	valueFlag(flags, &q.Params, "param", "a parameter, as `NAME=JSON`; repeat for more")
	flags.BoolVar(&q.Exact, "exact", false,
		"add the companion columns from which a write restores mixed types and time zones")
	castFlag(flags, &q.Cast)
	files := c.files(flags)
	files.addOutputFlags(flags)
	var server server
	server.addFlags(flags)
	setWork(command, func(ctx context.Context, args []string) error {
		if err := files.checkOutput(ctx); err != nil {
			return err
		}
		files.maxRows = cmp.Or(files.maxRows, int(q.Limit))
		files.exact = q.Exact
		return server.with(ctx, func(db *bolt.DB) error {
			meter := c.meter()
			defer meter.clear()
			q.Progress = meter.show
			q.WorkDir = files.workDir
			rows, err := start(ctx, db, args)
			if err != nil {
				return err
			}
			return files.deliver(ctx, rows, meter.clear)
		})
	})
	return command
}

// deliver writes a stream to the output, and says so. It calls quiet before any text appears.
func (f *files) deliver(ctx context.Context, rows *frame.Stream, quiet func()) error {
	quiet()
	f.warn(rows.Warnings()...)
	var count int64
	err := f.save(ctx, streaming.Observe(rows, func(n int) { count += int64(n) }, quiet))
	if err == nil && f.output != stdio {
		f.logf("wrote %s to %s", value.Count(count, "row"), f.output)
	}
	return err
}
