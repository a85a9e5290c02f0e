package frame

import (
	"fmt"
	"io"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/apache/arrow/go/v17/arrow"
)

// Tail gives the last n rows.
func (f *Frame) Tail(n int) *Frame {
	tail, _ := f.Stream().Tail(n).Collect() // a frame's stream cannot fail
	return tail
}

// Tail is as in Frame. It holds those rows in memory.
func (s *Stream) Tail(n int) *Stream {
	p := s.producer()
	next := p.Next
	most := max(int64(n), 0)
	p.Rows = min(p.Rows, most)
	var kept []arrow.Record
	var held int64
	p.Next = func() (arrow.Record, error) {
		for next != nil {
			record, err := next()
			if isEOF(err) {
				next = nil
				break
			} else if err != nil {
				return nil, err
			}
			kept = append(kept, record)
			for held += record.NumRows(); len(kept) > 0 && held-kept[0].NumRows() >= most; kept = kept[1:] {
				held -= kept[0].NumRows()
				kept[0] = nil
			}
		}
		if len(kept) == 0 {
			return nil, io.EOF
		}
		first := kept[0].NewSlice(max(held-most, 0), kept[0].NumRows())
		kept, held = kept[1:], 0
		return first, nil
	}
	return &Stream{header: s.header, source: p, allowance: s.allowance}
}

// Slice gives at most length rows, after the first offset. A negative offset
// counts from the end, and a negative length takes all the rest.
func (f *Frame) Slice(offset, length int) *Frame {
	slice, _ := f.Stream().Slice(offset, length).Collect() // a frame's stream cannot fail
	return slice
}

// Slice is as in Frame, and reads no further than it must.
func (s *Stream) Slice(offset, length int) *Stream {
	if length < 0 {
		length = math.MaxInt
	}
	if offset < 0 {
		return s.Tail(-max(offset, -math.MaxInt)).Head(length)
	}
	left := int64(offset)
	rest, _ := s.mapped(s.arrow, func(record arrow.Record) (arrow.Record, error) { // a stream's columns are valid
		skipped := min(left, record.NumRows())
		left -= skipped
		return record.NewSlice(skipped, record.NumRows()), nil
	})
	return rest.Head(length)
}

// Sample gives n rows at random, or all if there are no more, in their own order. The same seed
// picks the same rows of the same table, whether it is a frame or a stream.
func (f *Frame) Sample(n int, seed int64) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Sample(n, seed) })
}

// Sample is as in Frame. It first reads the stream into a temporary file, to count its rows.
func (s *Stream) Sample(n int, seed int64) (*Stream, error) {
	if n < 0 {
		return s.refuse(fmt.Errorf("the number of rows is %d, and cannot be negative", n))
	}
	var left uint64
	s, err := s.prescanned(func(record arrow.Record) error {
		left += uint64(record.NumRows())
		return nil
	})
	if err != nil {
		return nil, err
	}
	random := rand.NewPCG(uint64(seed), 0)
	wanted := uint64(n)
	return s.keep(func(record arrow.Record) (rows []int32, _ error) {
		for row := range int32(record.NumRows()) {
			if draw, _ := bits.Mul64(random.Uint64(), left); draw < wanted {
				rows = append(rows, row)
				wanted--
			}
			left--
		}
		return rows, nil
	})
}
