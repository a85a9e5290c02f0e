package read

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file lists the ids of a scan, in one pass. Nothing is assumed of their spread: in Enterprise's
// block format, those of one type lie 10^18 apart.

const (
	// mostCollected bounds the ids that the server holds at once for a list in no special order.
	mostCollected = 1 << 20
	// seeksPerRecord is the cost of a record to the driver, in seeks of an id by the server.
	seeksPerRecord = 16
	listMemory     = 8 << 20
)

// inRecords ends a statement that has lists of ids in _ids.
const inRecords = " UNWIND range(0, size(_ids) - 1, 65536) AS _at RETURN _ids[_at.._at + 65536]"

func collected(match string) string { return match + " WITH collect(_id) AS _ids" + inRecords }

// eachID runs a statement whose records are lists of ids. It calls restart before each attempt.
func (s *scan) eachID(ctx context.Context, cypher string, restart func() error, each func(id int64) error) error {
	return s.conn.Read(ctx, func(tx *neo.Tx) error {
		tx.Divisible = true
		if err := restart(); err != nil {
			return err
		}
		result, err := tx.Run(cypher, s.params)
		if err != nil {
			return err
		}
		_, err = result.Each(func(row []any) error {
			for _, id := range row[0].([]any) {
				if err := each(id.(int64)); err != nil {
					return err
				}
			}
			return nil
		})
		return neo.AgainIfDeleted(err)
	})
}

// listInOrder keeps the server's order.
func (s *scan) listInOrder(ctx context.Context, match string, list *spill.File) error {
	restart := func() error { return list.Truncate(0) }
	return s.eachID(ctx, collected(match), restart, func(id int64) error {
		_, err := list.Write(spill.AppendInt(nil, id))
		return err
	})
}

// listSorted adds the ids of about so many rows to a list, in ascending order, each once.
func (s *scan) listSorted(ctx context.Context, match string, rows int64, list io.Writer) error {
	sorted := spill.NewInts(s.WorkDir, listMemory)
	defer func() { _ = sorted.Close() }() // scratch space

	// A record for each id is slow, but needs no memory on the server.
	singly := match + " RETURN [_id]"
	packed, err := s.packedIDs(ctx, match, rows)
	if err == nil && packed != "" {
		err = s.eachID(ctx, packed, sorted.Close, sorted.Add)
	}
	if err == nil && packed == "" || neo.TooLarge(err) {
		err = s.eachID(ctx, singly, sorted.Close, sorted.Add)
	}
	if err != nil {
		return err
	}
	var key []byte
	return sorted.Each(func(id int64) error {
		key = spill.AppendInt(key[:0], id)
		_, err := list.Write(key)
		return err
	})
}

// packedIDs gives a statement with many ids in each record, or "" if none is worth it. Cypher cannot cut a result
// into runs as it goes, so a large table is gathered by runs of its nodes, or of its relationships' sources.
func (s *scan) packedIDs(ctx context.Context, match string, rows int64) (string, error) {
	if rows <= mostCollected {
		return collected(match), nil
	}
	node, expand := s.parts[0], ""
	if len(s.parts) > 1 {
		node = s.parts[1]
		expand = " MATCH (source)-[rel" + neo.Labels(s.parts[0].tokens...) + "]->(target) WITH source, rel, target SKIP 0"
	}
	nodes, err := s.spanOf(ctx, "MATCH (n"+neo.Labels(node.tokens...)+") WITH id(n) AS _id")
	nodes.Rows = rows
	if err != nil || !nodes.fills(seeksPerRecord) {
		return "", err
	}
	const run = 4096
	// SKIP 0 keeps the planner from trading the seek for a scan.
	seek := fmt.Sprintf("MATCH (%s) WHERE id(%[1]s) IN range(_first, _first + %d) WITH %[1]s SKIP 0", node.variable, run-1)
	gather := fmt.Sprintf("%s%s%s RETURN collect(id(%s)) AS _ids",
		seek, expand, s.where(s.Where, s.tokenTests()...), s.parts[0].variable)
	return fmt.Sprintf("UNWIND range(%d, %d, %d) AS _first CALL { WITH _first %s }%s",
		nodes.First, nodes.Last, run, gather, inRecords), nil
}

// readIDs fills a slice from a position in a list.
func readIDs(list io.ReaderAt, position int64, into []int64) error {
	keys := make([]byte, len(into)*idBytes)
	if n, err := list.ReadAt(keys, position*idBytes); n < len(keys) {
		return errors.Join(io.ErrUnexpectedEOF, err)
	}
	for i := range into {
		into[i] = spill.Int(keys[i*idBytes:])
	}
	return nil
}
