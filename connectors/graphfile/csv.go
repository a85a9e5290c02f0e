package graphfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/internal/heading"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file reads the CSV that has roles and types in its headings: the importer's, APOC's in many files,
// and Neptune's two forms.

var (
	importerSign = regexp.MustCompile(`(?i):(ID|LABEL|START_ID|END_ID)(\([^)]*\)|\{[^}]*\})*["']? *([,\t|;@]|$)`)
	// prefixedName finds a header whose only colon is in a name such as osm:id.
	prefixedName = regexp.MustCompile(`^[^:]*\w:(id|label)[^:(]*$`)
	gremlinSign  = regexp.MustCompile(`(?i)(^|\W)~id["']? *([^\w"' ]|$)`)
	apocSign     = regexp.MustCompile(`^"?_id(:id)?"?(\W)"?_labels\b`)
	enclosed     = regexp.MustCompile(`\{[^}]*\}|"[^"]*"`)
	// separatorLine is what Excel may put first.
	separatorLine = regexp.MustCompile(`(?i)^sep=.$`)
)

// usualDelimiters are those that are looked for. A file of arguments may name any other.
const usualDelimiters = ",\t|;@"

// findHeader looks for one with roles. It may stand below some titles, which have fewer cells.
func findHeader(head []byte) (_ format, delimiter rune, titles int) {
	const mostTitles = 10
	var above []string
	for text := range bytes.FieldsFuncSeq(head, func(r rune) bool { return r == '\r' || r == '\n' }) {
		line := string(text)
		if strings.Trim(line, usualDelimiters+" ") == "" || separatorLine.MatchString(line) {
			continue
		}
		found, delimiter := csvFormat(line)
		asWide := func(title string) bool { return width(title, delimiter) >= width(line, delimiter) }
		if found != other && !slices.ContainsFunc(above, asWide) {
			return found, delimiter, len(above)
		}
		if above = append(above, line); len(above) > mostTitles || strings.Count(line, `"`)%2 == 1 {
			break
		}
	}
	return other, 0, 0
}

// width counts the cells of a line, without the empty ones that a spreadsheet adds at its end.
func width(line string, delimiter rune) int {
	bare := enclosed.ReplaceAllString(line, "x")
	return 1 + strings.Count(strings.TrimRight(bare, string(delimiter)+" "), string(delimiter))
}

// csvFormat tells whose header a line is.
func csvFormat(line string) (format, rune) {
	if found := apocSign.FindStringSubmatch(line); found != nil {
		return apocCSV, []rune(found[2])[0]
	}
	bare := enclosed.ReplaceAllString(line, "")
	delimiter := slices.MaxFunc([]rune(usualDelimiters), func(a, b rune) int {
		return strings.Count(bare, string(a)) - strings.Count(bare, string(b))
	})
	switch {
	case gremlinSign.MatchString(line):
		return neptuneCSV, delimiter
	case importerSign.MatchString(line) && !prefixedName.MatchString(line):
		return importerCSV, delimiter
	}
	return other, 0
}

// scan gives the rows of a file that hold something, but for its titles.
func (in *input) scan(
	ctx context.Context, name string, titles int, d csv.Dialect, encoding string, each func(place, []csv.Cell) error,
) error {
	if titles > 0 {
		in.warnings = lists.AddNew(in.warnings, fmt.Sprintf("the text above the header of %s is skipped as a title",
			value.Printable(name)))
	}
	return csv.Scan(ctx, name, d, csv.ReadOptions{Storage: in.files, Encoding: encoding},
		func(line int, row []csv.Cell) error {
			if !slices.ContainsFunc(row, isFilled) || line == 1 && len(row) < 3 && isSeparatorLine(row) {
				return nil
			}
			if titles > 0 {
				titles--
				return nil
			}
			return each(place{name, line}, row)
		})
}

func isFilled(c csv.Cell) bool { return c.Quoted || strings.TrimSpace(c.Text) != "" }

func hasLineBreak(c csv.Cell) bool { return c.Quoted && strings.Contains(c.Text, "\n") }

func isSeparatorLine(row []csv.Cell) bool {
	return separatorLine.MatchString(row[0].Text) || len(row) == 2 && strings.EqualFold(row[0].Text, "sep=")
}

// group is files that are read as one, whose first row is the header.
type group struct {
	files         []string
	delimiter     rune
	relationships bool
	// tokens are the labels that all its nodes have, or the type of a relationship that names none.
	tokens   []string
	header   []string
	headings []heading.Heading
}

func (g *group) count(role heading.Role) (n int) {
	for _, h := range g.headings {
		if h.Role == role {
			n++
		}
	}
	return n
}

