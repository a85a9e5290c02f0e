package content

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// maxWindow bounds a decoder's memory. It takes xz -9 and zstd --long.
const maxWindow = 128 << 20

// packing is a way to compress one stream.
type packing struct {
	// magic is matched against the first bytes, in hexadecimal.
	magic *regexp.Regexp
	// last is what a whole file ends with, where the decoder does not see to that.
	last   string
	reader func(io.Reader) (io.Reader, error)
}

var packings = []packing{
	{magic: regexp.MustCompile(`^1f8b`), reader: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{magic: regexp.MustCompile(`^425a683[1-9]($|3141|1772)`), reader: func(r io.Reader) (io.Reader, error) {
		return bzip2.NewReader(r), nil
	}},
	{magic: regexp.MustCompile(`^fd377a58`), last: "YZ", reader: func(r io.Reader) (io.Reader, error) {
		return xz.ReaderConfig{DictCap: maxWindow}.NewReader(r)
	}},
	{magic: regexp.MustCompile(`^(28b52ffd|5.2a4d18)`), reader: func(r io.Reader) (io.Reader, error) {
		// With no concurrency it starts no goroutine, and need not be closed.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxWindow))
	}},
}

func packingOf(head []byte) *packing {
	start := fmt.Sprintf("%.6x", head)
	for i, p := range packings {
		if p.magic.MatchString(start) {
			return &packings[i]
		}
	}
	return nil
}

func (p *packing) open(packed io.Reader) (io.Reader, error) {
	source := &trackingReader{Reader: packed}
	decoder, err := p.reader(bufio.NewReaderSize(source, 64<<10))
	if err != nil {
		return nil, classifyFailure(err, source.err)
	}
	return readerFunc(func(into []byte) (int, error) {
		n, err := decoder.Read(into)
		if err == io.EOF && !strings.HasSuffix(source.last, p.last) {
			err = io.ErrUnexpectedEOF
		}
		if err == nil || err == io.EOF {
			return n, err
		}
		return n, classifyFailure(err, source.err)
	}), nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

// trackingReader keeps a reader's failure, and its last bytes but for the zeros that may pad a stream.
type trackingReader struct {
	io.Reader
	err  error
	last string
}

func (w *trackingReader) Read(into []byte) (int, error) {
	n, err := w.Reader.Read(into)
	if !errors.Is(err, io.EOF) {
		w.err = err
	}
	if read := bytes.TrimRight(into[:n], "\x00"); len(read) > 0 {
		w.last = w.last[max(len(w.last)-1, 0):] + string(read[max(len(read)-2, 0):])
	}
	return n, err
}

// classifyFailure tells a decoder's failure from that of the storage below it.
func classifyFailure(err, storage error) error {
	switch {
	case storage != nil:
		return storage
	case errors.As(err, new(*lzma.ErrDictSize)),
		errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("unpacking it takes more than the limit of %d MiB of memory: unpack it first", maxWindow>>20)
	case errors.Is(err, io.EOF): // which a caller would take for the end of the table
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// writers has the endings of packed files. One that is only read has none.
var writers = map[string]func(out io.Writer, name string) (io.WriteCloser, error){
	".gz":   func(out io.Writer, _ string) (io.WriteCloser, error) { return gzip.NewWriter(out), nil },
	".xz":   func(out io.Writer, _ string) (io.WriteCloser, error) { return xz.NewWriter(out) },
	".zst":  writeZstd,
	".zstd": writeZstd,
	".zip":  writeZip,
	".bz2":  nil,
}

func writeZstd(out io.Writer, _ string) (io.WriteCloser, error) {
	return zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
}

func writeZip(out io.Writer, name string) (io.WriteCloser, error) {
	archive := zip.NewWriter(out)
	member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
	return struct {
		io.Writer
		io.Closer
	}{member, archive}, err
}

// Unpacked gives a name without the ending that says how it is packed, and that ending in lower case, if it has one.
func Unpacked(name string) (inner, ending string) {
	ending = path.Ext(name)
	if _, packed := writers[strings.ToLower(ending)]; !packed {
		return name, ""
	}
	return strings.TrimSuffix(name, ending), strings.ToLower(ending)
}

var unwritten = []string{".7z", ".rar", ".tar", ".tgz", ".lz4", ".lzma", ".br", ".xls", ".xlsb", ".xlsm", ".ods"}

// CheckName refuses an output whose name promises what it would not be. Only text is packed.
func CheckName(name string, text bool) error {
	inner, ending := Unpacked(name)
	own := strings.ToLower(path.Ext(inner))
	switch {
	case slices.Contains(unwritten, own):
		return fmt.Errorf("%s: %s files are not written: end the name in .xlsx, .parquet, .csv or .csv.gz", name, own)
	case ending != "" && (!text || own == "."+Workbook):
		return fmt.Errorf("%s: only CSV and JSON Lines are packed: take %s off the name", name, ending)
	case ending != "" && writers[ending] == nil:
		return fmt.Errorf("%s: %s files are read, but not written: end the name in .gz, .zst, .xz or .zip",
			name, ending)
	case text && own == "."+Workbook:
		return fmt.Errorf("%s would hold text, and not a workbook: leave out %s, or give another name", name,
			diag.OutputFormat)
	}
	return nil
}

// WriteText gives out what fill writes, packed as the name's ending says.
func WriteText(out io.Writer, name string, fill func(io.Writer) error) error {
	if err := CheckName(name, true); err != nil {
		return err
	}
	inner, ending := Unpacked(name)
	if ending == "" {
		return fill(out)
	}
	packed, err := writers[ending](out, filepath.Base(inner))
	if err != nil {
		return err
	}
	if err := fill(packed); err != nil {
		return err
	}
	return packed.Close()
}
