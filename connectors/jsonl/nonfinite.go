package jsonl

import (
	"bytes"
	"io"
	"math"
)

// nonFinite reads JSON as Python writes it. In the place of each NaN or Infinity it
// puts a zero between spaces, which the decoder takes, and keeps what that stands for.
type nonFinite struct {
	source io.Reader
	err    error
	buffer []byte
	// unread is the part of the buffer that has not been passed on, and offset its place in the text.
	unread []byte
	offset int64

	quoted, escaped bool
	zeros           []zero
}

type zero struct {
	end   int64
	value float64
}

var nonFiniteWords = map[byte]struct {
	text  []byte
	value float64
}{
	'N': {[]byte("NaN"), math.NaN()}, 'I': {[]byte("Infinity"), math.Inf(1)}, '-': {[]byte("-Infinity"), math.Inf(-1)},
}

func (r *nonFinite) Read(p []byte) (int, error) {
	const ahead = len("-Infinity")
	if r.buffer == nil {
		r.buffer = make([]byte, 64<<10)
	}
	for len(r.unread) <= ahead && r.err == nil {
		kept := copy(r.buffer, r.unread)
		var n int
		n, r.err = r.source.Read(r.buffer[kept:])
		r.unread = r.buffer[:kept+n]
	}
	n := len(r.unread)
	if n == 0 {
		return 0, r.err
	} else if r.err == nil {
		n -= ahead
	}
	n = min(n, len(p))
	r.replace(n)
	copy(p, r.unread[:n])
	r.unread = r.unread[n:]
	r.offset += int64(n)
	return n, nil
}

// replace looks for the words that start in the first n unread bytes.
func (r *nonFinite) replace(n int) {
	for i, c := range r.unread[:n] {
		switch {
		case r.escaped:
			r.escaped = false
		case c == '"':
			r.quoted = !r.quoted
		case r.quoted:
			r.escaped = c == '\\'
		case c == 'N' || c == 'I' || c == '-':
			if word := nonFiniteWords[c]; bytes.HasPrefix(r.unread[i:], word.text) {
				copy(r.unread[i:i+len(word.text)], " 0       ")
				r.zeros = append(r.zeros, zero{r.offset + int64(i+len(" 0")), word.value})
			}
		}
	}
}

// standsFor gives the value of the number that ends at an offset, if that is one of the zeros.
func (r *nonFinite) standsFor(end int64) (float64, bool) {
	if len(r.zeros) == 0 || r.zeros[0].end != end {
		return 0, false
	}
	first := r.zeros[0]
	r.zeros = r.zeros[1:]
	return first.value, true
}
