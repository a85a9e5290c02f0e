package graphfile

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// These keys hold labels and types for TinkerPop.
const (
	vertexLabelKey = "labelV"
	edgeLabelKey   = "labelE"
)

// ownType is the attribute of a key in which we keep a type that GraphML lacks.
const ownType = "neo4j.type"

// graphMLKey declares a property.
type graphMLKey struct {
	id, name string
	// types has more than one where the id is declared again. It is empty for a key that names none.
	types    []schema.Type
	usual    string
	hasUsual bool
	// own is set on a key that we wrote, and declared on any that the file has.
	own, declared bool
}

// graphMLKinds has Gephi's names too. Any other is text.
var graphMLKinds = map[string]schema.Kind{
	"boolean": schema.KindBoolean, "bool": schema.KindBoolean, "float": schema.KindFloat, "double": schema.KindFloat,
	"byte": schema.KindInteger, "short": schema.KindInteger, "int": schema.KindInteger,
	"integer": schema.KindInteger, "long": schema.KindInteger,
}

func newGraphMLKey(start xml.StartElement) *graphMLKey {
	k := &graphMLKey{id: attributeText(start, "id"), declared: true}
	k.name = attributeText(start, "attr.name")
	if _, drawing := attribute(start, "yfiles.type"); !drawing {
		k.name = cmp.Or(k.name, k.id)
	}
	kindOf := func(name string) schema.Kind { return cmp.Or(graphMLKinds[name], schema.KindString) }
	name := strings.ToLower(attributeText(start, "attr.type"))
	items, isList := strings.CutPrefix(name, "list")
	if own, err := schema.ParseType(attributeText(start, ownType)); err == nil {
		k.types, k.own = []schema.Type{own}, true
	} else if listed := attributeText(start, "attr.list"); listed != "" {
		k.types = []schema.Type{listOf(kindOf(strings.ToLower(listed)))}
	} else if isList {
		k.types = []schema.Type{listOf(kindOf(items))}
	} else if name != "" {
		k.types = []schema.Type{{Kind: kindOf(name)}}
	}
	return k
}

// parse gives nil for an empty text that is no string.
func (k *graphMLKey) parse(text string) (v any, err error) {
	if len(k.types) == 0 {
		return text, nil
	}
	for _, t := range k.types {
		if v, err = parseAs(text, t); err == nil {
			break
		}
	}
	return v, err
}

func parseAs(text string, t schema.Type) (any, error) {
	switch {
	case t.Kind == schema.KindString:
		return text, nil
	case t.Kind != schema.KindBytes && strings.TrimSpace(text) == "":
		return nil, nil
	case t.Kind != schema.KindList:
		return value.Cast(text, t)
	}
	if err := value.CheckItems(text, ","); err != nil {
		return nil, err
	}
	list, err := value.ParseJSON(text)
	if err != nil { // Gephi's, as in [a, b]
		list = value.Strings(strings.Split(strings.Trim(text, "[] "), ", "))
	}
	if items, _ := withPoints(list).([]any); len(items) > 0 && value.KindOf(items[0]) == schema.KindPoint {
		return items, value.Storable(items)
	}
	v, err := value.Cast(list, t)
	return v, cmp.Or(err, value.Storable(v))
}

// graphMLKeys has the keys of nodes and those of edges, since one id may serve both with different types.
type graphMLKeys struct {
	byID     [2]map[string]*graphMLKey
	defaults [2][]*graphMLKey
	// untyped has the names of the properties that some key gives no type.
	untyped [2]map[string]bool
	// ours is set in a file that we wrote.
	ours bool
}

func (ks *graphMLKeys) put(at int, k *graphMLKey) {
	if ks.byID[at] == nil {
		ks.byID[at] = map[string]*graphMLKey{}
		ks.untyped[at] = map[string]bool{}
	}
	ks.byID[at][k.id] = k
	if len(k.types) == 0 {
		ks.untyped[at][k.name] = true
	}
	if k.hasUsual {
		ks.defaults[at] = append(ks.defaults[at], k)
	}
}

func (ks *graphMLKeys) declare(k *graphMLKey, domain string) error {
	const mostDefaults = 1000
	ks.ours = ks.ours || k.own
	for at, own := range []string{"node", "edge"} {
		known := ks.byID[at][k.id]
		switch {
		case domain != own && domain != "all" && domain != "":
		case len(ks.byID[at]) >= mostNames || len(ks.defaults[at]) >= mostDefaults:
			return fmt.Errorf("the file has more than the limit of %s, or of %s with a default",
				value.Count(mostNames, "key"), value.Count(mostDefaults, ""))
		case known == nil:
			ks.put(at, new(*k))
		case !known.declared:
			return fmt.Errorf("the key %s is declared after its first use: move it before the graph", value.Brief(k.id))
		case known.name != k.name:
			return fmt.Errorf("the key %s is declared for both %s and %s: give each property its own key",
				value.Brief(k.id), value.Brief(known.name), value.Brief(k.name))
		case len(known.types) < 8:
			// Text comes last, since any value would pass for it.
			known.types = append(slices.Clip(known.types), k.types...)
			slices.SortStableFunc(known.types, func(a, b schema.Type) int {
				return side(a.Kind == schema.KindString) - side(b.Kind == schema.KindString)
			})
		}
	}
	return nil
}

// find takes an id that is not declared for the name of a property.
func (ks *graphMLKeys) find(relationship bool, id string) *graphMLKey {
	at := side(relationship)
	if known := ks.byID[at][id]; known != nil {
		return known
	}
	k := &graphMLKey{id: id, name: id}
	if other := ks.byID[1-at][id]; other != nil && other.declared { // its for is wrong
		k = &graphMLKey{id: id, name: other.name, types: other.types}
	}
	if len(ks.byID[at]) < mostNames {
		ks.put(at, k)
	}
	return k
}

func (ks *graphMLKeys) declares(relationship bool, id string) bool {
	k := ks.byID[side(relationship)][id]
	return k != nil && k.declared
}

func (ks *graphMLKeys) withDefaults(relationship bool, data []datum) []datum {
	if len(ks.defaults[side(relationship)]) == 0 {
		return data
	}
	given := map[string]bool{}
	for _, d := range data {
		given[d.key.name] = true
	}
	for _, k := range ks.defaults[side(relationship)] {
		if !given[k.name] {
			given[k.name] = true
			data = append(data, datum{k, k.usual})
		}
	}
	return data
}

func (ks *graphMLKeys) lost(relationship bool, name string, byAPOC bool) lostTypes {
	if ks.ours || name == idName {
		return 0
	}
	lost := lostTimes
	untyped := ks.untyped[side(relationship)][name]
	if untyped {
		lost |= lostNumbers
	}
	if byAPOC {
		lost |= lostPoints
	}
	if byAPOC && untyped {
		lost |= lostLists
	}
	return lost
}
