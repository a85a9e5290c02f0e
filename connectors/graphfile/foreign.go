package graphfile

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// foreign is the mapping of another importer. Its tables name their own files, so it has no rows to give.
type foreign struct {
	in *input
	member
}

func openMapping(in *input, found []member) (graph.Source, error) {
	if len(found) > 1 {
		return nil, fmt.Errorf("%s are each a mapping: name one of them", value.List(namesOf(found)))
	}
	return &foreign{in, found[0]}, nil
}

// Close has nothing to free.
func (*foreign) Close() error { return nil }

var errNoRows = errors.New("another importer's mapping has no rows: give the table a file, or a from of its own")

// Pieces is as in graph.Source.
func (*foreign) Pieces(context.Context, graph.Table) ([]graph.Piece, error) { return nil, errNoRows }

// Read is as in graph.Source.
func (*foreign) Read(context.Context, graph.Table, graph.Piece) (*frame.Stream, error) {
	return nil, errNoRows
}

// translation is a layout in the making.
type translation struct {
	graph.Layout
	ctx    context.Context
	finder *finder
}

// Describe is as in graph.Source.
func (f *foreign) Describe(ctx context.Context, part graph.Selection) (*graph.Layout, error) {
	text, err := f.in.whole(ctx, f.name)
	if err != nil {
		return nil, err
	}
	var mapping interface{ translate(*translation) error } = &specFile{}
	if f.format == importerModel {
		mapping = &modelFile{}
	}
	t := &translation{
		Layout: graph.Layout{Tables: map[string]graph.Table{}}, ctx: ctx,
		finder: &finder{in: f.in, folder: strings.TrimSuffix(f.name, base(f.name)), style: "none"},
	}
	if err = yaml.Unmarshal(text, mapping); err == nil { // JSON is YAML too
		err = mapping.translate(t)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as %s: %s", value.Printable(f.name), f.format,
			value.Printable(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")))
	}
	t.Warnings = lists.AddNew(t.Warnings, f.in.warnings...)
	return &t.Layout, t.Narrow(part)
}

// leaveOut names what the layout lacks, which only a plan then takes.
func (t *translation) leaveOut(format string, args ...any) {
	text := "not carried over: " + fmt.Sprintf(format, args...)
	t.Draft = true
	t.Warnings = append(t.Warnings, text)
	t.Notes = append(t.Notes, text)
}

// file finds one beside the mapping.
func (t *translation) file(name string) string {
	found, err := t.finder.find(t.ctx, name)
	if err != nil {
		shown := graph.Location{URL: name}.String()
		t.leaveOut("the file %s, which is not beside the mapping: correct its name", shown)
		return shown
	}
	return found[0]
}

// cast declares a column's type. The empty one leaves it open.
func (t *translation) cast(table, name, declared string) {
	spec := t.Tables[table]
	switch known := spec.Cast[name]; {
	case declared == "" || known == declared:
	case known != "":
		t.leaveOut("the type %s for column %q of table %s, which is also %s: make a second table of it",
			declared, name, table, known)
	default:
		if spec.Cast == nil {
			spec.Cast = map[string]string{}
		}
		spec.Cast[name] = declared
		t.Tables[table] = spec
	}
}

// keyed takes the properties of a key out of those that a mapping stores.
func keyed(properties map[string]string, names []string) (key schema.Key, _ error) {
	for _, name := range names {
		if properties[name] == "" {
			return nil, fmt.Errorf("the key property %q has no column", name)
		}
		key = append(key, schema.KeyPart{Property: name, Column: properties[name]})
		delete(properties, name)
	}
	return key, nil
}
