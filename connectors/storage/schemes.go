package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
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

func route[T any](ctx context.Context, s Schemes, name string, do func(FileSystem, context.Context, string) (T, error)) (none T, _ error) {
	switch found := schemeOf(name); {
	case s[found] != nil:
		return do(s[found], ctx, name)
	case found == "":
		return do(Local{}, ctx, name)
	case onWeb(name):
		return do(HTTP{}, ctx, name)
	case found == "s3":
		return none, errors.New("for an s3:// name, set the option Storage to what s3.New or s3.FromEnv gives")
	default:
		return none, fmt.Errorf("there is no storage for %s://: use a path, s3:// or https://", found)
	}
}

// Open is as in FileSystem.
func (s Schemes) Open(ctx context.Context, name string) (File, error) {
	return route(ctx, s, name, FileSystem.Open)
}

// Create is as in FileSystem.
func (s Schemes) Create(ctx context.Context, name string) (Writer, error) {
	return route(ctx, s, name, FileSystem.Create)
}

// List is as in FileSystem.
func (s Schemes) List(ctx context.Context, name string) ([]string, error) {
	return route(ctx, s, name, FileSystem.List)
}

// MakeFolder is as in FileSystem.
func (s Schemes) MakeFolder(ctx context.Context, name string) error {
	_, err := route(ctx, s, name, func(files FileSystem, ctx context.Context, name string) (any, error) {
		return nil, files.MakeFolder(ctx, name)
	})
	return err
}

// Remove is as in FileSystem.
func (s Schemes) Remove(ctx context.Context, name string) error {
	_, err := route(ctx, s, name, func(files FileSystem, ctx context.Context, name string) (any, error) {
		return nil, files.Remove(ctx, name)
	})
	return err
}

// Locate is a connector's first step. It gives the file system to use, which for nil is an empty
// Schemes, and the name to use with it. That name is safe to show: a URL's login and query stay behind.
func Locate(files FileSystem, name string) (FileSystem, string) {
	files = cmp.Or[FileSystem](files, Schemes{})
	if shown := public(name); shown != name {
		return alias{files, shown, name}, shown
	}
	return files, name
}

func public(name string) string {
	if !onWeb(name) {
		return name
	}
	address, err := url.Parse(name)
	if err != nil { // no part is known to be safe
		return schemeOf(name) + "://…"
	}
	address.User, address.RawQuery, address.ForceQuery, address.Fragment = nil, "", false, ""
	return address.String()
}

// alias opens one name as another.
type alias struct {
	FileSystem
	shown, full string
}

func (a alias) Open(ctx context.Context, name string) (File, error) {
	if name == a.shown {
		name = a.full
	}
	return a.FileSystem.Open(ctx, name)
}
