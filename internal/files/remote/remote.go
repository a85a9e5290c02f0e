// Package remote makes a file of requests for ranges of bytes.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/retry"
)

const (
	patience = 15 * time.Second
	// Silence is how long a server may send nothing.
	Silence = time.Minute
	// slowest is in bytes a second.
	slowest = 20_000
)

// ErrChanged tells that a file is no longer the one that was opened.
var ErrChanged = errors.New("the file has changed since it was opened: read it again")

// Status is an answer that is not the one asked for.
type Status int

func (s Status) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

// Try repeats a request for about so many bytes while it fails for a passing reason. One that stalls is such a failure.
func Try(ctx context.Context, bytes int, request func(context.Context) error) error {
	return retry.Do(ctx, patience, isTransient, func() error {
		ctx, cancel := context.WithTimeout(ctx, Silence+time.Duration(bytes/slowest)*time.Second)
		defer cancel()
		return request(ctx)
	})
}

func isTransient(err error) bool {
	if status, ok := errors.AsType[Status](err); ok {
		return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500
	}
	timed, isNet := errors.AsType[net.Error](err)
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) ||
		isNet && timed.Timeout()
}

// Outage tells an error that waiting may mend, of a server that is known to have answered before.
func Outage(err error) bool {
	var answer interface{ HTTPStatusCode() int } // as the AWS SDK gives it
	return isTransient(err) || errors.As(err, new(*net.OpError)) ||
		errors.As(err, &answer) && isTransient(Status(answer.HTTPStatusCode()))
}

// File is a storage.File.
type File struct {
	Context context.Context
	Bytes   int64
	// Fetch fills all of p, which lies within the file.
	Fetch func(ctx context.Context, p []byte, offset int64) error
}

// Size counts the file's bytes.
func (f *File) Size() int64 { return f.Bytes }

// Close has nothing to free.
func (*File) Close() error { return nil }

// ReadAt makes one request, unless that fails.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("the offset is negative")
	}
	n := int(max(min(int64(len(p)), f.Bytes-offset), 0))
	if n > 0 {
		err := Try(f.Context, n, func(ctx context.Context) error { return f.Fetch(ctx, p[:n], offset) })
		if errors.Is(err, io.EOF) {
			return 0, errors.New(err.Error()) // a lost connection must not pass for the file's end
		} else if err != nil {
			return 0, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
