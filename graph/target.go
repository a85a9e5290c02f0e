package graph

import (
	"context"
	"errors"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/schema"
)

// Target stores a graph that comes as tables and a mapping.
type Target interface {
	// Status tells what the target holds, and what it remembers of a job. It changes nothing.
	Status(ctx context.Context, job string) (Status, error)
	// Check gives the faults that would stop the job here. It changes nothing, and opens no table.
	Check(ctx context.Context, job *Job) ([]Fault, error)
	// Load stores the graph, and keeps its progress where a later run finds it.
	Load(ctx context.Context, job *Job) error
	Close() error
}

// Status is a target's answer before a job.
type Status struct {
	// HasData is set if there is anything but our own bookkeeping.
	HasData bool
	// Summary is a text that changes when data comes or goes, such as the counts.
	Summary string
	// Final is set where that data cannot be added to.
	Final bool
	// Refusal, if set, tells the user of such a target what is there, and the way out.
	Refusal string
	// Unfinished is the fingerprint of a run that has not completed, or is empty.
	Unfinished string
	// Stopped is set if that run is known to have ended. Otherwise it was killed, or is still going.
	Stopped bool
	// Watermarks are those that the last completed run left. They are nil if the target can keep none.
	Watermarks map[string]string
}

// Fault is a mistake at one place in a job.
type Fault struct {
	// File and Line are filled in for a pipeline that came from a file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Path is the place as a pipeline file has it, such as "nodes.0.key".
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// ErrRefused marks a job that would mix with other data or with another run. Nothing was written.
var ErrRefused = errors.New("refused")

// ErrTakenOver ends a run whose job another run has claimed.
var ErrTakenOver = diag.ErrTakenOver

// Job is what a Target loads. It may call the functions from any goroutine.
type Job struct {
	Name string
	// Fingerprint stands for the mapping and the content of the tables.
	Fingerprint string
	// Unfinished is what Status gave. If it no longer holds, another run has come between.
	Unfinished string
	// Resume goes on with that run, which has the same fingerprint. Otherwise it is forgotten.
	Resume bool
	Mapping
	// FromSQL is set where all the rows are those of a SQL database.
	FromSQL bool
	// Keys are as in Layout.
	Keys []schema.Constraint
	// Export is set only for an export folder.
	Export Export
	// Before and After are statements in the target's own language.
	Before, After []string

	// Mirror is set only for a target that can be one. KeyTables then names, for each table that holds only new
	// rows, one that has the keys of all. Mirrored takes the counts, once they are sure.
	Mirror    *Mirror
	KeyTables map[string]string
	Mirrored  func(*Changes)
	// Incomplete is set where the tables lack rows that the pipeline has rejected.
	Incomplete bool

	// Begun is called once the target remembers the run, before it stores anything.
	Begun func() error
	// Open gives a table, with the same rows in the same order each time.
	Open func(ctx context.Context, table string) (*frame.Stream, error)
	// Rejects, if set, lets a step go on past bad rows, and takes them at its end.
	Rejects func(ctx context.Context, step Step, rows *frame.Stream) error
	// Ended takes the report of each step, even of one that failed or that an earlier run completed.
	Ended func(step Step, report *Report)
	// Made tells of an index or a constraint, and Warn of anything that the user should know.
	Made, Warn func(text string)
	Progress   func(Progress)
	// Complete is called once all is stored, before the target forgets the run. It gives the watermarks to keep.
	Complete func() (watermarks map[string]string, err error)

	// These are as in the options of package write.

	Workers, BatchSize int
	MaxRejects         int64
	WorkDir            string
}
