package graphfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// apocTable is the one file of apoc.export.csv.all. The columns of nodes come first, and a name may stand again among
// those of relationships.
type apocTable struct {
	in *input
	member
	// bareNulls is set once a missing value is seen to have no quotes, so that "" is the empty string.
	bareNulls bool

	columns []apocColumn
	// start is the place of _start, which _end and _type follow.
	start int
}

type apocColumn struct {
	name string
	// typed is set where the heading has the type of a number or a boolean.
	typed bool
	// filled is set once it has a value, as every column of an export must.
	filled bool
}

func (t *apocTable) read(ctx context.Context, s *stage) error {
	t.columns = nil
	s.lost = func(bool, string) lostTypes { return lostLists | lostPoints | lostTimes | lostNumbers }
	var e entity
	dialect := csv.Dialect{Delimiter: t.delimiter}
	err := t.in.scan(ctx, t.name, t.titles, dialect, "", func(at place, row []csv.Cell) error {
		if t.columns == nil {
			if err := t.parseHeader(cellTexts(row)); err != nil {
				return at.errorf("%w", err)
			}
			return nil
		}
		if err := t.fill(&e, at, row, s); err != nil {
			return err
		}
		return s.add(&e)
	})
	lost := lists.Keep(t.columns, func(c apocColumn) bool { return c.typed && !c.filled })
	if err != nil || len(lost) == 0 {
		return err
	}
	return fmt.Errorf("%s has lost the numbers of %s, as some versions of APOC do with useTypes: export again without "+
		"that option", value.Printable(t.name),
		value.List(value.MapList(lost, func(c apocColumn) string { return c.name })))
}

func (t *apocTable) parseHeader(header []string) error {
	useTypes := header[0] != "_id"
	t.start = -1
	for i, text := range header {
		c := apocColumn{name: text}
		if at := strings.LastIndexByte(text, ':'); useTypes && at >= 0 {
			suffix := text[at+1:]
			c.typed = slices.Contains([]string{"int", "long", "float", "double", "boolean"}, suffix)
			if c.typed || suffix == "id" || suffix == "label" {
				c.name = text[:at]
			}
		}
		t.columns = append(t.columns, c)
		if i > 3 && c.name == "_type" && t.columns[i-1].name == "_end" && t.columns[i-2].name == "_start" {
			t.start = i - 2
		}
	}
	if t.start < 0 {
		return errors.New("APOC's header needs the columns _start, _end and _type, one after the other")
	}
	if useTypes { // it sorts the headings with their types, and the cells without
		byName := func(a, b apocColumn) int {
			return slices.Compare(utf16.Encode([]rune(a.name)), utf16.Encode([]rune(b.name)))
		}
		slices.SortFunc(t.columns[2:t.start], byName)
		slices.SortFunc(t.columns[t.start+3:], byName)
	}
	return nil
}

func (t *apocTable) fill(e *entity, at place, row []csv.Cell, s *stage) error {
	e.start(at, row[0].Text == "")
	if len(row) != len(t.columns) {
		e.fail("the row has %s, and the header %d: the file is cut short, or was exported without quotes",
			value.Count(len(row), "cell"), len(t.columns))
		row = append(row, make([]csv.Cell, max(len(t.columns)-len(row), 0))...)
	}
	first, end := 2, t.start
	if e.relationship {
		first, end = t.start+3, len(t.columns)
		e.ends = [2]ref{{id: row[t.start].Text}, {id: row[t.start+1].Text}}
		e.tokens = append(e.tokens, row[t.start+2].Text)
	} else {
		e.id, e.identified = row[0].Text, true
		e.addLabels(row[1].Text, ":")
	}
	for i := first; i < end; i++ {
		c, cell := t.columns[i], row[i]
		switch {
		case cell.Text != "":
			t.columns[i].filled = true
			e.set(c.name, cell.Text, c.value(cell.Text), nil)
		case !cell.Quoted && !t.bareNulls && e.fault == "":
			t.bareNulls = true
			return errAgain
		case cell.Quoted && t.bareNulls:
			e.set(c.name, "", "", nil)
		case cell.Quoted && !c.typed:
			s.warnings.add(`APOC writes "" for a missing value and for an empty string, so both are read as missing: `+
				"its option differentiateNulls tells them apart", at)
		}
	}
	return nil
}

// value goes by the spelling, since APOC gives a property of mixed types one of them.
func (c apocColumn) value(text string) any {
	if !c.typed {
		return text
	}
	for _, kind := range []schema.Kind{schema.KindInteger, schema.KindFloat} {
		if v, ok := value.Parse(text, kind); ok && (kind == schema.KindFloat || !strings.Contains(text, ".")) {
			return v
		}
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}
