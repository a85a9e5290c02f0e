package read

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// query is one run of a CypherQuery.
type query struct {
	CypherQuery
	conn   *neo.Conn
	params map[string]any
	casts  map[string]schema.Type

	names    []string
	warnings []string
}

func (q CypherQuery) stream(ctx context.Context, conn *neo.Conn, inMemory bool) (_ *frame.Stream, err error) {
	if conn == nil {
		return nil, errNoDatabase
	}
	if strings.TrimSpace(q.Cypher) == "" {
		return nil, errors.New("the query is empty")
	}
	run := &query{CypherQuery: q, conn: conn}
	if run.params, err = conn.Params(q.Params); err != nil {
		return nil, err
	}
	if run.casts, err = column.ParseCasts(q.Cast, nil); err != nil {
		return nil, err
	}
	return infer.Table{
		Chunks:   run.chunks,
		Names:    func() []string { return run.names },
		Describe: func(column.Tally, int64) ([]string, []string, error) { return run.names, run.warnings, nil },
		Casts:    run.casts, Exact: q.Exact, InMemory: inMemory, WorkDir: q.WorkDir,
	}.Stream(ctx)
}

func (q *query) chunks(ctx context.Context, emit func(column.Chunk) error) error {
	emit = withProgress(q.Progress, 0, emit)
	var rows int64
	err := q.conn.Read(ctx, func(tx *neo.Tx) error {
		err := q.run(tx, &rows, emit)
		// A second run could give other rows, or the same in another order. Nor would it need less memory.
		if err != nil && (rows > 0 || neo.TooLarge(err)) {
			return neo.Final(err)
		}
		return err
	})
	if neo.TooLarge(err) {
		return fmt.Errorf("the server has too little memory for the query: "+
			"have it sort, group or collect fewer rows, or read nodes or relationships, which go in pieces: %w", err)
	}
	if neo.Is(err, "AccessMode") {
		return fmt.Errorf("the query writes, and a read may not: %w", err)
	}
	return err
}

func (q *query) run(tx *neo.Tx, rows *int64, emit func(column.Chunk) error) error {
	result, err := tx.RunAsIs(q.Cypher, q.params)
	if err != nil {
		return err
	}
	if q.names, err = result.Keys(); err != nil {
		return err
	}
	if _, err := column.ParseCasts(q.Cast, append([]string{}, q.names...)); err != nil {
		return err
	}
	batch := infer.NewBatch(q.casts)
	columns := make([]*infer.Cells, len(q.names))
	for i, name := range q.names {
		if columns[i], err = batch.Column(name); err != nil {
			return err
		}
	}
	decoders := make([]neo.Decoder, len(columns))
	summary, err := result.Each(func(values []any) error {
		*rows++
		for i, v := range values {
			v, err := decoders[i].Decode(v)
			if err == nil {
				err = columns[i].Set(v)
			}
			if err != nil {
				return fmt.Errorf("row %d, column %q: %w", *rows, q.names[i], err)
			}
		}
		batch.EndRow()
		if batch.Full() {
			return emit(batch.Chunk())
		}
		return nil
	})
	if err != nil {
		return err
	}
	q.warnings = unknownNames(summary, "LabelWarning", "RelationshipTypeWarning", "PropertyKeyWarning")
	for i, decoder := range decoders {
		if decoder.Doubts > 0 {
			const shifted = "column %q has %s next to a change of clocks in this program's time zone, " +
				"which the driver may have shifted: run with TZ=UTC, or return them as text and cast the column"
			count := value.Count(decoder.Doubts, "local datetime")
			q.warnings = append(q.warnings, fmt.Sprintf(shifted, q.names[i], count))
		}
	}
	if batch.Rows() == 0 {
		return nil
	}
	return emit(batch.Chunk())
}

// unknownNames passes on the server's notes on names that it does not know, and none of its others.
func unknownNames(summary neo4j.ResultSummary, kinds ...string) (warnings []string) {
	for _, note := range summary.Notifications() {
		if _, unknown, ok := strings.Cut(note.Code(), ".Unknown"); ok && slices.Contains(kinds, unknown) {
			warnings = append(warnings, note.Description())
		}
	}
	return warnings
}
