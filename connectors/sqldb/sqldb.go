// Package sqldb reads PostgreSQL, MySQL, MariaDB and SQLite as a graph, and writes a graph to them.
//
// In a source, tables become labels, primary keys become keys, and foreign keys and join tables
// become relationships. A target gets a table for each label and each type.
// docs/guides/sql.md and docs/guides/to-sql.md have the rules.
package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// Options may all be left out.
type Options struct {
	// FloatDecimals maps decimal columns to floats, which can be summed, in place of exact text.
	FloatDecimals bool
	// Workers is the number of pieces that can be read at once. It is 4 unless set.
	// A MySQL, MariaDB or SQLite database that is being written to is read by one.
	Workers int
	// PieceRows is about the most rows in a piece. It is 250,000 unless set.
	PieceRows int
	// ConnectTimeout is 10 seconds unless set. A server that is silent for four times as long counts as lost.
	ConnectTimeout time.Duration
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir string
	// Overwrite lets a target replace the graph that it holds, and any table whose name the new graph needs.
	Overwrite bool
}

// Connector opens postgres://, postgresql://, mysql://, mariadb:// and sqlite:PATH. A path alone is taken for SQLite.
func Connector(opts Options) graph.Connector {
	opts.Workers = cmp.Or(max(opts.Workers, 0), 4)
	opts.PieceRows = cmp.Or(max(opts.PieceRows, 0), 250_000)
	opts.ConnectTimeout = cmp.Or(opts.ConnectTimeout, 10*time.Second)
	return graph.Connector{
		Source: func(ctx context.Context, at graph.Location) (graph.Source, error) {
			s := &source{server: server{Options: opts}, schemas: map[string][]*table{}}
			if err := s.open(ctx, at); err != nil {
				return nil, errors.Join(fmt.Errorf("open %s: %w", at, err), s.Close())
			}
			return s, nil
		},
		Target: func(_ context.Context, at graph.Location) (graph.Target, error) {
			t := &target{server: server{Options: opts}, at: at}
			if err := t.locate(at, true); err != nil {
				return nil, fmt.Errorf("open %s: %w", at, err)
			}
			return t, nil
		},
	}
}

// dialect is what differs between the databases.
type dialect interface {
	connect(ctx context.Context) (conn, error)
	// begin starts a read-only transaction on each connection, and tells whether all are known to see one moment.
	begin(ctx context.Context, conns []conn) (same bool, err error)
	// schemas gives the one that a plain name is in, if any, those that a whole copy takes, and all.
	schemas(ctx context.Context, c conn) (home string, whole, all []string, err error)
	tables(ctx context.Context, c conn, schema string) ([]*table, error)
	// publish makes the tables of a graph. They get their names all at once, and only when they are whole.
	publish(ctx context.Context, p *publication) error
}

// conn is one connection.
type conn interface {
	// query calls each with every row, whose cells are valid during the call. A
	// cell is nil, int64, float32, float64, string or []byte. The columns have only a name and a type.
	query(ctx context.Context, sql string, args []any, each func(cells []any) error) ([]*field, error)
	// exec runs a statement that has no parameters, and gives no rows.
	exec(ctx context.Context, sql string) error
	Close() error
	// traffic is nil where there is no server.
	traffic() *traffic
}

// server is a database to connect to.
type server struct {
	Options
	dialect
	*syntax
	form *form
}

// source is a database at one moment.
type source struct {
	server
	conns []conn
	idle  chan conn

	home       string
	whole, all []string
	mu         sync.Mutex // guards schemas and written
	schemas    map[string][]*table
	// written is the graph that a copy has left here, once that has been looked for.
	written *manifest
	// onlyWritten leaves out the other tables, if there is such a graph.
	onlyWritten bool
}

func (s *server) locate(at graph.Location, write bool) (err error) {
	switch address.Product(at.URL) {
	case "postgres", "postgresql":
		s.syntax, s.form = postgresSyntax, postgresForm
		s.dialect, err = newPostgres(at)
	case "mysql", "mariadb":
		s.syntax, s.form = mySQLSyntax, mySQLForm
		s.dialect, err = newMySQL(at)
	case "sqlite", "":
		s.syntax, s.form = sqLiteSyntax, sqLiteForm
		s.dialect, err = newSQLite(at, write)
	default:
		err = errors.New("a database is postgres://, mysql://, mariadb:// or sqlite:PATH")
	}
	return err
}

// dial is connect with a time limit.
func (s *server) dial(ctx context.Context) (conn, error) {
	limited, cancel := context.WithTimeoutCause(ctx, s.ConnectTimeout,
		fmt.Errorf("no answer in %s: check the host and the port", s.ConnectTimeout))
	defer cancel()
	c, err := s.connect(limited)
	if err != nil {
		return nil, cmp.Or(context.Cause(limited), err)
	}
	return c, nil
}

func (s *source) open(ctx context.Context, at graph.Location) error {
	if err := s.locate(at, false); err != nil {
		return err
	}
	for len(s.conns) < s.Workers {
		c, err := s.dial(ctx)
		if err != nil && len(s.conns) == 0 {
			return err
		}
		if err != nil { // the user may have only so many
			break
		}
		s.conns = append(s.conns, c)
	}
	return s.watch(ctx, s.conns, s.start)
}

