// Package heading knows the headings of the CSV files that Neo4j's importer and Neptune's loader take.
package heading

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Role is what a column is for.
type Role string

// The roles.
const (
	Property Role = ""
	ID       Role = "ID"
	Label    Role = "LABEL"
	Start    Role = "START_ID"
	End      Role = "END_ID"
	Type     Role = "TYPE"
	Ignore   Role = "IGNORE"
)

// These start the headers that we write for the importer.
const (
	OfNodes         = ":ID,:LABEL"
	OfRelationships = ":START_ID,:END_ID,:TYPE"
)

// Scalar is the type of a cell, or of an item in it.
type Scalar struct {
	Kind schema.Kind
	// Bits is the width of a number, and 16 for a character.
	Bits int
}

// Types has each type by its name in lower case.
var Types = map[string]Scalar{
	"boolean": {Kind: schema.KindBoolean}, "bool": {Kind: schema.KindBoolean},
	"byte": {schema.KindInteger, 8}, "short": {schema.KindInteger, 16},
	"int": {schema.KindInteger, 32}, "long": {schema.KindInteger, 64},
	"float": {schema.KindFloat, 32}, "double": {schema.KindFloat, 64},
	"char": {schema.KindString, 16}, "string": {Kind: schema.KindString},
	"date": {Kind: schema.KindDate}, "localdate": {Kind: schema.KindDate},
	"localtime": {Kind: schema.KindLocalTime}, "time": {Kind: schema.KindTime},
	"localdatetime": {Kind: schema.KindLocalDateTime}, "datetime": {Kind: schema.KindDateTime},
	"duration": {Kind: schema.KindDuration}, "point": {Kind: schema.KindPoint},
	"vector": {Kind: schema.KindVector},
}

// TypeName gives the name of the widest type of a kind.
func TypeName(kind schema.Kind) string {
	switch kind {
	case schema.KindInteger:
		return "long"
	case schema.KindFloat:
		return "double"
	}
	return kind.String()
}

// Heading is what a cell of a header says of its column.
type Heading struct {
	Name string
	Role Role
	// Type is a key of Types, or is empty where the heading names none.
	Type string
	List bool
	// Single is Neptune's ban on a second value.
	Single bool
	// Space is that of an id.
	Space string
	// Options has its keys in lower case.
	Options map[string]string
}

// Parse reads a heading of the importer, which has the form name:type(space){options}.
func Parse(text string) (Heading, error) {
	rest, options := cutBetween(strings.TrimSpace(text), "{", "}")
	rest, space := cutBetween(rest, "(", ")")
	h := Heading{Name: rest, Space: space, Options: map[string]string{}}
	for option := range strings.SplitSeq(options, ",") {
		if key, setting, found := strings.Cut(option, ":"); found {
			h.Options[strings.ToLower(strings.Trim(key, `"' `))] = strings.Trim(setting, `"' `)
		}
	}
	at := strings.LastIndexByte(rest, ':')
	if rest == "" {
		h.Role = Ignore
	}
	if at < 0 {
		return h, nil
	}
	h.Name = rest[:at]
	switch role := Role(strings.ToUpper(strings.TrimSpace(rest[at+1:]))); role {
	case ID, Label, Start, End, Type, Ignore:
		h.Role = role
		return h, nil
	case "ACTION", "+LABEL", "-LABEL", "-PROPERTY":
		return h, fmt.Errorf("the heading %s is for an incremental import, and a copy only adds: "+
			"load the file with a pipeline file", value.Brief(text))
	}
	return h, h.setType(text, rest[at+1:])
}

// cutBetween takes out the text from the first opening sign to the last closing one.
func cutBetween(text, opening, closing string) (rest, inner string) {
	from, to := strings.Index(text, opening), strings.LastIndex(text, closing)
	if from < 0 || to < from {
		return text, ""
	}
	return text[:from] + text[to+1:], text[from+1 : to]
}

func (h *Heading) setType(text, name string) error {
	h.Type, h.List = strings.CutSuffix(strings.ToLower(strings.TrimSpace(name)), "[]")
	if _, known := Types[h.Type]; !known {
		return fmt.Errorf("the heading %s has the unknown type %s: use one such as string, long, double or date, "+
			"or add :string if the colon belongs to the name", value.Brief(text), value.Brief(name))
	}
	if h.Name == "" {
		return fmt.Errorf("the heading %s has no name: put one before the colon", value.Brief(text))
	}
	return nil
}

var (
	gremlinRoles = map[string]Role{"~id": ID, "~label": Label, "~from": Start, "~to": End, "": Ignore}
	cardinality  = regexp.MustCompile(`(?i)\((single|set)\)`)
)

// ParseGremlin reads a heading of Neptune's Gremlin form, such as ~id or name:Type(single).
func ParseGremlin(text string) (Heading, error) {
	text = strings.TrimSpace(text)
	if role, ok := gremlinRoles[strings.ToLower(text)]; ok {
		return Heading{Role: role}, nil
	}
	at := strings.LastIndexByte(strings.ReplaceAll(text, `\:`, "  "), ':')
	if at < 0 {
		return Heading{Name: strings.ReplaceAll(text, `\:`, ":")}, nil
	}
	h := Heading{Name: strings.ReplaceAll(text[:at], `\:`, ":")}
	h.Single = strings.EqualFold(cardinality.FindString(text[at:]), "(single)")
	if err := h.setType(text, cardinality.ReplaceAllString(text[at+1:], "")); err != nil {
		return h, err
	}
	if h.Single && h.List {
		return h, fmt.Errorf("the heading %s is both single and a list: take out one of the two", value.Brief(text))
	}
	if h.Type == "date" { // it is an instant
		h.Type = "datetime"
	}
	return h, nil
}
