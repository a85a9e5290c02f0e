package gcs

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cypherframe/cypherframe/connectors/storage/internal/objects"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// service speaks the JSON API. Google's own client would bring gRPC, Envoy's protocols and OpenTelemetry.
type service struct {
	objects.Client
	endpoint string
}

// resource is what the API tells of an object.
type resource struct {
	Name            string `json:"name"`
	Size            int64  `json:"size,string"`
	Generation      string `json:"generation"`
	ContentEncoding string `json:"contentEncoding"`
	Checksum        string `json:"crc32c"`
}

func into(v any) func(*http.Response) error {
	return func(answer *http.Response) error { return json.NewDecoder(answer.Body).Decode(v) }
}

func explain(answer *http.Response) error {
	var told struct{ Error struct{ Message string } }
	_ = json.NewDecoder(io.LimitReader(answer.Body, 64<<10)).Decode(&told) // a proxy answers in its own way
	message := value.Printable(value.Shortened(told.Error.Message, 400))
	switch answer.StatusCode {
	case http.StatusPermanentRedirect: // an upload wants more
		if answer.Request.Method == http.MethodPut {
			return nil
		}
	case http.StatusNotFound:
		return fs.ErrNotExist
	case http.StatusUnauthorized:
		return diag.Errorf(objects.ErrLogin, "access is denied: %s (%s)", login, message)
	case http.StatusForbidden:
		return diag.Errorf(fs.ErrPermission, "access is denied: check the roles of the account (%s)", message)
	}
	return fmt.Errorf("%w (%s)", remote.Status(answer.StatusCode), message)
}

// inBucket is for a request that names no stored object, so that only the bucket can be missing.
func inBucket(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the bucket %w", objects.ErrNoBucket)
	}
	return err
}

func bucketPath(o objects.Object) string { return "/storage/v1/b/" + url.PathEscape(o.Bucket) + "/o" }

func (s *service) address(o objects.Object) string {
	return s.endpoint + bucketPath(o) + "/" + url.PathEscape(o.Key)
}

func (s *service) Head(ctx context.Context, o objects.Object) (int64, objects.Fetch, error) {
	var head resource
	err := s.Do(ctx, objects.Request{Method: http.MethodGet, URL: s.address(o), Read: into(&head)})
	// Unless it is asked for as it is stored, a packed object is unpacked, and then has neither that size nor ranges.
	encoding := "identity"
	if head.ContentEncoding == "gzip" {
		encoding = "gzip"
	}
	return head.Size, func(ctx context.Context, p []byte, offset int64) error {
		return objects.Changed(s.Do(ctx, objects.Request{
			Method: http.MethodGet, URL: s.address(o) + "?alt=media&generation=" + url.QueryEscape(head.Generation),
			Header: map[string]string{"Range": objects.Range(p, offset), "Accept-Encoding": encoding},
			Read:   func(answer *http.Response) error { return objects.ReadRange(answer, p, offset, head.Size) },
		}))
	}, err
}

func (s *service) Page(
	ctx context.Context, o objects.Object, token string, most int,
) (entries []glob.Entry, next string, _ error) {
	query := url.Values{
		"prefix": {o.Key}, "delimiter": {"/"}, "maxResults": {strconv.Itoa(most)},
		"fields": {"items(name),prefixes,nextPageToken"},
	}
	if token != "" {
		query.Set("pageToken", token)
	}
	var page struct {
		Items         []resource
		Prefixes      []string
		NextPageToken string
	}
	err := s.Do(ctx, objects.Request{
		Method: http.MethodGet, URL: s.endpoint + bucketPath(o) + "?" + query.Encode(), Read: into(&page),
	})
	for _, item := range page.Items {
		entries = append(entries, glob.Entry{Name: item.Name})
	}
	for _, prefix := range page.Prefixes {
		entries = append(entries, glob.Entry{Name: prefix, Folder: true})
	}
	return entries, page.NextPageToken, inBucket(err)
}

func (s *service) Delete(ctx context.Context, o objects.Object) error {
	return s.Do(ctx, objects.Request{Method: http.MethodDelete, URL: s.address(o)})
}

func (s *service) uploadAddress(o objects.Object, kind string) string {
	return s.endpoint + "/upload" + bucketPath(o) + "?" + url.Values{"uploadType": {kind}, "name": {o.Key}}.Encode()
}

func (s *service) Put(ctx context.Context, o objects.Object, data []byte) error {
	return inBucket(s.Do(ctx, objects.Request{
		Method: http.MethodPost, URL: s.uploadAddress(o, "media"), Body: data,
		Header: map[string]string{"Content-Type": "application/octet-stream"},
	}))
}

func (s *service) Begin(ctx context.Context, o objects.Object) (objects.Upload, error) {
	u := &upload{Client: s.Client}
	err := s.Do(ctx, objects.Request{
		Method: http.MethodPost, URL: s.uploadAddress(o, "resumable"),
		Read: func(answer *http.Response) error {
			u.session = answer.Header.Get("Location")
			return nil
		},
	})
	if err != nil {
		return nil, inBucket(err)
	}
	return u, nil
}

// upload is a resumable upload. The store ignores the bytes of a repeated part that it has already.
type upload struct {
	objects.Client
	session string
	// checksum is that of the parts that are stored.
	checksum uint32
}

func (u *upload) Add(ctx context.Context, data []byte, offset int64, last bool) error {
	end := offset + int64(len(data))
	sum := crc32.Update(u.checksum, crc32.MakeTable(crc32.Castagnoli), data)
	spelled := base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum))
	header := map[string]string{"Content-Range": fmt.Sprintf("bytes %d-%d/*", offset, end-1)}
	if last { // with the checksum, the store refuses an object whose parts do not add up
		header["Content-Range"] = fmt.Sprintf("bytes %d-%d/%d", offset, end-1, end)
		header["X-Goog-Hash"] = "crc32c=" + spelled
	}
	err := u.Do(ctx, objects.Request{
		Method: http.MethodPut, URL: u.session, Header: header, Body: data,
		Read: func(answer *http.Response) error {
			if answer.StatusCode == http.StatusPermanentRedirect {
				if last || answer.Header.Get("Range") != fmt.Sprintf("bytes=0-%d", end-1) {
					return fmt.Errorf("the store has kept only some of a part: %w", io.ErrUnexpectedEOF)
				}
				return nil
			}
			var stored resource
			if err := into(&stored)(answer); err != nil || last && stored.Checksum == spelled {
				return err
			}
			return errors.New("the stored object differs from what was sent: write it again")
		},
	})
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the store has forgotten the upload: write the file again")
	}
	if err == nil {
		u.checksum = sum
	}
	return err
}

func (u *upload) Discard(ctx context.Context) error {
	return u.Do(ctx, objects.Request{Method: http.MethodDelete, URL: u.session})
}
