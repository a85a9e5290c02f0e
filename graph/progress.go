// Package graph holds what reads, writes and connectors say to each other and
// to their callers: progress, reports, rejected rows, the schema of a graph,
// and the two ends of a pipeline, Source and Target.
package graph

// The steps that most jobs have. A job may have others, and may add the name of a table.
const (
	StepReading  = "reading"
	StepChecking = "checking"
	StepWriting  = "writing"
)

// Progress tells how far a job is. A job calls its callback from one goroutine at a time, and waits for it.
type Progress struct {
	// Step is what the job is doing, such as StepReading or StepWriting.
	Step string
	// Done counts the step's rows so far.
	Done int64
	// Total is the number of rows expected, or 0 if that is not known.
	Total int64
}
