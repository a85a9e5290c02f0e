// Package bolt connects to Neo4j 4.4 and later.
package bolt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/config"

	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/lane"
)

// DB is one database of a Neo4j server or cluster. It is safe for concurrent
// use, and each read sees the writes that were made through it before.
type DB neo.Conn

func (db *DB) conn() *neo.Conn { return (*neo.Conn)(db) }

// What Open found wrong. Test for them with errors.Is.
var (
	ErrAddress  = errors.New("cannot reach Neo4j")
	ErrLogin    = errors.New("the login was refused")
	ErrDatabase = errors.New("no such database")
)

const agent = "cypherframe"

// Open connects, and checks the address, the login and the database. It waits out a busy server for up to RetryTime.
func Open(ctx context.Context, c Config) (*DB, error) {
	c, u, err := c.resolve()
	if err != nil {
		return nil, err
	}
	auth, err := c.auth()
	if err != nil {
		return nil, err
	}
	secure, err := u.TLS(c.CAFile)
	if err != nil {
		return nil, err
	}
	driver, err := neo4j.NewDriverWithContext(u.String(), auth, func(d *config.Config) {
		d.TlsConfig = secure
		d.SocketConnectTimeout = c.ConnectTimeout
		// This one covers the routing table too, so it leaves time for another router after one that is down.
		d.ConnectionAcquisitionTimeout = 2 * c.ConnectTimeout
		// Load balancers drop idle connections without a word.
		d.ConnectionLivenessCheckTimeout = time.Minute
		d.UserAgent = agent
		d.TelemetryDisabled = true
		d.ReadBufferSize = 64 << 10
	})
	if err != nil {
		return nil, err
	}
	reads := lane.NewPool(lane.Config{
		Routing: routingContext(u), TLS: secure, Login: auth.Tokens, Agent: agent, Timeout: c.ConnectTimeout,
	})
	var conn *neo.Conn
	server := &prober{host: u.Host, tls: secure, timeout: c.ConnectTimeout}
	busy := func(err error) bool { return server.busy(ctx, err) }
	err = retry.Logged(ctx, c.Logger, cmp.Or(c.RetryTime, time.Minute), busy, func() (err error) {
		opening, cancel := context.WithTimeout(ctx, c.ConnectTimeout)
		defer cancel()
		conn, err = neo.Connect(opening, neo.Settings{
			Driver: driver, Lane: reads, OwnsDriver: true, Database: c.Database, Logger: c.Logger,
			TransactionTimeout: c.TransactionTimeout, RetryTime: c.RetryTime, Silence: c.ConnectTimeout,
		})
		return err
	})
	if err != nil {
		closing, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = driver.Close(closing) // the failure to connect is the one to report
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, c.diagnose(u.Scheme, u.Host, err)
	}
	return (*DB)(conn), nil
}

// routingContext is what the driver tells a cluster. The driver has checked the URL.
func routingContext(u address.URL) map[string]any {
	if u.Product != "neo4j" {
		return nil
	}
	routing := map[string]any{"address": u.Host}
	for name, values := range u.Query() {
		routing[name] = strings.TrimSpace(values[0])
	}
	return routing
}

func (c Config) diagnose(scheme, host string, err error) error {
	text := err.Error()
	switch {
	case neo.Is(err, "DatabaseNotFound"), neo.Is(err, "ArgumentError", "Invalid") && c.Database != "":
		return fmt.Errorf("%w: %s has none named %q; SHOW DATABASES lists them: %w", ErrDatabase, host, c.Database, err)
	case neo.Is(err, "Unauthorized") && c.Password != "":
		return fmt.Errorf("%w: %s does not know the user %q with that password", ErrLogin, host, c.User)
	case neo.Is(err, "Unauthorized") && c.BearerToken+c.KerberosTicket == "":
		return fmt.Errorf("%w: %s needs a password, and none was given (the command reads NEO4J_PASSWORD or, for a "+
			"FROM or a TO, CYPHERFRAME_FROM_PASSWORD or CYPHERFRAME_TO_PASSWORD)", ErrLogin, host)
	case strings.Contains(neo.Code(err), ".Security."):
		return fmt.Errorf("%w by %s: %w", ErrLogin, host, err)
	case neo.Code(err) != "":
		return fmt.Errorf("connect to %s: %w", host, err)
	}
	// The driver flattens the causes of a failed connection into text.
	advice := "check the host and the port, and that the server is running"
	switch {
	case strings.Contains(text, "x509"):
		advice = "its certificate is not trusted; give its authority with " + string(diag.CAFile) +
			" or, for a FROM or a TO, in CYPHERFRAME_FROM_CA_FILE or CYPHERFRAME_TO_CA_FILE"
	case strings.Contains(text, "HTTP"):
		advice = "that is an HTTP port; Bolt is usually on 7687"
	case timedOut(text):
		advice = fmt.Sprintf("no answer within %s; %s", c.ConnectTimeout, advice)
	case hungUp(text) || strings.Contains(strings.ToLower(text), "tls"):
		if plain, _, secure := strings.Cut(scheme, "+"); secure {
			advice = "it hung up; if it has no TLS, use " + plain + "://"
		} else {
			advice = "it hung up; if it needs TLS, use " + plain + "+s://"
		}
	}
	return fmt.Errorf("%w at %s: %s (%w)", ErrAddress, host, advice, err)
}

// FromDriver uses a driver of your own, which Close leaves open. An empty name
// is the user's home database. Bookmarks are shared with the driver's ExecuteQuery.
//
// Reads are several times slower than after Open: a driver does not show its login, so they cannot use
// connections of their own.
func FromDriver(ctx context.Context, driver neo4j.DriverWithContext, database string) (*DB, error) {
	conn, err := neo.Connect(ctx, neo.Settings{Driver: driver, Database: database})
	return (*DB)(conn), err
}

// WithLogger gives the same database with another Config.Logger, such as that of one request. Closing it does nothing.
func (db *DB) WithLogger(logger *slog.Logger) *DB {
	return (*DB)(db.conn().With(func(s *neo.Settings) { s.Logger = logger }))
}

// Driver gives the driver underneath.
func (db *DB) Driver() neo4j.DriverWithContext { return db.conn().Settings().Driver }

// Database gives the database's name.
func (db *DB) Database() string { return db.conn().Settings().Database }

// Version gives the server's version, such as "5.26.30".
func (db *DB) Version() string { return db.conn().Version() }

// String names the database and the server.
func (db *DB) String() string {
	if db == nil {
		return "no database"
	}
	return fmt.Sprintf("database %s at %s (Neo4j %s)", db.Database(), db.Driver().Target().Host, db.Version())
}

// Exec runs one statement, such as CREATE INDEX, and discards its result. It is not retried.
func (db *DB) Exec(ctx context.Context, cypher string, params map[string]any) error {
	converted, err := db.conn().Params(params)
	if err == nil {
		_, err = db.conn().Exec(ctx, neo4j.AccessModeWrite, cypher, converted)
	}
	return err
}

// Close ends the connections that Open made.
func (db *DB) Close() error {
	if db == nil || !db.conn().Settings().OwnsDriver {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	db.conn().Settings().Lane.Close()
	return db.Driver().Close(ctx)
}
