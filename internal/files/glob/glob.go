// Package glob holds the rules by which a folder or a glob makes one table, in any storage.
package glob

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// Incomplete is the name of a file that stands in a folder while its parts are being written.
const Incomplete = "_INCOMPLETE"

// ErrLayout marks a folder that has files, but not as one table.
var ErrLayout = errors.New("the files are not one table")

// Entry is a file or a folder within a folder.
type Entry struct {
	Name   string
	Folder bool
}

// Reader lists a folder, whose name is empty or ends in a slash. One that does not exist has no entries.
type Reader func(folder string) ([]Entry, error)

// hidden tells the files that Spark and Hadoop keep beside a table, and our temporary ones.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.HasSuffix(name, "_$folder$")
}

const wildcards = "*?["

// Root splits a glob, with slashes, into the folder that all its matches share and the patterns below it.
func Root(glob string) (root string, patterns []string) {
	first := strings.IndexAny(glob, wildcards)
	if first < 0 {
		return strings.TrimSuffix(glob, "/") + "/", nil
	}
	root = glob[:strings.LastIndex(glob[:first], "/")+1]
	return root, strings.FieldsFunc(glob[len(root):], func(r rune) bool { return r == '/' })
}

// List gives, in order, the files that the patterns match below root, or without any all its
// files. It goes down into folders named as KEY=VALUE. The pattern ** matches any depth.
// The files of a lake table are an error, which for one Delta Lake table is a *Delta.
func List(name, root string, patterns []string, read Reader) ([]string, error) {
	w := walk{name: name, root: root, read: read, lakes: true}
	files, err := w.list(patterns)
	if table, ok := errors.AsType[*Delta](err); ok {
		table.patterns = patterns
	}
	return files, err
}

func (w *walk) list(patterns []string) ([]string, error) {
	if err := w.visit(w.root, patterns); err != nil {
		return nil, err
	}
	if len(w.files) == 0 {
		return nil, fmt.Errorf("no file matches %s: %w", w.name, fs.ErrNotExist)
	}
	slices.Sort(w.files)
	return slices.Compact(w.files), nil
}

type walk struct {
	name  string
	root  string
	read  Reader
	lakes bool // whether to look out for lake tables
	files []string
}

// maxDepth ends a loop of symbolic links.
const maxDepth = 64

func (w *walk) visit(folder string, patterns []string) error {
	entries, err := w.read(folder)
	if err != nil {
		return err
	}
	// A glob may be after other files that lie in a lake table's folder.
	whole := patterns == nil
	before := len(w.files)
	if w.lakes && whole && len(entries) > 0 {
		err = w.check(folder, entries)
	}
	if err == nil {
		err = w.match(folder, entries, patterns)
	}
	if err == nil && w.lakes && !whole && holdsData(w.files[before:]) {
		err = w.check(folder, entries)
	}
	return err
}

func (w *walk) match(folder string, entries []Entry, patterns []string) error {
	switch {
	case strings.Count(folder, "/") > maxDepth:
		return fmt.Errorf("%s goes more than %d folders deep: look for a link that loops", w.name, maxDepth)
	case len(patterns) == 0 || len(patterns) == 1 && patterns[0] == "**":
		patterns = append(slices.Clip(patterns), "*")
	}
	deep := patterns[0] == "**"
	own := patterns
	if deep {
		own = patterns[1:]
	}
	before := len(w.files)
	for _, e := range entries {
		if hidden(e.Name) && !hidden(own[0]) {
			continue
		}
		matches, err := path.Match(own[0], e.Name)
		if err != nil {
			return fmt.Errorf("open %s: %w", w.name, err)
		}
		switch inner := folder + e.Name; {
		case !e.Folder && matches && len(own) == 1:
			w.files = append(w.files, inner)
		case !e.Folder:
		case matches && len(own) > 1:
			err = w.visit(inner+"/", own[1:])
			if err == nil && deep {
				err = w.visit(inner+"/", patterns)
			}
		case deep:
			err = w.visit(inner+"/", patterns)
		case matches && strings.Contains(e.Name, "="):
			err = w.visit(inner+"/", nil)
		case matches: // To pass over it would drop its rows in silence.
			err = diag.Errorf(ErrLayout, "%s holds the folder %s: name the files with a glob, such as %s**/*%s",
				w.name, inner, folder, extension(entries))
		}
		if err != nil {
			return err
		}
	}
	if slices.Contains(entries, Entry{Name: Incomplete}) &&
		(len(w.files) > before || !slices.ContainsFunc(entries, visible)) {
		return diag.Errorf(ErrLayout, "%s%s shows that the table is still being written, "+
			"or that its writer was killed: wait, or delete the folder and write it again", folder, Incomplete)
	}
	return nil
}

func visible(e Entry) bool { return !hidden(e.Name) }

func extension(entries []Entry) string {
	for _, e := range entries {
		if !e.Folder && !hidden(e.Name) {
			return filepath.Ext(e.Name)
		}
	}
	return ""
}
