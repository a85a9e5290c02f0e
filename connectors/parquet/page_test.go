package parquet_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// oldFile holds a repeated integer as the first writers stored it, which none does today: the levels
// are bit-packed, and a page may end inside a row. Each page is given by its repetition levels.
func oldFile(rows int64, pages ...[]byte) []byte {
	marshal := func(v any) []byte { return testenv.Must(thrift.Marshal(new(thrift.CompactProtocol), v)) }
	var chunk []byte
	var count int64
	for _, rep := range pages {
		body := []byte{0, 0xff}
		for i, level := range rep {
			count++
			body[0] |= level << (7 - i)
			body = binary.LittleEndian.AppendUint64(body, uint64(count))
		}
		chunk = slices.Concat(chunk, marshal(&format.PageHeader{
			UncompressedPageSize: int32(len(body)), CompressedPageSize: int32(len(body)),
			DataPageHeader: thrift.New(format.DataPageHeader{
				NumValues: int32(len(rep)), DefinitionLevelEncoding: format.BitPacked,
				RepetitionLevelEncoding: format.BitPacked,
			}),
		}), body)
	}
	footer := marshal(&format.FileMetaData{
		Schema: []format.SchemaElement{
			{Name: "root", NumChildren: thrift.New[int32](1)},
			{Name: "v", Type: thrift.New(format.Int64), RepetitionType: thrift.New(format.Repeated)},
		},
		RowGroups: []format.RowGroup{{NumRows: rows, Columns: []format.ColumnChunk{{MetaData: format.ColumnMetaData{
			Type: format.Int64, NumValues: count, DataPageOffset: 4, TotalCompressedSize: int64(len(chunk)),
		}}}}},
	})
	return framed(chunk, footer)
}

func TestARowMayRunOverPages(t *testing.T) {
	f, err := decode(t, oldFile(4, []byte{0, 0, 1}, []byte{1, 1}, nil, []byte{1, 0}, []byte{0}, []byte{1}))
	testenv.OK(t, err)
	testenv.Same(t, testenv.Must(f.Values("v")), [][]int{{1}, {2, 3, 4, 5, 6}, {7}, {8, 9}})
}

func TestPagesThatDisagreeWithTheFooter(t *testing.T) {
	for want, data := range map[string][]byte{
		"more rows than the footer counts":  oldFile(1, []byte{0, 0}),
		"fewer rows than the footer counts": oldFile(2, []byte{0, 1}),
		"starts in the middle of a list":    oldFile(1, []byte{1, 0}),
	} {
		_, err := decode(t, data)
		testenv.Fails(t, err, `column "v"`, want)
	}
}
