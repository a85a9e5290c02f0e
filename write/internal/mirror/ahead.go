package mirror

import (
	"context"
	"maps"
	"reflect"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// This file reads the stored relationships while the rows are matched, when the server would otherwise be idle.
// Their first rows nearly always show all that is to be read. If later ones show more, it is read again.

// sketch is what a scan needs to know of a type, as of one moment.
type sketch struct {
	of      *relationshipType
	name    string
	query   scan.Query
	kinds   []kind
	columns []int
	content set
}

func (r *relationships) sketch() (all []*sketch) {
	for _, name := range lists.SortedKeys(r.types) {
		t := r.types[name]
		s := &sketch{
			of: t, name: r.names[name], query: r.relationshipQuery(t), columns: t.columns,
			content: maps.Clone(t.content),
		}
		for _, k := range t.kinds {
			s.kinds = append(s.kinds, kind{key: k.key, parallel: k.parallel})
		}
		if len(s.kinds) == 0 { // as it will be, unless a row comes
			s.kinds = []kind{{parallel: true}}
		}
		all = append(all, s)
	}
	return all
}

type ahead struct {
	types  []*sketch
	sorted *spill.Sorter
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func (a *ahead) stop() {
	if a.cancel != nil {
		a.cancel()
		<-a.done
	}
}

func (r *relationships) readAhead(ctx context.Context) error {
	const sampleRows = 1000
	for step, s := range r.Steps()[len(r.Nodes):] {
		rows, err := r.Open(ctx, s.Table)
		if err != nil {
			return err
		}
		first := &learner{Plan: r.Plan, step: len(r.Nodes) + step, given: set{}}
		opts := mapping.Options{DryRun: true, Cast: r.cast}
		// The whole read tells of any error.
		_, _ = mapping.Render(ctx, rows.Head(sampleRows), withNulls(s, false), opts, func(e *mapping.Element) error {
			first.take(e, 0)
			return nil
		})
		first.end()
	}
	a := &r.ahead
	a.types, a.sorted, a.done = r.sketch(), r.sorter(), make(chan struct{})
	ctx, a.cancel = context.WithCancel(ctx)
	go func() {
		defer close(a.done)
		a.err = r.readStored(ctx, a.types, sortInto(a.sorted))
	}()
	return nil
}

// storedOnes follows the rows.
func (r *relationships) storedOnes(ctx context.Context) (*spill.Sorter, error) {
	types := r.sketch()
	if reflect.DeepEqual(types, r.ahead.types) {
		<-r.ahead.done
		return r.ahead.sorted, r.ahead.err
	}
	r.ahead.stop()
	r.ahead.sorted.Close()
	sorted := r.sorter()
	return sorted, r.readStored(ctx, types, sortInto(sorted))
}
