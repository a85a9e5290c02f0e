package scan

import (
	"context"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// pageIDs is how many ids of a set are read, and sent to the server, at once.
const pageIDs = 4096

// Set is ids in ascending order, each once. A nil one is empty.
type Set struct {
	list *List
	file *spill.File
}

// NewSet takes the ids that a function gives, which must be in that order.
func NewSet(workDir string, each func(add func(id int64) error) error) (_ *Set, err error) {
	s := &Set{file: NewListFile(workDir)}
	if err = each(appender(s.file)); err == nil {
		s.list, err = listFrom(s.file, 0)
	}
	return s.unless(err)
}

// Set is Sorted, as a set.
func (m Match) Set(ctx context.Context, rows int64) (_ *Set, err error) {
	s := &Set{file: NewListFile(m.WorkDir)}
	s.list, err = m.AppendSorted(ctx, rows, s.file)
	return s.unless(err)
}

func (s *Set) unless(err error) (*Set, error) {
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close frees its file.
func (s *Set) Close() {
	if s != nil {
		s.file.Close()
	}
}

// Len counts the ids.
func (s *Set) Len() int64 {
	if s == nil {
		return 0
	}
	return s.list.Len()
}

func (s *Set) page(position int64) ([]int64, error) {
	ids := make([]int64, min(pageIDs, s.Len()-position))
	return ids, s.list.read(position, ids)
}

func (s *Set) eachPage(each func(ids []int64) error) error {
	for position := int64(0); position < s.Len(); position += pageIDs {
		ids, err := s.page(position)
		if err == nil {
			err = each(ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Each gives the ids in order.
func (s *Set) Each(each func(id int64) error) error {
	return s.eachPage(func(ids []int64) (err error) {
		for i := 0; i < len(ids) && err == nil; i++ {
			err = each(ids[i])
		}
		return err
	})
}

// Without gives a new set of the ids that none of the others has.
func (s *Set) Without(workDir string, others ...*Set) (*Set, error) {
	var cursors []*Cursor
	for _, other := range others {
		cursors = append(cursors, other.Cursor())
	}
	return NewSet(workDir, func(add func(int64) error) error {
		return s.Each(func(id int64) error {
			for _, cursor := range cursors {
				if has, err := cursor.Has(id); has || err != nil {
					return err
				}
			}
			return add(id)
		})
	})
}

// Ask runs Cypher for each page of the ids, which it finds in $_page. The Cypher gives values of any type as _id,
// and has no RETURN. After a failure, a value may come again.
func (s *Set) Ask(ctx context.Context, conn *neo.Conn, cypher string, each func(*packstream.Reader) error) error {
	keep := func() error { return nil }
	return s.eachPage(func(ids []int64) error {
		m := Match{Conn: conn, Cypher: cypher, Params: map[string]any{"_page": ids}}
		err := m.eachValue(ctx, m.collected()+inRecords, keep, each)
		if neo.TooLarge(err) {
			return m.eachValue(ctx, cypher+" RETURN [_id]", keep, each)
		}
		return err
	})
}

// Cursor looks ids up in a set, in one pass.
type Cursor struct {
	set      *Set
	position int64
	page     []int64
}

// Cursor starts at the least id.
func (s *Set) Cursor() *Cursor { return &Cursor{set: s} }

// Has tells whether the set has an id, which must be no less than the last one that it was asked about.
func (c *Cursor) Has(id int64) (_ bool, err error) {
	for ; c.position < c.set.Len(); c.position++ {
		if len(c.page) == 0 {
			if c.page, err = c.set.page(c.position); err != nil {
				return false, err
			}
		}
		if c.page[0] >= id {
			return c.page[0] == id, nil
		}
		c.page = c.page[1:]
	}
	return false, nil
}
