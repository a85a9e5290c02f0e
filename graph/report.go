package graph

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Report accounts for every row that a write has read, even if it failed:
// Read is the sum of the eight counts after it.
type Report struct {
	Read int64 `json:"read"`
	// Written rows were committed.
	Written int64 `json:"written"`
	// Sent rows were committed too, by a user's statement whose shape hides whether it found anything for them.
	Sent int64 `json:"sent,omitempty"`
	// Unchanged rows equal what is stored, so a mirror has not written them.
	Unchanged int64 `json:"unchanged,omitempty"`
	// Folded rows were committed as part of an earlier row with the same key.
	Folded int64 `json:"folded"`
	// Filtered rows had nothing to do, such as a delete of what is not there, or an optional
	// relationship with a null end.
	Filtered int64 `json:"filtered"`
	Rejected int64 `json:"rejected"`
	// NotAttempted rows are not in the database, because the write stopped or was a dry run.
	NotAttempted int64 `json:"not_attempted"`
	// Unknown rows were in a commit that the server never answered.
	Unknown int64 `json:"unknown"`
	// Resumed counts those of the written, sent and folded rows that an earlier run of the job had committed.
	Resumed int64 `json:"resumed,omitempty"`

	// These four are the server's counts, from the commits that it confirmed.

	NodesCreated         int64 `json:"nodes_created"`
	NodesDeleted         int64 `json:"nodes_deleted"`
	RelationshipsCreated int64 `json:"relationships_created"`
	RelationshipsDeleted int64 `json:"relationships_deleted"`

	// ConstraintsCreated names the keys that were made unique, as Label(property). They stay so.
	ConstraintsCreated []string `json:"constraints_created,omitempty"`

	Seconds float64 `json:"seconds"`
	// Rejects are the first few rejected rows.
	Rejects  []Reject `json:"rejects,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Plan is set by a dry run.
	Plan *Plan `json:"plan,omitempty"`
	// Changes is set by a mirror.
	Changes *Changes `json:"changes,omitempty"`
}

// Reject is a bad row. A write that it stops returns it as the error.
type Reject struct {
	// Row counts from 1, through the whole table. A header is not a row.
	Row int64 `json:"row"`
	// Column is empty if the cause lies in no one column.
	Column string `json:"column,omitempty"`
	Cause  string `json:"cause"`
	// Kind and Err are for code, as Cause is for people.
	Kind RejectKind `json:"kind,omitempty"`
	// Err is not stored, so it is nil for a row that was rejected by an earlier run or on another machine.
	Err error `json:"-"`
}

// RejectKind tells what is wrong with a row.
type RejectKind string

// The kinds of bad row.
const (
	// RejectInvalid is a row with a value that cannot be read, converted or stored, or with no key.
	RejectInvalid RejectKind = "invalid"
	// RejectUnmatched is a row that does not find the one node or relationship that it needs.
	RejectUnmatched RejectKind = "unmatched"
	// RejectConflict is a row that clashes with another row, or with what is stored.
	RejectConflict RejectKind = "conflict"
	// RejectServer is a row that the server has refused.
	RejectServer RejectKind = "server"
)

// Unwrap gives Err.
func (r Reject) Unwrap() error { return r.Err }

func (r Reject) Error() string {
	if r.Column == "" {
		return fmt.Sprintf("row %d: %s", r.Row, r.Cause)
	}
	return fmt.Sprintf("row %d, column %q: %s", r.Row, r.Column, r.Cause)
}

// Plan is what a write would do.
type Plan struct {
	Columns []ColumnUse `json:"columns"`
	// Constraints says, a sentence each, what is there or would be made for the keys.
	Constraints []string `json:"constraints"`
	Cypher      []string `json:"cypher"`
	// Keys counts the different entities in the table, and Existing those that are stored already.
	Keys     int64 `json:"keys"`
	Existing int64 `json:"existing"`
	// Replaced counts the stored relationships that would be deleted because the table lacks them.
	Replaced int64 `json:"replaced"`
}

// ColumnUse is a column, its type after any cast, and what it becomes.
type ColumnUse struct {
	Column string `json:"column"`
	Type   string `json:"type"`
	Use    string `json:"use"`
}

// String gives the counts as a table, leaving out the rare ones that are zero.
func (r *Report) String() string {
	if r == nil {
		return "no report"
	}
	var lines []string
	if r.Plan != nil {
		lines = append(lines, r.Plan.String(), "")
	}
	largest := max(r.Read, r.NodesCreated, r.NodesDeleted, r.RelationshipsCreated, r.RelationshipsDeleted)
	width := len(value.Count(largest, ""))
	for _, c := range r.counts() {
		lines = append(lines, fmt.Sprintf("%-22s %*s", c.name, width, value.Count(c.n, "")))
	}
	return strings.Join(append(lines, r.outcome()...), "\n")
}

type count struct {
	name   string
	n      int64
	always bool
}

func (r *Report) counts() []count {
	return slices.DeleteFunc([]count{
		{"rows read", r.Read, true},
		{"  written", r.Written, r.Sent == 0},
		{"  sent", r.Sent, false},
		{"  unchanged", r.Unchanged, false},
		{"  folded into another", r.Folded, false},
		{"  filtered out", r.Filtered, false},
		{"  rejected", r.Rejected, true},
		{"  not attempted", r.NotAttempted, false},
		{"  unknown", r.Unknown, false},
		{"nodes created", r.NodesCreated, false},
		{"nodes deleted", r.NodesDeleted, false},
		{"relationships created", r.RelationshipsCreated, false},
		{"relationships deleted", r.RelationshipsDeleted, false},
	}, func(c count) bool { return c.n == 0 && !c.always })
}

// outcome gives the lines below the counts.
func (r *Report) outcome() (lines []string) {
	if r.Changes != nil {
		lines = strings.Split(r.Changes.String(), "\n")
	}
	for _, key := range r.ConstraintsCreated {
		lines = append(lines, "made "+value.Printable(key)+" unique")
	}
	took := draw.Took(r.Seconds)
	if r.Written+r.Sent >= 1000 && r.Seconds > 0 {
		took += ", " + value.Count(int64(float64(r.Written+r.Sent+r.Folded)/r.Seconds), "row") + " a second"
	}
	return append(lines, took)
}

func (p *Plan) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		cells = value.MapList(cells, value.Printable)
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // a strings.Builder cannot fail
	}
	line("Dry run: nothing was changed.")
	line()
	line("Columns")
	for _, c := range p.Columns {
		line("  "+c.Column, c.Type, c.Use)
	}
	section := func(title string, entries []string) {
		if len(entries) > 0 {
			line()
			line(title)
		}
		for _, entry := range entries {
			for text := range strings.Lines(entry) {
				line("  " + strings.TrimRight(text, "\r\n"))
			}
		}
	}
	section("Constraints", p.Constraints)
	section("Cypher", p.Cypher)
	if p.Keys > 0 {
		section("Keys", []string{
			fmt.Sprintf("%s of %s exist already", value.Count(p.Existing, ""), value.Count(p.Keys, "")),
		})
	}
	if p.Replaced > 0 {
		section("Replace", []string{value.Count(p.Replaced, "stored relationship") + " would be deleted"})
	}
	_ = table.Flush()
	return strings.TrimSuffix(out.String(), "\n")
}
