package graphfile

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/heading"
	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file groups the importer's files where no arguments say how.

var (
	headerWord = regexp.MustCompile(`(?i)[._-]?headers?|^headers?[._-]?`)
	apocName   = regexp.MustCompile(`\.(nodes|relationships)\.`)
)

func openImporter(ctx context.Context, in *input) (reader, error) {
	f := newCSVFiles(in)
	f.skipHeaders = true
	for _, m := range in.of(importerCSV) {
		f.groups = append(f.groups, &group{files: []string{m.name}, delimiter: m.delimiter})
	}
	if err := f.readHeaders(ctx); err != nil {
		return nil, err
	}
	for _, m := range in.of(plainTable) {
		g := f.groupOf(m.name)
		if g == nil && !m.holdsData() {
			continue
		} else if g == nil {
			return nil, fmt.Errorf("%s has no header of the importer's, and its name shows none "+
				"that it belongs to: list the files in a file of the importer's arguments, such as import.args, "+
				"or name those of the graph with a glob", value.Printable(m.name))
		}
		g.files = append(g.files, m.name)
	}
	for _, g := range f.groups {
		in.used = append(in.used, g.files...)
	}
	f.apoc = !slices.ContainsFunc(f.groups, func(g *group) bool { return !g.isAPOCs() })
	f.emptyIsNull = f.apoc
	f.trim = slices.ContainsFunc(f.groups, (*group).isPadded)
	if slices.ContainsFunc(f.groups, (*group).isNeptunes) {
		f.beOpenCypher()
	}
	for _, g := range f.groups {
		if g.relationships && g.count(heading.Type) == 0 && !f.neptune {
			g.tokens = []string{naming.UpperSnake(naming.Words(subject(g.files[0])))}
			f.in.warnings = append(f.in.warnings, fmt.Sprintf("%s has no :TYPE, so its relationships get the type %s: "+
				"to choose another, add a file of the importer's arguments", value.Printable(g.files[0]), g.tokens[0]))
		}
	}
	return f.read, nil
}

// subject gives a file's name without the word that marks a header.
func subject(name string) string {
	return strings.TrimLeft(headerWord.ReplaceAllString(stem(name), ""), "._-")
}

var (
	partNumber = regexp.MustCompile(`(?i)[._-]?(part)?[._-]?\d+$`)
	partEnding = regexp.MustCompile(`^([._ -]*(part|data|chunk|\d))*$|^[._-]?part-\d|^/`)
)

// groupOf finds the header of a part: the one whose name it has, but for a number, or whose name its folder has.
func (f *csvFiles) groupOf(part string) (best *group) {
	longest := -1
	whole := strings.ToLower(strings.TrimSuffix(part, base(part)) + stem(part))
	for _, g := range f.groups {
		header := g.files[0]
		own := subject(header)
		if own == stem(header) { // the first part may have the header
			own = partNumber.ReplaceAllString(own, "")
		}
		marked := own != stem(header)
		name := strings.TrimSuffix(header, base(header)) + own
		rest, follows := strings.CutPrefix(whole, strings.ToLower(name))
		if !marked || !follows || !partEnding.MatchString(rest) {
			continue
		}
		if len(name) > longest {
			best, longest = g, len(name)
		} else if len(name) == longest && !slices.Equal(g.header, best.header) {
			return nil
		}
	}
	return best
}

// isPadded tells a header with a space after every delimiter, which is then layout in the rows too.
func (g *group) isPadded() bool {
	return len(g.header) > 1 && !slices.ContainsFunc(g.header[1:], func(text string) bool {
		return !strings.HasPrefix(text, " ")
	})
}

func (g *group) isAPOCs() bool {
	return apocName.MatchString(base(g.files[0])) &&
		(g.header[0] == ":START_ID" || g.header[len(g.header)-1] == ":LABEL")
}

// isNeptunes tells a header of the openCypher form that the importer would not take.
func (g *group) isNeptunes() bool {
	return slices.ContainsFunc(g.headings, func(h heading.Heading) bool {
		return g.relationships && h.Role == heading.ID || h.Type == "bool" || h.Type == "localdate"
	})
}

// beOpenCypher leaves as text the types that Neptune does not check.
func (f *csvFiles) beOpenCypher() {
	f.beNeptune()
	for _, g := range f.groups {
		for i, h := range g.headings {
			if slices.Contains([]string{"date", "localdate", "localdatetime", "duration", "point"}, h.Type) {
				g.headings[i].Type = "string"
				f.unchecked = append(f.unchecked, h.Name)
			}
		}
	}
}
