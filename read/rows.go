package read

import (
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// rows sorts the values of a scan's packs into columns.
type rows struct {
	*infer.Batch
	scan    *scan
	layout  *layout
	decoder neo.Decoder
	// named holds the column of each item that is one column, and keyed those of each map, by property name.
	named []*infer.Cells
	keyed []map[string]*infer.Cells
}

func newRows(s *scan) *rows { return &rows{Batch: infer.NewBatch(s.casts), scan: s} }

func (r *rows) use(l *layout) {
	if r.layout == l {
		return
	}
	r.layout, r.named, r.keyed = l, make([]*infer.Cells, len(l.items)), make([]map[string]*infer.Cells, len(l.items))
	for i := range r.keyed {
		r.keyed[i] = map[string]*infer.Cells{}
	}
}

// addPack adds all of a pack or, if it needs another layout, none of it.
func (r *rows) addPack(pack []any) (fits bool, err error) {
	before := r.Rows()
	r.decoder.Doubts, fits = 0, true
	for i := 0; i < len(pack) && fits; i++ {
		values := pack[i].([]any)
		if fits, err = r.add(values); err != nil {
			return false, r.locate(values, err)
		}
		r.EndRow()
	}
	if r.decoder.Doubts > 0 {
		r.scan.layouts.takeCare()
		fits = false
	}
	if !fits {
		r.Truncate(before)
	}
	return fits, nil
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
			if v, err = r.decode(it.name, values[i]); err == nil {
				err = r.set(&r.named[i], it.name, v)
			}
		}
	}
	return true, err
}

// addProperties takes a map or, from a careful row, a list of pairs.
func (r *rows) addProperties(i int, all any) error {
	properties, isMap := all.(map[string]any)
	if pairs, _ := all.([]any); !isMap {
		properties = make(map[string]any, len(pairs))
		for _, pair := range pairs {
			properties[pair.([]any)[0].(string)] = pair.([]any)[1]
		}
	}
	for property, v := range properties {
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

func (r *rows) decode(name string, v any) (_ any, err error) {
	if v, err = r.decoder.Decode(v); err == nil && r.layout.careful {
		v, err = fromText(v)
	}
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

// fromText restores the local datetimes of a careful row. No property is a map, so a map is one of those.
func fromText(v any) (any, error) {
	wrapped, ok := v.(map[string]any)
	if !ok {
		return v, nil
	}
	t := schema.Type{Kind: schema.KindLocalDateTime}
	if value.KindOf(wrapped["local"]) == schema.KindList {
		return value.Cast(wrapped["local"], schema.Type{Kind: schema.KindList, Elem: &t})
	}
	return value.Cast(wrapped["local"], t)
}

// locate names the entity of a row that failed, if the row has its id.
func (r *rows) locate(values []any, err error) error {
	for i, it := range r.layout.items {
		if it.name == r.scan.parts[0].id {
			return fmt.Errorf("%s %v, %w", it.name, values[i], err)
		}
	}
	return err
}

// chunk also tells the scan how large the rows are. The estimate rises at once and falls slowly.
func (r *rows) chunk() column.Chunk {
	r.scan.rowBytes.Store(max(int64(r.Bytes()/r.Rows()), r.scan.rowBytes.Load()/2, 1))
	chunk := r.Chunk()
	r.scan.layouts.learn(r.layout, r.keyed, chunk)
	return chunk
}
