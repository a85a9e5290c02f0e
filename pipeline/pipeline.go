// Package pipeline moves and compares whole graphs.
//
// A job first copies the pieces of its tables to a work folder, then settles
// each table's columns and checks the mapping against them, and only then
// loads. Its sources and targets are those of package graph. Neo4j is built in,
// and the caller passes in the others.
package pipeline

import (
	"cmp"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// Pipeline is a job: tables, and the graph or the files to make of them.
type Pipeline struct {
	// Version is that of the file's format, 1.
	Version int `json:"version" jsonschema:"required"`
	// Name is the job's identity in the target's ledger. It is the file's own name unless set.
	Name string `json:"name" file:"env"`
	// From is where the tables are that name no file and no other table.
	From graph.Location `json:"from"`
	// To is where the graph goes.
	To graph.Location `json:"to"`
	// Export is for a To that is an export folder.
	Export graph.Export `json:"export"`
	// Subgraph narrows the tables of nodes and relationships that come from From.
	Subgraph *graph.Subgraph `json:"subgraph"`
	// Hash names columns that are replaced by keyed hashes in every table that has them, as it is read.
	Hash []string `json:"hash"`
	// Before holds statements to run first.
	Before []string         `json:"before"`
	Tables map[string]Table `json:"tables"`
	graph.Mapping
	// After holds statements to run last.
	After []string `json:"after"`
	// Mirror, if set, writes only the rows that differ from what is stored, and deletes what the tables lack.
	Mirror *graph.Mirror `json:"mirror" file:"switch"`

	// Warnings tell what Plan has left out.
	Warnings []string `json:"-"`
	// Notes give the evidence for what Plan has guessed, and advice. YAML shows them as comments.
	Notes []string `json:"-"`

	// These are set by Parse.
	file   string
	lines  document.Lines
	faults []graph.Fault
}

// Table is rows from a source or from another table, and what to do to them.
type Table struct {
	graph.Table
	// Of names another table of the pipeline to start from.
	Of string `json:"table"`
	// From overrides the pipeline's.
	From graph.Location `json:"from"`
	// Incremental keeps only the rows that are new since the last successful run.
	Incremental Incremental `json:"incremental"`
	// Steps apply in order.
	Steps []Step `json:"steps"`
	// Output is a file to write the table to.
	Output string `json:"output" file:"env"`
	// Verbatim and PlainHeadings are as in csv.WriteOptions, for an output in that format.
	Verbatim      bool `json:"verbatim"`
	PlainHeadings bool `json:"plain_headings"`
}

// Incremental names a column whose value grows whenever a row is added or changed.
type Incremental struct {
	Column string `json:"column" file:"short" jsonschema:"required"`
	// Overlap is how far to go back before the watermark, for late commits: a time such as 10m, or a number.
	Overlap string `json:"overlap"`
}

// Faults is the error of a pipeline that was refused before anything was written. It lists them by line.
type Faults []graph.Fault

func (faults Faults) Error() string { return spec.Faults(faults).Error() }

//go:embed schema.json
var jsonSchema string

// JSONSchema describes the pipeline file, for editors.
func JSONSchema() string { return jsonSchema }

// Parse reads a pipeline file. Its name is for messages, and is what its relative
// paths start from. Lookup gives the value of ${NAME}, as os.LookupEnv does.
//
// With Faults it may still give a pipeline, whose Run refuses, and adds the faults that only the tables show.
func Parse(name string, text []byte, lookup func(string) (string, bool)) (*Pipeline, error) {
	if lookup == nil {
		lookup = func(string) (string, bool) { return "", false }
	}
	p := &Pipeline{file: name}
	lines, faults, fatal := document.Decode(text, p, lookup)
	if fatal == nil && p.Version > spec.Version {
		fatal = &document.Fault{
			Line: lines["version"], Message: limit.Newer("the file", p.Version, spec.Version).Error(),
		}
	}
	if fatal != nil {
		return nil, Faults{{File: name, Line: fatal.Line, Message: fatal.Message}}
	}
	p.lines = lines
	for _, fault := range faults {
		path := fault.Path
		if fault.Line != lines.Of(path) {
			path += fmt.Sprint(".", spec.LineMark, fault.Line)
			lines[path] = fault.Line
		}
		p.faults = append(p.faults, graph.Fault{Path: path, Message: fault.Message})
	}
	p.Name = cmp.Or(p.Name, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
	p.anchor(filepath.Dir(name))
	job := p.spec()
	return p, publicError(job.Explain(job.Check()))
}

func (p *Pipeline) anchor(folder string) {
	anchor := func(paths ...*string) {
		for _, path := range paths {
			*path = spec.ChangePath(*path, func(own string) string {
				if folder == "." || filepath.IsAbs(own) {
					return own
				}
				// A last slash marks a folder.
				return filepath.Join(folder, own) + own[len(strings.TrimRight(own, "/")):]
			}, *path)
		}
	}
	anchor(&p.From.URL, &p.From.CAFile, &p.To.URL, &p.To.CAFile)
	for name, t := range p.Tables {
		anchor(&t.File, &t.HeaderFile, &t.Output, &t.From.URL, &t.From.CAFile)
		p.Tables[name] = t
	}
}

// YAML gives the pipeline as a file. Each password gives way to a variable. It fails on a URL whose
// secrets cannot be set apart.
func (p *Pipeline) YAML() ([]byte, error) {
	var failure error
	shown := p.spec().WithLocations(func(at graph.Location, role string) graph.Location {
		at, err := movePassword(at)
		failure = cmp.Or(failure, err)
		if at.Password != "" && !document.IsVariable(at.Password) {
			at.Password = "${CYPHERFRAME_" + role + "_PASSWORD}"
		}
		return at
	})
	if failure != nil {
		return nil, failure
	}
	var comments []byte
	for _, note := range p.Notes {
		comments = fmt.Appendf(comments, "# %s\n", value.Printable(note))
	}
	text, err := document.Encode(shown, true)
	return append(comments, text...), err
}

// movePassword takes the password out of the URL.
func movePassword(at graph.Location) (graph.Location, error) {
	if _, local := at.Path(); local {
		return at, nil
	}
	rest, user, password, err := address.CutPassword(at.URL)
	if err != nil {
		return at, locationError("%s %v", at, err)
	}
	at.URL = rest
	at.User = cmp.Or(user, at.User)
	at.Password = cmp.Or(password, at.Password)
	return at, nil
}
