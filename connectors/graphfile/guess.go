package graphfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file finds the keys of plain tables from the names of their columns, and tests each on every value.

// guess is the layout in the making.
type guess struct {
	graph.Layout
	files file.Files
	// keepInvalid lets a table have rows with too many cells, for the job to reject.
	keepInvalid bool
	candidates  []*candidate
	// suspects are the columns whose values are compared.
	suspects []*suspect
}

// candidate is a table, and what is known of its keys.
type candidate struct {
	*plain
	noun     string
	columns  []string
	suspects []*suspect
	// rows leaves out the bad ones, whose cells are not known.
	rows, bad int64
	// unread tells why nothing is known.
	unread error

	// references are the columns that name a table, but not as its own key would.
	references []*suspect
	// pair stands for the values of its first two references together.
	pair *suspect
	key  *suspect
	// failedID is a column such as id whose values do not make it the key.
	failedID *suspect
	links    []*suspect
	label    string
}

// suspect is a column whose name looks like that of a key, or of a reference to one.
type suspect struct {
	table  *candidate
	name   string
	number int
	// role is the words of its name, less those such as id.
	role []string
	// tails has the noun of the role, and of each of its ends.
	tails           []string
	values, repeats int64
	// found counts its values that each other column has too.
	found map[*suspect]overlap
	// isText is set once a value is a string.
	isText bool
	// oddText is a cell of a column of numbers, such as 7.0, that is another key when it is read as text.
	oddText string
	// numbered is set on a name such as person2_id, which is never that of a table's own key.
	numbered bool
	// parent is set on a foreign key.
	parent *candidate
}

// overlap counts shared values, with their repeats and without.
type overlap struct{ values, distinct int64 }

const mostSuspects = 2000

var errExported = errors.New("the table is one of an export")

// look reads a table's columns.
func (g *guess) look(ctx context.Context, p *plain) error {
	c := &candidate{plain: p, noun: noun(p.title)}
	g.candidates = append(g.candidates, c)
	rows, err := g.files.Read(ctx, p.spec, graph.Piece{})
	if err != nil {
		// A plan can still be made, and edited to settle what the file leaves open.
		c.unread = err
		return context.Cause(ctx)
	}
	c.columns = column.Names(rows.ArrowSchema())
	if lists.Overlap(c.columns, []string{column.ID, column.RelID}) {
		return errors.Join(errExported, rows.Close())
	}
	if found, _ := csvFormat(strings.Join(c.columns, ",")); found != other {
		return errors.Join(fmt.Errorf("%s has the headings of %s, but is no CSV file that starts with them: "+
			"make it one, or map the table in a pipeline file", graph.Location{URL: p.spec.File}, found),
			rows.Close())
	}
	if err := rows.Close(); err != nil {
		return err
	}
	if slices.Contains(c.columns, column.RejectCells) && !g.keepInvalid {
		return g.refuseBadRows(ctx, p)
	}
	c.columns = slices.DeleteFunc(c.columns, column.Reserved)
	return nil
}

// refuseBadRows opens the file strictly, since that error has the line and the cause.
func (g *guess) refuseBadRows(ctx context.Context, p *plain) error {
	rows, err := file.Open(ctx, p.spec.File, file.ReadOptions{
		Storage: g.files.Storage, Sheet: p.spec.Sheet, WorkDir: g.files.WorkDir,
	})
	if err == nil {
		err = errors.Join(fmt.Errorf("table %s has rows that were rejected", p.name), rows.Close())
	}
	return fmt.Errorf("%w; correct it, or set bad rows aside with %s", err, diag.Rejects)
}

// suspect notes the columns to compare. It needs the names of all tables.
func (g *guess) suspect(c *candidate) {
	for _, name := range c.columns {
		role, refers := naming.Role(name)
		s := &suspect{table: c, name: name, role: role, found: map[*suspect]overlap{}}
		joined := len(role) == 1 && strings.HasSuffix(role[0], "id") && !refers // as in customerid
		if joined {
			s.role = []string{strings.TrimSuffix(role[0], "id")}
		}
		// A count such as num_items would be in any table's serial ids.
		if refers || joined || slices.Equal(role, naming.Singular(name)) && len(role) == 1 {
			s.tails = tails(s.role)
		}
		bare, marked := naming.Role(ordinal.ReplaceAllString(name, "$1"))
		if marked && !slices.ContainsFunc(g.candidates, s.names) {
			other := &suspect{tails: tails(bare)}
			if s.numbered = slices.ContainsFunc(g.candidates, other.names); s.numbered {
				s.tails = other.tails
			}
		}
		if len(g.suspects) < mostSuspects && (refers || slices.ContainsFunc(g.candidates, s.names)) {
			g.enlist(s)
			c.suspects = append(c.suspects, s)
		}
	}
	c.references = lists.Keep(c.suspects, func(s *suspect) bool {
		return !s.isOwn() && slices.ContainsFunc(g.candidates, s.names)
	})
	if len(c.references) >= 2 {
		c.pair = &suspect{table: c, found: map[*suspect]overlap{}}
		g.enlist(c.pair)
	}
}

// ordinal finds the number that tells two references to one table apart, as in person2_id and Person.id_2.
var ordinal = regexp.MustCompile(`(?i)\d([ _.-]?id)?$`)

