package azure

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage/internal/objects"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// service speaks the REST API. Microsoft's own client would bring a second version of Arrow.
type service struct {
	objects.Client
	endpoint string
}

// explain goes by the code alone, because the body of a refusal quotes what was signed.
func explain(answer *http.Response) error {
	code := value.Printable(answer.Header.Get("X-Ms-Error-Code"))
	switch status := answer.StatusCode; {
	case code == "ContainerNotFound":
		return fmt.Errorf("the container %w", objects.ErrNoBucket)
	case code == "InvalidResourceName":
		return errors.New("the name is not valid: write az://CONTAINER/KEY, with the account in AZURE_STORAGE_ACCOUNT")
	case code == "InvalidBlockList":
		return errors.New("another program has written the same name meanwhile: write the file again")
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusUnauthorized || code == "AuthenticationFailed":
		return diag.Errorf(objects.ErrLogin, "access is denied: %s (%s)", login, code)
	case status == http.StatusForbidden:
		return diag.Errorf(fs.ErrPermission, "access is denied: check the login in AZURE_STORAGE_CONNECTION_STRING or "+
			"the other variables, its rights, such as Storage Blob Data Contributor, "+
			"and the account's firewall (%s)", code)
	}
	return fmt.Errorf("%w (%s)", remote.Status(answer.StatusCode), code)
}

func (s *service) address(o objects.Object) string {
	return s.endpoint + "/" + strings.Join(value.MapList(strings.Split(o.Bucket+"/"+o.Key, "/"), url.PathEscape), "/")
}

func (s *service) Head(ctx context.Context, o objects.Object) (size int64, _ objects.Fetch, _ error) {
	var version string
	read := func(answer *http.Response) error {
		if strings.EqualFold(answer.Header.Get("X-Ms-Meta-Hdi_isfolder"), "true") { // as in Data Lake Storage
			return fs.ErrNotExist
		}
		size, version = answer.ContentLength, answer.Header.Get("ETag")
		return nil
	}
	err := s.Do(ctx, objects.Request{Method: http.MethodHead, URL: s.address(o), Read: read})
	return size, func(ctx context.Context, p []byte, offset int64) error {
		return objects.Changed(s.Do(ctx, objects.Request{
			Method: http.MethodGet, URL: s.address(o),
			Header: map[string]string{"Range": objects.Range(p, offset), "If-Match": version},
			Read:   func(answer *http.Response) error { return objects.ReadRange(answer, p, offset, size) },
		}))
	}, err
}

// listed is a blob or a prefix.
type listed struct {
	Name struct {
		Text string `xml:",chardata"`
		// Encoded is set on a name that XML cannot hold.
		Encoded bool `xml:",attr"`
	}
	IsFolder string `xml:"Metadata>hdi_isfolder"`
}

func (l listed) name() string {
	if name, err := url.PathUnescape(l.Name.Text); l.Name.Encoded && err == nil {
		return name
	}
	return l.Name.Text
}

func (s *service) Page(
	ctx context.Context, o objects.Object, token string, most int,
) (entries []glob.Entry, next string, _ error) {
	query := url.Values{
		"restype": {"container"}, "comp": {"list"}, "delimiter": {"/"}, "include": {"metadata"},
		"maxresults": {strconv.Itoa(most)},
	}
	for name, setting := range map[string]string{"prefix": o.Key, "marker": token} {
		if setting != "" {
			query.Set(name, setting)
		}
	}
	var page struct {
		Blobs      []listed `xml:"Blobs>Blob"`
		Prefixes   []listed `xml:"Blobs>BlobPrefix"`
		NextMarker string
	}
	err := s.Do(ctx, objects.Request{
		Method: http.MethodGet, URL: s.endpoint + "/" + url.PathEscape(o.Bucket) + "?" + encode(query),
		Read: func(answer *http.Response) error { return xml.NewDecoder(answer.Body).Decode(&page) },
	})
	for _, blob := range page.Blobs {
		if !strings.EqualFold(blob.IsFolder, "true") {
			entries = append(entries, glob.Entry{Name: blob.name()})
		}
	}
	for _, prefix := range page.Prefixes {
		entries = append(entries, glob.Entry{Name: prefix.name(), Folder: true})
	}
	return entries, page.NextMarker, err
}

func (s *service) Delete(ctx context.Context, o objects.Object) error {
	return s.Do(ctx, objects.Request{Method: http.MethodDelete, URL: s.address(o)})
}

func (s *service) Put(ctx context.Context, o objects.Object, data []byte) error {
	return s.Do(ctx, objects.Request{
		Method: http.MethodPut, URL: s.address(o), Body: data, Header: map[string]string{"X-Ms-Blob-Type": "BlockBlob"},
	})
}

func (s *service) Begin(_ context.Context, o objects.Object) (objects.Upload, error) {
	return &upload{Client: s.Client, blob: s.address(o), mark: rand.Text()}, nil
}

// upload stages blocks, and then commits the list of them.
type upload struct {
	objects.Client
	blob string
	// mark sets its blocks apart from those of another upload to the same name.
	mark string
}

func (u *upload) block(number int64) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%010d", u.mark, number))
}

func (u *upload) Add(ctx context.Context, data []byte, offset int64, last bool) error {
	number := offset / objects.PartBytes
	query := url.Values{"comp": {"block"}, "blockid": {u.block(number)}}
	err := u.Do(ctx, objects.Request{Method: http.MethodPut, URL: u.blob + "?" + encode(query), Body: data})
	if err != nil || !last {
		return err
	}
	list := []byte(xml.Header + "<BlockList>")
	for i := range number + 1 {
		list = fmt.Appendf(list, "<Latest>%s</Latest>", u.block(i))
	}
	return u.Do(ctx, objects.Request{
		Method: http.MethodPut, URL: u.blob + "?comp=blocklist", Body: append(list, "</BlockList>"...),
		Header: map[string]string{"Content-Type": "application/xml"},
	})
}

// Discard can do nothing: only a write or a delete of the older blob would drop the blocks before the store does.
func (*upload) Discard(context.Context) error { return nil }
