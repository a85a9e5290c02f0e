package write

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// pairs is an encoded row. Of rows with one key, the first one's once counts, and every set in turn.
type pairs struct{ once, set []byte }

func (out *pairs) reset() { out.once, out.set = out.once[:0], out.set[:0] }

func (out *pairs) add(at int, once bool, v any) {
	list := &out.set
	if once {
		list = &out.once
	}
	*list = value.Append(binary.AppendUvarint(*list, uint64(at)), v)
}

// put adds the value of a slot, or for a label just the slot.
func (p *properties) put(out *pairs, at int, v any) {
	switch s, e := &p.slots[at], p.element; {
	case e == nil:
		out.add(at, s.once, v)
	case s.token:
		e.Tokens = append(e.Tokens, s.name)
	default:
		e.Properties = append(e.Properties, Property{Name: s.name, Column: s.column, Value: v, CreateOnly: s.once})
	}
}

// encode adds the current row, whose key has just been encoded.
func (p *properties) encode(out *pairs, row int64) error {
	for at, part := range p.key {
		p.put(out, at, part.current)
		p.slots[at].lastRow = row
	}
	for _, c := range p.columns {
		v, err := c.value()
		if v == nil {
			v = c.fallback
		}
		if err == nil {
			err = p.flatten(out, row, c.input, c.slot, v, &c.Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flatten adds a value, or each entry of a map under the name column.key.
func (p *properties) flatten(out *pairs, row int64, in *input, at int, v any, t *schema.Type) error {
	if v == nil && !p.removeNulls {
		return nil
	}
	entries, isMap := v.(map[string]any)
	if v == nil && t.Kind == schema.KindMap { // a null struct is null in each field
		entries, isMap = map[string]any{}, true
		for _, field := range t.Fields {
			entries[field.Name] = nil
		}
	}
	if s := &p.slots[at]; p.whole || !isMap {
		if s.lastRow == row || s.column == "" {
			return in.bad("the property %q would have two values, one of them from a map: exclude or rename a column", s.name)
		}
		s.lastRow, s.erase = row, s.erase || neo.HasTwin(v)
		p.put(out, at, v)
		if p.whole {
			return nil
		}
		return in.storable(v)
	}
	types := map[string]schema.Type{}
	for _, field := range t.Fields {
		types[field.Name] = field.Type
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		inner, err := p.slotFromCell(in, slotName{name: p.slots[at].name + "." + name}, p.slots[at].once)
		if err == nil {
			err = p.flatten(out, row, in, inner, entries[name], new(types[name]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *properties) slotFromCell(in *input, name slotName, once bool) (int, error) {
	if at, ok := p.slotOf[name]; ok {
		return at, nil
	}
	if err := neo.CheckName(name.name); err != nil {
		return 0, in.bad("%v", err)
	}
	if name.token && name.name == neo.LedgerLabel {
		return 0, in.bad("%s is kept for cypherframe's own nodes", neo.LedgerLabel)
	}
	if len(p.slots) >= mostSlots {
		return 0, fmt.Errorf("column %q gives more than %s different names: store it as a property, cast to string", in.Name, value.Count(mostSlots, ""))
	}
	name.name = strings.Clone(name.name) // let go of the frame
	return p.slot(slot{slotName: name, column: in.Name, once: once}), nil
}

// token gives the slot of a label or a type in a cell.
func (p *properties) token(in *input, v any) (int, error) {
	name, ok := v.(string)
	if !ok {
		return 0, in.bad("a label or a type must be a string, not %s", value.Brief(v))
	}
	return p.slotFromCell(in, slotName{name: name, token: true}, false)
}

// labels spells the labels among an op's pairs, in one order whatever the rows'.
func (p *properties) labels(o *op) string {
	var names []string
	for r := value.Reader(o.set); len(r) > 0; r.Skip(1) {
		if s := &p.slots[r.Count()]; s.token {
			names = append(names, s.name)
		}
	}
	slices.Sort(names)
	return neo.Labels(slices.Compact(names)...)
}

// blame finds the column of the property that a server's message names.
func (p *properties) blame(message string) string {
	_, message, _ = strings.Cut(message, "propert")
	for _, s := range p.slots {
		if !s.token && (strings.Contains(message, "`"+s.name+"`") || strings.Contains(message, "{"+s.name+"}")) {
			return s.column
		}
	}
	return ""
}
