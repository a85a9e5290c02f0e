package offline

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/connectors/internal/heading"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// This file writes the CSV files. A column has one type, so a part whose properties have several
// gets a file for each choice of them.

// table writes one part.
type table struct {
	*load
	*part
	name string
	// properties are in the order of a header, and kinds holds the types of each.
	properties []string
	kinds      [][]string
	// places holds each column's property and type among those.
	places []place

	fields []field
	cells  []*field
	// choice holds the type of each property in the record last split.
	choice, tokens, line []byte
}

type place struct {
	property int
	kind     byte
	// quoted is set where the text could be taken for something else.
	quoted bool
}

// The importer takes the name of a file for a regular expression, in a character set that depends on its machine.
var unsafe = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// fileNames gives each part a name of its own, with no ending.
func (l *load) fileNames() map[*part]string {
	names := map[*part]string{}
	taken := glob.Names{}
	for _, p := range l.parts() {
		name := "nodes-"
		if p.step.Nodes == nil && !p.ofEnds {
			name = "relationships-"
		}
		name += cmp.Or(strings.Trim(unsafe.ReplaceAllString(p.step.String(), "_"), "_"), p.step.Table)
		names[p] = taken.Take(unsafe.ReplaceAllString(name, "_"))
	}
	return names
}

func (l *load) writeAll(ctx context.Context) error {
	names := l.fileNames()
	var done atomic.Int64
	var total int64
	for _, p := range l.parts() {
		total += p.rows
	}
	return eachPart(ctx, l.parts(), func(ctx context.Context, p *part) error {
		err := l.newTable(p, names[p]).write(ctx)
		l.Progress(graph.Progress{Step: graph.StepWriting, Done: done.Add(p.rows), Total: total})
		return err
	})
}

func (l *load) newTable(p *part, name string) *table {
	all := l.columns.all
	t := &table{load: l, part: p, name: name, places: make([]place, len(all))}
	byNameAndKind := func(a, b int) int {
		return cmp.Or(cmp.Compare(all[a].name, all[b].name), cmp.Compare(all[a].kind, all[b].kind))
	}
	at := -1
	for _, id := range slices.SortedFunc(maps.Keys(p.used), byNameAndKind) {
		c := all[id]
		if c.role != property || c.kind == "" {
			continue
		}
		if at < 0 || t.properties[at] != c.name {
			at++
			t.properties = append(t.properties, c.name)
			t.kinds = append(t.kinds, nil)
		}
		quoted := strings.HasPrefix(c.kind, "string") || strings.HasPrefix(c.kind, "point")
		t.places[id] = place{at, byte(len(t.kinds[at])), quoted}
		t.kinds[at] = append(t.kinds[at], c.kind)
	}
	t.cells = make([]*field, len(t.properties))
	t.choice = make([]byte, len(t.properties))
	return t
}

func (t *table) write(ctx context.Context) error {
	each := func(fn func(*record) error) error {
		return t.each(ctx, t.part, func(r *record) error {
			if t.bad.Has(t.base + r.row) {
				return nil
			}
			t.split(r)
			return fn(r)
		})
	}
	if !slices.ContainsFunc(t.kinds, func(kinds []string) bool { return len(kinds) > 1 }) {
		return t.writeFile(ctx, t.choice, func(out *bufio.Writer) error {
			return each(func(r *record) error {
				_, err := out.Write(t.spell(r))
				t.written++
				return err
			})
		})
	}
	sorter := t.newSorter()
	defer sorter.Close()
	if err := each(func(r *record) error { return sorter.Add(t.choice, t.spell(r)) }); err != nil {
		return err
	}
	next, err := sorter.Sorted()
	if err != nil {
		return err
	}
	choice, line, err := next()
	for err == nil {
		current := choice
		failed := t.writeFile(ctx, current, func(out *bufio.Writer) error {
			for ; err == nil && bytes.Equal(choice, current); choice, line, err = next() {
				_, _ = out.Write(line) // it shows in the flush
				t.written++
			}
			return nil
		})
		err = cmp.Or(failed, err)
	}
	if err == io.EOF { //nolint:errorlint // a cut file wraps it
		return nil
	}
	return err
}

// split puts a record's fields in their cells.
func (t *table) split(r *record) {
	t.fields = r.split(t.fields)
	t.tokens = t.tokens[:0]
	clear(t.cells)
	clear(t.choice)
	for i := range t.fields {
		f := &t.fields[i]
		if c := &t.columns.all[f.column]; c.role == token {
			t.tokens = append(append(t.tokens, c.name...), delimiter)
		} else if c.role == property && c.kind != "" {
			at := t.places[f.column]
			t.cells[at.property] = f
			t.choice[at.property] = at.kind
		}
	}
}

func (t *table) spell(r *record) []byte {
	b := t.line[:0]
	if r.ends[0] == 0 {
		b = append(strconv.AppendInt(b, t.base+r.row, 10), ',')
	} else {
		b = append(strconv.AppendInt(append(strconv.AppendInt(b, r.ends[0], 10), ','), r.ends[1], 10), ',')
	}
	if len(t.tokens) > 0 {
		b = appendQuoted(b, t.tokens[:len(t.tokens)-1])
	}
	for _, f := range t.cells {
		b = append(b, ',')
		if f != nil && t.places[f.column].quoted {
			b = appendQuoted(b, f.text)
		} else if f != nil {
			b = append(b, f.text...)
		}
	}
	b = append(b, '\n')
	t.line = b
	return b
}

func appendQuoted(b, text []byte) []byte {
	b = append(b, '"')
	for at := bytes.IndexByte(text, '"'); at >= 0; at = bytes.IndexByte(text, '"') {
		b = append(append(b, text[:at+1]...), '"')
		text = text[at+1:]
	}
	return append(append(b, text...), '"')
}

func (t *table) writeFile(ctx context.Context, choice []byte, fill func(*bufio.Writer) error) error {
	name, header := t.name, []byte(heading.OfNodes)
	if t.step.Nodes == nil && !t.ofEnds {
		header = []byte(heading.OfRelationships)
	}
	for i, property := range t.properties {
		header = appendQuoted(append(header, ','), []byte(standIn(property)+":"+t.kinds[i][choice[i]]))
	}
	if len(t.files) > 0 { // a dot would match another part's name
		name += fmt.Sprint("@", len(t.files)+1)
	}
	name += ".csv"
	t.files = append(t.files, name)
	t.longest = max(t.longest, len(header))
	return t.folder.write(ctx, name, func(file io.Writer) error {
		out := bufio.NewWriterSize(file, recordChunk)
		_, _ = out.Write(append(header, '\n')) // it shows in the flush
		return cmp.Or(fill(out), out.Flush())
	})
}

// A header takes brackets and braces for its own, and has one line.
var beyondHeader = regexp.MustCompile(`[(){}\r\n]|^\s|\s$`)

// standIn gives the name that a property has until the script has run.
func standIn(property string) string {
	if beyondHeader.MatchString(property) {
		return "_cypherframe_" + content.Sum(property)[:16]
	}
	return property
}