func tails(role []string) (nouns []string) {
	for i := range role {
		nouns = append(nouns, noun(strings.Join(role[i:], " ")))
	}
	return nouns
}

func (g *guess) enlist(s *suspect) {
	s.number = len(g.suspects)
	g.suspects = append(g.suspects, s)
}

// noun spells OrderItems and order_item alike.
func noun(name string) string { return strings.Join(naming.Singular(name), "") }

// names tells that the column's name ends in that of a table, as billing_customer_id does.
func (s *suspect) names(c *candidate) bool { return slices.Contains(s.tails, c.noun) }

// isOwn tells a name such as id, or artist_id in the table artists.
func (s *suspect) isOwn() bool { return len(s.role) == 0 || s.tails[0] == s.table.noun && !s.numbered }

// prove sorts the values of all suspects together, which shows both their repeats and what they share.
func (g *guess) prove(ctx context.Context) error {
	sorter := spill.NewSorter(g.files.WorkDir, sorterBytes)
	defer sorter.Close()
	for _, c := range g.candidates {
		g.suspect(c)
		if len(c.suspects) == 0 {
			continue
		}
		if err := g.gather(ctx, c, sorter); err != nil {
			return fmt.Errorf("read table %s: %w", c.name, err)
		}
	}
	var last []byte
	counts := map[*suspect]int64{}
	settle := func() {
		for s, n := range counts {
			s.repeats += n - 1
			for other := range counts {
				s.found[other] = overlap{s.found[other].values + n, s.found[other].distinct + 1}
			}
		}
		clear(counts)
	}
	err := sorter.Each(func(key, number value.Reader) error {
		if !bytes.Equal(key, last) {
			settle()
			last = key
		}
		counts[g.suspects[number.Count()]]++
		return context.Cause(ctx)
	})
	settle()
	for _, s := range g.suspects {
		meetsText := slices.ContainsFunc(g.suspects, func(other *suspect) bool {
			return other.isText && s.found[other].values > 0
		})
		if err == nil && meetsText && !s.isText && s != s.table.pair {
			err = g.findOddText(ctx, s)
		}
	}
	return err
}

var plainInteger = regexp.MustCompile(`^(0|-?[1-9]\d*)$`)

// findOddText reads numbers as the job does where they are linked with text.
func (g *guess) findOddText(ctx context.Context, s *suspect) error {
	spec := s.table.spec
	spec.Columns = []string{s.name}
	spec.Cast = map[string]string{s.name: "string"}
	rows, err := g.files.Read(ctx, spec, graph.Piece{})
	if err != nil {
		return fmt.Errorf("read table %s: %w", s.table.name, err)
	}
	return rows.Each(func(f *frame.Frame) error {
		cells, err := f.Values(s.name)
		for _, cell := range cells {
			if text, _ := cell.(string); s.oddText == "" && !plainInteger.MatchString(text) {
				s.oddText = text
			}
		}
		return err
	})
}

func (g *guess) gather(ctx context.Context, c *candidate, sorter *spill.Sorter) error {
	spec := c.spec
	spec.Keys = map[string]schema.Kind{}
	for _, s := range c.suspects {
		spec.Keys[s.name] = schema.KindNull // so that a code keeps its zeros
		spec.Columns = append(spec.Columns, s.name)
	}
	rows, err := g.files.Read(ctx, spec, graph.Piece{})
	if err != nil {
		return err
	}
	if rows.ArrowSchema().HasField(column.RejectCells) { // the job rejects those rows
		fits := func(r *frame.Row) bool {
			isBad := r.Map()[column.RejectCells] != nil
			c.bad += int64(side(isBad))
			return !isBad
		}
		if rows, err = rows.FilterFunc(fits); err != nil {
			return err
		}
	}
	add := func(s *suspect, text string) error {
		s.values++
		return sorter.Add([]byte(text), appendCount(nil, s.number))
	}
	return rows.Each(func(f *frame.Frame) error {
		c.rows += int64(f.Len())
		pairs := make([]string, f.Len())
		for _, s := range c.suspects {
			cells, err := f.Values(s.name)
			inPair := c.pair != nil && slices.Contains(c.references[:2], s)
			for row := 0; row < len(cells) && err == nil; row++ {
				if text, ok := keyText(cells[row]); ok {
					s.isText = s.isText || value.KindOf(cells[row]) == schema.KindString
					err = add(s, text)
					if inPair {
						pairs[row] += "\xff" + text
					}
				} else if cells[row] != nil {
					s.values++ // it is in no key
					s.repeats++
				}
			}
			if err != nil {
				return err
			}
		}
		for row := 0; row < len(pairs) && c.pair != nil; row++ {
			if err := add(c.pair, cmp.Or(pairs[row], "\xff")); err != nil {
				return err
			}
		}
		return nil
	})
}

// keyText spells 7, 7.0 and "7" alike, since the job gives a key one type in all its tables.
func keyText(v any) (string, bool) {
	const longest = 4000 // an index holds no more than twice that
	switch v := value.KeyForm(v).(type) {
	case int64:
		return value.Text(v), true
	case string:
		return v, len(v) <= longest
	}
	return "", false
}
