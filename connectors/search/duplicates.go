package search

import (
	"bytes"
	"encoding/binary"
	"fmt"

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

func (d *duplicates) close() {
	if d != nil {
		d.sorter.Close()
	}
}

func (d *duplicates) add(r ref, e *change.Event) error {
	return d.sorter.Add(r.key(0), packEntity(nil, e))
}

func (d *duplicates) each(found func(r ref, lost *change.Event, reason string) error) error {
	return eachWithNext(d.sorter, func(r ref, packed, next value.Reader) error {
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
	var heldKey, held value.Reader
	visit := func(nextKey, next value.Reader) error {
		key, packed := heldKey, held
		heldKey, held = nextKey, next
		if key == nil {
			return nil
		}
		name := key[:len(key)-1]
		if len(nextKey) != len(key) || !bytes.HasPrefix(nextKey, name) {
			next = nil
		}
		index, id, _ := bytes.Cut(name, []byte{0})
		return each(ref{string(index), string(id[2:])}, packed, next)
	}
	if err := sorter.Each(visit); err != nil {
		return err
	}
	return visit(nil, nil)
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
