package search

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Report is the result of Copy or of Verify.
type Report struct {
	// Nodes and Relationships count those that were read. Unmatched are those of them that no mapping matches, and
	// Rejected the bad ones.
	Nodes         int64 `json:"nodes"`
	Relationships int64 `json:"relationships"`
	Unmatched     int64 `json:"unmatched"`
	Rejected      int64 `json:"rejected"`

	Indices []IndexReport `json:"indices"`
	// Mended counts the differences that a repair has removed.
	Mended int64 `json:"mended"`
	// Examples are a few differences and bad entities, a line each.
	Examples []string `json:"examples,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds"`

	compared, dry bool
}

// IndexReport counts the documents that Copy has written to an index, or those that Verify expects
// there and their differences.
type IndexReport struct {
	Name      string `json:"name"`
	Documents int64  `json:"documents"`
	Missing   int64  `json:"missing"`
	Stale     int64  `json:"stale"`
	Orphaned  int64  `json:"orphaned"`
}

func (r *Report) total() (sum IndexReport) {
	for _, x := range r.Indices {
		sum.Name = "total"
		sum.Documents += x.Documents
		sum.Missing += x.Missing
		sum.Stale += x.Stale
		sum.Orphaned += x.Orphaned
	}
	return sum
}

func (x IndexReport) differences() int64 { return x.Missing + x.Stale + x.Orphaned }

// Same tells that no difference is left.
func (r *Report) Same() bool { return r.total().differences() == r.Mended }

// String gives the counts as a table, and the examples.
func (r *Report) String() string {
	const mostRows = 30
	total := r.total()
	rows := slices.Clone(r.Indices)
	if len(rows) > mostRows {
		slices.SortStableFunc(rows, func(a, b IndexReport) int {
			return int(min(b.differences(), 1) - min(a.differences(), 1))
		})
		rest := (&Report{Indices: rows[mostRows:]}).total()
		rest.Name = value.Count(len(rows)-mostRows, "other")
		rows = append(rows[:mostRows], rest)
	}
	if len(rows) > 1 {
		rows = append(rows, total)
	}
	titles := []string{"documents", missing, stale, orphaned}
	if !r.compared {
		titles = titles[:1]
	}
	var table []draw.Line
	for _, x := range rows {
		table = append(table, draw.Line{
			Names: []string{x.Name}, Counts: []int64{x.Documents, x.Missing, x.Stale, x.Orphaned},
		})
	}
	lines := draw.Tabulate([]string{"index"}, titles, table, titles...)
	for _, example := range r.Examples {
		lines = append(lines, value.Printable(example))
	}
	lines = append(lines, fmt.Sprintf("read %s and %s: %s matched no mapping, and %s rejected",
		value.Count(r.Nodes, "node"), value.Count(r.Relationships, "relationship"), value.Count(r.Unmatched, ""),
		value.Count(r.Rejected, "")))
	switch {
	case r.dry:
		lines = append(lines, "a dry run: nothing was sent")
	case r.compared && total.differences() == 0:
		lines = append(lines, "no difference in "+value.Count(total.Documents, "document"))
	case r.compared:
		lines = append(lines,
			fmt.Sprintf("%s, and %s mended", value.Count(total.differences(), "difference"), value.Count(r.Mended, "")))
	}
	return strings.Join(append(lines, draw.Took(r.Seconds)), "\n")
}

// tally makes a report, on one goroutine at a time.
type tally struct {
	Report
	sink     *Sink
	start    time.Time
	indices  map[string]*IndexReport
	used     map[*rule]bool
	examples map[string]int
	progress func(graph.Progress)
}

func (s *Sink) newTally(progress func(graph.Progress)) *tally {
	return &tally{
		sink:     s,
		start:    time.Now(),
		indices:  map[string]*IndexReport{},
		used:     map[*rule]bool{},
		examples: map[string]int{},
		progress: progress,
	}
}

func (t *tally) index(name string) *IndexReport {
	if t.indices[name] == nil {
		t.indices[name] = &IndexReport{Name: name}
	}
	return t.indices[name]
}

func (t *tally) documents() (sum int64) {
	for _, x := range t.indices {
		sum += x.Documents
	}
	return sum
}

func (t *tally) count(events []*change.Event, after []rendered) {
	for i, e := range events {
		if e.Type == "" {
			t.Nodes++
		} else {
			t.Relationships++
		}
		if len(after[i].docs) == 0 && after[i].bad == nil {
			t.Unmatched++
		}
		for _, d := range after[i].docs {
			t.index(d.index).Documents++
			for _, r := range d.rules {
				t.used[r] = true
			}
		}
	}
	if t.progress != nil {
		t.progress(graph.Progress{Step: graph.StepReading, Done: t.Nodes + t.Relationships})
	}
}

func (t *tally) example(kind, text string) {
	const most = 5
	t.examples[kind]++
	if t.examples[kind] <= most {
		t.Examples = append(t.Examples, kind+": "+text)
	}
}

func (t *tally) result(complete bool) *Report {
	for _, r := range t.sink.mapping.rules() {
		if complete && !t.used[r] && t.sink.mapping.key != "" {
			t.sink.warnings.add(r.name + " has made no document: its entities were rejected, or it matches none; " +
				"labels, types and properties are case-sensitive")
		}
	}
	t.Indices = []IndexReport{}
	for _, name := range lists.SortedKeys(t.indices) {
		t.Indices = append(t.Indices, *t.indices[name])
	}
	t.Warnings = t.sink.warnings.list()
	t.Seconds = time.Since(t.start).Seconds()
	return &t.Report
}
