package spill

import (
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Ints is a set of integers that gives them in order. Up to its limit it is several times as fast as a Sorter.
type Ints struct {
	dir   string
	limit int
	held  []int64
	// sorter takes over once there are too many.
	sorter *Sorter
}

// NewInts keeps up to limit bytes in memory.
func NewInts(dir string, limit int) *Ints { return &Ints{dir: dir, limit: limit} }

// Add puts an integer in the set.
func (s *Ints) Add(n int64) error {
	s.held = append(s.held, n)
	if 8*len(s.held) < s.limit {
		return nil
	}
	return s.flush()
}

// flush sorts first, which leaves the sorter little to do.
func (s *Ints) flush() error {
	if s.sorter == nil {
		s.sorter = NewSorter(s.dir, 4*s.limit)
	}
	slices.Sort(s.held)
	var key []byte
	for _, n := range s.held {
		key = AppendInt(key[:0], n)
		if err := s.sorter.Add(key, nil); err != nil {
			return err
		}
	}
	s.held = s.held[:0]
	return nil
}

// Each ends the adding, and gives every integer once, in ascending order.
func (s *Ints) Each(fn func(int64) error) error {
	if s.sorter != nil {
		return s.eachOnDisk(fn)
	}
	slices.Sort(s.held)
	for _, n := range slices.Compact(s.held) {
		if err := fn(n); err != nil {
			return err
		}
	}
	return nil
}

func (s *Ints) eachOnDisk(fn func(int64) error) error {
	if err := s.flush(); err != nil {
		return err
	}
	var last value.Reader
	return s.sorter.Each(func(key, _ value.Reader) error {
		if slices.Equal(key, last) {
			return nil
		}
		last = key
		return fn(Int(key))
	})
}

// Close empties the set, which may then be used again.
func (s *Ints) Close() error {
	sorter := s.sorter
	s.held, s.sorter = nil, nil
	if sorter == nil {
		return nil
	}
	return sorter.Close()
}
