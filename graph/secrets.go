package graph

import (
	"encoding/json"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/address"
)

// This file keeps secrets out of what fmt, slog and encoding/json make of a struct.

// Format shows no secret, whatever the verb.
func (l Location) Format(out fmt.State, verb rune) { address.Print(out, verb, l) }

// MarshalJSON gives *** for the password, and the URL without its login and its query.
func (l Location) MarshalJSON() ([]byte, error) {
	type fields Location
	l.URL = Location{URL: l.URL}.String()
	l.Password = address.Stars(l.Password)
	return json.Marshal(fields(l))
}

// String gives the fields, with the file's address without its login and its query.
func (t Table) String() string { return fmt.Sprintf("%+v", t.shown()) }

// GoString keeps those out of %#v.
func (t Table) GoString() string { return "graph.Table" + t.String() }

// MarshalJSON keeps them out of JSON.
func (t Table) MarshalJSON() ([]byte, error) { return json.Marshal(t.shown()) }

func (t Table) shown() any {
	type fields Table
	t.File = address.Shown(t.File)
	t.HeaderFile = address.Shown(t.HeaderFile)
	return fields(t)
}
