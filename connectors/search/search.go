// Package search keeps a graph in Elasticsearch or OpenSearch, by a mapping file of GraphAware's module.
// docs/guides/search.md has the rules.
package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// Options may all be left out.
type Options struct {
	// MappingsFile names the JSON file. Without one, each label and each type has an index.
	MappingsFile string
	// Source is the graph. Copy, Verify and query() need it, and so does a relationship to read its nodes' properties.
	Source *bolt.DB
	// APIKey takes the place of the location's user and password. It is ID:KEY, or that in Base64.
	APIKey string
	// Workers is the number of requests at once. It is 2 unless set.
	Workers int
	// ConnectTimeout is 10 seconds unless set.
	ConnectTimeout time.Duration
	// RetryTime is how long Copy and Verify wait out an outage. It is a minute unless set.
	RetryTime time.Duration
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir string
}

// Format shows no key, whatever the verb.
func (o Options) Format(out fmt.State, verb rune) { address.PrintAs(out, verb, o.shown()) }

// MarshalJSON gives *** for the key.
func (o Options) MarshalJSON() ([]byte, error) { return json.Marshal(o.shown()) }

func (o Options) shown() any {
	type fields Options
	o.APIKey = address.Stars(o.APIKey)
	return fields(o)
}

// Sink is the indices that one mapping makes on one server. It is a change.Sink and a
// change.Differ, and serves one job at a time.
type Sink struct {
	opts    Options
	client  *client
	mapping *mapping
	// graph is the source, if its Conn is set.
	graph graphscan.Graph

	warnings warnings
	follower
}

// Format shows none of the login that the sink holds.
func (*Sink) Format(out fmt.State, verb rune) { address.PrintAs(out, verb, "search.Sink") }

// NewSink compiles the mapping, and checks the address and the login. It changes nothing.
func NewSink(ctx context.Context, at graph.Location, opts Options) (_ *Sink, err error) {
	opts.Workers = cmp.Or(max(opts.Workers, 0), 2)
	opts.RetryTime = cmp.Or(opts.RetryTime, time.Minute)
	s := &Sink{opts: opts, follower: follower{ahead: map[ref]bool{}}}
	if opts.Source != nil {
		s.graph = graphscan.Of(opts.Source)
		s.graph.VectorsAsLists = true
		s.graph.WorkDir = opts.WorkDir
	}
	if s.mapping, err = readMapping(opts.MappingsFile, s.warnings.add); err != nil {
		return nil, err
	}
	if err := s.checkSource(ctx); err != nil {
		return nil, err
	} else if s.client, err = connect(ctx, at, opts); err != nil {
		return nil, err
	}
	return s, nil
}

// ErrMapping marks the faults of a mapping file.
var ErrMapping = errors.New("the mapping file has faults")

// Close ends the connections to the search server.
func (s *Sink) Close() error {
	s.copied.close()
	s.client.http.CloseIdleConnections()
	return nil
}

// warnings keeps the first of each.
type warnings struct {
	mu   sync.Mutex
	all  []string
	tell func(string)
}

func (w *warnings) add(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = limit.Warn(w.all, text, w.tell)
}

func (w *warnings) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.all)
}

// follow tells of those so far, and of each later one.
func (w *warnings) follow(tell func(string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tell = tell
	for _, text := range w.all {
		tell(text)
	}
}
