package graphscan

import (
	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// BatchBytes is about the most memory for the events of a page or a batch.
const BatchBytes = 16 << 20

// Pager keeps pages to that, by the size of the last.
type Pager struct {
	Rows int
	most int
}

// NewPager starts with small pages, since the size of the rows is not yet known.
func NewPager(most int) *Pager { return &Pager{Rows: min(most, 64), most: most} }

// Learn takes the last page.
func (p *Pager) Learn(events []*change.Event) {
	if len(events) == 0 {
		return
	}
	p.Rows = max(min(p.most, 8*p.Rows, BatchBytes/(Size(events...)/len(events))), 1)
}

// Size estimates the events' bytes in memory.
func Size(events ...*change.Event) (bytes int) {
	for _, e := range events {
		bytes += 200
		for _, image := range []*change.Image{e.Before, e.After} {
			if image != nil {
				bytes += value.Size(image.Properties)
			}
		}
	}
	return bytes
}
