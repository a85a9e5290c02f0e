package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/internal/value"
	"github.com/cypherframe/cypherframe/schema"
)

// survey is the first pass: it looks at every cell, and keeps none.
type survey struct {
	*settings
	parts    []*part
	profiles []profile
	warnings []string
}

// add surveys a file. It passes over one with no text, as Spark leaves those among its parts.
func (s *survey) add(ctx context.Context, name string) error {
	file, err := s.Storage.Open(ctx, name)
	if err != nil {
		return err
	}
	p := &part{name: name, size: file.Size()}
	var rows *rowReader
	if p.layout, err = findLayout(ctx, file, name, s.settings); err == nil {
		rows, err = p.openRows(ctx, file, s.settings)
	}
	if err == nil {
		err = s.addHeader(p)
	}
	if err == nil {
		err = s.addRows(p, rows)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return inFile(name, errors.Join(err, file.Close()))
}

func (s *survey) addHeader(p *part) error {
	if s.parts = append(s.parts, p); len(s.parts) > 1 {
		if first := s.parts[0]; !slices.EqualFunc(p.headings, first.headings, heading.sameColumn) {
			return errorAt(p.headerLine, 0, "the columns are %s, but those of %s are %s: the files of one table need the same header",
				listHeadings(p.headings), value.Printable(first.name), listHeadings(first.headings))
		}
		return nil
	}
	s.profiles = make([]profile, len(p.headings))
	names := make([]string, len(p.headings))
	taken := make(map[string]bool, len(names))
	for _, h := range p.headings {
		taken[h.name] = true
	}
	for i, h := range p.headings {
		if names[i] = h.name; !h.named() {
			for names[i] = fmt.Sprintf("column%d", i+1); taken[names[i]]; {
				names[i] += "_"
			}
		}
		c := &s.profiles[i]
		c.name = names[i]
		if c.declared, c.cast = s.casts[c.name]; !c.cast && h.suffix != "" {
			c.declared, _ = parseSuffix(h.suffix)
		}
	}
	_, err := column.ParseCasts(s.Cast, names)
	return err
}

func listHeadings(headings []heading) string {
	texts := make([]string, len(headings))
	for i, h := range headings {
		texts[i] = h.String()
	}
	return value.List(texts)
}

func (s *survey) addRows(p *part, rows *rowReader) error {
	// What "" means is known only at the end of the file.
	empties := make([]bool, len(s.profiles))
	var emptyRows int64
	strays := strayRows{body: rows.lines + 1}
	var err error
	for ; ; p.rows++ {
		if err = rows.next(); err != nil {
			break
		}
		at := place{p.name, rows.line}
		strays.add(p, rows.cells, rows.line)
		for i, c := range rows.cells {
			if c.text != "" {
				s.profiles[i].add(c.text, at)
			} else if c.quoted {
				empties[i] = true
			}
		}
		if rows.onlyQuotes {
			emptyRows++
		}
	}
	if p.quotesAll = p.overquoted && !rows.unquoted; p.quotesAll {
		p.rows -= emptyRows
	}
	for i, seen := range empties {
		s.profiles[i].blanks = s.profiles[i].blanks || seen && !p.quotesAll
	}
	s.warnings = append(append(s.warnings, rows.warnings()...), strays.warnings(p, s.settings)...)
	return err
}

// decide settles the columns to read, in order.
func (s *survey) decide() ([]*columnReader, error) {
	first := s.parts[0]
	header := place{first.name, first.headerLine}
	e := evidence{forced: s.forced, commas: true, rejects: true, keepInvalid: s.KeepInvalid}
	for _, p := range s.parts {
		e.commas = e.commas && (p.delimiter == ',' || len(p.headings) == 1)
		e.rejects = e.rejects && p.rejects
	}
	dropped := map[string]bool{}
	for i := range s.profiles {
		p := &s.profiles[i]
		e.proven |= p.proof()
		// A companion would undo a cast. That of a rejects file was made after the same cast.
		dropped[column.Companion(p.name)] = p.cast && !e.rejects
	}
	var columns []*columnReader
	typed, typedNames := 0, 0
	for i := range s.profiles {
		p := &s.profiles[i]
		named := first.headings[i].named()
		if dropped[p.name] || !named && p.cells == 0 {
			continue
		}
		if !named {
			s.warnings = append(s.warnings, fmt.Sprintf("%s: column %d has no name, so it is called %q", header, i+1, p.name))
		}
		v, err := p.decide(e)
		if err != nil {
			return nil, err
		}
		s.warnings = append(s.warnings, v.warnings...)
		if p.declared.Kind == schema.KindNull && v.census != nil {
			typed++
			if looksTyped(p.name) {
				typedNames++
			}
		}
		c := newColumnReader(p.name, i, v)
		s.warnings = append(s.warnings, c.unified.Warnings...)
		columns = append(columns, c)
	}
	if typed > 0 && typedNames == typed {
		s.warnings = append(s.warnings, fmt.Sprintf("%s is read as the header, though it looks like a row of values: if it is one, add a line of column names above it", header))
	}
	return columns, nil
}
