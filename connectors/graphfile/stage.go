package graphfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
)

// This file sorts the entities of any format into tables like those of an export: one for each set of labels, and one
// for each type. It numbers the nodes, and finds the ends of the relationships, so every fault shows before a write.

// reader gives a stage all the entities of some files.
type reader func(context.Context, *stage) error

// errAgain is that of a reader which has learnt something of its files, and needs a new stage.
var errAgain = errors.New("read the files again")

// repeats is what becomes of a node whose id an earlier one has.
type repeats int

const (
	repeatsAreBad repeats = iota
	repeatsAreSkipped
	repeatsAddUp
)

const (
	sorterBytes = 48 << 20
	mostTables  = 5000
	mostNames   = 200_000
)

type stage struct {
	Options
	dictionary

	// A reader sets these.
	repeats      repeats
	skipDangling bool
	// onDangling, if set, is asked about a relationship that lacks an end, and may end the read.
	onDangling func() error
	// lost tells, by property, what its texts may have been.
	lost func(relationship bool, name string) lostTypes
	// idProperties has the property that stores the ids of each space, or "" where its files disagree.
	idProperties map[string]string

	// sorted holds the nodes by their refs, and the relationships. Both arrays of two are in that order.
	sorted [2]*spill.Sorter
	// namedIDs is set once an id does more than number its entity.
	namedIDs [2]bool
	rows     *spill.Buckets
	dealer   *spill.Dealer
	tables   map[string]*table
	nodes    int64
	warnings tally
	key, row []byte
	sized    []byte
}

// table is what a stage knows of the entities with the same tokens.
type table struct {
	tokens       []string
	relationship bool
	bucket       int
	rows, bad    int64
	columns      map[string]*profile
	// spaces has those of the nodes' ids.
	spaces []string
}

func newStage(opts Options) *stage {
	s := &stage{
		Options: opts, dictionary: dictionary{numbers: map[string]int{}}, tables: map[string]*table{},
		sorted: [2]*spill.Sorter{
			spill.NewSorter(opts.WorkDir, sorterBytes), spill.NewSorter(opts.WorkDir, sorterBytes),
		},
		rows: spill.NewBuckets(opts.WorkDir, 16<<20, 16<<10),
		lost: func(bool, string) lostTypes { return 0 }, idProperties: map[string]string{},
	}
	s.dealer = s.rows.Dealer()
	return s
}

func (s *stage) close() {
	s.sorted[0].Close()
	s.sorted[1].Close()
	s.rows.Close()
}

// load gives a stage that is ready to be read.
func load(ctx context.Context, opts Options, read reader) (*stage, error) {
	for {
		s := newStage(opts)
		err := read(ctx, s)
		if err == nil {
			err = s.deal(ctx)
		}
		if err == nil {
			return s, nil
		}
		s.close()
		if !errors.Is(err, errAgain) {
			return nil, err
		}
	}
}

func side(relationship bool) int {
	if relationship {
		return 1
	}
	return 0
}

// isMereNumber tells the form of the ids that APOC and we make up, as in n7 and e7.
func isMereNumber(id string) bool {
	return len(id) > 1 && (id[0] == 'n' || id[0] == 'e') && strings.TrimLeft(id[1:], "0123456789") == ""
}

// keepID is for a format in which an id may be the entity's only name. It is stored unless all are made up.
func (s *stage) keepID(e *entity, id string, madeUp bool) {
	e.properties = append(e.properties, property{name: idName, value: id})
	named := &s.namedIDs[side(e.relationship)]
	*named = *named || !madeUp
}

func (s *stage) add(e *entity) error {
	e.checkNames()
	if err := s.check(e); err != nil {
		return err
	}
	s.key = s.key[:0]
	if e.identified {
		s.key = e.appendKey(s.key)
	}
	s.row = s.encode(s.row[:0], e)
	if len(s.names) > mostNames {
		return e.at.errorf("the graph has more than the limit of %s of labels, types and properties: "+
			"check that the right columns hold the labels and types", value.Count(mostNames, "name"))
	}
	return s.sorted[side(e.relationship)].Add(s.key, s.row)
}

func (s *stage) check(e *entity) error {
	if e.fault == "" || s.KeepInvalid {
		return nil
	}
	return fmt.Errorf("%s; correct it, or set bad rows aside with %s", e.fault, diag.Rejects)
}

// deal moves the entities to their tables.
func (s *stage) deal(ctx context.Context) error {
	nextNode := s.folded(ctx, false)
	index, err := spill.NewIndex(s.WorkDir, 64<<20, func() (key, number []byte, _ error) {
		for {
			e, known, err := nextNode()
			if err != nil {
				return nil, nil, err
			}
			s.nodes++
			if err := s.place(e, s.nodes, nil); err != nil {
				return nil, nil, err
			}
			if known {
				return e.appendKey(nil), appendCount(nil, int(s.nodes)), nil
			}
		}
	})
	s.sorted[0].Close()
	if err != nil {
		return err
	}
	defer index.Close()
	defer s.sorted[1].Close()
	next := s.folded(ctx, true)
	for {
		e, _, err := next()
		if err == io.EOF { //nolint:errorlint // a cut file wraps it
			return s.dealer.Flush()
		}
		if err == nil {
			err = s.link(e, index)
		}
		if err != nil {
			return err
		}
	}
}

