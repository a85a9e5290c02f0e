package folder

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	names "github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// checkpoint is the content of the marker, which stands in the folder until graph.yaml is written.
type checkpoint struct {
	Version     int    `json:"version" jsonschema:"required"`
	Owner       string `json:"owner"`
	Fingerprint string `json:"fingerprint"`
	// Files are all that the run may write, and Tables those that it has.
	Files  []string          `json:"files"`
	Tables map[string]stored `json:"tables"`
}

// checkpoint gives the zero value where there is no marker.
func (f *folder) checkpoint(ctx context.Context) (c checkpoint, err error) {
	text, err := f.text(ctx, marker)
	if len(text) == 0 { // an empty one is that of a table in parts
		return c, err
	}
	return c, f.decode(marker, text, &c)
}

// Status is as in graph.Target. A folder holds one job, whatever its name.
func (f *folder) Status(ctx context.Context, _ string) (graph.Status, error) {
	c, err := f.checkpoint(ctx)
	if err != nil || c.Fingerprint != "" {
		return graph.Status{Unfinished: c.Fingerprint}, err
	}
	files, err := f.files.List(ctx, f.root)
	used := !errors.Is(err, fs.ErrNotExist)
	if used && err != nil && !errors.Is(err, names.ErrLayout) {
		return graph.Status{}, err
	}
	return graph.Status{HasData: used, Final: used, Summary: value.Count(len(files), "file")}, nil
}

// Check is as in graph.Target.
func (*folder) Check(_ context.Context, job *graph.Job) ([]graph.Fault, error) {
	faults := destructive(&job.Mapping)
	for path, statements := range map[string][]string{"before": job.Before, "after": job.After} {
		if len(statements) > 0 {
			faults = append(faults, graph.Fault{Path: path, Message: "an export folder runs no statements"})
		}
	}
	return faults, nil
}

// export is one run.
type export struct {
	*folder
	*graph.Job
	// Spread is set where the job runs on many machines.
	Spread *cluster.Spread
	mu     sync.Mutex // guards state
	state  checkpoint
}

// Load is as in graph.Target.
func (f *folder) Load(ctx context.Context, job *graph.Job) error { return f.LoadSpread(ctx, job, nil) }

// LoadSpread is as in cluster.Divisible.
func (f *folder) LoadSpread(ctx context.Context, job *graph.Job, spread *cluster.Spread) error {
	e := &export{folder: f, Job: job, Spread: spread}
	files, taken := map[string]string{}, names.Names{}
	for _, s := range job.Steps() {
		if files[s.Table] == "" {
			files[s.Table] = taken.Take(s.Table) + ".parquet"
		}
	}
	if err := e.claim(ctx, slices.Sorted(maps.Values(files))); err != nil {
		return err
	}
	if err := job.Begun(); err != nil {
		return err
	}
	earlier := maps.Clone(e.state.Tables)
	seconds := map[string]float64{}
	tables := slices.DeleteFunc(lists.SortedKeys(files), func(table string) bool {
		if earlier[table].File == "" {
			return false
		}
		sum, err := e.checksum(ctx, files[table])
		return err == nil && sum == earlier[table].SHA256
	})
	var err error
	if e.Spread != nil && len(tables) > 0 {
		err = e.spread(ctx, tables, files)
	} else {
		group, inner := errgroup.WithContext(ctx)
		group.SetLimit(2)
		for _, table := range tables {
			group.Go(func() error {
				start := time.Now()
				done, err := e.write(inner, table, files[table])
				e.mu.Lock()
				defer e.mu.Unlock()
				seconds[table] = time.Since(start).Seconds()
				if err != nil {
					return err
				}
				e.state.Tables[table] = done
				return e.record(inner)
			})
		}
		err = group.Wait()
	}
	for _, s := range job.Steps() {
		table, done := e.state.Tables[s.Table]
		if !done {
			continue
		}
		report := &graph.Report{Read: table.Rows, Seconds: seconds[s.Table]}
		if err == nil {
			report.Filtered, err = e.filtered(ctx, s)
		}
		report.Written = report.Read - report.Filtered
		report.Resumed = min(earlier[s.Table].Rows, report.Written)
		job.Ended(s, report)
	}
	if err != nil {
		return err
	}
	return e.finish(ctx)
}

// filtered counts the rows that are in the file, but make no relationship, as with a null foreign key.
func (e *export) filtered(ctx context.Context, s graph.Step) (int64, error) {
	if s.Relationships == nil || !s.Relationships.Optional {
		return 0, nil
	}
	rows, err := e.Open(ctx, s.Table)
	if err != nil {
		return 0, err
	}
	report, err := mapping.Render(ctx, rows, s, mapping.Options{DryRun: true},
		func(*mapping.Element) error { return nil })
	return report.Filtered, err
}

