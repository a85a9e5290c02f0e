package verify

import (
	"bytes"
	"io"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
)

// folding applies the rows that have one key in their order, as a write does.
type folding struct{ *spill.Sorter }

func (f folding) add(key []byte, mode schema.Mode, e *mapping.Element, extra []byte) error {
	first, then := &entity{e.Tokens, propertiesOf(e, true)}, &entity{properties: propertiesOf(e, false)}
	effects := []byte{byte(resolve.EffectOf(mode, false)), byte(resolve.EffectOf(mode, true))}
	return f.Add(key, slices.Concat(effects, first.encode(), then.encode(), extra))
}

// each gives the entities that are left, with the extras of their rows.
func (f folding) each(fn func(e *entity, extras [][]byte) error) error {
	next, err := f.Sorted()
	var current []byte
	var e *entity
	var extras [][]byte
	for err == nil {
		var key, data []byte
		if key, data, err = next(); err != nil || !bytes.Equal(key, current) {
			if e != nil && (err == nil || err == io.EOF) { //nolint:errorlint // a cut file wraps it
				if err := fn(e, extras); err != nil {
					return err
				}
			}
			if current, e, extras = key, nil, nil; err != nil {
				break
			}
		}
		row := value.Reader(data[2:])
		first, then := decodeEntity(&row), decodeEntity(&row)
		effect := data[0]
		if e != nil {
			effect = data[1]
		}
		switch resolve.Effect(effect) {
		case resolve.Delete:
			e = nil
		case resolve.Create:
			e = first
			fallthrough
		case resolve.Change:
			e.apply(first.tokens, then.properties)
			if len(row) > 0 && (len(extras) == 0 || !bytes.Equal(row, extras[len(extras)-1])) {
				extras = append(extras, row)
			}
		}
	}
	if err != io.EOF { //nolint:errorlint // a cut file wraps it
		return err
	}
	return nil
}
