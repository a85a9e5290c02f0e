package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// This file matches the nodes that have no key by their content. A class is the nodes that are equal.

// nodeMatcher decides when to match: before the claim if it can, and again if the nodes may have changed since.
type nodeMatcher struct {
	*jobRun
	// found is nil until match has run.
	found *keyless
}

func (j *nodeMatcher) close() {
	if j.found != nil {
		j.found.space.close()
		j.found = nil
	}
}

// keyless is one match for all the steps of a job, so that no stored node is taken twice.
type keyless struct {
	*jobRun
	space scratch
	// shapes holds one for each set of labels that a row has, and shapeOf the one for each set that is stored.
	shapes  []*shape
	shapeOf map[string]*shape
	// pairs holds each match by its step and row: the node's id, its class and the row's ref.
	pairs *spill.Sorter
	// twins holds, by side, the members of the classes that content alone does not settle. See member.
	twins     [2]*spill.Sorter
	twinCount int64
	// counts holds the stored nodes that each step could match, as they were counted before the match.
	counts []int64
}

// shape is the nodes that have one set of labels.
type shape struct {
	number int64
	labels []string
	compared
	// step is one that has such rows with no key. It is nil if there is none.
	step *graph.Step
	// strict is set where a row also has relationships, as its foreign keys. They are a part of its content.
	strict bool
	// rows and stored count those with no key, and paired the matches.
	rows, stored, paired int64
}

// A class is spelled as its shape and its digest, and a row as its step, its number and its ref.
const classBytes, rowBytes = 24, 16

func (k *keyless) shape(labels []string) *shape {
	labels = slices.Compact(lists.Sorted(labels))
	name := neo.Labels(labels...)
	if k.shapeOf[name] == nil {
		k.shapeOf[name] = &shape{number: int64(len(k.shapes)), labels: labels, compared: compared{}}
		k.shapes = append(k.shapes, k.shapeOf[name])
	}
	return k.shapeOf[name]
}

// storedShape gives the shape that has most of a node's labels, and no others. Another client may have added some.
func (k *keyless) storedShape(labels []string) *shape {
	slices.Sort(labels)
	name := neo.Labels(labels...)
	best, known := k.shapeOf[name]
	if known {
		return best
	}
	for _, s := range k.shapes {
		fits := !slices.ContainsFunc(s.labels, func(label string) bool { return !slices.Contains(labels, label) })
		if fits && len(s.labels) > 0 && (best == nil || len(s.labels) > len(best.labels)) {
			best = s
		}
	}
	k.shapeOf[name] = best
	return best
}

// storedClass gives nil for a node that can equal no row.
func (k *keyless) storedClass(labels, properties any) (*shape, []byte) {
	s := k.storedShape(neo.Strings(labels))
	if s == nil || s.step == nil {
		return nil, nil
	}
	stored := properties.(map[string]any)
	delete(stored, stampProperty)
	key := keys.Properties(s.step.Nodes.Key, "")
	if len(key) > 0 && !slices.ContainsFunc(key, func(name string) bool { return stored[name] == nil }) {
		return nil, nil
	}
	d := s.digest(stored)
	if d == (digest{}) && len(stored) > 0 && !s.strict && !s.hasCreateOnly() { // it has nothing in common with a row
		return nil, nil
	}
	return s, d.appendTo(pack(nil, s.number))
}

func (s *shape) hasCreateOnly() bool {
	return len(s.step.Nodes.CreateOnly) > 0 || s.step.Nodes.Spring.Version != ""
}

// countMatchable gives, for each step of nodes, the stored ones that it could match by content.
func (j *nodeMatcher) countMatchable(ctx context.Context) (counts []int64, err error) {
	counts = make([]int64, len(j.Nodes))
	for at, s := range j.Steps()[:len(j.Nodes)] {
		if byContent(s) && err == nil {
			counts[at], err = j.count(ctx, s)
		}
	}
	return counts, err
}

// match changes nothing. Keep then makes the matches count.
func (j *nodeMatcher) match(ctx context.Context) error {
	counts, err := j.countMatchable(ctx)
	if err != nil {
		return err
	}
	var steps []graph.Step
	for at, s := range j.Steps()[:len(j.Nodes)] {
		if counts[at] > 0 {
			steps = append(steps, s)
		}
	}
	k := &keyless{jobRun: j.jobRun, space: scratch{dir: j.WorkDir}, shapeOf: map[string]*shape{}, counts: counts}
	k.pairs = k.space.sorter()
	k.twins = k.space.sorters()
	j.found = k
	if len(steps) == 0 {
		return nil
	}
	if err := k.match(ctx, steps); err != nil {
		return err
	}
	for _, s := range k.shapes {
		if s.paired < min(s.rows, s.stored) {
			j.Warn(fmt.Sprintf("table %s has no key to tell a changed row from a new one: it adds %s, and leaves %s "+
				"that no row equals", s.step.Table, value.Count(s.rows-s.paired, "node"),
				value.Count(s.stored-s.paired, "")))
		}
	}
	return nil
}

