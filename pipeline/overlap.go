package pipeline

import (
	"cmp"
	"path"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// This file keeps a job from writing over what it reads.

// inputOf gives the files that a table is read from, as a name or a glob, or "".
func (p *Pipeline) inputOf(t Table) string {
	from := cmp.Or(t.From, p.From)
	root, local := from.Path()
	switch {
	case t.File != "" || t.Of != "" || from.URL == "":
		return t.File
	case from.Scheme() == "sqlite":
		return root
	case local || from.Scheme() == "s3":
		return strings.TrimRight(from.URL, "/") + "/*.parquet"
	}
	return ""
}

// checkOverlap adds a fault for each input that a table's output would harm.
func (p *Pipeline) checkOverlap(f *faults, name string) {
	output := p.Tables[name].Output
	if p.file != "" && glob.Holds(p.file, output) {
		f.add(tablePath(name)+".output", "this would replace the pipeline file")
	}
	seen := map[string]bool{"": true}
	for _, reader := range p.tableNames() {
		input := p.inputOf(p.Tables[reader])
		if !seen[input] && glob.Holds(input, output) {
			f.add(tablePath(name)+".output", "this would replace or add to the input of table %s", reader)
		}
		seen[input] = true
	}
}

// checkRejects refuses a folder for bad rows in which one of their files would harm an input. It needs their names.
func (r *run) checkRejects() error {
	if r.opts.Rejects == "" {
		return nil
	}
	seen := map[string]bool{"": true}
	for _, reader := range r.tableNames() {
		input := r.Tables[reader].File
		for _, s := range r.Steps() {
			name := r.rejectsFile(s, "")
			if !seen[input] && (glob.Holds(input, name) || glob.Holds(input, r.rejectsFile(s, ".changed"))) {
				return misplaced("the bad rows would go to %s in %s, which would replace or add to the input of table %s: "+
					"give --rejects another folder", path.Base(name), graph.Location{URL: r.opts.Rejects}, reader)
			}
		}
		seen[input] = true
	}
	return nil
}
