// Package spec is a job as data, and all that follows from it with no server and no table:
// its faults, its defaults and its checksums.
//
// Its structs repeat those of package pipeline, which can have no aliases and documents the fields.
// The tags decide the checksums that ledgers and work folders store.
package spec

import (
	"cmp"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/schema"
)

// Version is that of the pipeline file and of the work folder.
const Version = 1

// Pipeline is a job.
type Pipeline struct {
	Version  int              `json:"version"`
	Name     string           `json:"name" file:"env"`
	From     graph.Location   `json:"from"`
	To       graph.Location   `json:"to"`
	Export   graph.Export     `json:"export"`
	Subgraph *graph.Subgraph  `json:"subgraph"`
	Hash     []string         `json:"hash"`
	Before   []string         `json:"before"`
	Tables   map[string]Table `json:"tables"`
	graph.Mapping
	After  []string      `json:"after"`
	Mirror *graph.Mirror `json:"mirror" file:"switch"`

	// File, Lines and ParseFaults are set for a job that came from a file.
	File        string         `json:"-"`
	Lines       document.Lines `json:"-"`
	ParseFaults Faults         `json:"-"`

	// Transfer is set for a copy. Its source fills in the tables, the mapping, Warnings and Markers.
	Transfer *Transfer      `json:"-"`
	Warnings []string       `json:"-"`
	Markers  []graph.Marker `json:"-"`
	// Keys, Notes and Draft are as in graph.Layout.
	Keys  []schema.Constraint `json:"-"`
	Notes []string            `json:"-"`
	Draft bool                `json:"-"`
	// HashMark stands for the key during a run that hashes.
	HashMark string `json:"-"`
}

// Table is rows from a source or from another table, and what to do to them.
type Table struct {
	graph.Table
	Of            string         `json:"table"`
	From          graph.Location `json:"from"`
	Incremental   Incremental    `json:"incremental"`
	Steps         []Step         `json:"steps"`
	Output        string         `json:"output" file:"env"`
	Verbatim      bool           `json:"verbatim"`
	PlainHeadings bool           `json:"plain_headings"`
}

// Incremental names a column whose value grows whenever a row is added or changed.
type Incremental struct {
	Column  string `json:"column" file:"short"`
	Overlap string `json:"overlap"`
}

