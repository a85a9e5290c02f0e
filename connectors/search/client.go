package search

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// client speaks what Elasticsearch and OpenSearch have in common. The official ones each refuse the other's server.
type client struct {
	http *http.Client
	// base is the URL without secrets, and address names it for users.
	base, address, login, job string
	// retryTime is how long to retry, and silence is as in retry.Watch.
	retryTime, silence time.Duration
	// requestBytes is about the most in a bulk request. It falls when the server refuses one as too large.
	requestBytes atomic.Int64
	// keepsSource is set once the server has shown that it does not know how to leave vectors out of _source.
	keepsSource atomic.Bool
}

const urlForm = "write the URL as opensearch://HOST:PORT or elasticsearch://HOST:PORT, " +
	"with +s before the colon for TLS; after a ? it takes job=NAME"

func parse(at graph.Location, opts Options) (*client, error) {
	u, ok := address.Parse(at.URL)
	job := u.Settings.Get("job")
	u.Settings.Del("job")
	if !ok || !u.Is("opensearch", "elasticsearch") || len(u.Settings) > 0 {
		return nil, errors.New(urlForm)
	}
	c := &client{
		address: u.HostPort("9200") + strings.TrimRight(u.EscapedPath(), "/"), job: job, retryTime: opts.RetryTime,
	}
	user, password := u.Login(at.User, at.Password)
	key := strings.TrimSpace(opts.APIKey)
	if strings.Contains(key, ":") {
		key = base64.StdEncoding.EncodeToString([]byte(key))
	}
	switch {
	case key != "" && user+password != "":
		return nil, errors.New("give the search server an API key, or a user and a password, but not both")
	case key != "":
		c.login = "ApiKey " + key
	case (user == "") != (password == ""):
		return nil, errors.New("a login needs a user and a password: " +
			"set CYPHERFRAME_TO_USER and CYPHERFRAME_TO_PASSWORD, or else CYPHERFRAME_TO_API_KEY")
	case user != "":
		c.login = "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	}
	secure, err := u.TLS(at.CAFile)
	if err != nil {
		return nil, err
	}
	c.base = "http://" + c.address
	if secure != nil {
		c.base = "https://" + c.address
	}
	c.silence = cmp.Or(opts.ConnectTimeout, 10*time.Second)
	c.http = &http.Client{
		// The server itself waits up to a minute for a shard.
		Timeout:       2 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: c.silence}).DialContext,
			TLSClientConfig:     secure,
			TLSHandshakeTimeout: c.silence,
			MaxIdleConnsPerHost: opts.Workers + 1,
			DisableCompression:  true,
		},
	}
	c.requestBytes.Store(4 << 20)
	return c, nil
}

// connect does not retry, so that a wrong address or login shows at once.
func connect(ctx context.Context, at graph.Location, opts Options) (*client, error) {
	c, err := parse(at, opts)
	if err != nil {
		return nil, err
	}
	var about struct {
		Version struct{ Number, Distribution string }
	}
	limited, cancel := context.WithTimeout(ctx, 2*c.silence)
	defer cancel()
	err = c.once(limited, http.MethodGet, "/", nil, &about)
	var major, minor int
	_, _ = fmt.Sscanf(about.Version.Number, "%d.%d", &major, &minor) // zero is refused below
	status := statusOf(err)
	switch {
	// A user may lack the right to monitor.
	case status == http.StatusForbidden || status == http.StatusTooManyRequests || status >= 500:
		return c, nil
	case err == nil && major > 0 && (about.Version.Distribution != "" || major > 7 || major == 7 && minor >= 10):
		return c, nil
	case err == nil && major > 0:
		err = fmt.Errorf("%s is Elasticsearch %s, and 7.10 is the earliest that works", c.address,
			value.Printable(about.Version.Number))
	case errors.As(err, new(*tls.CertificateVerificationError)):
		err = fmt.Errorf("%w: name its authority's PEM file in CYPHERFRAME_TO_CA_FILE", err)
	case transient(err):
		//nolint:errorlint // it is no outage
		err = fmt.Errorf("%v: check the host and the port, and whether it needs TLS (+s)", err)
	case status != http.StatusUnauthorized:
		err = fmt.Errorf("%s does not answer as a search server: a path in the URL is only for a proxy, "+
			"since the mapping names the indices", c.address)
	}
	c.http.CloseIdleConnections()
	return nil, err
}

