package read

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/spill"
)

// ids is what a scan has yet to read: a range of internal ids, or a list of them.
// No id is given out twice, so neither is an entity, whatever other clients do meanwhile.
type ids struct {
	total      int64 // entities expected
	next, last int64 // ids in the range, or positions in the list
	list       *spill.File
}

const (
	idBytes = 8
	// listPage bounds the ids that the server holds at once for a list in no special order.
	listPage = 1 << 20
	// seekCost is the cost of seeking an id, in steps of a scan that reads only ids.
	seekCost = 3
)

// findIDs lists the ids where they must be in order, or are so scattered that to seek all between them would cost more.
func (s *scan) findIDs(ctx context.Context) (*ids, error) {
	if s.within != nil && s.within.Dense {
		return &ids{total: s.within.Rows, next: s.within.First, last: s.within.Last}, nil
	}
	match, err := s.matchIDs()
	if err != nil {
		return nil, err
	}
	found := &ids{last: -1}
	if len(s.OrderBy) > 0 || s.Limit > 0 || s.drawsLots() {
		_, err := found.addToList(ctx, s, match, s.params)
		return found, err
	}
	all := s.within
	if all == nil {
		if all, match, err = s.measure(ctx, match); err != nil || all.Rows == 0 {
			return found, err
		}
	}
	if all.Dense {
		return &ids{total: all.Rows, next: all.First, last: all.Last}, nil
	}
	params := maps.Clone(s.params)
	page := fmt.Sprintf("%s WHERE _id > $_after WITH _id ORDER BY _id LIMIT %d", match, listPage)
	for after := all.First - 1; after < all.Last; {
		before := found.total
		params["_after"] = after
		if after, err = found.addToList(ctx, s, page, params); err != nil || found.total-before < listPage {
			break
		}
	}
	return found, err
}

// span is a range of ids. A graph.Piece holds one.
type span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	Rows  int64 `json:"rows"`
	// Dense is set if it costs less to seek every id than to list those that match.
	Dense bool `json:"dense"`
	// Part is set if the table has other spans.
	Part bool `json:"part"`
}

// measure also gives the match that it has counted, which may be wider.
func (s *scan) measure(ctx context.Context, match string) (*span, string, error) {
	if wider, err := s.widerMatch(ctx); err != nil {
		return nil, "", err
	} else if wider != "" {
		match = wider
	}
	rows, err := s.conn.Rows(ctx, match+" RETURN count(*), min(_id), max(_id)", s.params)
	if err != nil || rows[0][1] == nil {
		return &span{Last: -1, Dense: true}, match, err
	}
	all := &span{Rows: rows[0][0].(int64), First: rows[0][1].(int64), Last: rows[0][2].(int64)}
	pages, gaps := all.Rows/listPage+1, all.Last-all.First+1-all.Rows
	all.Dense = gaps*seekCost <= all.Rows*(pages+seekCost)
	return all, match, nil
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

// addToList gives the last id that it added.
func (found *ids) addToList(ctx context.Context, s *scan, match string, params map[string]any) (last int64, err error) {
	if found.list == nil {
		found.list = spill.NewFile(s.WorkDir, listPage*idBytes)
	}
	cypher := match + " WITH collect(_id) AS _ids UNWIND range(0, size(_ids) - 1, 65536) AS _at RETURN _ids[_at.._at + 65536]"
	before := found.total
	err = s.conn.Read(ctx, func(tx *neo.Tx) error {
		if err := found.list.Truncate(before * idBytes); err != nil {
			return err
		}
		result, err := tx.Run(cypher, params)
		if err != nil {
			return err
		}
		_, err = result.Each(func(row []any) error {
			var packed []byte
			for _, id := range row[0].([]any) {
				last = id.(int64)
				packed = binary.LittleEndian.AppendUint64(packed, uint64(last))
			}
			_, err := found.list.Write(packed)
			return err
		})
		return err
	})
	found.total = found.list.Size() / idBytes
	found.last = found.total - 1
	return last, err
}

// take gives up to count packs of size ids: each a list, or the two ends of a range.
func (found *ids) take(count int, size int64) (packs [][]int64, err error) {
	for ; len(packs) < count && found.next <= found.last; found.next += size {
		last := min(found.next+size-1, found.last)
		pack := []int64{found.next, last}
		if found.list != nil {
			var section io.Reader
			pack = make([]int64, last-found.next+1)
			if section, err = found.list.Section(found.next*idBytes, int64(len(pack))*idBytes); err == nil {
				err = binary.Read(section, binary.LittleEndian, pack)
			}
			if err != nil {
				return nil, err
			}
		}
		packs = append(packs, pack)
	}
	return packs, nil
}

func (found *ids) close() {
	if found != nil && found.list != nil {
		_ = found.list.Close() // scratch space
	}
}