// Step is one operation on a table.
type Step struct {
	Select   []string          `json:"select"`
	Drop     []string          `json:"drop"`
	Rename   map[string]string `json:"rename"`
	Cast     map[string]string `json:"cast"`
	Filter   string            `json:"filter"`
	Derive   map[string]string `json:"derive"`
	FillNull map[string]any    `json:"fill_null" file:"env"`
	Explode  string            `json:"explode"`
	Flatten  string            `json:"flatten"`
	Head     int               `json:"head" file:"positive"`
	Concat   []string          `json:"concat"`
	Join     *Join             `json:"join"`

	Sort     []string `json:"sort"`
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

// Join is a step that joins another table.
type Join struct {
	Table   string         `json:"table"`
	Kind    frame.JoinKind `json:"kind"`
	On      []string       `json:"on"`
	RightOn []string       `json:"right_on"`
	Suffix  string         `json:"suffix"`
}

// Group is a step that sums up rows.
type Group struct {
	By      []string          `json:"by"`
	Count   string            `json:"count"`
	Sum     map[string]string `json:"sum"`
	Mean    map[string]string `json:"mean"`
	Min     map[string]string `json:"min"`
	Max     map[string]string `json:"max"`
	Collect map[string]string `json:"collect"`

	CountValues   map[string]string             `json:"count_values"`
	CountDistinct map[string]string             `json:"count_distinct"`
	First         map[string]string             `json:"first"`
	Last          map[string]string             `json:"last"`
	Median        map[string]string             `json:"median"`
	Std           map[string]string             `json:"std"`
	Variance      map[string]string             `json:"variance"`
	Quantile      map[string]map[string]float64 `json:"quantile"`
	Corr          map[string][]string           `json:"corr"`
}

// Slice is the step of that name.
type Slice struct {
	Offset int  `json:"offset" file:"signed"`
	Length *int `json:"length"`
}

// Sample is the step of that name.
type Sample struct {
	Rows int   `json:"rows"`
	Seed int64 `json:"seed"`
}

// Top is the step of that name.
type Top struct {
	Rows int      `json:"rows"`
	By   []string `json:"by"`
	Sort []string `json:"sort"`
}

// Window is the step of that name.
type Window struct {
	Group
	Sort       []string                  `json:"sort"`
	Cumulative bool                      `json:"cumulative"`
	Rolling    int                       `json:"rolling" file:"positive"`
	RowNumber  string                    `json:"row_number"`
	Rank       string                    `json:"rank"`
	DenseRank  string                    `json:"dense_rank"`
	Shift      map[string]map[string]int `json:"shift" file:"signed"`
}

// Pivot is the step of that name.
type Pivot struct {
	Group
	On string `json:"on"`
}

// Melt is the step of that name.
type Melt struct {
	Keep    []string `json:"keep"`
	Columns []string `json:"columns"`
	Name    string   `json:"name"`
	Value   string   `json:"value"`
}

// WithLocations gives a copy in which each location is changed.
func (p *Pipeline) WithLocations(change func(at graph.Location, role string) graph.Location) *Pipeline {
	out := *p
	out.From = change(p.From, "FROM")
	out.To = change(p.To, "TO")
	out.Tables = map[string]Table{}
	for name, t := range p.Tables {
		t.From = change(t.From, "FROM")
		out.Tables[name] = t
	}
	return &out
}

// TableNames are in order.
func (p *Pipeline) TableNames() []string { return lists.SortedKeys(p.Tables) }

// Outputs names, in order, the tables that are written to a file.
func (p *Pipeline) Outputs() []string {
	return slices.DeleteFunc(p.TableNames(), func(name string) bool { return p.Tables[name].Output == "" })
}

// Inputs names the tables that this one is directly made from.
func (t Table) Inputs() (names []string) {
	if t.Of != "" {
		names = append(names, t.Of)
	}
	for _, step := range t.Steps {
		names = append(names, step.Tables()...)
	}
	return names
}

// Upstream lists the tables that one is made from, at any distance.
func (p *Pipeline) Upstream(name string) []string {
	found := lists.AddNew(nil, p.Tables[name].Inputs()...)
	for i := 0; i < len(found); i++ { // it grows meanwhile
		found = lists.AddNew(found, p.Tables[found[i]].Inputs()...)
	}
	return found
}

// IsPartial tells whether a table holds only what is new.
func (p *Pipeline) IsPartial(name string) bool {
	return p.follows(name, func(t Table) bool { return t.Incremental.Column != "" })
}

// Uses gives the entries of the mapping that take a table's rows.
func (p *Pipeline) Uses(table string) []graph.Step {
	return slices.DeleteFunc(p.Steps(), func(s graph.Step) bool { return s.Table != table })
}

// NamesFiles tells whether any table is read from a file, or written to one.
func (p *Pipeline) NamesFiles() bool {
	return slices.ContainsFunc(p.TableNames(), func(name string) bool {
		return p.Tables[name].File+p.Tables[name].Output != ""
	})
}

// IsMapped tells whether an entry takes the rows of a table, or of one that is made of it.
func (p *Pipeline) IsMapped(name string) bool {
	return slices.ContainsFunc(p.Steps(), func(s graph.Step) bool {
		from := s.Table
		for hops := len(p.Tables); hops > 0 && from != name; hops-- {
			from = p.Tables[from].Of
		}
		return from == name
	})
}

// HasLiveRefs tells that the refs of the mapping are the internal ids of one source.
func (p *Pipeline) HasLiveRefs() bool {
	refs := false
	for _, s := range p.Steps() {
		if t := p.Tables[s.Table]; keys.HasRef(s) {
			refs = true
			if !t.Bare || t.From.URL != "" || len(t.Steps) > 0 || len(p.Uses(s.Table)) > 1 {
				return false
			}
		}
	}
	return refs
}

func nonEmpty(texts ...string) []string { return lists.Without(texts, "") }

// OwnSelection selects the labels and types that a pipeline has to do with.
func (p *Pipeline) OwnSelection(excludeProperties []string) graph.Selection {
	part := graph.Selection{ExcludeProperties: excludeProperties}
	for _, n := range p.Nodes {
		part.Labels = append(part.Labels, cmp.Or(n.Labels...))
	}
	for _, r := range p.Relationships {
		part.Types = append(part.Types, r.Type)
		part.Labels = append(part.Labels, nonEmpty(r.Source.Label, r.Target.Label)...)
	}
	for _, names := range []*[]string{&part.Labels, &part.Types} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
		if slices.Contains(*names, "") { // only the rows tell
			*names = nil
		}
	}
	return part
}

// DuplicatesOnRerun tells that a second run may add rows again, or repeats statements.
func (p *Pipeline) DuplicatesOnRerun() bool {
	return p.Mirror == nil && slices.ContainsFunc(p.Steps(), duplicatesOnRerun) || len(p.Before)+len(p.After) > 0
}
