package scan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// Property is set on the value of one, and Properties on a map of them. Only those can be large, or hold times.
	Property, Properties bool
}

// Add takes the items of one row off a reader, which has them all.
type Add = func(row *packstream.Reader) error

// Page is the ids for one transaction. The server gathers the rows of one pack of them at a time.
type Page struct {
	// packs has lists of ids if listed is set, and otherwise the two ends of ranges.
	packs  [][]int64
	listed bool
	// size is the most ids in a pack.
	size int
	// taken has the ids whose rows the last statement has given.
	taken []int64
	// timesAsText is set once the driver has given a doubtful value.
	timesAsText bool
}

// Read gives add each row that it has not yet taken, so none comes twice, even after a failure.
// A row for which add fails is not taken.
func (p *Page) Read(ctx context.Context, conn *neo.Conn, q Query, add Add) error {
	return conn.Retry(ctx, func(ctx context.Context) error {
		for {
			err := conn.Fetch(ctx, p.statement(q, add))
			switch {
			case err == nil:
				return nil
			case errors.Is(err, neo.ErrHostZone) && !p.timesAsText:
				p.timesAsText = true
			case neo.TooLarge(err) && p.size > 1:
				p.size = 1
			default:
				p.packTheRest()
				return neo.AgainIfDeleted(err)
			}
			p.packTheRest()
		}
	})
}

// packTheRest lists the ids that have not been taken.
func (p *Page) packTheRest() {
	var ids []int64
	for _, pack := range p.packs {
		if p.listed {
			ids = append(ids, pack...)
		}
		for id := pack[0]; !p.listed && id <= pack[1]; id++ {
			ids = append(ids, id)
		}
	}
	slices.Sort(p.taken)
	ids = slices.DeleteFunc(ids, func(id int64) bool {
		_, taken := slices.BinarySearch(p.taken, id)
		return taken
	})
	p.packs = slices.AppendSeq([][]int64{}, slices.Chunk(ids, p.size))
	p.listed = true
	p.taken = nil
}

func (p *Page) statement(q Query, add Add) neo.Statement {
	idIsItem := q.startsWithID()
	s := neo.Statement{
		Cypher:      p.cypher(q),
		Params:      map[string]any{"_packs": p.packs},
		Each:        func(record *neo.Record) error { return p.take(record, idIsItem, add) },
		TimesAsText: p.timesAsText,
	}
	maps.Copy(s.Params, q.Params)
	return s
}

// take passes each row on as it arrives, since a record of huge values may not fit in memory.
func (p *Page) take(record *neo.Record, idIsItem bool, add Add) error {
	for range record.List() {
		if err := record.Await(); err != nil {
			return err
		}
		record.List()
		first := record.Reader
		id := record.Int()
		if idIsItem {
			record.Reader = first
		}
		if err := add(&record.Reader); err != nil {
			return err
		}
		p.taken = append(p.taken, id)
	}
	return nil
}

func (q Query) id() string         { return "id(" + q.Sought + ")" }
func (q Query) startsWithID() bool { return q.Row[0].Cypher == q.id() }

// items gives the Cypher for a row, between commas.
func (q Query) items(timesAsText bool) string {
	items := make([]string, len(q.Row))
	for i, item := range q.Row {
		items[i] = item.Cypher
		if timesAsText && item.Property {
			items[i] = neo.TimeAsText(item.Cypher)
		} else if timesAsText && item.Properties {
			items[i] = neo.TimesAsText(item.Cypher)
		}
	}
	return strings.Join(items, ", ")
}

// cypher gives records of several rows, each of which starts with its id.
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
	return "UNWIND $_packs AS _pack CALL { WITH _pack " + rows + " } " + p.inRecords(q)
}

// sampleEvery is how far apart the rows are in which the server looks for a run of huge values.
const sampleEvery = 16

// inRecords returns a pack as one record, since the server's cost is for each. A record of huge values would take
// it quadratic time, so where a sample of the rows has one, each row gets a record.
func (p *Page) inRecords(q Query) string {
	const huge = "CASE WHEN %[1]s >= '' OR %[1]s >= [] THEN size(%[1]s) > 32768 ELSE false END"
	var tests []string
	for i, item := range q.Row {
		if !q.startsWithID() {
			i++
		}
		cell := fmt.Sprintf("_rows[_at][%d]", i)
		if item.Property {
			tests = append(tests, fmt.Sprintf(huge, cell))
		} else if item.Properties {
			tests = append(tests, fmt.Sprintf("any(_key IN keys(%s) WHERE %s)", cell, fmt.Sprintf(huge, cell+"[_key]")))
		}
	}
	// More tests would cost more to plan than they are likely to save.
	tests = tests[:min(len(tests), 32)]
	if len(tests) == 0 {
		return "RETURN _rows"
	}
	return fmt.Sprintf("UNWIND CASE WHEN any(_at IN range(0, size(_rows) - 1, %d) WHERE %s) "+
		"THEN [_row IN _rows | [_row]] ELSE [_rows] END AS _record RETURN _record",
		sampleEvery, strings.Join(tests, " OR "))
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
