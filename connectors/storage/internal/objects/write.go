package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// PartBytes is the size of each part but the last.
const PartBytes = 16 << 20

// Create starts an upload. Until Commit there is no object, and an older one stays as it is.
func (s Store) Create(ctx context.Context, name string) (storage.Writer, error) {
	o, err := s.parse(name)
	if err != nil {
		return nil, err
	}
	if o.isFolder() {
		return nil, fmt.Errorf("create %s: add the name of a file", name)
	}
	// This finds a wrong login or bucket before any work. A writer need not have the right to list.
	err = remote.Try(ctx, 0, func(ctx context.Context) error {
		_, _, err := s.Service.Page(ctx, o, "", 1)
		return err
	})
	if err != nil && (!errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrLogin)) {
		return nil, failed("create", o, err)
	}
	w := &writer{service: s.Service, object: o}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w, nil
}

// writer fills one part while the one before it is sent.
type writer struct {
	service Service
	object  Object
	ctx     context.Context
	cancel  context.CancelFunc

	filling, spare []byte
	// offset counts the bytes before filling.
	offset int64
	closed bool

	// sending guards the rest.
	sending sync.WaitGroup
	upload  Upload
	err     error
}

var errAborted = errors.New("the upload was abandoned")

func (w *writer) Write(p []byte) (written int, _ error) {
	if w.closed {
		return 0, failed("write", w.object, cmp.Or(w.err, fs.ErrClosed))
	}
	for written < len(p) {
		// A full part waits for one more byte, so that the last is never empty.
		if len(w.filling) == PartBytes {
			if w.sending.Wait(); w.err != nil {
				return written, w.Commit()
			}
			part, offset := w.filling, w.offset
			w.sending.Go(func() { w.err = w.send(part, offset, false) })
			w.filling, w.spare = w.spare[:0], part
			w.offset += PartBytes
		}
		n := min(len(p)-written, PartBytes-len(w.filling))
		w.filling = append(w.filling, p[written:written+n]...)
		written += n
	}
	return written, nil
}

func (w *writer) send(part []byte, offset int64, last bool) error {
	return remote.Try(w.ctx, len(part), func(ctx context.Context) (err error) {
		if last && offset == 0 {
			return w.service.Put(ctx, w.object, part)
		}
		if w.upload == nil {
			if w.upload, err = w.service.Begin(ctx, w.object); err != nil {
				return err
			}
		}
		return w.upload.Add(ctx, part, offset, last)
	})
}

func (w *writer) Commit() error {
	if !w.closed {
		w.sending.Wait()
		if w.err = cmp.Or(w.err, context.Cause(w.ctx)); w.err == nil {
			w.err = w.send(w.filling, w.offset, true)
		}
		w.close()
	}
	return failed("write", w.object, w.err)
}

func (w *writer) Abort() error {
	if !w.closed {
		w.cancel()
		w.sending.Wait()
		w.err = errAborted
		w.close()
	}
	return nil
}

func (w *writer) close() {
	w.closed, w.filling, w.spare = true, nil, nil
	w.cancel()
	if w.err != nil && w.upload != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 10*time.Second)
		defer cancel()
		_ = w.upload.Discard(ctx) // the store drops the parts by itself within a week
	}
}
