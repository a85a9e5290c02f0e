package sqldb

import (
	"context"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// No graph gives such rows, since the tables are made to fit it.
func TestTheBulkLoadFailsWhereMySQLOnlyWarns(t *testing.T) {
	db := testsql.New(t, testsql.MariaDB)
	to := Must(Connector(Options{}).Target(t.Context(), graph.Location{URL: db.URL})).(*target)
	for lines, warning := range map[string]string{"a\t1\na\t2\n": "Duplicate entry", "a\t1\nlong\t2\n": "Data"} {
		table := entriesTable()
		table.rows, table.Columns[0].width = 2, 2
		rows := newTabulation(to.form, &graph.Job{Progress: func(graph.Progress) {}}, &offline.Graph{})
		dealer := rows.lines.Dealer()
		dealer.Add(0, []byte(lines))
		OK(t, dealer.Flush())
		err := to.visit(t.Context(), func(ctx context.Context, v *visit) error {
			p := &publication{visit: v, rows: rows, own: marker{Owner: "aaaaaaaa"}}
			OK(t, v.sweep(ctx, ""))
			OK(t, v.conn.exec(ctx, v.create(table, p.staged(0), true)))
			return p.loadData(ctx, table)
		})
		rows.close()
		Fails(t, err, "has not stored the rows as they are", warning)
	}
}
