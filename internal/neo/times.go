package neo

import (
	"errors"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// The driver builds a local datetime in the host's time zone, which shifts a time that a change of clocks skips.
// Whoever reads through the driver and meets a doubtful one therefore asks again, and has such values sent as text.

// ErrHostZone is for a doubtful value that cannot be asked for again.
var ErrHostZone = errors.New("a local datetime lies next to a change of clocks in this program's time zone, " +
	"and the driver may have shifted it: run with TZ=UTC")

// mayBeShifted tells whether a wall clock other than the one that t shows leads to t as well.
func mayBeShifted(t time.Time) bool {
	const day = 24 * time.Hour
	_, offset := t.Zone()
	for _, near := range [...]time.Time{t.Add(-day), t.Add(day)} {
		if _, other := near.Zone(); other != offset {
			w := t.In(time.FixedZone("", other))
			built := time.Date(w.Year(), w.Month(), w.Day(), w.Hour(), w.Minute(), w.Second(), w.Nanosecond(),
				t.Location())
			if built.Equal(t) {
				return true
			}
		}
	}
	return false
}

// TimeAsText rewrites the Cypher for a property: a local datetime, or a list of them, comes as text inside a map.
func TimeAsText(cypher string) string {
	// Values of different types do not compare, which makes this a test of type on every version.
	const earliest = "localdatetime('-999999999-01-01T00:00')"
	return fmt.Sprintf("CASE WHEN %[1]s >= %[2]s THEN {local: toString(%[1]s)} "+
		"WHEN %[1]s >= [%[2]s] THEN {local: [_item IN %[1]s | toString(_item)]} ELSE %[1]s END", cypher, earliest)
}

// TimesAsText does so for each value of a map. Cypher cannot build a map, so it comes as a list of pairs inside one.
func TimesAsText(cypher string) string {
	return fmt.Sprintf("{pairs: [_map IN [%s] | [_key IN keys(_map) | [_key, %s]]][0]}",
		cypher, TimeAsText("_map[_key]"))
}

// FromText undoes both, at any depth, in a decoded value that has no maps but theirs. It reuses the lists.
func FromText(v any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = FromText(item)
		}
	case map[string]any:
		if local := v["local"]; local != nil {
			return value.Rewrite(local, parseLocal)
		}
		pairs, isMap := v["pairs"].([]any)
		if !isMap { // it stands in for a value that the driver lacks
			return v
		}
		entries := make(map[string]any, len(pairs))
		for _, pair := range pairs {
			entries[pair.([]any)[0].(string)] = FromText(pair.([]any)[1])
		}
		return entries
	}
	return v
}

func parseLocal(text any) any {
	v, err := value.Cast(text, schema.Type{Kind: schema.KindLocalDateTime})
	if err != nil {
		return value.Invalid{Reason: err.Error()}
	}
	return v
}
