package lane

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
)

// window is how much of a record is received before any of it is read. Nearly every record is smaller.
const window = 4 << 20

// Record is a Reader at the first field of a record. A large one is read while it arrives, so it never has to fit in
// memory. The Record and its bytes are valid only during the call that is given it.
type Record struct {
	packstream.Reader
	Fields int

	// rest is the connection, if a part of the record has yet to come.
	rest   *bufio.Reader
	buffer []byte
}

// Await makes sure that all of the next value has arrived. Call it before each value, but not before the start of a
// list whose items are awaited one by one. It ends the life of the bytes that were read before.
func (m *Record) Await() error {
	for m.rest != nil {
		ahead := m.Reader
		if ahead.Skip(); !errors.Is(ahead.Err(), packstream.ErrShort) || m.Err() != nil {
			break
		}
		// Doubling keeps the time linear, although each round looks at the value from its start.
		m.buffer = append(m.buffer[:0], m.Rest()...)
		if err := m.receive(max(2*len(m.buffer), window)); err != nil {
			return err
		}
	}
	return m.Err()
}

// start moves on to the next message.
func (m *Record) start(in *bufio.Reader) error {
	for m.rest != nil { // what the last one's reader has left
		m.buffer = m.buffer[:0]
		if err := m.receive(window); err != nil {
			return err
		}
	}
	m.buffer = m.buffer[:0]
	// An empty message only keeps the connection alive.
	for len(m.buffer) == 0 {
		m.rest = in
		if err := m.receive(window); err != nil {
			return err
		}
	}
	return nil
}

// receive adds chunks to the buffer, until it has so many bytes or the message ends. A chunk has at most 64 KiB,
// so no size that the server claims takes more memory than that before its bytes have come.
func (m *Record) receive(bytes int) error {
	for m.rest != nil && len(m.buffer) < bytes {
		header, err := m.rest.Peek(2)
		if err != nil {
			return lost(err)
		}
		size := int(binary.BigEndian.Uint16(header))
		_, _ = m.rest.Discard(2) // they are in the buffer
		start := len(m.buffer)
		if start+size > cap(m.buffer) {
			m.buffer = slices.Grow(m.buffer, start+size)
		}
		m.buffer = m.buffer[:start+size]
		if _, err := io.ReadFull(m.rest, m.buffer[start:]); err != nil {
			return lost(err)
		}
		if size == 0 {
			m.rest = nil
		}
	}
	m.Reader = packstream.NewReader(m.buffer)
	return nil
}
