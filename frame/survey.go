package frame

import (
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/expression"
	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// newQueue holds records for a second pass, in a file unless they will be collected anyway.
func newQueue(inMemory bool) *spill.Records {
	if inMemory {
		return spill.NewRecords("", math.MaxInt)
	}
	return spill.NewRecords("", 32<<20)
}

// prescanned shows every record to see, and then gives the same rows again.
func (s *Stream) prescanned(see func(arrow.Record) error) (*Stream, error) {
	p := s.producer()
	kept := newQueue(s.inMemory)
	err := errors.Join(kept.Fill(p.Next, see), p.Close())
	if err != nil {
		return nil, errors.Join(err, kept.Close())
	}
	p.Next = kept.Next
	p.Close = kept.Close
	return &Stream{header: s.header, source: p, inMemory: s.inMemory}, nil
}

// withAggregates works out max(x) and the like for an expression, and gives the same rows again.
// The caller closes them.
func (s *Stream) withAggregates(e *expression.Expression) (*Stream, error) {
	err := e.Survey(func(see func(arrow.Record) error) (err error) {
		s, err = s.prescanned(see)
		return err
	})
	return s, err
}
