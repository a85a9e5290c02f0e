package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/resolve"
)

// This file tells whether two rows with one internal id are one entity. Neo4j itself keeps no trace of that.

// marks are hashes: one of all an entity's properties, and one of each that identifies it.
type marks []byte

const markBytes = 8

// share tells that the two are of one entity.
func (m marks) share(other marks) bool {
	for own := range slices.Chunk(m, markBytes) {
		for theirs := range slices.Chunk(other, markBytes) {
			if bytes.Equal(own, theirs) {
				return true
			}
		}
	}
	return false
}

// marked is a row of a bare table.
type marked struct {
	id    int64
	ends  [2]int64
	marks marks
}

// idsIn gives zeros for a column that the record lacks.
func idsIn(record arrow.Record, name string) func(row int) int64 {
	at := record.Schema().FieldIndices(name)
	if len(at) == 0 {
		return func(int) int64 { return 0 }
	}
	get := column.Exact(record, at[0])
	return func(row int) int64 {
		id, _ := get(row).(int64)
		return id
	}
}

// eachCell calls each with the hash of every property's name and value, a column at a time.
func eachCell(record arrow.Record, each func(name string, row int, hash uint64)) {
	var cell []byte
	for at, field := range record.Schema().Fields() {
		if column.IsCompanion(field.Name) || slices.Contains([]string{column.ID, column.RelID}, field.Name) {
			continue
		}
		get := column.Stored(record, at)
		for row := range int(record.NumRows()) {
			if v := get(row); v != nil {
				cell = resolve.AppendProperty(cell[:0], field.Name, v)
				each(field.Name, row, xxh3.Hash(cell))
			}
		}
	}
}

func eachMarked(rows *frame.Stream, identifying []string, each func(marked) error) error {
	return rows.Each(func(f *frame.Frame) error {
		record := f.Records()[0]
		sums := make([]uint64, f.Len())
		own := make([]marks, f.Len())
		eachCell(record, func(name string, row int, hash uint64) {
			sums[row] += hash
			if slices.Contains(identifying, name) {
				own[row] = binary.BigEndian.AppendUint64(own[row], hash)
			}
		})
		id := idsIn(record, column.ID)
		if record.Schema().HasField(column.RelID) {
			id = idsIn(record, column.RelID)
		}
		source := idsIn(record, column.SourceID)
		target := idsIn(record, column.TargetID)
		for row, sum := range sums {
			// The complement keeps the mark of a lone property apart from that of the whole.
			all := binary.BigEndian.AppendUint64(own[row], ^sum)
			if err := each(marked{id(row), [2]int64{source(row), target(row)}, all}); err != nil {
				return err
			}
		}
		return nil
	})
}

// identifying finds the columns that have another value in each of a table's first rows, and counts those rows.
func (w *work) identifying(ctx context.Context, records []pieceRecord) (names []string, sampled int, _ error) {
	const sampleRows, mostColumns = 1000, 16
	seen := map[string]map[uint64]bool{}
	for i := 0; i < len(records) && sampled < sampleRows; i++ {
		rows, err := w.open(ctx, records[i].File)
		if err != nil {
			return nil, 0, err
		}
		err = rows.Head(sampleRows - sampled).Each(func(f *frame.Frame) error {
			sampled += f.Len()
			eachCell(f.Records()[0], func(name string, _ int, hash uint64) {
				if seen[name] == nil {
					seen[name] = map[uint64]bool{}
					names = append(names, name)
				}
				seen[name][hash] = true
			})
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return len(seen[name]) < sampled })
	return names[:min(len(names), mostColumns)], sampled, nil
}
