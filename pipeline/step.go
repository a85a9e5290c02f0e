package pipeline

import (
	"github.com/cypherframe/cypherframe/frame"
)

// Step is one operation of package frame. It has one field.
type Step struct {
	Select []string `json:"select"`
	Drop   []string `json:"drop"`
	// Rename maps old names to new.
	Rename map[string]string `json:"rename"`
	Cast   map[string]string `json:"cast"`
	Filter string            `json:"filter"`
	// Derive has one entry, from a column to its expression.
	Derive   map[string]string `json:"derive"`
	FillNull map[string]any    `json:"fill_null" file:"env"`
	Explode  string            `json:"explode"`
	Flatten  string            `json:"flatten"`
	Head     int               `json:"head"`
	// Concat adds the rows of other tables.
	Concat []string `json:"concat"`
	// Join holds the other table in memory.
	Join *Join `json:"join"`

	// The last three hold the whole table in memory.

	Sort []string `json:"sort"`
	// Distinct names columns. An empty list is all.
	Distinct []string `json:"distinct" file:"empty"`
	Group    *Group   `json:"group"`
}

// Join is frame.JoinOptions, with the name of the right table.
type Join struct {
	Table   string         `json:"table" jsonschema:"required"`
	Kind    frame.JoinKind `json:"kind" jsonschema:"enum=inner,enum=left,enum=anti"`
	On      []string       `json:"on" jsonschema:"required"`
	RightOn []string       `json:"right_on"`
	Suffix  string         `json:"suffix"`
}

// Group gives a row for each different key. Each map leads from a new column to the one that it sums up.
type Group struct {
	By []string `json:"by"`
	// Count names a column for the number of rows.
	Count   string            `json:"count"`
	Sum     map[string]string `json:"sum"`
	Mean    map[string]string `json:"mean"`
	Min     map[string]string `json:"min"`
	Max     map[string]string `json:"max"`
	Collect map[string]string `json:"collect"`
}
