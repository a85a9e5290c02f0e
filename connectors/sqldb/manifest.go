package sqldb

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/schema"
)

// This file has what a target keeps beside a graph's tables, in a table of its own with two entries.

const (
	manifestVersion = 1
	ownTable        = "_cypherframe"
	graphEntry      = "graph"
	runEntry        = "run"
)

// stagedName is that of a table on its way in or out.
var stagedName = regexp.MustCompile(`^` + ownTable + `_[a-z2-7]{8}_\d+$`)

func isOwnName(name string) bool { return name == ownTable || stagedName.MatchString(name) }

// manifest tells how the tables make the graph again. Its version is 0 where there is no graph.
type manifest struct {
	Version int           `json:"version"`
	Tables  []*graphTable `json:"tables,omitempty"`
	// Rules are the constraints and indexes, as a pipeline file has them.
	Rules string `json:"rules,omitempty"`
}

// marker stands until a run has completed.
type marker struct {
	Version     int    `json:"version"`
	Owner       string `json:"owner"`
	Fingerprint string `json:"fingerprint"`
	// Published is set once the tables under their final names are this job's own.
	Published bool `json:"published,omitempty"`
}

// graphTable holds the relationships of a type, or else the nodes that have one main label, or none.
type graphTable struct {
	Name    string         `json:"name"`
	Label   string         `json:"label,omitempty"`
	Type    string         `json:"type,omitempty"`
	Columns []*graphColumn `json:"columns"`
	Key     []string       `json:"key"`
	// Labels names the column of the nodes' other labels, if any has some.
	Labels string `json:"labels,omitempty"`
	// Ends has, for the source and for the target, a reference to each table that such a node is in.
	Ends [2][]reference `json:"ends,omitzero"`

	// The rest is known only while it is written.

	number int
	rows   int64
	unique [][]string
}

// reference is the columns that hold the key of another table.
type reference struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`

	to *graphTable
	// unchecked is set where the database has no room for another foreign key.
	unchecked bool
}

// graphColumn holds a property or, if that is empty, something of ours.
type graphColumn struct {
	Name     string `json:"name"`
	Property string `json:"property,omitempty"`
	// Type is that of its values in Neo4j, as schema.ParseType takes it.
	Type string `json:"type"`
	// Exact names the companion, which has each value that this column can only come near.
	Exact string `json:"exact,omitempty"`

	// kind is that of the values, or of a list's items.
	kind    schema.Kind
	list    bool
	notNull bool
	// width is the most characters or bytes, and is set only for a column in a key.
	width int
}

func newColumn(name string, kind schema.Kind, list bool) *graphColumn {
	c := &graphColumn{Name: name, Type: kind.String(), kind: kind, list: list}
	if list {
		c.Type += "[]"
	}
	return c
}

func (m *manifest) table(name string) *graphTable {
	if at := slices.IndexFunc(m.Tables, func(t *graphTable) bool { return t.Name == name }); at >= 0 {
		return m.Tables[at]
	}
	return nil
}

func (t *graphTable) place(column string) int {
	return slices.IndexFunc(t.Columns, func(c *graphColumn) bool { return c.Name == column })
}

func entryText(entry any) string {
	text, _ := json.Marshal(entry) // it holds only text and numbers
	return string(text)
}

// readEntries reads our table, which must be there.
func (s *server) readEntries(ctx context.Context, c conn, home string) (written manifest, run marker, _ error) {
	rows, err := queryText(ctx, c, "SELECT name, content FROM "+s.from(&table{schema: home, name: ownTable}))
	if err != nil {
		return written, run, fmt.Errorf("read table %s: %w", ownTable, err)
	}
	for _, row := range rows {
		if entry := map[string]any{graphEntry: &written, runEntry: &run}[row[0]]; entry != nil && err == nil {
			err = json.Unmarshal([]byte(row[1]), entry)
		}
	}
	if version := max(written.Version, run.Version); version > manifestVersion {
		return written, run, limit.Newer("table "+ownTable, version, manifestVersion)
	}
	if err != nil || !written.parseTypes() {
		return written, run, errDamaged
	}
	return written, run, nil
}

var errDamaged = fmt.Errorf("table %s has been altered, and no longer describes a graph: "+
	"drop it, and the other tables count as ordinary ones", ownTable)

func (m *manifest) parseTypes() (ok bool) {
	for _, t := range m.Tables {
		if t == nil || slices.Contains(t.Columns, nil) {
			return false
		}
		for _, c := range t.Columns {
			declared, err := schema.ParseType(c.Type)
			if err != nil {
				return false
			}
			c.kind, c.list = declared.Kind, declared.Elem != nil
			if c.list {
				c.kind = declared.Elem.Kind
			}
		}
	}
	return true
}
