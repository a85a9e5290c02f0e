package change

import (
	"crypto/sha256"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// reported holds the rejects that a run has handed on since it caught up the time before last.
// Each round of a comparison finds them again, and so does a batch that an outage has cut short.
type reported struct{ now, before map[rejectHash]bool }

type rejectHash [sha256.Size]byte

// hashReject leaves out the operation, since a rejected node may come again as an update of an empty one.
func hashReject(r Reject) rejectHash {
	var fields []any
	if r.Origin != nil {
		fields = append(fields, r.Origin.String())
	}
	if e := r.Event; e == nil {
		fields = append(fields, r.Cause)
	} else {
		fields = append(fields, e.Transaction, e.Type, e.ID, e.Source.ID, e.Target.ID, e.Op == Deleted)
		if image := e.Latest(); image != nil {
			fields = append(fields, value.Strings(lists.Sorted(image.Labels)), image.Properties)
		}
	}
	return sha256.Sum256([]byte(value.Tagged(fields)))
}

// fresh gives the rejects that have not been reported, and the hashes of all.
func (t *reported) fresh(all []Reject) (rejects []Reject, hashes []rejectHash) {
	for _, r := range all {
		own := hashReject(r)
		hashes = append(hashes, own)
		if !t.now[own] && !t.before[own] {
			rejects = append(rejects, r)
		}
	}
	return rejects, hashes
}

func (t *reported) add(hashes []rejectHash) {
	if t.now == nil {
		t.now = map[rejectHash]bool{}
	}
	for _, own := range hashes {
		t.now[own] = true
	}
}

func (t *reported) endRound() {
	t.before = t.now
	t.now = nil
}
