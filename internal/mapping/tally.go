package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Options say how to read a table. The zero value stops at the first bad row.
type Options struct {
	// Cast, Rejects and MaxRejects are as in the options of package write.
	Cast       map[string]string
	Rejects    func(ctx context.Context, rows *frame.Stream) error
	MaxRejects int64
	// Single has Render take only what a write outside a pipeline takes, and fail with ErrMapping as that does.
	Single bool
	// DryRun only counts the bad rows.
	DryRun  bool
	WorkDir string
	// Check tells why the target cannot take a value. It is value.Check unless set.
	Check func(any) error
	// CheckVectors, if set, tells why the target cannot take vectors. It is asked only if the mapping stores some.
	CheckVectors func() error
	// Progress hears of the rows read so far, after each frame.
	Progress func(done, total int64)
}

// Tally reads a table, and keeps the account of its rows. The zero value is ready to Open.
type Tally struct {
	opts  Options
	table *Table
	// input is a copy of the table. It and causes, by row, are kept only for Options.Rejects.
	input  *spill.Records
	causes *spill.Sorter

	mu sync.Mutex // guards Report, causes and failure
	// Report is changed through Note while several goroutines run.
	Report graph.Report
	// failure is the reason to go no further.
	failure error

	badMu sync.RWMutex
	bad   spill.Bits
}

// RejectsInReport is the number of bad rows that a report lists.
const RejectsInReport = 10

const rejectsBytes = 16 << 20

// errBadRows is a failure. Finish gives the bad row in its place.
var errBadRows = errors.New("too many bad rows")

// Open gives the table of a stream, to bind a mapping to.
func (t *Tally) Open(rows *frame.Stream, opts Options) (_ *Table, err error) {
	t.opts = opts
	t.table, err = newTable(rows, opts)
	return t.table, err
}

// Close frees the temporary files, which hold nothing that lasts.
func (t *Tally) Close() {
	if t.input != nil {
		t.input.Close()
		t.causes.Close()
	}
}

// Read makes each row the table's current one, and passes its number to add.
// If the row is bad or add fails, it goes on only if setAside gives nil.
func (t *Tally) Read(
	ctx context.Context, rows *frame.Stream, add func(row int64) error, setAside func(row int64, why error) error,
) (err error) {
	if t.opts.Rejects != nil && !t.opts.DryRun { // a rejects file has all the columns
		t.input = spill.NewRecords(t.opts.WorkDir, rejectsBytes)
		t.causes = spill.NewSorter(t.opts.WorkDir, rejectsBytes)
	} else if rows, err = rows.Select(t.table.used()...); err != nil {
		return err
	}
	table := t.table
	return rows.Each(func(f *frame.Frame) error {
		for _, record := range f.Records() {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if t.input != nil {
				if err := t.input.Add(record); err != nil {
					return err
				}
			}
			first := t.Report.Read + 1
			t.Report.Read += record.NumRows()
			table.load(record)
			for table.row = 0; table.row < int(record.NumRows()); table.row++ {
				row := first + int64(table.row)
				if len(table.ignored) > 0 {
					t.Report.Warnings = append(t.Report.Warnings, table.lostLabels()...)
				}
				if why := table.offer(row, add); why != nil {
					if err := setAside(row, why); err != nil {
						return err
					}
				}
			}
		}
		if t.opts.Progress != nil {
			t.opts.Progress(t.Report.Read, rows.Rows())
		}
		return nil
	})
}

// Note changes the report, from any goroutine.
func (t *Tally) Note(change func(*graph.Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.Report)
}

// Stop keeps the first failure, if err is one, and gives it.
func (t *Tally) Stop(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure == nil {
		t.failure = err
	}
	return t.failure
}

// IsRejected tells whether a row has been counted as bad.
func (t *Tally) IsRejected(row int64) bool {
	t.badMu.RLock()
	defer t.badMu.RUnlock()
	return t.bad.Has(row)
}

// Reject counts rows as bad, once each, and calls Stop if there may be no more.
func (t *Tally) Reject(bad graph.Reject, rows ...int64) {
	var err error
	t.Note(func(report *graph.Report) {
		for _, bad.Row = range rows {
			if !t.IsRejected(bad.Row) {
				err = cmp.Or(err, t.keep(bad))
			}
		}
		tooMany := t.opts.Rejects == nil || t.opts.MaxRejects > 0 && report.Rejected > t.opts.MaxRejects
		if err == nil && tooMany && !t.opts.DryRun {
			err = errBadRows
		}
	})
	_ = t.Stop(err) // the reader and the workers ask for it
}

func (t *Tally) keep(bad graph.Reject) error {
	t.badMu.Lock()
	t.bad.Add(bad.Row)
	t.badMu.Unlock()
	t.Report.Rejected++
	listed := t.Report.Rejects
	at, _ := slices.BinarySearchFunc(listed, bad, func(a, b graph.Reject) int { return cmp.Compare(a.Row, b.Row) })
	t.Report.Rejects = slices.Insert(listed, at, bad)[:min(len(listed)+1, RejectsInReport)]
	if t.causes == nil {
		return nil
	}
	texts := value.Append(value.Append(nil, []byte(bad.Column)), []byte(bad.Cause))
	return t.causes.Add(value.Append(nil, bad.Row), texts)
}

// Finish hands the bad rows to Options.Rejects. It gives err back, or the first bad row if such rows were the failure.
func (t *Tally) Finish(ctx context.Context, err error) error {
	if errors.Is(err, errBadRows) {
		first := t.Report.Rejects[0]
		err = first
		if t.opts.Rejects != nil {
			err = TooMany(t.opts.MaxRejects, first)
		}
	}
	if t.input == nil || err != nil && t.Report.Rejected == 0 {
		return err
	}
	if failed := t.deliver(ctx); failed != nil {
		return errors.Join(err, fmt.Errorf("keep the rejected rows: %w", failed))
	}
	return err
}

// Reject describes a bad row as fmt.Errorf would. The name of the column may be empty.
func Reject(kind graph.RejectKind, name, format string, args ...any) graph.Reject {
	err := fmt.Errorf(format, args...)
	return graph.Reject{Column: name, Cause: err.Error(), Kind: kind, Err: err}
}

// TooMany is the error for more bad rows than Options.MaxRejects.
func TooMany(most int64, first graph.Reject) error {
	return fmt.Errorf("more than %s, of which the first is %w", value.Count(most, "bad row"), first)
}
