package write

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// key is a schema.Key that has found its columns.
type key []*keyPart

type keyPart struct {
	*input
	property string
	// current is the value in the row last encoded.
	current any
	// samples holds a value of each kind met.
	samples [schema.KindMap + 1]any
}

// newKey takes prefix off a column's name to guess its property. Role names the key in messages.
func newKey(t *table, parts schema.Key, role, prefix string) (k key, err error) {
	for _, part := range parts {
		p := &keyPart{property: part.Property}
		name := part.Column
		if name == "" {
			if name = column.Escape(part.Property); t.schema.HasField(prefix + part.Property) {
				name = prefix + part.Property
			}
		}
		p.property = cmp.Or(p.property, column.Property(name, prefix))
		if column.Reserved(p.property) && strings.HasSuffix(p.property, "elementId>") {
			p.property = column.ElementID
		}
		if p.input, err = t.use(name, role+" "+p.property); err != nil {
			if t.schema.HasField(part.Property) {
				err = fmt.Errorf("%w; a key is written property=column", err)
			}
			return nil, err
		}
		if err := p.check(k, len(parts)); err != nil {
			return nil, fmt.Errorf("%s %q: %w", role, p.property, err)
		}
		p.isKey, k = true, append(k, p)
	}
	return k, nil
}

func (p *keyPart) check(earlier key, parts int) error {
	switch {
	case slices.Contains(earlier.properties(), p.property):
		return errors.New("it is named twice")
	case p.property == column.ElementID && parts > 1:
		return errors.New("an element id is a whole key")
	case p.Type.Kind == schema.KindMap:
		return errors.New("a map cannot be a key")
	case p.stringified:
		return fmt.Errorf("the column became string when it was read, so its values may not match the stored ones: "+
			"read it with --exact, or declare a type with --cast %s=TYPE", p.Name)
	}
	return neo.CheckName(p.property)
}

func (k key) properties() (names []string) {
	for _, p := range k {
		names = append(names, p.property)
	}
	return names
}

func (k key) isElementID() bool { return len(k) == 1 && k[0].property == column.ElementID }

// encode appends the key of the current row, in a form whose bytes are equal where Neo4j's values are.
func (k key) encode(b []byte) (_ []byte, err error) {
	for _, p := range k {
		if p.current, err = p.value(); err != nil {
			return nil, err
		}
		kind := value.KindOf(p.current)
		switch {
		case kind == schema.KindNull:
			return nil, p.bad("the key is null")
		case kind == schema.KindMap || hasNaN(p.current):
			return nil, p.bad("%s cannot be a key", value.Brief(p.current))
		case value.Size(p.current) > limit.LargeValue: // a sort holds one of each of its runs
			return nil, p.bad("the key takes more than %d MiB: use a hash of it, or another column", limit.LargeValue>>20)
		case k.isElementID():
			p.current = value.Text(p.current) // on Neo4j 4.4 it looks like a number
		}
		if err := p.storable(p.current); err != nil {
			return nil, err
		}
		if p.samples[kind] == nil {
			p.samples[kind] = p.current
		}
		if !p.table.unqueued {
			b = value.AppendKey(b, p.current)
		}
	}
	return b, nil
}

// hasNull looks at the current row.
func (k key) hasNull() bool {
	return slices.ContainsFunc(k, func(p *keyPart) bool { return p.get(p.table.row) == nil })
}

func hasNaN(v any) bool {
	list, _ := v.([]any)
	f, _ := v.(float64)
	return math.IsNaN(f) || slices.ContainsFunc(list, hasNaN)
}

// params adds a list for each part of the encoded keys, named prefix0, prefix1 and so on.
func (k key) params(params map[string]any, prefix string, n int, encoded func(i int) []byte) {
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

// stored gives the Cypher for the key's values on a variable.
func (k key) stored(conn *neo.Conn, variable string) (values []string) {
	if k.isElementID() {
		return []string{conn.ElementID(variable)}
	}
	for _, p := range k {
		values = append(values, variable+"."+neo.Quote(p.property))
	}
	return values
}

// given gives the Cypher for the values that params sent for row i.
func (k key) given(prefix string) (values []string) {
	for part := range k {
		values = append(values, fmt.Sprintf("$%s%d[i]", prefix, part))
	}
	return values
}

// pattern gives the map in a pattern that has these values, with a space before it.
func (k key) pattern(values []string) string {
	if len(k) == 0 {
		return ""
	}
	entries := make([]string, len(k))
	for i, p := range k {
		entries[i] = neo.Quote(p.property) + ": " + values[i]
	}
	return " {" + strings.Join(entries, ", ") + "}"
}

// describe spells an encoded key for a message.
func (k key) describe(encoded []byte) string {
	r := value.Reader(encoded)
	parts := make([]string, len(k))
	for i, p := range k {
		parts[i] = p.property + " = " + value.Brief(r.Next())
	}
	return strings.Join(parts, " and ")
}

// reject blames the key's column, or the first of them.
func (k key) reject(format string, args ...any) graph.Reject {
	reject := graph.Reject{Cause: fmt.Sprintf(format, args...)}
	if len(k) > 0 {
		reject.Column = k[0].Name
	}
	return reject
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

var errHostZone = errors.New("a stored key is a local datetime next to a change of clocks in this program's time zone, " +
	"which the driver may have shifted: run with TZ=UTC")
