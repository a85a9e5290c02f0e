package neo

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// ToDriver gives the driver's form of a value. It reuses lists and maps.
func ToDriver(v any) any { return value.Rewrite(v, value.ToDriver) }

// Check tells why v cannot be sent to this server as it is. A nil Conn stands for the latest.
func (c *Conn) Check(v any) error {
	if c != nil && !c.elementIDs && inRepeatedHour(v) {
		return fmt.Errorf("Neo4j 4.4 would shift %s, which lies in the hour that repeats when the clocks go back: "+
			"give it an offset and no zone name, or use Neo4j 5", value.Brief(v))
	}
	return value.Check(v)
}

func inRepeatedHour(v any) bool {
	switch v := v.(type) {
	case time.Time:
		_, offset := v.Zone()
		_, before := v.Add(-24 * time.Hour).Zone()
		_, same := v.Add(time.Duration(offset-before) * time.Second).Zone()
		return before > offset && same == before
	case []any:
		return slices.ContainsFunc(v, inRepeatedHour)
	case map[string]any:
		return inRepeatedHour(slices.Collect(maps.Values(v)))
	}
	return false
}

// NeedsEraseFirst tells whether the server takes another value for v, and so would not store v over it. That is
// so for 0.0 and -0.0, and for both instants that a wall clock shows in the hour that repeats when the clocks go back.
// It compares a list of floats by their bits.
func NeedsEraseFirst(v any) bool {
	switch v := v.(type) {
	case float64:
		return v == 0
	case schema.Point: // Neo4j 4.4 mistakes it only in a list
		return v.X == 0 || v.Y == 0 || v.HasZ() && v.Z == 0
	case []any:
		return len(v) > 0 && value.KindOf(v[0]) != schema.KindFloat && slices.ContainsFunc(v, NeedsEraseFirst)
	case time.Time:
		_, offset := v.Zone()
		_, after := v.Add(24 * time.Hour).Zone()
		return inRepeatedHour(v) || after < offset && inRepeatedHour(v.Add(time.Duration(offset-after)*time.Second))
	}
	return false
}

// Params gives the driver's form of a user's parameters, in a new map.
func (c *Conn) Params(params map[string]any) (map[string]any, error) {
	out := make(map[string]any, len(params))
	for name, param := range params {
		v, err := value.FromGo(param)
		if err == nil {
			err = c.Check(v)
		}
		if err != nil {
			return nil, fmt.Errorf("parameter $%s: %w", name, err)
		}
		out[name] = ToDriver(v)
	}
	return out, nil
}

// Decoder turns the driver's values into ours.
type Decoder struct {
	// Doubts counts local datetimes that the driver may have changed. It builds
	// them in time.Local, which moves the times that a change of clocks skips.
	Doubts int
}

// Decode reuses the lists and maps of v. Nodes, relationships and paths become maps.
func (d *Decoder) Decode(v any) (_ any, err error) {
	switch typed := v.(type) {
	case nil, bool, int64, float64, string, []byte, time.Time:
		return v, nil
	case []any:
		for i, item := range typed {
			if typed[i], err = d.Decode(item); err != nil {
				return nil, err
			}
		}
		return v, nil
	case map[string]any:
		// A server sends this in place of a value that the protocol in use lacks.
		if name, ok := typed["originalType"].(string); ok && len(typed) == 2 && typed["reason"] == "UNKNOWN_TYPE" {
			return nil, packstream.UnknownType(name)
		}
		for key, item := range typed {
			if typed[key], err = d.Decode(item); err != nil {
				return nil, fmt.Errorf("%q: %w", key, err)
			}
		}
		return v, nil
	case dbtype.Node:
		labels := value.Strings(typed.Labels)
		return d.entity(typed.Props, map[string]any{column.ElementID: typed.ElementId, column.Labels: labels})
	case dbtype.Relationship:
		return d.entity(typed.Props, map[string]any{
			column.RelElementID: typed.ElementId, column.RelType: typed.Type,
			column.SourceElementID: typed.StartElementId, column.TargetElementID: typed.EndElementId,
		})
	case dbtype.Path:
		return d.Decode(map[string]any{
			pathNodes:         visited(typed),
			pathRelationships: value.MapList(typed.Relationships, func(r dbtype.Relationship) any { return r }),
		})
	}
	return d.scalar(v)
}

// visited gives the nodes of a path in its order. The driver lists each only once.
func visited(path dbtype.Path) []any {
	byID := map[string]dbtype.Node{}
	for _, n := range path.Nodes {
		byID[n.ElementId] = n
	}
	at := path.Nodes[0]
	nodes := []any{at}
	for _, r := range path.Relationships {
		next := r.EndElementId
		if r.StartElementId != at.ElementId {
			next = r.StartElementId
		}
		at = byID[next]
		nodes = append(nodes, at)
	}
	return nodes
}

// entity leaves the properties as they are, because a path that visits a node twice shares them.
func (d *Decoder) entity(properties, out map[string]any) (_ any, err error) {
	for name, v := range properties {
		if list, ok := v.([]any); ok {
			v = append([]any{}, list...)
		}
		if out[column.Escape(name)], err = d.Decode(v); err != nil {
			return nil, fmt.Errorf("property %q: %w", name, err)
		}
	}
	return out, nil
}

func (d *Decoder) scalar(v any) (any, error) {
	switch v := v.(type) {
	case dbtype.LocalDateTime:
		if mayBeShifted(v.Time()) {
			d.Doubts++
		}
	case *dbtype.InvalidValue:
		return nil, packstream.Unreadable("the driver cannot decode a value (" + v.Err.Error() + ")")
	}
	if converted := value.FromDriver(v); converted != nil {
		return converted, nil
	}
	return nil, fmt.Errorf("the driver gave a value of the unknown type %T", v)
}
