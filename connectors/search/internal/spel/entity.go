package spel

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file has the functions of nodes and relationships.

// receivers is a set of what a method may be called on.
type receivers int

const (
	node receivers = 1 << iota
	relationship
	end
	text
	anyEntity = node | relationship | end
)

const (
	labels = iota + 1
	properties
)

// method gets its receiver as the first argument.
type method struct {
	on receivers
	// takes has a letter for each argument: T for text, Q for text in quotes, I for an integer and A for any value.
	takes    string
	optional int
	reads    int
	run      function
	// prepare makes run from the arguments in quotes.
	prepare func(fixed []string, warn func(string)) (function, error)
}

func get(on receivers, reads int, fn func(*Entity) any) method {
	return method{on: on, reads: reads, run: func(args ...any) (any, error) { return fn(args[0].(*Entity)), nil }}
}

var errPartial = errors.New("a record has only the key of a relationship's node: sync from Neo4j")

// ofProperty makes a function of the property that its first argument names.
func ofProperty(fn func(name string, v any, rest []any) (any, error)) function {
	return func(args ...any) (any, error) {
		e, name := args[0].(*Entity), args[1].(string)
		if e.Properties[name] == nil && e.Partial {
			return nil, errPartial
		}
		return fn(name, e.Properties[name], args[2:])
	}
}

func converter(kind string, parse func(string) (any, error)) method {
	return method{
		on: anyEntity, takes: "T", reads: properties, run: ofProperty(func(name string, v any, _ []any) (any, error) {
			if v == nil {
				return nil, nil
			}
			converted, err := parse(value.Text(v))
			if err != nil {
				return nil, fmt.Errorf("the property %q is %s, which is no %s", name, describe(v), kind)
			}
			return converted, nil
		}),
	}
}

func integerOf(bits int) method {
	return converter(fmt.Sprintf("%d-bit integer", bits), func(s string) (any, error) {
		return strconv.ParseInt(strings.TrimSpace(s), 10, bits)
	})
}

func floatOf(bits int) method {
	return converter(fmt.Sprintf("%d-bit float", bits), func(s string) (any, error) {
		f, err := strconv.ParseFloat(strings.TrimSpace(s), bits)
		if err != nil || math.IsInf(f, 0) {
			return f, err
		}
		return strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, bits), 64) // 0.1 stays 0.1
	})
}

func id(e *Entity) any {
	if n, err := strconv.ParseInt(e.ID, 10, 64); err == nil {
		return n
	}
	return e.ID
}

func graphType(isRelationship bool) string {
	if isRelationship {
		return "relationship"
	}
	return "node"
}

var ends = map[string]function{
	"getStartNode": func(args ...any) (any, error) { return args[0].(*Entity).Start, nil },
	"getEndNode":   func(args ...any) (any, error) { return args[0].(*Entity).End, nil },
}

var isType = method{
	on: relationship, takes: "T", run: func(args ...any) (any, error) { return args[0].(*Entity).Type == args[1], nil },
}

var entityMethods = map[string]method{
	"hasProperty": {
		on:    anyEntity,
		takes: "T",
		reads: properties,
		run:   ofProperty(func(_ string, v any, _ []any) (any, error) { return v != nil, nil }),
	},
	"getProperty": {
		on: anyEntity, takes: "TA", optional: 1, reads: properties,
		run: ofProperty(func(_ string, v any, fallback []any) (any, error) {
			if v == nil && len(fallback) > 0 {
				return fallback[0], nil
			}
			return v, nil
		}),
	},
	"getProperties": {on: anyEntity, reads: properties, run: func(args ...any) (any, error) {
		e, shown := args[0].(*Entity), map[string]any{}
		if e.Partial {
			return nil, errPartial
		}
		maps.Copy(shown, e.Properties)
		for _, name := range e.Hidden {
			delete(shown, name)
		}
		return shown, nil
	}},
	"getId":        get(anyEntity, 0, id),
	"getGraphId":   get(anyEntity, 0, id),
	"getGraphType": get(anyEntity, 0, func(e *Entity) any { return graphType(e.Type != "") }),
	"formatTime":   {on: anyEntity, takes: "TQQ", optional: 1, reads: properties, prepare: timeFormatter},
	"asString":     converter("text", func(s string) (any, error) { return s, nil }),
	"asInt":        integerOf(32),
	"asLong":       integerOf(64),
	"asFloat":      floatOf(32),
	"asDouble":     floatOf(64),

	"allNodes": get(node, 0, func(*Entity) any { return true }),
	"hasLabel": {on: node | end, takes: "T", reads: labels, run: func(args ...any) (any, error) {
		return slices.Contains(args[0].(*Entity).Labels, args[1].(string)), nil
	}},
	// They are sorted, since their order in an event need not be that in the graph.
	"getLabels": get(node|end, labels, func(e *Entity) any {
		return value.Strings(lists.Sorted(e.Labels))
	}),

	"allRelationships":    get(relationship, 0, func(*Entity) any { return true }),
	"isType":              isType,
	"hasType":             isType,
	"getType":             get(relationship, 0, func(e *Entity) any { return e.Type }),
	"getStartNodeGraphId": get(relationship, 0, func(e *Entity) any { return id(e.Start) }),
	"getEndNodeGraphId":   get(relationship, 0, func(e *Entity) any { return id(e.End) }),
}
