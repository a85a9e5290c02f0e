package load

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
)

// op is all that a write does to one entity. No two ops touch the same entity, so their order does not matter.
type op struct {
	key []byte
	mapping.Pairs
	row int64
	// place is the position of its first row in the queue, by which a checkpoint names it.
	place int64
	// folded lists the later rows that had the same key.
	folded []int64
	// several is set if more than one stored relationship matched.
	several bool
	// parallel is set on a relationship that nothing tells from another.
	parallel bool
	// refs is set on the op of a node that relationships will find by a ref.
	refs *refs
	// link is set on the op of a relationship, once its nodes are looked up.
	link
}

// opBytes is what an op takes in memory beside its bytes.
const opBytes = 176

func (o *op) size() int       { return len(o.key) + len(o.Once) + len(o.Set) }
func (o *op) rows() []int64   { return append([]int64{o.row}, o.folded...) }
func (o *op) rowCount() int64 { return int64(1 + len(o.folded)) }

// queue keeps encoded rows, and gives them back as ops in the order of their keys.
type queue struct {
	load   *tableLoad
	sorter *spill.Sorter
	buffer []byte
	// number tells the queues of one write apart in the ledger.
	number int
	// preliminary is set where an applied op does not yet finish its rows.
	preliminary bool

	// twin is called with a row whose key an earlier row has. It is nil where each row is an entity of its own.
	twin func(first, later *op)
	// apart leaves such rows as ops of their own, and marks them parallel.
	apart  bool
	next   spill.Next
	head   *op
	pulled int64
	// returned are ops that were taken, and are to be given again.
	returned []*op
}

func newQueue(l *tableLoad, limit int) *queue {
	l.queues++
	return &queue{load: l, sorter: l.scratch.sized(limit), number: l.queues}
}

func (q *queue) push(row int64, e *mapping.Encoded) error {
	b := binary.AppendUvarint(binary.AppendUvarint(q.buffer[:0], uint64(row)), uint64(len(e.Once)))
	b = append(binary.AppendUvarint(b, uint64(len(e.Ref))), e.Ref...)
	q.buffer = append(append(b, e.Once...), e.Set...)
	if err := q.load.rerun.add(q, row, e); err != nil {
		return err
	}
	q.load.queuedBytes += len(e.Key) + len(q.buffer)
	return q.sorter.Add(e.Key, q.buffer)
}

// pull gives the next row, or nil. It passes over those rejected since they were pushed.
func (q *queue) pull() (_ *op, err error) {
	if q.next == nil {
		if q.next, err = q.sorter.Sorted(); err != nil {
			return nil, err
		}
	}
	for {
		key, data, err := q.next()
		if err == io.EOF { //nolint:errorlint // a cut file wraps it
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		r := value.Reader(data)
		row := int64(r.Count())
		split := r.Count()
		ref := r.Count()
		q.pulled++
		if q.load.IsRejected(row) {
			continue
		}
		o := &op{
			key: key, row: row, place: q.pulled - 1, Pairs: mapping.Pairs{Once: r[ref : ref+split], Set: r[ref+split:]},
		}
		if q.load.rerun != nil { // a corrected row must not move the others
			o.place = row
		}
		if ref > 0 {
			o.refs = &refs{names: r[:ref:ref]}
		}
		return o, nil
	}
}

// pop gives the next op, or nil.
func (q *queue) pop() (o *op, err error) {
	if len(q.returned) > 0 {
		o, q.returned = q.returned[0], q.returned[1:]
		return o, nil
	}
	o = q.head
	if o == nil {
		o, err = q.pull()
		if o == nil {
			return nil, err
		}
	}
	for {
		if q.head, err = q.pull(); err != nil {
			return nil, err
		}
		if q.head == nil || q.twin == nil || !bytes.Equal(q.head.key, o.key) {
			return o, nil
		}
		if q.apart {
			o.parallel, q.head.parallel = true, true
			return o, nil
		}
		q.twin(o, q.head)
	}
}

// take gives ops up to either bound, and none at the end. It passes over those that an earlier run committed.
// Each op counts as overhead bytes more than it holds.
func (q *queue) take(count, size, overhead int) (ops []*op, err error) {
	for len(ops) < count && size > 0 {
		o, err := q.pop()
		if o == nil {
			return ops, err
		}
		if q.load.step.skips(q, o) || q.load.step.isStored(q, o) {
			continue
		}
		ops = append(ops, o)
		size -= o.size() + overhead
	}
	return ops, nil
}

// fold makes one op do what two rows would do in turn.
func fold(first, later *op) {
	first.folded = append(first.folded, later.row)
	if first.refs != nil {
		first.refs.names = append(first.refs.names, later.refs.names...)
	}
	first.Fold(later.Pairs)
}

// group splits items by a name, in the order in which the names first occur.
func group[T any, K comparable](items []T, name func(T) K) (names []K, groups map[K][]T) {
	groups = map[K][]T{}
	for _, item := range items {
		n := name(item)
		if groups[n] == nil {
			names = append(names, n)
		}
		groups[n] = append(groups[n], item)
	}
	return names, groups
}

// The parts of an op that statements often take.
func keyOf(o *op) []byte { return o.key }
func idOf(o *op) int64   { return o.id }

// miss is an op that was not applied. Without a cause it had nothing to do, which is no fault.
type miss struct {
	op *op
	graph.Reject
}

// errStale asks for a batch to be rolled back and run again with care.
var errStale = errors.New("another client changed the graph during the write")
