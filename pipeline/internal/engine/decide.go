package engine

import (
	"fmt"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// situation is all that decides how a run starts.
type situation struct {
	// plan is the checksum of the job.
	plan   string
	faulty bool
	// repeatable is set if a second run would leave the same graph.
	repeatable bool
	// transfer is set for a copy.
	transfer        *spec.Transfer
	resume, restart bool

	noTarget bool
	target   graph.Status
	// saved is what an earlier run has left in the work folder.
	saved checkpoint
}

type decision int

const (
	listFaults           decision = iota // read the files only to find more faults
	repeatReport                         // the run that is to be resumed has completed
	refuseVanished                       // it began, and the target no longer knows of it
	refuseUnfinishedCopy                 // a copy has left data, which a second would double
	refuseUnfinished                     // another run may still be going
	refuseFinal                          // the target cannot be added to
	refuseData                           // a copy needs an empty target
	startAfresh
	refuseChangedPlan // the saved pieces are those of another mapping
	resume
)

func decideStart(s situation) decision {
	unfinished := s.target.Unfinished != ""
	// A mirror is safe to run over whatever an earlier one has left.
	isCopy := s.transfer != nil && s.transfer.Mirror == nil
	merges := isCopy && s.transfer.Merge
	// The target knows no such run, but may hold its rows, which a second would double.
	ended := s.resume && !unfinished && s.saved.DuplicatesOnRerun && (s.target.HasData || s.noTarget)
	dead := s.target.Stopped || s.saved.Fingerprint == s.target.Unfinished
	outdated := !unfinished && (s.saved.Finished != nil || s.saved.Watermarks != sumOfWatermarks(s.target))
	switch {
	case s.faulty:
		return listFaults
	case ended && s.saved.Finished != nil:
		return repeatReport
	case ended && s.saved.Begun:
		return refuseVanished
	case unfinished && isCopy && s.target.HasData && !s.resume && (!s.restart || !merges):
		return refuseUnfinishedCopy
	case unfinished && !s.resume && !s.restart && (!dead || isCopy || !s.repeatable):
		return refuseUnfinished
	case s.target.Final:
		return refuseFinal
	case s.target.HasData && isCopy && !merges && !unfinished:
		return refuseData
	case !s.resume || s.saved.Plan == "" || outdated:
		return startAfresh
	case s.saved.Plan != s.plan:
		return refuseChangedPlan
	}
	return resume
}

func sumOfWatermarks(status graph.Status) string { return content.Sum(fmt.Sprint(status.Watermarks)) }
