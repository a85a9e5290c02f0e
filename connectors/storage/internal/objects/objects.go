// Package objects makes a storage.FileSystem of a cloud's store of objects.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// Object is a place in a store.
type Object struct{ Scheme, Bucket, Key string }

func (o Object) String() string { return o.Scheme + "://" + o.Bucket + "/" + o.Key }

func (o Object) isFolder() bool { return o.Key == "" || strings.HasSuffix(o.Key, "/") }

// Service is one cloud's API. Each call makes one attempt. A missing object is fs.ErrNotExist.
type Service interface {
	// Head gives an object's size, and a function that reads ranges of this version and of no other.
	Head(ctx context.Context, o Object) (size int64, fetch Fetch, err error)
	// Page lists at most so many entries whose names follow the key. It gives the token of the next page, or "".
	Page(ctx context.Context, o Object, token string, most int) (entries []glob.Entry, next string, err error)
	// Put stores a whole object.
	Put(ctx context.Context, o Object, data []byte) error
	// Begin starts an object that comes in parts.
	Begin(ctx context.Context, o Object) (Upload, error)
	Delete(ctx context.Context, o Object) error
}

// Fetch fills all of p, which lies within the object.
type Fetch func(ctx context.Context, p []byte, offset int64) error

// Upload is an object in parts. A call that has failed may be repeated.
type Upload interface {
	// Add takes the parts in order. The last one makes the object visible.
	Add(ctx context.Context, data []byte, offset int64, last bool) error
	Discard(ctx context.Context) error
}

var (
	// ErrNoBucket is not fs.ErrNotExist, which would pass for a folder that is yet to be made.
	ErrNoBucket = errors.New("does not exist: check its name, or create it")
	// ErrLogin marks a denial that is not for want of one right.
	ErrLogin = fmt.Errorf("the login was refused: %w", fs.ErrPermission)
)

// Store is a storage.FileSystem.
type Store struct {
	Service Service
	// Scheme starts each name, Form shows a whole one, and Login tells where the keys belong.
	Scheme, Form, Login string
}

// parse takes the key as it is: it is not a URL's path.
func (s Store) parse(name string) (Object, error) {
	scheme, rest, _ := strings.Cut(name, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	switch {
	case strings.Contains(bucket, "@"), strings.Contains(bucket, ":") && strings.Contains(key, "@"),
		address.Signed(name):
		return Object{}, fmt.Errorf("a name of the form %s cannot hold a login: %s", s.Form, s.Login)
	case !strings.EqualFold(scheme, s.Scheme) || bucket == "" || strings.ContainsAny(bucket, "*?[:"):
		return Object{}, fmt.Errorf("%s is not of the form %s", address.Shown(name), s.Form)
	}
	return Object{s.Scheme, bucket, key}, nil
}

func failed(action string, o Object, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: action, Path: o.String(), Err: err}
}

// Open reads an object by ranges. If the object is replaced meanwhile, the next read fails.
func (s Store) Open(ctx context.Context, name string) (storage.File, error) {
	o, err := s.parse(name)
	if err != nil {
		return nil, err
	}
	if o.isFolder() {
		return nil, failed("open", o, fs.ErrNotExist)
	}
	file := &remote.File{Context: ctx}
	err = remote.Try(ctx, 0, func(ctx context.Context) (err error) {
		file.Bytes, file.Fetch, err = s.Service.Head(ctx, o)
		return err
	})
	if err != nil {
		return nil, failed("open", o, err)
	}
	return file, nil
}

// List takes the slashes in keys for folders.
func (s Store) List(ctx context.Context, name string) ([]string, error) {
	if _, err := s.parse(name); err != nil {
		return nil, err
	}
	_, absent := s.Open(ctx, name)
	return List(name, absent, func(folder string) ([]glob.Entry, error) {
		o, _ := s.parse(folder) // it starts as the name does
		return s.entries(ctx, o)
	})
}

// List is storage.FileSystem's, for any store. It takes the error, if any, of looking for an object of that name.
func List(name string, absent error, read glob.Reader) ([]string, error) {
	if absent == nil {
		return []string{name}, nil
	}
	// Without the right to list, a missing object is denied too. The listing then tells why.
	if !errors.Is(absent, fs.ErrNotExist) && !errors.Is(absent, fs.ErrPermission) {
		return nil, absent
	}
	root, patterns := glob.Root(name)
	if patterns != nil { // a folder's own name may have a wildcard
		folder := strings.TrimSuffix(name, "/") + "/"
		if entries, _ := read(folder); len(entries) > 0 {
			root, patterns = folder, nil
		}
	}
	return glob.List(name, root, patterns, read)
}

const pageEntries = 1000

func (s Store) entries(ctx context.Context, o Object) (all []glob.Entry, _ error) {
	for token := ""; ; {
		var page []glob.Entry
		var next string
		err := remote.Try(ctx, 0, func(ctx context.Context) (err error) {
			page, next, err = s.Service.Page(ctx, o, token, pageEntries)
			return err
		})
		if err != nil {
			return nil, failed("list", o, err)
		}
		for _, e := range page {
			e.Name = strings.TrimSuffix(strings.TrimPrefix(e.Name, o.Key), "/")
			if e.Name != "" || e.Folder { // an object of no name marks the folder itself
				all = append(all, e)
			}
		}
		if token = next; token == "" {
			return all, nil
		}
	}
}

// MakeFolder has nothing to make: a folder is there while it has objects.
func (s Store) MakeFolder(_ context.Context, name string) error {
	_, err := s.parse(name)
	return err
}

// Remove deletes an object, if it is there.
func (s Store) Remove(ctx context.Context, name string) error {
	o, err := s.parse(name)
	if err != nil {
		return err
	}
	if o.isFolder() { // the request would be one to delete the bucket
		return nil
	}
	err = remote.Try(ctx, 0, func(ctx context.Context) error { return s.Service.Delete(ctx, o) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return failed("remove", o, err)
}
