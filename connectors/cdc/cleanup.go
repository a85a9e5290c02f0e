package cdc

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// Cleanup removes what syncs have left in a database, and ends any that runs: the trigger and its outbox,
// and the positions and their markers. It also strips any other markers that are given. It tells what it has removed.
func Cleanup(ctx context.Context, db *bolt.DB, markers ...graph.Marker) (removed []string, _ error) {
	d := database{graphscan.Of(db), ignore}
	if found, err := d.uninstall(ctx); err != nil {
		return nil, fmt.Errorf("remove the trigger: %w", err)
	} else if found {
		removed = append(removed, "the trigger and its outbox")
	}
	// A cleanup that is cut short leaves a sync that cannot go on.
	entries, err := ledger.EndSyncs(ctx, d.Conn)
	if err != nil {
		return removed, err
	}
	all := value.MapList(markers, withDefaults)
	for _, entry := range entries {
		removed = append(removed, "the position in "+entry.Source)
		if m := graph.Marker(entry.Marker); m.Label != "" {
			all = lists.AddNew(all, m)
		}
	}
	for _, m := range all {
		if err := d.strip(ctx, m); err != nil {
			return removed, err
		}
		removed = append(removed, fmt.Sprintf("the label %q and the property %q", m.Label, m.Property))
	}
	return removed, ledger.DeleteSyncs(ctx, d.Conn)
}

// strip is safe to repeat. The nodes go last, since their label finds the relationships.
func (d database) strip(ctx context.Context, m graph.Marker) error {
	catalog, err := d.Catalog(ctx)
	if err != nil {
		return err
	}
	var drops []string
	for _, c := range catalog.Constraints {
		if c.String() == constraintOf(m).String() {
			drops = append(drops, ddl.DropConstraint(c.Name))
		}
	}
	for _, x := range catalog.Indexes {
		if x.String() == indexOf(m).String() {
			drops = append(drops, ddl.DropIndex(x.Name))
		}
	}
	if err := d.execute(ctx, nil, drops...); err != nil {
		return err
	}
	label := neo.Labels(m.Label)
	property := "e." + neo.Quote(m.Property)
	if err := d.inTransactions(ctx, "MATCH ("+label+")-[e]->() CALL { WITH e REMOVE "+property+" }"); err != nil {
		return err
	}
	return d.inTransactions(ctx, "MATCH (e"+label+") CALL { WITH e REMOVE e"+label+", "+property+" }")
}

// inTransactions runs a statement that is safe to repeat, in smaller transactions if the server lacks memory.
func (d database) inTransactions(ctx context.Context, cypher string) error {
	for rows := 5000; ; rows /= 10 {
		err := d.execute(ctx, nil, fmt.Sprintf("%s IN TRANSACTIONS OF %d ROWS", cypher, rows))
		if !neo.TooLarge(err) || rows < 10 {
			return err
		}
	}
}
