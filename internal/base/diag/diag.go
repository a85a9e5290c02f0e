// Package diag lets a message name a setting without knowing how its reader makes it.
//
// The library names its own Go fields. Print an [Option] or a [Setting] with %s:
//
//	fmt.Errorf("run again with %s", diag.Resume)                  // Options.Resume
//	fmt.Errorf("add %s", diag.Encoding.Set("windows-1252"))       // ReadOptions.Encoding = "windows-1252"
//	fmt.Errorf("add %s", diag.HeaderLine.Set(3))                  // ReadOptions.HeaderLine = 3
//	fmt.Errorf("add %s", diag.ReadCast.SetKey("id", "string"))    // ReadOptions.Cast["id"] = "string"
//	const hint = "declare a type with " + string(diag.ReadCast)   // an Option is a constant
//
// A front end passes each finished text through [Respell]. The command then prints --resume,
// --encoding windows-1252, --header-line 3 and --cast 'id=string'. Since the text itself is the carrier, this works
// for warnings and stored rejects too. Print what the user wrote with %q, for Respell leaves quoted text alone.
//
// A new option needs a constant in options.go and a flag in cmd/cypherframe/internal/cli/spelling.go.
// Where code must tell errors apart, make them with [Errorf] and test their kind with errors.Is.
package diag

import (
	"fmt"
	"regexp"
	"strconv"
)

// Option is a field that a user of the library sets, as Type.Field.
type Option string

// Setting is an option, with the value that a message advises.
type Setting struct {
	Option Option
	// Key is for an option that is a map.
	Key string
	// Value is a string, an int, or nil if the message only names the option.
	Value any
}

// Set advises a value. A number stays one, and all else becomes its text.
func (o Option) Set(value any) Setting {
	if _, isNumber := value.(int); !isNumber {
		value = fmt.Sprint(value)
	}
	return Setting{Option: o, Value: value}
}

// SetKey advises an entry of a map.
func (o Option) SetKey(key, value string) Setting {
	return Setting{Option: o, Key: key, Value: value}
}

// String spells the setting as Go.
func (s Setting) String() string {
	text := string(s.Option)
	if s.Key != "" {
		text += fmt.Sprintf("[%q]", s.Key)
	}
	if s.Value != nil {
		text += fmt.Sprintf(" = %#v", s.Value)
	}
	return text
}

const quoted = `"(?:[^"\\\n]|\\.)*"`

// mention matches quoted text, or a dotted name with its key and value. It takes a path or a longer name whole,
// so that no part of one passes for an option. A quote straight after a letter or digit, as in 5", opens nothing.
var mention = regexp.MustCompile(
	`\B` + quoted + `|([\w./-]*\w\.\w+)(?:\[(` + quoted + `)\])?(?: = (` + quoted + `|-?\d+))?`)

// Respell replaces each setting in a text by what spell makes of it. Spell is asked about every dotted name outside
// quotes, and returns "" to keep one as it is.
func Respell(text string, spell func(Setting) string) string {
	return mention.ReplaceAllStringFunc(text, func(found string) string {
		parts := mention.FindStringSubmatch(found)
		if parts == nil || parts[1] == "" {
			return found
		}
		if spelled := spell(parse(parts[1], parts[2], parts[3])); spelled != "" {
			return spelled
		}
		return found
	})
}

func parse(option, key, value string) Setting {
	s := Setting{Option: Option(option)}
	s.Key, _ = strconv.Unquote(key) // no key gives ""
	if text, err := strconv.Unquote(value); err == nil {
		s.Value = text
	} else if number, err := strconv.Atoi(value); err == nil {
		s.Value = number
	}
	return s
}

// kindError is an error of a kind, which is a sentinel such as graph.ErrRefused. Its text is that of its cause alone.
type kindError struct {
	error
	kind error
}

// Errorf is fmt.Errorf for an error in which errors.Is also finds kind.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{fmt.Errorf(format, args...), kind}
}

func (e *kindError) Unwrap() []error { return []error{e.kind, e.error} }
