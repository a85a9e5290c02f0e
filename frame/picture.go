package frame

import (
	"cmp"
	"errors"

	"github.com/cypherframe/cypherframe/internal/base/draw"
)

// Picture is an SVG document, which a notebook shows.
type Picture string

// SVG gives the document.
func (p Picture) SVG() string { return string(p) }

// String gives the picture as plain text, for a terminal.
func (p Picture) String() string { return cmp.Or(draw.Plain(string(p)), "(no picture)") }

// SimpleRender gives a notebook both forms.
func (p Picture) SimpleRender() map[string]any {
	return map[string]any{"text/plain": p.String(), "image/svg+xml": p.SVG()}
}

// optional gives the options of a picture of f, which a caller may leave out.
func optional[T any](f *Frame, given []T) (opts T, err error) {
	switch {
	case f == nil:
		return opts, errNoFrame
	case len(given) > 1:
		return opts, errors.New("a picture takes one set of options: put all fields in one")
	case len(given) == 1:
		opts = given[0]
	}
	return opts, nil
}
