package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/cypherframe/cypherframe/change"
)

// answer reads JSON a value at a time, so that a page of large documents is never in memory whole.
type answer struct {
	address string
	room    io.LimitedReader
	decoder *json.Decoder
}

const mostValueBytes = 256 << 20

var errShape = errors.New("its JSON has another shape")

func newAnswer(address string, body io.Reader) *answer {
	a := &answer{address: address, room: io.LimitedReader{R: body, N: mostValueBytes}}
	a.decoder = json.NewDecoder(&a.room)
	return a
}

// value decodes the next one.
func (a *answer) value(into any) error {
	a.room.N = mostValueBytes
	return a.explain(a.decoder.Decode(into))
}

// each calls read, which must take one value, for every member of an object or a list. In a list the key is empty.
func (a *answer) each(open json.Delim, read func(key string) error) error {
	if token, err := a.decoder.Token(); err != nil {
		return a.explain(err)
	} else if token != open {
		return a.explain(errShape)
	}
	for a.decoder.More() {
		var key string
		if open == '{' {
			token, err := a.decoder.Token()
			key, _ = token.(string)
			if err != nil {
				return a.explain(err)
			}
		}
		if err := read(key); err != nil {
			return err
		}
	}
	_, err := a.decoder.Token()
	return a.explain(err)
}

func (a *answer) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case a.room.N == 0:
		return fmt.Errorf("%s has answered with a value of over %d MiB", a.address, mostValueBytes>>20)
	case errors.Is(err, errShape) || errors.As(err, new(*json.SyntaxError)) ||
		errors.As(err, new(*json.UnmarshalTypeError)):
		return fmt.Errorf("%s has not answered as a search server does: %w", a.address, err)
	}
	return fmt.Errorf("%s is %w: %w", a.address, change.ErrUnavailable, err)
}
