package pipeline

import (
	"encoding/json"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/address"
)

// This file keeps secrets out of what fmt, slog and encoding/json make of a table.

// String gives the fields, with each address without its login and its query.
func (t Table) String() string {
	return fmt.Sprintf("{Table:%v Of:%s From:%v Incremental:%+v Steps:%+v Output:%s Verbatim:%t PlainHeadings:%t}",
		t.Table, t.Of, t.From, t.Incremental, t.Steps, address.Shown(t.Output), t.Verbatim, t.PlainHeadings)
}

// GoString keeps those out of %#v.
func (t Table) GoString() string { return "pipeline.Table" + t.String() }

// MarshalJSON keeps them out of JSON.
func (t Table) MarshalJSON() ([]byte, error) {
	type fields Table
	t.File = address.Shown(t.File)
	t.Output = address.Shown(t.Output)
	t.HeaderFile = address.Shown(t.HeaderFile)
	return json.Marshal(struct {
		fields
		// This hides the method of graph.Table, which would give only its own fields.
		MarshalJSON struct{} `json:"-"`
	}{fields: fields(t)})
}
