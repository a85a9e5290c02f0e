// Package gremlin reads Azure Cosmos DB's Gremlin API, or a Gremlin Server, as a graph.
//
// Each vertex label and each edge label is a table. It only reads. docs/guides/gremlin.md has the rules.
package gremlin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Options may all be left out.
type Options struct {
	// MappingsFile names a Mappings file of the CosmosToNeo4j tool. Without one, labels map one to one.
	MappingsFile string
	// IDProperty is the property that keeps each element's id. It is CosmosId unless set.
	IDProperty string
	// Workers is the most requests at once. It is 4 unless set.
	Workers int
	// PieceRows is about the most elements in a piece. Unless set, it is 10,000 for Cosmos DB, and
	// for other servers, which scan the graph for each piece, 50,000 or a 64th of the label.
	PieceRows int
	// ConnectTimeout is 10 seconds unless set.
	ConnectTimeout time.Duration
	// TransactionTimeout is how long the server may be silent before a page is split. It is 2 minutes unless set.
	TransactionTimeout time.Duration
	// RetryTime is how long to keep trying after a transient failure. It is 1 minute unless set.
	RetryTime time.Duration
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir string
}

// Connector opens cosmos://ACCOUNT/DATABASE/GRAPH, and gremlin://HOST:PORT, which also takes +s and +ssc.
func Connector(opts Options) graph.Connector {
	opts.IDProperty = cmp.Or(opts.IDProperty, "CosmosId")
	opts.Workers = cmp.Or(max(opts.Workers, 0), 4)
	opts.ConnectTimeout = cmp.Or(opts.ConnectTimeout, 10*time.Second)
	opts.TransactionTimeout = cmp.Or(opts.TransactionTimeout, 2*time.Minute)
	opts.RetryTime = cmp.Or(opts.RetryTime, time.Minute)
	return graph.Connector{Source: func(ctx context.Context, at graph.Location) (_ graph.Source, err error) {
		s := &source{client: &client{Options: opts, throttle: newThrottle(opts.Workers)}}
		if s.mappings, err = readMappings(opts.MappingsFile); err != nil {
			return nil, err
		}
		if s.endpoint, err = parseEndpoint(at); err != nil {
			return nil, err // any part of such a URL may be the key
		}
		if err = s.open(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("open %s: %w", at, err), s.Close())
		}
		return s, nil
	}}
}

// source is a graph that may change while it is read.
type source struct {
	*client
	mappings *mappings
	// tooMany is the size of the smallest page that was too much for the server, or 0.
	tooMany atomic.Int64
	// throttled is the size of the last page that was throttled at every attempt. It becomes
	// suspect once a smaller one has passed, and too many once another of its size fails as well.
	throttled, suspect atomic.Int64
	// idsChecked has the labels whose ids have been compared.
	idsChecked sync.Map
	// sampleLimit is the most ids to ask for, once more were too much.
	sampleLimit atomic.Int64
	// properties tells, for each name that was asked about, whether the graph has it.
	properties sync.Map

	detecting sync.Mutex // guards the partition key, which is looked for once
	detected  bool
}

// Count is as in graph.Counted.
func (s *source) Count(ctx context.Context, spec graph.Table) (int64, error) {
	all, err := spanOf(spec)
	if err != nil {
		return 0, err
	}
	total, _, err := s.count(ctx, all)
	return total, err
}

// Cost is as in graph.Counted.
func (s *source) Cost() string {
	if !s.cosmos {
		return ""
	}
	units, throttled := s.throttle.totals()
	text := "spent " + value.Count(int64(math.Round(units)), "request unit")
	if throttled > 0 {
		text += ", and was throttled " + value.Count(throttled, "time")
	}
	return text
}
