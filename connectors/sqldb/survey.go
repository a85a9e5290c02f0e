package sqldb

import (
	"math/bits"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file looks at every value before a table is made, so that no column is too narrow for one.

// survey is what some entities have.
type survey struct {
	rows       int64
	properties map[string]*profile
}

// profile is what one property has.
type profile struct {
	count int64
	// kinds and items have a bit for each kind of value, and of a list's item.
	kinds, items uint32
	// inexact is set if a value does not fit even a column of its own kind.
	inexact bool
	// bytes and characters are the most that a text or some bytes have.
	bytes, characters int
}

func (s *survey) of(property string) *profile {
	if s.properties[property] == nil {
		if s.properties == nil {
			s.properties = map[string]*profile{}
		}
		s.properties[property] = &profile{}
	}
	return s.properties[property]
}

func (s *survey) add(f *form, e *offline.Entity) {
	s.rows++
	for _, property := range e.Properties {
		p := s.of(property.Name)
		own := graphColumn{kind: value.KindOf(property.Value)}
		p.count++
		p.kinds |= 1 << own.kind
		switch v := property.Value.(type) {
		case string:
			p.bytes = max(p.bytes, len(v))
			if len(v) > p.characters {
				p.characters = max(p.characters, utf8.RuneCountInString(v))
			}
		case []byte:
			p.bytes = max(p.bytes, len(v))
			p.characters = max(p.characters, len(v))
		case []any:
			own.list = true
			for _, item := range v {
				own.kind = value.KindOf(item)
				p.items |= 1 << own.kind
			}
		}
		p.inexact = p.inexact || !value.Same(f.fit(&own, property.Value), property.Value)
	}
}

func (s *survey) absorb(other *survey) {
	s.rows += other.rows
	for name, theirs := range other.properties {
		p := s.of(name)
		p.count += theirs.count
		p.kinds |= theirs.kinds
		p.items |= theirs.items
		p.inexact = p.inexact || theirs.inexact
		p.bytes = max(p.bytes, theirs.bytes)
		p.characters = max(p.characters, theirs.characters)
	}
}

// columnType gives the one type for all the values, and tells whether they have several.
func (p *profile) columnType() (kind schema.Kind, list, mixed bool) {
	kinds := p.kinds
	if list = kinds == 1<<schema.KindList; list {
		kinds = p.items
	}
	switch {
	case bits.OnesCount32(kinds) == 1:
		return schema.Kind(bits.TrailingZeros32(kinds)), list, false
	case kinds == 1<<schema.KindInteger|1<<schema.KindFloat:
		return schema.KindFloat, list, true
	}
	return schema.KindString, list, kinds != 0
}
