package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// status shows how a sync stands: in a line now and then, and over HTTP.
type status struct {
	console
	mu       sync.Mutex
	report   change.Report
	caughtUp time.Time
	// shown is the report of the last line, which was at a time.
	shown change.Report
	at    time.Time
}

func (s *status) update(r change.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report = r
	if r.CaughtUp {
		s.caughtUp = time.Now()
	}
	if !s.shouldLog(r) {
		return
	}
	events := value.Count(r.Events(), "event")
	switch {
	case r.Outage != "":
		s.logf("waiting: %s", r.Outage)
	case r.Phase == change.Copying:
		s.logf("%s: %s", r.Phase, events)
	default:
		s.logf("%s: %s, %.2f s behind", r.Phase, events, r.LagSeconds)
	}
	s.shown = r
	s.at = time.Now()
}

// shouldLog is true at once when an outage starts or ends, or the sync first catches up, and otherwise now and then.
func (s *status) shouldLog(r change.Report) bool {
	due := time.Since(s.at) > lineInterval
	if r.Outage != "" {
		return s.shown.Outage == "" || due
	}
	caughtUp := r.Phase == change.Following && r.CaughtUp && s.shown.Phase != r.Phase
	moved := r.Events() != s.shown.Events() || r.LagSeconds != s.shown.LagSeconds
	return s.shown.Outage != "" || caughtUp || due && moved
}

func (s *status) registry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	locked := func(get func() float64) func() float64 {
		return func() float64 {
			s.mu.Lock()
			defer s.mu.Unlock()
			return get()
		}
	}
	counter := func(name, help string, labels prometheus.Labels, count *int64) {
		opts := prometheus.CounterOpts{Namespace: "cypherframe_sync", Name: name, Help: help, ConstLabels: labels}
		registry.MustRegister(prometheus.NewCounterFunc(opts, locked(func() float64 { return float64(*count) })))
	}
	gauge := func(name, help string, get func() float64) {
		opts := prometheus.GaugeOpts{Namespace: "cypherframe_sync", Name: name, Help: help}
		registry.MustRegister(prometheus.NewGaugeFunc(opts, locked(get)))
	}
	r := &s.report
	truth := map[bool]float64{true: 1}
	for entity, counts := range map[string]*change.Counts{"node": &r.Nodes, "relationship": &r.Relationships} {
		for op, count := range map[change.Op]*int64{
			change.Created: &counts.Created, change.Updated: &counts.Updated, change.Deleted: &counts.Deleted,
		} {
			counter("events_total", "Events applied.",
				prometheus.Labels{"entity": entity, "operation": string(op)}, count)
		}
	}
	counter("transactions_total", "Source transactions applied.", nil, &r.Transactions)
	counter("rejected_total", "Events and records set aside.", nil, &r.Rejected)
	gauge("lag_seconds", "Age of the last batch's oldest transaction when it was applied.",
		func() float64 { return r.LagSeconds })
	gauge("since_caught_up_seconds", "Time since the target last had all that the source had.", func() float64 {
		return time.Since(s.caughtUp).Seconds()
	})
	gauge("following", "1 once the copy and its replay have passed.", func() float64 {
		return truth[r.Phase == change.Following]
	})
	gauge("up", "0 during an outage of either end.", func() float64 { return truth[r.Outage == ""] })
	return registry
}

// serve offers the metrics at an address, unless that is empty.
func (s *status) serve(ctx context.Context, address string) (stop func(), _ error) {
	if address == "" {
		return func() {}, nil
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, usagef("--metrics takes HOST:PORT, such as 127.0.0.1:9464, or 0.0.0.0:9464 for other machines too")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("serve the metrics: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(s.registry(), promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		outage := s.report.Outage
		s.mu.Unlock()
		if outage != "" {
			http.Error(w, "waiting out an outage", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok") // the client has gone
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	s.logf("serving http://%s/metrics", listener.Addr())
	return func() { _ = server.Close() }, nil
}
