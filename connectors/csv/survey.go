package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
)

// survey is the first pass: it looks at every cell, and keeps none.
type survey struct {
	*settings
	parts    []*part
	profiles []profile
	warnings []string
	// long and short count the rows with too many cells and too few.
	long, short int
	otherQuotes string
}

// surveyFiles gives what it has learned even if it fails.
func surveyFiles(ctx context.Context, files []string, settings *settings) (*survey, error) {
	s := &survey{settings: settings}
	for _, file := range files {
		if err := s.add(ctx, file); err != nil {
			return s, err
		}
	}
	return s, nil
}

// readNames takes the headings from the first row of HeaderFile.
func (s *settings) readNames(ctx context.Context) error {
	files, name := fileio.Locate(s.Storage, s.HeaderFile)
	file, err := files.Open(ctx, name)
	if err != nil {
		return fmt.Errorf("%s: %w", diag.HeaderFile, err)
	}
	f := &finder{settings: &settings{encoding: s.encoding, delimiter: s.delimiter}, ctx: ctx, file: file, usual: ","}
	f.HeaderLine = 1
	f.Quotes = s.Quotes
	found, err := f.detect(0)
	if err == nil && len(found.rows) > 0 {
		cells := found.rows[0].cells
		s.names = cells[:extent(cells)]
	}
	if err == nil && (s.names == nil || !utf8.ValidString(found.rows[0].text(""))) || errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s needs a first row of column names, in the encoding of the table", diag.HeaderFile)
	}
	return inFile(name, errors.Join(err, file.Close()))
}

