package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 16 << 20

// mostValues ends a file whose aliases multiply.
const mostValues = 4 << 20

// Fault is a mistake in a file.
type Fault struct {
	Line          int
	Path, Message string
}

type decoder struct {
	lookup func(name string) (string, bool)
	lines  Lines
	faults []Fault
	values int
}

var syntaxLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// Decode fills a struct as far as it can. Without lookup, ${NAME} stays text.
// The error is for a file of which nothing could be read.
func Decode(text []byte, into any, lookup func(name string) (string, bool)) (Lines, []Fault, *Fault) {
	if len(text) > MaxBytes {
		return nil, nil, &Fault{Message: fmt.Sprintf("the file is larger than %d MiB", MaxBytes>>20)}
	}
	var root, second yaml.Node
	reader := yaml.NewDecoder(bytes.NewReader(text))
	err := reader.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil, nil, &Fault{Message: "the file is empty"}
	}
	if err == nil {
		if fault := pastedSpace(&root); fault != nil {
			return nil, nil, fault
		}
		err = reader.Decode(&second)
		if err == nil && second.Content[0].Tag != "!!null" {
			return nil, nil, &Fault{Line: second.Line, Message: "a second document starts here: a file holds one"}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		fault := &Fault{
			Message: "this is not valid YAML, here or a little below: " + syntaxLine.ReplaceAllString(err.Error(), "") +
				"; indent with spaces, and put text that has ${, a colon, a comma or a bracket in quotes",
		}
		if m := syntaxLine.FindStringSubmatch(err.Error()); m != nil {
			fault.Line, _ = strconv.Atoi(m[1]) // the parser knows no line for some
		}
		return nil, nil, cmp.Or(pasted(text), fault)
	}
	d := &decoder{lookup: lookup, lines: Lines{}}
	if root.Content[0].Kind != yaml.MappingNode {
		return nil, nil, cmp.Or(pasted(text), &Fault{
			Line: root.Line, Message: "the file must hold keys with values, such as version: 1",
		})
	}
	d.decode(root.Content[0], reflect.ValueOf(into).Elem(), "", field{})
	if d.values > mostValues {
		return nil, nil, &Fault{Message: "the file's aliases make it too large"}
	}
	return d.lines, d.faults, nil
}

func (d *decoder) fail(n *yaml.Node, path, format string, args ...any) {
	d.faults = append(d.faults, Fault{n.Line, path, fmt.Sprintf(format, args...)})
}

// follow gives nil once the file is too large, or for an alias that holds itself.
func (d *decoder) follow(n *yaml.Node, path string) *yaml.Node {
	d.values++
	if len(path) > 4096 {
		d.values += mostValues
	}
	if d.values > mostValues {
		return nil
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, path string, f field) {
	if d.lines[path] == 0 {
		d.lines[path] = n.Line
	}
	n = d.follow(n, path)
	if n == nil || n.Tag == "!!null" && v.Kind() != reflect.String {
		return
	}
	switch kind := v.Kind(); {
	case v.Type() == keyType:
		d.key(n, v, path)
	case f.isSwitch && n.Kind == yaml.ScalarNode:
		var on bool
		if d.decode(n, reflect.ValueOf(&on).Elem(), path, field{}); on {
			v.Set(reflect.New(v.Type().Elem()))
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), path, f)
	case kind == reflect.Struct:
		d.structure(n, v, path)
	case kind == reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode { // a list of one needs no brackets
			items = []*yaml.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, v.Index(i), join(path, strconv.Itoa(i)), f)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		d.entries(n, path, func(key, item *yaml.Node) {
			element := reflect.New(v.Type().Elem()).Elem()
			d.lines[join(path, key.Value)] = key.Line
			d.decode(item, element, join(path, key.Value), f)
			v.SetMapIndex(reflect.ValueOf(key.Value), element)
		})
	case kind == reflect.Interface:
		if found := d.anyValue(n, path, f); found != nil {
			v.Set(reflect.ValueOf(found))
		}
	case n.Kind != yaml.ScalarNode:
		d.fail(n, path,
			"give one value here: text needs quotes if it starts with a bracket, or has a space after a colon")
	case kind == reflect.String:
		v.SetString(d.text(n, path, f))
	case v.CanInt():
		d.integer(n, v, path, f)
	case unquoted(n).Decode(v.Addr().Interface()) == nil:
	case v.CanFloat():
		d.fail(n, path, "give a number")
	case kind == reflect.Bool:
		d.fail(n, path, "give true or false")
	default:
		d.fail(n, path, "give a whole number")
	}
}

