package load

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/schema"
)

// restarter keeps a job that starts again from creating what its unfinished run has created.
type restarter struct{ *jobRun }

// history is what a job's entry in the ledger keeps across restarts.
type history struct {
	// Counts holds what the target had before the first run, for each pattern of an entry that creates.
	Counts map[string]int64 `json:"counts"`
	// Merged holds the paths of those entries that this run merges.
	Merged []string `json:"merged,omitempty"`
	// Keyless holds the patterns of the entries that it matches by content alone.
	Keyless []string `json:"keyless,omitempty"`
}

func (h history) String() string {
	text, _ := json.Marshal(h) // it holds only text and numbers
	return string(text)
}

// pattern gives a step's first label or its type, in a form whose count the server keeps.
func pattern(s graph.Step) string {
	if s.Nodes != nil {
		return "(n" + optionalLabel(cmp.Or(s.Nodes.Labels...)) + ")"
	}
	return "()-[n" + optionalLabel(s.Relationships.Type) + "]->()"
}

// count gives the stored entities that could be a step's.
func (j *jobRun) count(ctx context.Context, s graph.Step) (int64, error) {
	cypher := "MATCH " + pattern(s) + " RETURN count(n)"
	if s.Nodes != nil && len(s.Nodes.Labels) == 0 {
		cypher = "CALL { " + cypher + " AS nodes } " + ledger.Size + "RETURN nodes - ours"
	}
	rows, err := j.conn.Rows(ctx, cypher, nil)
	if err != nil {
		return 0, err
	}
	return rows[0][0].(int64), nil
}

// recallHistory decides, before any write, which entries merge in place of creating.
// One may where its label or type was new to the target, so that all that it matches is the job's own.
func (j restarter) recallHistory(ctx context.Context) error {
	state, err := j.ledger.State(ctx)
	if err != nil {
		return err
	}
	j.history = history{Counts: map[string]int64{}}
	if state.History != "" && json.Unmarshal([]byte(state.History), &j.history) != nil {
		return ledger.ErrDamaged
	}
	if !j.Resume {
		j.history.Merged = nil
	}
	for _, s := range j.Steps() {
		if j.Resume || s.Mode() != schema.Create {
			continue
		}
		now, err := j.count(ctx, s)
		switch before, counted := j.history.Counts[pattern(s)]; {
		case err != nil:
			return err
		case j.Unfinished == "" || now == 0 || counted && now == before:
			j.history.Counts[pattern(s)] = now
		case counted && before == 0:
			j.history.Merged = append(j.history.Merged, s.Path)
		default:
			return fmt.Errorf("%w: table %s is written as %s in create mode, and what the unfinished run may have "+
				"created cannot be told from what the target had before: go on with %s, or give the entry "+
				"mode: merge; to create every row once more, run cleanup with %s first",
				graph.ErrRefused, s.Table, s, diag.Resume, diag.Job.Set(j.Name))
		}
	}
	j.mergeInstead()
	j.history.Keyless = j.keylessPatterns()
	return nil
}

// recount follows the statements that come first, which may have emptied the target for a reload.
func (j restarter) recount(ctx context.Context) error {
	if len(j.Before) == 0 || len(j.history.Counts) == 0 {
		return nil
	}
	for _, prefix := range []string{"nodes.", "relationships."} {
		begun, err := j.begun(ctx, prefix)
		if err != nil || begun {
			return err
		}
	}
	for _, s := range j.Steps() {
		if j.history.Counts[pattern(s)] == 0 {
			continue
		}
		now, err := j.count(ctx, s)
		if err != nil {
			return err
		}
		j.history.Counts[pattern(s)] = now
	}
	return j.ledger.Describe(ctx, j.Fingerprint, j.history.String())
}

// mergeInstead changes a copy of the job.
func (j restarter) mergeInstead() {
	own := *j.Job
	own.Nodes = slices.Clone(own.Nodes)
	own.Relationships = slices.Clone(own.Relationships)
	j.Job = &own
	for _, s := range j.Steps() {
		switch {
		case !slices.Contains(j.history.Merged, s.Path):
		case s.Nodes != nil:
			s.Nodes.Mode = schema.Merge
			s.Nodes.Nulls = schema.RemoveOnNull
		default:
			r := s.Relationships
			r.Mode = schema.Merge
			r.KeepParallel = true
			if r.Endpoints != schema.MergeEndpoints { // whose nodes are not the job's own
				r.Nulls = schema.RemoveOnNull
			}
		}
	}
}

// restarted tells a step that merges in place of creating.
func (s *step) restarted() bool {
	return s != nil && slices.Contains(s.job.history.Merged, s.entry.Path)
}
