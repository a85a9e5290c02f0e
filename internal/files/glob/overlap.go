package glob

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file keeps an output from destroying an input.

// Holds tells whether to write a file would replace one of those that an input stands for, or add to them.
// The input is a file, a folder or a glob, on this machine or under a scheme.
func Holds(input, output string) bool {
	scheme, inner, remote := strings.Cut(input, "://")
	if remote {
		other, outer, _ := strings.Cut(output, "://")
		root, patterns := Root(inner)
		return strings.EqualFold(scheme, other) && (inner == outer || listAlone(root, patterns, outer) == nil)
	}
	old, err := os.Stat(output)
	if err == nil && Lists(input, old) {
		return true
	}
	root, patterns := localRoot(input)
	root = strings.TrimSuffix(resolved(root), "/") + "/"
	return resolved(input) == resolved(output) || listAlone(root, patterns, resolved(output)) == nil
}

// Lists tells whether a local file is one of those that an input stands for, under any name.
func Lists(input string, file fs.FileInfo) bool {
	names, _ := ListLocal(input) // its reader tells of any fault
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && os.SameFile(info, file)
	})
}

// listAlone lists a tree that has nothing but the file.
func listAlone(root string, patterns []string, file string) error {
	w := walk{name: root, root: root, read: func(folder string) ([]Entry, error) {
		below, within := strings.CutPrefix(file, folder)
		if !within {
			return nil, nil
		}
		name, _, more := strings.Cut(below, "/")
		return []Entry{{Name: name, Folder: more}}, nil
	}}
	_, err := w.list(patterns)
	return err
}

// resolved gives a path from the root, with slashes, and with no link in the part of it that exists.
func resolved(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		path = target
	} else if above := filepath.Dir(strings.TrimSuffix(path, "/")); above != path {
		return strings.TrimSuffix(resolved(above), "/") + "/" + filepath.Base(path)
	}
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd() // without one, no relative name opens
		here, _ = filepath.EvalSymlinks(here)
		path = filepath.Join(here, path)
	}
	return filepath.ToSlash(path)
}
