package value

import "time"

// KeyForm gives one form to the values that are one key in a graph, such as 1 and 1.0.
// As in Neo4j, datetimes are equal only if their zones are too.
func KeyForm(v any) any {
	switch v := v.(type) {
	case float64:
		if n, ok := Whole(v); ok {
			return n
		}
	case []any:
		return MapList(v, KeyForm)
	}
	return v
}

// AppendKey is Append of the KeyForm.
func AppendKey(b []byte, v any) []byte { return Append(b, KeyForm(v)) }

// GroupForm is KeyForm for the joins and groups of frames. A zone there is often only how a column shows its
// instants, so it does not count. It changes lists and maps in place.
func GroupForm(v any) any {
	return Rewrite(v, func(v any) any {
		if t, ok := v.(time.Time); ok {
			return t.UTC()
		}
		return KeyForm(v)
	})
}
