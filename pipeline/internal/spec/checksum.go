package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// This file gives the checksums by which a run is known again. They are stored, so their inputs must not change.

// Identity tells a job's work folder from those of other jobs and other users.
func (p *Pipeline) Identity() string {
	var outputs string // they tell apart the jobs of one name that have no target
	for _, name := range p.Outputs() {
		if p.To.URL == "" {
			outputs += identifyFile(p.Tables[name].Output) + "\n"
		}
	}
	return content.Sum(p.Name, identify(p.To)+address.Scope(p.To.URL), fmt.Sprint(os.Getuid()), outputs)
}

// Checksum stands for all that decides which pieces are read, and what becomes of them. It leaves out
// what follows the rows, so that a fault in an index or a last statement can be mended, and the job resumed.
func (p *Pipeline) Checksum() (string, error) {
	public := p.public()
	public.Indexes, public.After = nil, nil
	text, err := document.Encode(public, false)
	var choices any
	if t := p.Transfer; t != nil {
		names := struct{ Tables, Labels, Types, Excluded []string }{t.Tables, t.Labels, t.Types, t.ExcludeProperties}
		choices = []any{names, t.Merge}
	}
	return content.Sum(append([]string{string(text), fmt.Sprintf("%q", choices)}, p.hashTerms(nil)...)...), err
}

// Scopes lists the databases and schemas that the URLs of the sources choose by their settings, which Checksum omits.
func (p *Pipeline) Scopes(tables []string) (scopes []string) {
	add := func(table string, at graph.Location) {
		if scope := address.Scope(at.URL); scope != "" {
			scopes = append(scopes, table, scope)
		}
	}
	add("", p.From)
	for _, name := range tables {
		add(name, p.Tables[name].From)
	}
	return scopes
}

// hashTerms adds nothing to the checksum of a job that hashes nothing.
func (p *Pipeline) hashTerms(names []string) []string {
	if p.HashMark == "" {
		return nil
	}
	return []string{p.HashMark, fmt.Sprintf("%q", names)}
}

// Outline is a checksum of the pipeline without its servers, which machines may know by other names.
func (p *Pipeline) Outline() string {
	if p.Transfer != nil {
		return ""
	}
	nowhere := func(graph.Location, string) graph.Location { return graph.Location{} }
	text, _ := document.Encode(p.public().WithLocations(nowhere), false) // Checksum has encoded it
	return content.Sum(string(text))
}

// Fingerprint stands for all that a target is given, wherever it came from. It takes the checksums of the tables.
func (p *Pipeline) Fingerprint(checksums map[string]string) (string, error) {
	m := p.Mapping
	m.Indexes = nil // as in Checksum
	text, err := document.Encode(Pipeline{Version: Version, Export: p.Export, Before: p.Before, Mapping: m}, false)
	sums := []string{string(text)}
	for _, name := range lists.SortedKeys(checksums) {
		t := p.Tables[name]
		sums = append(sums, name, checksums[name], fmt.Sprintf("%q %q", t.Columns, t.Exclude))
		sums = append(sums, p.hashTerms(p.HashedColumns(name))...)
	}
	return content.Sum(sums...), err
}

// Purpose is a checksum of where a table's rows come from and of all that is made of them.
// The ledger keeps it with the watermark, which holds for nothing else.
func (p *Pipeline) Purpose(table string) string {
	related := func(name string) bool { return name == table || slices.Contains(p.Upstream(name), table) }
	public := p.public()
	part := Pipeline{From: public.From, Hash: p.Hash, Tables: map[string]Table{}}
	for name, t := range public.Tables {
		if related(name) || slices.Contains(p.Upstream(table), name) {
			t.Incremental.Overlap = ""
			part.Tables[name] = t
		}
	}
	part.Nodes = lists.Keep(p.Nodes, func(n graph.Nodes) bool { return related(n.Table) })
	part.Relationships = lists.Keep(p.Relationships, func(r graph.Relationships) bool { return related(r.Table) })
	text, _ := document.Encode(part, false) // Checksum has encoded all of it
	return content.Sum(append(p.Scopes(part.TableNames()), string(text))...)[:16]
}

// public gives the pipeline without its logins, and with paths that hold from any working folder.
func (p *Pipeline) public() *Pipeline {
	public := p.WithLocations(func(at graph.Location, _ string) graph.Location {
		return graph.Location{URL: identify(at)}
	})
	public.Mirror = nil // it may change for a resume, as when it has been refused
	for name, t := range public.Tables {
		t.File = identifyFile(t.File)
		t.Output = ""
		t.HeaderFile = identifyFile(t.HeaderFile)
		public.Tables[name] = t
	}
	return public
}

// identify names a location whatever the login and the working folder.
func identify(at graph.Location) string {
	return ChangePath(at.URL, func(path string) string {
		if absolute, err := filepath.Abs(path); err == nil {
			return absolute
		}
		return path
	}, at.String())
}

func identifyFile(name string) string { return identify(graph.Location{URL: name}) }

// ChangePath changes the path of a location that has one, and for any other gives otherwise.
func ChangePath(address string, change func(path string) string, otherwise string) string {
	at := graph.Location{URL: address}
	path, local := at.Path()
	switch {
	case !local || path == "":
		return otherwise
	case at.Scheme() == "":
		return change(path)
	}
	return at.Scheme() + ":" + change(path)
}
