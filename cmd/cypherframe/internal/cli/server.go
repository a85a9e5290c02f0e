package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

// server holds the flags that say which Neo4j to use. Secrets have no flag, because other users can see a command line.
type server struct {
	timeouts
	url, database, caFile string
}

func (s *server) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.url, "url", "", "the server's `URL` (default $NEO4J_URI, or neo4j://localhost)")
	flags.StringVar(&s.database, "database", "",
		"the database's `NAME` (default $NEO4J_DATABASE, or the home database)")
	flags.StringVar(&s.caFile, "ca-file", "", "a PEM `FILE` of the authorities to trust (default $NEO4J_CA_FILE)")
	s.addTimeFlags(flags)
}

// timeouts holds the flags that say how long to wait for any server.
type timeouts struct{ ConnectTimeout, TransactionTimeout, RetryTime time.Duration }

func (t *timeouts) addTimeFlags(flags *pflag.FlagSet) {
	t.addTimeoutFlags(flags)
	timeFlag(flags, &t.RetryTime, "retry-time",
		"the `TIME` to keep trying after a transient failure (default 1m)")
}

func (t *timeouts) addTimeoutFlags(flags *pflag.FlagSet) {
	timeFlag(flags, &t.ConnectTimeout, "connect-timeout", "the `TIME` to wait for a connection (default 10s)")
	timeFlag(flags, &t.TransactionTimeout, "transaction-timeout",
		"the `TIME` that a transaction may take (default the server's)")
}

func (t *timeouts) withTimeouts(c bolt.Config) bolt.Config {
	c.ConnectTimeout = t.ConnectTimeout
	c.TransactionTimeout = t.TransactionTimeout
	c.RetryTime = t.RetryTime
	return c
}

// with connects, and lends the database to work.
func (s *server) with(ctx context.Context, work func(*bolt.DB) error) error {
	c := bolt.ConfigFromEnv()
	c.URL = cmp.Or(s.url, c.URL)
	c.CAFile = cmp.Or(s.caFile, c.CAFile)
	c.Database = cmp.Or(s.database, c.Database)
	if u, ok := address.Parse(c.URL); ok && s.database != "" {
		u.Path = "" // the flag wins over a database in the URL
		c.URL = u.String()
	}
	db, err := bolt.Open(ctx, s.withTimeouts(c))
	if err != nil {
		return err
	}
	defer closeQuietly(db)
	return work(db)
}
