package scan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/cypherframe/cypherframe/internal/neo"
)

// Query tells what to read of each id.
type Query struct {
	// Pattern has no labels or type, so that the server seeks by id.
	Pattern string
	// Variables are those of the pattern, between commas, and Sought is the one that has the ids.
	Variables, Sought string
	// Clauses follow the seek, as a WHERE does. Row is the list to give for each entity.
	Clauses, Row string
	Params       map[string]any
	// Ordered keeps the order of the ids, which is slower.
	Ordered bool
}

// Reader takes the rows of a page.
type Reader interface {
	// Query is asked before each statement. Refused tells that Add has refused a pack of the last one.
	Query(refused bool) Query
	// Add takes all the rows of a pack, or refuses them all, to have them read again by another query.
	Add(rows []any) (taken bool, err error)
}

// Page is the ids for one transaction. The driver's cost is per record, so each record carries a pack of rows.
type Page struct {
	// Patience, if set, is how long a pack may take before the rest are read row by row. The driver takes
	// quadratic time to receive a huge record, and that delay is the only sign of one.
	Patience time.Duration

	// packs has lists of ids if listed is set, and otherwise the two ends of ranges.
	packs  [][]int64
	listed bool
	// single is set once each pack is one id.
	single  bool
	refused bool
}

var errHugePack = errors.New("a pack is too large")

// Read gives r each pack that it has not yet taken. So no row comes twice, even after a failure.
func (p *Page) Read(ctx context.Context, conn *neo.Conn, r Reader) error {
	err := p.transact(ctx, conn, r)
	if errors.Is(err, errHugePack) {
		p.split()
		return p.transact(ctx, conn, r)
	}
	return err
}

func (p *Page) split() {
	var singles [][]int64
	for _, pack := range p.packs {
		for i := 0; p.listed && i < len(pack); i++ {
			singles = append(singles, pack[i:i+1])
		}
		for id := pack[0]; !p.listed && id <= pack[1]; id++ {
			singles = append(singles, []int64{id, id})
		}
	}
	p.packs = singles
	p.single = true
}

func (p *Page) transact(ctx context.Context, conn *neo.Conn, r Reader) error {
	watched, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	alarm := time.AfterFunc(time.Hour, func() { giveUp(errHugePack) })
	waiting := func(on bool) {
		alarm.Stop()
		if on && p.Patience > 0 && !p.single {
			alarm.Reset(p.Patience)
		}
	}
	waiting(false)
	return conn.Read(watched, func(tx *neo.Tx) (err error) {
		for err == nil && len(p.packs) > 0 {
			err = p.query(tx, r, waiting)
		}
		if neo.TooLarge(err) && !p.single {
			return neo.Final(errHugePack)
		}
		return neo.AgainIfDeleted(err)
	})
}

// query runs one statement, and tells when it is waiting for a record.
func (p *Page) query(tx *neo.Tx, r Reader, waiting func(bool)) error {
	q := r.Query(p.refused)
	p.refused = false
	params := map[string]any{}
	maps.Copy(params, q.Params)
	params["_packs"] = p.packs
	result, err := tx.Run(p.cypher(q), params)
	if err != nil {
		return err
	}
	waiting(true)
	defer waiting(false)
	_, err = result.Each(func(record []any) error {
		waiting(false)
		defer waiting(true)
		if p.refused {
			return nil
		}
		taken, err := r.Add(record[0].([]any))
		p.refused = !taken
		if taken {
			p.packs = p.packs[1:]
		}
		return err
	})
	return err
}

// cypher answers each pack with one record.
// SKIP 0 keeps the planner from trading the seek by id for a scan of a label or an index.
func (p *Page) cypher(q Query) string {
	ids := "range(_pack[0], _pack[1])"
	if p.listed {
		ids = "_pack"
	}
	seek := fmt.Sprintf("MATCH %s WHERE id(%s) IN %s", q.Pattern, q.Sought, ids)
	if q.Ordered {
		seek = fmt.Sprintf("UNWIND %s AS _id MATCH %s WHERE id(%s) = _id", ids, q.Pattern, q.Sought)
	}
	rows := fmt.Sprintf("%s WITH %s SKIP 0%s RETURN collect(%s) AS _rows", seek, q.Variables, q.Clauses, q.Row)
	return "UNWIND $_packs AS _pack CALL { WITH _pack " + rows + " } RETURN _rows"
}
