// Package neo is the layer over the Neo4j driver that reads and writes share:
// transactions with retries, errors, quoting, and the driver's values.
package neo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/neo/lane"
)

// LedgerLabel marks the nodes that hold our own state in a database.
const LedgerLabel = "_Cypherframe"

// In a source of changes, ledger nodes with these labels too are the outbox, and the node that shows it to be whole.
const (
	OutboxLabel  = "_Change"
	CaptureLabel = "_Capture"
)

// IsOurs tells whether a label is one of the ledger's.
func IsOurs(label string) bool {
	return label == LedgerLabel || label == OutboxLabel || label == CaptureLabel
}

// LedgerVersion is the version of their format.
const LedgerVersion = 1

// StampProperty marks the nodes of a job until its relationships have found them.
const StampProperty = "_cypherframe"

// Settings say how to use a driver.
type Settings struct {
	Driver neo4j.DriverWithContext
	// Lane, if set, takes the reads of Fetch. It goes with the driver.
	Lane               *lane.Pool
	OwnsDriver         bool
	Database           string
	TransactionTimeout time.Duration
	RetryTime          time.Duration
	// Silence, if set, is how long the server has to answer a probe, as in retry.Watch.
	Silence time.Duration
	// Purpose, if set, is in the metadata of each transaction.
	Purpose string
	// Tag, if set, is there too, for Terminate.
	Tag string
	// Logger, if set, hears of retries and warnings.
	Logger *slog.Logger
}

// Conn is one database of one server or cluster. A *bolt.DB converts to it.
type Conn struct {
	settings   Settings
	version    string
	elementIDs bool
	preamble   string
	capacity   atomic.Pointer[Capacity]
	// abandoned has the tags of writes to end, and the Conn of each. All that With makes share it.
	abandoned *sync.Map
	// learnt has the answers to questions that are asked once. It is shared likewise.
	learnt *sync.Map
}

var versionPattern = regexp.MustCompile(`(\d+)\.(\d+)\S*`)

// Connect checks that the database answers, and learns what the server can do.
func Connect(ctx context.Context, settings Settings) (*Conn, error) {
	settings.RetryTime = cmp.Or(settings.RetryTime, time.Minute)
	c := &Conn{settings: settings, abandoned: new(sync.Map), learnt: new(sync.Map)}
	summary, err := c.Exec(ctx, neo4j.AccessModeRead, "RETURN 1", nil)
	if err != nil {
		return nil, err
	}
	protocol := summary.Server().ProtocolVersion()
	if protocol.Major < 4 || protocol.Major == 4 && protocol.Minor < 4 {
		return nil, fmt.Errorf("the server is %s, and cypherframe needs Neo4j 4.4 or later", summary.Server().Agent())
	}
	c.elementIDs = protocol.Major >= 5
	if m := versionPattern.FindStringSubmatch(summary.Server().Agent()); m != nil {
		c.version = m[0]
		major, _ := strconv.Atoi(m[1])
		minor, _ := strconv.Atoi(m[2])
		// After 5.26, a database may default to a later dialect than the one that we generate.
		// Aura calls itself 5.27, whatever it runs.
		if major > 5 || major == 5 && minor > 26 {
			c.preamble = "CYPHER 5 "
		}
	}
	// A named database spares each session the look-up of the user's home database.
	if database := summary.Database(); database != nil {
		c.settings.Database = database.Name()
	}
	return c, nil
}

// Settings gives the settings, with the database's real name.
func (c *Conn) Settings() Settings { return c.settings }

// With gives a Conn to the same server with other settings. It does not own the driver.
func (c *Conn) With(change func(*Settings)) *Conn {
	other := &Conn{
		settings:   c.settings,
		version:    c.version,
		elementIDs: c.elementIDs,
		preamble:   c.preamble,
		abandoned:  c.abandoned,
		learnt:     c.learnt,
	}
	other.settings.OwnsDriver = false
	change(&other.settings)
	if other.settings.Database != c.settings.Database { // the lane's members were chosen for this one
		other.settings.Lane = nil
	}
	return other
}

// Learnt holds answers that need not be asked for again. Each user has its own type of key.
func (c *Conn) Learnt() *sync.Map { return c.learnt }

// Version gives the server's version.
func (c *Conn) Version() string { return c.version }

// dialect puts the version of Cypher before a generated statement, unless it has its own.
func (c *Conn) dialect(cypher string) string {
	if strings.HasPrefix(cypher, Cypher25) {
		return cypher
	}
	return c.preamble + cypher
}

// HasElementIDs is false on Neo4j 4.4, where the internal id, as text, stands in.
func (c *Conn) HasElementIDs() bool { return c.elementIDs }

// ElementID gives the Cypher for the element id of a variable.
func (c *Conn) ElementID(variable string) string {
	if c.elementIDs {
		return "elementId(" + variable + ")"
	}
	return "toString(id(" + variable + "))"
}

// session shares the bookmarks of the driver's own ExecuteQuery, so that every
// DB of one driver, and the user's code, see each other's writes.
func (c *Conn) session(ctx context.Context, mode neo4j.AccessMode) neo4j.SessionWithContext {
	return c.settings.Driver.NewSession(ctx, neo4j.SessionConfig{
		AccessMode:      mode,
		DatabaseName:    c.settings.Database,
		BookmarkManager: c.settings.Driver.ExecuteQueryBookmarkManager(),
		FetchSize:       neo4j.FetchAll,
	})
}

