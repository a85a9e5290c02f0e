package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// writeParts fills a new folder. Our readers refuse it while it has its marker,
// and a failure removes the parts, because other readers know no such marker.
func (w *writer) writeParts(ctx context.Context, files storage.FileSystem) error {
	root := strings.TrimSuffix(w.name, "/") + "/"
	if err := files.MakeFolder(ctx, w.name); err != nil {
		return err
	}
	if old, err := files.List(ctx, w.name); err == nil {
		return fmt.Errorf("write %s: %s is there already, and would pass for a part: delete it, "+
			"or choose another folder", w.name, old[0])
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	marker := root + glob.Incomplete
	if err := storage.WriteFile(ctx, files, marker, func(io.Writer) error { return nil }); err != nil {
		return err
	}
	var parts []string
	var err error
	for more := true; more && err == nil; {
		name := fmt.Sprintf("%spart-%06d.parquet", root, len(parts))
		err = storage.WriteFile(ctx, files, name, func(out io.Writer) error { return w.write(ctx, out) })
		if err == nil {
			parts = append(parts, name)
			more, err = w.more()
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	for i := 0; i < len(parts) && err != nil; i++ {
		if removing := files.Remove(ctx, parts[i]); removing != nil {
			return errors.Join(err, removing)
		}
	}
	return errors.Join(err, files.Remove(ctx, marker))
}
