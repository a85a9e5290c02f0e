// Package document reads and writes the YAML files that people edit. It finds
// every fault in one go, and knows the line of each value.
//
// Keys come from json tags, and choices and required keys from jsonschema tags.
// A file tag holds: "env" where ${NAME} is expanded; "short" on the field that
// can stand for its whole struct, or on a list that is written bare if it has
// one item; "empty" on a list for which [] differs from no key. A pointer to a struct
// with the tag "switch" may be given as true or false. An integer can be negative only with the tag "signed",
// and must be above zero with "positive".
package document

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/schema"
)

type field struct {
	key                                   string
	index                                 []int
	choices                               []string
	required, env, short, empty, isSwitch bool
	signed, positive                      bool
}

var keyType = reflect.TypeFor[schema.Key]()

func fieldsOf(t reflect.Type) (fields []field) {
	for _, f := range reflect.VisibleFields(t) {
		key := f.Tag.Get("json")
		if key == "" || key == "-" {
			continue
		}
		marks := strings.Split(f.Tag.Get("file"), ",")
		rules := strings.Split(f.Tag.Get("jsonschema"), ",")
		out := field{
			key: key, index: f.Index, required: slices.Contains(rules, "required"),
			env: slices.Contains(marks, "env"), short: slices.Contains(marks, "short"),
			empty: slices.Contains(marks, "empty"), isSwitch: slices.Contains(marks, "switch"),
			signed: slices.Contains(marks, "signed"), positive: slices.Contains(marks, "positive"),
		}
		for _, rule := range rules {
			if choice, ok := strings.CutPrefix(rule, "enum="); ok {
				out.choices = append(out.choices, choice)
			}
		}
		fields = append(fields, out)
	}
	return fields
}

// shortField gives the field that a bare value fills.
func shortField(t reflect.Type) (field, bool) {
	for _, f := range fieldsOf(t) {
		if f.short && t.FieldByIndex(f.index).Type.Kind() == reflect.String {
			return f, true
		}
	}
	return field{}, false
}

// Lines holds the line of each value by its path, such as "nodes.0.key".
type Lines map[string]int

// Of gives the line of a path, or of the nearest value around it, or 0.
func (l Lines) Of(path string) int {
	for l[path] == 0 && path != "" {
		path = path[:max(strings.LastIndex(path, "."), 0)]
	}
	return l[path]
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }
