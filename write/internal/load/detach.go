package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// These bound the relationships that one transaction deletes.
const (
	mostLinks   = 10_000
	fewestLinks = 100
)

// unlink deletes the relationships of a batch's nodes, in transactions
// of a bounded size. DETACH DELETE would hold all those of a hub in memory.
func (w *nodes) unlink(ctx context.Context, worker int, ops []*op) error {
	l := w.load
	keys := value.MapList(ops, keyOf)
	for most := mostLinks; ; {
		var deleted int
		err := l.conn.Write(ctx, l.log.Once(worker, func(tx *neo.Tx) error {
			tx.Divisible = most > fewestLinks
			ids, err := w.find(tx, keys)
			if err != nil {
				return err
			}
			ids = slices.DeleteFunc(ids, func(id int64) bool { return id < 0 })
			_, err = tx.Rows(neo.DeleteSomeLinks, map[string]any{"ids": []int64(ids), "most": most})
			deleted = tx.Counters.RelationshipsDeleted
			return neo.AgainIfDeleted(err)
		}))
		if neo.TooLarge(err) && most > fewestLinks {
			most /= 2
			continue
		}
		if err != nil {
			return fmt.Errorf("delete the relationships of the nodes: %w", err)
		}
		l.Note(func(r *graph.Report) {
			r.RelationshipsDeleted += int64(deleted)
			l.progress("deleting relationships", r.RelationshipsDeleted, 0)
		})
		if deleted < most {
			return nil
		}
	}
}
