package cli

import (
	"cmp"
	"context"

	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

// server holds the flags that say which Neo4j to use. Secrets have no flag, because other users can see a command line.
type server struct{ given bolt.Config }

func (s *server) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.given.URL, "url", "", "the server's `URL` (default $NEO4J_URI, or neo4j://localhost)")
	flags.StringVar(&s.given.Database, "database", "",
		"the database's `NAME` (default $NEO4J_DATABASE, or the home database)")
	flags.StringVar(&s.given.CAFile, "ca-file", "", "a PEM `FILE` of the authorities to trust (default $NEO4J_CA_FILE)")
	s.addTimeFlags(flags)
}

func (s *server) addTimeFlags(flags *pflag.FlagSet) {
	s.addTimeoutFlags(flags)
	timeFlag(flags, &s.given.RetryTime, "retry-time",
		"the `TIME` to keep trying after a transient failure (default 1m)")
}

func (s *server) addTimeoutFlags(flags *pflag.FlagSet) {
	timeFlag(flags, &s.given.ConnectTimeout, "connect-timeout", "the `TIME` to wait for a connection (default 10s)")
	timeFlag(flags, &s.given.TransactionTimeout, "transaction-timeout",
		"the `TIME` that a transaction may take (default the server's)")
}

// with connects, and lends the database to work.
func (s *server) with(ctx context.Context, work func(*bolt.DB) error) error {
	c := bolt.ConfigFromEnv()
	c.URL = cmp.Or(s.given.URL, c.URL)
	c.CAFile = cmp.Or(s.given.CAFile, c.CAFile)
	c.Database = cmp.Or(s.given.Database, c.Database)
	if u, ok := address.Parse(c.URL); ok && s.given.Database != "" {
		u.Path = "" // the flag wins over a database in the URL
		c.URL = u.String()
	}
	c.ConnectTimeout = s.given.ConnectTimeout
	c.TransactionTimeout = s.given.TransactionTimeout
	c.RetryTime = s.given.RetryTime
	db, err := bolt.Open(ctx, c)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // the work is done, or has its own error
	return work(db)
}
