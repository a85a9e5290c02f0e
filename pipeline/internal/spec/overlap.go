package spec

import (
	"cmp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/address"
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
	case local || address.InCloud(from.URL):
		return strings.TrimRight(from.URL, "/") + "/*.parquet"
	}
	return ""
}

// checkOverlap adds a fault for each input that a table's output would harm.
func (p *Pipeline) checkOverlap(f *Faults, name string) {
	output := p.Tables[name].Output
	if p.File != "" && glob.Holds(p.File, output) {
		f.Add(TablePath(name)+".output", "this would replace the pipeline file")
	}
	seen := map[string]bool{"": true}
	for _, reader := range p.TableNames() {
		input := p.inputOf(p.Tables[reader])
		if !seen[input] && glob.Holds(input, output) {
			f.Add(TablePath(name)+".output", "this would replace or add to the input of table %s", reader)
		}
		seen[input] = true
	}
}
