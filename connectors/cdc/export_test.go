package cdc

import (
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Mock puts another function in the place of the server's db.cdc.
func Mock(from change.Source, procedure func(*neo.Tx, string, map[string]any) ([][]any, error)) {
	from.(*source).procedure = procedure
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
