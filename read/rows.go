package read

import (
	"fmt"

	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/value"
	"github.com/cypherframe/cypherframe/schema"
)

// rows sorts the values of a scan's packs into columns.
type rows struct {
	*infer.Batch
	scan    *scan
	decoder neo.Decoder
	careful bool
	// cells holds the columns of each item, by property name. An item that is one column has it under "".
	cells []map[string]*infer.Cells
}

func newRows(s *scan) *rows {
	r := &rows{Batch: infer.NewBatch(s.casts), scan: s}
	for range s.items {
		r.cells = append(r.cells, map[string]*infer.Cells{})
	}
	return r
}

// addPack adds all of a pack, or with errDoubt none of it.
func (r *rows) addPack(pack []any, careful bool) error {
	before := r.Rows()
	r.decoder.Doubts, r.careful = 0, careful
	for _, row := range pack {
		values := row.([]any)
		if err := r.add(values); err != nil {
			return r.locate(values, err)
		}
		r.EndRow()
	}
	if r.decoder.Doubts > 0 {
		r.Truncate(before)
		return errDoubt
	}
	return nil
}

func (r *rows) add(values []any) (err error) {
	for i, v := range values {
		if r.scan.items[i].name != "" {
			err = r.set(i, "", v)
		} else if properties, ok := v.(map[string]any); ok {
			for name, v := range properties {
				if err = r.set(i, name, v); err != nil {
					break
				}
			}
		} else if pairs, ok := v.([]any); ok {
			for _, pair := range pairs {
				if err = r.set(i, pair.([]any)[0].(string), pair.([]any)[1]); err != nil {
					break
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *rows) set(i int, property string, v any) (err error) {
	cells := r.cells[i][property]
	if cells == nil {
		name := r.scan.items[i].name
		if name == "" {
			name = columnName(r.scan.items[i].prefix, property)
		}
		if cells, err = r.Column(name); err != nil {
			return err
		}
		r.cells[i][property] = cells
	}
	if v, err = r.decoder.Decode(v); err == nil && r.careful {
		v, err = fromText(v)
	}
	if err == nil {
		err = cells.Set(v)
	}
	if err != nil {
		return fmt.Errorf("column %q: %w", cells.Name(), err)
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
	for i, it := range r.scan.items {
		if it.name == r.scan.parts[0].id {
			return fmt.Errorf("%s %v, %w", it.name, values[i], err)
		}
	}
	return err
}

// chunk also tells the scan how large the rows are. The estimate rises at once and falls slowly.
func (r *rows) chunk() column.Chunk {
	r.scan.rowBytes.Store(max(int64(r.Bytes()/r.Rows()), r.scan.rowBytes.Load()/2, 1))
	return r.Chunk()
}
