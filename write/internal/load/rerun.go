package load

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// rerun keeps a single write that is not safe to repeat from doubling what an unfinished run has committed.
//
// Such a write is a job of one step, whose checkpoints name rows by their numbers, and hold checksums of them.
// So it can be resumed after a bad row was corrected, and a write of other rows is not held up.
// The methods do nothing on a nil rerun.
type rerun struct {
	load  *tableLoad
	queue *queue
	// subject starts the name of every run with the same labels or types, and variant follows it for one statement.
	subject    string
	variant    string
	mapping    string
	properties *properties

	// others names the unfinished runs. If there are any, sums has the number and the checksum of each row.
	others []string
	sums   *spill.File
}

const (
	// samplesPerBatch is the number of rows by which a batch is known in a table that has changed.
	samplesPerBatch = 16
	sumsBytes       = 4 << 20
)

// guard marks a single write as not safe to repeat. A pipeline has its own job.
func (l *tableLoad) guard(q *queue, p *properties, given any, subject ...string) {
	if l.step == nil {
		name := fmt.Sprintf("write-%.12s-", content.Sum(subject...))
		l.rerun = &rerun{load: l, queue: q, properties: p, subject: name, mapping: fmt.Sprint(given)}
		l.rerun.sums = spill.NewFile(l.WorkDir, sumsBytes)
	}
}

// guardStatement knows a statement by its labels and types, so that one which was edited after it failed is noticed.
func (l *tableLoad) guardStatement(q *queue, p *properties, cypher string) {
	text := strings.Join(strings.Fields(cypher), " ")
	l.guard(q, p, text, "query", cmp.Or(strings.Join(labelsIn(cypher), ":"), text))
	if l.rerun != nil {
		l.rerun.variant = fmt.Sprintf("%.8s-", content.Sum(text))
	}
}

// fingerprint stands for all that gives an encoded row its meaning.
func (r *rerun) fingerprint() string {
	texts := []string{r.mapping, fmt.Sprint(r.load.table.Uses())}
	for _, s := range r.properties.Slots {
		texts = append(texts, s.Name)
	}
	return content.Sum(texts...)
}

// list finds the unfinished runs, before the table is read.
func (r *rerun) list(ctx context.Context) (err error) {
	if r == nil {
		return nil
	}
	r.others, err = ledger.Unfinished(ctx, r.load.conn, r.subject)
	return err
}

var crcTable = crc64.MakeTable(crc64.ECMA)

func rowSum(key []byte, p mapping.Pairs) int64 {
	sum := crc64.Checksum(key, crcTable)
	sum = crc64.Update(sum, crcTable, p.Once)
	return int64(crc64.Update(sum, crcTable, p.Set))
}

// placed makes a row's checksum depend on its number. Those of many rows are added up.
func placed(sum, row int64) int64 { return (sum ^ row) * (2*row + 1) }

// add notes the row that a queue is encoding.
func (r *rerun) add(q *queue, row int64, e *mapping.Encoded) error {
	if r == nil || q != r.queue || len(r.others) == 0 {
		return nil
	}
	_, err := r.sums.Write(pack(make([]byte, 0, 16), row, rowSum(e.Key, e.Pairs)))
	return err
}

// sumsOf is for the checkpoint of a batch.
func (r *rerun) sumsOf(ops []*op) *ledger.Sums {
	if r == nil {
		return nil
	}
	var total int64
	var samples []int64
	for i, o := range ops {
		sum := rowSum(o.key, o.Pairs)
		total += placed(sum, o.row)
		if i%(len(ops)/samplesPerBatch+1) == 0 {
			samples = append(samples, sum)
		}
	}
	return &ledger.Sums{Total: total, Samples: samples, Read: r.load.Report.Read}
}

// unfinished is what the ledger says of another run, beside this write's table.
type unfinished struct {
	name, fingerprint string
	// edited is set if it ran another statement.
	stopped, edited bool
	// rows counts what it has committed.
	rows int64
	// related is set if the table seems to have some of those rows, and same if it has them all, in their places.
	related, same bool
}

// compare gives an empty fingerprint if the run has completed.
func (r *rerun) compare(ctx context.Context, name string) (unfinished, error) {
	other, err := (&ledger.Job{Conn: r.load.conn, Name: name}).Summary(ctx)
	if err != nil || other.Rows == 0 || other.Fingerprint == "" || other.Fingerprint == ledger.Forgotten {
		return unfinished{}, err
	}
	u := unfinished{name: name, fingerprint: other.Fingerprint, stopped: other.Stopped, rows: other.Rows}
	samples := map[int64]bool{}
	for _, sum := range other.Samples {
		samples[sum] = true
	}
	var found, total int64
	err = r.eachSum(func(row, sum int64) {
		u.related = u.related || samples[sum]
		if other.Places.Has(row) {
			found++
			total += placed(sum, row)
		}
	})
	u.edited = !strings.HasPrefix(name, r.subject+r.variant)
	remapped := u.fingerprint != r.fingerprint()
	u.same = !remapped && found == u.rows && total == other.Total
	// Another mapping gives other checksums, and leaves only the length to know the table by.
	u.related = u.related || remapped && !u.edited && other.Read == r.load.Report.Read
	return u, err
}

