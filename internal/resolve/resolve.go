// Package resolve has the rules on which a write, the importer's files and verify must agree: what rows with one key
// make together, which node an end of a relationship means, and when content is equal. Each of the three stores its
// rows in its own way.
package resolve

import (
	"math"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Effect is what a row does to the entity that has its key. Rows with one key take effect in their order.
type Effect int

// The effects.
const (
	Create Effect = iota
	Change
	Delete
	// Skip is for a delete that finds nothing, which is no fault.
	Skip
	// NotFound and Duplicate make a bad row, which changes nothing.
	NotFound
	Duplicate
)

// EffectOf gives the effect of a row, by whether an entity has its key. An empty mode is merge.
func EffectOf(mode schema.Mode, exists bool) Effect {
	switch {
	case mode == schema.Delete && exists:
		return Delete
	case mode == schema.Delete:
		return Skip
	case mode == schema.Create && exists:
		return Duplicate
	case exists:
		return Change
	case mode == schema.Update:
		return NotFound
	}
	return Create
}

// Sets tells whether a value of the row is stored. It replaces the earlier one of its name, which a null erases.
func (e Effect) Sets(createOnly bool) bool { return e == Create || e == Change && !createOnly }

// FoldWarning tells of the rows that went into the entity of an earlier row.
func FoldWarning(rows int64) string {
	return value.Count(rows, "row") +
		" had the key of an earlier row: rows with one key were applied in order, to one entity"
}

// In place of the id of the entity that a key or a ref finds. Real ids are not negative.
const (
	Missing   = -1
	Ambiguous = -2
)

// Match gives what a key has found once the entity with an id has it too. Start with Missing.
func Match(found, id int64) int64 {
	if found == Missing || found == id {
		return id
	}
	return Ambiguous
}

// BadEnd gives the first side, source before target, that has not found exactly one node.
func BadEnd(found [2]int64) (side int, bad bool) {
	for side, id := range found {
		if id < 0 {
			return side, true
		}
	}
	return 0, false
}

// KeyCause explains Missing or Ambiguous. Entity is such as "Person node", and key such as "id = 1".
func KeyCause(found int64, entity, key string) string {
	if found == Ambiguous {
		return "more than one " + entity + " has " + key
	}
	return "no " + entity + " has " + key
}

// RefCause is KeyCause for a ref.
func RefCause(found int64, ref any) string {
	return KeyCause(found, "node of this job", "the ref "+value.Brief(ref))
}

// AppendProperty encodes a name and a value so that equal content has equal bytes: every NaN gets the same bits.
func AppendProperty(b []byte, name string, v any) []byte {
	return value.Append(value.Append(b, name), value.Rewrite(v, oneNaN))
}

func oneNaN(v any) any {
	if f, ok := v.(float64); ok && math.IsNaN(f) {
		return math.NaN()
	}
	return v
}
