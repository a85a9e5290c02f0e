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
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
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
	if format := job.Export.Format; !slices.Contains([]string{"", parquetFormat, csvFormat}, format) {
		message := fmt.Sprintf("the format of an export is parquet or csv, not %s", value.Brief(format))
		faults = append(faults, graph.Fault{Path: "export.format", Message: message})
	}
	if isDense(job) {
		faults = append(faults, offline.Check(&graph.Job{Mapping: job.Mapping}, "an export with dense ids")...)
	}
	return faults, nil
}

// Exports is as in cluster.Exporter.
func (*folder) Exports() {}

// export is one run.
type export struct {
	*folder
	*graph.Job
	// Spread is set where the job runs on many machines.
	Spread *cluster.Spread
	// names has the file of each table.
	names map[string]string
	keys  *endKeys

	mu      sync.Mutex // guards the rest
	state   checkpoint
	seconds map[string]float64
	// recorded is when the marker was last saved.
	recorded time.Time
}

// Load is as in graph.Target.
func (f *folder) Load(ctx context.Context, job *graph.Job) error { return f.LoadSpread(ctx, job, nil) }

// LoadSpread is as in cluster.Divisible.
func (f *folder) LoadSpread(ctx context.Context, job *graph.Job, spread *cluster.Spread) error {
	if isDense(job) {
		return f.loadDense(ctx, job)
	}
	job, err := rejectBadRows(ctx, job)
	if err != nil {
		return err
	}
	e := newExport(f, job)
	e.Spread = spread
	keys, err := planEndKeys(ctx, job)
	if err != nil {
		return err
	}
	defer keys.deck.Close()
	e.keys = keys
	if err := e.begin(ctx); err != nil {
		return err
	}
	earlier := maps.Clone(e.state.Tables)
	err = e.writeAll(ctx, slices.DeleteFunc(lists.SortedKeys(e.names), func(table string) bool {
		if earlier[table].File == "" {
			return false
		}
		sum, err := e.checksum(ctx, e.names[table])
		return err == nil && sum == earlier[table].SHA256
	}))
	for _, s := range job.Steps() {
		table, done := e.state.Tables[s.Table]
		if !done {
			continue
		}
		report := &graph.Report{Read: table.Rows, Seconds: e.seconds[s.Table]}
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

// loadDense runs on one machine, and writes every file even if it resumes, since all must share one numbering.
func (f *folder) loadDense(ctx context.Context, job *graph.Job) error {
	var e *export
	err := offline.Load(ctx, job, func(g *offline.Graph) error {
		d, err := newDense(ctx, job, g)
		defer d.close()
		if err != nil {
			return err
		}
		e = newExport(f, d.asJob())
		e.Resume = false
		if err := e.begin(ctx, denseName); err != nil {
			return err
		}
		if err := e.writeAll(ctx, lists.SortedKeys(e.names)); err != nil {
			return err
		}
		list := func(out io.Writer) error { return d.writeList(out, e.names) }
		return storage.WriteFile(ctx, e.guard(ctx, io.Discard), e.path(denseName), list)
	})
	if err != nil {
		return err
	}
	return e.finish(ctx)
}

// Rehearse is as in cluster.Rehearser.
func (f *folder) Rehearse(ctx context.Context, job *graph.Job) error {
	if isDense(job) {
		return offline.Rehearse(ctx, job, func(g *offline.Graph) error {
			d, err := newDense(ctx, job, g)
			d.close()
			return err
		})
	}
	if _, err := planEndKeys(ctx, job); err != nil {
		return err
	}
	e := newExport(f, job)
	for _, s := range job.Steps() {
		report, err := e.render(ctx, s)
		if report != nil {
			job.Ended(s, report)
		}
		if err != nil {
			return fmt.Errorf("table %s, as %s: %w", s.Table, s, err)
		}
	}
	return e.checkFormat(ctx)
}

func newExport(f *folder, job *graph.Job) *export {
	e := &export{folder: f, Job: job, names: map[string]string{}, seconds: map[string]float64{}, keys: &endKeys{}}
	taken := names.Names{}
	for _, s := range job.Steps() {
		if e.names[s.Table] == "" {
			e.names[s.Table] = taken.Take(s.Table) + "." + cmp.Or(job.Export.Format, parquetFormat)
		}
	}
	return e
}

// checkFormat has nothing to find among dense tables, whose values have all passed a mapping.
func (e *export) checkFormat(ctx context.Context) error {
	if e.Export.Format != csvFormat || isDense(e.Job) {
		return nil
	}
	return checkCSV(ctx, e.Job, lists.SortedKeys(e.names))
}

// begin takes the names of any files besides those of the tables.
func (e *export) begin(ctx context.Context, others ...string) error {
	if err := e.checkFormat(ctx); err != nil {
		return err
	}
	if err := e.claim(ctx, append(slices.Sorted(maps.Values(e.names)), others...)); err != nil {
		return err
	}
	return e.Begun()
}

// Beyond manyTables, a marker after each would take quadratic time.
const manyTables = 50

// writeAll leaves no table that gets keys to another machine, since each would have to read all the nodes.
func (e *export) writeAll(ctx context.Context, tables []string) error {
	keyed := lists.Keep(tables, func(table string) bool { return e.keys.of(table) != nil })
	plain := lists.Without(tables, keyed...)
	if e.Spread != nil && len(plain) > 0 {
		if err := e.spread(ctx, plain); err != nil {
			return err
		}
		plain = nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	findKeys := sync.OnceValue(func() error { return e.keys.find(ctx) })
	if len(keyed) > 0 {
		group.Go(findKeys)
	}
	for _, table := range slices.Concat(plain, keyed) {
		group.Go(func() error {
			start := time.Now()
			if e.keys.of(table) != nil {
				if err := findKeys(); err != nil {
					return err
				}
			}
			done, err := e.write(ctx, table, e.names[table])
			e.mu.Lock()
			defer e.mu.Unlock()
			e.seconds[table] = time.Since(start).Seconds()
			if err != nil {
				return err
			}
			e.state.Tables[table] = done
			if len(e.state.Tables) > manyTables && time.Since(e.recorded) < time.Second {
				return nil
			}
			return e.record(ctx)
		})
	}
	return group.Wait()
}

// filtered counts the rows that are in the file, but make no relationship, as with a null foreign key.
func (e *export) filtered(ctx context.Context, s graph.Step) (int64, error) {
	if s.Relationships == nil || !s.Relationships.Optional {
		return 0, nil
	}
	report, err := e.render(ctx, s)
	if report == nil {
		return 0, err
	}
	return report.Filtered, err
}

// render puts a step's rows through its mapping. The report is nil if the table does not open.
func (e *export) render(ctx context.Context, s graph.Step) (*graph.Report, error) {
	rows, err := e.Open(ctx, s.Table)
	if err != nil {
		return nil, err
	}
	progress := graph.Progress{Step: graph.StepChecking + " " + s.String(), Total: rows.Rows()}
	rows = streaming.Observe(rows, func(n int) {
		progress.Done += int64(n)
		e.Progress(progress)
	})
	return mapping.Render(ctx, rows, s, mapping.Options{DryRun: true}, func(*mapping.Element) error { return nil })
}

func (e *export) claim(ctx context.Context, files []string) error {
	old, err := e.checkpoint(ctx)
	if err != nil {
		return err
	} else if old.Fingerprint != e.Unfinished {
		return errors.New("another run has started to write to " + e.root)
	}
	e.state = checkpoint{Owner: rand.Text(), Fingerprint: e.Fingerprint, Files: files, Tables: map[string]stored{}}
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
	return e.saveMarker(ctx)
}

func (e *export) saveMarker(ctx context.Context) error {
	e.state.Version = versionFor(e.state.Tables)
	err := e.save(ctx, marker, e.state)
	e.recorded = time.Now()
	return err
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
	return e.saveMarker(ctx)
}

// part is the file of one table. A machine that writes it a second time writes the same bytes.
type part struct{ Owner, Table, File string }

func (e *export) spread(ctx context.Context, tables []string) error {
	var parts []string
	for _, table := range tables {
		text, _ := json.Marshal(part{e.state.Owner, table, e.names[table]}) // it holds only text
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
	job = withoutBadRows(job)
	var own part
	if json.Unmarshal([]byte(text), &own) != nil || !names.Plain(own.File) {
		return "", errors.New("the part is not one of an export's")
	}
	e := newExport(f, job)
	e.state.Owner = own.Owner
	done, err := e.write(ctx, own.Table, own.File)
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
	done := stored{File: file}
	if t := e.keys.of(table); t != nil {
		if rows, done.Added, err = e.keys.extend(t, rows); err != nil {
			return done, err
		}
	}
	var mixed []string
	for _, c := range rows.Columns() {
		if rows.ArrowSchema().HasField(column.Companion(c.Name)) {
			mixed = append(mixed, c.Name)
		}
	}
	if len(mixed) > 0 {
		e.Warn(fmt.Sprintf("in %s, no one type holds the values of %s: they show as text or in UTC, "+
			"and companion columns keep them exactly", file, value.List(mixed)))
	}
	total := rows.Rows()
	rows = streaming.Observe(rows, func(n int) {
		done.Rows += int64(n)
		e.Progress(graph.Progress{Step: "writing " + file, Done: done.Rows, Total: total})
	})
	sum := sha256.New()
	if strings.HasSuffix(file, csvEnding) {
		done.Columns = value.MapList(rows.ArrowSchema().Fields(), storeField)
		err = e.writeText(ctx, e.guard(ctx, sum), file, rows)
	} else {
		err = parquet.Write(ctx, e.path(file), rows, parquet.WriteOptions{Storage: e.guard(ctx, sum)})
	}
	done.SHA256 = fmt.Sprintf("%x", sum.Sum(nil))
	return done, err
}

func (e *export) guard(ctx context.Context, sum io.Writer) *guarded {
	return &guarded{e.files, sum, func() error { return e.hold(ctx) }}
}

func (e *export) writeText(ctx context.Context, files storage.FileSystem, file string, rows *frame.Stream) error {
	var guarded []string
	err := storage.WriteFile(ctx, files, e.path(file), func(out io.Writer) (err error) {
		guarded, err = writeCSV(ctx, out, rows)
		return err
	})
	if len(guarded) > 0 {
		e.Warn(fmt.Sprintf("in %s, text of %s that a spreadsheet would run stands behind an apostrophe, "+
			"which only an import removes: Parquet keeps it as it is", file, value.List(guarded)))
	}
	return errors.Join(err, rows.Close())
}

func (e *export) finish(ctx context.Context) error {
	if err := e.hold(ctx); err != nil {
		return err
	}
	whole := manifest{FromSQL: e.FromSQL, Tables: maps.Clone(e.state.Tables), Mapping: e.Mapping}
	whole.excludeAdded()
	whole.Version = versionFor(whole.Tables)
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
