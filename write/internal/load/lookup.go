package load

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/write/internal/mirror"
)

// finder turns the keys of one label into internal ids. With an element id for a key, it can find relationships too.
type finder struct {
	conn  *neo.Conn
	label string
	key   mapping.Key
	// relationship is set where label is a type.
	relationship bool

	// byRef is set where the keys are the refs of a pipeline's nodes, which index then holds.
	byRef bool
	index *spill.Index
	// plan is set in a mirror, whose unchanged nodes bear no stamp.
	plan *mirror.Plan

	// simulated, in a dry run, turns what is found into what would be found once the earlier steps are written.
	simulated func(keys [][]byte, ids found) error

	// These are set by prepare.
	empty   bool // no stored node had the key
	unique  bool // a constraint holds
	indexed bool
	// sparse is set once a batch's keys have been too far apart to walk.
	sparse atomic.Bool
}

// In place of an id.
const (
	missing   = resolve.Missing
	ambiguous = resolve.Ambiguous
)

func (f *finder) pattern(labelled bool) string {
	label := ""
	if labelled {
		label = neo.Labels(f.label)
	}
	if f.relationship {
		return "()-[n" + label + "]->()"
	}
	return "(n" + label + ")"
}

// seek gives the Cypher that looks up each key on its own.
func (f *finder) seek() string {
	match := fmt.Sprintf("MATCH (n%s%s)", neo.Labels(f.label), keyPattern(f.key, givenKey(f.key, "k")))
	if f.key.IsElementID() {
		condition := "elementId(n) = $k0[i]"
		if !f.conn.HasElementIDs() {
			condition = "id(n) = toInteger($k0[i])"
		}
		match = fmt.Sprintf("MATCH %s WHERE %s WITH i, n SKIP 0 WHERE n%s AND %s = $k0[i]", f.pattern(false), condition,
			neo.Labels(f.label), f.conn.ElementID("n"))
	}
	return unwind + match + " RETURN collect(i), collect(id(n))"
}

// sweep gives the Cypher that finds all keys in one pass, for a key with no index.
func (f *finder) sweep() string {
	stored := storedKey(f.key, f.conn, "n")
	conditions := make([]string, len(stored))
	for part, property := range stored {
		conditions[part] = fmt.Sprintf("%s IN $k%d", property, part)
	}
	return fmt.Sprintf("MATCH %s WHERE %s %s", f.pattern(true), strings.Join(conditions, " AND "), f.returnKeys())
}

func (f *finder) returnKeys() string {
	return "RETURN collect(id(n)), collect(" + strings.Join(storedKey(f.key, f.conn, "n"), "), collect(") + ")"
}

func (f *finder) cypher() string {
	if f.indexed {
		return f.seek()
	}
	return f.sweep()
}

// find gives an id, missing or ambiguous for each encoded key.
func (f *finder) find(tx *neo.Tx, keys [][]byte) (found, error) {
	if f.byRef {
		return f.confirm(tx, keys)
	}
	ids := slices.Repeat(found{missing}, len(keys))
	if f.simulated == nil || !f.empty {
		if err := f.findStored(tx, keys, ids); err != nil {
			return nil, err
		}
	}
	if f.simulated == nil {
		return ids, nil
	}
	return ids, f.simulated(keys, ids)
}

func (f *finder) findStored(tx *neo.Tx, keys [][]byte, ids found) error {
	if lists, err := f.walk(tx, keys); err != nil {
		return err
	} else if lists != nil {
		return ids.match(keys, lists)
	}
	params := map[string]any{"n": len(keys)}
	addKeyParams(f.key, params, "k", len(keys), func(i int) []byte { return keys[i] })
	rows, err := tx.Rows(f.cypher(), params)
	if err != nil {
		return err
	}
	if !f.indexed {
		return ids.match(keys, rows[0])
	}
	for at, i := range rows[0][0].([]any) {
		ids.add(int(i.(int64)), rows[0][1].([]any)[at])
	}
	return nil
}

const (
	fewestToWalk = 100
	// stepsPerSeek is about how many neighbours in an index can be read for the cost of one seek.
	stepsPerSeek = 4
)

// walk reads the index from the least key to the greatest, and gives lists as returnKeys
// does. It gives nil where the keys have no such range, or too many others lie between them.
func (f *finder) walk(tx *neo.Tx, keys [][]byte) ([]any, error) {
	if !f.indexed || len(f.key) > 1 || f.key.IsElementID() || len(keys) < fewestToWalk || f.sparse.Load() {
		return nil, nil
	}
	low, high, ok := value.Range(keys)
	if !ok {
		return nil, nil
	}
	most := stepsPerSeek * len(keys)
	rows, err := tx.Rows(fmt.Sprintf("MATCH %s WHERE $low <= %s <= $high WITH n LIMIT $most %s", f.pattern(true),
		storedKey(f.key, f.conn, "n")[0], f.returnKeys()),
		map[string]any{"low": low, "high": high, "most": most})
	if err != nil {
		return nil, err
	}
	if len(rows[0][0].([]any)) == most {
		f.sparse.Store(true)
		return nil, nil
	}
	return rows[0], nil
}

// found holds an id, missing or ambiguous for each key.
type found []int64

func (ids found) add(i int, id any) {
	ids[i] = resolve.Match(ids[i], id.(int64))
}

// match finds the keys among stored ones, which come as a list of ids and a list for each part of the key.
func (ids found) match(keys [][]byte, lists []any) error {
	first := make(map[string]int, len(keys))
	for i, k := range slices.Backward(keys) {
		first[string(k)] = i
	}
	for _, list := range lists[1:] {
		if len(list.([]any)) != len(lists[0].([]any)) {
			return neo.Again(errStale) // collect has passed over a key that was removed just now
		}
	}
	var encoded []byte
	parts := make([]any, len(lists)-1)
	for at, id := range lists[0].([]any) {
		for part := range parts {
			parts[part] = lists[1+part].([]any)[at]
		}
		var exact bool
		encoded, exact = fromStored(encoded[:0], parts)
		if !exact {
			return neo.ErrHostZone
		}
		if i, ok := first[string(encoded)]; ok {
			ids.add(i, id)
		}
	}
	for i := 0; i < len(keys) && len(first) < len(keys); i++ {
		ids[i] = ids[first[string(keys[i])]]
	}
	return nil
}

// fault explains a key that gave no id. The key is the one whose columns the row used.
func (f *finder) fault(k mapping.Key, encoded []byte, id int64) graph.Reject {
	if f.byRef {
		return refFault(k, encoded, id)
	}
	noun := "node"
	if f.relationship {
		noun = "relationship"
	}
	return k.Reject(graph.RejectUnmatched, "%s", resolve.KeyCause(id, f.label+" "+noun, k.Describe(encoded)))
}