// unquoted lets a number or a boolean be in quotes.
func unquoted(n *yaml.Node) *yaml.Node { return &yaml.Node{Kind: n.Kind, Value: n.Value} }

func (d *decoder) integer(n *yaml.Node, v reflect.Value, path string, f field) {
	var number float64 // since package yaml would drop a fraction without a word
	err := errors.Join(unquoted(n).Decode(&number), unquoted(n).Decode(v.Addr().Interface()))
	switch {
	case err != nil || number != math.Trunc(number):
		d.fail(n, path, "give a whole number")
	case f.positive && number < 1:
		d.fail(n, path, "give a whole number of 1 or more")
	case !f.signed && number < 0:
		d.fail(n, path, "give a whole number of 0 or more")
	}
}

// entries follows YAML's merge key, whose entries yield to those beside it.
func (d *decoder) entries(n *yaml.Node, path string, each func(key, item *yaml.Node)) {
	seen := map[string]int{}
	var walk func(n *yaml.Node, depth string)
	walk = func(n *yaml.Node, depth string) {
		n = d.follow(n, depth)
		if n == nil {
			return
		} else if n.Kind != yaml.MappingNode {
			d.fail(n, path, "give keys with values here, as in {key: value}")
			return
		}
		var merged []*yaml.Node
		for pair := range slices.Chunk(n.Content, 2) {
			switch key, item := pair[0], pair[1]; {
			case key.Tag == "!!merge" && item.Kind == yaml.SequenceNode:
				merged = append(merged, item.Content...)
			case key.Tag == "!!merge":
				merged = append(merged, item)
			case key.Kind != yaml.ScalarNode:
				d.fail(key, path, "a key must be text")
			case seen[key.Value] == 0:
				seen[key.Value] = key.Line
				each(key, item)
			case depth == "":
				d.fail(key, path, "%q is on line %d too", key.Value, seen[key.Value])
			}
		}
		for _, other := range merged {
			walk(other, depth+"<<")
		}
	}
	walk(n, "")
}

func (d *decoder) structure(n *yaml.Node, v reflect.Value, path string) {
	if f, ok := shortField(v.Type()); ok && n.Kind == yaml.ScalarNode {
		d.decode(n, v.FieldByIndex(f.index), path, f)
		return
	}
	fields := fieldsOf(v.Type())
	given := map[string]bool{}
	d.entries(n, path, func(key, item *yaml.Node) {
		name := strings.ReplaceAll(strings.ToLower(key.Value), "-", "_") // as the flag is spelt
		at := slices.IndexFunc(fields, func(f field) bool { return f.key == name })
		switch {
		// The unknown key may be a part of a password.
		case at < 0 && slices.ContainsFunc(fields, func(f field) bool { return f.key == "password" }):
			d.fail(key, path, "a key here is unknown: %s; put a space after each colon, and a password in quotes",
				nearest("", fields))
		case at < 0:
			d.fail(key, path, "there is no key %s here: %s", value.Brief(key.Value), nearest(name, fields))
		case given[name]:
			d.fail(key, path, "%q is given twice", name)
		default:
			given[name] = true
			d.lines[join(path, name)] = key.Line
			if item.Tag != "!!null" {
				d.decode(item, v.FieldByIndex(fields[at].index), join(path, name), fields[at])
			}
		}
	})
	for _, f := range fields {
		if f.required && !given[f.key] && n.Kind == yaml.MappingNode {
			d.fail(n, path, "the key %s is missing", f.key)
		}
	}
}

