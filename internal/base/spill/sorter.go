package spill

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Sorter orders any number of values by their keys. Those with equal keys keep their order.
type Sorter struct {
	limit   int
	file    *File
	runEnds []int64

	entries []entry
	block   []byte
	held    int
}

type entry struct {
	// prefix is the start of the key, which settles most comparisons without a look at data.
	prefix   [2]uint64
	data     []byte
	keySize  uint32
	position uint32
}

const (
	entryBytes = 48
	blockBytes = 256 << 10
)

func (e *entry) key() []byte { return e.data[:e.keySize:e.keySize] }

// NewSorter keeps up to limit bytes in memory, and sorted runs of that size on disk.
func NewSorter(dir string, limit int) *Sorter { return &Sorter{limit: limit, file: NewFile(dir, 0)} }

// Add copies a key and its value.
func (s *Sorter) Add(key, value []byte) error {
	size := len(key) + len(value)
	if size > cap(s.block)-len(s.block) {
		s.block = make([]byte, 0, max(size, min(blockBytes, 2*s.held)))
		s.held += cap(s.block)
	}
	start := len(s.block)
	s.block = append(append(s.block, key...), value...)
	var prefix [16]byte
	copy(prefix[:], key)
	if len(s.entries) == cap(s.entries) { // append would grow a large slice in many small steps
		s.entries = slices.Grow(s.entries, min(3*len(s.entries), max(s.limit-s.held, 0)/(entryBytes+size)))
	}
	s.entries = append(s.entries, entry{
		prefix: [2]uint64{binary.BigEndian.Uint64(prefix[:]), binary.BigEndian.Uint64(prefix[8:])},
		data:   slices.Clip(s.block[start:]), keySize: uint32(len(key)), position: uint32(len(s.entries)),
	})
	s.held += entryBytes
	if s.held >= s.limit {
		return s.writeRun()
	}
	return nil
}

func (s *Sorter) sort() {
	Sort(s.entries, func(a, b entry) int {
		switch {
		case a.prefix[0] != b.prefix[0]:
			return cmp.Compare(a.prefix[0], b.prefix[0])
		case a.prefix[1] != b.prefix[1]:
			return cmp.Compare(a.prefix[1], b.prefix[1])
		}
		return cmp.Or(bytes.Compare(a.key(), b.key()), cmp.Compare(a.position, b.position))
	})
}

func (s *Sorter) writeRun() error {
	s.sort()
	var sizes []byte
	for _, e := range s.entries {
		sizes = binary.AppendUvarint(sizes[:0], uint64(e.keySize))
		sizes = binary.AppendUvarint(sizes, uint64(len(e.data))-uint64(e.keySize))
		for _, part := range [...][]byte{sizes, e.data} {
			if _, err := s.file.Write(part); err != nil {
				return err
			}
		}
	}
	s.runEnds = append(s.runEnds, s.file.Size())
	clear(s.entries)
	s.entries = s.entries[:0]
	s.block = nil
	s.held = 0
	return nil
}

// Next gives a key and its value, which the caller may keep, or io.EOF after the last.
type Next func() (key, value []byte, err error)

// Sorted ends the adding, and gives everything once, in order.
func (s *Sorter) Sorted() (Next, error) {
	if len(s.runEnds) == 0 {
		s.sort()
		entries := s.entries
		s.entries = nil
		return func() (key, value []byte, err error) {
			if len(entries) == 0 {
				entries = nil
				return nil, nil, io.EOF
			}
			e := entries[0]
			entries = entries[1:]
			return e.key(), e.data[e.keySize:], nil
		}, nil
	}
	if err := s.writeRun(); err != nil {
		return nil, err
	}
	s.entries = nil
	var open runs
	start := int64(0)
	for i, end := range s.runEnds {
		section, err := s.file.Section(start, end-start)
		if err == nil {
			err = open.add(&run{reader: bufio.NewReaderSize(section, 32<<10), position: i})
		}
		if err != nil {
			return nil, err
		}
		start = end
	}
	return open.next, nil
}

// Each gives fn what Sorted would, and closes the sorter.
func (s *Sorter) Each(fn func(key, data value.Reader) error) error {
	defer s.Close()
	next, err := s.Sorted()
	for err == nil {
		var key, data []byte
		key, data, err = next()
		if err == io.EOF { //nolint:errorlint // a cut file wraps it
			return nil
		}
		if err == nil {
			err = fn(key, data)
		}
	}
	return err
}

// Close discards everything.
func (s *Sorter) Close() error {
	s.entries, s.block = nil, nil
	return s.file.Close()
}

// run has read the key of its next entry. The value waits on disk, because it may be large.
type run struct {
	reader    *bufio.Reader
	position  int
	key       []byte
	valueSize uint64
}

func (r *run) advance() error {
	keySize, err := binary.ReadUvarint(r.reader)
	if err != nil {
		return err
	}
	if r.valueSize, err = binary.ReadUvarint(r.reader); err != nil {
		return err
	}
	r.key = slices.Grow(r.key[:0], int(keySize))[:keySize]
	_, err = io.ReadFull(r.reader, r.key)
	return err
}

// runs has the least key last, and of equal keys that of the earliest run.
type runs []*run

// add advances a run and, unless it has ended, puts it in its place.
func (rs *runs) add(r *run) error {
	err := r.advance()
	if errors.Is(err, io.EOF) {
		return nil
	}
	at, _ := slices.BinarySearchFunc(*rs, r, func(a, b *run) int {
		return cmp.Or(bytes.Compare(b.key, a.key), b.position-a.position)
	})
	*rs = slices.Insert(*rs, at, r)
	return err
}

func (rs *runs) next() (key, value []byte, err error) {
	last := len(*rs) - 1
	if last < 0 {
		return nil, nil, io.EOF
	}
	r := (*rs)[last]
	data := make([]byte, len(r.key)+int(r.valueSize))
	n := copy(data, r.key)
	if _, err := io.ReadFull(r.reader, data[n:]); err != nil {
		return nil, nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	*rs = (*rs)[:last]
	return data[:n:n], data[n:], rs.add(r)
}
