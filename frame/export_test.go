package frame

import "github.com/apache/arrow/go/v17/arrow"

// Cramped gives the rows a few at a time, in a stream whose operations have so little memory.
func Cramped(f *Frame, room int) *Stream {
	var records []arrow.Record
	for _, record := range f.records {
		for from := int64(0); from < record.NumRows(); from += 7 {
			var rows []int32
			for row := from; row < min(from+7, record.NumRows()); row++ {
				rows = append(rows, int32(row))
			}
			few, _ := take(record, rows)
			records = append(records, few)
		}
	}
	s := newFrame(f.header, records...).Stream()
	s.room = room
	return s
}
