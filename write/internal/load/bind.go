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
	constants map[string]any
}

func newProperties(bound *mapping.Properties) *properties {
	p := &properties{Properties: bound, constants: map[string]any{}}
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
}

var (
	everything = propertySet{"all", true, true}  // for a new entity
	changes    = propertySet{"set", false, true} // for a stored one
	initial    = propertySet{"new", true, false} // what only a new one gets
)

func (part propertySet) has(s *mapping.Slot) bool {
	return !s.Token && (s.Once && part.once || !s.Once && part.set)
}

// each calls fn with the slots and values of the op, in the order in which they apply.
func (part propertySet) each(o *op, fn func(at int, v any)) {
	lists := [2]value.Reader{o.Once, o.Set}
	for i, wanted := range [2]bool{part.once, part.set} {
		for r := lists[i]; wanted && len(r) > 0; {
			fn(r.Count(), neo.ToDriver(r.Next()))
		}
	}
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
		part.each(ops[i], func(at int, v any) {
			if lists[at] != nil {
				if lists[at][i] == nil && v != nil {
					cells++
				} else if lists[at][i] != nil && v == nil {
					cells--
				}
				lists[at][i] = v
			}
		})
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

// update gives the Cypher that changes a stored entity, and adds its parameters.
func (p *properties) update(params map[string]any, variable string, ops []*op) string {
	set := "SET " + variable + " += " + p.bind(params, changes, ops)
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
		part.each(o, func(at int, v any) {
			if s := &p.Slots[at]; !s.Token {
				entries[s.Name] = v
			}
		})
		for name, v := range p.constants {
			if part.has(p.SlotOf(name)) {
				entries[name] = v
			}
		}
		return entries
	})
	return "$" + part.param + "[i]"
}

// labels spells the labels among an op's pairs, in one order whatever the rows'.
func (p *properties) labels(o *op) string {
	var names []string
	for r := value.Reader(o.Set); len(r) > 0; r.Skip(1) {
		if s := &p.Slots[r.Count()]; s.Token {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return neo.Labels(slices.Compact(names)...)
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
