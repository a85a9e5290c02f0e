package load

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// This file keeps apart the jobs that match the same entities by content. Each settles what is
// missing before it writes, and no lock can hold that for so long, so both would create it.

// keylessPatterns gives the labels and types that the job matches by content alone.
func (j restarter) keylessPatterns() (patterns []string) {
	for _, s := range j.Steps() {
		if byContent(s) && (s.Nodes == nil || len(s.Nodes.Key) == 0) {
			patterns = append(patterns, pattern(s))
		}
	}
	return patterns
}

// conflict tells why the job cannot begin beside an unfinished one, which is given as in the ledger.
func (j restarter) conflict(name, stored string) error {
	var other history
	_ = json.Unmarshal([]byte(stored), &other) // a job that has none matches nothing
	for _, own := range j.history.Keyless {
		if slices.Contains(other.Keyless, own) {
			return fmt.Errorf("%w: job %q has not completed, and it too matches %s by content, so the two could "+
				"double what has no key: let it end, or resume it, or run cleanup with %s",
				graph.ErrRefused, name, own, diag.Job.Set(name))
		}
	}
	return nil
}
