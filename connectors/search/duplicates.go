package search

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// duplicates finds the entities whose documents have one name. The last of them keeps it.
type duplicates struct{ sorter *spill.Sorter }

const sortBytes = 16 << 20

func newDuplicates(workDir string) *duplicates {
	return &duplicates{spill.NewSorter(workDir, sortBytes)}
}

func (t *duplicates) close() {
	if t != nil {
		_ = t.sorter.Close() // scratch space
	}
}

func (t *duplicates) add(r ref, e *change.Event) error {
	return t.sorter.Add(r.key(0), packEntity(nil, e))
}

func (t *duplicates) each(found func(r ref, lost *change.Event, reason string) error) error {
	return eachWithNext(t.sorter, func(r ref, packed value.Reader, next value.Reader) error {
		if next == nil {
			return nil
		}
		return found(r, unpackEntity(&packed), duplicateReason(r, unpackEntity(&next)))
	})
}

func duplicateReason(r ref, winner *change.Event) string {
	kind := "node"
	if winner.Type != "" {
		kind = "relationship"
	}
	return fmt.Sprintf("%s %s has the same key, and so has the document %s", kind, winner.ID, r)
}

// eachWithNext gives each of a sorter's values, with the next one if that is for the same document.
func eachWithNext(sorter *spill.Sorter, each func(r ref, packed, next value.Reader) error) error {
	next, err := sorter.Sorted()
	if err != nil {
		return err
	}
	key, packed, err := next()
	for err == nil {
		laterKey, later, failure := next()
		if failure != nil && failure != io.EOF { //nolint:errorlint // a cut file wraps it
			return failure
		}
		index, id, _ := bytes.Cut(key[:len(key)-1], []byte{0})
		var same value.Reader
		if failure == nil && bytes.Equal(key[:len(key)-1], laterKey[:len(laterKey)-1]) {
			same = later
		}
		if err := each(ref{string(index), string(id[2:])}, packed, same); err != nil {
			return err
		}
		key = laterKey
		packed = later
		err = failure
	}
	if err == io.EOF { //nolint:errorlint // as above
		return nil
	}
	return err
}

// key ends in a rank among the values of one document. The id's length keeps those of others from coming between.
func (r ref) key(rank byte) []byte {
	return append(append(binary.BigEndian.AppendUint16([]byte(r.index+"\x00"), uint16(len(r.id))), r.id...), rank)
}

// packEntity keeps enough of an event to name it.
func packEntity(b []byte, e *change.Event) []byte {
	return value.Append(value.Append(value.Append(b, e.ID), e.Type), value.Strings(e.Latest().Labels))
}

func unpackEntity(r *value.Reader) *change.Event {
	return &change.Event{
		Op:    change.Created,
		ID:    r.Next().(string),
		Type:  r.Next().(string),
		After: &change.Image{Labels: neo.Strings(r.Next())},
	}
}
