package scan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Query tells what to read of each id.
type Query struct {
	// Pattern has no labels or type, so that the server seeks by id.
	Pattern string
	// Variables are those of the pattern, between commas, and Sought is the one that has the ids.
	Variables, Sought string
	// Clauses follow the seek, as a WHERE does.
	Clauses string
	Row     []Item
	Params  map[string]any
	// Ordered keeps the order of the ids, which is slower.
	Ordered bool
}

// Item is one value of a row.
type Item struct {
	Cypher string
	// AsText, if the value may hold a local datetime, is neo.TimeAsText or neo.TimesAsText.
	AsText func(cypher string) string
}

// Add takes the items of one row off a reader, which has them all.
type Add = func(row *packstream.Reader) error

// Page is the ids for one transaction. Most of the server's cost is per record, so each carries a pack of rows.
type Page struct {
	// packs has lists of ids if listed is set, and otherwise the two ends of ranges.
	packs  [][]int64
	listed bool
	// single is set once each pack is one id.
	single bool
	// timesAsText is set once the driver has given a doubtful value.
	timesAsText bool
	// taken has the ids of the first pack's rows so far, and earlier those that earlier statements have given.
	taken   []int64
	earlier map[int64]bool
}

// packPatience is as in neo.Statement.
const packPatience = 2 * time.Second

// Read gives add each row that it has not yet taken, so none comes twice, even after a failure.
// A row for which add fails is not taken.
func (p *Page) Read(ctx context.Context, conn *neo.Conn, q Query, add Add) error {
	return conn.Retry(ctx, func(ctx context.Context) error {
		for len(p.packs) > 0 {
			switch err := conn.Fetch(ctx, p.statement(q, add)); {
			case errors.Is(err, neo.ErrHostZone) && !p.timesAsText:
				p.timesAsText = true
			case (neo.TooLarge(err) || errors.Is(err, neo.ErrSlowRecord)) && !p.single:
				p.split()
			default:
				return neo.AgainIfDeleted(err)
			}
		}
		return nil
	})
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

func (p *Page) statement(q Query, add Add) neo.Statement {
	if p.earlier == nil {
		p.earlier = map[int64]bool{}
	}
	for _, id := range p.taken {
		p.earlier[id] = true
	}
	s := neo.Statement{
		Cypher:      p.cypher(q),
		Params:      map[string]any{"_packs": p.packs},
		Each:        func(record *neo.Record) error { return p.takePack(record, q.startsWithID(), add) },
		TimesAsText: p.timesAsText,
	}
	maps.Copy(s.Params, q.Params)
	if !p.single {
		s.Patience = packPatience
	}
	return s
}

// takePack passes each row on as it arrives, since a pack of huge values may not fit in memory.
func (p *Page) takePack(record *neo.Record, idIsItem bool, add Add) error {
	for range record.List() {
		if err := record.Await(); err != nil {
			return err
		}
		whole := record.Reader
		record.List()
		first := record.Reader
		id := record.Int()
		if len(p.earlier) > 0 && p.earlier[id] {
			record.Reader = whole
			record.Skip()
			continue
		}
		if idIsItem {
			record.Reader = first
		}
		if err := add(&record.Reader); err != nil {
			return err
		}
		p.taken = append(p.taken, id)
	}
	if len(p.packs) == 0 {
		return fmt.Errorf("%w: there are more records than were asked for", packstream.ErrMalformed)
	}
	p.packs = p.packs[1:]
	p.taken = p.taken[:0]
	return nil
}

func (q Query) id() string         { return "id(" + q.Sought + ")" }
func (q Query) startsWithID() bool { return q.Row[0].Cypher == q.id() }

// items gives the Cypher for a row, between commas.
func (q Query) items(timesAsText bool) string {
	items := make([]string, len(q.Row))
	for i, item := range q.Row {
		items[i] = item.Cypher
		if timesAsText && item.AsText != nil {
			items[i] = item.AsText(item.Cypher)
		}
	}
	return strings.Join(items, ", ")
}

// cypher answers each pack with one record, whose rows start with their ids.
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
	row := q.items(p.timesAsText)
	if !q.startsWithID() {
		row = q.id() + ", " + row
	}
	rows := fmt.Sprintf("%s WITH %s SKIP 0%s RETURN collect([%s]) AS _rows", seek, q.Variables, q.Clauses, row)
	return "UNWIND $_packs AS _pack CALL { WITH _pack " + rows + " } RETURN _rows"
}

// Direct gives a statement that needs no ids: it returns a record for each row that a match finds.
func (q Query) Direct(match string, add Add) neo.Statement {
	return neo.Statement{
		Cypher: match + " RETURN [" + q.items(false) + "]",
		Params: q.Params,
		Each: func(record *neo.Record) error {
			if err := record.Await(); err != nil {
				return err
			}
			record.List()
			return add(&record.Reader)
		},
	}
}
