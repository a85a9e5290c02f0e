package content

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// headBytes is enough to tell every format.
const headBytes = 512

// Workbook is the format of Excel's files.
const Workbook = "xlsx"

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

// Mistaken is the error for a file of another format than it was taken for.
type Mistaken struct{ Wanted, Format string }

func (m Mistaken) Error() string {
	return fmt.Sprintf("it is not %s, but %s: end its name in .%[2]s, or give %s",
		m.Wanted, m.Format, diag.InputFormat.Set(m.Format))
}

// Mislabelled is the error for a file that is not what it was taken for.
func Mislabelled(wanted string, file File) error {
	source, format, err := open(file)
	if err != nil {
		return err
	}
	if format != "" {
		return Mistaken{wanted, format}
	}
	head, _ := source.Peek(16) // open has read it
	return fmt.Errorf("it is not %s, as it starts with %q: if it is text, give %s or jsonl", wanted, head,
		diag.InputFormat.Set("csv"))
}

// Identify names a file's binary format, or none for what may be text. It fails on a kind that is known, and not read.
func Identify(file File) (string, error) {
	source, format, err := open(file)
	if source != nil && err == nil {
		err = refuseBinary(source)
	}
	return format, err
}

// refuseBinary fails where the first bytes are spread as in packed data, and not as in text of an unknown encoding.
func refuseBinary(source *bufio.Reader) error {
	head, _ := source.Peek(headBytes) // open has read it
	controls, high := 0, 0
	for _, b := range head {
		if b >= utf8.RuneSelf {
			high++
		} else if b < ' ' && !strings.ContainsRune("\x00\t\n\r", rune(b)) {
			controls++
		}
	}
	marked := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	if marked || 25*controls <= len(head) || 4*high < len(head) ||
		len(bytes.ToValidUTF8(head, nil)) > len(head)-utf8.UTFMax {
		return nil
	}
	return errors.New("it is neither UTF-8 text nor of a known format, and may be damaged: " +
		"get a new copy, or save it as CSV in UTF-8")
}

// open gives the name of a binary format, or else the unpacked content.
func open(file File) (source *bufio.Reader, format string, err error) {
	const deepest = 2 // a .csv.gz in a zip
	source = Buffered(file)
	for depth := 0; ; depth++ {
		head, err := source.Peek(headBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, "", Explain(err)
		}
		var inner io.Reader
		format := Binary(head)
		packing := packingOf(head)
		switch {
		case depth > 0 && (format != "" || isZip(head) || isCompound(head)), depth == deepest && packing != nil:
			return nil, "", errors.New("it holds a packed file that is not text: unpack it, and name the file inside")
		case format != "":
			return nil, format, nil
		case isCompound(head):
			return nil, "", refuseCompound(file, head)
		case isZip(head):
			inner, format, err = openMember(file)
		case packing != nil:
			inner, err = packing.open(source)
		default:
			return source, "", refuseUnsupported(head)
		}
		if err != nil || format != "" {
			return nil, format, err
		}
		source = bufio.NewReaderSize(inner, 64<<10)
	}
}

const (
	unpackIt = ", which is not read: unpack it, and name the file inside"
	saveIt   = ", which is not read: open it in a spreadsheet program, and save it as .xlsx or .csv"
	exportIt = ", which is not read: export the table as Parquet or CSV"
)

var unsupportedFormats = []struct {
	at           int
	magic, cause string
}{
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive" + unpackIt},
	{0, "Rar!\x1a\x07", "a RAR archive" + unpackIt},
	{0, "\x04\x22\x4d\x18", "packed with LZ4" + unpackIt},
	{0, "\x1f\x9d", "packed with compress" + unpackIt},
	{0, "\x5d\x00\x00", "packed with LZMA" + unpackIt},
	{0, "\xff\x06\x00\x00sNaPpY", "packed with Snappy" + unpackIt},
	{257, "ustar\x00", "a tar archive" + unpackIt},
	{257, "ustar  \x00", "a tar archive" + unpackIt},
	{0, "%PDF-1.", "a PDF document" + exportIt},
	{0, "Obj\x01", "an Avro file" + exportIt},
	{0, "ORC\x00", "an ORC file" + exportIt},
	{0, "SQLite format 3\x00", "a SQLite database: give it to copy, as sqlite:FILE"},
}

var errMarkup = errors.New("it is HTML or XML" + saveIt +
	"; if it is a web page, download the file that it links to; if it is GraphML, give it to copy")

func refuseUnsupported(head []byte) error {
	for _, f := range unsupportedFormats {
		if bytes.HasPrefix(head[min(f.at, len(head)):], []byte(f.magic)) {
			return errors.New("it is " + f.cause)
		}
	}
	// Many programs save these under the name .xls, and servers send them in place of a file.
	text := strings.ToLower(strings.TrimLeft(string(head), "\uFEFF \t\r\n"))
	for _, start := range []string{"<!doctype html", "<html>", "<html ", "<table>", "<table ", "<?xml ", "<graphml"} {
		if strings.HasPrefix(text, start) {
			return errMarkup
		}
	}
	return nil
}

func isCompound(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"))
}

// refuseCompound tells the two kinds of workbook in Office's old container apart, by the names in its directory.
func refuseCompound(file File, head []byte) error {
	var directory []byte
	if len(head) == headBytes {
		sector := int64(binary.LittleEndian.Uint32(head[48:]))
		shift := min(head[30], 12)
		directory, _ = io.ReadAll(io.NewSectionReader(file, (sector+1)<<shift, 4096)) // the last case is true anyway
	}
	names := string(bytes.ReplaceAll(directory, []byte{0}, nil))
	switch {
	case strings.Contains(names, "Encrypt"), strings.Contains(names, "DataSpaces"):
		return errors.New("it is an encrypted workbook: open it with its password, and save a copy that has none")
	case strings.Contains(names, "Workbook"), strings.Contains(names, "Book"):
		return errors.New("it is an Excel 97-2003 workbook (.xls)" + saveIt)
	}
	return errors.New("it is an old Office file, such as .xls, or an encrypted workbook" + saveIt +
		", with no password")
}
