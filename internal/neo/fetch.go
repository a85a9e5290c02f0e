package neo

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo/lane"
)

// This file reads records as PackStream. They come through the lane or, where that cannot connect, through the driver,
// whose values are then packed again. So whoever reads them has one form to know.

// Record is as in package lane.
type Record = lane.Record

// Statement is one that only reads.
type Statement struct {
	Cypher string
	Params map[string]any
	// AsIs is set on a user's statement, which chooses its own dialect.
	AsIs bool
	// Keys, if set, gets the names of the fields before the first record.
	Keys func([]string) error
	Each func(*Record) error
	// Notes, if set, gets the server's notifications after the last record.
	Notes func([]Note)

	// TimesAsText is set on a statement that uses the function of that name. Without it, a local datetime that
	// the driver may have shifted gives ErrHostZone.
	TimesAsText bool
}

// Note is a notification of the server.
type Note struct{ Code, Description string }

// Fetch runs statements once, in one read transaction. Call it within Retry.
func (c *Conn) Fetch(ctx context.Context, statements ...Statement) error {
	if c.settings.Lane != nil {
		if err := c.throughLane(ctx, statements); !errors.Is(err, lane.ErrRefused) {
			return err
		}
	}
	return (&Tx{conn: c}).attempt(ctx, neo4j.AccessModeRead, c.settings.Tag, func(tx *Tx) (err error) {
		for i := 0; i < len(statements) && err == nil; i++ {
			err = statements[i].throughDriver(tx)
		}
		return err
	})
}

func (s Statement) text(c *Conn) string {
	if s.AsIs {
		return s.Cypher
	}
	return c.dialect(s.Cypher)
}

// throughLane shares the driver's bookmarks, as a session does.
func (c *Conn) throughLane(ctx context.Context, statements []Statement) error {
	manager := c.settings.Driver.ExecuteQueryBookmarkManager()
	bookmarks, err := manager.GetBookmarks(ctx)
	if err != nil {
		return err
	}
	var config neo4j.TransactionConfig
	c.configure(&config)
	settings := map[string]any{
		"mode": "r", "db": c.settings.Database, "bookmarks": value.Strings(bookmarks), "tx_metadata": config.Metadata,
	}
	if config.Timeout > 0 {
		settings["tx_timeout"] = (config.Timeout + time.Millisecond - 1).Milliseconds()
	}
	sent := value.MapList(statements, func(s Statement) lane.Statement { return s.forLane(c) })
	bookmark, err := c.settings.Lane.Read(ctx, func() (string, error) { return c.member(ctx) }, settings, sent...)
	if err != nil || bookmark == "" {
		return explain(err)
	}
	return manager.UpdateBookmarks(ctx, bookmarks, []string{bookmark})
}

// member gives the address of a server that takes reads. The driver shows no routing table, only where a read went.
func (c *Conn) member(ctx context.Context) (string, error) {
	if !c.settings.Lane.Routes() {
		return c.settings.Driver.Target().Host, nil
	}
	summary, err := c.Exec(ctx, neo4j.AccessModeRead, "RETURN 1", nil)
	if err != nil {
		return "", err
	}
	return summary.Server().Address(), nil
}

func (s Statement) forLane(c *Conn) lane.Statement {
	sent := lane.Statement{Cypher: s.text(c), Params: s.Params, Each: s.Each}
	if s.Keys != nil {
		sent.Keys = func(keys []any) error { return s.Keys(Strings(keys)) }
	}
	if s.Notes != nil {
		sent.Summary = func(summary map[string]any) { s.Notes(notesIn(summary)) }
	}
	return sent
}

// notesIn reads the summary of any version of Bolt.
func notesIn(summary map[string]any) (notes []Note) {
	for list, code := range map[string]string{"notifications": "code", "statuses": "neo4j_code"} {
		entries, _ := summary[list].([]any)
		for _, entry := range entries {
			fields, _ := entry.(map[string]any)
			notes = append(notes, Note{shown(fields).text(code), shown(fields).text("description")})
		}
	}
	return notes
}

// Notes gives the notifications in the driver's summary.
func Notes(summary neo4j.ResultSummary) []Note {
	return value.MapList(summary.Notifications(), func(n neo4j.Notification) Note {
		return Note{n.Code(), n.Description()}
	})
}

func (s Statement) throughDriver(tx *Tx) error {
	result, err := tx.RunAsIs(s.text(tx.conn), s.Params)
	if err == nil && s.Keys != nil {
		var keys []string
		if keys, err = result.Keys(); err == nil {
			err = s.Keys(keys)
		}
	}
	if err != nil {
		return err
	}
	var packed []byte
	summary, err := result.Each(func(values []any) (err error) {
		if packed, err = s.pack(packed[:0], values); err != nil {
			return err
		}
		record := Record{Reader: packstream.NewReader(packed), Fields: len(values)}
		return cmp.Or(s.Each(&record), record.Err())
	})
	if err == nil && s.Notes != nil {
		s.Notes(Notes(summary))
	}
	return err
}

// pack leaves a value that the driver cannot decode for the reader to fail on, which knows its column.
func (s Statement) pack(packed []byte, values []any) ([]byte, error) {
	for _, v := range values {
		var decoder Decoder
		v = value.Rewrite(v, func(v any) any {
			decoded, err := decoder.Decode(v)
			if err != nil {
				return value.Invalid{Reason: err.Error()}
			}
			return decoded
		})
		if decoder.Doubts > 0 {
			return nil, ErrHostZone
		}
		if s.TimesAsText {
			v = FromText(v)
		}
		packed = packstream.Append(packed, v)
	}
	return packed, nil
}

// Values makes a Statement's Each of a function that takes rows as values of package value.
func Values(each func(row []any) error) func(*Record) error {
	var flattener Flattener
	return func(record *Record) error {
		row := make([]any, record.Fields)
		for i := range row {
			if err := record.Await(); err != nil {
				return err
			}
			field := flattener.Flat(&record.Reader)
			row[i] = field.Value()
			if field.Err() != nil {
				return field.Err()
			}
		}
		return each(row)
	}
}

// FetchWithRetry calls restart before every attempt.
func (c *Conn) FetchWithRetry(ctx context.Context, restart func(), statements ...Statement) error {
	return c.Retry(ctx, func(ctx context.Context) error {
		restart()
		return AgainIfDeleted(c.Fetch(ctx, statements...))
	})
}

// Stream is FetchWithRetry for the Values of one generated statement.
func (c *Conn) Stream(
	ctx context.Context, cypher string, params map[string]any, restart func(), each func(row []any) error,
) error {
	return c.FetchWithRetry(ctx, restart, Statement{Cypher: cypher, Params: params, Each: Values(each)})
}

// Results gives the Values of each statement's rows. They come from one transaction, and so from one member.
func (c *Conn) Results(ctx context.Context, statements ...Statement) ([][][]any, error) {
	results := make([][][]any, len(statements))
	for i := range statements {
		statements[i].Each = Values(func(row []any) error {
			results[i] = append(results[i], row)
			return nil
		})
	}
	return results, c.FetchWithRetry(ctx, func() { clear(results) }, statements...)
}
