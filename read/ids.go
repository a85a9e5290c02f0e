package read

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// ids is what a scan has yet to read: a range of internal ids, or a list of them.
// No id is given out twice, so neither is an entity, whatever other clients do meanwhile.
type ids struct {
	total      int64 // entities expected
	next, last int64 // ids in the range, or positions in the list
	list       io.ReaderAt
	// owned is the list's file, unless other scans share it.
	owned *spill.File
}

const idBytes = 8

// findIDs lists the ids where they must be in order, or are so scattered that to seek all between them would cost more.
func (s *scan) findIDs(ctx context.Context) (*ids, error) {
	if s.assigned != nil {
		return s.assigned, nil
	}
	match, err := s.matchIDs()
	if err != nil {
		return nil, err
	}
	if len(s.OrderBy) > 0 || s.Limit > 0 || s.drawsLots() {
		return s.own(func(list *spill.File) error { return s.listInOrder(ctx, match, list) })
	}
	all, match, err := s.measure(ctx, match)
	if err != nil {
		return nil, err
	}
	if all.cheapToSeek() {
		return all.ids(), nil
	}
	return s.own(func(list *spill.File) error { return s.listSorted(ctx, match, all.Rows, list) })
}

// own gives the ids of a new list.
func (s *scan) own(fill func(*spill.File) error) (*ids, error) {
	found := &ids{owned: spill.NewFile(s.WorkDir, listMemory)}
	err := fill(found.owned)
	if err != nil {
		return found, err
	}
	found.total = found.owned.Size() / idBytes
	found.last = found.total - 1
	found.list, err = found.owned.Section(0, found.owned.Size())
	return found, err
}

// span is a range of ids. A graph.Piece holds one.
type span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	Rows  int64 `json:"rows"`
	// Dense is set if every id of a piece is sought, and not only those of a list.
	Dense bool `json:"dense"`
	// Part is set if the table has other spans.
	Part bool `json:"part"`
}

func (p span) ids() *ids { return &ids{total: p.Rows, next: p.First, last: p.Last} }

// fills tells whether the span has at most so many ids for each row. A range near either end of the integers
// never does, so that sums within one cannot overflow.
func (p span) fills(idsPerRow float64) bool {
	const far = 1 << 61
	return -far < p.First && p.Last < far && float64(p.Last-p.First+1) <= idsPerRow*float64(p.Rows)
}

// cheapToSeek tells that it costs less to seek every id than to list those that match.
func (p span) cheapToSeek() bool {
	if p.Rows > mostCollected {
		return p.fills(seeksPerRecord)
	}
	return p.fills(2.5)
}

// measure also gives the match that it has counted, which may be wider.
func (s *scan) measure(ctx context.Context, match string) (span, string, error) {
	if wider, err := s.widerMatch(ctx); err != nil {
		return span{}, "", err
	} else if wider != "" {
		match = wider
	}
	all, err := s.spanOf(ctx, match)
	return all, match, err
}

func (s *scan) spanOf(ctx context.Context, match string) (span, error) {
	rows, err := s.conn.Rows(ctx, match+" RETURN count(*), min(_id), max(_id)", s.params)
	if err != nil || rows[0][1] == nil {
		return span{Last: -1}, err
	}
	return span{Rows: rows[0][0].(int64), First: rows[0][1].(int64), Last: rows[0][2].(int64)}, nil
}

// widerMatch leaves out the labels of a relationship's ends where they exclude
// few. Each piece tests them anyway, and to test them here would hold up all workers.
func (s *scan) widerMatch(ctx context.Context) (string, error) {
	if len(s.parts) == 1 || s.Where != "" || len(s.parts[1].tokens)+len(s.parts[2].tokens) == 0 {
		return "", nil
	}
	rel := "-[rel" + neo.Labels(s.parts[0].tokens...) + "]->"
	// The server keeps each of these counts.
	patterns := []string{"()" + rel + "()"}
	for _, label := range s.parts[1].tokens {
		patterns = append(patterns, "("+neo.Labels(label)+")"+rel+"()")
	}
	for _, label := range s.parts[2].tokens {
		patterns = append(patterns, "()"+rel+"("+neo.Labels(label)+")")
	}
	counts, err := s.conn.Rows(ctx, "MATCH "+strings.Join(patterns, " RETURN count(rel) AS n UNION ALL MATCH ")+" RETURN count(rel) AS n", nil)
	if err != nil || slices.ContainsFunc(counts, func(n []any) bool { return n[0].(int64) < counts[0][0].(int64)*3/4 }) {
		return "", err
	}
	return "MATCH " + patterns[0] + " WITH id(rel) AS _id", nil
}

// take gives up to count packs of size ids: each a list, or the two ends of a range.
func (found *ids) take(count int, size int64) (packs [][]int64, err error) {
	for ; len(packs) < count && found.next <= found.last; found.next += size {
		last := min(found.next+size-1, found.last)
		pack := []int64{found.next, last}
		if found.list != nil {
			pack = make([]int64, last-found.next+1)
			if err := readIDs(found.list, found.next, pack); err != nil {
				return nil, err
			}
		}
		packs = append(packs, pack)
	}
	return packs, nil
}

func (found *ids) close() {
	if found != nil && found.owned != nil {
		_ = found.owned.Close() // scratch space
	}
}
