// Package scan reads nodes and relationships by their internal ids.
//
// A Match finds the ids, IDs deals them out in pages, and a Page reads its entities, many to a record.
// No id is dealt twice, so no entity comes twice, whatever other clients do meanwhile.
package scan

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"sort"

	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// Span is a range of ids, and the number of entities in it. It is stored in the pieces of a work folder.
type Span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	Rows  int64 `json:"rows"`
}

// Fills tells whether the span has at most so many ids for each row. A range near either end of the integers
// never does, so that sums within one cannot overflow.
func (s Span) Fills(idsPerRow float64) bool {
	const far = 1 << 61
	return -far < s.First && s.Last < far && float64(s.Last-s.First+1) <= idsPerRow*float64(s.Rows)
}

// cheapToSeek tells that it costs less to seek every id than to list those that match.
func (s Span) cheapToSeek() bool {
	if s.Rows > mostCollected {
		return s.Fills(SeeksPerRecord)
	}
	return s.Fills(2.5)
}

// IDs gives every id of the span.
func (s Span) IDs() *IDs { return &IDs{Total: s.Rows, next: s.First, last: s.Last} }

// List is ids in a file, or in memory.
type List struct{ data *io.SectionReader }

const idBytes = 8

// ListOf keeps the order of the ids.
func ListOf(ids []int64) *List {
	var data []byte
	for _, id := range ids {
		data = spill.AppendInt(data, id)
	}
	return &List{io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

// Len counts the ids.
func (l *List) Len() int64 { return l.data.Size() / idBytes }

// At gives the id at a position.
func (l *List) At(position int64) (int64, error) {
	var id [1]int64
	err := l.read(position, id[:])
	return id[0], err
}

func (l *List) read(position int64, into []int64) error {
	data := make([]byte, len(into)*idBytes)
	if n, err := l.data.ReadAt(data, position*idBytes); n < len(data) {
		return errors.Join(io.ErrUnexpectedEOF, err)
	}
	for i := range into {
		into[i] = spill.Int(data[i*idBytes:])
	}
	return nil
}

// IDs gives all of the list.
func (l *List) IDs() *IDs { return &IDs{Total: l.Len(), last: l.Len() - 1, list: l} }

// Within gives the ids of a sorted list that lie in a span.
func (l *List) Within(s Span) (_ *IDs, err error) {
	search := func(past func(id int64) bool) int64 {
		return int64(sort.Search(int(l.Len()), func(i int) bool {
			id, failure := l.At(int64(i))
			err = cmp.Or(err, failure)
			return past(id)
		}))
	}
	first := search(func(id int64) bool { return id >= s.First })
	end := search(func(id int64) bool { return id > s.Last })
	return &IDs{Total: end - first, next: first, last: end - 1, list: l}, err
}

// IDs is what a scan has yet to read: a range of ids, or a part of a list.
type IDs struct {
	// Total is the number of entities expected.
	Total int64

	next, last int64 // ids in the range, or positions in the list
	list       *List
	// owned is the list's file, unless other scans share it.
	owned *spill.File
}

// More tells whether any are left.
func (ids *IDs) More() bool { return ids.next <= ids.last }

// Take gives a page of up to so many packs, each of up to size ids.
func (ids *IDs) Take(packs int, size int64) (*Page, error) {
	page := &Page{listed: ids.list != nil, size: int(size)}
	for ; len(page.packs) < packs && ids.More(); ids.next += size {
		last := min(ids.next+size-1, ids.last)
		pack := []int64{ids.next, last}
		if page.listed {
			pack = make([]int64, last-ids.next+1)
			if err := ids.list.read(ids.next, pack); err != nil {
				return nil, err
			}
		}
		page.packs = append(page.packs, pack)
	}
	return page, nil
}

// Close frees the list's file, if there is one.
func (ids *IDs) Close() {
	if ids.owned != nil {
		ids.owned.Close()
	}
}
