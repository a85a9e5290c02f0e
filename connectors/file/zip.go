package file

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// zips lists each zip as its chosen files, under names such as data.zip/people.csv.
type zips struct {
	storage.FileSystem
	pattern string
	members map[string]member
}

func inZips(files storage.FileSystem, pattern string) *zips {
	return &zips{FileSystem: files, pattern: pattern, members: map[string]member{}}
}

type member struct {
	name    string // the archive's
	archive *content.Zip
	chosen  *zip.File
}

func (z *zips) List(ctx context.Context, name string) (all []string, _ error) {
	names, err := z.FileSystem.List(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		// To look into every file would cost a request for each. A zip of one table is read under any name.
		if z.pattern == "" && FormatOf(name) != "" && !strings.HasSuffix(strings.ToLower(name), ".zip") {
			all = append(all, name)
			continue
		}
		file, err := z.FileSystem.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		inner, err := z.inside(name, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", value.Printable(name), err)
		}
		all = append(all, inner...)
	}
	return all, nil
}

// inside gives the file's own name, unless it is a plain zip.
func (z *zips) inside(name string, file storage.File) (names []string, _ error) {
	archive, err := content.OpenZip(file)
	if archive == nil {
		return []string{name}, err
	}
	if format, err := archive.Document(); format != "" || err != nil {
		return []string{name}, err
	}
	chosen, err := archive.Members(z.pattern)
	taken := map[string]bool{}
	for _, f := range chosen {
		inner := name + "/" + value.Printable(f.Name)
		if taken[inner] {
			return nil, fmt.Errorf("the zip holds %q twice: pack it again", f.Name)
		}
		taken[inner] = true
		names = append(names, inner)
		z.members[inner] = member{name, archive, f}
	}
	return names, err
}

func (z *zips) Open(ctx context.Context, name string) (storage.File, error) {
	m, inside := z.members[name]
	file, err := z.FileSystem.Open(ctx, cmp.Or(m.name, name))
	if err != nil {
		return nil, err
	}
	if inside {
		return m.archive.Member(m.chosen, file, file), nil
	}
	const smallest = 9 // what is cut before that would pass for text, or for an empty part
	if _, packing := content.Unpacked(name); packing != "" && file.Size() < smallest {
		return nil, errors.Join(fmt.Errorf("%s: %w", value.Printable(name), content.ErrDamaged), file.Close())
	}
	return file, nil
}
