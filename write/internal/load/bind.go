package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// properties turns the encoded properties of ops into parameters.
type properties struct {
	*mapping.Properties
	// constants are in the driver's form.
	constants       map[string]any
	embeddings      *embeddings
	ofRelationships bool
}

func (l *tableLoad) newProperties(bound *mapping.Properties, ofRelationships bool) *properties {
	p := &properties{
		Properties: bound, constants: map[string]any{}, embeddings: &l.embeddings, ofRelationships: ofRelationships,
	}
	for _, constant := range bound.Constants {
		v := constant.Value
		if list, ok := v.([]any); ok {
			v = slices.Clone(list) // ToDriver reuses it
		}
		p.constants[constant.Name] = neo.ToDriver(v)
	}
	return p
}

// propertySet says which of an op's properties a statement needs.
type propertySet struct {
	param     string
	once, set bool
	// These leave vectors, and lists of 32-bit floats, to bindEmbeddings.
	vectors, narrow bool
}

var (
	// everything is for a new entity, and changes for a stored one.
	everything = propertySet{param: "all", once: true, set: true, vectors: true, narrow: true}
	changes    = propertySet{param: "set", set: true, vectors: true, narrow: true}
	// initial is what only a new one gets in a MERGE, which can call no procedure for it.
	initial = propertySet{param: "new", once: true, vectors: true}
)

func (part propertySet) has(s *mapping.Slot) bool {
	return !s.Token && (s.Once && part.once || !s.Once && part.set)
}

// each calls fn with the slots and values of the op, in the order in which they apply.
func (part propertySet) each(o *op, fn func(at int, v any)) {
	lists := [2]value.Reader{o.Once, o.Set}
	for i, wanted := range [2]bool{part.once, part.set} {
		for r := lists[i]; wanted && len(r) > 0; {
			fn(r.Count(), r.Next())
		}
	}
}

// eachPlain is each for the driver's form of the values that SET can store.
// It calls drop in the place of fn for the others, since they replace the value of any earlier row.
func (p *properties) eachPlain(part propertySet, o *op, fn func(at int, v any), drop func(at int)) {
	part.each(o, func(at int, v any) {
		if p.formOf(part, &p.Slots[at], v) == "" {
			fn(at, neo.ToDriver(v))
		} else {
			drop(at)
		}
	})
}

// mostColumns bounds the text of a statement, which the server must plan.
const mostColumns = 64

// bind adds parameters that hold a portion of the ops' properties, and gives the
// Cypher for the map of row i. A list for each property is cheaper on both sides
// than a map for each row, but a gap in a list is a null, which erases a stored value.
func (p *properties) bind(params map[string]any, part propertySet, ops []*op) string {
	lists := make([][]any, len(p.Slots))
	var columns, cells int
	for at := range p.Slots {
		s := &p.Slots[at]
		if _, constant := p.constants[s.Name]; part.has(s) && !constant && len(p.Slots) <= mostColumns {
			lists[at] = make([]any, len(ops))
			columns++
		}
	}
	for i := 0; i < len(ops) && columns > 0; i++ {
		put := func(at int, v any) {
			if lists[at] != nil {
				if lists[at][i] == nil && v != nil {
					cells++
				} else if lists[at][i] != nil && v == nil {
					cells--
				}
				lists[at][i] = v
			}
		}
		p.eachPlain(part, ops[i], put, func(at int) { put(at, nil) })
	}
	if all := columns * len(ops); len(p.Slots) > mostColumns || cells < all && (!part.once || 2*cells < all) {
		return p.bindMaps(params, part, ops)
	}
	var entries []string
	for at := range p.Slots {
		s, name := &p.Slots[at], fmt.Sprint(part.param, at)
		if constant, ok := p.constants[s.Name]; ok && part.has(s) {
			params[name] = constant
			entries = append(entries, neo.Quote(s.Name)+": $"+name)
		} else if lists[at] != nil {
			params[name] = lists[at]
			entries = append(entries, neo.Quote(s.Name)+": $"+name+"[i]")
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// assign gives the clauses that store a portion of the properties, and any labels, and adds their parameters.
func (p *properties) assign(params map[string]any, variable, labels string, part propertySet, ops []*op) string {
	items, calls := p.bindEmbeddings(params, variable, part, ops)
	if labels != "" {
		items += ", " + variable + labels
	}
	return "SET " + variable + " += " + p.bind(params, part, ops) + items + calls
}

// onCreate follows a MERGE, whose parameters have the maps of the initial properties.
func (p *properties) onCreate(params map[string]any, variable string, ops []*op) string {
	items, _ := p.bindEmbeddings(params, variable, initial, ops)
	return "ON CREATE SET " + variable + " += $new[i]" + items
}

// update is assign for a stored entity.
func (p *properties) update(params map[string]any, variable, labels string, ops []*op) string {
	set := p.assign(params, variable, labels, changes, ops)
	if !slices.ContainsFunc(p.Slots, func(s mapping.Slot) bool { return s.Erase && !s.Once }) {
		return set
	}
	params["erase"] = value.MapList(ops, func(o *op) any {
		nulls := map[string]any{}
		for name := range p.constants {
			if s := p.SlotOf(name); s.Erase && changes.has(s) {
				nulls[name] = nil
			}
		}
		for r := value.Reader(o.Set); len(r) > 0; {
			if s := &p.Slots[r.Count()]; !s.Erase {
				r.Skip(1)
			} else if neo.NeedsEraseFirst(r.Next()) {
				nulls[s.Name] = nil
			}
		}
		return nulls
	})
	return "SET " + variable + " += $erase[i] " + set
}

// bindMaps always sends a map for each row.
func (p *properties) bindMaps(params map[string]any, part propertySet, ops []*op) string {
	params[part.param] = value.MapList(ops, func(o *op) any {
		entries := map[string]any{}
		put := func(at int, v any) {
			if s := &p.Slots[at]; !s.Token {
				entries[s.Name] = v
			}
		}
		p.eachPlain(part, o, put, func(at int) { delete(entries, p.Slots[at].Name) })
		for name, v := range p.constants {
			if part.has(p.SlotOf(name)) {
				entries[name] = v
			}
		}
		return entries
	})
	return "$" + part.param + "[i]"
}

// tokens gives the labels among some pairs, in one order whatever the rows'.
func (p *properties) tokens(pairs mapping.Pairs) (names []string) {
	for r := value.Reader(pairs.Set); len(r) > 0; r.Skip(1) {
		if s := &p.Slots[r.Count()]; s.Token {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// blame finds the column of the property that a server's message names.
func (p *properties) blame(message string) string {
	_, message, _ = strings.Cut(message, "propert")
	for _, s := range p.Slots {
		if !s.Token && (strings.Contains(message, "`"+s.Name+"`") || strings.Contains(message, "{"+s.Name+"}")) {
			return s.Column
		}
	}
	return ""
}
