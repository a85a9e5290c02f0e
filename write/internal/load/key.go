package load

import (
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// addKeyParams adds a list for each part of the encoded keys, named prefix0, prefix1 and so on.
func addKeyParams(k mapping.Key, params map[string]any, prefix string, n int, encoded func(i int) []byte) {
	lists := make([][]any, len(k))
	for part := range lists {
		lists[part] = make([]any, n)
		params[fmt.Sprint(prefix, part)] = lists[part]
	}
	for i := range n {
		r := value.Reader(encoded(i))
		for part := range lists {
			lists[part][i] = neo.ToDriver(r.Next())
		}
	}
}

// storedKey gives the Cypher for the key's values on a variable.
func storedKey(k mapping.Key, conn *neo.Conn, variable string) (values []string) {
	if k.IsElementID() {
		return []string{conn.ElementID(variable)}
	}
	for _, p := range k {
		values = append(values, variable+"."+neo.Quote(p.Property))
	}
	return values
}

// givenKey gives the Cypher for the values that addKeyParams sent for row i.
func givenKey(k mapping.Key, prefix string) (values []string) {
	for part := range k {
		values = append(values, fmt.Sprintf("$%s%d[i]", prefix, part))
	}
	return values
}

// keyPattern gives the map in a pattern that has these values, with a space before it.
func keyPattern(k mapping.Key, values []string) string {
	if len(k) == 0 {
		return ""
	}
	entries := make([]string, len(k))
	for i, p := range k {
		entries[i] = neo.Quote(p.Property) + ": " + values[i]
	}
	return " {" + strings.Join(entries, ", ") + "}"
}

// fromStored encodes key values that the server sent. It is false if they cannot be told exactly.
func fromStored(b []byte, values []any) ([]byte, bool) {
	var decoder neo.Decoder
	for _, v := range values {
		v, err := decoder.Decode(v)
		if err != nil {
			v = nil // no key of ours is null, or undecodable
		}
		b = value.AppendKey(b, v)
	}
	return b, decoder.Doubts == 0
}
