package jsonl

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

const maxRowBytes, maxDepth = 16 << 20, 50

type entry struct {
	key   string
	value any
}

// scanner gives the objects of a file. encoding/json cannot serve: it replaces
// bytes that are not UTF-8, and keeps one of two equal keys, in silence.
type scanner struct {
	file    storage.File
	source  nonFinite
	decoder *jsontext.Decoder
	// read counts the bytes given to the decoder, and start is where the last row ended.
	read, start int64

	entries []entry
	// huge is the first number that had to become a string.
	huge string
}

var errLong = fmt.Errorf("the row is longer than the limit of %d MiB: give each row an object of its own",
	maxRowBytes>>20)

func newScanner(file storage.File) (_ *scanner, err error) {
	s := &scanner{file: file}
	s.source.source, err = content.OpenText(file, encoding.Nop)
	s.decoder = jsontext.NewDecoder(s)
	return s, err
}

func (s *scanner) Read(p []byte) (int, error) {
	if s.read-s.start > maxRowBytes {
		return 0, errLong
	}
	n, err := s.source.Read(p[:min(len(p), 1<<20)])
	s.read += int64(n)
	return n, content.Explain(err)
}

// next fills entries, or gives io.EOF.
func (s *scanner) next() error {
	for {
		s.start = s.decoder.InputOffset()
		token, err := s.decoder.ReadToken()
		switch kind := token.Kind(); {
		case err != nil:
			return err
		case kind == '{':
			s.entries = s.entries[:0]
			return s.members(func(key string, v any) { s.entries = append(s.entries, entry{key, v}) })
		case kind != ']' && (kind != '[' || s.decoder.StackDepth() > 1):
			return fmt.Errorf(`a row must be an object, such as {"id": 1}, and this starts with %s`,
				value.Brief(token.String()))
		}
	}
}

// members reads the rest of an object.
func (s *scanner) members(each func(key string, v any)) error {
	for {
		token, err := s.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		key := token.String()
		v, err := s.value()
		if err != nil {
			return err
		}
		each(key, v)
	}
}

func (s *scanner) value() (any, error) {
	token, err := s.decoder.ReadToken()
	if err != nil {
		return nil, err
	} else if s.decoder.StackDepth() > maxDepth {
		return nil, fmt.Errorf("the row is nested more than %d deep: flatten it", maxDepth)
	}
	switch token.Kind() {
	case 't', 'f':
		return token.Bool(), nil
	case '"':
		return token.String(), nil
	case '0':
		if f, ok := s.source.standsFor(s.decoder.InputOffset()); ok {
			return f, nil
		}
		v := value.JSONNumber(token.String())
		if invalid, ok := v.(value.Invalid); ok {
			v = invalid.Text
			s.huge = cmp.Or(s.huge, invalid.Text)
		}
		return v, nil
	case '{':
		entries := map[string]any{}
		return entries, s.members(func(key string, v any) { entries[key] = v })
	case '[':
		list := []any{}
		for s.decoder.PeekKind() != ']' {
			item, err := s.value()
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		_, err := s.decoder.ReadToken()
		return list, err
	}
	return nil, nil
}

// explain puts the line before an error, and leaves out the decoder's own idea of the place.
func (s *scanner) explain(err error) error {
	offset := s.decoder.InputOffset()
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = bad.ByteOffset
		err = bad.Err
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			err = errors.New("the file ends within a row: it is cut short; get a new copy")
		case errors.Is(err, jsontext.ErrDuplicateName):
			err = fmt.Errorf("an object has the key %q twice: remove one", bad.JSONPointer.LastToken())
		case strings.Contains(err.Error(), "UTF-8"):
			err = errors.New("the text is not UTF-8, as JSON must be: save it as that")
		case strings.Contains(err.Error(), "'N' at start"):
			err = errors.New("it is not valid JSON, which has no None or NULL: write null")
		default:
			err = fmt.Errorf("it is not valid JSON: %w", err)
		}
	} else if errors.Is(err, errLong) {
		err = errLong
	}
	return fmt.Errorf("line %d: %w", s.lineAt(offset), err)
}

// lineAt reads the file again, so that only an error pays for counting lines.
func (s *scanner) lineAt(offset int64) int {
	line := 1
	text, err := content.OpenText(s.file, encoding.Nop)
	before := bufio.NewReader(io.LimitReader(text, offset))
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		_, err = before.ReadSlice('\n')
		if err == nil {
			line++
		}
	}
	return line
}