// repeatsHeader also knows the plain names that a part may have in its place.
func (g *group) repeatsHeader(row []csv.Cell) bool {
	named := 0
	for i, h := range g.headings[:min(len(row), len(g.headings))] {
		if h.Name != "" && h.Name == row[i].Text {
			named++
		} else if h.Name != "" {
			return slices.Equal(cellTexts(row), g.header)
		}
	}
	return named > 1 || slices.Equal(cellTexts(row), g.header)
}

// csvFiles is a whole data set.
type csvFiles struct {
	in     *input
	groups []*group
	settings
	// idTypes has the type of each space that has its own.
	idTypes map[string]string
	// idSeparator joins the parts of an id.
	idSeparator string
	// unchecked names the properties whose declared type says nothing of their text.
	unchecked []string
}

// settings are the importer's options, and those that make the other dialects.
type settings struct {
	csv.Dialect
	encoding, arrayDelimiter, vectorDelimiter, idType string

	emptyIsNull, trim, keepWidths                           bool
	extraColumns, skipHeaders, skipDuplicates, skipDangling bool
	// oneLine is set where no cell may have a line break.
	oneLine bool
	// neptune keeps the ids, and adds up the rows of one. Gremlin is its form with ~id.
	neptune, gremlin, apoc bool
}

func newCSVFiles(in *input) *csvFiles {
	return &csvFiles{
		in: in, idTypes: map[string]string{}, settings: settings{arrayDelimiter: ";", vectorDelimiter: ";"},
	}
}

func (f *csvFiles) scan(ctx context.Context, g *group, name string, each func(place, []csv.Cell) error) error {
	d := f.Dialect
	d.Delimiter = cmp.Or(d.Delimiter, g.delimiter)
	titles := 0
	if name == g.files[0] { // in a later part, what looks like a header is a row
		titles = f.in.titles[name]
	}
	return f.in.scan(ctx, name, titles, d, f.encoding, each)
}

func cellTexts(row []csv.Cell) []string {
	return value.MapList(row, func(c csv.Cell) string { return c.Text })
}

// readHeaders checks every header, before any row.
func (f *csvFiles) readHeaders(ctx context.Context) error {
	for _, g := range f.groups {
		err := f.scan(ctx, g, g.files[0], func(at place, row []csv.Cell) error {
			if err := f.parseHeader(g, row); err != nil {
				return at.errorf("%w", err)
			}
			return io.EOF
		})
		if !errors.Is(err, io.EOF) {
			return cmp.Or(err, fmt.Errorf("%s is empty: it needs a header", value.Printable(g.files[0])))
		}
		if g.count(heading.Start) > 1 || g.count(heading.End) > 1 {
			f.idSeparator = "\x1f"
		}
	}
	return nil
}

func (f *csvFiles) parseHeader(g *group, row []csv.Cell) error {
	parse := heading.Parse
	if f.gremlin {
		parse = heading.ParseGremlin
	}
	g.header = cellTexts(row)
	stored := map[string]bool{}
	for _, text := range g.header {
		h, err := parse(text)
		if err != nil {
			return err
		}
		if h.Name != "" && (h.Role == heading.Property || h.Role == heading.ID) {
			if stored[h.Name] {
				return fmt.Errorf("two columns hold the property %q: rename one, or end it in :IGNORE", h.Name)
			}
			stored[h.Name] = true
		}
		g.headings = append(g.headings, h)
	}
	starts, ends := g.count(heading.Start), g.count(heading.End)
	if (starts > 0) != (ends > 0) || g.relationships && starts == 0 {
		return errors.New("relationships need a column for each end: :START_ID and :END_ID, or ~from and ~to; " +
			"check the delimiter too")
	}
	g.relationships = starts > 0
	for _, h := range g.headings {
		if h.Role == heading.ID && g.count(heading.ID) == 1 && h.Options["id-type"] != "" {
			f.idTypes[h.Space] = strings.ToLower(h.Options["id-type"])
		}
	}
	return nil
}

