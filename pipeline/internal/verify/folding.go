package verify

import (
	"bytes"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
)

// folding applies the rows that have one key in their order, as a write does.
type folding struct{ *spill.Sorter }

func (f folding) add(key digest, mode schema.Mode, e *mapping.Element, extra []byte) error {
	// The first has what only a new entity gets.
	first, then := &entity{tokens: e.Tokens}, &entity{}
	for _, p := range e.Properties {
		if p.CreateOnly {
			first.set(p.Name, p.Value)
		} else {
			then.set(p.Name, p.Value)
		}
	}
	b := append(make([]byte, 0, 256), byte(resolve.EffectOf(mode, false)), byte(resolve.EffectOf(mode, true)))
	return f.Add(key[:], append(then.appendTo(first.appendTo(b)), extra...))
}

// each gives the entities that are left, with the extras of their rows.
func (f folding) each(fn func(e *entity, extras [][]byte) error) error {
	var current []byte
	var e *entity
	var extras [][]byte
	flush := func() error {
		if e == nil {
			return nil
		}
		return fn(e, extras)
	}
	err := f.Each(func(key, data value.Reader) error {
		if !bytes.Equal(key, current) {
			if err := flush(); err != nil {
				return err
			}
			current = key
			e = nil
			extras = nil
		}
		row := data[2:]
		first := decodeEntity(&row)
		then := decodeEntity(&row)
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
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
