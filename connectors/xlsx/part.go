package xlsx

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

const (
	// maxUnpacked bounds a sheet, the shared texts, and the two together once cells have their texts.
	maxUnpacked = 4 << 30
	// maxHeld bounds what is in memory whole: a row, a text, or a part such as the styles.
	maxHeld = 16 << 20
	// maxRatio is far above that of real sheets, which is 10 to 30. A workbook may take maxHeld beyond it.
	maxRatio = 300
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", content.ErrDamaged, value.Printable(fmt.Sprintf(format, args...)))
}

func pastLimit(what, limit string) error {
	return fmt.Errorf("%s has more than the limit of %s: save the sheet as CSV", what, limit)
}

// part streams the XML of a file in the workbook.
type part struct {
	*xml.Decoder
	book   *book
	name   string
	source io.Reader
	failed error // what went wrong below the XML
	held   int   // the bytes read since the start of the last row or text
	depth  int
	tags   bool
}

func (b *book) open(name string, most uint64) (*part, error) {
	f := b.archive.Find(name)
	switch {
	case f == nil:
		return nil, damaged("the workbook lacks its part %q", name)
	case f.UncompressedSize64 > most:
		return nil, pastLimit(strconv.Quote(name), value.Count(int64(most>>20), "")+" MiB unpacked")
	case !b.opened[f]:
		b.opened[f] = true
		b.room -= int64(f.UncompressedSize64)
	}
	if b.room < 0 {
		return nil, pastLimit("the workbook, unpacked,", fmt.Sprintf("%d times its packed size", maxRatio))
	}
	source, err := b.archive.Open(f)
	if err != nil {
		return nil, err
	}
	p := &part{book: b, name: name, source: transform.NewReader(source, unicode.BOMOverride(encoding.Nop.NewDecoder()))}
	p.Decoder = xml.NewDecoder(bufio.NewReaderSize(p, 64<<10))
	// The format allows only UTF-8 and UTF-16, whose mark has been heeded. Other bytes fail as invalid.
	p.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return p, nil
}

func (p *part) Read(into []byte) (int, error) {
	n, err := p.source.Read(into)
	p.held += n
	switch {
	case p.book.ctx.Err() != nil:
		err = p.book.ctx.Err()
	case p.held > maxHeld:
		err = pastLimit("a row or a text", fmt.Sprintf("%d MiB", maxHeld>>20))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		p.failed = err
	}
	return n, err
}

func (p *part) explain(err error) error {
	if p.failed != nil || err == nil {
		return p.failed
	}
	return damaged("%s: %v", p.name, err)
}

// decode reads a small part whole, and on to its checksum.
func (b *book) decode(name string, into any) error {
	p, err := b.open(name, maxHeld)
	if err != nil {
		return err
	}
	err = p.Decode(into)
	if err == nil {
		_, err = io.Copy(io.Discard, p)
	}
	return p.explain(err)
}

// token gives io.EOF only after the end of the outermost element.
func (p *part) token() (xml.Token, error) {
	token, err := p.RawToken()
	switch token.(type) {
	case xml.StartElement:
		p.depth++
		p.tags = true
	case xml.EndElement:
		p.depth--
	}
	if errors.Is(err, io.EOF) && p.depth == 0 && p.tags && p.failed == nil {
		return nil, io.EOF
	}
	return token, p.explain(err)
}

// eachElement calls visit at the start of each element of a large part.
func (b *book) eachElement(partName string, visit func(p *part, name string, attributes []xml.Attr) error) error {
	p, err := b.open(partName, maxUnpacked)
	for err == nil {
		var token xml.Token
		token, err = p.token()
		if start, ok := token.(xml.StartElement); ok && err == nil {
			if start.Name.Local != "c" {
				p.held = 0
			}
			err = visit(p, start.Name.Local, start.Attr)
		}
	}
	if err == io.EOF { //nolint:errorlint // only a bare one is the end
		return nil
	}
	return err
}

func attribute(attributes []xml.Attr, name string) string {
	for _, a := range attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// eachCell calls use with each element of a name in a part. To stop early, use gives io.EOF.
func (b *book) eachCell(partName, element string, use func(rawCell) error) error {
	return b.eachElement(partName, func(p *part, name string, _ []xml.Attr) error {
		if name != element {
			return nil
		}
		c, err := p.cell(nil)
		if err != nil {
			return err
		}
		return use(c)
	})
}

// rawCell is a cell, or a shared text, as the XML has it.
type rawCell struct {
	kind, style, text string
	formula, stored   bool
}

// cell reads on to the end of the element that has just started. It joins runs of text, and leaves out phonetic ones.
func (p *part) cell(attributes []xml.Attr) (rawCell, error) {
	c := rawCell{kind: attribute(attributes, "t"), style: attribute(attributes, "s")}
	var text []byte
	wanted, phonetic := false, false
	for depth := p.depth; p.depth >= depth; {
		token, err := p.token()
		if err != nil {
			return c, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			phonetic = phonetic || name == "rPh"
			wanted = name == "v" && !c.stored || name == "t" && !phonetic
			if name == "is" { // which some programs write after a <v> with the same text
				text = text[:0]
			}
			c.formula = c.formula || name == "f"
			c.stored = c.stored || wanted
		case xml.EndElement:
			wanted = false
			phonetic = phonetic && token.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				text = append(text, token...)
			}
		}
	}
	c.text = unescape(string(text))
	return c, nil
}

var escaped = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

// unescape restores what XML cannot hold, which a workbook spells as _x000B_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var units []uint16
	at := 0
	for _, match := range escaped.FindAllStringIndex(text, -1) {
		unit, _ := strconv.ParseUint(text[match[0]+2:match[1]-1], 16, 16) // it has four digits
		units = append(append(units, utf16.Encode([]rune(text[at:match[0]]))...), uint16(unit))
		at = match[1]
	}
	return string(utf16.Decode(units)) + text[at:]
}
