package read

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// rows is the scan.Reader that sorts values into columns.
type rows struct {
	*infer.Batch
	table   *table
	layout  *layout
	decoder scan.Decoder
	// emit takes each chunk of the page that is being read.
	emit func(column.Chunk) error
	// named holds the column of each item that is one column, and keyed those of each map, by property name.
	named []*infer.Cells
	keyed []map[string]*infer.Cells
}

func newRows(t *table) *rows { return &rows{Batch: infer.NewBatch(t.casts), table: t} }

// read emits all the rows of a page.
func (r *rows) read(ctx context.Context, page *scan.Page, out chan<- column.Chunk) error {
	if ctx.Err() != nil { // the batch may hold the rows of a page that failed
		return context.Cause(ctx)
	}
	r.emit = func(chunk column.Chunk) error { return send(ctx, out, chunk) }
	page.Patience = packPatience
	if err := page.Read(ctx, r.table.conn, r); err != nil || r.Rows() == 0 {
		return err
	}
	return r.emit(r.chunk())
}

func (r *rows) Query(refused bool) scan.Query {
	if l := r.table.layouts.choose(!refused); l != r.layout {
		r.layout = l
		r.decoder.TimesAsText = l.timesAsText
		r.named = make([]*infer.Cells, len(l.items))
		r.keyed = make([]map[string]*infer.Cells, len(l.items))
		for i := range r.keyed {
			r.keyed[i] = map[string]*infer.Cells{}
		}
	}
	return r.table.pageQuery(r.layout)
}

// Add refuses a pack that needs another layout.
func (r *rows) Add(pack []any) (fits bool, err error) {
	before := r.Rows()
	r.decoder.Doubts = 0
	fits = true
	for i := 0; i < len(pack) && fits; i++ {
		values := pack[i].([]any)
		if fits, err = r.add(values); err != nil {
			return false, r.locate(values, err)
		}
		r.EndRow()
	}
	if r.decoder.Doubts > 0 {
		r.table.layouts.readTimesAsText()
		fits = false
	}
	if !fits {
		r.Truncate(before)
	} else if r.Full() {
		err = r.emit(r.chunk())
	}
	return fits, err
}

func (r *rows) add(values []any) (fits bool, err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		switch it := &r.layout.items[i]; {
		case it.counts > 0:
			unread := values[i].(int64)
			for _, v := range values[i-it.counts : i] {
				if v != nil {
					unread--
				}
			}
			if unread > 0 {
				return false, nil
			}
		case it.name == "":
			err = r.addProperties(i, values[i])
		case values[i] == nil && it.usual != nil:
			err = r.set(&r.named[i], it.name, it.usual)
		case values[i] != nil:
			var v any
			v, err = r.decode(it.name, values[i])
			if err == nil {
				err = r.set(&r.named[i], it.name, v)
			}
		}
	}
	return true, err
}

func (r *rows) addProperties(i int, all any) error {
	for property, v := range scan.Properties(all) {
		if v == nil { // it is excluded
			continue
		}
		cells := r.keyed[i][property]
		if cells == nil {
			var err error
			if cells, err = r.Column(columnName(r.layout.items[i].prefix, property)); err != nil {
				return err
			}
			r.keyed[i][property] = cells
		}
		v, err := r.decode(cells.Name(), v)
		if err == nil {
			err = r.set(&cells, cells.Name(), v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *rows) decode(name string, v any) (any, error) {
	v, err := r.decoder.Decode(v)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", name, err)
	}
	return v, nil
}

// set fills a cell, and finds its column the first time.
func (r *rows) set(cells **infer.Cells, name string, v any) (err error) {
	if *cells == nil {
		if *cells, err = r.Column(name); err != nil {
			return err
		}
	}
	if err := (*cells).Set(v); err != nil {
		return fmt.Errorf("column %q: %w", name, err)
	}
	return nil
}

// locate names the entity of a row that failed, if the row has its id.
func (r *rows) locate(values []any, err error) error {
	for i, it := range r.layout.items {
		if it.name == r.table.parts[0].id {
			return fmt.Errorf("%s %v, %w", it.name, values[i], err)
		}
	}
	return err
}

// chunk also tells the table how large the rows are. The estimate rises at once and falls slowly.
func (r *rows) chunk() column.Chunk {
	r.table.rowBytes.Store(max(int64(r.Bytes()/r.Rows()), r.table.rowBytes.Load()/2, 1))
	chunk := r.Chunk()
	r.table.layouts.learnCompact(r.layout, r.keyed, chunk)
	return chunk
}
