package folder

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"io"
	"math/bits"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file joins the ends of relationships to their nodes, in bounded memory and linear time.

const (
	directoryBytes = 32 << 20
	spillBytes     = 4 << 20
	chunkBytes     = 16 << 10
	hashBuckets    = 256
)

// directory finds a node's card by its ref. A card is what the rows of its relationships repeat of it.
type directory struct {
	workDir string
	// room is the memory for the cards, and again for the answers that are being put in order.
	room int
	seed maphash.Seed
	// entries holds pairs of a ref and a card: all of them, or those of one bucket.
	entries []byte
	// slots is a hash table of the places of the entries, from 1. Unlike a map, it costs the collector nothing.
	slots []uint32
	// spilled has the entries by the hash of their refs, once they outgrow the room.
	spilled *spill.Buckets
	dealer  *spill.Dealer
	longest int
	// key and ahead are scratch space.
	key   []byte
	ahead []uint32
}

func newDirectory(workDir string, room int) *directory {
	return &directory{workDir: workDir, room: room, seed: maphash.MakeSeed()}
}

func (d *directory) close() {
	if d.spilled != nil {
		_ = d.spilled.Close() // scratch space
	}
}

func appendSized(b, data []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}

func cutSized(b []byte) (data, rest []byte) {
	size, n := binary.Uvarint(b)
	return b[n:][:size], b[n:][size:]
}

func (d *directory) bucket(key []byte) int { return int(maphash.Bytes(d.seed, key) >> 56) }

// keyOf gives bytes that are valid until its next call.
func (d *directory) keyOf(ref any) []byte {
	if value.Check(ref) != nil {
		ref = nil
	}
	d.key = value.AppendKey(d.key[:0], ref)
	return d.key
}

// add takes a card, which is not empty. Of those with one ref, the first counts.
func (d *directory) add(ref any, card []byte) error {
	if ref == nil {
		return nil
	}
	d.longest = max(d.longest, len(card))
	d.entries = appendSized(appendSized(d.entries, d.keyOf(ref)), card)
	if len(d.entries) < d.room {
		return nil
	}
	return d.spill()
}

func (d *directory) spill() error {
	if d.spilled == nil {
		d.spilled = spill.NewBuckets(d.workDir, spillBytes, chunkBytes)
		d.dealer = d.spilled.Dealer()
	}
	d.eachEntry(func(key []byte, start, end int) { d.dealer.Add(d.bucket(key), d.entries[start:end]) })
	d.entries = d.entries[:0]
	return d.dealer.Flush()
}

func (d *directory) eachEntry(fn func(key []byte, start, end int)) {
	for start := 0; start < len(d.entries); {
		key, rest := cutSized(d.entries[start:])
		_, rest = cutSized(rest)
		end := len(d.entries) - len(rest)
		fn(key, start, end)
		start = end
	}
}

func (d *directory) index() {
	var count uint
	d.eachEntry(func([]byte, int, int) { count++ })
	d.slots = make([]uint32, 1<<bits.Len(2*count))
	d.eachEntry(func(key []byte, start, _ int) {
		if slot, card := d.find(key); card == nil {
			d.slots[slot] = uint32(start + 1)
		}
	})
}

// home is the first slot to try.
func (d *directory) home(key []byte) uint64 {
	return maphash.Bytes(d.seed, key) & uint64(len(d.slots)-1)
}

// find gives a ref's card, or else the free slot for it.
func (d *directory) find(key []byte) (slot uint64, card []byte) {
	mask := uint64(len(d.slots) - 1)
	for slot = d.home(key); d.slots[slot] != 0; slot = (slot + 1) & mask {
		if own, rest := cutSized(d.entries[d.slots[slot]-1:]); bytes.Equal(own, key) {
			card, _ = cutSized(rest)
			break
		}
	}
	return slot, card
}

// questions calls ask with each ref to look up.
type questions func(ask func(ref any) error) error