func nearest(name string, fields []field) string {
	var keys []string
	for _, f := range fields {
		if strings.TrimSuffix(f.key, "s") == strings.TrimSuffix(name, "s") {
			return "did you mean " + f.key + "?"
		}
		keys = append(keys, f.key)
	}
	return "the keys are " + strings.Join(keys, ", ")
}

// key takes a list of columns, or a map from property to column, whose order counts.
func (d *decoder) key(n *yaml.Node, v reflect.Value, path string) {
	var key schema.Key
	if n.Kind == yaml.MappingNode {
		d.entries(n, path, func(property, item *yaml.Node) {
			part := schema.KeyPart{Property: property.Value}
			d.decode(item, reflect.ValueOf(&part.Column).Elem(), join(path, property.Value), field{})
			key = append(key, part)
		})
	} else {
		var columns []string
		d.decode(n, reflect.ValueOf(&columns).Elem(), path, field{})
		for _, name := range columns {
			key = append(key, schema.KeyPart{Column: name})
		}
	}
	v.Set(reflect.ValueOf(key))
}

var variable = regexp.MustCompile(`\$?\$\{(\w+)(:-[^}]*)?\}`)

// IsVariable tells whether a text is ${NAME} and nothing else.
func IsVariable(text string) bool {
	return text != "" && variable.FindString(text) == text && text[1] == '{'
}

// text takes a value as it is typed, so that a label such as 2024 or 1.10 stays itself.
func (d *decoder) text(n *yaml.Node, path string, f field) string {
	if choice := strings.ToLower(n.Value); slices.Contains(f.choices, choice) {
		return choice
	} else if f.choices != nil {
		d.fail(n, path, "give one of %s, not %s", strings.Join(f.choices, ", "), value.Brief(n.Value))
		return ""
	}
	if !f.env || d.lookup == nil {
		return n.Value
	}
	return variable.ReplaceAllStringFunc(n.Value, func(use string) string {
		if strings.HasPrefix(use, "$$") {
			return use[1:]
		}
		m := variable.FindStringSubmatch(use)
		setting, set := d.lookup(m[1])
		if setting == "" && m[2] != "" {
			return m[2][2:]
		} else if !set {
			d.fail(n, path, "the variable %s is not set", m[1])
			return use
		}
		return setting
	})
}

// anyValue gives a Neo4j value. A tag such as !duration names a type that YAML lacks.
func (d *decoder) anyValue(n *yaml.Node, path string, f field) (v any) {
	switch n.Kind {
	case yaml.SequenceNode:
		var list []any
		d.decode(n, reflect.ValueOf(&list).Elem(), path, f)
		return list
	case yaml.MappingNode:
		var entries map[string]any
		d.decode(n, reflect.ValueOf(&entries).Elem(), path, f)
		return entries
	}
	var err error
	switch n.Tag {
	case "!!str":
		return d.text(n, path, f)
	case "!!timestamp":
		for _, kind := range []schema.Kind{schema.KindDate, schema.KindLocalDateTime, schema.KindDateTime} {
			if v, ok := value.Parse(n.Value, kind); ok {
				return v
			}
		}
		err = errors.New("write a date as 2024-12-31, or put the text in quotes")
	case "!!int", "!!float", "!!bool":
		err = n.Decode(&v)
		if err == nil {
			v, err = value.FromGo(v)
		}
		if digits := strings.TrimLeft(n.Value, "+-"); len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
			err = errors.New("a number with a leading zero is ambiguous: put it in quotes, or leave the zero out")
		}
	default:
		var t schema.Type
		t, err = schema.ParseType(strings.TrimPrefix(n.Tag, "!"))
		if err == nil {
			v, err = value.Cast(d.text(n, path, f), t)
		}
	}
	if err != nil {
		d.fail(n, path, "%v", err)
	}
	return v
}
