package engine

import (
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

func TestDecideStart(t *testing.T) {
	copying := &spec.Transfer{}
	merging := &spec.Transfer{Merge: true}

	filled := graph.Status{HasData: true}
	unfinished := graph.Status{HasData: true, Unfinished: "f"}
	stopped := graph.Status{HasData: true, Unfinished: "f", Stopped: true}
	caughtUp := graph.Status{Watermarks: map[string]string{"t": "1"}}

	read := checkpoint{Plan: "p", Watermarks: sumOfWatermarks(graph.Status{})}
	begun := read
	begun.Fingerprint, begun.Begun, begun.DuplicatesOnRerun = "f", true, true
	finished := begun
	finished.Finished = &Report{}

	for want, cases := range map[decision]map[string]situation{
		listFaults: {
			"faults come before a refusal": {faulty: true, target: unfinished},
		},
		repeatReport: {
			"a resume after the end":   {resume: true, target: filled, saved: finished},
			"the same with only files": {resume: true, noTarget: true, saved: finished},
		},
		refuseVanished: {
			"the target has forgotten the run": {resume: true, target: filled, saved: begun},
		},
		refuseUnfinishedCopy: {
			"a second copy":                 {transfer: copying, target: stopped},
			"a second merge":                {transfer: merging, target: stopped},
			"a restart that does not merge": {transfer: copying, restart: true, target: stopped},
		},
		refuseUnfinished: {
			"the other run may be alive": {repeatable: true, target: unfinished},
			"a rerun would add rows":     {target: stopped},
			"a copy that has written nothing": {
				transfer: copying, repeatable: true, target: graph.Status{Unfinished: "f", Stopped: true},
			},
		},
		refuseFinal: {
			"a full folder, even to merge": {transfer: merging, target: graph.Status{HasData: true, Final: true}},
		},
		refuseData: {
			"a copy to a database with data": {transfer: copying, target: filled},
		},
		startAfresh: {
			"a first run":                         {},
			"a job to a database with data":       {target: filled},
			"a merge":                             {transfer: merging, target: filled},
			"a restart":                           {restart: true, target: unfinished, saved: begun},
			"a restart that merges":               {transfer: merging, restart: true, target: unfinished},
			"a repeatable job that has stopped":   {repeatable: true, target: stopped},
			"one that was killed here":            {repeatable: true, target: unfinished, saved: begun},
			"a resume with no work folder":        {resume: true, target: unfinished},
			"a resume to an emptied target":       {resume: true, saved: finished},
			"a resume after the watermarks moved": {resume: true, plan: "p", target: caughtUp, saved: read},
		},
		refuseChangedPlan: {
			"another mapping": {resume: true, plan: "q", target: unfinished, saved: begun},
		},
		resume: {
			"during the read": {resume: true, plan: "p", saved: read},
			"during the load": {resume: true, plan: "p", target: unfinished, saved: begun},
			"during a copy":   {resume: true, plan: "p", transfer: copying, target: unfinished, saved: begun},
		},
	} {
		for name, s := range cases {
			if got := decideStart(s); got != want {
				t.Errorf("%s: got decision %d, want %d", name, got, want)
			}
		}
	}
}
