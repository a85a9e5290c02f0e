// Package content tells what a file holds, and opens and writes those that hold text.
package content

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is what storage opens.
type File interface {
	io.ReaderAt
	Size() int64
}

// Buffered reads a file from its start, in pieces that suit remote storage.
func Buffered(file File) *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), int(min(file.Size(), 1<<20)))
}

// Binary names the format that starts with these bytes: "parquet", "arrow", or else none.
func Binary(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("PAR1\x15")):
		return "parquet"
	case bytes.HasPrefix(head, []byte("ARROW1\x00")), bytes.HasPrefix(head, []byte("\xff\xff\xff\xff")):
		return "arrow"
	}
	return ""
}

// Mislabelled is the error for a file that starts with these bytes, and is not what it was taken for.
func Mislabelled(wanted string, head []byte) error {
	if format := Binary(head); format != "" {
		return fmt.Errorf("it is not %s, but %s: end its name in .%[2]s, or give --input-format %[2]s", wanted, format)
	}
	return fmt.Errorf("it is not %s, as it starts with %q: give it the extension of its format", wanted, head[:min(len(head), 16)])
}

// OpenText gives a file's text as UTF-8. It unpacks gzip, and lets a byte-order mark override the encoding.
func OpenText(file File, from encoding.Encoding) (io.Reader, error) {
	raw := Buffered(file)
	var source io.Reader = raw
	head, err := raw.Peek(8)
	if Binary(head) != "" {
		return nil, Mislabelled("text", head)
	} else if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		source, err = gzip.NewReader(raw)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, Explain(err)
	}
	return transform.NewReader(source, unicode.BOMOverride(from.NewDecoder())), nil
}

// Explain puts the errors of such a reader in plain words.
func Explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) {
		return fmt.Errorf("the file is cut short or damaged; get a new copy: %w", err)
	}
	return err
}

// WriteText gives out what fill writes, compressed if the name ends in .gz.
func WriteText(out io.Writer, name string, fill func(io.Writer) error) error {
	if !strings.HasSuffix(strings.ToLower(name), ".gz") {
		return fill(out)
	}
	packed := gzip.NewWriter(out)
	if err := fill(packed); err != nil {
		return err
	}
	return packed.Close()
}
