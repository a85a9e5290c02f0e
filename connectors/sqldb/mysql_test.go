package sqldb

import (
	"slices"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

func TestEveryCommitChangesMySQLsMoment(t *testing.T) {
	t.Parallel()
	const commits = 50
	for _, kind := range []string{testsql.MySQL, testsql.MariaDB} {
		t.Run(kind, func(t *testing.T) {
			db := testsql.New(t, kind)
			db.Run("CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (0)")
			commit := "BEGIN; UPDATE t SET v = v + 1; " + mySQLMoment + "; COMMIT; " + mySQLMoment + ";\n"
			moments := db.Query(strings.Repeat(commit, commits))
			Equal(t, len(slices.Compact(moments)), 2*commits)
		})
	}
}