// cause is an error as the server tells it.
type cause struct {
	Type, Reason string
	CausedBy     *cause `json:"caused_by"`
}

func (c *cause) String() string {
	if c == nil {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%.300s: %s", cmp.Or(c.Reason, c.Type), c.CausedBy), ": ")
}

// refusal is the answer to a request, or to an item of one, that has failed.
type refusal struct {
	address string
	status  int
	cause   *cause
}

func (r *refusal) Error() string {
	if r.status == http.StatusUnauthorized {
		return r.address +
			" refused the login: set CYPHERFRAME_TO_USER and CYPHERFRAME_TO_PASSWORD, or CYPHERFRAME_TO_API_KEY"
	}
	text := fmt.Sprintf("%s answered %d %s: %s", r.address, r.status, http.StatusText(r.status), r.cause)
	return strings.TrimSuffix(text, ": ")
}

// Is goes by the status, since the products differ in their names for errors.
func (r *refusal) Is(target error) bool {
	return target == change.ErrUnavailable &&
		(r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout || r.status >= 500)
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

func transient(err error) bool { return errors.Is(err, change.ErrUnavailable) }

// once sends a request, whose body is JSON unless it is bytes, and decodes the answer, unless into
// is a function that reads it.
func (c *client) once(ctx context.Context, method, path string, body, into any) error {
	probe := func(ctx context.Context) { _ = c.send(ctx, http.MethodHead, "/", nil, nil) }
	request := func(ctx context.Context) error { return c.send(ctx, method, path, body, into) }
	silent, err := retry.Watch(ctx, c.silence, probe, request)
	if silent {
		return fmt.Errorf("%s is %w: %w", c.address, change.ErrUnavailable, retry.ErrSilent)
	}
	return err
}

func (c *client) send(ctx context.Context, method, path string, body, into any) error {
	content, kind := []byte(nil), "application/json"
	if lines, ok := body.([]byte); ok {
		content = lines
		kind = "application/x-ndjson"
	} else if body != nil {
		content, _ = json.Marshal(body) // it is made of maps, text and numbers
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {kind}, "Accept": {"application/json"}, "User-Agent": {"cypherframe"}}
	if c.login != "" {
		request.Header.Set("Authorization", c.login)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("%s is %w: %w", c.address, change.ErrUnavailable, cmp.Or(errors.Unwrap(err), err))
	}
	defer func() {
		_, _ = io.CopyN(io.Discard, response.Body, 1<<20) // so that the connection serves again
		_ = response.Body.Close()
	}()
	if response.StatusCode >= 300 {
		var told struct{ Error *cause }
		_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&told) // a proxy answers in its own way
		return &refusal{c.address, response.StatusCode, told.Error}
	}
	if into == nil {
		return nil
	}
	a := newAnswer(c.address, response.Body)
	if read, ok := into.(func(*answer) error); ok {
		return read(a)
	}
	return a.value(into)
}

// do is once, again after an outage.
func (c *client) do(ctx context.Context, method, path string, body, into any) error {
	return retry.Do(ctx, c.retryTime, transient, func() error { return c.once(ctx, method, path, body, into) })
}

func pathOf(index string) string { return "/" + url.PathEscape(index) }

// create is safe to repeat.
func (c *client) create(ctx context.Context, index string, body any) error {
	err := c.do(ctx, http.MethodPut, pathOf(index), body, nil)
	r, _ := errors.AsType[*refusal](err)
	if err == nil || r != nil && r.cause != nil && r.cause.Type == "resource_already_exists_exception" {
		return nil
	}
	return fmt.Errorf("create the index %s: %w", index, err)
}

// absent takes the answer 404 for no error.
func absent(err error) (bool, error) {
	if statusOf(err) == http.StatusNotFound {
		return true, nil
	}
	return false, err
}
