package graphfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// This file tells what the files at a path are.

// format is in the words of a message.
type format string

const (
	importerCSV   format = "the importer's CSV"
	arguments     format = "the importer's arguments"
	neptuneCSV    format = "Neptune's CSV"
	apocCSV       format = "APOC's CSV"
	apocJSON      format = "APOC's JSON"
	graphML       format = "GraphML"
	importSpec    format = "an import-spec"
	importerModel format = "a Data Importer model"
	// A plain table may also be a part of the importer's CSV that has no header.
	plainTable format = "a table"
	other      format = "something else"
)

// input is the files at a path.
type input struct {
	files storage.FileSystem
	// given is the path, and root is that without the login and the query of a web address.
	given, root string
	members     []member
	// titles counts, for each file that has any, the rows above its header.
	titles map[string]int
	// used has the files that make the graph.
	used     []string
	warnings []string
}

type member struct {
	name string
	format
	// These are set on the formats of CSV.
	delimiter rune
	titles    int
	// unread tells why the file's first bytes could not be read.
	unread error
}

const (
	mostFiles = 100_000
	headBytes = 256 << 10
)

func list(ctx context.Context, files storage.FileSystem, given string) (*input, error) {
	in := &input{given: given, titles: map[string]int{}}
	in.files, in.root = fileio.Locate(files, given)
	folder := strings.TrimRight(in.root, `/\`)
	for _, sign := range []string{"graph.yaml", glob.Incomplete} {
		if found, err := in.files.Open(ctx, folder+"/"+sign); err == nil {
			return nil, errors.Join(errNoGraph, found.Close())
		}
	}
	names, err := in.files.List(ctx, in.root)
	if errors.Is(err, glob.ErrLayout) {
		names, err = in.files.List(ctx, folder+"/**/*")
	}
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, in.root) {
		names = append(names, in.underscored(ctx, folder)...)
	}
	if len(names) > mostFiles {
		return nil, fmt.Errorf("%s has more than the limit of %s: name a smaller folder", in.root,
			value.Count(mostFiles, "file"))
	}
	sortByNumbers(names)
	for _, name := range names {
		head, err := in.head(ctx, name, headBytes)
		if bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && bytes.Contains(head, []byte(`"visualisation"`)) {
			head, err = in.head(ctx, name, document.MaxBytes)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		m := identify(name, head)
		if _, binary := errors.AsType[content.Mistaken](err); binary {
			m.format = plainTable
		} else {
			m.unread = err
		}
		in.members = append(in.members, m)
		in.titles[name] = m.titles
	}
	return in, nil
}

// underscored finds tables such as _User.csv, which a listing takes for the notes that Spark keeps beside its parts.
func (in *input) underscored(ctx context.Context, folder string) []string {
	names, _ := in.files.List(ctx, folder+"/_*.*") // it fails where there is none, or no such folder
	return lists.Keep(names, func(name string) bool {
		return slashed(path.Dir(filepath.ToSlash(name))) == slashed(folder) &&
			file.FormatOf(name) != "" && member{name: name}.holdsData()
	})
}

func (in *input) isFile() bool { return len(in.members) == 1 && in.members[0].name == in.root }

// withText lends a file's text, unpacked, to use.
func (in *input) withText(ctx context.Context, name string, use func(io.Reader) error) error {
	opened, err := in.files.Open(ctx, name)
	if err != nil {
		return err
	}
	text, err := content.OpenDocument(opened)
	if err != nil {
		err = fmt.Errorf("%s: %w", value.Printable(name), err)
	} else {
		err = use(text)
	}
	return errors.Join(err, opened.Close())
}

func (in *input) head(ctx context.Context, name string, size int64) (head []byte, _ error) {
	err := in.withText(ctx, name, func(text io.Reader) (err error) {
		if head, err = io.ReadAll(io.LimitReader(text, size)); err != nil {
			return fmt.Errorf("%s: %w", value.Printable(name), content.Explain(err))
		}
		return nil
	})
	return head, err
}

// whole gives a small document.
func (in *input) whole(ctx context.Context, name string) ([]byte, error) {
	text, err := in.head(ctx, name, document.MaxBytes+1)
	if len(text) > document.MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", value.Printable(name), document.MaxBytes>>20)
	}
	return text, err
}

var (
	graphMLSign  = regexp.MustCompile(`^<(?s:.*?<)?(\w+:)?graphml[\s>/]`)
	entitySign   = regexp.MustCompile(`"type"\s*:\s*"(node|relationship)"`)
	idSign       = regexp.MustCompile(`"id"\s*:\s*"\d+"`)
	wrapperSign  = regexp.MustCompile(`^\s*\{\s*"(nodes|rels)"\s*:\s*[\[{]`)
	sourcesSign  = regexp.MustCompile(`(?m)(^|[{,\s]")sources"?\s*:`)
	targetsSign  = regexp.MustCompile(`(?m)(^|[{,\s]")targets"?\s*:`)
	nodesFlag    = regexp.MustCompile(`(^|[\s"'])--nodes[=:\s]`)
	importerName = regexp.MustCompile(`neo4j-(admin|import)`)
	paperwork    = regexp.MustCompile(
		`(?i)^(readme|licen[cs]e|notice|changelog)(\.(md|txt|rst|adoc|html))?$|^~\$|\.rejects\.parquet$`)
)

func identify(name string, head []byte) member {
	m := member{name: name, format: other}
	head = bytes.TrimSpace(head)
	isJSON := bytes.HasPrefix(head, []byte("{")) || bytes.HasPrefix(head, []byte("["))
	table := file.FormatOf(name)
	switch {
	case graphMLSign.Match(head):
		m.format = graphML
	case isJSON && bytes.Contains(head, []byte(`"graphMappingRepresentation"`)):
		m.format = importerModel
	case isJSON && entitySign.Match(head) && idSign.Match(head),
		wrapperSign.Match(head) && bytes.Contains(head, []byte(`"rels"`)):
		m.format = apocJSON
	case table != file.CSV && sourcesSign.Match(head) && targetsSign.Match(head):
		m.format = importSpec
	case (table == "" || strings.HasSuffix(name, ".txt")) && nodesFlag.Match(head) &&
		(!m.isPaperwork() || importerName.Match(head)):
		m.format = arguments
	case m.isPaperwork():
	case !isJSON && (table == "" || table == file.CSV):
		m.format, m.delimiter, m.titles = findHeader(head)
	}
	if m.format == other && table != "" && !m.isPaperwork() {
		m.format = plainTable
	}
	return m
}

func (m member) isPaperwork() bool { return paperwork.MatchString(base(m.name)) }

// holdsData is false for the endings that notes and settings have too.
func (m member) holdsData() bool {
	return !slices.Contains([]string{".txt", ".json"}, strings.ToLower(path.Ext(m.name)))
}

func base(name string) string { return path.Base(filepath.ToSlash(name)) }

// stem gives a file's name without its folder and its endings.
func stem(name string) string {
	inner, _ := content.Unpacked(base(name))
	return strings.TrimSuffix(inner, path.Ext(inner))
}

// ending gives that of a file, or of what it has packed.
func ending(name string) string {
	inner, _ := content.Unpacked(name)
	return strings.ToLower(path.Ext(inner))
}

var digits = regexp.MustCompile(`\d+`)

// sortByNumbers puts part-2 before part-10, as the importer does.
func sortByNumbers(names []string) {
	padded := map[string]string{}
	for _, name := range names {
		padded[name] = digits.ReplaceAllStringFunc(name, func(n string) string { return fmt.Sprintf("%020s", n) })
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(padded[a], padded[b]) })
}

func (in *input) of(formats ...format) []member {
	return lists.Keep(in.members, func(m member) bool { return slices.Contains(formats, m.format) })
}

func namesOf(members []member) []string {
	return value.MapList(members, func(m member) string { return m.name })
}

// reader gives nil where the files hold no nodes and relationships as such.
func (in *input) reader(ctx context.Context) (reader, error) {
	found := in.of(arguments)
	if scripts := lists.Keep(found, func(m member) bool { return !m.isPaperwork() }); len(scripts) > 0 {
		found = scripts
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s each have %s: name one of them", value.List(namesOf(found)), arguments)
	} else if len(found) == 1 {
		return openArguments(ctx, in, found[0].name)
	}
	for _, m := range in.members {
		if m.unread != nil && (in.isFile() || m.format != other || ending(m.name) == ".graphml") {
			return nil, m.unread
		}
	}
	graphs := in.of(importerCSV, neptuneCSV, apocCSV, apocJSON, graphML)
	if len(graphs) == 0 {
		return nil, nil
	}
	// A data set of several files often comes with a copy or a sample in one.
	if parts := in.of(importerCSV, neptuneCSV); len(parts) > 1 {
		graphs = parts
	}
	first := graphs[0]
	hasParts := first.format == importerCSV || first.format == neptuneCSV
	for _, m := range graphs[1:] {
		if m.format != first.format || !hasParts {
			return nil, fmt.Errorf("%s is %s, and %s is %s: name the files of one graph, as with a glob",
				first.name, first.format, m.name, m.format)
		}
	}
	if first.format == importerCSV {
		return openImporter(ctx, in)
	}
	if tables := lists.Keep(in.of(plainTable), member.holdsData); len(tables) > 0 {
		return nil, fmt.Errorf("%s is %s, but %s has no such header: correct that, "+
			"or name the files of the graph, as with a glob", first.name, first.format, tables[0].name)
	}
	in.used = namesOf(graphs)
	switch first.format {
	case neptuneCSV:
		return openNeptune(ctx, in, graphs)
	case apocCSV:
		return (&apocTable{in: in, member: first}).read, nil
	case apocJSON:
		return (&apocEntities{in: in, name: first.name}).read, nil
	}
	return func(ctx context.Context, s *stage) error { return readGraphML(ctx, in, first.name, s) }, nil
}

// leftOut warns of the files that are no part of the graph.
func (in *input) leftOut() []string {
	used := map[string]bool{}
	for _, name := range in.used {
		used[filepath.Clean(name)] = true
	}
	others := lists.Keep(in.members, func(m member) bool { return !used[filepath.Clean(m.name)] && !m.isPaperwork() })
	if len(others) == 0 {
		return nil
	}
	return []string{"these files are no part of the graph, and are left out: " + value.List(namesOf(others))}
}

func (o Options) refuseTokenProperties() error {
	if o.LabelProperty+o.TypeProperty == "" {
		return nil
	}
	return fmt.Errorf("%s and %s are for files of nodes and relationships: for tables or an export, run plan, "+
		"and add label_column or type_column", diag.LabelProperty, diag.TypeProperty)
}

// mostEntityBytes bounds one node or relationship in JSON, and one value or tag in XML.
const mostEntityBytes = 16 << 20

var errLong = fmt.Errorf("it is longer than the limit of %d MiB", mostEntityBytes>>20)

// bounded lets a decoder take only so much text between two calls of reset. It counts the lines that it has given.
type bounded struct {
	io.Reader
	taken, lines int
}

func (b *bounded) reset() { b.taken = 0 }

func (b *bounded) Read(p []byte) (int, error) {
	if b.taken > mostEntityBytes {
		return 0, errLong
	}
	n, err := b.Reader.Read(p[:min(len(p), 8<<10)])
	b.taken += n
	b.lines += bytes.Count(p[:n], []byte("\n"))
	return n, content.Explain(err)
}
