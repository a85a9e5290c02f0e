package engine

import (
	"fmt"
	"sync"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// Report is pipeline.Report, which documents it. A checkpoint stores it.
type Report struct {
	Job       string         `json:"job"`
	DryRun    bool           `json:"dry_run,omitempty"`
	Steps     []StepReport   `json:"steps"`
	Changes   *graph.Changes `json:"changes,omitempty"`
	Notes     []string       `json:"notes,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
	Resumable bool           `json:"resumable,omitempty"`
	Seconds   float64        `json:"seconds"`
}

// StepReport accounts for the rows of a table in one of its uses.
type StepReport struct {
	Table string `json:"table"`
	As    string `json:"as"`
	*graph.Report
	RejectsFile string `json:"rejects_file,omitempty"`
}

// reporter gathers what a run has to say. Its methods may be called from any goroutine.
type reporter struct {
	mu         sync.Mutex
	faults     spec.Faults
	report     Report
	onProgress func(graph.Progress)
}

// Warn is warn with a format.
func (r *reporter) Warn(format string, args ...any) { r.warn(fmt.Sprintf(format, args...)) }

// warn adds each warning to the report, once.
func (r *reporter) warn(warnings ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warning := range warnings {
		r.report.Warnings = lists.AddNew(r.report.Warnings, spec.InTableTerms(warning))
	}
}

func (r *reporter) progress(p graph.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.onProgress != nil {
		r.onProgress(p)
	}
}

func (r *reporter) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Notes = append(r.report.Notes, text)
}

// warnOfTable passes on a table's warnings, but for those of values that a companion column has kept.
func (r *reporter) warnOfTable(t *table, warnings []string) {
	for _, warning := range warnings {
		if t.Output != "" || !column.KeptLoss(warning).InCompanion {
			r.Warn("table %s: %s", t.name, warning)
		}
	}
}