// lookUp ends the adding, and calls answer with the card of each ref, in their order. It is empty for an unknown ref.
func (d *directory) lookUp(ctx context.Context, refs questions, answer func(card []byte) error) error {
	if d.spilled != nil {
		return d.lookUpOnDisk(ctx, refs, answer)
	}
	d.index()
	const batchBytes = 2 << 10
	var keys []byte
	err := refs(func(ref any) (err error) {
		if keys = appendSized(keys, d.keyOf(ref)); len(keys) >= batchBytes {
			err = d.findAll(keys, answer)
			keys = keys[:0]
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.findAll(keys, answer)
}

// findAll first touches the slots and the entries of all keys, in loops that let the processor fetch many at once.
// One key at a time would wait for memory twice, which is most of its cost.
func (d *directory) findAll(keys []byte, answer func(card []byte) error) error {
	var key []byte
	d.ahead = d.ahead[:0]
	for rest := keys; len(rest) > 0; {
		key, rest = cutSized(rest)
		d.ahead = append(d.ahead, uint32(d.home(key)))
	}
	for i, slot := range d.ahead {
		d.ahead[i] = d.slots[slot]
	}
	for i, place := range d.ahead {
		if place != 0 {
			d.ahead[i] = uint32(d.entries[place-1])
		}
	}
	for len(keys) > 0 {
		key, keys = cutSized(keys)
		_, card := d.find(key)
		if err := answer(card); err != nil {
			return err
		}
	}
	return nil
}

// lookUpOnDisk deals the refs into the buckets of the entries, and what each bucket finds into windows of their order.
func (d *directory) lookUpOnDisk(ctx context.Context, refs questions, answer func(card []byte) error) error {
	if err := d.spill(); err != nil {
		return err
	}
	var record []byte
	total := 0
	err := refs(func(ref any) error {
		key := d.keyOf(ref)
		record = appendSized(binary.AppendUvarint(record[:0], uint64(total)), key)
		d.dealer.Add(hashBuckets+d.bucket(key), record)
		total++
		return d.dealer.Err()
	})
	if err = cmp.Or(err, d.dealer.Flush()); err != nil {
		return err
	}
	const sliceBytes = 24
	size := d.room/(d.longest+sliceBytes) + 1
	windows := spill.NewBuckets(d.workDir, spillBytes, min(d.room/(total/size+1), 16*chunkBytes))
	defer windows.Close()
	if err := d.match(ctx, windows.Dealer(), size); err != nil {
		return err
	}
	d.entries, d.slots = nil, nil
	cards := make([][]byte, min(size, total))
	for first := 0; first < total; first += size {
		clear(cards)
		err := windows.Each(first/size, func(records []byte) error {
			eachNumbered(slices.Clone(records), func(number int, card []byte) { cards[number] = card })
			return context.Cause(ctx)
		})
		for i := 0; i < min(size, total-first) && err == nil; i++ {
			err = answer(cards[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *directory) match(ctx context.Context, windows *spill.Dealer, size int) error {
	var record []byte
	for bucket := range hashBuckets {
		d.entries = d.entries[:0]
		err := d.spilled.Each(bucket, func(entries []byte) error {
			d.entries = append(d.entries, entries...)
			return nil
		})
		if err != nil {
			return err
		}
		d.index()
		err = d.spilled.Each(hashBuckets+bucket, func(records []byte) error {
			eachNumbered(records, func(number int, key []byte) {
				if _, card := d.find(key); card != nil {
					record = appendSized(binary.AppendUvarint(record[:0], uint64(number%size)), card)
					windows.Add(number/size, record)
				}
			})
			return context.Cause(ctx)
		})
		if err != nil {
			return err
		}
	}
	return windows.Flush()
}

func eachNumbered(records value.Reader, fn func(number int, data []byte)) {
	for len(records) > 0 {
		number := records.Count()
		var data []byte
		data, records = cutSized(records)
		fn(number, data)
	}
}

// deck keeps cards in their order, to be read later.
type deck struct {
	*spill.File
	record []byte
}

func newDeck(workDir string) *deck { return &deck{File: spill.NewFile(workDir, spillBytes)} }

func (d *deck) add(card []byte) error {
	d.record = appendSized(d.record[:0], card)
	_, err := d.Write(d.record)
	return err
}

// readCards gives a function for the next card of a deck, which is valid until it is called again.
func readCards(section io.Reader) func() (value.Reader, error) {
	in := bufio.NewReaderSize(section, 64<<10)
	var card []byte
	return func() (value.Reader, error) {
		size, err := binary.ReadUvarint(in)
		if err == nil {
			card = slices.Grow(card[:0], int(size))[:size]
			_, err = io.ReadFull(in, card)
		}
		if err == io.EOF { //nolint:errorlint // a stream would take only this for its end
			err = io.ErrUnexpectedEOF
		}
		return card, err
	}
}
