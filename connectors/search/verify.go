package search

import (
	"context"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// VerifyOptions may all be left out.
type VerifyOptions struct {
	// Repair writes the missing and the stale documents, and deletes the orphaned ones.
	Repair   bool
	Progress func(graph.Progress)
}

// Verify compares the documents that the source's graph makes with those in the mapping's indices.
// Its report is never nil.
func (s *Sink) Verify(ctx context.Context, opts VerifyOptions) (*Report, error) {
	v := &verifier{VerifyOptions: opts, tally: s.newTally(opts.Progress), version: time.Now().UnixMicro()}
	v.tally.compared = true
	var err error
	v.writer, err = s.start(ctx)
	if err == nil {
		err = v.run(ctx)
	}
	return v.tally.result(err == nil), err
}

type verifier struct {
	VerifyOptions
	*writer
	tally *tally
	// version is the time of the start, and changed is set if the graph has changed while it was read.
	version int64
	changed bool
	items   []*item
	bytes   int
}

func (v *verifier) run(ctx context.Context) error {
	before, err := v.graph.Moment(ctx)
	if err != nil {
		return err
	}
	checked := false
	err = v.compare(ctx, v.record.Source, v.scanGraph(ctx), v.tally, func(e *change.Event) error {
		if f := e.Origin.(*difference); f.doc != nil && !checked { // both sides have been read
			if wanted := v.tally.documents(); v.Repair && (wanted == 0 || v.tally.Rejected > wanted) {
				return fmt.Errorf("the mapping makes %s and rejects %s, so it may be wrong, "+
					"and nothing is repaired: see verify without %s",
					value.Count(wanted, "document"), value.Count(v.tally.Rejected, "element"), diag.VerifyRepair)
			}
			now, err := v.graph.Moment(ctx)
			checked = true
			v.changed = now != before
			if err != nil {
				return err
			}
			if v.changed {
				v.warnings.add("the graph changed during the comparison, so some differences may be only a sync's lag")
			}
		}
		return v.take(ctx, e)
	})
	if err == nil {
		err = v.repair(ctx)
	}
	for name, x := range v.tally.indices {
		if err == nil && v.Repair && x.differences() > 0 {
			_, err = v.client.refresh(ctx, name)
		}
	}
	return err
}

func (v *verifier) take(ctx context.Context, e *change.Event) error {
	f := e.Origin.(*difference)
	e.Origin = nil
	if f.doc == nil {
		v.tally.Rejected++
		v.tally.example("rejected", e.Reject("%v", f.bad).String())
		return nil
	}
	x := v.tally.index(f.doc.index)
	version := f.version
	example := f.doc.String()
	switch f.kind {
	case missing:
		x.Missing++
		if !v.changed {
			version = v.version
		}
	case stale:
		x.Stale++
		example += ": " + f.detail
	default:
		x.Orphaned++
	}
	v.tally.example(f.kind, example)
	// It keeps the version that it found, so it loses to whatever a sync writes. A document that was read late may be
	// newer than its entity.
	if !v.Repair || v.changed && f.late {
		return nil
	}
	it := &item{doc: f.doc, version: version, event: e}
	v.items = append(v.items, it)
	v.bytes += it.size()
	if v.bytes < 8<<20 {
		return nil
	}
	return v.repair(ctx)
}

func (v *verifier) repair(ctx context.Context) error {
	items := v.items
	v.items = nil
	v.bytes = 0
	if err := v.sendAndPrune(ctx, items, v.opts.Workers, &rejections{}); err != nil {
		return err
	}
	for _, it := range items {
		switch it.outcome {
		case refused:
			v.tally.example("refused", fmt.Sprintf("%s: %s", it.ref, it.reason))
		case superseded:
			v.tally.example("changed meanwhile", it.String())
		default:
			v.tally.Mended++
		}
	}
	return nil
}