func (e *export) claim(ctx context.Context, files []string) error {
	old, err := e.checkpoint(ctx)
	if err != nil {
		return err
	} else if old.Fingerprint != e.Unfinished {
		return errors.New("another run has started to write to " + e.root)
	}
	e.state = checkpoint{
		Version: version, Owner: rand.Text(), Fingerprint: e.Fingerprint, Files: files, Tables: map[string]stored{},
	}
	if e.Resume {
		maps.Copy(e.state.Tables, old.Tables)
	}
	for _, name := range old.Files {
		if !slices.Contains(files, name) && names.Plain(name) {
			if err := e.files.Remove(ctx, e.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if err := e.files.MakeFolder(ctx, e.root); err != nil {
		return err
	}
	return e.save(ctx, marker, e.state)
}

func (e *export) hold(ctx context.Context) error {
	text, err := e.text(ctx, marker)
	if err == nil && !bytes.Contains(text, []byte(e.state.Owner)) {
		return graph.ErrTakenOver
	}
	return err
}

func (e *export) record(ctx context.Context) error {
	if err := e.hold(ctx); err != nil {
		return err
	}
	return e.save(ctx, marker, e.state)
}

// part is the file of one table. A machine that writes it a second time writes the same bytes.
type part struct{ Owner, Table, File string }

func (e *export) spread(ctx context.Context, tables []string, files map[string]string) error {
	var parts []string
	for _, table := range tables {
		text, _ := json.Marshal(part{e.state.Owner, table, files[table]}) // it holds only text
		parts = append(parts, string(text))
	}
	results, err := e.Spread.Run(ctx, tables, parts, 0, func(rows int64) {
		e.Progress(graph.Progress{Step: "writing files", Done: rows})
	})
	for i, result := range results {
		var done stored
		if json.Unmarshal([]byte(result), &done) == nil {
			e.state.Tables[tables[i]] = done
		}
	}
	return cmp.Or(err, e.record(ctx))
}

// LoadPart is as in cluster.Divisible.
func (f *folder) LoadPart(ctx context.Context, job *graph.Job, text string) (string, error) {
	var own part
	if json.Unmarshal([]byte(text), &own) != nil || !names.Plain(own.File) {
		return "", errors.New("the part is not one of an export's")
	}
	done, err := (&export{folder: f, Job: job, state: checkpoint{Owner: own.Owner}}).write(ctx, own.Table, own.File)
	if err != nil {
		return "", err
	}
	result, err := json.Marshal(done)
	return string(result), err
}

func (e *export) write(ctx context.Context, table, file string) (stored, error) {
	rows, err := e.Open(ctx, table)
	if err != nil {
		return stored{}, err
	}
	var mixed []string
	for _, c := range rows.Columns() {
		if rows.ArrowSchema().HasField(column.Companion(c.Name)) {
			mixed = append(mixed, c.Name)
		}
	}
	if len(mixed) > 0 {
		e.Warn(fmt.Sprintf("in %s, no one Parquet type holds the values of %s: they show as text or in UTC, "+
			"and companion columns keep them exactly", file, value.List(mixed)))
	}
	done := stored{File: file}
	total := rows.Rows()
	rows = streaming.Observe(rows, func(n int) {
		done.Rows += int64(n)
		e.Progress(graph.Progress{Step: "writing " + file, Done: done.Rows, Total: total})
	})
	sum := sha256.New()
	out := &guarded{e.files, sum, func() error { return e.hold(ctx) }}
	err = parquet.Write(ctx, e.path(file), rows, parquet.WriteOptions{Storage: out})
	done.SHA256 = fmt.Sprintf("%x", sum.Sum(nil))
	return done, err
}

func (e *export) finish(ctx context.Context) error {
	if err := e.hold(ctx); err != nil {
		return err
	}
	whole := manifest{Version: version, FromSQL: e.FromSQL, Tables: e.state.Tables, Mapping: e.Mapping}
	if err := e.save(ctx, manifestName, whole); err != nil {
		return err
	}
	if _, err := e.Complete(); err != nil {
		return err
	}
	if err := e.files.Remove(ctx, e.path(marker)); err != nil {
		return err
	}
	if e.Unfinished == "" && e.Spread == nil || strings.ContainsAny(e.root, "*?[") {
		return nil
	}
	// A kill leaves the file that was being written. It is hidden, and harms nothing if it stays.
	leftovers, _ := e.files.List(ctx, e.path(".cypherframe-*.tmp"))
	for _, name := range leftovers {
		_ = e.files.Remove(ctx, name)
	}
	return nil
}