// add surveys a file. It passes over one with no text, as Spark leaves those among its parts.
func (s *survey) add(ctx context.Context, name string) error {
	file, err := s.Storage.Open(ctx, name)
	if err != nil {
		return err
	}
	p := &part{name: name, size: file.Size()}
	var rows *rowReader
	p.layout, err = findLayout(ctx, file, name, s.settings)
	if err == nil {
		rows, err = p.openRows(ctx, file, s.settings)
	}
	if err == nil {
		err = s.addHeader(p)
	}
	if err == nil {
		err = s.addRows(p, rows)
		s.short += rows.short.n
		if rows.otherQuotes == backslashQuotes || !p.quotedName && !p.writtenByUs {
			s.otherQuotes = cmp.Or(s.otherQuotes, rows.suggestedQuotes())
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return inFile(name, errors.Join(err, file.Close()))
}

func (s *survey) addHeader(p *part) error {
	s.parts = append(s.parts, p)
	if len(s.parts) > 1 {
		if first := s.parts[0]; !slices.EqualFunc(p.headings, first.headings, heading.sameColumn) {
			return errorAt(p.headerLine, 0,
				"the columns are %s, but those of %s are %s: the files of one table need the same header",
				listHeadings(p.headings), value.Printable(first.name), listHeadings(first.headings))
		}
		return nil
	}
	s.profiles = make([]profile, len(p.headings))
	names := p.columnNames()
	taken := p.takenNames()
	for i, h := range p.headings {
		if !h.named() {
			for names[i] = fmt.Sprintf("column%d", i+1); taken[names[i]]; {
				names[i] += "_"
			}
		}
		c := &s.profiles[i]
		c.name = names[i]
		c.declared, c.cast = s.casts[c.name]
		if !c.cast && h.suffix != "" {
			c.declared, _ = parseSuffix(h.suffix)
		}
	}
	_, err := column.ParseCasts(s.Cast, names)
	return err
}

func listHeadings(all []heading) string { return value.List(value.MapList(all, heading.String)) }

func (s *survey) addRows(p *part, rows *rowReader) error {
	// What "" means is known only at the end of the file.
	empties := make([]bool, len(s.profiles))
	var emptyRows int64
	strays := strayRows{body: rows.lines + 1}
	var recurrences *recurrences
	if p.firstRow == eitherRow {
		recurrences = newRecurrences(p.columnNames())
	}
	var err error
	for ; ; p.rows++ {
		if err = rows.next(); err != nil {
			break
		}
		if rows.surplus != "" {
			s.long++
			continue
		}
		at := place{p.name, rows.line}
		strays.add(p, rows.cells, rows.line)
		for i, c := range rows.cells {
			switch profile := &s.profiles[i]; {
			case c.text == "":
				empties[i] = empties[i] || c.quoted
			case p.numeric && !bareNumber(c):
				return errorAt(at.line, i+1, "%s is no number, unlike the cells above it: if spaces part the columns, "+
					"add %s; if the file has one column, add %s", value.Brief(c.text), diag.Separator.Set(value.Spaces),
					diag.Separator.Set("comma"))
			case c.text == nullWord && !c.quoted && !p.writtenByUs:
				profile.nullWords++
				profile.firstNullWord.note(c.text, at)
			default:
				profile.addCell(c, at)
				recurrences.add(c.text, at)
			}
		}
		if rows.onlyQuotes {
			emptyRows++
		}
	}
	if errors.Is(err, io.EOF) && recurrences.many() {
		return recurrences.doubt(p.headerLine)
	}
	p.quotesAll = p.overquoted && !rows.unquoted
	if p.quotesAll {
		p.rows -= emptyRows
	}
	for i, seen := range empties {
		s.profiles[i].blanks = s.profiles[i].blanks || seen && !p.quotesAll
	}
	s.warnings = append(append(s.warnings, rows.warnings()...), strays.warnings(p, s.settings)...)
	return err
}

// decide settles the columns to read, in order.
func (s *survey) decide(ctx context.Context) ([]*columnReader, error) {
	first := s.parts[0]
	header := place{first.name, first.headerLine}
	e := evidence{forced: s.forced, commas: true, rejects: true, keepInvalid: s.KeepInvalid}
	for _, p := range s.parts {
		e.commas = e.commas && (p.delimiter == "," || p.numeric || len(p.headings) == 1)
		e.rejects = e.rejects && p.rejects
	}
	s.decideNullWord()
	dropped := map[string]bool{}
	for i := range s.profiles {
		p := &s.profiles[i]
		e.proven |= p.proof()
		// A companion would undo a cast. That of a rejects file was made after the same cast.
		dropped[column.Companion(p.name)] = p.cast && !e.rejects
	}
	if err := s.findZeroClashes(ctx, e); err != nil {
		return nil, err
	}
	var columns []*columnReader
	for i := range s.profiles {
		p := &s.profiles[i]
		named := first.headings[i].named()
		// With no header, only a last empty column is no more than a closing delimiter.
		if dropped[p.name] || !named && p.cells == 0 && (!first.headless || i == len(s.profiles)-1) {
			continue
		}
		if first.headings[i].ignored && !p.cast {
			s.warnings = append(s.warnings, fmt.Sprintf("column %q is left out, as Neo4j's importer would: "+
				"to read it, declare its type with %s", p.name, diag.ReadCast))
			continue
		}
		if !named && !first.headless {
			s.warnings = append(s.warnings,
				fmt.Sprintf("%s: column %d has no name, so it is called %q", header, i+1, p.name))
		}
		v, err := p.decide(e)
		if err != nil {
			return nil, err
		}
		s.warnings = append(s.warnings, v.warnings...)
		c := newColumnReader(p.name, i, v)
		s.warnings = append(s.warnings, c.unified.Warnings...)
		columns = append(columns, c)
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("%s: every column is left out: declare the type of one with %s", header, diag.ReadCast)
	}
	return s.withSurplus(columns), nil
}

// withSurplus adds the column for the rows with too many cells, if there are any. A rejects file may have it already.
func (s *survey) withSurplus(columns []*columnReader) []*columnReader {
	if s.long == 0 {
		return columns
	}
	c := newColumnReader(column.RejectCells, -1, columnPlan{as: column.TextType})
	c.surplus = true
	at := slices.IndexFunc(columns, func(other *columnReader) bool { return other.name == c.name })
	if at < 0 {
		return append(columns, c)
	}
	c.at = columns[at].at
	columns[at] = c
	return columns
}
