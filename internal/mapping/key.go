package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// Key is a schema.Key that has found its columns.
type Key []*KeyPart

// KeyPart is one property of a key, and its column.
type KeyPart struct {
	*Input
	Property string
	// current is the value in the row last encoded.
	current any
	// Samples holds a value of each kind met.
	Samples [schema.KindVector + 1]any
}

// KeyHint ends the error for a key that may be the wrong way round. A pipeline file has its own spelling.
const KeyHint = "; a key is written property=column"

// newKey takes prefix off a column's name to guess its property. Role names the key in messages.
func newKey(t *Table, parts schema.Key, role, prefix string) (k Key, err error) {
	for _, part := range parts {
		p := &KeyPart{Property: part.Property}
		name := part.Column
		if name == "" {
			name = column.Escape(part.Property)
			if t.Schema.HasField(prefix + part.Property) {
				name = prefix + part.Property
			}
		}
		p.Property = cmp.Or(p.Property, column.Property(name, prefix))
		if column.Reserved(p.Property) && strings.HasSuffix(p.Property, "elementId>") {
			p.Property = column.ElementID
		}
		if p.Input, err = t.use(name, role+" "+p.Property); err != nil {
			if t.Schema.HasField(part.Property) {
				err = fmt.Errorf("%w%s", err, KeyHint)
			}
			return nil, err
		}
		if err := p.check(k, len(parts)); err != nil {
			return nil, fmt.Errorf("%s %q: %w", role, p.Property, err)
		}
		p.isKey = true
		k = append(k, p)
	}
	return k, nil
}

func (p *KeyPart) check(earlier Key, parts int) error {
	switch {
	case slices.Contains(earlier.Properties(), p.Property):
		return errors.New("it is named twice")
	case p.Property == column.ElementID && parts > 1:
		return errors.New("an element id is a whole key")
	case p.Type.Kind == schema.KindMap:
		return errors.New("a map cannot be a key")
	case p.stringified:
		return fmt.Errorf("the column became string when it was read, so its values may not match the stored ones: "+
			"read it with %s, or declare a type with %s", diag.Exact, diag.Cast.SetKey(p.Name, "TYPE"))
	}
	return neo.CheckName(p.Property)
}

// Properties names its properties.
func (k Key) Properties() (names []string) {
	for _, p := range k {
		names = append(names, p.Property)
	}
	return names
}

// IsElementID tells whether the key is the element id.
func (k Key) IsElementID() bool { return len(k) == 1 && k[0].Property == column.ElementID }

// encode appends the key of the current row, in a form whose bytes are equal where Neo4j's values are.
func (k Key) encode(b []byte) (_ []byte, err error) {
	for _, p := range k {
		if p.current, err = p.value(); err != nil {
			return nil, err
		}
		kind := value.KindOf(p.current)
		switch {
		case kind == schema.KindNull:
			return nil, p.bad("the key is null")
		case kind == schema.KindMap || kind == schema.KindVector || hasNaN(p.current):
			return nil, p.bad("%s cannot be a key", value.Brief(p.current))
		case value.Size(p.current) > limit.LargeValue: // a sort holds one of each of its runs
			return nil, p.bad("the key takes more than %d MiB: use a hash of it, or another column",
				limit.LargeValue>>20)
		case k.IsElementID():
			p.current = value.Text(p.current) // on Neo4j 4.4 it looks like a number
		}
		if err := p.storable(p.current); err != nil {
			return nil, err
		}
		if p.Samples[kind] == nil {
			p.Samples[kind] = p.current
		}
		if !p.table.skipKeyBytes {
			b = value.AppendKey(b, p.current)
		}
	}
	return b, nil
}

// hasNull looks at the current row.
func (k Key) hasNull() bool {
	return slices.ContainsFunc(k, func(p *KeyPart) bool { return p.get(p.table.row) == nil })
}

func hasNaN(v any) bool {
	list, _ := v.([]any)
	f, _ := v.(float64)
	return math.IsNaN(f) || slices.ContainsFunc(list, hasNaN)
}

// Describe spells an encoded key for a message.
func (k Key) Describe(encoded []byte) string {
	r := value.Reader(encoded)
	parts := value.MapList(k, func(p *KeyPart) string { return p.Property + " = " + value.Brief(r.Next()) })
	return strings.Join(parts, " and ")
}

// Reject blames the key's column, or the first of them.
func (k Key) Reject(kind graph.RejectKind, format string, args ...any) graph.Reject {
	var name string
	if len(k) > 0 {
		name = k[0].Name
	}
	return Reject(kind, name, format, args...)
}

// noKeyMark starts the encoded key of a row that has none. No kind has this number.
const noKeyMark = 0xff

// HasNoKey tells whether an encoded key only stands in for one that the row lacks.
func HasNoKey(encoded []byte) bool { return len(encoded) > 0 && encoded[0] == noKeyMark }

// standIn gives a key of its own to a row that cannot be matched.
func (k Key) standIn(b []byte, row int64) (_ []byte, err error) {
	for _, p := range k {
		if p.current, err = p.value(); err != nil {
			return nil, err
		}
		if value.KindOf(p.current) == schema.KindMap {
			return nil, p.bad("a map cannot be a key")
		}
		if err := p.storable(p.current); err != nil {
			return nil, err
		}
	}
	return value.Append(append(b, noKeyMark), row), nil
}
