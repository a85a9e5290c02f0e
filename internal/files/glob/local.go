package glob

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ListLocal gives the files on this machine that a name stands for. It follows symbolic links.
func ListLocal(name string) ([]string, error) {
	root, patterns := localRoot(name)
	info, err := os.Stat(name)
	switch {
	case err == nil && !info.IsDir():
		return []string{name}, nil
	case err != nil && patterns == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
	}
	return List(name, root, patterns, readLocal)
}

// localRoot is Root, but a name that exists is no glob, even if it has a wildcard.
func localRoot(name string) (root string, patterns []string) {
	_, err := os.Stat(name)
	if err == nil {
		return strings.TrimSuffix(filepath.ToSlash(name), "/") + "/", nil
	}
	return Root(filepath.ToSlash(name))
}

func readLocal(name string) (entries []Entry, _ error) {
	found, err := os.ReadDir(name + ".")
	for _, e := range found {
		entry := Entry{Name: e.Name(), Folder: e.IsDir()}
		if e.Type()&fs.ModeSymlink != 0 {
			target, err := os.Stat(name + e.Name())
			entry.Folder = err == nil && target.IsDir()
		}
		entries = append(entries, entry)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return entries, err
}
