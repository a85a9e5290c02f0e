package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/address"
)

// Schemes picks a file system by the scheme in a name, such as "s3" in s3://bucket/key.
// Unless it has an entry for them, paths ("") go to Local, and "http" and "https" to HTTP.
type Schemes map[string]FileSystem

var scheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+)://`)

func schemeOf(name string) string {
	if m := scheme.FindStringSubmatch(name); m != nil {
		return strings.ToLower(m[1])
	}
	return ""
}

func onWeb(name string) bool { return schemeOf(name) == "http" || schemeOf(name) == "https" }

func (s Schemes) pick(name string) (FileSystem, error) {
	switch found := schemeOf(name); {
	case s[found] != nil:
		return s[found], nil
	case found == "":
		return Local{}, nil
	case onWeb(name):
		return HTTP{}, nil
	case found == "s3":
		return nil, errors.New("for an s3:// name, set the option Storage to what s3.New or s3.FromEnv gives")
	default:
		return nil, fmt.Errorf("there is no storage for %s://: use a path, s3:// or https://", found)
	}
}

// Open is as in FileSystem.
func (s Schemes) Open(ctx context.Context, name string) (File, error) {
	files, err := s.pick(name)
	if err != nil {
		return nil, err
	}
	return files.Open(ctx, name)
}

// Create is as in FileSystem.
func (s Schemes) Create(ctx context.Context, name string) (Writer, error) {
	files, err := s.pick(name)
	if err != nil {
		return nil, err
	}
	return files.Create(ctx, name)
}

// List is as in FileSystem.
func (s Schemes) List(ctx context.Context, name string) ([]string, error) {
	files, err := s.pick(name)
	if err != nil {
		return nil, err
	}
	return files.List(ctx, name)
}

// MakeFolder is as in FileSystem.
func (s Schemes) MakeFolder(ctx context.Context, name string) error {
	files, err := s.pick(name)
	if err != nil {
		return err
	}
	return files.MakeFolder(ctx, name)
}

// Remove is as in FileSystem.
func (s Schemes) Remove(ctx context.Context, name string) error {
	files, err := s.pick(name)
	if err != nil {
		return err
	}
	return files.Remove(ctx, name)
}

// Locate is a connector's first step. It gives the file system to use, which for nil is an empty
// Schemes, and the name to use with it. That name is safe to show: a URL's login and query stay behind.
func Locate(files FileSystem, name string) (FileSystem, string) {
	files = cmp.Or[FileSystem](files, Schemes{})
	if shown := address.Public(name, ""); onWeb(name) && shown != name {
		return alias{files, shown, name}, shown
	}
	if misspelled(name) {
		return Local{}, address.Shown(name) // which refuses it
	}
	if all, ok := files.(Schemes); ok && schemeOf(name) != "" && !onWeb(name) && all[schemeOf(name)] == nil {
		return files, address.Shown(name) // there is no storage for it
	}
	return files, name
}

// alias opens one name as another, and likewise the files in a folder of that name.
type alias struct {
	FileSystem
	shown, full string
}

func (a alias) Open(ctx context.Context, name string) (File, error) {
	if name == a.shown {
		name = a.full
	} else if inner, below := strings.CutPrefix(name, strings.TrimSuffix(a.shown, "/")+"/"); below {
		folder, _, _ := strings.Cut(a.full, "?")
		name = strings.TrimSuffix(folder, "/") + "/" + inner + a.full[len(folder):]
	}
	return a.FileSystem.Open(ctx, name)
}