func (s *source) start(ctx context.Context) error {
	same, err := s.begin(ctx, s.conns)
	if err != nil {
		return err
	}
	servers := map[string]bool{} // a load balancer may hand out several replicas
	for _, c := range s.conns {
		servers[s.identify(ctx, c)] = true
	}
	if !same || len(servers) > 1 {
		// One connection is slower than several, but its tables fit together.
		for _, spare := range s.conns[1:] {
			_ = spare.Close()
		}
		s.conns = s.conns[:1]
	}
	s.idle = make(chan conn, len(s.conns))
	for _, c := range s.conns {
		s.idle <- c
	}
	s.home, s.whole, s.all, err = s.dialect.schemas(ctx, s.conns[0])
	return err
}

// watch fails once the server hangs, or one of the connections that work uses is stuck.
func (s *server) watch(ctx context.Context, conns []conn, work func(context.Context) error) error {
	completed := make([]int64, len(conns))
	silent, err := retry.Watch(ctx, s.ConnectTimeout, func(ctx context.Context) {
		// A pooler may keep a question waiting, and that must not pass for silence.
		asking, cancel := context.WithTimeout(ctx, s.ConnectTimeout/2)
		defer cancel()
		probe, err := s.connect(ctx)
		if err != nil { // a refusal is an answer too
			return
		}
		stuck := false
		for i, c := range conns {
			stuck = c.traffic() != nil && s.stuck(asking, probe, c.traffic(), &completed[i]) || stuck
		}
		_ = probe.Close()
		if stuck {
			<-ctx.Done()
		}
	}, work)
	if silent {
		return fmt.Errorf("%w%w", retry.ErrSilent, retry.ErrLost)
	}
	return err
}

// withConn lends a connection. A lost one is not replaced, since a new one would see another moment.
func (s *source) withConn(ctx context.Context, work func(context.Context, conn) error) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case c := <-s.idle:
		defer func() { s.idle <- c }()
		return s.watch(ctx, []conn{c}, func(ctx context.Context) error {
			err := work(ctx, c)
			if err == nil {
				return nil
			}
			if _, probe := queryText(ctx, c, "SELECT 1"); probe != nil {
				err = fmt.Errorf("the connection to the database was lost: %w%w", err, retry.ErrLost)
			}
			return cmp.Or(context.Cause(ctx), err)
		})
	}
}

// Snapshot is as in cluster.Frozen.
func (s *source) Snapshot() string {
	if p, ok := s.dialect.(*postgres); ok {
		return p.snapshot
	}
	return ""
}

// Join is as in cluster.Frozen.
func (s *source) Join(ctx context.Context, snapshot string) error {
	if _, ok := s.dialect.(*postgres); !ok {
		return errors.New("only PostgreSQL shares a snapshot")
	}
	for _, c := range s.conns {
		c.traffic().session.Store(nil) // a pooler may give it another
	}
	return s.watch(ctx, s.conns, func(ctx context.Context) error {
		err := joinSnapshot(ctx, s.conns, "ROLLBACK; ", snapshot)
		for i := 0; i < len(s.conns) && err == nil; i++ {
			s.identify(ctx, s.conns[i])
		}
		return err
	})
}

// Close ends the snapshot.
func (s *source) Close() (err error) {
	for _, c := range s.conns {
		err = errors.Join(err, c.Close())
	}
	s.conns = nil
	return err
}

// queryText gives a small result as text, with "" for a null.
func queryText(ctx context.Context, c conn, sql string, args ...any) (rows [][]string, err error) {
	_, err = c.query(ctx, sql, args, func(cells []any) error {
		row := make([]string, len(cells))
		for i, cell := range cells {
			if cell != nil {
				row[i] = textOf(cell)
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// execute runs the statements on each connection in turn.
func execute(ctx context.Context, conns []conn, statements ...string) error {
	for _, c := range conns {
		for _, sql := range statements {
			if _, err := queryText(ctx, c, sql); err != nil {
				return err
			}
		}
	}
	return nil
}

// ask is queryText on any idle connection.
func (s *source) ask(ctx context.Context, sql string) (rows [][]string, err error) {
	err = s.withConn(ctx, func(ctx context.Context, c conn) error {
		rows, err = queryText(ctx, c, sql)
		return err
	})
	return rows, err
}

// beginTogether is begin for a database that shares no snapshot. The snapshots
// are the same if the answer to moment, which any commit changes, is the same before and after.
func beginTogether(ctx context.Context, conns []conn, moment string, begin ...string) (same bool, _ error) {
	const attempts, settling = 5, 10 * time.Millisecond
	last := conns[len(conns)-1]
	for attempt := 1; ; attempt++ {
		before, err := queryText(ctx, last, moment)
		if err != nil {
			return false, err
		}
		time.Sleep(settling) // a commit is logged just before it shows
		if err := execute(ctx, conns, begin...); err != nil {
			return false, err
		}
		after, err := queryText(ctx, last, moment)
		same = len(conns) == 1 || len(before) > 0 && fmt.Sprint(before) == fmt.Sprint(after)
		if same || err != nil || attempt == attempts {
			return same, err
		}
		if err := execute(ctx, conns, "ROLLBACK"); err != nil {
			return false, err
		}
	}
}
