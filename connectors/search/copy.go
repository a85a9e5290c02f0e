package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// CopyOptions may all be left out.
type CopyOptions struct {
	// DryRun makes every document, and sends none.
	DryRun bool
	// Rejects, if set, takes the bad entities, which would stop the copy with change.Rejects.
	Rejects func(context.Context, []change.Reject) error
	// MaxRejects, if set, stops it after more than so many.
	MaxRejects int64
	Progress   func(graph.Progress)
}

// Copy indexes the source's graph. It is safe to repeat, and deletes only what a refused document
// was to replace. Its report is never nil.
func (s *Sink) Copy(ctx context.Context, opts CopyOptions) (*Report, error) {
	c := &copier{CopyOptions: opts, tally: s.newTally(opts.Progress), duplicates: newDuplicates(s.opts.WorkDir)}
	defer c.duplicates.close()
	c.tally.dry = opts.DryRun
	var err error
	c.writer, err = s.start(ctx)
	if err == nil && !opts.DryRun {
		err = c.record.save(ctx)
	}
	if err == nil {
		c.fresh = true
		err = c.run(ctx)
	}
	return c.tally.result(err == nil), err
}

// start gives a writer for a job that has no position.
func (s *Sink) start(ctx context.Context) (*writer, error) {
	if s.graph.Conn == nil {
		return nil, errors.New("a copy or a comparison needs Options.Source")
	}
	s.client.retryTime = s.opts.RetryTime
	source, err := s.graph.Name(ctx)
	if err != nil {
		return nil, err
	}
	r := s.client.newRecord("copy", source)
	r.shared = true
	r.Mapping = s.mapping.fingerprint
	_, _, err = s.indicesWritten(ctx, source) // it checks the mapping
	return s.newWriter(r), err
}

type copier struct {
	CopyOptions
	*writer
	duplicates *duplicates
	// version rises with each entity, from the time of the start, so that the order of requests does not matter.
	version int64

	counting sync.Mutex // guards what follows, and the calls of the options' functions
	tally    *tally
	later    int64
}

// run reads, maps and sends at the same time.
func (c *copier) run(ctx context.Context) error {
	c.version = time.Now().UnixMicro()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(c.opts.Workers)
	err := inBatches(c.scanGraph(running), func(events []*change.Event) error {
		after, err := c.render(running, events)
		if err != nil {
			return err
		}
		items := make([]*item, 0, len(events))
		bad := &rejections{}
		for i, e := range events {
			c.version++
			if after[i].bad != nil {
				bad.add(e, after[i].bad.Error())
			}
			for _, d := range after[i].docs {
				items = append(items, &item{doc: d, version: c.version, event: e})
				if err == nil {
					err = c.duplicates.add(d.ref, e)
				}
			}
		}
		group.Go(func() error { return c.store(running, events, after, items, bad) })
		return err
	})
	if failure := group.Wait(); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	return c.finish(ctx)
}

func (c *copier) store(
	ctx context.Context, events []*change.Event, after []rendered, items []*item, bad *rejections,
) error {
	if !c.DryRun {
		if err := c.sendAndPrune(ctx, items, 1, bad); err != nil {
			return err
		}
	}
	c.counting.Lock()
	defer c.counting.Unlock()
	c.tally.count(events, after)
	for _, it := range items {
		switch it.outcome {
		case refused:
			c.tally.index(it.index).Documents--
		case superseded:
			c.later++
		}
	}
	return c.reject(ctx, bad.rejects(c.mapping))
}

func (c *copier) reject(ctx context.Context, rejects change.Rejects) error {
	c.tally.Rejected += int64(len(rejects))
	if len(rejects) == 0 {
		return nil
	}
	if c.Rejects == nil && !c.DryRun {
		return rejects
	}
	for _, r := range rejects {
		c.tally.example("rejected", r.String())
	}
	if !c.DryRun {
		if err := c.Rejects(ctx, rejects); err != nil {
			return fmt.Errorf("set aside %s: %w", rejects[0], err)
		}
	}
	if c.MaxRejects > 0 && c.tally.Rejected > c.MaxRejects {
		return fmt.Errorf("more than %s were rejected", value.Count(c.MaxRejects, "element"))
	}
	return nil
}

func (c *copier) finish(ctx context.Context) error {
	for index := range c.tally.indices {
		if c.DryRun {
			break
		}
		if _, err := c.client.refresh(ctx, index); err != nil {
			c.warnings.add("the documents may take a moment to show in searches: " + err.Error())
		}
	}
	var lost change.Rejects
	err := c.duplicates.each(func(r ref, e *change.Event, reason string) (err error) {
		c.tally.index(r.index).Documents--
		lost = append(lost, e.Reject("%s", reason))
		c.later--
		if len(lost) == batchEvents {
			err = c.reject(ctx, lost)
			lost = nil
		}
		return err
	})
	if c.later > 0 {
		c.warnings.add(value.Count(c.later, "document") +
			" had a later version, as from a sync, and stayed: verify compares them")
	}
	if err != nil {
		return err
	}
	return c.reject(ctx, lost)
}
