package search_test

import (
	"bytes"
	"context"
	"io"
	stdlog "log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	testgraph.Main(m)
}

type docs = map[string]string

// setup is a graph, an empty server, and a mapping between them.
type setup struct {
	t      *testing.T
	from   *testgraph.Graph
	server *testsync.Search
	at     graph.Location
	opts   search.Options
	// rejects are those that copy and sync have set aside.
	rejects []string
}

func newSetup(t *testing.T, mapping string) *setup {
	s := &setup{t: t, from: testsync.Source(t), server: testsync.NewSearch(t)}
	s.at, s.opts.Source = s.server.Location, s.from.DB
	if mapping != "" {
		s.opts.MappingsFile = testsync.MappingFile(t, mapping)
	}
	return s
}

func (s *setup) sink() *search.Sink {
	s.t.Helper()
	sink, err := search.NewSink(s.t.Context(), s.at, s.opts)
	OK(s.t, err)
	s.t.Cleanup(func() { _ = sink.Close() })
	return sink
}

func (s *setup) setAside(_ context.Context, rejects []change.Reject) error {
	for _, r := range rejects {
		s.rejects = append(s.rejects, r.String())
	}
	return nil
}

func (s *setup) copy() *search.Report {
	s.t.Helper()
	report, err := s.sink().Copy(s.t.Context(), search.CopyOptions{Rejects: s.setAside})
	OK(s.t, err)
	return report
}

func (s *setup) verify(repair bool) *search.Report {
	s.t.Helper()
	report, err := s.sink().Verify(s.t.Context(), search.VerifyOptions{Repair: repair})
	OK(s.t, err)
	return report
}

func (s *setup) try(capture cdc.Capture, opts change.Options) (*change.Report, error) {
	return testsync.Once(s.t, Must(cdc.NewSource(s.t.Context(), s.from.DB, cdc.SourceOptions{Capture: capture})),
		s.sink(), opts)
}

// sync catches up, and checks the result.
func (s *setup) sync() *change.Report {
	s.t.Helper()
	report, err := s.try(cdc.Trigger, change.Options{Rejects: s.setAside})
	OK(s.t, err)
	Says(s.t, []string{s.verify(false).String()}, "no difference")
	return report
}

func (s *setup) finds(query string, names ...string) {
	s.t.Helper()
	Equal(s.t, slices.Sorted(maps.Keys(s.server.Find(query))), names)
}

// proxy passes a request on unless the fault has answered it. The calls of that are one at a time.
func (s *setup) proxy(
	secure bool, fault func(w http.ResponseWriter, r *http.Request, body []byte, pass http.Handler) (answered bool),
) *httptest.Server {
	pass := httputil.NewSingleHostReverseProxy(Must(url.Parse(s.server.HTTP)))
	mu := new(sync.Mutex)
	pass.Transport = &http.Transport{DisableKeepAlives: true}
	pass.ErrorLog = stdlog.New(io.Discard, "", 0)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		if !fault(w, r, body, pass) {
			pass.ServeHTTP(w, r)
		}
	}))
	proxy.Config.ErrorLog = stdlog.New(io.Discard, "", 0)
	if secure {
		proxy.StartTLS()
	} else {
		proxy.Start()
	}
	s.t.Cleanup(proxy.Close)
	s.at.URL = strings.NewReplacer("https", "elasticsearch+s", "http", "opensearch").Replace(proxy.URL)
	return proxy
}