func (k *keyless) match(ctx context.Context, steps []graph.Step) error {
	// A stored node that has a key belongs to the entry with that key, even if no row of it is new.
	for _, n := range k.Nodes {
		s := k.shape(slices.Concat(n.Labels, n.Spring.Parents))
		for _, name := range keys.Properties(n.Key, "") {
			s.compared[name] = true
		}
	}
	rows := k.space.sorter()
	for _, s := range steps {
		if err := k.addRows(ctx, s, rows); err != nil {
			return err
		}
	}
	// A node comes from the query of its shape's first label.
	var firsts, queries []string
	for _, s := range k.shapes {
		first := cmp.Or(s.labels...)
		match := "(n) WHERE size(labels(n)) = 0"
		if first != "" {
			match = "(n" + neo.Labels(first) + ")"
		}
		if s.step != nil && !slices.Contains(firsts, first) {
			firsts = append(firsts, first)
			queries = append(queries, "MATCH "+match+" RETURN id(n), labels(n), properties(n)")
		}
	}
	k.progress("matching nodes", 0, 0)
	stored, err := k.readAll(ctx, &k.space, queries, func(to *spill.Sorter, query int, row []any) error {
		s, class := k.storedClass(row[1], row[2])
		if s == nil || cmp.Or(s.labels...) != firsts[query] {
			return nil
		}
		return to.Add(class, pack(nil, row[0].(int64)))
	})
	if err != nil {
		return err
	}
	return k.pairClasses(ctx, [2]*spill.Sorter{rows, stored})
}

func (k *keyless) addRows(ctx context.Context, s graph.Step, rows *spill.Sorter) error {
	at := stepAt(k.Steps(), s.Path)
	strict := s.Nodes.Ref != "" && slices.ContainsFunc(k.Relationships, func(r graph.Relationships) bool {
		return r.Table == s.Table && (r.Source.Ref == s.Nodes.Ref || r.Target.Ref == s.Nodes.Ref)
	})
	var w *nodes
	met := map[string]*shape{}
	err := k.scan(ctx, s, func(planned writer) func(int64) error {
		w = planned.(*nodes)
		render := w.Renderer()
		return func(row int64) error {
			e, err := render(row)
			if err != nil {
				return err
			}
			name := strings.Join(e.Tokens, "\xff")
			own := met[name]
			if own == nil {
				own = k.shape(e.Tokens)
				met[name] = own
			}
			if len(e.Key) > 0 {
				return nil
			}
			own.step = &s
			own.strict = own.strict || strict
			class := digestOfRow(e, w.properties).appendTo(pack(nil, own.number))
			return rows.Add(class, append(pack(nil, int64(at), row), w.Row.Ref...))
		}
	})
	for _, own := range met {
		own.learn(w.properties)
	}
	return err
}

func (k *keyless) shapeOfClass(class value.Reader) *shape { return k.shapes[unpack(&class)] }

// pair notes the match of a row and a stored node.
func (k *keyless) pair(class, row []byte, id int64) error {
	k.shapeOfClass(class).paired++
	return k.pairs.Add(row[:rowBytes], slices.Concat(pack(nil, id), class, row[rowBytes:]))
}

// addRef tells the relationships of a row where to find it, if it has a ref.
func addRef(refs *spill.Sorter, row []byte, number, class int64) error {
	if len(row) == rowBytes {
		return nil
	}
	return refs.Add(row[rowBytes:], uvarints(number, class))
}

