package read

import (
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// rows sorts the values of a table's rows into columns.
type rows struct {
	*infer.Batch
	table *table
	// columns holds those of each item: its one column, or one for each property in its map.
	columns []itemColumns
	usual   packstream.Reader
}

type itemColumns struct {
	cells      *infer.Cells
	byProperty map[string]propertyColumn
	// last has the properties of the last row, in order. The next row nearly always has the same.
	last []propertyColumn
}

type propertyColumn struct {
	property string
	cells    *infer.Cells
}

func newRows(t *table) *rows {
	return &rows{Batch: infer.NewBatch(t.casts), table: t, columns: make([]itemColumns, len(t.items))}
}

// add is a scan.Add.
func (r *rows) add(row *packstream.Reader) error {
	start := *row
	for i := range r.table.items {
		if err := r.addItem(&r.table.items[i], &r.columns[i], row); err != nil {
			return r.locate(start, err)
		}
	}
	r.EndRow()
	return row.Err()
}

func (r *rows) addItem(it *item, columns *itemColumns, row *packstream.Reader) (err error) {
	if it.name == "" {
		return r.addProperties(it, columns, row)
	}
	isNull := row.Null()
	if isNull && it.usual == nil {
		return nil
	}
	if columns.cells == nil {
		if columns.cells, err = r.Column(it.name); err != nil {
			return err
		}
	}
	if isNull {
		r.usual = packstream.NewReader(it.usual)
		row = &r.usual
	}
	return setProperty(columns.cells, row)
}

func (r *rows) addProperties(it *item, columns *itemColumns, row *packstream.Reader) error {
	place := 0
	for range row.Map() {
		property := row.Bytes()
		if row.Null() || row.Err() != nil { // it is excluded
			continue
		}
		if place == len(columns.last) || columns.last[place].property != string(property) {
			found, err := r.find(it, columns, property)
			if err != nil {
				return err
			}
			columns.last = append(columns.last[:place], found)
		}
		if err := setProperty(columns.last[place].cells, row); err != nil {
			return err
		}
		place++
	}
	return nil
}

func (r *rows) find(it *item, columns *itemColumns, property []byte) (found propertyColumn, err error) {
	if found, known := columns.byProperty[string(property)]; known {
		return found, nil
	}
	found.property = string(property)
	if found.cells, err = r.Column(columnName(it.prefix, found.property)); err != nil {
		return found, err
	}
	if columns.byProperty == nil {
		columns.byProperty = map[string]propertyColumn{}
	}
	columns.byProperty[found.property] = found
	return found, nil
}

func setProperty(cells *infer.Cells, from *packstream.Reader) error {
	if from.Kind() == schema.KindMap { // no property is one, so it stands in for a value that Bolt 5 lacks
		from = new(neo.Flattener).Flat(from)
	}
	return setCell(cells, from)
}

func setCell(cells *infer.Cells, from *packstream.Reader) error {
	err := cells.SetPacked(from)
	if err == nil {
		return nil
	}
	if errors.As(err, new(packstream.Unreadable)) {
		err = fmt.Errorf("%w: leave it out with %s, or convert it in a query, as with toString() or toFloatList()",
			err, diag.QueryColumns)
	}
	return fmt.Errorf("column %q: %w", cells.Name(), err)
}

// locate names the entity of a row that failed, if the row has its id.
func (r *rows) locate(row packstream.Reader, err error) error {
	for _, it := range r.table.items {
		if it.name == r.table.parts[0].id {
			return fmt.Errorf("%s %v, %w", it.name, row.Value(), err)
		}
		row.Skip()
	}
	return err
}

// chunk also tells the table how large the rows are.
func (r *rows) chunk() column.Chunk {
	r.measure()
	return r.Chunk()
}

// measure lets the estimate rise at once, and fall slowly.
func (r *rows) measure() {
	if r.Rows() > 0 {
		r.table.rowBytes.Store(max(int64(r.Bytes()/r.Rows()), r.table.rowBytes.Load()/2, 1))
	}
}
