package sqldb_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// sticking passes on every connection, but on the first only so many more of the server's bytes, once that is set.
// With several databases, it hands them out in turn.
func sticking(t *testing.T, all ...*testsql.DB) (through *testsql.DB, allowance *atomic.Int64) {
	u := Must(url.Parse(all[0].URL))
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	allowance = new(atomic.Int64)
	relays := new(sync.WaitGroup)
	allowance.Store(1 << 60)
	relays.Go(func() {
		for i := 0; ; i++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server := Must(net.Dial("tcp", Must(url.Parse(all[i%len(all)].URL)).Host))
			context.AfterFunc(t.Context(), func() { _ = client.Close() })
			relays.Go(func() {
				_, _ = io.Copy(server, client)
				_ = server.Close()
				_ = client.Close()
			})
			relays.Go(func() {
				for buffer := make([]byte, 4096); ; {
					n, err := server.Read(buffer)
					if i == 0 && allowance.Add(-int64(n)) < 0 {
						return
					}
					_, _ = client.Write(buffer[:n])
					if err != nil {
						_ = client.Close()
						return
					}
				}
			})
		}
	})
	t.Cleanup(func() {
		OK(t, listener.Close())
		relays.Wait()
	})
	u.Host = listener.Addr().String()
	if all[0].Kind == testsql.Postgres {
		u.RawQuery = "sslmode=disable" // or the first connection would only ask for TLS
	}
	return &testsql.DB{URL: u.String()}, allowance
}

func TestOneServerIsReadBehindALoadBalancer(t *testing.T) {
	t.Parallel()
	first := testsql.New(t, testsql.MySQL)
	through, _ := sticking(t, first, testsql.New(t, testsql.MariaDB))
	through.URL = strings.Replace(through.URL, first.Name, "mysql", 1) // which both have
	source := open(t, through, sqldb.Options{})
	want := first.Query("SELECT VERSION()")[0]
	spec := graph.Table{Query: "SELECT VERSION() AS v"}
	for range 4 {
		Equal(t, read(t, source, spec).columns["v"], []any{want})
		Must(source.Pieces(t.Context(), spec)) // so that the next read falls to another connection
	}
}

func eachServer(t *testing.T, test func(t *testing.T, db *testsql.DB, slow string)) {
	for _, kind := range []string{testsql.Postgres, testsql.MySQL, testsql.MariaDB} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			slow := "SELECT SLEEP(8) AS a FROM one" // which gives 1 if it is cut short
			if kind == testsql.Postgres {
				slow = "SELECT 0 AS a FROM pg_sleep(8)"
			}
			test(t, testsql.New(t, kind), slow)
		})
	}
}

var impatient = sqldb.Options{Workers: 1, ConnectTimeout: 1500 * time.Millisecond}

func TestAStuckConnectionTimesOut(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, db *testsql.DB, _ string) {
		db.Run("CREATE TABLE d (n int); INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)")
		// The server either waits for the next statement, or for room to send more rows.
		for query, passed := range map[string]int64{
			"SELECT 1 AS a": 0, "SELECT repeat('x', 5000) AS a FROM d a, d b, d c, d e, d f": 100_000,
		} {
			through, allowance := sticking(t, db)
			source := open(t, through, impatient)
			spec := graph.Table{Query: query}
			pieces := Must(source.Pieces(t.Context(), spec))
			allowance.Store(passed)
			rows, err := source.Read(t.Context(), spec, pieces[0])
			if err == nil {
				_, err = rows.Collect()
			}
			Fails(t, err, "stopped answering")
			Equal(t, errors.Is(err, retry.ErrLost), true)
		}
	})
}

func TestASlowQueryOutlastsEveryTimeout(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, db *testsql.DB, slow string) {
		db.Run("CREATE TABLE one (n int); INSERT INTO one VALUES (1)")
		switch db.Server {
		case testsql.Postgres:
			db.URL += "?transaction_timeout=2000"
		case testsql.MariaDB:
			db.Run("CREATE USER " + db.Name + " IDENTIFIED BY 'test-password' WITH MAX_STATEMENT_TIME 2;" +
				"GRANT SELECT ON " + db.Name + ".* TO " + db.Name)
			defer db.Run("DROP USER " + db.Name)
			db.URL = strings.Replace(db.URL, Must(url.Parse(db.URL)).User.Username()+":", db.Name+":", 1)
		}
		Equal(t, read(t, open(t, db, impatient), graph.Table{Query: slow}).columns["a"], []any{int64(0)})
	})
}

func TestMySQLsTimeLimitIsLifted(t *testing.T) {
	t.Parallel()
	db := testsql.New(t, testsql.MySQL)
	db.Run("SET GLOBAL max_execution_time = 3600000") // which no other test notices
	defer db.Run("SET GLOBAL max_execution_time = 0")
	spec := graph.Table{Query: "SELECT CAST(@@max_execution_time AS SIGNED) AS a"}
	Equal(t, read(t, open(t, db, sqldb.Options{}), spec).columns["a"], []any{int64(0)})
}
