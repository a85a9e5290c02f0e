package read

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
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
	err := q.conn.Retry(ctx, func(ctx context.Context) error {
		err := q.run(ctx, &rows, emit)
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

func (q *query) run(ctx context.Context, rows *int64, emit func(column.Chunk) error) error {
	batch := infer.NewBatch(q.casts)
	var columns []*infer.Cells
	var flattener neo.Flattener
	err := q.conn.Fetch(ctx, neo.Statement{
		Cypher: q.Cypher, Params: q.params, AsIs: true,
		Keys: func(names []string) (err error) {
			columns, err = q.start(batch, names)
			return err
		},
		Each: func(record *neo.Record) error {
			*rows++
			for _, cells := range columns {
				if err := record.Await(); err != nil {
					return err
				}
				if err := setCell(cells, flattener.Flat(&record.Reader)); err != nil {
					return fmt.Errorf("row %d, %w", *rows, err)
				}
			}
			batch.EndRow()
			if batch.Full() {
				return emit(batch.Chunk())
			}
			return nil
		},
		Notes: func(notes []neo.Note) {
			q.warnings = unknownNames(notes, "LabelWarning", "RelationshipTypeWarning", "PropertyKeyWarning")
		},
	})
	if err != nil || batch.Rows() == 0 {
		return err
	}
	return emit(batch.Chunk())
}

// start checks the casts against the names of the result's columns, and adds those to the batch.
func (q *query) start(batch *infer.Batch, names []string) (columns []*infer.Cells, err error) {
	q.names = append([]string{}, names...)
	if _, err := column.ParseCasts(q.Cast, q.names); err != nil {
		return nil, err
	}
	columns = make([]*infer.Cells, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		columns[i], err = batch.Column(names[i])
	}
	return columns, err
}

// unknownNames passes on the server's notes on names that it does not know, and none of its others.
func unknownNames(notes []neo.Note, kinds ...string) (warnings []string) {
	for _, note := range notes {
		if _, unknown, ok := strings.Cut(note.Code, ".Unknown"); ok && slices.Contains(kinds, unknown) {
			warnings = append(warnings, note.Description)
		}
	}
	return warnings
}
