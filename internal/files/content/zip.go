package content

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// Zip is an open archive, for one goroutine.
type Zip struct {
	files  []*zip.File
	source *window
}

// OpenZip gives nil for a file that is no zip.
func OpenZip(file File) (*Zip, error) {
	head, err := io.ReadAll(io.NewSectionReader(file, 0, min(file.Size(), 4)))
	if err != nil || !isZip(head) {
		return nil, err
	}
	source := &window{file: file, size: file.Size()}
	archive, err := zip.NewReader(io.NewSectionReader(source, 0, source.size), source.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name becomes a path
		return nil, classifyFailure(err, source.err)
	}
	const bzip2Method = 12
	archive.RegisterDecompressor(bzip2Method, func(r io.Reader) io.ReadCloser {
		return io.NopCloser(bzip2.NewReader(r))
	})
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxMemory(maxWindow)))
	for _, f := range archive.File {
		f.Name = strings.ReplaceAll(f.Name, `\`, "/")
	}
	source.bytes = nil // many archives may wait for their turn
	return &Zip{archive.File, source}, nil
}

// Find gives the file of a name in any letter case, or nil.
func (z *Zip) Find(name string) *zip.File {
	for _, f := range z.files {
		if strings.EqualFold(f.Name, name) {
			return f
		}
	}
	return nil
}

// Open reads a file of the archive. Its size and checksum are checked by its end.
func (z *Zip) Open(f *zip.File) (io.Reader, error) {
	if f.Flags&1 != 0 {
		return nil, errors.New("the zip is encrypted: unpack it with its password, and name the file inside")
	}
	member, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("the zip is packed by method %d%s", f.Method, unpackIt)
	} else if err != nil {
		return nil, classifyFailure(err, z.source.err)
	}
	return readerFunc(func(into []byte) (int, error) {
		n, err := member.Read(into)
		if err == nil || err == io.EOF {
			return n, err
		}
		return n, classifyFailure(err, z.source.err)
	}), nil
}

// Document gives Workbook for a workbook, and nothing for a plain archive. It fails on other documents.
func (z *Zip) Document() (string, error) {
	switch {
	case z.Find("xl/workbook.bin") != nil:
		return "", errors.New("it is a binary workbook (.xlsb)" + saveIt)
	case z.Find("mimetype") != nil && z.Find("content.xml") != nil:
		return "", errors.New("it is an OpenDocument file (.ods)" + saveIt)
	case z.Find("Index/Document.iwa") != nil:
		return "", errors.New("it is a Numbers or Pages document" + saveIt)
	case z.Find("word/document.xml") != nil, z.Find("ppt/presentation.xml") != nil:
		return "", errors.New("it is a Word or PowerPoint document: copy its table to a workbook")
	case z.Find("[Content_Types].xml") != nil, z.Find("xl/workbook.xml") != nil:
		return Workbook, nil
	}
	return "", nil
}

var (
	// systemFiles are what systems leave in an archive.
	systemFiles = regexp.MustCompile(`(?i)(^|/)(__MACOSX/|\.[^./]|(_SUCCESS|Thumbs\.db|desktop\.ini)$|$)`)
	// docFiles come with a data set, and are read only if they are named.
	docFiles = regexp.MustCompile(`(?i)(^|/)(readme|licen[cs]e|copying)(\.txt)?$|\.(md|pdf|html?|docx?|png|jpe?g)$`)
)

// Members gives the files that a name or a glob stands for, with or without their folders. An empty
// one is the only table.
func (z *Zip) Members(pattern string) ([]*zip.File, error) {
	var tables, exact, matches []*zip.File
	for _, f := range z.files {
		if f.Name == pattern {
			exact = append(exact, f)
		}
		if systemFiles.MatchString(f.Name) {
			continue
		}
		if !docFiles.MatchString(f.Name) {
			tables = append(tables, f)
		}
		whole, _ := path.Match(pattern, f.Name) // a bad pattern matches nothing
		base, _ := path.Match(pattern, path.Base(f.Name))
		if whole || base {
			matches = append(matches, f)
		}
	}
	switch {
	case len(exact) == 1:
		return exact, nil
	case len(matches) == 1, len(matches) > 1 && strings.ContainsAny(pattern, "*?["):
		slices.SortStableFunc(matches, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
		return matches, nil
	case len(matches) > 1:
		return nil, fmt.Errorf("the zip holds %s: give %s the whole name of one", listFiles(matches), diag.Member)
	case len(tables) == 0:
		return nil, errors.New("the zip holds no table")
	case pattern != "":
		return nil, fmt.Errorf("%s is %q, but the zip holds %s", diag.Member, pattern, listFiles(tables))
	case len(tables) > 1:
		return nil, fmt.Errorf("the zip holds %s: name one with %s, or the parts of one table with a glob, "+
			"as in %s", listFiles(tables), diag.Member, diag.Member.Set("*.csv"))
	}
	return tables, nil
}

func listFiles(files []*zip.File) string {
	return value.List(value.MapList(files, func(f *zip.File) string { return f.Name }))
}

// Member is a zip of which one file has been chosen. OpenText reads that one.
type Member struct {
	File
	archive *Zip
	chosen  *zip.File
	closer  io.Closer
}

// Member chooses a file, in the archive's file that has been opened anew. Close it before the next is chosen.
func (z *Zip) Member(chosen *zip.File, file File, closer io.Closer) Member {
	z.source.file = file
	return Member{file, z, chosen, closer}
}

// Close closes the archive's file.
func (m Member) Close() error {
	m.archive.source.bytes = nil
	return m.closer.Close()
}

// openMember gives the format of a document, or else the content of the archive's table.
func openMember(file File) (text io.Reader, format string, err error) {
	if m, ok := file.(Member); ok {
		text, err = m.archive.Open(m.chosen)
		return text, "", err
	}
	archive, err := OpenZip(file)
	if archive == nil {
		return nil, "", cmp.Or(err, ErrDamaged)
	}
	format, err = archive.Document()
	if format != "" || err != nil {
		return nil, format, err
	}
	members, err := archive.Members("")
	if err != nil {
		return nil, "", err
	}
	text, err = archive.Open(members[0])
	return text, "", err
}

// window serves small reads from large ones, since each read of a remote file is a request.
// A section around it keeps them within its size.
type window struct {
	file  File
	size  int64
	start int64
	bytes []byte
	err   error
}

func (w *window) ReadAt(into []byte, at int64) (int, error) {
	if at < w.start || at+int64(len(into)) > w.start+int64(len(w.bytes)) {
		size := int(min(int64(max(len(into), 1<<20)), w.size-at))
		w.start = at
		w.bytes = slices.Grow(w.bytes[:0], size)[:size]
		if n, err := w.file.ReadAt(w.bytes, at); n < size {
			w.bytes = nil
			w.err = Explain(io.ErrUnexpectedEOF)
			if !errors.Is(err, io.EOF) {
				w.err = err
			}
			return 0, w.err
		}
	}
	return copy(into, w.bytes[at-w.start:]), nil
}
