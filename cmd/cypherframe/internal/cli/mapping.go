package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

// This file holds the write commands, whose flags spell a mapping.

func (c console) write() *cobra.Command {
	return group("write", "Write a file to Neo4j", c.writeNodes(), c.writeRelationships(), c.writeQuery())
}

func (c console) writeNodes() *cobra.Command {
	command := newCommand("nodes FILE --label LABEL --key KEY", "Write a node for each row", argCount(1, 1),
		"cypherframe write nodes people.csv --label Person --key id=person_id")
	var m schema.NodeMapping
	var opts write.Options
	flags := command.Flags()
	labelsFlag(flags, &m.Labels, "label", "the `LABEL[:LABEL]` of every node; the first and the key identify it")
	flags.StringVar(&m.LabelColumn, "label-column", "", "a `COLUMN` that has one more label, or a list of them")
	keyFlag(flags, &m.Key, "key", "the node's key")
	flags.BoolVar(&m.Detach, "detach", false,
		"in delete mode, delete a node's relationships too; in a mirror, delete nodes that have ties outside it")
	addPropertyFlags(flags, &m, &opts)
	cobra.CheckErr(command.MarkFlagRequired("label"))
	start := func(ctx context.Context, db *bolt.DB, rows *frame.Stream, _ []string) (*graph.Report, error) {
		if opts.Mirror != nil {
			opts.Mirror.Detach, m.Detach = m.Detach, false
		}
		return write.Nodes(ctx, db, rows, m, opts)
	}
	return c.writer(command, &opts, start)
}

func (c console) writeRelationships() *cobra.Command {
	command := newCommand(
		"relationships FILE --type TYPE --source LABEL --source-key KEY --target LABEL --target-key KEY",
		"Write a relationship for each row", argCount(1, 1),
		"cypherframe write relationships roles.csv --type ACTED_IN \\",
		"  --source Person --source-key id=person_id --target Movie --target-key id=movie_id")
	var m schema.RelationshipMapping
	var shared schema.NodeMapping
	var opts write.Options
	flags := command.Flags()
	flags.StringVar(&m.Type, "type", "", "the `TYPE` of every relationship")
	flags.StringVar(&m.TypeColumn, "type-column", "", "a `COLUMN` that has each one's type")
	addEndpointFlags(flags, &m.Source, "source")
	addEndpointFlags(flags, &m.Target, "target")
	keyFlag(flags, &m.Key, "key", "what tells apart those between the same two nodes")
	choiceFlag(flags, &m.Endpoints, "endpoints", "`HOW` to find the two nodes (default match)", schema.MatchEndpoints,
		schema.MergeEndpoints)
	choiceFlag(flags, &m.Replace, "replace", "delete the other relationships of the type at this `END`",
		schema.ReplaceSource, schema.ReplaceTarget)
	flags.Bool("shared", false, "has no effect: every merge is safe beside other merges")
	cobra.CheckErr(flags.MarkHidden("shared"))
	addPropertyFlags(flags, &shared, &opts)
	command.MarkFlagsOneRequired("type", "type-column")
	command.MarkFlagsMutuallyExclusive("type", "type-column")
	start := func(ctx context.Context, db *bolt.DB, rows *frame.Stream, _ []string) (*graph.Report, error) {
		m.Mode = shared.Mode
		m.Columns = shared.Columns
		m.Exclude = shared.Exclude
		m.Properties = shared.Properties
		m.Constants = shared.Constants
		m.CreateOnly = shared.CreateOnly
		m.Nulls = shared.Nulls
		return write.Relationships(ctx, db, rows, m, opts)
	}
	return c.writer(command, &opts, start)
}

func (c console) writeQuery() *cobra.Command {
	command := newCommand("query FILE CYPHER", "Run a statement for each row, which it sees as the map row",
		argCount(2, 2),
		"cypherframe write query scores.csv 'MATCH (p:Person {id: row.id}) SET p.score = row.score'")
	var opts write.Options
	command.Flags().BoolVar(&opts.AllowUnmatched, "allow-unmatched", false,
		"the statement filters on purpose: a row that it matches nothing for is no bad row")
	start := func(ctx context.Context, db *bolt.DB, rows *frame.Stream, args []string) (*graph.Report, error) {
		return write.Query(ctx, db, rows, args[1], opts)
	}
	return c.writer(command, &opts, start)
}

func addEndpointFlags(flags *pflag.FlagSet, e *schema.Endpoint, side string) {
	flags.Func(side, "the `LABEL` of the "+side+" node", func(text string) error {
		labels := splitLabels(text)
		e.Label = labels[0]
		if len(labels) > 1 {
			return errors.New(`give the one label that has the key; write \: for a colon within it`)
		}
		return nil
	})
	keyFlag(flags, &e.Key, side+"-key", "the "+side+"'s key")
	propertyFlag(flags, &e.Properties, side+"-property",
		"with --endpoints merge, a property of the "+side+", as `PROPERTY=COLUMN`")
}

// addPropertyFlags adds the flags that nodes and relationships share.
func addPropertyFlags(flags *pflag.FlagSet, m *schema.NodeMapping, opts *write.Options) {
	choiceFlag(flags, &m.Mode, "mode", "the `MODE` (default merge)", schema.Merge, schema.Create, schema.Update,
		schema.Delete)
	listFlag(flags, &m.Columns, "columns", "store only the columns `A,B` under their own names")
	listFlag(flags, &m.Exclude, "exclude", "do not store the columns `A,B`")
	propertyFlag(flags, &m.Properties, "property",
		"store a column under another name, as `PROPERTY=COLUMN`; repeat for more")
	valueFlag(flags, &m.Constants, "constant", "one value for all rows, as `PROPERTY=JSON`; repeat for more")
	listFlag(flags, &m.CreateOnly, "create-only", "set the properties `A,B` only on what is new")
	choiceFlag(flags, &m.Nulls, "nulls", "`WHAT` a null does to a stored value (default keep)", schema.KeepOnNull,
		schema.RemoveOnNull)
	choiceFlag(flags, &opts.Constraints, "constraints",
		"`WHAT` to do about a key with no uniqueness constraint (default create)",
		write.CreateConstraints, write.RequireConstraints, write.NoConstraints)
}
