package engine

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/infer"
)

// union is one schema for the files of a table. Without one, they must agree.
type union struct {
	names []string
	// fields holds the columns on which the pieces agree, and tally the others.
	fields map[string]arrow.Field
	tally  column.Tally
	// several holds the columns that any piece has marked with column.SeveralKey.
	several map[string]bool

	schema  *arrow.Schema
	rebuilt *column.Unified
	rows    int64
}

func (u *union) add(s *arrow.Schema) {
	at := 0
	for _, field := range s.Fields() {
		if field.Metadata.FindKey(column.SeveralKey) >= 0 {
			u.several[field.Name] = true
			u.tally.Column(field.Name)
		}
		known, met := u.fields[field.Name]
		if !met { // after its neighbour, which keeps the order that the pieces share
			u.names = slices.Insert(u.names, at, field.Name)
		}
		if at < len(u.names) && u.names[at] == field.Name {
			at++
		} else {
			at = slices.Index(u.names, field.Name) + 1
		}
		if !met || known.Type.ID() == arrow.NULL {
			field.Nullable = true
			u.fields[field.Name] = field
		} else if _, agree := column.MixedIsString.Merge(known, field); !agree {
			u.tally.Column(field.Name)
		}
	}
}

// unifyPieces gives a table's pieces one schema. Where their types differ, it infers one from every
// value, with a companion if need be.
func (j *job) unifyPieces(ctx context.Context, t *table) (*union, error) {
	u := &union{fields: map[string]arrow.Field{}, tally: column.Tally{}, several: map[string]bool{}}
	met := map[string]bool{}
	for _, saved := range t.records {
		u.rows += saved.Rows
		if met[saved.Schema] {
			continue
		}
		rows, err := j.work.open(ctx, saved.File)
		if err != nil {
			return nil, err
		}
		u.add(rows.ArrowSchema())
		met[saved.Schema] = true
		if rows.Close() != nil || len(u.names) > 2*infer.MaxColumns {
			return nil, fmt.Errorf("the table has more than %d columns: exclude some", infer.MaxColumns)
		}
	}
	for i := 0; i < len(t.records) && len(u.tally) > 0; i++ {
		rows, err := j.work.open(ctx, t.records[i].File)
		if err == nil {
			err = rows.Each(u.count)
		}
		if err != nil {
			return nil, err
		}
	}
	u.rebuilt = column.MixedIsString.Unify(u.tally, u.tally.Names()...)
	j.warnOfTable(t, slices.Sorted(slices.Values(u.rebuilt.Warnings)))
	u.schema = arrow.NewSchema(u.orderedFields(), nil)
	return u, nil
}

// chain gives some files as one table.
func (w *work) chain(ctx context.Context, files []string, u *union) (*frame.Stream, error) {
	var piece *frame.Stream
	advance := func() (err error) {
		piece, err = w.open(ctx, files[0])
		files = files[1:]
		return err
	}
	schema := u.schema
	if schema == nil {
		if err := advance(); err != nil {
			return nil, err
		}
		schema = piece.ArrowSchema()
	}
	next := func() (arrow.Record, error) {
		for {
			if piece != nil {
				if f, err := piece.Next(); err == nil && u.schema == nil {
					return f.Records()[0], nil
				} else if err == nil {
					return u.conform(f.Records()[0]), nil
				} else if err != io.EOF { //nolint:errorlint // a cut file wraps it
					return nil, err
				}
			}
			if len(files) == 0 {
				return nil, io.EOF
			} else if err := advance(); err != nil {
				return nil, err
			}
		}
	}
	closePiece := func() error { return piece.Close() }
	return frame.NewStream(frame.Producer{Schema: schema, Rows: u.rows, Next: next, Close: closePiece})
}

// listed makes a list of each single value in the columns that have several elsewhere.
func (u *union) listed(record arrow.Record) arrow.Record {
	if len(u.several) == 0 {
		return record
	}
	var fields []arrow.Field
	var arrays []arrow.Array
	replaced := map[string]bool{}
	rows := int(record.NumRows())
	for at, field := range record.Schema().Fields() {
		if u.several[field.Name] && field.Metadata.FindKey(column.SeveralKey) < 0 {
			values := column.Values(column.Exact(record, at), rows)
			for i, v := range values {
				if v != nil {
					values[i] = []any{v}
				}
			}
			lists := column.NewChunk([]string{field.Name}, [][]any{values}, rows).Record
			fields = append(fields, lists.Schema().Fields()...)
			arrays = append(arrays, lists.Columns()...)
			replaced[column.Companion(field.Name)] = true
		} else if !replaced[field.Name] {
			fields = append(fields, field)
			arrays = append(arrays, record.Column(at))
		}
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, record.NumRows())
}

func (u *union) count(f *frame.Frame) error {
	record := u.listed(f.Records()[0])
	for name, census := range u.tally {
		for _, at := range record.Schema().FieldIndices(name) {
			get := column.Stored(record, at)
			for row := range f.Len() {
				census.Add(get(row))
			}
		}
	}
	return nil
}

// orderedFields puts each companion after its column.
func (u *union) orderedFields() (fields []arrow.Field) {
	for _, name := range slices.DeleteFunc(slices.Clone(u.names), column.IsCompanion) {
		for _, own := range []string{name, column.Companion(name)} {
			if found, _ := u.rebuilt.Schema.FieldsByName(own); u.tally[name] != nil {
				fields = append(fields, found...)
			} else if field, ok := u.fields[own]; ok {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func (u *union) conform(record arrow.Record) arrow.Record {
	record = u.listed(record)
	changed := u.rebuilt.Convert(record)
	arrays := make([]arrow.Array, u.schema.NumFields())
	for i := range arrays {
		field := u.schema.Field(i)
		for _, from := range []arrow.Record{record, changed} {
			at := from.Schema().FieldIndices(field.Name)
			if len(at) > 0 && from.Column(at[0]).DataType().ID() == field.Type.ID() {
				arrays[i] = from.Column(at[0])
			}
		}
		if arrays[i] == nil {
			arrays[i] = column.Nulls(field.Type, int(record.NumRows()))
		}
	}
	return array.NewRecord(u.schema, arrays, record.NumRows())
}
