package mapping

import (
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// selection is the part of a mapping that chooses properties.
type selection struct {
	columns, exclude, createOnly []string
	renamed                      map[string]string
	constants                    map[string]any
	nulls                        schema.Nulls
	spring                       schema.Spring
}

func (s *selection) check(t *Table) error {
	for _, name := range slices.Concat(s.columns, s.exclude) {
		if _, err := column.Find(t.Schema, name); err != nil {
			return err
		}
		if column.Reserved(name) && slices.Contains(s.columns, name) {
			return fmt.Errorf("the column %q is never stored under its own name: give it another with %s",
				name, diag.Properties)
		}
	}
	return Choose("nulls", &s.nulls, schema.KeepOnNull, schema.RemoveOnNull)
}

// rest gives the columns that are stored under their own names. Ask once all other uses are noted.
func (s *selection) rest(t *Table) (inputs []*Input) {
	for _, in := range t.inputs {
		chosen := slices.Contains(s.columns, in.Name) || s.columns == nil && len(in.uses) == 0
		if chosen && !column.Reserved(in.Name) && !slices.Contains(s.exclude, in.Name) {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// Properties turns rows into pairs of a slot and a value.
type Properties struct {
	table   *Table
	role    string // "", "source " or "target "
	key     Key
	columns []property
	// Constants are in the order of their names, and in no row's pairs.
	Constants []Property
	// CreateOnly names the properties, beside the key, that only a new entity gets.
	CreateOnly  []string
	removeNulls bool
	// whole keeps maps, and lists of any kind, for a user's statement.
	whole bool
	// element, if set, takes the values in place of the pairs.
	element *Element

	// Embeddings are the values of the row last encoded, constants included, that a vector index may be meant for.
	Embeddings []Property

	// declared gives the column of each property that the mapping names, or "" for a constant.
	declared map[string]string
	*dictionary
}

// dictionary numbers the names, so that a row need not spell them.
type dictionary struct {
	Slots  []Slot
	slotOf map[slotName]int
}

type property struct {
	*Input
	slot int
	// fallback stands in for a null.
	fallback any
}

// Slot is a property, or a label or type. Slots are added only while the table is read.
type Slot struct {
	slotName
	Column string
	// Once is set on a property that only a new entity gets.
	Once bool
	// Erase is set once a value needs the stored one out of the way: see neo.NeedsEraseFirst.
	Erase bool
	// Narrow is set where lists of floats have 32 bits, and Vectors once a value is a value.Vector.
	Narrow, Vectors bool
	// lastRow notices two columns that flatten to one name.
	lastRow int64
}

type slotName struct {
	Name string
	// Token is set on a label or a type.
	Token bool
}

// mostSlots bounds the names that come from cells. Neo4j keeps each name for ever.
const mostSlots = 65_000

func newProperties(t *Table, role string, k Key, nulls schema.Nulls) *Properties {
	empty := &Properties{
		table: t, removeNulls: nulls == schema.RemoveOnNull, dictionary: &dictionary{slotOf: map[slotName]int{}},
	}
	return empty.sibling(role, k)
}

// sibling starts the properties of the same nodes from other columns. The key takes the first slots.
func (p *Properties) sibling(role string, k Key) *Properties {
	sibling := &Properties{
		table: p.table, role: role, removeNulls: p.removeNulls, declared: map[string]string{}, dictionary: p.dictionary,
	}
	if !k.IsElementID() {
		sibling.key = k
	}
	for _, part := range sibling.key {
		sibling.declared[part.Property] = part.Name
		sibling.slot(Slot{slotName: slotName{Name: part.Property}, Column: part.Name, Once: true})
	}
	return sibling
}

// slot gives the number of a name, adding it if it is new.
func (d *dictionary) slot(s Slot) int {
	if _, ok := d.slotOf[s.slotName]; !ok {
		d.slotOf[s.slotName] = len(d.Slots)
		d.Slots = append(d.Slots, s)
	}
	return d.slotOf[s.slotName]
}

// SlotOf gives the slot of a property that the mapping names.
func (d *dictionary) SlotOf(name string) *Slot { return &d.Slots[d.slotOf[slotName{Name: name}]] }

// declare makes the slot of a property that the mapping names. A constant has no column.
func (p *Properties) declare(name, from string) (int, error) {
	if err := neo.CheckName(name); err != nil {
		return 0, fmt.Errorf("the property from column %q: %w", from, err)
	}
	if other, taken := p.declared[name]; taken && from == "" {
		return 0, fmt.Errorf("the property %q is both a constant and the column %q", name, other)
	} else if taken {
		return 0, fmt.Errorf("the %sproperty %q would come from two columns, %q and %q: exclude or rename one", p.role,
			name, other, from)
	}
	p.declared[name] = from
	return p.slot(Slot{slotName: slotName{Name: name}, Column: from}), nil
}

// store maps a column to a property.
func (p *Properties) store(name, from string) error {
	if other, ok := p.declared[name]; ok && other == from {
		return nil
	}
	in, err := p.table.use(from, p.role+"property "+name)
	if err != nil {
		return err
	}
	at, err := p.declare(name, from)
	if err != nil {
		return err
	}
	p.columns = append(p.columns, property{Input: in, slot: at})
	p.Slots[at].Narrow = p.Slots[at].Narrow || in.narrow
	return p.table.noteEmbeddings(in)
}

func (p *Properties) rename(renamed map[string]string) error {
	for _, name := range lists.SortedKeys(renamed) {
		if err := p.store(name, renamed[name]); err != nil {
			return err
		}
	}
	return nil
}

// complete adds the constants, and marks what is create-only, once all columns are stored.
func (p *Properties) complete(s selection) error {
	if err := p.addSpring(&s); err != nil {
		return err
	}
	for _, name := range lists.SortedKeys(s.constants) {
		v, err := value.FromGo(s.constants[name])
		if err == nil {
			err = p.table.check(v)
		}
		if err == nil && (value.KindOf(v) == schema.KindMap || value.Storable(v) != nil) {
			err = fmt.Errorf("Neo4j cannot store %s", value.Brief(v))
		}
		if err != nil {
			return fmt.Errorf("constant %q: %w", name, err)
		}
		at, err := p.declare(name, "")
		if err != nil {
			return err
		}
		p.Slots[at].Erase = neo.NeedsEraseFirst(v)
		p.Constants = append(p.Constants, Property{Name: name, Value: v})
	}
	p.CreateOnly = s.createOnly
	for _, name := range s.createOnly {
		at, ok := p.slotOf[slotName{Name: name}]
		if !ok {
			return fmt.Errorf("create-only: there is no property %q: the properties are %s", name,
				value.List(lists.SortedKeys(p.declared)))
		}
		p.Slots[at].Once = true
	}
	for i, constant := range p.Constants {
		p.Constants[i].CreateOnly = p.SlotOf(constant.Name).Once
	}
	return nil
}

// addSpring spells out what Spring Data expects, as constants and create-only properties.
func (p *Properties) addSpring(s *selection) error {
	const aliasProperty = "__type__"
	added, version := map[string]any{}, s.spring.Version
	if s.spring.Alias != "" {
		added[aliasProperty] = s.spring.Alias
	}
	if version != "" {
		s.createOnly = append(slices.Clip(s.createOnly), version)
		// Spring cannot save an entity that lacks it.
		at := slices.IndexFunc(p.columns, func(c property) bool { return p.Slots[c.slot].Name == version })
		if at >= 0 {
			p.columns[at].fallback = int64(0)
		} else {
			added[version] = 0
		}
	}
	for name, v := range s.constants {
		if _, twice := added[name]; twice {
			return fmt.Errorf("spring gives the property %q: take it out of the constants", name)
		}
		added[name] = v
	}
	s.constants = added
	return nil
}

// BindRow binds every column under its own name, with maps and lists kept whole, for a user's statement.
func BindRow(t *Table) *Properties {
	p := newProperties(t, "", nil, schema.RemoveOnNull)
	p.whole = true
	for _, in := range t.inputs {
		if column.IsCompanion(in.Name) || isRejectColumn(in.Name) {
			continue
		}
		if in.vectors {
			t.warn("the statement gets the vectors of column %q as lists: vector() makes one of a list again", in.Name)
		}
		in.uses = []string{"row." + neo.Quote(in.Name)}
		at := p.slot(Slot{slotName: slotName{Name: in.Name}, Column: in.Name})
		p.columns = append(p.columns, property{Input: in, slot: at})
	}
	return p
}
