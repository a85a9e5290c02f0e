package graphfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file cuts XML into tags on a core of its own, since that takes longer than all else that is done with them.

const (
	mostDepth  = 100
	batchBytes = 64 << 10
)

// xmlToken is a tag, and the text before it. An end tag, and the end of the file, have no start.
type xmlToken struct {
	text  []byte
	start xml.StartElement
	line  int
}

type xmlBatch struct {
	tokens []xmlToken
	// err follows the last of the tokens, which has its line.
	err error
}

type xmlTokens struct {
	batches chan xmlBatch
	stop    chan struct{}
	batch   xmlBatch
	// line is that of the token or the error that next gave last.
	line int
}

func newXMLTokens(text io.Reader) *xmlTokens {
	x := &xmlTokens{batches: make(chan xmlBatch, 2), stop: make(chan struct{})}
	cutter := &xmlCutter{text: &bounded{Reader: text}}
	cutter.Decoder = xml.NewDecoder(cutter.text)
	cutter.CharsetReader = decodeCharset
	go func() {
		defer close(x.batches)
		for ended := false; !ended; {
			batch := cutter.batch()
			select {
			case x.batches <- batch:
				ended = batch.err != nil
			case <-x.stop:
				ended = true
			}
		}
	}()
	return x
}

// close returns once the text is no longer being read.
func (x *xmlTokens) close() {
	close(x.stop)
	for range x.batches { // it only waits
	}
}

func (x *xmlTokens) next() (xmlToken, error) {
	if len(x.batch.tokens) == 0 {
		x.batch = <-x.batches
	}
	token := x.batch.tokens[0]
	x.line = token.line
	if len(x.batch.tokens) > 1 || x.batch.err == nil {
		x.batch.tokens = x.batch.tokens[1:]
		return token, nil
	}
	if x.batch.err == io.EOF { //nolint:errorlint // only a bare io.EOF is the end
		return token, nil
	}
	return token, x.batch.err
}

func decodeCharset(charset string, in io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(charset), "utf") { // its byte-order mark has seen to that
		return in, nil
	}
	named, err := htmlindex.Get(charset)
	if err != nil {
		return nil, errors.New("it is unknown: save the file as UTF-8")
	}
	return named.NewDecoder().Reader(in), nil
}

// xmlCutter pairs the tags itself, which spares the decoder its work on namespaces.
type xmlCutter struct {
	*xml.Decoder
	text *bounded
	open []xml.Name
}

func (c *xmlCutter) batch() (b xmlBatch) {
	b.tokens = make([]xmlToken, 0, batchBytes/16)
	texts := make([]byte, 0, batchBytes)
	for end := c.InputOffset() + batchBytes; b.err == nil && c.InputOffset() < end; {
		var token xmlToken
		from := len(texts)
		token.start, texts, b.err = c.tag(texts)
		token.text = texts[from:]
		token.line, _ = c.InputPos()
		b.tokens = append(b.tokens, token)
	}
	return b
}

// tag reads to the end of the next tag, and appends the text before it.
func (c *xmlCutter) tag(texts []byte) (start xml.StartElement, _ []byte, _ error) {
	for {
		token, err := c.RawToken()
		switch token := token.(type) {
		case nil:
			return start, texts, c.explain(err)
		case xml.CharData:
			texts = append(texts, token...)
		case xml.Directive:
			return start, texts, errors.New("it has a DOCTYPE, which could pull in other files: " +
				"delete that declaration")
		case xml.StartElement:
			c.text.reset()
			if c.open = append(c.open, token.Name); len(c.open) > mostDepth {
				err = fmt.Errorf("the elements are nested deeper than the limit of %d", mostDepth)
			}
			return token, texts, err
		case xml.EndElement:
			last := len(c.open) - 1
			if last < 0 || c.open[last] != token.Name {
				return start, texts, fmt.Errorf("it is not valid XML: %s ends no open element",
					value.Brief("</"+token.Name.Local+">"))
			}
			c.open = c.open[:last]
			return start, texts, nil
		}
	}
}

func (c *xmlCutter) explain(err error) error {
	bad, isSyntax := errors.AsType[*xml.SyntaxError](err)
	isEnd := err == io.EOF //nolint:errorlint // only a bare io.EOF is the end
	switch {
	case isEnd && len(c.open) > 0, isSyntax && strings.Contains(bad.Msg, "unexpected EOF"):
		return errors.New("the file ends within an element: it is cut short; get a new copy")
	case isSyntax:
		return errors.New("it is not valid XML: " + value.Printable(bad.Msg))
	}
	return err
}
