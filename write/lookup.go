package write

import (
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// finder turns the keys of one label into internal ids. With an element id for a key, it can find relationships too.
type finder struct {
	conn  *neo.Conn
	label string
	key   key
	// relationship is set where label is a type.
	relationship bool

	// These are set by prepare.
	empty   bool // no stored node had the key
	unique  bool // a constraint holds
	indexed bool
}

// In place of an id.
const (
	missing   = -1
	ambiguous = -2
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
	match := fmt.Sprintf("MATCH (n%s%s)", neo.Labels(f.label), f.key.pattern(f.key.given("k")))
	if f.key.isElementID() {
		condition := "elementId(n) = $k0[i]"
		if !f.conn.HasElementIDs() {
			condition = "id(n) = toInteger($k0[i])"
		}
		match = fmt.Sprintf("MATCH %s WHERE %s WITH i, n SKIP 0 WHERE n%s AND %s = $k0[i]", f.pattern(false), condition, neo.Labels(f.label), f.conn.ElementID("n"))
	}
	return unwind + match + " RETURN collect(i), collect(id(n))"
}

// sweep gives the Cypher that finds all keys in one pass, for a key with no index.
func (f *finder) sweep() string {
	stored := f.key.stored(f.conn, "n")
	conditions := make([]string, len(stored))
	for part, property := range stored {
		conditions[part] = fmt.Sprintf("%s IN $k%d", property, part)
	}
	return fmt.Sprintf("MATCH %s WHERE %s RETURN collect([id(n), %s])", f.pattern(true), strings.Join(conditions, " AND "), strings.Join(stored, ", "))
}

func (f *finder) cypher() string {
	if f.indexed {
		return f.seek()
	}
	return f.sweep()
}

// find gives an id, missing or ambiguous for each encoded key.
func (f *finder) find(tx *neo.Tx, keys [][]byte) ([]int64, error) {
	params := map[string]any{"n": len(keys)}
	f.key.params(params, "k", len(keys), func(i int) []byte { return keys[i] })
	rows, err := tx.Rows(f.cypher(), params)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(keys))
	for i := range ids {
		ids[i] = missing
	}
	found := func(i int, id any) {
		if ids[i] == missing {
			ids[i] = id.(int64)
		} else {
			ids[i] = ambiguous
		}
	}
	if f.indexed {
		for at, i := range rows[0][0].([]any) {
			found(int(i.(int64)), rows[0][1].([]any)[at])
		}
		return ids, nil
	}
	positions := make(map[string][]int, len(keys))
	for i, k := range keys {
		positions[string(k)] = append(positions[string(k)], i)
	}
	for _, node := range rows[0][0].([]any) {
		encoded, exact := fromStored(nil, node.([]any)[1:])
		if !exact {
			return nil, errHostZone
		}
		for _, i := range positions[string(encoded)] {
			found(i, node.([]any)[0])
		}
	}
	return ids, nil
}

// fault explains a key that gave no id. The key is the one whose columns the row used.
func (f *finder) fault(k key, encoded []byte, id int64) graph.Reject {
	noun := "node"
	if f.relationship {
		noun = "relationship"
	}
	if id == ambiguous {
		return k.reject("more than one %s %s has %s", f.label, noun, k.describe(encoded))
	}
	return k.reject("no %s %s has %s", f.label, noun, k.describe(encoded))
}
