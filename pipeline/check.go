package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file finds the faults that need neither a server nor a table.

type faults []graph.Fault

func (f *faults) add(path, format string, args ...any) {
	*f = append(*f, graph.Fault{Path: path, Message: fmt.Sprintf(format, args...)})
}

// within tells whether there is a fault at a path or below it. Any more that were found there might only follow from it.
func (f faults) within(path string) bool {
	return slices.ContainsFunc(f, func(fault graph.Fault) bool { return strings.HasPrefix(fault.Path+".", path+".") })
}

func tablePath(name string) string { return "tables." + name }

func (p *Pipeline) tableNames() []string { return slices.Sorted(maps.Keys(p.Tables)) }

func (p *Pipeline) check() faults {
	f := faults(slices.Clone(p.faults))
	if p.file != "" && p.Version != version && p.lines["version"] > 0 && !f.within("version") {
		f.add("version", "the version must be %d", version)
	}
	if p.Name == "" {
		f.add("name", "a pipeline needs a name, by which the target remembers its progress")
	}
	graphWork := len(p.Steps())+len(p.Before)+len(p.After)+len(p.Indexes)+len(p.Constraints) > 0
	hasOutput := slices.ContainsFunc(p.tableNames(), func(name string) bool { return p.Tables[name].Output != "" })
	if p.To.URL == "" && !f.within("to") && graphWork {
		f.add("to", "say where the graph goes, as in to: neo4j://localhost")
	} else if p.To.URL == "" && !hasOutput && len(f) == 0 {
		f.add("", "there is nothing to do: add to with nodes or relationships, or give a table an output")
	}
	outputs := map[string]string{}
	for _, name := range p.tableNames() {
		if !f.within(tablePath(name)) {
			p.checkTable(&f, name)
		}
		output := identify(graph.Location{URL: p.Tables[name].Output})
		if output == "" {
			continue
		} else if outputs[output] != "" {
			f.add(tablePath(name)+".output", "table %s is written to this file too", outputs[output])
		}
		outputs[output] = name
		p.checkOverlap(&f, name)
	}
	for _, s := range p.Steps() {
		p.checkStep(&f, s)
	}
	p.checkRules(&f)
	return f
}

func (p *Pipeline) knows(f *faults, path, table string) bool {
	_, known := p.Tables[table]
	if !known {
		f.add(path, "there is no table %q: the tables are %s", table, cmp.Or(value.List(p.tableNames()), "missing"))
	}
	return known
}

func (p *Pipeline) checkTable(f *faults, name string) {
	t, path := p.Tables[name], tablePath(name)
	given := func(keys map[string]bool) (names []string) {
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if keys[key] {
				names = append(names, key)
			}
		}
		return names
	}
	kinds := given(map[string]bool{
		"file": t.File != "", "table": t.Of != "", "relation": t.Relation != "", "query": t.Query != "", "nodes": t.Nodes != nil, "relationships": t.Relationships != "",
	})
	if len(kinds) != 1 {
		f.add(path, "a table needs exactly one of file, table, relation, query, nodes and relationships")
		return
	}
	kind, local := kinds[0], t.File != "" || t.Of != ""
	for _, key := range given(map[string]bool{
		"from": local && t.From.URL != "", "where": (local || kind == "query") && t.Where != "", "params": local && len(t.Params) > 0,
		"bare": t.Bare && kind != "nodes" && kind != "relationships", "source or target": kind != "relationships" && len(t.Source)+len(t.Target) > 0,
		"columns or cast": kind == "table" && len(t.Columns)+len(t.Cast) > 0,
		"file options":    kind != "file" && !reflect.ValueOf(t.FileOptions).IsZero(),
	}) {
		f.add(path, "a table that has %s takes no %s; its steps can filter, select and cast", kind, key)
	}
	if !local && t.From.URL+p.From.URL == "" && !f.within("from") {
		f.add(path, "say where its rows come from: add from, here or at the top")
	}
	for _, column := range slices.Sorted(maps.Keys(t.Cast)) {
		if _, err := schema.ParseType(t.Cast[column]); err != nil {
			f.add(path+".cast."+column, "%v", err)
		}
	}
	if _, _, err := t.Incremental.overlap(); err != nil {
		f.add(path+".incremental.overlap", "%v", err)
	}
	if t.Of != "" {
		p.knows(f, path+".table", t.Of)
	}
	partial := t.Incremental.Column != "" || p.isPartial(t.Of)
	for i, step := range t.Steps {
		at := fmt.Sprint(path, ".steps.", i)
		if err := step.check(); err != nil {
			f.add(at, "%v", err)
		}
		for _, other := range step.tables() {
			if p.knows(f, at, other) && step.Join != nil && p.isPartial(other) {
				f.add(at, "table %s holds only new rows, so the join would miss the old ones", other)
			}
			partial = partial || p.isPartial(other)
		}
		if partial && (step.Group != nil || step.Head > 0) {
			f.add(at, "the table holds only new rows, so this would give a wrong result")
		}
	}
	if partial && t.Output != "" {
		f.add(path+".output", "the table holds only new rows, which would replace the file of the last run")
	}
	if slices.Contains(p.upstream(name), name) {
		f.add(path, "the table is made from itself")
	}
}

