package parquet_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func framed(body, footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(slices.Concat([]byte("PAR1"), body, footer), uint32(len(footer))),
		"PAR1"...)
}

// claiming gives columns of integers that all have one page, whose header makes those claims.
func claiming(columns int, codec format.CompressionCodec, body []byte, size, rows int32) []byte {
	marshal := func(v any) []byte { return testenv.Must(thrift.Marshal(new(thrift.CompactProtocol), v)) }
	page := append(marshal(&format.PageHeader{
		UncompressedPageSize: size, CompressedPageSize: int32(len(body)),
		DataPageHeader: thrift.New(format.DataPageHeader{NumValues: rows}),
	}), body...)
	footer := format.FileMetaData{
		Schema:    []format.SchemaElement{{Name: "root", NumChildren: thrift.New(int32(columns))}},
		RowGroups: []format.RowGroup{{NumRows: int64(rows)}},
	}
	for i := range columns {
		footer.Schema = append(footer.Schema, format.SchemaElement{
			Name: fmt.Sprint("c", i), Type: thrift.New(format.Int64), RepetitionType: thrift.New(format.Required),
		})
		footer.RowGroups[0].Columns = append(footer.RowGroups[0].Columns,
			format.ColumnChunk{MetaData: format.ColumnMetaData{
				Type: format.Int64, Codec: codec, NumValues: int64(rows), DataPageOffset: 4,
				TotalCompressedSize: int64(len(page)),
			}})
	}
	return framed(page, marshal(&footer))
}

func TestAFilePastALimitIsRefusedBeforeItTakesMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large files")
	}
	var member bytes.Buffer
	zeros := make([]byte, 1<<20)
	zipper := gzip.NewWriter(&member)
	testenv.Must(zipper.Write(zeros))
	testenv.OK(t, zipper.Close())
	packed := testenv.Must(zstd.NewWriter(nil)).EncodeAll(zeros, nil)
	// Columns take memory up to the limit on their sum, which would be too much for a test. An
	// uncompressed page takes only what it has.
	one := make([]byte, 8)
	for want, data := range map[string][]byte{
		"a page unpacks to more than 1 GiB": claiming(1, format.Zstd, packed, 1<<30+1, 1),
		"with smaller pages":                claiming(1, format.Brotli, one, 900e6, 1),
		"unpack to more than 320 MiB":       claiming(5, format.Uncompressed, one, 100<<20, 1),
		"holds fewer values":                claiming(1, format.Uncompressed, one, 8, 1<<30),
		"not valid GZIP":                    claiming(1, format.Gzip, bytes.Repeat(member.Bytes(), 2000), 8, 1),
		"not valid ZSTD":                    claiming(1, format.Zstd, bytes.Repeat(packed, 2000), 8, 1),
		"more than 50,000 columns":          claiming(50_001, format.Uncompressed, one, 8, 1),
		"footer cannot be decoded":          framed(nil, bytes.Repeat([]byte{0xfc}, 30<<20)), // structs within structs
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decode(t, data)
		testenv.Fails(t, err, want)
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 200<<20 {
			t.Errorf("%s: the refusal took %d MiB", want, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

func TestAHugeFooterIsNotRead(t *testing.T) {
	const size = 512<<20 + 1
	name := filepath.Join(t.TempDir(), "sparse.parquet")
	file := testenv.Must(os.Create(name))
	testenv.Must(file.WriteAt(append(binary.LittleEndian.AppendUint32(nil, size), "PAR1"...), 4+size))
	testenv.OK(t, file.Close())
	_, err := collect(t, name, parquet.ReadOptions{})
	testenv.Fails(t, err, "footer is larger than 512 MiB")
}

func TestAFileThatCouldNotBeReadIsNotWritten(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large files")
	}
	t.Parallel()
	name := filepath.Join(t.TempDir(), "t.parquet")
	cell := strings.Repeat("x", 170<<20)
	rows := testenv.Must(frame.FromRows([]string{"a", "b"}, [][]any{{cell, cell}}))
	testenv.Fails(t, parquet.Write(t.Context(), name, rows.Stream(), parquet.WriteOptions{}), "could not be read again")
}

func TestALargeCellIsNotCopied(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large files")
	}
	const size = 40 << 20
	name := filepath.Join(t.TempDir(), "t.parquet")
	cells := [][]any{{"a"}, {strings.Repeat("x", size)}, {nil}, {strings.Repeat("y", size)}, {"b"}}
	rows := testenv.Must(frame.FromRows([]string{"a"}, cells))
	testenv.OK(t, parquet.Write(t.Context(), name, rows.Stream(), parquet.WriteOptions{}))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	back := testenv.Must(collect(t, name, parquet.ReadOptions{}))
	runtime.ReadMemStats(&after)
	testenv.Equal(t, after.TotalAlloc-before.TotalAlloc < 5*size/2, true)
	testenv.Equal(t, slices.Equal(testenv.Must(back.Values("a")), slices.Concat(cells...)), true)
}
