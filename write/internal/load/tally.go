package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/resolve"
)

// tally counts each row of a write once, and tells of its progress.
type tally struct {
	mapping.Tally
	// warningCounts change only inside Note.
	warningCounts
	listener func(graph.Progress)
	// unproven is set where a row that is committed may have found nothing to apply to.
	unproven bool
}

// warningCounts are the counts behind a write's warnings.
type warningCounts struct {
	// Several counts the ops that matched more than one relationship.
	Several int64 `json:"several"`
	// Unmatched counts the ops that a merge has created for lack of a key.
	Unmatched int64 `json:"-"`
	// Unwanted counts the filtered rows that the mapping has left out.
	Unwanted int64 `json:"unwanted"`
}

func (t *tally) filter() {
	t.Note(func(r *graph.Report) {
		r.Filtered++
		t.Unwanted++
	})
}

func (t *tally) progress(step string, done, total int64) {
	if t.listener != nil {
		t.listener(graph.Progress{Step: step, Done: done, Total: total})
	}
}

func (t *tally) warn(format string, args ...any) {
	t.Note(func(r *graph.Report) { r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...)) })
}

// conclude works out what follows from the counts of the whole table.
func (t *tally) conclude(allowUnmatched bool) {
	r := &t.Report
	r.NotAttempted = r.Read - r.Written - r.Unchanged - r.Folded - r.Filtered - r.Rejected - r.Unknown
	if r.Folded > 0 {
		t.warn("%s", resolve.FoldWarning(r.Folded))
	}
	if t.Several > 0 {
		t.warn("%s matched more than one relationship, and applied to all of them: "+
			"a key tells parallel relationships apart", value.Count(t.Several, "row"))
	}
	if t.Unmatched > 0 {
		t.warn("%s cannot be matched for lack of a key: each was created, beside any that the target had",
			value.Count(t.Unmatched, "row"))
	}
	if t.unproven && r.Written > 0 {
		r.Sent = r.Written
		r.Written = 0
		t.warn("the statement's shape hides whether it found something for each row, so they count as sent")
	}
	if r.Filtered > t.Unwanted && !allowUnmatched {
		t.warn("%s matched nothing to delete", value.Count(r.Filtered-t.Unwanted, "row"))
	}
}

func (t *tally) account(p *pass, ops []*op, misses []miss, counters neo.Counters) {
	written := int64(len(ops) - len(misses))
	rows := p.finishedRows(ops)
	for _, m := range misses {
		rows -= m.op.rowCount()
		t.miss(m)
	}
	t.Note(func(r *graph.Report) {
		for _, o := range ops {
			if o.several {
				t.Several++
			}
			if o.parallel && p.load.rerun != nil { // a pipeline has matched it by content
				t.Unmatched++
			}
		}
		r.NodesCreated += int64(counters.NodesCreated)
		r.NodesDeleted += int64(counters.NodesDeleted)
		r.RelationshipsCreated += int64(counters.RelationshipsCreated)
		r.RelationshipsDeleted += int64(counters.RelationshipsDeleted)
		if !p.preliminary {
			r.Written += written
			r.Folded += rows - written
			t.progress(graph.StepWriting, r.Written+r.Unchanged+r.Folded+r.Filtered+r.Rejected, r.Read)
		}
	})
}

func (t *tally) miss(misses ...miss) {
	for _, m := range misses {
		if m.Cause != "" {
			t.Reject(m.Reject, m.op.rows()...)
		} else {
			t.Note(func(r *graph.Report) { r.Filtered += m.op.rowCount() })
		}
	}
}

// countDryRun adds to the counts of a dry run.
func (t *tally) countDryRun(keys, existing int) {
	t.Note(func(r *graph.Report) {
		r.Plan.Keys += int64(keys)
		r.Plan.Existing += int64(existing)
		t.progress("looking up", r.Plan.Keys, r.Read)
	})
}

func (t *tally) addShare(part *shareReport) {
	all := func(r *graph.Report, c *warningCounts) []*int64 {
		return append(serverCounts(r), &r.Written, &r.Folded, &r.Filtered, &r.Rejected, &r.Unknown, &r.Resumed,
			&c.Several, &c.Unwanted)
	}
	r := &t.Report
	for i, count := range all(&part.Report, &part.Counts) {
		*all(r, &t.warningCounts)[i] += *count
	}
	r.Rejects = append(r.Rejects, part.Rejects...)
	slices.SortFunc(r.Rejects, func(a, b graph.Reject) int { return cmp.Compare(a.Row, b.Row) })
	r.Rejects = r.Rejects[:min(len(r.Rejects), mapping.RejectsInReport)]
	r.Warnings = lists.AddNew(r.Warnings, part.Warnings...)
	r.ConstraintsCreated = lists.AddNew(r.ConstraintsCreated, part.ConstraintsCreated...)
}
