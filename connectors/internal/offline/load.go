package offline

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/schema"
)

// load is one run. Each row becomes a record of text on disk, with a number of its
// own. All that follows goes by hashes, in buckets that fit in memory, so nothing is looked up row by row.
type load struct {
	*graph.Job
	// folder is set in a run for the importer. In any other, the records keep every value exactly.
	folder
	exact, dryRun bool
	// nodes and relationships are in the order of a load, and so of their numbers.
	nodes, relationships []*part
	keys                 keys
	columns              dictionary
	// stage holds each part's records, and ends the hashes of the keys by which relationships find their nodes.
	stage, ends *spill.Buckets
	// badNodes is bad as it stood before the relationships, and so needs no lock.
	badNodes spill.Bits
	// words counts those of all ranks.
	words atomic.Int64
	// buckets counts those of the stage.
	buckets atomic.Int64

	mu      sync.Mutex // guards the rest
	scratch []io.Closer
	bad     spill.Bits
	// causes holds why each bad record is so, by its number.
	causes *spill.Sorter
}

// part is the entities of one step, or the nodes that a step of relationships merges.
type part struct {
	step graph.Step
	// place is the step's among all, and number among those of relationships.
	place, number int
	// merged is the part of the nodes that these relationships merge, if they do.
	merged *part
	// ofEnds is set on such nodes. Each row gives two records.
	ofEnds bool
	// keys, if the records merge, holds their key. For ends it has that of each side.
	keys []*key
	// key is that of the step's rows, which nodes have even if they do not merge.
	key    *key
	bucket int
	// A record's number is base plus its row, which is 1 to rows.
	base, rows int64
	report     *graph.Report
	// These count what became of the records. One that is matched has gone into a record of an earlier part.
	rejected, folded, matched, written int64
	// changed holds, for each property, the place of the last step that has changed it in any record.
	changed map[string]int
	// used holds the columns of its records.
	used    map[int]bool
	longest int
	// multiline is set where a value has a line break.
	multiline bool
	files     []string

	ranks *ranks

	// endKeys holds the keys of a relationship's ends, and packed is set where any record has such a
	// key in place of an end.
	endKeys [2]*key
	packed  [2]bool
	// links holds the other ends by windows of rows. It is nil before the join, and once a fold has
	// put the ends in the records.
	links       *spill.Buckets
	firstWindow int
	// rising is set where each pair of ends is greater than the last. Sources are then the least and the greatest.
	rising  bool
	sources [2]int64
}

const (
	sorterBytes = 32 << 20
	memoryBytes = 4 << 20
	// Records go to one bucket at a time, and hashes to all.
	recordChunk, hashChunk = 256 << 10, 16 << 10
	mostWorkers            = 4
)

func newLoad(job *graph.Job) *load {
	l := &load{Job: job}
	l.columns.ids = map[column]int{}
	l.stage = l.newBuckets(recordChunk)
	l.ends = l.newBuckets(hashChunk)
	l.causes = l.newSorter()
	for place, s := range job.Steps() {
		p := &part{step: s, place: place, bucket: l.newBucket()}
		if s.Nodes != nil {
			l.nodes = append(l.nodes, p)
			continue
		}
		p.number = len(l.relationships)
		l.relationships = append(l.relationships, p)
		if s.Relationships.Endpoints == schema.MergeEndpoints {
			p.merged = &part{step: s, place: place, ofEnds: true, bucket: l.newBucket()}
			l.nodes = append(l.nodes, p.merged)
		}
	}
	return l
}

func (l *load) keep(scratch io.Closer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scratch = append(l.scratch, scratch)
}

func (l *load) newBuckets(chunkBytes int) *spill.Buckets {
	b := spill.NewBuckets(l.WorkDir, memoryBytes, chunkBytes)
	l.keep(b)
	return b
}

func (l *load) newSorter() *spill.Sorter {
	s := spill.NewSorter(l.WorkDir, sorterBytes)
	l.keep(s)
	return s
}

// newBucket gives an empty one of the stage.
func (l *load) newBucket() int { return int(l.buckets.Add(1)) - 1 }

func (l *load) close() {
	for _, scratch := range l.scratch {
		_ = scratch.Close()
	}
}

func (l *load) parts() []*part { return slices.Concat(l.nodes, l.relationships) }

// ownParts returns one part for each step, without those of merged ends.
func (l *load) ownParts() []*part {
	return slices.DeleteFunc(l.parts(), func(p *part) bool { return p.ofEnds })
}

// partOf finds a record's part among some that are in order.
func partOf(parts []*part, number int64) *part {
	at, _ := slices.BinarySearchFunc(parts, number, func(p *part, number int64) int {
		return cmp.Compare(p.base+p.rows, number)
	})
	return parts[at]
}

func (l *load) run(ctx context.Context, write func(context.Context) error) error {
	start := time.Now()
	if err := l.stageAll(ctx); err != nil {
		return err
	}
	// A bad row that will stop the job spares the rest of the work.
	if l.Rejects != nil || !slices.ContainsFunc(l.parts(), func(p *part) bool { return p.report.Rejected > 0 }) {
		if err := l.link(ctx); err != nil {
			return err
		}
	}
	if err := l.reject(ctx); err != nil {
		return err
	}
	if err := write(ctx); err != nil {
		return err
	}
	l.account(time.Since(start))
	return nil
}

func (l *load) rehearse(ctx context.Context) error {
	l.dryRun = true
	for _, phase := range []func(context.Context) error{l.stageAll, l.link, l.reject} {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	for _, p := range l.ownParts() {
		l.Ended(p.step, p.report)
	}
	return nil
}

// link merges the nodes by key, finds the ends of the relationships, and merges those.
func (l *load) link(ctx context.Context) error {
	l.Progress(graph.Progress{Step: "comparing keys"})
	l.keys.bind(&l.columns)
	hashes, err := l.mergeByKey(ctx, l.nodes)
	if err != nil {
		return err
	}
	l.Progress(graph.Progress{Step: "finding the ends of relationships"})
	if err := l.join(ctx, hashes); err != nil {
		return err
	}
	_, err = l.mergeByKey(ctx, l.relationships)
	return err
}

// parallel calls the functions that start gives, one for each worker, with the numbers below n.
// Their ends are called last.
func parallel(
	ctx context.Context, n int, start func(ctx context.Context) (work func(i int) error, end func() error),
) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0)+1, mostWorkers, n) {
		group.Go(func() error {
			work, end := start(ctx)
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				} else if err := work(i); err != nil {
					return err
				}
			}
			if end == nil {
				return nil
			}
			return end()
		})
	}
	return group.Wait()
}

// eachPart starts with the largest, so that none is left to run alone.
func eachPart(ctx context.Context, parts []*part, work func(context.Context, *part) error) error {
	cells := func(p *part) int64 { return p.rows * int64(len(p.used)) }
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b *part) int {
		return cmp.Compare(cells(b), cells(a))
	})
	return parallel(ctx, len(parts), func(ctx context.Context) (func(int) error, func() error) {
		return func(i int) error { return work(ctx, parts[i]) }, nil
	})
}
