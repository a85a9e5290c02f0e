package change

import (
	"fmt"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Report tells what a run has applied, and how far behind it is.
type Report struct {
	Nodes         Counts `json:"nodes"`
	Relationships Counts `json:"relationships"`
	// Copied counts those of the above that came from a copy or a comparison.
	Copied       int64 `json:"copied"`
	Transactions int64 `json:"transactions"`
	Rejected     int64 `json:"rejected"`

	// Phase and CaughtUp are those of the last batch.
	Phase    Phase `json:"phase"`
	CaughtUp bool  `json:"caught_up"`
	// LagSeconds is how long ago the oldest transaction of that batch had committed, when the sink had it.
	LagSeconds float64 `json:"lag_seconds"`
	// Outage is what the run is waiting out, or is empty.
	Outage string `json:"outage,omitempty"`

	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds"`
}

// Counts are events, by their operation.
type Counts struct {
	Created int64 `json:"created"`
	Updated int64 `json:"updated"`
	Deleted int64 `json:"deleted"`
}

func (c Counts) total() int64 { return c.Created + c.Updated + c.Deleted }

// Events counts all that were applied.
func (r Report) Events() int64 { return r.Nodes.total() + r.Relationships.total() }

func (r *Report) add(b *Batch) {
	r.Phase = b.Phase
	r.CaughtUp = b.CaughtUp
	r.Outage = ""
	r.LagSeconds = 0
	for i, e := range b.Events {
		counts := &r.Nodes
		if e.Type != "" {
			counts = &r.Relationships
		}
		switch e.Op {
		case Created:
			counts.Created++
		case Updated:
			counts.Updated++
		case Deleted:
			counts.Deleted++
		}
		if b.Phase == Copying {
			r.Copied++
		} else if i == 0 || e.Transaction != b.Events[i-1].Transaction {
			r.Transactions++
		}
	}
	if len(b.Events) > 0 && b.Phase != Copying && !b.Events[0].Time.IsZero() {
		r.LagSeconds = max(time.Since(b.Events[0].Time).Seconds(), 0)
	}
}

// String gives the counts as a table.
func (r Report) String() string {
	titles := []string{"created", "updated", "deleted"}
	line := func(name string, c Counts) draw.Line {
		return draw.Line{Names: []string{name}, Counts: []int64{c.Created, c.Updated, c.Deleted}}
	}
	rows := []draw.Line{line("nodes", r.Nodes), line("relationships", r.Relationships)}
	lines := draw.Tabulate([]string{""}, titles, rows, titles...)
	summary := fmt.Sprintf("%s: %s copied, and %s from %s", value.Count(r.Events(), "event"), value.Count(r.Copied, ""),
		value.Count(r.Events()-r.Copied, ""), value.Count(r.Transactions, "transaction"))
	if r.Rejected > 0 {
		summary += "; " + value.Count(r.Rejected, "") + " rejected"
	}
	state := "has not caught up"
	if r.CaughtUp {
		state = "has caught up"
	}
	return strings.Join(append(lines, summary, draw.Took(r.Seconds)+", and "+state), "\n")
}
