package frame

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// This file runs the operations that repeat each row for its partners: join and explode.

// pairing is the partners of the rows of one record.
type pairing struct {
	// others holds the partners' columns, and width bounds the bytes of a row that can recur in them.
	others []arrow.Array
	width  int
	// span gives where a row's partners are: in order, if that is set, and else in others.
	span  func(row int) (from, to int32)
	order []int32
	// alone keeps a row without partners, beside nulls.
	alone bool
}

// The bounds on a record of pairs. One row can have any number of partners.
const pairRows, pairBytes = 1 << 16, 32 << 20

type pairs struct {
	pairing
	from   func() (arrow.Record, error)
	start  func(arrow.Record) pairing
	schema *arrow.Schema
	// layout gives each column's position among those of the record, followed by the others.
	layout []int

	record arrow.Record
	most   int
	row    int
	done   int32 // partners of that row
}

func (s *Stream) pair(
	fields []arrow.Field, layout []int, warnings []string, start func(arrow.Record) pairing,
) (*Stream, error) {
	p := s.producer()
	all := &pairs{from: p.Next, start: start, schema: arrow.NewSchema(fields, nil), layout: layout}
	p.Schema = all.schema
	p.Next = all.next
	p.Rows = 0
	p.Warnings = distinct(slices.Concat(p.Warnings, warnings))
	return s.stream(p)
}

func (p *pairs) next() (_ arrow.Record, err error) {
	if p.record == nil || p.row == int(p.record.NumRows()) {
		if p.record, err = p.from(); err != nil {
			return nil, err
		}
		p.pairing = p.start(p.record)
		p.row = 0
		p.most = min(pairBytes/(column.Widest(p.record.Columns()...)+p.width+1)+1, pairRows)
	}
	own, other := p.fill()
	inRow := len(own) > 0
	for i := 1; i < len(own) && inRow; i++ {
		inRow = own[i] == own[i-1]+1
	}
	picks := [...]*array.Int32{column.Picks(own), column.Picks(other)}
	// The partners' columns start first. Their rows lie far apart, so they take longest.
	backwards := slices.Clone(p.layout)
	slices.Reverse(backwards)
	arrays, err := column.InParallel(backwards, func(at int) (arrow.Array, error) {
		if columns := int(p.record.NumCols()); at >= columns {
			return column.Take(p.others[at-columns], picks[1])
		} else if inRow { // as where each row has one partner
			return array.NewSlice(p.record.Column(at), int64(own[0]), int64(own[0])+int64(len(own))), nil
		}
		return column.Take(p.record.Column(at), picks[0])
	})
	if err != nil {
		return nil, err
	}
	slices.Reverse(arrays)
	return array.NewRecord(p.schema, arrays, int64(len(own))), nil
}

// fill gives the rows of the next pairs, on each side.
func (p *pairs) fill() (own, other []int32) {
	rows := int(p.record.NumRows())
	own = make([]int32, 0, min(p.most, rows))
	other = make([]int32, 0, min(p.most, rows))
	for ; p.row < rows && len(own) < p.most; p.row, p.done = p.row+1, 0 {
		from, to := p.span(p.row)
		if from == to && p.alone {
			own = append(own, int32(p.row))
			other = append(other, column.None)
		}
		for ; from+p.done < to; p.done++ {
			if len(own) == p.most {
				return own, other
			}
			partner := from + p.done
			if p.order != nil {
				partner = p.order[partner]
			}
			own = append(own, int32(p.row))
			other = append(other, partner)
		}
	}
	return own, other
}
