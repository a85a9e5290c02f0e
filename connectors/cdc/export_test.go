package cdc

import (
	"context"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Mock puts another function in the place of the server's db.cdc.
// Each transaction has a number.
func Mock(from change.Source, procedure func(tx int, cypher string, params map[string]any) ([][]any, error)) {
	transactions := 0
	from.(*source).procedures = func(_ *neo.Conn, _ context.Context, calls ...neo.Statement) (all [][][]any, _ error) {
		transactions++
		for _, call := range calls {
			rows, err := procedure(transactions, call.Cypher, call.Params)
			if err != nil {
				return nil, err
			}
			all = append(all, rows)
		}
		return all, nil
	}
}

// SkipInstallGrace is for a test in which nothing else writes while the trigger is installed.
func SkipInstallGrace(t *testing.T) { setFor(t, &installGrace, 0) }

// AuditOften lasts for a test.
func AuditOften(t *testing.T) { setFor(t, &auditInterval, 200*time.Millisecond) }

func setFor(t *testing.T, wait *time.Duration, to time.Duration) {
	usual := *wait
	*wait = to
	t.Cleanup(func() { *wait = usual })
}
