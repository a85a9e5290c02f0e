package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cypherframe/cypherframe/cmd/cypherframe/internal/temporal"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/pipeline"
)

// This file has a job as it goes to the workers: a file beside its work folder, with no secret.

// submissionVersion is the latest.
const submissionVersion = 2

// version is 2 for a mirror, a subgraph or hashes. A worker that knows none of them would copy all, as it is.
func (s *submission) version() int {
	if s.Mirror != nil || s.Copy != nil && (s.Copy.Subgraph() != nil || len(s.Copy.HashProperties) > 0) {
		return submissionVersion
	}
	return 1
}

type submission struct {
	Version int    `json:"version"`
	Folder  string `json:"folder"`
	// File and Text are the pipeline's name and content. For a copy, it has only the two locations.
	File string `json:"file"`
	Text []byte `json:"text"`
	// Variables are those of the file's that were set, and are no secret. A worker's own supply the rest.
	Variables map[string]string `json:"variables,omitempty"`
	// Withheld are those that were set, and are secret. A worker must have them, and may not take a default.
	Withheld []string `json:"withheld,omitempty"`
	// Databases are those of FROM and TO, where this machine's variables name them.
	Databases [2]string        `json:"databases"`
	Copy      *graph.Selection `json:"copy,omitempty"`
	// Mirror has the flags of one, as the text of a pipeline file has them.
	Mirror   []byte   `json:"mirror,omitempty"`
	Settings settings `json:"settings"`
	// Outcome is added at the end.
	Outcome *outcome `json:"outcome,omitempty"`
}

// settings are the flags that go to the workers.
type settings struct {
	Merge, Resume, Restart, DryRun, FloatDecimals bool
	Rejects, Mappings, IDProperty                 string
	LabelProperty, TypeProperty                   string `json:",omitempty"`
	Overwrite                                     bool   `json:",omitempty"`
	MaxRejects                                    int64
	ReadWorkers, Workers, BatchSize               int
	Export                                        graph.Export `json:",omitzero"`
	timeouts
}

func absolute(name string) string {
	at := graph.Location{URL: name}
	_, local := at.Path()
	if full, err := filepath.Abs(name); err == nil && name != "" && local && at.Scheme() == "" {
		return full + name[len(strings.TrimRight(name, "/")):] // a last slash marks a folder
	}
	return name
}

// parse gives the pipeline by the variables of some machine. It may have faults, which its run tells.
func (s *submission) parse(own func(string) (string, bool)) (*pipeline.Pipeline, error) {
	for _, name := range s.Withheld {
		if v, _ := own(name); v == "" {
			return nil, usagef("a worker lacks the variable %s, which is not sent with the job, "+
				"since it is a secret: set it on every worker", name)
		}
	}
	p, err := pipeline.Parse(s.File, s.Text, func(name string) (string, bool) {
		if v, sent := s.Variables[name]; sent {
			return v, true
		}
		v, set := own(name)
		return v, set || s.Copy != nil
	})
	if p == nil {
		return nil, err
	}
	p.From.Database = cmp.Or(p.From.Database, s.Databases[0])
	p.To.Database = cmp.Or(p.To.Database, s.Databases[1])
	return p, nil
}

// identify gives the same id for the same name and target, so that Temporal runs one such job at a
// time, and a resumed one finds its folder.
func (s *submission) identify() (id, to string, _ error) {
	p, err := s.parse(func(name string) (string, bool) {
		return cmp.Or(os.Getenv(name), name), true
	})
	if err != nil {
		return "", "", err
	}
	s.Databases = [2]string{
		cmp.Or(withLogin(p.From, "FROM").Database, os.Getenv("CYPHERFRAME_FROM_DATABASE")),
		cmp.Or(withLogin(p.To, "TO").Database, os.Getenv("CYPHERFRAME_TO_DATABASE")),
	}
	p.To.Database = s.Databases[1]
	to = p.To.String()
	outputs := []string{}
	for _, t := range p.Tables {
		if t.Output != "" && p.To.URL == "" {
			outputs = append(outputs, graph.Location{URL: t.Output}.String())
		}
	}
	slices.Sort(outputs)
	return fmt.Sprintf("%s-%.8s", glob.Names{}.Take(p.Name), content.Sum(append(outputs, p.Name, to)...)), to, nil
}

func (s *submission) save(
	ctx context.Context, store storage.FileSystem, name string, guard func(context.Context) error,
) error {
	return storage.WriteFile(ctx, store, name, func(w io.Writer) error {
		return errors.Join(json.NewEncoder(w).Encode(s), guard(ctx))
	})
}

func loadSubmission(ctx context.Context, store storage.FileSystem, name string) (*submission, error) {
	s := new(submission)
	err := fileio.ReadFile(ctx, store, name, func(r io.Reader) error { return json.NewDecoder(r).Decode(s) })
	if s.Version > submissionVersion {
		return nil, limit.Newer(name, s.Version, submissionVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("read the job, from a --work-dir that all machines must share: %w", err)
	}
	return s, nil
}

// submit hands a job to Temporal and, unless it is to detach, follows it.
func (j *job) submit(ctx context.Context, s *submission) error {
	id, to, err := s.identify()
	if err == nil {
		s.Mirror, err = j.mirror.encode()
	}
	if err != nil {
		return err
	}
	client, err := j.temporal.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	store := everyStorage()
	root := strings.TrimRight(absolute(j.workDir), "/")
	s.Version = s.version()
	s.Folder = root + "/" + id
	s.Settings = j.settings
	s.Settings.Rejects = absolute(j.Rejects)
	s.Settings.Mappings = absolute(j.Mappings)
	job := temporal.Job{File: fmt.Sprintf("%s.%.8s.json", s.Folder, rand.Text()), To: to}
	err = store.MakeFolder(ctx, root)
	if err == nil {
		err = s.save(ctx, store, job.File, context.Cause)
	}
	if err != nil {
		return fmt.Errorf("store the job in the work folder: %w", err)
	}
	switch err := client.Start(ctx, id, job); {
	case errors.Is(err, temporal.ErrRunning):
		_ = store.Remove(ctx, job.File) // it is small
		return fmt.Errorf("%w: see job attach, and job cancel", err)
	case err != nil:
		return err
	case j.noWait && j.asJSON:
		return j.printJSON(map[string]string{"id": id})
	case j.noWait:
		return j.print(id)
	}
	j.logf("started the job %s", id)
	return j.attach(ctx, client, id)
}

// attach follows a job, and ends as its local run would.
func (j *job) attach(ctx context.Context, client *temporal.Client, id string) error {
	status, err := client.Status(ctx, id)
	if err != nil {
		return err
	}
	meter := j.meter()
	noWorker := sync.OnceFunc(func() {
		j.logf("waiting for a worker on the queue %s: start one with cypherframe worker", status.Queue)
	})
	failure, err := client.Await(ctx, status, meter.show, noWorker)
	meter.clear()
	if err != nil {
		j.logf("The job goes on. To follow it, run job attach %s; to stop it, job cancel %[1]s.", id)
		return err
	}
	s, err := loadSubmission(ctx, everyStorage(), status.File)
	if err != nil || s.Outcome == nil {
		return cmp.Or(failure, err, errors.New("the job has ended, but has left no report"))
	}
	j.Rejects = s.Settings.Rejects
	return j.finish(s.Outcome)
}
