package offline

import (
	"context"
	"encoding/binary"
	"sync"
)

// column is a label or a type, a ref, or a property with one of the importer's types.
type column struct {
	role role
	name string
	// kind is as in a header. It is empty for a null, which erases an earlier value.
	kind string
}

type role byte

const (
	property role = iota
	token
	ref
)

// dictionary numbers the columns. It grows only while the rows are staged, and is read only afterwards.
type dictionary struct {
	mu  sync.Mutex
	ids map[column]int
	all []column
}

func (d *dictionary) id(c column) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.ids[c]; !known {
		d.ids[c] = len(d.all)
		d.all = append(d.all, c)
	}
	return d.ids[c]
}

// record is a staged row. On disk it is its size, its row, the numbers of its ends, and its fields.
type record struct {
	row    int64
	ends   [2]int64
	fields []byte
}

func (r *record) appendTo(b []byte) []byte {
	for _, n := range [...]int64{int64(len(r.fields)), r.row, r.ends[0], r.ends[1]} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return append(b, r.fields...)
}

func uvarint(b []byte) (int64, []byte) {
	if b[0] < 0x80 {
		return int64(b[0]), b[1:]
	}
	n, size := binary.Uvarint(b)
	return int64(n), b[size:]
}

// cut reads the first record, and gives the rest.
func (r *record) cut(b []byte) []byte {
	size, b := uvarint(b)
	r.row, b = uvarint(b)
	r.ends[0], b = uvarint(b)
	r.ends[1], b = uvarint(b)
	r.fields = b[:size:size]
	return b[size:]
}

// field is a value, as the importer reads it but for quotes.
type field struct {
	column     int
	createOnly bool
	text       []byte
}

func (f field) appendTo(b []byte) []byte {
	head := uint64(f.column) << 1
	if f.createOnly {
		head++
	}
	return append(binary.AppendUvarint(binary.AppendUvarint(b, head), uint64(len(f.text))), f.text...)
}

// split reuses the slice that it is given.
func (r *record) split(fields []field) []field {
	fields = fields[:0]
	for b := r.fields; len(b) > 0; {
		head, rest := uvarint(b)
		size, rest := uvarint(rest)
		fields = append(fields, field{int(head >> 1), head&1 == 1, rest[:size:size]})
		b = rest[size:]
	}
	return fields
}

// each gives a part's records, of which it reuses the memory.
func (l *load) each(ctx context.Context, p *part, fn func(*record) error) error {
	r := &record{}
	attach := func(*record) error { return nil }
	if p.links != nil {
		attach = p.attach()
	}
	return l.stage.Each(p.bucket, func(records []byte) (err error) {
		for err = context.Cause(ctx); len(records) > 0 && err == nil; {
			records = r.cut(records)
			err = attach(r)
			if err == nil {
				err = fn(r)
			}
		}
		return err
	})
}
