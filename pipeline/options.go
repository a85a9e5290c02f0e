package pipeline

import (
	"errors"
	"log/slog"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// Options say how to run a job. The zero value copies between Neo4j servers.
type Options struct {
	// Files reads and writes files: pass file.Files{}. It is needed for Rejects, and for a table's file or output.
	Files graph.Files
	// Connectors open locations by the scheme of their URL, with "" for a path. Without an
	// entry, neo4j and bolt go to Neo4j. A scheme such as neo4j+s falls back on the part before the plus.
	Connectors map[string]graph.Connector

	// Resume goes on with a run that did not complete, if there is one.
	Resume bool
	// Restart forgets such a run. What it wrote stays.
	Restart bool
	// DryRun reads the tables and checks the mapping and every row. It looks up keys and ends, and changes nothing.
	DryRun bool

	// Rejects, if set, is a folder for the bad rows of each table, and lets the job go on past them.
	Rejects string
	// MaxRejects stops the job once a table has more bad rows. Zero means no limit.
	MaxRejects int64

	// ReadWorkers is the number of pieces that are read at once. It is 4 unless set.
	ReadWorkers int
	// Workers and BatchSize are as in the options of package write.
	Workers, BatchSize int
	// WorkDir holds the job's work folder. It is the system's temporary folder unless set.
	WorkDir  string
	Progress func(graph.Progress)
	// HashKey gives the secret for a job that hashes, of at least 16 bytes. It is a function so that no print
	// of the options shows it.
	HashKey func() string

	// Logger, if set, gets the warnings of the report, and the retries of the built-in connector to Neo4j.
	Logger *slog.Logger

	// Cluster is how the command's worker passes its scheduler, whose type is internal. Other callers leave it nil.
	Cluster any
}

// ErrRefused marks a job that would mix with other data or with another run. Nothing was written.
var ErrRefused = graph.ErrRefused

// engine checks the options, and gives them as the engine takes them.
func (o Options) engine(job *spec.Pipeline) (engine.Options, error) {
	scheduler, _ := o.Cluster.(*cluster.Cluster)
	var err error
	switch {
	case o.Cluster != nil && scheduler == nil:
		err = errors.New("the option Cluster is only for the command's worker: leave it nil")
	case o.Files == nil && (o.Rejects != "" || job.NamesFiles()):
		err = errors.New("a job that reads or writes files needs the option Files: pass file.Files{}")
	case o.Resume && o.Restart:
		err = errors.New("a job either resumes or restarts")
	case min(o.ReadWorkers, o.Workers, o.BatchSize) < 0 || max(o.ReadWorkers, o.Workers) > 64 || o.MaxRejects < 0:
		err = errors.New("workers must be 1 to 64, and the batch size and the most rejects cannot be negative")
	default:
		err = publicError(engine.Settings(o).CheckHashKey(job))
	}
	return engine.Options{
		Settings: engine.Settings(o), OpenSource: o.source, OpenTarget: o.target, Scheduler: scheduler,
	}, err
}
