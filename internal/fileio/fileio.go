// Package fileio holds the steps that all users of a storage.FileSystem share.
package fileio

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/files/filename"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// Locate is a connector's first step. It gives the file system to use, which for nil is an empty
// Schemes, and the name to use with it. That name is safe to show: a URL's login and query stay behind.
func Locate(files storage.FileSystem, name string) (storage.FileSystem, string) {
	files = cmp.Or[storage.FileSystem](files, storage.Schemes{})
	if shown := address.Public(name, ""); filename.OnWeb(name) && shown != name {
		return alias{files, shown, name}, shown
	}
	if filename.IsMistypedURL(name) {
		return storage.Local{}, address.Shown(name) // which refuses it
	}
	if address.Signed(name) {
		return signed{}, address.Public(name, "")
	}
	scheme := filename.Scheme(name)
	if all, ok := files.(storage.Schemes); ok && scheme != "" && !filename.OnWeb(name) && all[scheme] == nil {
		return files, address.Shown(name) // there is no storage for it
	}
	return files, name
}

// alias opens one name as another, and likewise the files in a folder of that name.
type alias struct {
	storage.FileSystem
	shown, full string
}

func (a alias) Open(ctx context.Context, name string) (storage.File, error) {
	if name == a.shown {
		name = a.full
	} else if inner, below := strings.CutPrefix(name, strings.TrimSuffix(a.shown, "/")+"/"); below {
		folder, _, _ := strings.Cut(a.full, "?")
		name = strings.TrimSuffix(folder, "/") + "/" + inner + a.full[len(folder):]
	}
	return a.FileSystem.Open(ctx, name)
}

// ReadFile lends the content of a file to use. It opens one again that is replaced before any of it is read, as
// a checkpoint may be at any time.
func ReadFile(ctx context.Context, files storage.FileSystem, name string, use func(io.Reader) error) error {
	const most = 8 << 20 // each read of a remote file is a request
	var file storage.File
	var in *bufio.Reader
	replaced := func(err error) bool { return errors.Is(err, remote.ErrChanged) }
	err := retry.Do(ctx, 15*time.Second, replaced, func() (err error) {
		if file, err = files.Open(ctx, name); err != nil {
			return err
		}
		in = bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), int(min(file.Size(), most)))
		if _, err = in.Peek(int(min(file.Size(), 1))); err != nil {
			return errors.Join(&fs.PathError{Op: "read", Path: name, Err: err}, file.Close())
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(use(in), file.Close())
}
