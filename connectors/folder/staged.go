package folder

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// stage collects the rows of many tables, in any order, until the types of their columns are known.
type stage struct {
	rows   *spill.Buckets
	dealer *spill.Dealer
	tables map[string]*stagedTable
	// narrow has the columns whose lists of floats had 32 bits in the source.
	narrow map[string]bool
	// row holds pairs of a column's number and a value.
	row, record []byte
}

type stagedTable struct {
	name   string
	bucket int
	rows   int64
	// leading are the first columns, in order. The others follow by name.
	leading []string
	columns map[string]*stagedColumn
}

type stagedColumn struct {
	column.Census
	number int
	narrow bool
}

func newStage(workDir string) *stage {
	rows := spill.NewBuckets(workDir, spillBytes, chunkBytes)
	return &stage{rows: rows, dealer: rows.Dealer(), tables: map[string]*stagedTable{}, narrow: map[string]bool{}}
}

func (s *stage) newTable(name string, leading []string) *stagedTable {
	t := &stagedTable{name: name, bucket: len(s.tables), leading: leading, columns: map[string]*stagedColumn{}}
	s.tables[name] = t
	return t
}

// put adds a cell to the current row.
func (s *stage) put(t *stagedTable, name string, v any) {
	c := t.columns[name]
	if c == nil {
		c = &stagedColumn{number: len(t.columns), narrow: s.narrow[strings.TrimPrefix(name, column.RelPrefix)]}
		t.columns[name] = c
	}
	c.Add(v)
	c.narrow = c.narrow && fitsFloat32(v)
	s.row = value.Append(binary.AppendUvarint(s.row, uint64(c.number)), v)
}

func fitsFloat32(v any) bool {
	items, isList := v.([]any)
	return isList && !slices.ContainsFunc(items, func(item any) bool {
		f, isFloat := item.(float64)
		return !isFloat || !value.Same(float64(float32(f)), f)
	})
}

func (s *stage) endRow(t *stagedTable) error {
	t.rows++
	s.record = appendSized(s.record[:0], s.row)
	s.row = s.row[:0]
	s.dealer.Add(t.bucket, s.record)
	return s.dealer.Err()
}

// open gives a table's rows in the order in which they came. The dealer must have been flushed.
func (s *stage) open(ctx context.Context, name string) (*frame.Stream, error) {
	t := s.tables[name]
	types := column.Tally{}
	for name, c := range t.columns {
		types.Column(name).Merge(&c.Census)
		if c.narrow {
			item := schema.Type{Kind: schema.KindFloat, Narrow: true}
			types[name].Declare(schema.Type{Kind: schema.KindList, Elem: &item})
		}
	}
	unified := types.Unify(lists.AddNew(slices.Clone(t.leading), lists.SortedKeys(t.columns)...), true)
	pull, stop := iter.Pull2(s.chunks(ctx, t))
	return frame.NewStream(frame.Producer{
		Schema: unified.Schema, Rows: t.rows,
		Next: func() (arrow.Record, error) {
			record, err, more := pull()
			if !more {
				return nil, io.EOF
			} else if err != nil {
				return nil, err
			}
			return unified.Convert(record), nil
		},
		Close: func() error {
			stop()
			return nil
		},
	})
}

var errStopped = errors.New("the reader has stopped")

// chunks gives records that each have the types of their own values.
func (s *stage) chunks(ctx context.Context, t *stagedTable) iter.Seq2[arrow.Record, error] {
	names := make([]string, len(t.columns))
	for name, c := range t.columns {
		names[c.number] = name
	}
	return func(yield func(arrow.Record, error) bool) {
		cells := make([][]any, len(names))
		var rows, size int
		left := t.rows
		err := s.rows.Each(t.bucket, func(records []byte) error {
			for len(records) > 0 {
				var row value.Reader
				row, records = cutSized(records)
				size += len(row) + cellBytes*len(names)
				for i := range cells {
					cells[i] = append(cells[i][:rows], nil)
				}
				for len(row) > 0 {
					at := row.Count()
					cells[at][rows] = row.Next()
				}
				rows++
				left--
				if rows < frameRows && size < frameBytes && left > 0 {
					continue
				}
				if !yield(column.NewChunk(names, cells, rows).Record, nil) {
					return errStopped
				}
				rows, size = 0, 0
			}
			return context.Cause(ctx)
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}
