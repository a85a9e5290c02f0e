package neo

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file knows what the options of indexes mean, from version to version.

// defaultOptions are the settings that every version gives an index unasked.
var defaultOptions = map[string]string{
	"fulltext.analyzer": "standard-no-stop-words", "fulltext.eventually_consistent": "false",
	"spatial.cartesian.min": "[-1e+06 -1e+06]", "spatial.cartesian.max": "[1e+06 1e+06]",
	"spatial.cartesian-3d.min": "[-1e+06 -1e+06 -1e+06]", "spatial.cartesian-3d.max": "[1e+06 1e+06 1e+06]",
	"spatial.wgs-84.min": "[-180 -90]", "spatial.wgs-84.max": "[180 90]",
	"spatial.wgs-84-3d.min": "[-180 -90 -1e+06]", "spatial.wgs-84-3d.max": "[180 90 1e+06]",
}

// Neo4j 5 has only the first, by which it means scalar. Later versions take it for their own default, which is binary.
const (
	quantizes        = "vector.quantization.enabled"
	quantizationType = "vector.quantization.type"
)

// quantization gives NONE, SCALAR or BINARY, or "" if the options do not say.
func quantization(options map[string]any) string {
	if kind, ok := options[quantizationType].(string); ok {
		return strings.ToUpper(kind)
	}
	switch options[quantizes] {
	case true:
		return "SCALAR"
	case false:
		return "NONE"
	}
	return ""
}

// Portable spells an index's quantization for every version. A server refuses the spelling that it does not know.
func Portable(options map[string]any) map[string]any {
	options = maps.Clone(options)
	if kind := quantization(options); kind != "" {
		options[quantizationType] = kind
		options[quantizes] = kind != "NONE"
	}
	return options
}

// Redundant tells that Portable's options mean the same without one of them.
func Redundant(options map[string]any, name string) bool {
	rest := maps.Clone(options)
	delete(rest, name)
	return (name == quantizes || name == quantizationType) && quantization(rest) == quantization(options)
}

var unrecognized = regexp.MustCompile(`'([\w.]+)' is an unrecognized setting`)

// UnknownOption gives the option for which the server has refused an index, or "".
func UnknownOption(err error) string {
	if match := unrecognized.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

// OptionDifferences tells how a stored index differs from the wanted one, a phrase for each option.
// It passes over the tuning that only one of the two has, since versions differ in that.
func OptionDifferences(want, got schema.Index) (phrases []string) {
	wanted := Portable(want.Options)
	stored := Portable(got.Options)
	if got.Options[quantizationType] == nil { // that server cannot tell the kinds apart
		delete(stored, quantizationType)
	} else {
		delete(stored, quantizes)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(stored))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		a := spellOption(name, wanted[name])
		b := spellOption(name, stored[name])
		if (a != "" && b != "" || name == "vector.dimensions") && !strings.EqualFold(a, b) {
			phrases = append(phrases, fmt.Sprintf("%s is %s, not %s", name, cmp.Or(b, "unset"), cmp.Or(a, "unset")))
		}
	}
	return phrases
}

func spellOption(name string, v any) string {
	if v == nil {
		return defaultOptions[name]
	}
	// A file may give integers where the server keeps floats.
	return fmt.Sprint(value.Rewrite(v, func(item any) any {
		if n, ok := item.(int64); ok {
			return float64(n)
		}
		return item
	}))
}
