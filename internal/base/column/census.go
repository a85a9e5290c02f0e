package column

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// maxFields bounds a struct. A map with more keys is a look-up table, and a field for each would take quadratic space.
const maxFields = 1000

// Census finds the one Arrow type for the values that it has seen. The zero value has seen none.
type Census struct {
	Counts [schema.KindVector + 1]int64

	declared  schema.Type
	nanos     bool // a value has digits below a microsecond
	pastNanos bool // a value is outside the years 1678 to 2261
	pastArrow bool // a value is outside every Arrow type of its kind
	pastFloat bool // an integer has more digits than a float holds
	zone      string
	manyZones bool
	// vector is the type of the vectors' items.
	vector      string
	manyVectors bool
	elem        *Census
	fields      map[string]*Census
	manyFields  bool
}

// Add looks at one value.
func (c *Census) Add(v any) {
	if v == nil {
		return
	}
	c.Counts[value.KindOf(v)]++
	switch v := v.(type) {
	case int64:
		c.pastFloat = c.pastFloat || v > 1<<53 || v < -1<<53
	case schema.Date:
		c.pastArrow = c.pastArrow || v < math.MinInt32 || v > math.MaxInt32
	case schema.LocalTime:
		c.nanos = c.nanos || v%1000 != 0
	case schema.Time:
		c.nanos = c.nanos || v.Clock%1000 != 0
	case schema.LocalDateTime:
		c.addInstant(v.Seconds, v.Nanos)
	case time.Time:
		c.addInstant(v.Unix(), v.Nanosecond())
		c.addZone(value.Zone(v), c.Counts[schema.KindDateTime] == 1)
	case value.Vector:
		c.addVector(v.Type)
	case []any:
		elem := c.items()
		for _, item := range v {
			elem.Add(item)
		}
	case map[string]any:
		for key, item := range v {
			c.field(key).Add(item)
		}
	}
}

func (c *Census) addInstant(seconds int64, nanos int) {
	seconds = max(seconds, -seconds)
	c.nanos = c.nanos || nanos%1000 != 0
	c.pastNanos = c.pastNanos || seconds >= math.MaxInt64/int64(1e9)
	c.pastArrow = c.pastArrow || seconds >= math.MaxInt64/int64(1e6)
}

func (c *Census) addZone(zone string, first bool) {
	if first {
		c.zone = zone
	}
	// Arrow cannot spell an offset that has seconds.
	c.manyZones = c.manyZones || zone != c.zone || strings.Count(zone, ":") > 1
}

func (c *Census) addVector(itemType string) {
	c.vector = cmp.Or(c.vector, itemType)
	c.manyVectors = c.manyVectors || itemType != "" && itemType != c.vector
}

func (c *Census) items() *Census {
	if c.elem == nil {
		c.elem = &Census{}
	}
	return c.elem
}

func (c *Census) field(name string) *Census {
	field := c.fields[name]
	if field != nil {
		return field
	}
	field = &Census{}
	if len(c.fields) == maxFields {
		c.manyFields = true
		return field
	}
	if c.fields == nil {
		c.fields = map[string]*Census{}
	}
	c.fields[name] = field
	return field
}

// Merge adds what another census has seen.
func (c *Census) Merge(other *Census) {
	if other.Counts[schema.KindDateTime] > 0 {
		c.addZone(other.zone, c.Counts[schema.KindDateTime] == 0)
	}
	for kind, n := range other.Counts {
		c.Counts[kind] += n
	}
	c.addVector(other.vector)
	c.manyVectors = c.manyVectors || other.manyVectors
	c.nanos = c.nanos || other.nanos
	c.pastNanos = c.pastNanos || other.pastNanos
	c.pastArrow = c.pastArrow || other.pastArrow
	c.pastFloat = c.pastFloat || other.pastFloat
	c.manyZones = c.manyZones || other.manyZones
	c.manyFields = c.manyFields || other.manyFields
	if other.elem != nil {
		c.items().Merge(other.elem)
	}
	for name, field := range other.fields {
		c.field(name).Merge(field)
	}
}

