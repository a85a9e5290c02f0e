package storage

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/files/filename"
)

// Schemes picks a file system by the scheme in a name, such as "s3" in s3://bucket/key.
// Unless it has an entry for them, paths ("") go to Local, and "http" and "https" to HTTP.
type Schemes map[string]FileSystem

// packages names the one that has each cloud's storage.
var packages = map[string]string{"s3": "s3", "gs": "gcs", "az": "azure"}

func (s Schemes) pick(name string) (FileSystem, error) {
	switch found := filename.Scheme(name); {
	case s[found] != nil:
		return s[found], nil
	case found == "":
		return Local{}, nil
	case filename.OnWeb(name):
		return HTTP{}, nil
	case packages[found] != "":
		return nil, fmt.Errorf("for %s://, set the option Storage to what %s.New or %[2]s.FromEnv gives",
			found, packages[found])
	default:
		return nil, fmt.Errorf("there is no storage for %s://: use a path, s3://, gs://, az:// or https://", found)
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
