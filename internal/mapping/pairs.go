package mapping

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// Encoded is one row as bytes. The next row reuses them.
type Encoded struct {
	// Key's bytes are equal where the keys are. Ref is encoded likewise.
	Key, Ref []byte
	Pairs
}

// Pairs are lists of a slot and a value. Of rows with one key, the first one's Once counts, and every Set in turn.
type Pairs struct{ Once, Set []byte }

func (out *Pairs) add(at int, once bool, v any) {
	list := &out.Set
	if once {
		list = &out.Once
	}
	*list = value.Append(binary.AppendUvarint(*list, uint64(at)), v)
}

// Fold adds a later row with the same key. That changes the entity, so its Once is left out: see resolve.Effect.
func (out *Pairs) Fold(later Pairs) {
	if len(later.Set) > cap(out.Set)-len(out.Set) {
		out.Set = compact(out.Set, len(later.Set))
	}
	out.Set = append(out.Set, later.Set...)
}

// compact keeps the last pair of each slot, with room to spare, so that a key with countless rows stays small.
func compact(set []byte, room int) []byte {
	last := map[int][]byte{}
	var order []int
	for r := value.Reader(set); len(r) > 0; {
		at := r.Count()
		if last[at] == nil {
			order = append(order, at)
		}
		last[at] = r.Skip(1)
	}
	var out []byte
	for _, at := range order {
		out = append(binary.AppendUvarint(out, uint64(at)), last[at]...)
	}
	return slices.Grow(out, room+min(4*len(out), 1024))
}

// put adds the value of a slot, or for a label just the slot.
func (p *Properties) put(out *Pairs, at int, v any) {
	switch s, e := &p.Slots[at], p.element; {
	case e == nil:
		out.add(at, s.Once, v)
	case s.Token:
		e.Tokens = append(e.Tokens, s.Name)
	default:
		e.Properties = append(e.Properties, Property{Name: s.Name, Column: s.Column, Value: v, CreateOnly: s.Once})
	}
}

// Encode fills out from the current row, whose key has just been encoded.
func (p *Properties) Encode(out *Pairs, row int64) error {
	out.Once, out.Set = out.Once[:0], out.Set[:0]
	p.Embeddings = p.Embeddings[:0]
	for _, constant := range p.Constants {
		p.noteEmbedding(constant)
	}
	for at, part := range p.key {
		p.put(out, at, part.current)
		p.Slots[at].lastRow = row
	}
	for _, c := range p.columns {
		v, err := c.value()
		if v == nil {
			v = c.fallback
		}
		if err == nil {
			err = p.flatten(out, row, c.Input, c.slot, v, &c.Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flatten adds a value, or each entry of a map under the name column.key.
func (p *Properties) flatten(out *Pairs, row int64, in *Input, at int, v any, t *schema.Type) error {
	if v == nil && !p.removeNulls {
		return nil
	}
	entries, isMap := v.(map[string]any)
	if v == nil && t.Kind == schema.KindMap { // a null struct is null in each field
		entries = map[string]any{}
		isMap = true
		for _, field := range t.Fields {
			entries[field.Name] = nil
		}
	}
	if s := &p.Slots[at]; p.whole || !isMap {
		if s.lastRow == row || s.Column == "" {
			return in.bad("the property %q would have two values, one of them from a map: exclude or rename a column",
				s.Name)
		}
		s.lastRow = row
		s.Erase = s.Erase || neo.NeedsEraseFirst(v)
		p.put(out, at, v)
		if p.whole {
			return nil
		}
		s.Vectors = s.Vectors || value.KindOf(v) == schema.KindVector
		p.noteEmbedding(Property{Name: s.Name, Column: in.Name, Value: v})
		return in.storable(v)
	}
	types := map[string]schema.Type{}
	for _, field := range t.Fields {
		types[field.Name] = field.Type
	}
	for _, name := range lists.SortedKeys(entries) {
		inner, err := p.slotFromCell(in, slotName{Name: p.Slots[at].Name + "." + name}, p.Slots[at].Once)
		if err == nil {
			err = p.flatten(out, row, in, inner, entries[name], new(types[name]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noteEmbedding also takes text that starts as a list of numbers does, since its cast may have been forgotten.
func (p *Properties) noteEmbedding(property Property) {
	var is bool
	switch v := property.Value.(type) {
	case value.Vector:
		is = true
	case []any:
		is = len(v) == 0 || value.Numeric(value.KindOf(v[0]))
	case string:
		rest := strings.TrimLeft(v, "[ -+.e0123456789")
		is = rest != "" && strings.ContainsRune(",;", rune(rest[0])) && strings.ContainsAny(v[:len(v)-len(rest)], "[.")
	}
	if is {
		p.Embeddings = append(p.Embeddings, property)
	}
}

func (p *Properties) slotFromCell(in *Input, name slotName, once bool) (int, error) {
	if at, ok := p.slotOf[name]; ok {
		return at, nil
	}
	if err := neo.CheckName(name.Name); err != nil {
		return 0, in.bad("%w", err)
	}
	if name.Token && name.Name == neo.LedgerLabel {
		return 0, in.bad("%s is kept for cypherframe's own nodes", neo.LedgerLabel)
	}
	if len(p.Slots) >= mostSlots {
		return 0, fmt.Errorf("column %q gives more than %s different names: store it as a property, cast to string",
			in.Name, value.Count(mostSlots, ""))
	}
	name.Name = strings.Clone(name.Name) // let go of the frame
	return p.slot(Slot{slotName: name, Column: in.Name, Once: once, Narrow: in.narrow}), nil
}

// token gives the slot of a label or a type in a cell.
func (p *Properties) token(in *Input, v any) (int, error) {
	name, ok := v.(string)
	if !ok {
		return 0, in.bad("a label or a type must be a string, not %s", value.Brief(v))
	}
	return p.slotFromCell(in, slotName{Name: name, Token: true}, false)
}
