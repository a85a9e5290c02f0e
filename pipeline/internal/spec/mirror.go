package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/keys"
)

// This file has what follows for a job from being a mirror.

// checkMirror refuses a source that is cut down, since all the rest of the graph would be deleted.
func (p *Pipeline) checkMirror(f *Faults) {
	if p.Mirror == nil {
		return
	}
	hasScope := strings.TrimSpace(p.Mirror.Scope) != ""
	hasEither := hasScope || strings.TrimSpace(p.Mirror.RelationshipScope) != ""
	const advice = "so a mirror would delete all the others: say which stored %s they stand for with %s, " +
		"or give that the condition true if the others are to go"
	if p.IsNarrowed() && !hasScope {
		f.Add("mirror", "the source gives only some nodes, "+advice, "nodes", diag.Scope)
	}
	for _, s := range p.Steps() {
		switch {
		case p.Transfer != nil || !p.follows(s.Table, isNarrowed):
		case s.Nodes != nil && !hasScope:
			f.Add(s.Path, "table %s has only some rows, "+advice, s.Table, "nodes", diag.Scope)
		case !hasEither:
			f.Add(s.Path, "table %s has only some rows, "+advice, s.Table, "relationships", diag.RelationshipScope)
		}
	}
}

// narrowing finds the clauses of SQL and Cypher that are there to leave rows out, and the properties in a pattern.
// It also finds such a word in a name or a text, which costs the user no more than a scope of true.
var narrowing = regexp.MustCompile(
	`(?i)\b(where|having|filter|limit|offset|skip|fetch|tablesample|except|intersect|distinct\s+on)\b|\}\s*[)\]]`)

func isNarrowed(t Table) bool {
	queryNarrows := t.Query != "" && (len(t.Params) > 0 || narrowing.MatchString(t.Query))
	return t.Where != "" || queryNarrows || slices.ContainsFunc(t.Steps, Step.narrows)
}

// ScopeOwnConditions is for a plan. The conditions that its source has written are those of the selected labels,
// to which a mirror keeps anyway.
func (p *Pipeline) ScopeOwnConditions() {
	narrowed := func(r graph.Relationships) bool { return p.follows(r.Table, isNarrowed) }
	unscoped := p.Mirror != nil && p.Mirror.Scope+p.Mirror.RelationshipScope == ""
	if unscoped && slices.ContainsFunc(p.Relationships, narrowed) {
		own := *p.Mirror
		own.RelationshipScope = "true"
		p.Mirror = &own
	}
}

// KeysName is that of the table which KeysOf gives.
func KeysName(table string) string { return table + " (keys)" }

// KeysOf gives a table with only the keys of all the rows of an incremental one. It is false where the keys cannot be
// read apart, or are no cheaper to read than the whole.
func (p *Pipeline) KeysOf(name string) (Table, bool) {
	t := p.Tables[name]
	isInput := func(other string) bool { return slices.Contains(p.Tables[other].Inputs(), name) }
	isPlain := t.File+t.Query+t.Of == "" && !t.Bare && len(t.Steps)+len(p.HashedColumns(name)) == 0
	if !isPlain || p.InSubgraph(name) || slices.ContainsFunc(p.TableNames(), isInput) {
		return t, false
	}
	var columns []string
	for _, s := range p.Uses(name) {
		uses := keys.Uses(s, nil)
		for at, use := range uses {
			// Where a key names only its property, either of two columns may hold it.
			if at > 0 && use.Key == uses[at-1].Key && use.End == uses[at-1].End && use.Column != uses[at-1].Column {
				return t, false
			}
			columns = lists.AddNew(columns, use.Column.Name)
		}
		if s.Nodes != nil {
			columns = lists.AddNew(columns, nonEmpty(s.Nodes.LabelColumn)...)
		} else {
			columns = lists.AddNew(columns, nonEmpty(s.Relationships.TypeColumn)...)
		}
	}
	casts := map[string]string{}
	for _, column := range lists.Keep(columns, func(column string) bool { return t.Cast[column] != "" }) {
		casts[column] = t.Cast[column]
	}
	t.Columns, t.Cast, t.Exclude, t.Incremental = columns, casts, nil, Incremental{}
	return t, len(columns) > 0
}

// mirrorKeys gives the key under mirror for each of its options.
var mirrorKeys = map[diag.Option]string{
	diag.Scope: "scope", diag.RelationshipScope: "relationship_scope", diag.MaxDeletes: "max_deletes",
	diag.MirrorDetach: "detach", diag.MarkLabel: "mark_label", diag.MarkProperty: "mark_property",
}

// inMirrorTerms names the keys of a file's mirror, where flags or fields would not do.
func (p *Pipeline) inMirrorTerms(text string) string {
	if p.File == "" {
		return text
	}
	return diag.Respell(text, func(s diag.Setting) string {
		if mirrorKeys[s.Option] == "" {
			return ""
		}
		return "the key " + mirrorKeys[s.Option] + " of mirror"
	})
}
