package frame

import "errors"

// All gives each row with its position, from 0, for a range loop. The result can be used as an iter.Seq2.
func (f *Frame) All() func(yield func(int, *Row) bool) {
	return func(yield func(int, *Row) bool) {
		if f == nil {
			return
		}
		position := 0
		for _, record := range f.records {
			row := rowsOf(record)
			for at := range int(record.NumRows()) {
				if !yield(position, row(at)) {
					return
				}
				position++
			}
		}
	}
}

var errLoopLeft = errors.New("the loop was left")

// All gives each row for a range loop, and closes the stream when that ends. The last pair has an error in place of a
// row if the stream fails, or if the row before was asked for a wrong name or type.
func (s *Stream) All() func(yield func(*Row, error) bool) {
	return func(yield func(*Row, error) bool) {
		if err := s.Err(); err != nil {
			yield(nil, err)
			return
		}
		goesOn := true
		err := s.EachRow(func(r *Row) error {
			if goesOn = yield(r, nil); !goesOn {
				return errLoopLeft
			}
			return r.err
		})
		if err != nil && goesOn {
			yield(nil, err)
		}
	}
}
