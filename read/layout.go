package read

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// layout is the form in which the server sends a row.
type layout struct {
	items []item
	// with is the clause, if any, that defines what the items refer to.
	with string
	// timesAsText is as in scan.Decoder.
	timesAsText bool
}

// layouts chooses among the forms of a table's rows. The general one has the
// properties in a map. Once their names are known, a compact one lists their
// values, which is a third faster, and their number, which shows a row that has others.
type layouts struct {
	mu               sync.Mutex
	general, compact *layout
	// layoutsLeft is how many more times a compact layout may be made. The server must plan each.
	layoutsLeft int
	// names holds the properties met, by item of the general layout.
	names map[int][]string
}

const (
	fewestToLearn  = 30_000
	mostProperties = 64
)

func (l *layouts) start(items []item, rows int64) {
	l.general = &layout{items: items}
	l.names = map[int][]string{}
	if rows >= fewestToLearn {
		l.layoutsLeft = 4
	}
}

// choose gives the general layout for rows that did not fit the last one.
func (l *layouts) choose(fitted bool) *layout {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !fitted {
		l.compact = nil
	}
	if l.compact != nil {
		return l.compact
	}
	return l.general
}

// readTimesAsText holds for the rest of the read, once the host's time zone has put a value in doubt.
func (l *layouts) readTimesAsText() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.general = &layout{items: l.general.items, timesAsText: true}
	l.compact = nil
	l.layoutsLeft = 0
}

// learnCompact makes a compact layout from a chunk that came in the general one, unless most of its cells are null.
func (l *layouts) learnCompact(from *layout, keyed []map[string]*infer.Cells, chunk column.Chunk) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if from != l.general || l.compact != nil || l.layoutsLeft == 0 {
		return
	}
	l.layoutsLeft--
	compact := &layout{}
	var columns, cells int64
	for i, it := range from.items {
		l.names[i] = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(l.names[i], maps.Keys(keyed[i])))))
		if len(l.names[i]) == 0 {
			compact.items = append(compact.items, it)
			continue
		}
		variable := fmt.Sprint("_properties", i)
		compact.with += ", " + it.cypher + " AS " + variable
		for _, property := range l.names[i] {
			name := columnName(it.prefix, property)
			compact.items = append(compact.items, item{name: name, cypher: variable + "." + neo.Quote(property)})
			columns++
			if chunk.Censuses[name] != nil {
				for _, n := range chunk.Censuses[name].Counts {
					cells += n
				}
			}
		}
		compact.items = append(compact.items, item{cypher: "size(keys(" + variable + "))", counts: len(l.names[i])})
	}
	if columns > 0 && columns <= mostProperties && 2*cells >= columns*chunk.Record.NumRows() {
		compact.with = " WITH *" + compact.with
		l.compact = compact
	}
}