// pairClasses settles each class that has one row and one stored node, and leaves the others that have both as twins.
func (k *keyless) pairClasses(ctx context.Context, sorters [2]*spill.Sorter) error {
	refs := k.space.sorter()
	var class []byte
	var first [2]value.Reader
	var size, twinClass int64
	settleSingle := func() error {
		if size != 1 || first[inTable] == nil || first[inGraph] == nil {
			return nil
		}
		if k.shapeOfClass(class).strict {
			return k.addTwins(refs, twinClass, class, first)
		}
		id := unpack(&first[inGraph])
		return errors.Join(k.pair(class, first[inTable], id), addRef(refs, first[inTable], id, 0))
	}
	err := zip(sorters, func(key value.Reader, data [2]value.Reader) (err error) {
		if !bytes.Equal(key, class) {
			err = settleSingle()
			class = key
			first = data
			size = 0
			twinClass++
		}
		size++
		s := k.shapeOfClass(class)
		s.rows += int64(min(len(data[inTable]), 1))
		s.stored += int64(min(len(data[inGraph]), 1))
		if err != nil || size == 1 || first[inTable] == nil || first[inGraph] == nil {
			return err
		}
		if size == 2 {
			err = k.addTwins(refs, twinClass, class, first)
		}
		return errors.Join(err, k.addTwins(refs, twinClass, class, data))
	})
	err = errors.Join(err, settleSingle())
	if err != nil || k.twinCount == 0 {
		return err
	}
	return k.pairTwins(ctx, refs)
}

var errMatchChanged = fmt.Errorf("another client has changed a node that equalled a row: go on with %s", diag.Resume)

// keep comes before the first row is written.
func (j *nodeMatcher) keep(ctx context.Context) error {
	counts, err := j.countMatchable(ctx)
	if err != nil {
		return err
	}
	// Another run may have gone on until this one took over, or have completed before the claim.
	if j.found != nil && (j.Unfinished != "" || !slices.Equal(counts, j.found.counts)) {
		j.close()
	}
	if j.found == nil {
		begun, err := j.begun(ctx, "nodes.")
		if err != nil || begun {
			return err
		}
	}
	if j.Resume {
		err = j.ledger.Purge(ctx, ledger.MatchedNodes)
	}
	if err == nil && j.found == nil {
		err = j.match(ctx)
	}
	if err != nil {
		return err
	}
	defer j.close()
	return j.found.keep(ctx)
}

// keep puts the matches in the ledger, and stamps the nodes that relationships will ask for.
func (k *keyless) keep(ctx context.Context) error {
	steps := k.Steps()
	var at int64
	var rows []int64
	var named []*op
	flush := func() error {
		if len(rows) == 0 {
			return nil
		}
		err := k.ledger.AddMatches(ctx, ledger.Matches{
			Kind: ledger.MatchedNodes, Step: steps[at].Path, List: equalRows, Rows: rows,
			Stamp: func(tx *neo.Tx) (ledger.Refs, error) {
				err := k.stamp(tx, named)
				return refsOf(named), err
			},
		})
		rows, named = nil, nil
		return err
	}
	salt := newSalt()
	err := k.pairs.Each(func(key, data value.Reader) error {
		step := unpack(&key)
		row := unpack(&key)
		if step != at || len(rows) >= cmp.Or(k.BatchSize, defaultBatchRows) {
			if err := flush(); err != nil {
				return err
			}
			k.progress("matching "+steps[step].String(), row, 0)
		}
		at = step
		rows = append(rows, row)
		id := unpack(&data)
		if ref := data[classBytes:]; len(ref) > 0 {
			salt++
			own := &refs{names: ref, stamp: salt & mapping.StampMask}
			named = append(named, &op{key: data[:classBytes], link: link{id: id}, refs: own})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// isOfClass takes a node as the driver gives it. If that has changed or lost a value, the labels must do.
func (k *keyless) isOfClass(labels, properties any, class []byte) bool {
	var decoder neo.Decoder
	properties, err := decoder.Decode(properties)
	if err != nil || decoder.Doubts > 0 {
		s := k.storedShape(neo.Strings(labels))
		return s != nil && bytes.HasPrefix(class, pack(nil, s.number))
	}
	_, own := k.storedClass(labels, properties)
	return bytes.Equal(own, class)
}

// stamp proves that each node is still of the class in its op's key, since its id may have been reused.
func (k *keyless) stamp(tx *neo.Tx, ops []*op) error {
	if len(ops) == 0 {
		return nil
	}
	rows, err := tx.Rows(setStamps+" RETURN i, n."+stampProperty+", labels(n), properties(n)",
		stampParams(ops, func(o *op) int64 { return o.refs.stamp }))
	if err != nil {
		return err
	}
	if len(rows) < len(ops) {
		return errMatchChanged
	}
	for _, row := range rows {
		o := ops[row[0].(int64)]
		o.refs.stamp, o.refs.stamped = row[1].(int64)
		switch {
		case !k.isOfClass(row[2], row[3], o.key):
			return errMatchChanged
		case !o.refs.stamped:
			return errForeignStamp
		}
	}
	return nil
}