func (r *rerun) eachSum(fn func(row, sum int64)) error {
	section, err := r.sums.All()
	if err != nil {
		return err
	}
	reader := bufio.NewReader(section)
	entry := make([]byte, 16)
	for range r.sums.Size() / 16 {
		if _, err := io.ReadFull(reader, entry); err != nil {
			return err
		}
		pair := value.Reader(entry)
		fn(unpack(&pair), unpack(&pair))
	}
	return nil
}

// await lets a run with the same rows end first, if it is still going.
func (r *rerun) await(ctx context.Context, u unfinished) (unfinished, error) {
	other := &ledger.Job{Conn: r.load.conn, Name: u.name}
	if err := other.Await(ctx, func() { r.load.progress("waiting for an earlier run", 0, 0) }); err != nil {
		return u, err
	}
	return r.compare(ctx, u.name)
}

func (u unfinished) refusal() error {
	way := fmt.Sprintf("add %s to write the rest, or %s to write every row again", diag.Resume, diag.Restart)
	if u.edited {
		way = fmt.Sprintf("it ran another statement: run that one with %s, and %s if need be, "+
			"or add %s to write every row with this one", diag.Resume, diag.Rejects, diag.Restart)
	} else if !u.same {
		way = fmt.Sprintf("it cannot be resumed, because those rows or their mapping have changed: "+
			"give it the same input with %s, or add %s to write every row of this one", diag.Resume, diag.Restart)
	}
	return fmt.Errorf("%w: an earlier run of this write (job %s) did not complete, and has committed %s, "+
		"which would be written twice; %s", graph.ErrRefused, u.name, value.Count(u.rows, "row"), way)
}

// choose gives the run to resume, if any.
func (r *rerun) choose(ctx context.Context) (chosen unfinished, _ error) {
	l := r.load
	for _, name := range r.others {
		u, err := r.compare(ctx, name)
		// Another statement may be going on beside this one, or be meant for other rows.
		if err == nil && u.edited && (!u.related || !u.stopped && !l.Resume) {
			continue
		}
		if err == nil && u.related && !u.stopped && !l.Resume && !l.Restart {
			u, err = r.await(ctx, u)
		}
		switch {
		case err != nil:
		case !u.related && u.stopped:
			l.warn("an earlier write of other rows stopped after %s: cleanup URL %s forgets it",
				value.Count(u.rows, "row"), diag.Job.Set(name))
		case !u.related || l.Restart && l.DryRun:
		case l.Restart:
			_, err = ledger.Cleanup(ctx, l.conn, name)
		case l.Resume && u.same && chosen.name == "":
			chosen = u
		case !l.Resume || !u.same:
			err = u.refusal()
		}
		if err != nil {
			return chosen, err
		}
	}
	if l.Resume && chosen.name == "" {
		l.warn("there is nothing to resume, so the write starts from the beginning")
	}
	return chosen, nil
}

// claim makes the write a job, and gives it its step.
func (r *rerun) claim(ctx context.Context) error {
	if r == nil {
		return nil
	}
	l := r.load
	earlier, err := r.choose(ctx)
	if err != nil || l.DryRun {
		return err
	}
	own := &graph.Job{Name: r.subject + r.variant + rand.Text()[:8], Fingerprint: r.fingerprint()}
	if earlier.same {
		own.Name = earlier.name
		own.Unfinished = earlier.fingerprint
		own.Resume = true
	}
	j := newJobRun(l.conn, own)
	if err := j.claim(ctx); err != nil {
		return err
	}
	l.step = &step{job: j, path: "rows"}
	if !j.Resume {
		return nil
	}
	// Until the claim, that run may have gone on, with a table of its own.
	now, err := r.compare(ctx, j.Name)
	if err == nil && !now.same {
		return now.refusal()
	}
	return err
}

// close forgets the job, unless it has failed and may have committed something. It gives the failure back.
func (r *rerun) close(ctx context.Context, failure error) error {
	if r == nil {
		return failure
	}
	r.sums.Close()
	l, report := r.load, &r.load.Report
	switch {
	case l.step == nil:
	case errors.Is(failure, graph.ErrTakenOver):
		return fmt.Errorf("%w, or the write's nodes with the label %s were deleted", failure, neo.LedgerLabel)
	case failure != nil && (l.step.job.Resume || report.Written+report.Sent+report.Filtered+report.Unknown > 0):
		l.step.job.ledger.MarkStopped(ctx)
		l.warn("the write did not complete: to go on from here, run it again with %s", diag.Resume)
	default:
		if err := r.forget(ctx, l.step.job); err != nil && !errors.Is(err, graph.ErrTakenOver) {
			l.warn("the checkpoints are left in the database, and cleanup URL %s deletes them: %v",
				diag.Job.Set(l.step.job.Name), err)
		}
	}
	return failure
}

func (r *rerun) forget(ctx context.Context, j *jobRun) error {
	const mostAtOnce = 100
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if j.Resume || r.load.log.Transactions() > mostAtOnce {
		if err := j.ledger.Forget(ctx, j.history.String()); err != nil {
			return err
		}
	}
	return j.ledger.Complete(ctx, nil)
}
