package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// HTTP reads files from the web, by ranges. From a server without those, it downloads the file
// to the temporary folder each time that it is opened.
type HTTP struct {
	// Client makes the requests. Nil is http.DefaultClient.
	Client *http.Client
}

// Open takes a URL, which may have a login and a query. No error shows them.
func (h HTTP) Open(ctx context.Context, name string) (file File, err error) {
	// A signed URL is good for GET only.
	err = remote.Try(ctx, 0, func(limited context.Context) error {
		answer, err := h.get(limited, name, "bytes=0-0")
		if err != nil {
			return err
		}
		defer func() { _ = answer.Body.Close() }() // only the headers matter
		switch answer.StatusCode {
		case http.StatusOK, http.StatusRequestedRangeNotSatisfiable: // the second is for an empty file
			return nil
		case http.StatusPartialContent:
			if _, size, ok := contentRange(answer); ok {
				file = &remote.File{Context: ctx, Bytes: size, Fetch: h.ranges(name, answer)}
			}
			return nil
		case http.StatusNotFound, http.StatusGone:
			return fmt.Errorf("%w: %w", remote.Status(answer.StatusCode), fs.ErrNotExist)
		}
		return remote.Status(answer.StatusCode)
	})
	if err == nil && file == nil {
		file, err = h.download(ctx, name)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", address.Public(name, ""), err)
	}
	return file, nil
}

func (h HTTP) get(ctx context.Context, name, bytes string) (answer *http.Response, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, name, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL: in a password, write # as %23 and / as %2F")
	}
	request.Header.Set("Accept-Encoding", "identity")
	if bytes != "" {
		request.Header.Set("Range", bytes)
	}
	answer, err = cmp.Or(h.Client, http.DefaultClient).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
		if strings.Contains(err.Error(), "Location header") { // which it would quote
			err = errors.New("the server redirects to an address that is not valid")
		}
	}
	return answer, err
}

func contentRange(answer *http.Response) (start, size int64, ok bool) {
	_, err := fmt.Sscanf(answer.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, new(int64), &size)
	return start, size, err == nil
}

// ranges reads the version of a file that gave the first answer.
func (h HTTP) ranges(name string, first *http.Response) func(context.Context, []byte, int64) error {
	version := func(answer *http.Response) string {
		_, size, _ := contentRange(answer)
		return fmt.Sprint(size, cmp.Or(answer.Header.Get("ETag"), answer.Header.Get("Last-Modified")))
	}
	opened := version(first)
	return func(ctx context.Context, p []byte, offset int64) error {
		answer, err := h.get(ctx, name, fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1))
		if err != nil {
			return err
		}
		defer func() { _ = answer.Body.Close() }() // it was only read
		start, _, _ := contentRange(answer)
		switch {
		// The range is the whole file.
		case answer.StatusCode == http.StatusOK && offset == 0 && answer.ContentLength == int64(len(p)):
			answer.Header.Set("Content-Range", fmt.Sprintf("bytes 0-0/%d", len(p)))
		case answer.StatusCode == http.StatusRequestedRangeNotSatisfiable:
			return remote.ErrChanged
		case answer.StatusCode != http.StatusPartialContent:
			return remote.Status(answer.StatusCode)
		case start != offset:
			return errors.New("the server sent other bytes than those asked for")
		}
		if version(answer) != opened {
			return remote.ErrChanged
		}
		_, err = io.ReadFull(answer.Body, p)
		return err
	}
}

func (h HTTP) download(ctx context.Context, name string) (File, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(remote.Silence, func() {
		cancel(fmt.Errorf("the server has sent nothing for %s", remote.Silence))
	})
	defer stalled.Stop()
	answer, err := h.get(ctx, name, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = answer.Body.Close() }() // it was only read
	if answer.StatusCode != http.StatusOK {
		return nil, remote.Status(answer.StatusCode)
	}
	kept := spill.NewFile("", 16<<20)
	for n := int64(1); n > 0 && err == nil; stalled.Reset(remote.Silence) {
		n, err = io.Copy(kept, io.LimitReader(answer.Body, 256<<10))
	}
	section, flushing := kept.All()
	if err = cmp.Or(err, flushing); err != nil {
		return nil, errors.Join(fmt.Errorf("the download broke off: %w", err), kept.Close())
	}
	return downloaded{section, kept}, nil
}

type downloaded struct {
	*io.SectionReader
	io.Closer
}

// List gives the name itself: the web has no folders or globs.
func (HTTP) List(_ context.Context, name string) ([]string, error) { return []string{name}, nil }

// Create fails.
func (HTTP) Create(_ context.Context, name string) (Writer, error) { return nil, readOnly(name) }

// MakeFolder fails.
func (HTTP) MakeFolder(_ context.Context, name string) error { return readOnly(name) }

// Remove fails.
func (HTTP) Remove(_ context.Context, name string) error { return readOnly(name) }

func readOnly(name string) error {
	return fmt.Errorf("%s can only be read: write to a path, or to s3://, gs:// or az://", address.Public(name, ""))
}
