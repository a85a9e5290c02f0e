// Package cluster is how a job's work is handed to other machines. The pipeline, its targets and the
// command's workers share it. A Cluster comes in pipeline.Options.
package cluster

import (
	"context"
	"errors"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
)

// Cluster is a scheduler with machines behind it. It takes a job's pieces, steps and writes.
// It must not start two runs with one Folder, except to replace one that has stopped answering.
type Cluster struct {
	// Folder is the job's work folder. Every machine reaches it by that name, in Storage.
	Folder  string
	Storage storage.FileSystem
	// Run names the run. A second call with the same name goes on where the first has stopped.
	Run string
	// Machines tells about how many there are.
	Machines func(context.Context) int
	// Spread has each task of a stage done by OpenStage and Do, at most so many at once, unless that is 0. It repeats a
	// task whose machine is lost or whose error is ErrRetry. After any other, it cancels the rest,
	// waits for them, and fails.
	Spread func(ctx context.Context, stage string, tasks, atOnce int, progress func(tasks int, rows int64)) error
	// Held fails once the run has been given to another machine.
	Held func(context.Context) error
}

var (
	// ErrRetry marks the error of a task that may succeed later, or on another machine.
	ErrRetry = errors.New("it may pass")
	// ErrPartial is that of a mirror whose target lacks an older row of an incremental table. Nothing was written.
	ErrPartial = errors.New("the target lacks rows that are not new")
	// ErrTask is the error of a task that has failed for good. Its reason, which may show data,
	// goes to the run by way of the work folder.
	ErrTask = errors.New("a task has failed")
)

// Frozen is a graph.Source that gives all its pieces as of one moment.
type Frozen interface {
	// Snapshot names that moment, for as long as this source is open. It is "" if no other can join it.
	Snapshot() string
	// Join moves a source that has read nothing to the moment of another.
	Join(ctx context.Context, snapshot string) error
}

// Divisible is a graph.Target that uses a Spread.
type Divisible interface {
	// LoadSpread is Load for a job on many machines, or on one if spread is nil.
	LoadSpread(ctx context.Context, job *graph.Job, spread *Spread) error
	// LoadPart runs on another machine, whose job has Name, Mapping, Open, Rejects, Warn, Progress and the options. It
	// may be called again for one part, even while an earlier call is under way. Its result counts even with an error.
	LoadPart(ctx context.Context, job *graph.Job, part string) (result string, err error)
}

// Rehearser is a graph.Target that has a dry run of its own.
type Rehearser interface {
	// Rehearse reports on each step as Load would, and changes nothing. It goes on past bad rows.
	// The job has neither Begun, Rejects nor Complete.
	Rehearse(ctx context.Context, job *graph.Job) error
}

// Exporter is a graph.Target that heeds a job's Export. For any other, a job that sets it is refused.
type Exporter interface{ Exports() }

// Shared is a graph.Source that may hold other data beside the graph that a job has written to it.
type Shared interface {
	// AsTarget makes Describe leave that data out, for a comparison with the job's source.
	AsTarget()
}

// Mirrorer is a graph.Target that heeds a job's Mirror, in Load and in Rehearse.
type Mirrorer interface {
	Rehearser
	// CheckMirror is as Check, for what keeps the job from being a mirror.
	CheckMirror(ctx context.Context, job *graph.Job) ([]graph.Fault, error)
}

// VectorChecker is a graph.Target that may be unable to store values of the type VECTOR.
type VectorChecker interface {
	// CheckVectors tells why not, in words that follow "the column holds such values, and".
	CheckVectors(ctx context.Context) error
}

// Spread lets a target hand parts of a load to other machines.
type Spread struct {
	// Machines tells about how many there are.
	Machines func(context.Context) int
	// Run loads parts side by side, at most so many at once, unless that is 0. Each may open the
	// table at its place in tables. Even with an error it gives their results, with "" for a part
	// whose outcome is not known. A part holds no secret.
	Run func(
		ctx context.Context, tables, parts []string, atOnce int, progress func(rows int64),
	) (results []string, err error)
	// Gather takes the place of the job's Rejects, for the rows that parts have rejected since its last call.
	Gather func(ctx context.Context, step graph.Step) error
}