// folded gives the entities with one id as one, where the format has them so. Known tells the first that has its id.
func (s *stage) folded(ctx context.Context, relationships bool) func() (_ *entity, known bool, _ error) {
	var key, row, last []byte
	var e, later entity
	var first place
	next, err := s.sorted[side(relationships)].Sorted()
	if err == nil {
		key, row, err = next()
	}
	return func() (*entity, bool, error) {
		if err != nil || ctx.Err() != nil {
			return nil, false, cmp.Or(context.Cause(ctx), err)
		}
		s.decode(row, &e)
		known := e.identified && !bytes.Equal(key, last)
		if known {
			first = e.at
		} else if e.identified {
			e.fail("%s has %s too", first, e.ref)
		}
		last = key
		var several []string
		for key, row, err = next(); err == nil && e.identified && bytes.Equal(key, last); key, row, err = next() {
			s.decode(row, &later)
			switch {
			case later.implied:
			case e.implied:
				e, later = later, e
			case s.repeats == repeatsAddUp:
				several = lists.AddNew(several, e.absorb(&later)...)
			case s.repeats == repeatsAreSkipped:
				s.warnings.add("nodes whose id an earlier one has are skipped, as the arguments say", later.at)
			default:
				return &e, known, nil
			}
		}
		for _, name := range several {
			p := &e.properties[e.find(name)]
			p.value = distinct(asList(p.value))
			if value.Storable(p.value) != nil {
				e.fail("the rows with %s give the property %q values of several types, which no list can hold",
					e.ref, name)
				p.value = value.Text(p.value)
			}
		}
		return &e, known, nil
	}
}

func (s *stage) link(e *entity, index *spill.Index) error {
	s.key = e.ends[0].appendKey(s.key[:0])
	split := len(s.key)
	s.key = e.ends[1].appendKey(s.key)
	ends := []any{nil, nil}
	err := index.Find([][]byte{s.key[:split], s.key[split:]}, func(i int, number []byte) {
		reader := value.Reader(number)
		ends[i] = int64(reader.Count())
	})
	if err != nil {
		return err
	}
	if missing := slices.Index(ends, nil); missing >= 0 {
		if s.onDangling != nil {
			return s.onDangling()
		}
		if s.skipDangling {
			s.warnings.add("relationships that lack an end are skipped, as the arguments say", e.at)
			return nil
		}
		e.fail("no node has %s", e.ends[missing])
	}
	return s.place(e, 0, ends)
}

// place adds a row to the entity's table: its size, its id or its ends, its fault, and its properties.
func (s *stage) place(e *entity, number int64, ends []any) error {
	t, err := s.tableOf(e)
	if err != nil {
		return err
	}
	if e.relationship {
		s.row = value.Append(value.Append(s.row[:0], ends[0]), ends[1])
	} else {
		s.row = value.Append(s.row[:0], number)
		t.spaces = lists.AddNew(t.spaces, e.space)
	}
	t.rows++
	var properties []byte
	for _, p := range e.properties {
		column := t.columns[p.name]
		if column == nil {
			column = &profile{lost: s.lost(e.relationship, p.name)}
			t.columns[p.name] = column
		}
		if column.lastRow == t.rows {
			e.fail("it has the property %q twice", p.name)
			continue
		}
		column.lastRow = t.rows
		column.add(p.value)
		properties = value.Append(s.append(properties, p.name), p.value)
	}
	if len(t.columns) > infer.MaxColumns-4 {
		return e.at.errorf("the entities of one kind have more than the limit of %s between them",
			value.Count(infer.MaxColumns-4, "property name"))
	}
	if e.fault != "" {
		t.bad++
	}
	s.row = append(appendText(s.row, e.fault), properties...)
	s.sized = append(appendCount(s.sized[:0], len(s.row)), s.row...)
	s.dealer.Add(t.bucket, s.sized)
	return cmp.Or(s.check(e), s.dealer.Err())
}

func (s *stage) tableOf(e *entity) (*table, error) {
	slices.Sort(e.tokens)
	e.tokens = slices.Compact(e.tokens)
	key := strings.Join(e.tokens, "\x00")
	if e.relationship {
		key = "\xff" + key // after all nodes
	}
	if s.tables[key] == nil {
		if len(s.tables) == mostTables {
			return nil, e.at.errorf("the graph has more than the limit of %s of labels and types: "+
				"check that the right columns hold them", value.Count(mostTables, "set"))
		}
		s.tables[key] = &table{
			tokens: slices.Clone(e.tokens), relationship: e.relationship, bucket: len(s.tables),
			columns: map[string]*profile{},
		}
	}
	return s.tables[key], nil
}

// tally counts the cases of each warning.
type tally struct {
	texts  []string
	counts map[string]int
	firsts map[string]fmt.Stringer
}

// add takes the place of the case, or nil.
func (t *tally) add(text string, at fmt.Stringer) {
	if t.counts == nil {
		t.counts = map[string]int{}
		t.firsts = map[string]fmt.Stringer{}
	}
	if t.counts[text] == 0 {
		t.texts = append(t.texts, text)
		t.firsts[text] = at
	}
	t.counts[text]++
}

func (t *tally) list() []string {
	return value.MapList(t.texts, func(text string) string {
		count := value.Count(t.counts[text], "case")
		if t.firsts[text] == nil {
			return fmt.Sprintf("%s (%s)", text, count)
		}
		return fmt.Sprintf("%s (%s, from %s on)", text, count, t.firsts[text])
	})
}