func (f *csvFiles) read(ctx context.Context, s *stage) error {
	s.skipDangling = f.skipDangling
	switch {
	case f.neptune:
		s.repeats = repeatsAddUp
		s.lost = func(_ bool, name string) lostTypes {
			if slices.Contains(f.unchecked, name) {
				return lostTimes
			}
			return 0
		}
	case f.apoc:
		s.lost = func(bool, string) lostTypes { return lostLists }
	case f.skipDuplicates:
		s.repeats = repeatsAreSkipped
	}
	for _, g := range f.groups {
		f.noteIDProperty(g, s)
		var e entity
		pastHeader := false
		for _, name := range g.files {
			atTop := true
			err := f.scan(ctx, g, name, func(at place, row []csv.Cell) error {
				isHeader := !pastHeader || atTop && f.skipHeaders && g.repeatsHeader(row)
				pastHeader, atTop = true, false
				if isHeader {
					return nil
				}
				e.start(at, g.relationships)
				f.fill(&e, g, row, s)
				return s.add(&e)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *csvFiles) noteIDProperty(g *group, s *stage) {
	for _, h := range g.headings {
		if h.Role != heading.ID || g.relationships {
			continue
		}
		known, met := s.idProperties[h.Space]
		if met && known != h.Name || g.count(heading.ID) > 1 {
			h.Name = ""
		}
		s.idProperties[h.Space] = h.Name
	}
}

// text is false for a cell that holds nothing.
func (f *csvFiles) text(c csv.Cell) (string, bool) {
	if f.trim && !c.Quoted {
		c.Text = strings.TrimSpace(c.Text)
	}
	return c.Text, c.Text != "" || c.Quoted && !f.emptyIsNull
}

func (f *csvFiles) fill(e *entity, g *group, row []csv.Cell, s *stage) {
	if extra := row[min(len(row), len(g.headings)):]; !f.extraColumns && slices.ContainsFunc(extra, isFilled) {
		e.fail("the row has %s, and the header %d: put a cell that holds the delimiter in quotes",
			value.Count(len(row), "cell"), len(g.headings))
	}
	if len(row) < len(g.headings) && f.neptune {
		e.fail("the row has only %s of %d: the file may be cut short", value.Count(len(row), "cell"), len(g.headings))
	} else if len(row) < len(g.headings) {
		s.warnings.add("some rows have fewer cells than their header, as in a file that is cut short", e.at)
	}
	if f.oneLine && slices.ContainsFunc(row, hasLineBreak) {
		e.fail("a cell has a line break: look for a stray quote, or add multiline-fields=true to the arguments")
	}
	var hasEnd [2]bool
	for i := range min(len(row), len(g.headings)) {
		h := &g.headings[i]
		text, filled := f.text(row[i])
		if !filled {
			continue
		}
		switch h.Role {
		case heading.Property:
			v, err := f.value(h, text, e.at, s)
			if e.set(h.Name, text, v, err); v != nil && h.Single {
				e.properties[len(e.properties)-1].single = true
			}
		case heading.ID:
			f.addID(e, h, text)
		case heading.Start:
			f.extend(e, &e.ends[0], &hasEnd[0], h, text)
		case heading.End:
			f.extend(e, &e.ends[1], &hasEnd[1], h, text)
		case heading.Label, heading.Type:
			f.addTokens(e, h, text)
		}
	}
	if !e.relationship && !f.neptune || len(e.tokens) == 0 {
		e.tokens = append(e.tokens, g.tokens...)
	}
	if e.relationship && hasEnd != [2]bool{true, true} {
		e.fail("an end of the relationship has no id")
	}
	if f.neptune && e.identified && (e.relationship || s.idProperties[e.space] == "") {
		s.keepID(e, e.id, strings.HasPrefix(e.id, ownID))
	} else if f.neptune && !e.identified && !e.relationship {
		e.fail("the node has no id")
	}
}

func (f *csvFiles) addTokens(e *entity, h *heading.Heading, text string) {
	switch {
	case e.relationship && text != "" && (h.Role == heading.Type || f.gremlin):
		e.tokens = append(e.tokens, text)
	case !e.relationship && h.Role == heading.Label:
		for _, label := range f.items(text, f.arrayDelimiter) {
			if label != "" {
				e.tokens = append(e.tokens, label)
			}
		}
	}
}

func (f *csvFiles) addID(e *entity, h *heading.Heading, text string) {
	f.extend(e, &e.ref, &e.identified, h, text)
	if h.Name == "" {
		return
	}
	kind := cmp.Or(strings.ToLower(h.Options["id-type"]), f.idType, "string")
	v, err := f.scalar(&heading.Heading{Type: kind}, text)
	e.set(h.Name, text, v, err)
}

// extend adds a cell to an id, which may have several.
func (f *csvFiles) extend(e *entity, r *ref, begun *bool, h *heading.Heading, text string) {
	if *begun {
		r.id += f.idSeparator + text
		return
	}
	*begun = true
	*r = ref{h.Space, text}
	if kind := cmp.Or(f.idTypes[h.Space], f.idType); kind == "" || kind == "string" {
		return
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		e.fail("the id %s is not an integer, as its id-type says", value.Brief(text))
		return
	}
	r.id = strconv.FormatInt(n, 10)
}

func openNeptune(ctx context.Context, in *input, members []member) (reader, error) {
	f := newCSVFiles(in)
	f.gremlin = true
	for _, m := range members {
		f.groups = append(f.groups, &group{files: []string{m.name}, delimiter: m.delimiter})
	}
	err := f.readHeaders(ctx)
	f.beNeptune()
	return f.read, err
}

func (f *csvFiles) beNeptune() {
	f.neptune = true
	f.trim = true
	for _, g := range f.groups {
		g.tokens = []string{"vertex"}
		if g.relationships {
			g.tokens = []string{"edge"}
		}
	}
}
