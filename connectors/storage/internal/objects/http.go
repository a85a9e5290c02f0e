package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// Client makes the requests of a Service.
type Client struct {
	// Authorize adds the login to a request that is otherwise complete.
	Authorize func(*http.Request) error
	// Explain gives the error for an answer that is no success, or nil if it is one to go on with.
	Explain func(*http.Response) error
}

// Request is one call of an API.
type Request struct {
	Method, URL string
	Header      map[string]string
	Body        []byte
	// Read, if set, takes the answer.
	Read func(*http.Response) error
}

// web follows no redirect, which would take the login elsewhere.
var web = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Do makes a request once. No error shows its URL, which may hold a signature.
func (c Client) Do(ctx context.Context, r Request) error {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return errors.New("the store's endpoint is not a valid URL")
	}
	request.Header.Set("User-Agent", "cypherframe")
	for name, text := range r.Header {
		request.Header.Set(name, text)
	}
	if err := c.Authorize(request); err != nil {
		return err
	}
	answer, err := web.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	defer func() {
		_, _ = io.CopyN(io.Discard, answer.Body, 64<<10) // so that the connection can be used again
		_ = answer.Body.Close()
	}()
	if answer.StatusCode >= http.StatusMultipleChoices {
		err = c.Explain(answer)
	}
	if err != nil || r.Read == nil {
		return err
	}
	return r.Read(answer)
}

// Range asks for the bytes of an object that p holds at an offset.
func Range(p []byte, offset int64) string {
	return fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
}

// ReadRange takes the answer to that, for an object of some size.
func ReadRange(answer *http.Response, p []byte, offset, size int64) error {
	whole := answer.StatusCode == http.StatusOK && int64(len(p)) == size
	asked := fmt.Sprintf("bytes %d-%d/%d", offset, offset+int64(len(p))-1, size)
	if !whole && answer.Header.Get("Content-Range") != asked {
		return errors.New("the store sent other bytes than those asked for")
	}
	_, err := io.ReadFull(answer.Body, p)
	return err
}

// Changed gives the error of a read of a range. An object that was there has changed if it has gone.
func Changed(err error) error {
	status, _ := errors.AsType[remote.Status](err)
	if errors.Is(err, fs.ErrNotExist) || status == http.StatusPreconditionFailed ||
		status == http.StatusRequestedRangeNotSatisfiable {
		return remote.ErrChanged
	}
	return err
}