// upstream lists the tables that one is made from, at any distance.
func (p *Pipeline) upstream(name string) (found []string) {
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		for _, other := range p.Tables[queue[0]].inputs() {
			if !slices.Contains(found, other) {
				found, queue = append(found, other), append(queue, other)
			}
		}
	}
	return found
}

func (t Table) inputs() (names []string) {
	if t.Of != "" {
		names = append(names, t.Of)
	}
	for _, step := range t.Steps {
		names = append(names, step.tables()...)
	}
	return names
}

// isPartial tells whether a table holds only what is new.
func (p *Pipeline) isPartial(name string) bool {
	return slices.ContainsFunc(append(p.upstream(name), name), func(name string) bool { return p.Tables[name].Incremental.Column != "" })
}

// doubles tells a step that creates, or that may have rows with no key.
func doubles(s graph.Step) bool {
	if n := s.Nodes; n != nil && (n.Ref != "" || n.Mode == schema.Merge && len(n.Key) == 0) {
		return true
	}
	return s.Mode() == schema.Create || s.Nodes == nil && s.Relationships.KeepParallel
}

func (p *Pipeline) checkStep(f *faults, s graph.Step) {
	if s.Table == "" && f.within(s.Path) || !p.knows(f, s.Path+".table", s.Table) {
		return
	}
	if doubles(s) && p.isPartial(s.Table) {
		f.add(s.Path, "table %s is incremental, and gives some rows again in the next run: use merge mode, with a key and no ref", s.Table)
	}
	r := s.Relationships
	if r == nil {
		return
	}
	owner, replaces := map[schema.Replace]schema.Endpoint{schema.ReplaceSource: r.Source, schema.ReplaceTarget: r.Target}[r.Replace]
	if replaces && p.isPartial(s.Table) && p.nodesAt(r.Table, owner) == nil {
		f.add(s.Path+".replace", "table %s is incremental, so this would delete the relationships of its older rows: "+
			"it is safe only where an entry of nodes makes the %s from the same table and key", s.Table, r.Replace)
	}
	byRef := r.Source.Ref+r.Target.Ref != ""
	if byRef && p.file != "" && !slices.ContainsFunc(p.Nodes, func(n graph.Nodes) bool { return n.Ref != "" }) {
		f.add(s.Path, "an end has a ref, but no entry of nodes has one")
	}
	if r.SkipDangling && (!byRef || len(p.uses(s.Table)) > 1) {
		f.add(s.Path+".skip_dangling", "this needs an end that has a ref, and a table that no other entry uses")
	}
}

func (p *Pipeline) checkRules(f *faults) {
	named := map[string]bool{}
	check := func(path, name string, err error, names ...[]string) {
		for _, part := range slices.Concat(names...) {
			err = cmp.Or(err, neo.CheckName(part))
		}
		if name != "" && named[name] {
			err = fmt.Errorf("another index or constraint is called %q", name)
		}
		if named[name] = true; err != nil && !f.within(path) {
			f.add(path, "%v", err)
		}
	}
	for i, c := range p.Constraints {
		check(fmt.Sprint("constraints.", i), c.Name, c.Check(), []string{c.Label + c.Type}, c.Properties)
	}
	for i, x := range p.Indexes {
		check(fmt.Sprint("indexes.", i), x.Name, x.Check(), x.Labels, x.Types, x.Properties)
	}
}