func (c *Conn) configure(tx *neo4j.TransactionConfig) { c.configureAs(tx, c.settings.Tag) }

func (c *Conn) configureAs(tx *neo4j.TransactionConfig, tag string) {
	tx.Metadata = map[string]any{"app": "cypherframe"}
	if c.settings.Purpose != "" {
		tx.Metadata["cypherframePurpose"] = c.settings.Purpose
	}
	if tag != "" {
		tx.Metadata["cypherframeJob"] = tag
	}
	if c.settings.TransactionTimeout > 0 {
		tx.Timeout = c.settings.TransactionTimeout
	}
}

// interruptible adds a far deadline: without one, the driver ignores a cancellation while it waits for the server.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, math.MaxInt64/2)
}

// watched fails, as a lost connection does, once the server hangs.
func (c *Conn) watched(ctx context.Context, work func(context.Context) error) error {
	probe := func(ctx context.Context) { _ = c.settings.Driver.VerifyConnectivity(ctx) }
	silent, err := retry.Watch(ctx, c.settings.Silence, probe, work)
	if !silent {
		return err
	}
	mark, marked := errors.AsType[retryMark](err)
	return retryMark{fmt.Errorf("no connection to Neo4j: %w", retry.ErrSilent), !marked || mark.transient}
}

// Exec runs a statement, as it is, once, in a transaction of its own.
func (c *Conn) Exec(
	ctx context.Context, mode neo4j.AccessMode, cypher string, params map[string]any,
) (neo4j.ResultSummary, error) {
	return c.exec(ctx, mode, cypher, params, func([]any) {})
}

func (c *Conn) exec(
	ctx context.Context, mode neo4j.AccessMode, cypher string, params map[string]any, each func(row []any),
) (summary neo4j.ResultSummary, err error) {
	ctx, cancel := interruptible(ctx)
	defer cancel()
	err = c.watched(ctx, func(ctx context.Context) error {
		session := c.session(ctx, mode)
		result, err := session.Run(ctx, cypher, params, c.configure)
		if err == nil {
			for result.Next(ctx) {
				each(result.Record().Values)
			}
			summary, err = result.Consume(ctx)
		}
		return explain(cmp.Or(err, session.Close(ctx)))
	})
	return summary, err
}

// Retry repeats work after a transient failure or a hang.
func (c *Conn) Retry(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := interruptible(ctx)
	defer cancel()
	return c.repeat(ctx, func() error { return c.watched(ctx, work) })
}

// Read runs work in a read transaction, again after a transient failure.
func (c *Conn) Read(ctx context.Context, work func(*Tx) error) error {
	return c.transact(ctx, neo4j.AccessModeRead, work)
}

// Write runs work in a write transaction, again after a transient failure, and
// again after a commit of unknown outcome: see Tx.Unsure. If the outcome stays
// unknown, the error is an ErrUnknownOutcome.
func (c *Conn) Write(ctx context.Context, work func(*Tx) error) error {
	return c.transact(ctx, neo4j.AccessModeWrite, work)
}

// Rows runs one generated statement that only reads, in one round trip, again after a transient failure.
func (c *Conn) Rows(ctx context.Context, cypher string, params map[string]any) (rows [][]any, err error) {
	err = c.repeat(ctx, func() error {
		rows = nil
		_, err := c.exec(ctx, neo4j.AccessModeRead, c.preamble+cypher, params,
			func(row []any) { rows = append(rows, row) })
		return err
	})
	return rows, err
}

// ErrUnknownOutcome marks a write that the server may or may not have committed.
var ErrUnknownOutcome = errors.New("the server did not say whether it committed")

func (c *Conn) transact(ctx context.Context, mode neo4j.AccessMode, work func(*Tx) error) error {
	tx := &Tx{conn: c}
	err := c.Retry(ctx, func(ctx context.Context) error {
		defer func() { tx.Repeated = true }()
		if mode == neo4j.AccessModeRead {
			return tx.attempt(ctx, mode, c.settings.Tag, work)
		}
		if err := c.terminateAbandoned(ctx); err != nil {
			return err
		}
		tag := c.settings.Tag + rand.Text()
		err := tx.attempt(ctx, mode, tag, work)
		c.abandon(ctx, tag, err)
		if tx.Divisible && TooLarge(err) {
			return Final(err)
		}
		return err
	})
	switch {
	case err == nil || !tx.Unsure:
		return err
	case errors.Is(err, tx.commitError):
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	// Only the latest error tells what may be tried next, so the commit's own is only text.
	return fmt.Errorf("%w (%s): %w", ErrUnknownOutcome, tx.commitError.Error(), err)
}

// WriteRows commits one statement that is safe to repeat, and returns its rows.
func (c *Conn) WriteRows(ctx context.Context, cypher string, params map[string]any) (rows [][]any, err error) {
	err = c.Write(ctx, func(tx *Tx) (err error) {
		rows, err = tx.Rows(cypher, params)
		return AgainIfDeleted(err)
	})
	return rows, err
}

// repeat calls try again after each transient failure, for up to the retry time.
func (c *Conn) repeat(ctx context.Context, try func() error) error {
	return retry.Logged(ctx, c.settings.Logger, c.settings.RetryTime, Transient, try)
}
