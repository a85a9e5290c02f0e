package scan

import (
	"context"
	"math"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
)

const (
	// mostCollected bounds the ids that the server holds at once for a list in no special order.
	mostCollected = 1 << 20
	listMemory    = 8 << 20

	// SeeksPerRecord is the cost of a record, in seeks of an id by the server.
	SeeksPerRecord = 16
	// Uncounted stands for a number of rows that may be of any size.
	Uncounted = math.MaxInt64
)

// Match finds the ids of some entities. Nothing is assumed of their spread: in Enterprise's block format,
// those of one type lie 10^18 apart.
type Match struct {
	Conn *neo.Conn
	// Cypher gives each id as _id, and has no RETURN.
	Cypher  string
	Params  map[string]any
	WorkDir string
	// InRuns, if set, gives Cypher for the same ids as many short lists, each as _ids, or "" if that is no faster.
	// It is asked when there are too many ids for the server to collect at once.
	InRuns func(ctx context.Context, rows int64) (string, error)
}

// NewListFile gives a file for AppendSorted.
func NewListFile(workDir string) *spill.File { return spill.NewFile(workDir, listMemory) }

// Measure counts the ids, and finds the first and the last.
func (m Match) Measure(ctx context.Context) (Span, error) {
	rows, err := m.Conn.Rows(ctx, m.Cypher+" RETURN count(*), min(_id), max(_id)", m.Params)
	if err != nil || rows[0][1] == nil {
		return Span{Last: -1}, err
	}
	return Span{Rows: rows[0][0].(int64), First: rows[0][1].(int64), Last: rows[0][2].(int64)}, nil
}

// Find gives ascending ids: their whole range if they are dense, and otherwise a list.
// A range has other entities too, so the reader must test each.
func (m Match) Find(ctx context.Context) (*IDs, error) {
	all, err := m.Measure(ctx)
	if err != nil {
		return nil, err
	}
	if all.cheapToSeek() {
		return all.IDs(), nil
	}
	return m.Sorted(ctx, all.Rows)
}

// Sorted lists the ids of about so many rows in ascending order, each once.
func (m Match) Sorted(ctx context.Context, rows int64) (*IDs, error) {
	file := NewListFile(m.WorkDir)
	list, err := m.AppendSorted(ctx, rows, file)
	return own(file, list, err)
}

// InOrder lists the ids in the server's order.
func (m Match) InOrder(ctx context.Context) (*IDs, error) {
	file := NewListFile(m.WorkDir)
	restart := func() error { return file.Truncate(0) }
	if err := m.each(ctx, m.collected()+inRecords, restart, appender(file)); err != nil {
		return own(file, nil, err)
	}
	list, err := listFrom(file, 0)
	return own(file, list, err)
}

// own hands a list's file to its ids, or closes it after a failure.
func own(file *spill.File, list *List, err error) (*IDs, error) {
	if err != nil {
		file.Close()
		return nil, err
	}
	ids := list.IDs()
	ids.owned = file
	return ids, nil
}

// AppendSorted is Sorted, at the end of a file that several lists share.
func (m Match) AppendSorted(ctx context.Context, rows int64, file *spill.File) (*List, error) {
	sorted := spill.NewInts(m.WorkDir, listMemory)
	defer sorted.Close()

	lists, err := m.inLists(ctx, rows)
	if err == nil && lists != "" {
		err = m.each(ctx, lists+inRecords, sorted.Close, sorted.Add)
	}
	// A record for each id is slow, but needs no memory on the server.
	if err == nil && lists == "" || neo.TooLarge(err) {
		err = m.each(ctx, m.Cypher+" RETURN [_id]", sorted.Close, sorted.Add)
	}
	if err != nil {
		return nil, err
	}
	start := file.Size()
	if err := sorted.Each(appender(file)); err != nil {
		return nil, err
	}
	return listFrom(file, start)
}

// inRecords ends a statement that has lists of ids in _ids.
const inRecords = " UNWIND range(0, size(_ids) - 1, 65536) AS _at RETURN _ids[_at.._at + 65536]"

func (m Match) collected() string { return m.Cypher + " WITH collect(_id) AS _ids" }

func (m Match) inLists(ctx context.Context, rows int64) (string, error) {
	switch {
	case rows <= mostCollected:
		return m.collected(), nil
	case m.InRuns != nil:
		return m.InRuns(ctx, rows)
	}
	return "", nil
}

// each runs a statement whose records are lists of ids. It calls restart before each attempt.
func (m Match) each(ctx context.Context, cypher string, restart func() error, each func(id int64) error) error {
	return m.eachValue(ctx, cypher, restart, func(id *packstream.Reader) error { return each(id.Int()) })
}

// eachValue is each for lists of any values.
func (m Match) eachValue(
	ctx context.Context, cypher string, restart func() error, each func(*packstream.Reader) error,
) error {
	list := func(record *neo.Record) error {
		if err := record.Await(); err != nil {
			return err
		}
		for range record.List() {
			if err := each(&record.Reader); err != nil {
				return err
			}
		}
		return nil
	}
	return m.Conn.Retry(ctx, func(ctx context.Context) error {
		if err := restart(); err != nil {
			return err
		}
		return neo.AgainIfDeleted(m.Conn.Fetch(ctx, neo.Statement{Cypher: cypher, Params: m.Params, Each: list}))
	})
}

func appender(file *spill.File) func(id int64) error {
	var key []byte
	return func(id int64) error {
		key = spill.AppendInt(key[:0], id)
		_, err := file.Write(key)
		return err
	}
}

func listFrom(file *spill.File, start int64) (*List, error) {
	data, err := file.Section(start, file.Size()-start)
	return &List{data}, err
}
