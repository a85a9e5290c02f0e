package load

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// script runs the statements that come before and after a job's steps, each once.
type script struct{ *jobRun }

var ownTransactions = regexp.MustCompile(`(?is)\bIN\s+(\S+\s+)?(CONCURRENT\s+)?TRANSACTIONS\b`)

func (j script) run(ctx context.Context, name string, statements []string) error {
	met := map[string]int{}
	for i, cypher := range statements {
		// Its text names it, since the others may have been edited or moved since the last run.
		met[cypher]++
		path := fmt.Sprintf("%s.%.16s.%d", name, content.Sum(cypher), met[cypher])
		if _, done := j.completed[path]; done {
			continue
		}
		j.progress("running the statements "+name, int64(i), int64(len(statements)))
		if err := j.runOne(ctx, path, cypher); err != nil {
			return fmt.Errorf("statement %d of %s: %w", i+1, name, err)
		}
	}
	return nil
}

// runOne commits a statement with its checkpoint, unless the server lets it share no transaction.
func (j script) runOne(ctx context.Context, path, cypher string) error {
	summary, err := j.conn.Exec(ctx, neo4j.AccessModeWrite, "EXPLAIN "+cypher, nil)
	if err != nil {
		return err
	}
	if summary.StatementType() != neo4j.StatementTypeSchemaWrite && !ownTransactions.MatchString(cypher) {
		return j.ledger.CompleteStep(ctx, path, "", func(tx *neo.Tx) error {
			err := runToEnd(tx, cypher, nil)
			if err == nil && errors.Is(j.ledger.CheckLease(tx), graph.ErrTakenOver) {
				return fmt.Errorf("it deletes the job's own nodes: add WHERE NOT n:%s", neo.LedgerLabel)
			}
			return err
		})
	}
	if err := j.conn.Write(ctx, j.ledger.CheckLease); err != nil {
		return err
	}
	_, err = j.conn.Exec(ctx, neo4j.AccessModeWrite, cypher, nil)
	if err != nil && (j.Unfinished == "" || !neo.Is(err, "EquivalentSchemaRuleAlreadyExists")) {
		return err
	}
	err = j.ledger.CompleteStep(ctx, path, "", nil)
	if errors.Is(err, graph.ErrTakenOver) {
		return fmt.Errorf("%w, or the statement has deleted the job's own nodes: add WHERE NOT n:%s", err,
			neo.LedgerLabel)
	}
	return err
}
