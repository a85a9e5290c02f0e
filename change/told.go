package change

import (
	"crypto/sha256"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// told holds the rejects that a run has reported since it caught up the time before last.
// Each round of a comparison finds them again, and so does a batch that an outage has cut short.
type told struct{ now, before map[mark]bool }

type mark [sha256.Size]byte

// markOf leaves out the operation, since a rejected node may come again as an update of an empty one.
func markOf(r Reject) mark {
	var fields []any
	if r.Origin != nil {
		fields = append(fields, r.Origin.String())
	}
	if e := r.Event; e == nil {
		fields = append(fields, r.Cause)
	} else {
		fields = append(fields, e.Transaction, e.Type, e.ID, e.Source.ID, e.Target.ID, e.Op == Deleted)
		if image := e.Latest(); image != nil {
			fields = append(fields, value.Strings(slices.Sorted(slices.Values(image.Labels))), image.Properties)
		}
	}
	return sha256.Sum256([]byte(value.Tagged(fields)))
}

// fresh gives the rejects that have not been reported, and the marks of all.
func (t *told) fresh(all []Reject) (rejects []Reject, marks []mark) {
	for _, r := range all {
		own := markOf(r)
		marks = append(marks, own)
		if !t.now[own] && !t.before[own] {
			rejects = append(rejects, r)
		}
	}
	return rejects, marks
}

func (t *told) add(marks []mark) {
	if t.now == nil {
		t.now = map[mark]bool{}
	}
	for _, own := range marks {
		t.now[own] = true
	}
}

func (t *told) endRound() { t.now, t.before = nil, t.now }
