package cdc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/cdcrow"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// native is the feed of db.cdc. Its cursor stands for all changes up to one.
type native struct {
	*follower
	page    *graphscan.Pager
	history *history
}

// everything is the selectors that leave nothing out.
var everything = []any{}

// read runs calls of db.cdc in one transaction, and so on one member of a cluster.
func (n *native) read(ctx context.Context, calls ...neo.Statement) ([][][]any, error) {
	results, err := n.procedures(n.Conn, ctx, calls...)
	return results, n.explain(err)
}

func (n *native) explain(err error) error {
	switch {
	case neo.Is(err, "ProcedureNotFound") && n.isAura():
		return diag.Errorf(errUnfit, "%s has no db.cdc, which only Aura's higher tiers have", n.Address)
	case neo.Is(err, "ProcedureNotFound"):
		return diag.Errorf(errUnfit, "%s has no db.cdc, which is a part of Enterprise 5.17 and later", n.Address)
	case neo.Is(err, "ChangeDataCapture.Disabled"):
		return n.errNotFull()
	case neo.Is(err, "Forbidden"):
		return diag.Errorf(errUnfit, "this user may not read the changes of %s: an administrator must run "+
			"GRANT EXECUTE PROCEDURE db.cdc.* ON DBMS TO role and "+
			"GRANT EXECUTE BOOSTED PROCEDURE db.cdc.query ON DBMS TO role, for one of the user's roles", n.Address)
	case neo.Is(err, "ChangeDataCapture.InvalidIdentifier", "ChangeDataCapture.ScanFailure"):
		return fmt.Errorf("changes of %s are lost, since its log has been pruned, or it was restored or paused: %s: %w",
			n.Address, n.repairAdvice(), err)
	}
	return err
}

// errNotFull asks for whole images, from which a replay restores what it has displaced.
func (n *native) errNotFull() error {
	const advice = "run ALTER DATABASE %s SET OPTION txLogEnrichment 'FULL' or, on Aura, set its CDC mode to Full"
	return diag.Errorf(errUnfit, "%s does not log whole changes: "+advice, n.Address,
		neo.Quote(n.Settings().Database))
}

func cursorCall(which string) neo.Statement {
	return neo.Statement{Cypher: "CALL db.cdc." + which + "() YIELD id RETURN id"}
}

// lastID gives the first field of the last row, if there is one.
func lastID(rows [][]any) string {
	if len(rows) == 0 {
		return ""
	}
	return text(rows[len(rows)-1][0])
}

func (n *native) cursor(ctx context.Context, which string) (string, error) {
	results, err := n.read(ctx, cursorCall(which))
	if err != nil {
		return "", err
	}
	return lastID(results[0]), nil
}

// query gives a page of changes, and the cursor after them. With none, that keeps up with the log, which is pruned.
func (n *native) query(
	ctx context.Context, after string, selectors []any, most int,
) (rows [][]any, next string, _ error) {
	const cypher = "CALL db.cdc.query($after, $selectors) YIELD id, txId, metadata, event " +
		"RETURN id, txId, metadata, event LIMIT $most"
	params := map[string]any{"after": after, "selectors": selectors, "most": most}
	results, err := n.read(ctx, cursorCall("current"), neo.Statement{Cypher: cypher, Params: params})
	if err != nil {
		return nil, "", err
	}
	return results[1], cmp.Or(lastID(results[1]), lastID(results[0])), nil
}

// checkMode spares a copy that the first update would stop. Where the server does not tell, that update does.
func (n *native) checkMode(ctx context.Context) error {
	results, err := n.procedures(n.system().Conn, ctx, neo.Statement{
		Cypher: "SHOW DATABASES YIELD name, options WHERE name = $name RETURN options",
		Params: map[string]any{"name": n.Settings().Database},
	})
	if err != nil || len(results[0]) == 0 {
		return nil
	}
	if options := object(results[0][0][0]); strings.EqualFold(text(options["txLogEnrichment"]), "DIFF") {
		return n.errNotFull()
	}
	return nil
}

func (n *native) inspect(ctx context.Context) error {
	// Later reads wait for this one's bookmark, so no member that lags takes the position for one that it has lost.
	err := n.execute(ctx, nil, "MATCH (n) RETURN 1 LIMIT 1")
	if err != nil {
		return err
	}
	current, err := n.cursor(ctx, "current")
	if err != nil {
		return err
	}
	_, _, err = n.query(ctx, current, everything, 1) // it needs a privilege that the cursor does not
	if err != nil {
		return err
	}
	err = n.checkMode(ctx)
	if err != nil {
		return err
	}
	// No documentation promises this, and the copy and the events must agree.
	rows, err := n.Rows(ctx, "MATCH (e) RETURN id(e), elementId(e) LIMIT 1 UNION ALL MATCH ()-[e]->() "+
		"RETURN id(e), elementId(e) LIMIT 1", nil)
	for _, row := range rows {
		if !strings.HasSuffix(text(row[1]), fmt.Sprint(":", row[0])) {
			return diag.Errorf(errUnfit, "the element ids of %s do not end in its internal ids", n.Address)
		}
	}
	return err
}

func (n *native) open(context.Context) error {
	n.page = graphscan.NewPager(n.BatchSize)
	return nil
}

func (n *native) adopt(ctx context.Context) (err error) {
	n.warn("db.cdc is replayed from the start of its log, which must reach back to when the target's data was taken")
	n.Cursor, err = n.cursor(ctx, "earliest")
	return err
}

func (n *native) reset(ctx context.Context) (err error) {
	n.Cursor, err = n.cursor(ctx, "current")
	return err
}

func (n *native) next(ctx context.Context) (*change.Batch, error) {
	after := n.Cursor
	rows, caughtUp, err := n.transactions(ctx)
	if err != nil {
		return nil, err
	}
	b := &change.Batch{CaughtUp: caughtUp}
	if b.Events, err = n.events(rows); err != nil {
		return nil, err
	}
	n.page.Learn(b.Events)
	return b, n.completeEnds(ctx, after, b)
}

// transactions moves the cursor. It leaves the one in which a full page ends for the next batch,
// unless it is the only one.
func (n *native) transactions(ctx context.Context) (rows [][]any, caughtUp bool, _ error) {
	for len(rows) <= limit.Events {
		page, next, err := n.query(ctx, n.Cursor, everything, n.page.Rows)
		rows = append(rows, page...)
		n.Cursor = next
		if err != nil || len(page) < n.page.Rows {
			return rows, true, err
		}
		if last := rows[len(rows)-1][1]; rows[0][1] != last {
			rows = rows[:slices.IndexFunc(rows, func(row []any) bool { return row[1] == last })]
			n.Cursor = text(rows[len(rows)-1][0])
			return rows, false, nil
		}
	}
	return nil, false, fmt.Errorf("a transaction of %s has more than %s: %s", n.Address,
		value.Count(limit.Events, "change"), n.repairAdvice())
}

// events leaves out the changes of our ledger.
func (n *native) events(rows [][]any) (all []*change.Event, _ error) {
	for _, row := range rows {
		fields := map[string]any{"txId": row[1], "metadata": row[2], "event": row[3]}
		err := graphscan.Check(fields)
		var e *change.Event
		if err == nil {
			e, err = cdcrow.Event(fields, func(v any) (any, error) { return v, nil })
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("transaction %v of %s: %w", row[1], n.Address, err)
		case e.Partial:
			return nil, fmt.Errorf("%w, and then %s", n.errNotFull(), n.repairAdvice())
		case !slices.Contains(e.Latest().Labels, neo.LedgerLabel):
			all = append(all, e)
		}
	}
	return all, nil
}
