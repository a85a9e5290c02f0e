package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// footer is what reading needs of format.FileMetaData. That type is ten times
// the size, which tells in a table of many parts, and refuses a key without a value.
type footer struct {
	Schema     []format.SchemaElement     `thrift:"2,required"`
	Rows       int64                      `thrift:"3,required"`
	Groups     []rowGroup                 `thrift:"4,required"`
	Entries    []footerEntry              `thrift:"5,optional"`
	Encryption format.EncryptionAlgorithm `thrift:"8,optional"`
}

type footerEntry struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Chunks []struct {
		File  string `thrift:"1,optional"`
		Chunk chunk  `thrift:"3,optional"`
	} `thrift:"1,required"`
	Rows int64 `thrift:"3,required"`
}

// chunk locates the pages of one leaf in one row group.
type chunk struct {
	Type       format.Type             `thrift:"1,required"`
	Codec      format.CompressionCodec `thrift:"4,required"`
	Entries    int64                   `thrift:"5,required"`
	Size       int64                   `thrift:"7,required"`
	Data       int64                   `thrift:"9,required"`
	Dictionary int64                   `thrift:"11,optional"`
}

const damage = "the file is damaged"

func damaged(format string, args ...any) error {
	return fmt.Errorf(damage+": "+format, args...)
}

var errEncrypted = errors.New("the file is encrypted: decrypt it first, with the program that wrote it")

func readAt(file storage.File, into []byte, offset int64) error {
	n, err := file.ReadAt(into, offset)
	switch {
	case n == len(into):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return errors.New("the file has become shorter since it was opened")
	}
	return err
}

const largestFooter = 512 << 20

// footerBytes finds the footer, or tells what the file is instead of Parquet.
func footerBytes(file storage.File) ([]byte, error) {
	size := file.Size()
	if size == 0 {
		return nil, errors.New("the file is empty, and even a Parquet file without rows is not: write or copy it again")
	}
	tail := make([]byte, min(size, 8))
	if err := readAt(file, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	switch {
	case size >= 12 && string(tail[4:]) == "PARE":
		return nil, errEncrypted
	case size >= 12 && string(tail[4:]) == magic:
		length := int64(binary.LittleEndian.Uint32(tail))
		if length > size-12 {
			return nil, damaged("its footer is longer than the file")
		} else if length > largestFooter {
			return nil, fmt.Errorf("its footer is larger than %d MiB: write it again as several files, "+
				"or with larger row groups", largestFooter>>20)
		}
		data := make([]byte, length)
		return data, readAt(file, data, size-8-length)
	}
	head := make([]byte, min(size, 16))
	if err := readAt(file, head, 0); err != nil {
		return nil, err
	}
	if len(head) >= 4 && string(head[:4]) == magic {
		return nil, errors.New("the file is cut short, or still being written: it has no footer; " +
			"write or copy it again")
	}
	return nil, content.Mislabelled("a Parquet file", file)
}

func parseFooter(data []byte) (*footer, error) {
	f := &footer{}
	if _, err := decodeThrift(data, f); err != nil {
		return nil, damaged("its footer cannot be decoded (%v)", err)
	}
	if f.Encryption.Value != nil {
		return nil, errEncrypted
	}
	var rows int64
	for _, group := range f.Groups {
		rows += group.Rows
		if group.Rows < 0 || rows < 0 {
			return nil, damaged("a row group has %d rows", group.Rows)
		}
		for _, c := range group.Chunks {
			if c.File != "" {
				return nil, fmt.Errorf("it only describes other files, such as %q: name those", c.File)
			}
		}
	}
	// Early versions of parquet-rs left the total at zero.
	if f.Rows != rows && f.Rows != 0 {
		return nil, damaged("its footer counts %d rows, and its row groups %d", f.Rows, rows)
	}
	f.Rows = rows
	return f, nil
}

func (f *footer) lookup(key string) string {
	for _, entry := range f.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return ""
}
