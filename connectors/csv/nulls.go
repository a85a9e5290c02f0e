package csv

import (
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// Database dumps have two ways to write null. In quotes, or under a header of Write's, both are text.
const (
	nullEscape = `\N`
	// nullWord may as well be text, so it is null only where a column of the table shows that.
	nullWord = "NULL"
)

// provesNullWord tells whether the word stands in a column that is otherwise no text.
func (p *profile) provesNullWord() bool {
	if p.nullWords == 0 {
		return false
	}
	if !p.undeclared() {
		_, valid := parse(nullWord, p.declared, familyOf(p.declared).first())
		return !valid
	}
	return p.cells > 0 && slices.Contains(p.fitsAny[:], p.cells)
}

// decideNullWord decides what the cells that addRows has held back stand for.
func (s *survey) decideNullWord() {
	proven := false
	for i := range s.profiles {
		proven = proven || s.profiles[i].provesNullWord()
	}
	for _, p := range s.parts {
		p.nullWord = proven
	}
	warned := false
	for i := range s.profiles {
		p := &s.profiles[i]
		if proven || p.nullWords == 0 {
			continue
		}
		word := cell{text: nullWord}
		if p.own.n > 0 {
			word.kind = content.TextCell // like the sheet's other text
		}
		for range p.nullWords {
			p.addCell(word, p.firstNullWord.place)
		}
		if !warned {
			warned = true
			s.warnings = append(s.warnings, fmt.Sprintf(
				"column %q holds %s, which stays text: if it stands for no value, add %s",
				p.name, p.firstNullWord, diag.Null.Set(nullWord)))
		}
	}
}
