package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// Check gives the faults that need neither a server nor a table.
func (p *Pipeline) Check() Faults {
	f := slices.Clone(p.ParseFaults)
	if p.File != "" && p.Version != Version && p.Lines["version"] > 0 && !f.Within("version") {
		f.Add("version", "the version must be %d", Version)
	}
	if p.Name == "" {
		f.Add("name", "a pipeline needs a name, by which the target remembers its progress")
	}
	graphWork := len(p.Steps())+len(p.Before)+len(p.After)+len(p.Indexes)+len(p.Constraints) > 0
	if p.To.URL == "" && !f.Within("to") && graphWork {
		f.Add("to", "say where the graph goes, as in to: neo4j://localhost")
	} else if p.To.URL == "" && len(p.Outputs()) == 0 && len(f) == 0 {
		f.Add("", "there is nothing to do: add to with nodes or relationships, or give a table an output")
	}
	outputs := map[string]string{}
	for _, name := range p.TableNames() {
		if !f.Within(TablePath(name)) {
			p.checkTable(&f, name)
		}
		output := identifyFile(p.Tables[name].Output)
		if output == "" {
			continue
		} else if outputs[output] != "" {
			f.Add(TablePath(name)+".output", "table %s is written to this file too", outputs[output])
		}
		outputs[output] = name
		p.checkOverlap(&f, name)
	}
	for _, s := range p.Steps() {
		p.checkStep(&f, s)
	}
	p.checkRules(&f)
	p.checkSubgraph(&f)
	p.checkHashes(&f)
	p.checkMirror(&f)
	return f
}

func (p *Pipeline) knows(f *Faults, path, table string) bool {
	_, known := p.Tables[table]
	if !known {
		f.Add(path, "there is no table %q: the tables are %s", table, cmp.Or(value.List(p.TableNames()), "missing"))
	}
	return known
}

func (p *Pipeline) checkTable(f *Faults, name string) {
	t, path := p.Tables[name], TablePath(name)
	given := func(has map[string]bool) []string {
		return slices.DeleteFunc(lists.SortedKeys(has), func(key string) bool { return !has[key] })
	}
	kinds := given(map[string]bool{
		"file": t.File != "", "table": t.Of != "", "relation": t.Relation != "", "query": t.Query != "",
		"nodes": t.Nodes != nil, "relationships": t.Relationships != "",
	})
	if len(kinds) != 1 {
		f.Add(path, "a table needs exactly one of file, table, relation, query, nodes and relationships")
		return
	}
	kind, local := kinds[0], t.File != "" || t.Of != ""
	for _, key := range given(map[string]bool{
		"from":             local && t.From.URL != "",
		"where":            (local || kind == "query") && t.Where != "",
		"params":           local && len(t.Params) > 0,
		"bare":             t.Bare && kind != "nodes" && kind != "relationships",
		"source or target": kind != "relationships" && len(t.Source)+len(t.Target) > 0,
		"columns or cast":  kind == "table" && len(t.Columns)+len(t.Cast) > 0,
		"file options":     kind != "file" && !reflect.ValueOf(t.FileOptions).IsZero(),
	}) {
		f.Add(path, "a table that has %s takes no %s; its steps can filter, select and cast", kind, key)
	}
	if !local && t.From.URL+p.From.URL == "" && !f.Within("from") {
		f.Add(path, "say where its rows come from: add from, here or at the top")
	}
	for _, column := range lists.SortedKeys(t.Cast) {
		if _, err := schema.ParseType(t.Cast[column]); err != nil {
			f.Add(path+".cast."+column, "%v", err)
		}
	}
	if _, _, err := t.Incremental.overlap(); err != nil {
		f.Add(path+".incremental.overlap", "%v", err)
	}
	if t.Of != "" {
		p.knows(f, path+".table", t.Of)
	}
	partial := t.Incremental.Column != "" || p.IsPartial(t.Of)
	for i, step := range t.Steps {
		at := fmt.Sprint(path, ".steps.", i)
		if err := step.check(); err != nil {
			f.Add(at, "%v", err)
		}
		for _, other := range step.Tables() {
			if p.knows(f, at, other) && step.Join != nil && p.IsPartial(other) {
				f.Add(at, "table %s holds only new rows, so the join would miss the old ones", other)
			}
			partial = partial || p.IsPartial(other)
		}
		if partial && step.needsOldRows() {
			f.Add(at, "the table holds only new rows, so this would give a wrong result")
		}
	}
	if partial && t.Output != "" {
		f.Add(path+".output", "the table holds only new rows, which would replace the file of the last run")
	}
	if slices.Contains(p.Upstream(name), name) {
		f.Add(path, "the table is made from itself")
	}
}

// duplicatesOnRerun tells a step that creates, or that may have rows with no key.
func duplicatesOnRerun(s graph.Step) bool {
	if n := s.Nodes; n != nil && (n.Ref != "" || n.Mode == schema.Merge && len(n.Key) == 0) {
		return true
	}
	return s.Mode() == schema.Create || s.Nodes == nil && s.Relationships.KeepParallel
}

func (p *Pipeline) checkStep(f *Faults, s graph.Step) {
	if s.Table == "" && f.Within(s.Path) || !p.knows(f, s.Path+".table", s.Table) {
		return
	}
	if duplicatesOnRerun(s) && p.IsPartial(s.Table) {
		f.Add(s.Path, "table %s is incremental, and gives some rows again in the next run: use merge mode, "+
			"with a key and no ref", s.Table)
	}
	r := s.Relationships
	if r == nil {
		return
	}
	if replacesAtEnd(r) && p.IsPartial(s.Table) && p.owner(r, r.Replace) == nil {
		f.Add(s.Path+".replace", "table %s is incremental, so this would delete the relationships of its older rows: "+
			"it is safe only where an entry of nodes makes the %s from the same table and key", s.Table, r.Replace)
	}
	byRef := keys.HasRef(s)
	if byRef && p.File != "" && !slices.ContainsFunc(p.Nodes, func(n graph.Nodes) bool { return n.Ref != "" }) {
		f.Add(s.Path, "an end has a ref, but no entry of nodes has one")
	}
	if r.SkipDangling && (!byRef || len(p.Uses(s.Table)) > 1) {
		f.Add(s.Path+".skip_dangling", "this needs an end that has a ref, and a table that no other entry uses")
	}
}

func (p *Pipeline) checkRules(f *Faults) {
	named := map[string]bool{}
	check := func(path, name string, err error, names ...[]string) {
		for _, part := range slices.Concat(names...) {
			err = cmp.Or(err, neo.CheckName(part))
		}
		if name != "" && named[name] {
			err = fmt.Errorf("another index or constraint is called %q", name)
		}
		named[name] = true
		if err != nil && !f.Within(path) {
			f.Add(path, "%v", err)
		}
	}
	for i, c := range p.Constraints {
		check(fmt.Sprint("constraints.", i), c.Name, c.Check(), []string{c.Label + c.Type}, c.Properties)
	}
	for i, x := range p.Indexes {
		check(fmt.Sprint("indexes.", i), x.Name, x.Check(), x.Labels, x.Types, x.Properties)
	}
}
