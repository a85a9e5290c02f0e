package graphfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/xlsx"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/filename"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
)

// tables is a folder of plain tables, or the sheets of a workbook. A job reads most of them as the files that they
// are. It asks this source only for those whose rows need numbers, as relations.
type tables struct {
	file.Files
	in          *input
	all         []*plain
	warnings    []string
	keepInvalid bool
}

// plain is one table.
type plain struct {
	name string
	spec graph.Table
	// title is the name as the user gave it.
	title string
}

func openTables(ctx context.Context, in *input, opts Options) (graph.Source, error) {
	t := &tables{Files: file.Files{Storage: opts.Storage, WorkDir: opts.WorkDir}, in: in}
	t.keepInvalid = opts.KeepInvalid
	taken := glob.Names{}
	met := map[[2]string]bool{}
	parts, err := in.tablesOfParts(ctx)
	if err != nil {
		return nil, err
	}
	add := func(title string, spec graph.Table) {
		if place := [2]string{spec.File, spec.Sheet}; !met[place] {
			met[place] = true
			t.all = append(t.all, &plain{name: taken.Take(title), title: title, spec: spec})
		}
	}
	for _, m := range in.of(plainTable) {
		name := m.name
		if in.isFile() {
			name = in.given
		}
		if file.FormatOf(m.name) != file.XLSX {
			set := cmp.Or(parts[m.name], fileSet{name, stem(m.name)})
			add(set.title, graph.Table{File: set.name})
			continue
		}
		shown, hidden, err := xlsx.Sheets(ctx, name, xlsx.ReadOptions{Storage: opts.Storage, WorkDir: opts.WorkDir})
		if err != nil {
			return nil, err
		}
		for _, sheet := range shown {
			title := sheet
			if len(shown) == 1 && (!in.isFile() || usualSheet.MatchString(sheet)) {
				title = stem(m.name)
			}
			add(title, graph.Table{File: name, FileOptions: graph.FileOptions{Sheet: sheet}})
		}
		if len(hidden) > 0 {
			t.warnings = append(t.warnings, fmt.Sprintf("the hidden sheets %s of %s are left out",
				value.List(hidden), value.Printable(m.name)))
		}
	}
	if len(t.all) == 0 {
		return nil, errNoGraph
	}
	t.dropStamp()
	in.used = namesOf(in.of(plainTable))
	t.warnings = append(t.warnings, in.leftOut()...)
	return t, nil
}

var (
	usualSheet = regexp.MustCompile(`^\pL+ ?1$`)
	stamp      = regexp.MustCompile(`([ _.-]\d+)+$`)
)

// dropStamp takes from the titles a date or a number that they all end in, as those of one dump often do.
func (t *tables) dropStamp() {
	own := stamp.FindString(t.all[0].title)
	if len(t.all) == 1 || slices.ContainsFunc(t.all, func(p *plain) bool { return stamp.FindString(p.title) != own }) {
		return
	}
	for _, p := range t.all {
		p.title = strings.TrimSuffix(p.title, own)
	}
}

// Describe is as in graph.Source.
func (t *tables) Describe(ctx context.Context, part graph.Selection) (*graph.Layout, error) {
	g := &guess{files: t.Files, keepInvalid: t.keepInvalid}
	g.Layout = graph.Layout{Tables: map[string]graph.Table{}, Warnings: slices.Clone(t.warnings)}
	for _, p := range t.all {
		if err := g.look(ctx, p); errors.Is(err, errExported) {
			return nil, fmt.Errorf("%s is not an export folder, or is an incomplete one: it has no graph.yaml",
				t.in.root)
		} else if err != nil {
			return nil, err
		}
	}
	if err := g.prove(ctx); err != nil {
		return nil, err
	}
	g.mapAll()
	for name, spec := range g.Tables {
		if filename.OnWeb(spec.File) && t.in.given != t.in.root { // a layout holds no secret
			g.Tables[name] = graph.Table{Relation: name, Cast: spec.Cast}
		}
	}
	var properties []string
	for _, c := range g.candidates {
		properties = append(properties, c.columns...)
		for _, needed := range append(slices.Clone(c.links), c.key) {
			if needed != nil && slices.Contains(part.ExcludeProperties, needed.name) {
				return nil, fmt.Errorf("the column %q identifies or links the rows of table %s, "+
					"so it cannot be excluded",
					needed.name, c.name)
			}
		}
	}
	g.NoteAbsent(part, properties)
	return &g.Layout, g.Narrow(part)
}

func (t *tables) asFile(spec graph.Table) (graph.Table, error) {
	at := slices.IndexFunc(t.all, func(p *plain) bool { return p.name == spec.Relation })
	if at < 0 || spec.Where != "" {
		return spec, fmt.Errorf("a table from %s is a file, or one of the relations %s with no where", t.in.root,
			value.List(value.MapList(t.all, func(p *plain) string { return p.name })))
	}
	spec.Relation = ""
	spec.File, spec.FileOptions = t.all[at].spec.File, t.all[at].spec.FileOptions
	return spec, nil
}

// Pieces is as in graph.Source.
func (t *tables) Pieces(ctx context.Context, spec graph.Table) ([]graph.Piece, error) {
	spec, err := t.asFile(spec)
	if err != nil {
		return nil, err
	}
	pieces, err := t.Files.Pieces(ctx, spec)
	for i := range pieces {
		pieces[i].InPlace, pieces[i].Divisible = false, false
	}
	return pieces, err
}

// Read is as in graph.Source. It adds the number of each row, as <id>.
func (t *tables) Read(ctx context.Context, spec graph.Table, piece graph.Piece) (*frame.Stream, error) {
	prefix := spec.Relation + " "
	spec, err := t.asFile(spec)
	if err != nil {
		return nil, err
	}
	spec.Keys = maps.Clone(spec.Keys)
	delete(spec.Keys, column.ID)
	rows, err := t.Files.Read(ctx, spec, piece)
	if err != nil {
		return nil, err
	}
	p := streaming.Producer(rows)
	p.AsKeys = nil
	id := arrow.Field{Name: column.ID, Type: arrow.BinaryTypes.String}
	p.Schema = arrow.NewSchema(append(p.Schema.Fields(), id), nil)
	next, count := p.Next, 0
	p.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		ids := column.Values(func(row int) any { return fmt.Sprint(prefix, count+row+1) }, int(record.NumRows()))
		count += len(ids)
		numbers := column.Build(schema.Type{Kind: schema.KindString}, ids)
		return array.NewRecord(p.Schema, append(slices.Clone(record.Columns()), numbers), record.NumRows()), nil
	}
	return frame.NewStream(p)
}
