package spill

import (
	"io"
	"slices"
	"sync"
)

// Buckets deals records into numbered groups, in one file. That takes the place of a sort where
// only a group must be together.
type Buckets struct {
	chunkBytes int
	mu         sync.Mutex // guards the rest
	file       *File
	chunks     [][]chunk
}

type chunk struct{ offset, size int64 }

// NewBuckets keeps up to limit bytes in memory, and each dealer up to chunkBytes for each bucket.
func NewBuckets(dir string, limit, chunkBytes int) *Buckets {
	return &Buckets{file: NewFile(dir, limit), chunkBytes: chunkBytes}
}

// Dealer adds records, from one goroutine. Those of one dealer keep their order.
type Dealer struct {
	buckets *Buckets
	open    map[int]*[]byte
	// low spares the map for the first buckets.
	low [256][]byte
	err error
}

// Dealer gives a new one. Its records count once it is flushed.
func (b *Buckets) Dealer() *Dealer { return &Dealer{buckets: b, open: map[int]*[]byte{}} }

// Add copies a record. An error shows in Flush.
func (d *Dealer) Add(bucket int, record []byte) {
	buffer := &d.low[byte(bucket)]
	if bucket >= len(d.low) {
		buffer = d.open[bucket]
		if buffer == nil {
			buffer = new([]byte)
			d.open[bucket] = buffer
		}
	}
	if len(*buffer)+len(record) > d.buckets.chunkBytes {
		d.write(bucket, buffer)
	}
	*buffer = append(*buffer, record...)
}

// Err tells of a failed write, before Flush.
func (d *Dealer) Err() error { return d.err }

func (d *Dealer) write(bucket int, buffer *[]byte) {
	if b := d.buckets; len(*buffer) > 0 && d.err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.chunks = append(b.chunks, make([][]chunk, max(bucket+1-len(b.chunks), 0))...)
		b.chunks[bucket] = append(b.chunks[bucket], chunk{b.file.Size(), int64(len(*buffer))})
		_, d.err = b.file.Write(*buffer)
	}
	*buffer = (*buffer)[:0]
}

// Flush writes what the dealer holds.
func (d *Dealer) Flush() error {
	for bucket := range d.low {
		d.write(bucket, &d.low[bucket])
	}
	for bucket, buffer := range d.open {
		d.write(bucket, buffer)
	}
	return d.err
}

// Each gives a bucket's records, several at a time, in a buffer that it reuses. It is safe for
// concurrent use, also beside dealers.
func (b *Buckets) Each(bucket int, fn func(records []byte) error) error {
	var chunks []chunk
	b.mu.Lock()
	all, err := b.file.All()
	if bucket < len(b.chunks) {
		chunks = b.chunks[bucket]
	}
	b.mu.Unlock()
	var buffer []byte
	for _, c := range chunks {
		buffer = slices.Grow(buffer[:0], int(c.size))[:c.size]
		if err == nil {
			_, err = io.ReadFull(io.NewSectionReader(all, c.offset, c.size), buffer)
		}
		if err != nil {
			break
		}
		err = fn(buffer)
	}
	return err
}

// Close discards everything.
func (b *Buckets) Close() error { return b.file.Close() }
