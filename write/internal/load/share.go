package load

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// share is the rows of a step that one machine writes. Each reads the whole table, so rows keep their numbers.
//
// Nodes are shared out by key. Relationships go in rounds: their ends fall into twice as many buckets as there are
// machines, and the buckets meet in pairs as in a round-robin tournament, so the shares of a round have no node in
// common. The first share also has the bad and the filtered rows. The methods take a nil share for the whole table.
type share struct {
	// Lease is that of the load.
	ledger.Lease
	Step string `json:"step"`

	Machines int `json:"machines"`
	Round    int `json:"round"`
	Slot     int `json:"slot"`
	Workers  int `json:"workers"`

	// bad counts the rows that the first share rejects as it reads.
	bad int64
}

var (
	errOtherShare = errors.New("another share has the row")
	// errOtherShareStopped ends a share before it writes, at a bad row that the first share reports.
	errOtherShareStopped = errors.New("another share has a bad row")
)

func (s *share) path() string { return fmt.Sprintf("%s.share.%d.%d", s.Step, s.Round, s.Slot) }

func (s *share) isFirst() bool { return s == nil || s.Round == 0 && s.Slot == 0 }

func bucket(key []byte, buckets int) int { return int(crc32.ChecksumIEEE(key) % uint32(buckets)) }

func (s *share) hasNode(key []byte, row int64) bool {
	const run = 1024
	if s != nil && len(key) == 0 {
		return int(row/run%int64(s.Machines)) == s.Slot
	}
	return s == nil || bucket(key, s.Machines) == s.Slot
}

func (s *share) hasPair(source, target []byte) bool {
	if s == nil {
		return true
	}
	round, slot := meeting(bucket(source, 2*s.Machines), bucket(target, 2*s.Machines), s.Machines)
	return round == s.Round && slot == s.Slot
}

func rounds(machines int) int { return 2*machines - 1 }

// meeting tells when and where two buckets meet. In round r the last meets r, and r+i meets r-i.
// Each meets itself in the first.
func meeting(a, b, machines int) (round, slot int) {
	last := rounds(machines)
	a, b = min(a, b), max(a, b)
	switch {
	case a == last:
		return 0, 0
	case b == last:
		return a, 0
	case a != b:
		round = (a + b) * machines % last // half their sum
	}
	distance := (a - round + last) % last
	return round, min(distance, last-distance)
}