// Declare gives the type that the column, or its elements, have where no value shows one.
func (c *Census) Declare(t schema.Type) {
	c.declared = t
	if t.Elem != nil {
		c.items().Declare(*t.Elem)
	}
}

// Widen counts integers among floats as floats, at any depth, unless that could change one.
func (c *Census) Widen() {
	if slices.Equal(c.Kinds(), []schema.Kind{schema.KindInteger, schema.KindFloat}) && !c.pastFloat {
		c.Counts[schema.KindFloat] += c.Counts[schema.KindInteger]
		c.Counts[schema.KindInteger] = 0
	}
	if c.elem != nil {
		c.elem.Widen()
	}
	for _, field := range c.fields {
		field.Widen()
	}
}

// Kinds lists the kinds seen.
func (c *Census) Kinds() []schema.Kind {
	var kinds []schema.Kind
	for kind, n := range c.Counts {
		if n > 0 {
			kinds = append(kinds, schema.Kind(kind))
		}
	}
	return kinds
}

// Elem gives the census of the lists' elements, or nil.
func (c *Census) Elem() *Census { return c.elem }

// whyString tells why only a string column holds the values, or is empty.
func (c *Census) whyString() string {
	kinds := c.Kinds()
	switch {
	case len(kinds) > 1:
		counts := value.MapList(kinds, func(kind schema.Kind) string {
			return value.Count(c.Counts[kind], "") + " " + kind.String()
		})
		return "mixed types (" + strings.Join(counts, ", ") + ")"
	case c.pastArrow:
		return "a year beyond the range of Arrow"
	case c.nanos && c.pastNanos:
		return "nanoseconds beside a year outside 1678 to 2261, which no one Arrow type holds"
	case c.manyVectors:
		return "vectors of different types"
	case c.manyFields:
		return fmt.Sprintf("maps with more than %d different keys", maxFields)
	case c.Counts[schema.KindMap] > 0 && len(c.fields) == 0:
		return "only empty maps"
	case c.elem != nil:
		if why := c.elem.whyString(); why != "" {
			return "lists with " + why
		}
	}
	return ""
}

// Type gives the column's type.
func (c *Census) Type() schema.Type {
	if c.whyString() != "" {
		return TextType
	}
	t := schema.Type{Kind: c.declared.Kind, Nanos: c.nanos, Narrow: c.declared.Narrow}
	if kinds := c.Kinds(); len(kinds) == 1 {
		t.Kind = kinds[0]
	}
	if !c.manyZones {
		t.Zone = c.zone
	}
	if t.Kind == schema.KindVector {
		elem := schema.Type{Kind: schema.KindInteger}
		if strings.HasPrefix(c.vector, "float") {
			elem.Kind = schema.KindFloat
		}
		return schema.Type{Kind: schema.KindList, Elem: &elem, Vector: c.vector}
	}
	if t.Kind == schema.KindList {
		elem := c.elem.Type()
		t.Elem = &elem
	}
	names := slices.Collect(maps.Keys(c.fields))
	SortProperties(names)
	for _, name := range names {
		t.Fields = append(t.Fields, schema.Column{Name: name, Type: c.fields[name].Type()})
	}
	return t
}

// Losses tells what a column of that type and name cannot hold exactly.
func (c *Census) Losses(name string) []Loss {
	if why := c.whyString(); why != "" {
		return []Loss{{Column: name, Reason: why + ", so it became string"}}
	}
	if c.manyZones {
		return []Loss{{Column: name, Reason: "datetimes that share no time zone, so they are given in UTC"}}
	}
	var losses []Loss
	if c.elem != nil {
		losses = c.elem.Losses(name)
	}
	for _, key := range lists.SortedKeys(c.fields) {
		losses = append(losses, c.fields[key].Losses(name+"."+key)...)
	}
	return losses
}
