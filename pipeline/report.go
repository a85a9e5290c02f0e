package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Report tells what a job did, together with the runs that it has resumed.
type Report struct {
	Job    string `json:"job"`
	DryRun bool   `json:"dry_run,omitempty"`
	// Steps has an entry for each output and each entry of the mapping that was reached.
	Steps []StepReport `json:"steps"`
	// Changes is set by a mirror.
	Changes *graph.Changes `json:"changes,omitempty"`
	// Notes tell of indexes and constraints, and of the rows that a table's steps added or took away.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Resumable is set after a failure that has left work for Resume to build on.
	Resumable bool    `json:"resumable,omitempty"`
	Seconds   float64 `json:"seconds"`
}

// StepReport accounts for the rows of a table in one of its uses.
type StepReport struct {
	Table string `json:"table"`
	// As is a file, or what the rows became, as in (:Person) or [:KNOWS].
	As string `json:"as"`
	*graph.Report
	RejectsFile string `json:"rejects_file,omitempty"`
}

// Rejected counts the rejected rows of all steps.
func (r *Report) Rejected() (rows int64) {
	for _, s := range r.Steps {
		rows += s.Rejected
	}
	return rows
}

// String gives the closing table, without the rare columns that are all zero.
func (r *Report) String() string {
	if r == nil {
		return "no report"
	}
	names := []string{
		"read", "written", "unchanged", "folded", "filtered", "rejected", "not attempted", "unknown", "resumed",
	}
	counts := func(s *graph.Report) []int64 {
		return []int64{
			s.Read, s.Written, s.Unchanged, s.Folded, s.Filtered, s.Rejected, s.NotAttempted, s.Unknown, s.Resumed,
		}
	}
	var rows []draw.Line
	total := draw.Line{Names: []string{"total", ""}, Counts: make([]int64, len(names))}
	var notes []string
	for _, s := range r.Steps {
		rows = append(rows, draw.Line{Names: []string{s.Table, s.As}, Counts: counts(s.Report)})
		for i, n := range counts(s.Report) {
			total.Counts[i] += n
		}
		for _, key := range s.ConstraintsCreated {
			notes = append(notes, "made "+key+" unique")
		}
		if s.RelationshipsDeleted+s.NodesDeleted > 0 {
			notes = append(notes, fmt.Sprintf("table %s deleted %s and %s", s.Table,
				value.Count(s.NodesDeleted, "node"), value.Count(s.RelationshipsDeleted, "relationship")))
		}
		if s.Plan != nil && s.Plan.Replaced > 0 {
			notes = append(notes,
				fmt.Sprintf("table %s would delete %s", s.Table, value.Count(s.Plan.Replaced, "relationship")))
		}
		if s.RejectsFile != "" {
			notes = append(notes, fmt.Sprintf("wrote the rejected rows of table %s to %s", s.Table, s.RejectsFile))
		}
	}
	if len(rows) != 1 {
		rows = append(rows, total)
	}
	lines := draw.Tabulate([]string{"table", "as"}, names, rows, "read", "written", "rejected")
	if r.DryRun {
		lines = append([]string{"Dry run: nothing was changed."}, lines...)
	}
	if r.Changes != nil {
		lines = append(lines, r.Changes.String())
	}
	for _, note := range slices.Concat(r.Notes, notes) {
		lines = append(lines, value.Printable(note))
	}
	return strings.Join(append(lines, draw.Took(r.Seconds)), "\n")
}

// HTML gives what String does, and the warnings, for a notebook.
func (r *Report) HTML() string {
	if r == nil {
		return r.String()
	}
	return draw.Text(strings.Join(append([]string{r.String()}, r.Warnings...), "\n"))
}

// SimpleRender gives a notebook both String and HTML.
func (r *Report) SimpleRender() map[string]any { return draw.Forms(r) }
