// Package content tells what a file holds, and opens and writes those that hold text.
package content

import (
	"bufio"
	"errors"
	"fmt"
	"io"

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
	return bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), int(min(max(file.Size(), headBytes), 1<<20)))
}

// OpenText gives a file's text as UTF-8. It unpacks what is packed, and lets a byte-order mark override the encoding.
func OpenText(file File, from encoding.Encoding) (io.Reader, error) {
	source, format, err := open(file)
	if err != nil {
		return nil, err
	}
	if format != "" {
		return nil, Mistaken{Wanted: "text", Format: format}
	}
	if from == encoding.Nop {
		if err := refuseBinary(source); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(source, unicode.BOMOverride(from.NewDecoder())), nil
}

// OpenDocument is OpenText for UTF-8 that may also be XML.
func OpenDocument(file File) (io.Reader, error) {
	source, _, err := open(file)
	if !errors.Is(err, errMarkup) {
		return OpenText(file, encoding.Nop)
	}
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop)), nil
}

// ErrDamaged marks a file that does not unpack.
var ErrDamaged = errors.New("the file is cut short or damaged; get a new copy")

// Explain puts a reader's early end in plain words.
func Explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, ErrDamaged) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}
