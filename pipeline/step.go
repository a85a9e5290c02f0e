package pipeline

import (
	"github.com/cypherframe/cypherframe/frame"
)

// Step is one step of a frame.Chain. It has one field.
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
	Head     int               `json:"head" file:"positive"`
	// Concat adds the rows of other tables.
	Concat []string `json:"concat"`
	Join   *Join    `json:"join"`

	Sort []string `json:"sort"`
	// Distinct names columns. An empty list is all.
	Distinct []string `json:"distinct" file:"empty"`
	Group    *Group   `json:"group"`

	Tail   int     `json:"tail" file:"positive"`
	Slice  *Slice  `json:"slice"`
	Sample *Sample `json:"sample"`
	Top    *Top    `json:"top"`
	Window *Window `json:"window"`
	Pivot  *Pivot  `json:"pivot"`
	Melt   *Melt   `json:"melt"`

	ValueCounts []string `json:"value_counts"`
	Describe    bool     `json:"describe"`
}

// Join is frame.JoinOptions, with the name of the right table.
type Join struct {
	Table   string         `json:"table" jsonschema:"required"`
	Kind    frame.JoinKind `json:"kind" jsonschema:"enum=inner,enum=left,enum=right,enum=outer,enum=semi,enum=anti,enum=cross"` //nolint:lll // a tag has one line
	On      []string       `json:"on"`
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

	// CountValues counts the cells that are not null.
	CountValues   map[string]string `json:"count_values"`
	CountDistinct map[string]string `json:"count_distinct"`
	First         map[string]string `json:"first"`
	Last          map[string]string `json:"last"`
	Median        map[string]string `json:"median"`
	Std           map[string]string `json:"std"`
	Variance      map[string]string `json:"variance"`
	// Quantile leads to one column and its fraction, and Corr to two columns.
	Quantile map[string]map[string]float64 `json:"quantile"`
	Corr     map[string][]string           `json:"corr"`
}

// Slice keeps the rows after an offset, which counts from the end if it is negative.
type Slice struct {
	Offset int `json:"offset" file:"signed"`
	// Length is the most rows to keep. Without it, all the rest are kept.
	Length *int `json:"length"`
}

// Sample keeps so many rows, which the seed picks at random.
type Sample struct {
	Rows int   `json:"rows" jsonschema:"required"`
	Seed int64 `json:"seed"`
}

// Top sorts the table, and keeps the first rows of each key.
type Top struct {
	Rows int      `json:"rows" jsonschema:"required"`
	By   []string `json:"by"`
	Sort []string `json:"sort" jsonschema:"required"`
}

// Window adds columns over the partitions that By makes, and keeps the rows as they are.
type Window struct {
	Group
	Sort []string `json:"sort"`
	// Cumulative makes the aggregates run up to each row, and Rolling over so many rows up to it.
	Cumulative bool `json:"cumulative"`
	Rolling    int  `json:"rolling" file:"positive"`
	// RowNumber, Rank and DenseRank each name a new column.
	RowNumber string `json:"row_number"`
	Rank      string `json:"rank"`
	DenseRank string `json:"dense_rank"`
	// Shift leads from a new column to one column, and how many rows earlier its cell is.
	Shift map[string]map[string]int `json:"shift" file:"signed"`
}

// Pivot is Group with a column for each different value of the column On.
type Pivot struct {
	Group
	On string `json:"on" jsonschema:"required"`
}

// Melt turns columns into rows, as frame.MeltOptions says.
type Melt struct {
	Keep    []string `json:"keep"`
	Columns []string `json:"columns"`
	Name    string   `json:"name"`
	Value   string   `json:"value"`
}
