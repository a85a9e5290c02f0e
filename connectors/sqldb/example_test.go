package sqldb_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func ExampleConnector() {
	ctx := context.Background()
	scratch := Must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(scratch) }()
	crew := filepath.Join(scratch, "crew.db")
	folder := filepath.Join(scratch, "files")
	db := Must(sql.Open("sqlite", crew))
	defer func() { _ = db.Close() }()
	Must(db.Exec(example("demo/crew.sql")))

	opts := pipeline.Options{Files: file.Files{}, Connectors: map[string]graph.Connector{
		"sqlite": sqldb.Connector(sqldb.Options{}),
		"bulk":   bulk.Connector(),
	}}
	job := pipeline.Transfer{From: graph.Location{URL: "sqlite:" + crew}, To: graph.Location{URL: "bulk:" + folder}}
	report, err := pipeline.Copy(ctx, job, opts)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, step := range report.Steps {
		fmt.Println(step.Table, step.As, step.Written)
	}
	// Output:
	// sailors (:Sailor) 3
	// ships (:Ship) 2
	// sailors [:REPORTS_TO] 2
	// sails_on [:SAILS_ON] 4
}
