package mapping_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

type (
	row   = []any
	nodes = schema.NodeMapping
	rels  = schema.RelationshipMapping
)

var (
	person = []string{"P"}
	byID   = schema.Key{{Column: "id"}}
	from   = schema.Endpoint{Label: "P", Key: schema.Key{{Property: "id", Column: "a"}}}
	to     = schema.Endpoint{Label: "P", Key: schema.Key{{Property: "id", Column: "b"}}}
)

func table(names string, rows ...row) *frame.Stream {
	return Must(frame.FromRows(strings.Fields(names), rows)).Stream()
}

func step(m any) graph.Step {
	if m, ok := m.(nodes); ok {
		return graph.Step{Nodes: &graph.Nodes{NodeMapping: m}}
	}
	return graph.Step{Relationships: &graph.Relationships{RelationshipMapping: m.(rels)}}
}

// spell marks a part of the key with #, and any other create-only property with !.
func spell(e *mapping.Element) string {
	parts := slices.Clone(e.Tokens)
	if e.Ref != nil {
		parts = append(parts, "ref "+value.Brief(e.Ref))
	}
	for _, p := range e.Properties {
		mark := ""
		if slices.Contains(e.Key, p.Name) {
			mark = "#"
		} else if p.CreateOnly {
			mark = "!"
		}
		parts = append(parts, fmt.Sprint(mark, p.Name, "=", p.Value))
	}
	if e.Source != nil {
		return spell(e.Source) + "[" + strings.Join(parts, " ") + "]" + spell(e.Target)
	}
	return "(" + strings.Join(parts, " ") + ")"
}

// outcomes gives each row's element, or its column and cause, or "filtered".
func outcomes(t *testing.T, rows *frame.Stream, m any) ([]string, *graph.Report, error) {
	lines := slices.Repeat([]string{"filtered"}, int(rows.Rows()))
	report, err := mapping.Render(t.Context(), rows, step(m), mapping.Options{DryRun: true},
		func(e *mapping.Element) error {
			lines[e.Row-1] = spell(e)
			return nil
		})
	for _, bad := range report.Rejects {
		lines[bad.Row-1] = bad.Column + ": " + bad.Cause
	}
	return lines, report, err
}

func TestRowsBecomeElementsOrRejects(t *testing.T) {
	for name, c := range map[string]struct {
		m    any
		rows *frame.Stream
		want []string
	}{
		"nulls and bad keys": {
			nodes{Labels: person, Key: byID},
			table("v id", row{"a", 1.5}, row{nil, 2.5}, row{"c", nil}, row{"d", math.NaN()}),
			[]string{"(P #id=1.5 v=a)", "(P #id=2.5)", "id: the key is null", "id: NaN cannot be a key"},
		},
		"nulls that erase": {
			nodes{Labels: person, Key: byID, Nulls: schema.RemoveOnNull},
			table("id v", row{1, nil}),
			[]string{"(P #id=1 v=<nil>)"},
		},
		"renamed, excluded, constant and create-only": {
			nodes{
				Labels: person, Key: byID, Properties: map[string]string{"name": "n"}, Exclude: []string{"x"},
				Constants: map[string]any{"k": 7, "j": 8}, CreateOnly: []string{"v", "j"},
			},
			table("id n x v", row{1, "Ada", 2, 3}),
			[]string{"(P #id=1 name=Ada !v=3 !j=8 k=7)"},
		},
		"maps": {
			nodes{Labels: person, Key: byID},
			table("id m", row{1, map[string]any{"a": 1, "b": map[string]any{"c": 2}}}),
			[]string{"(P #id=1 m.a=1 m.b.c=2)"},
		},
		"a column of labels": {
			nodes{Labels: person, Key: byID, LabelColumn: "l"},
			table("id l", row{1, row{"A", "B"}}, row{2, nil}, row{3, row{"_Cypherframe"}}),
			[]string{"(P A B #id=1)", "(P #id=2)", "l: _Cypherframe is kept for cypherframe's own nodes"},
		},
		"distinct": {
			nodes{Labels: person, Key: byID, Distinct: true},
			table("id v", row{1, 5}, row{1, 6}, row{nil, 7}),
			[]string{"(P #id=1)", "filtered", "filtered"},
		},
		"spring": {
			nodes{Labels: person, Key: byID, Spring: schema.Spring{Alias: "p", Parents: []string{"Q"}, Version: "v"}},
			table("id v", row{1, 5}, row{2, nil}),
			[]string{"(P Q #id=1 !v=5 __type__=p)", "(P Q #id=2 !v=0 __type__=p)"},
		},
		"a ref stands in for a null key": {
			nodes{Labels: person, Key: byID, Ref: "r"},
			table("id r", row{1, 10}, row{nil, 11}, row{3, nil}),
			[]string{"(P ref 10 #id=1)", "(P ref 11 !id=<nil>)", "r: the key is null"},
		},
		"relationships": {
			rels{Type: "R", Source: from, Target: to},
			table("a b rel.w", row{1, 2, 3}, row{1, nil, 4}),
			[]string{"(P #id=1)[R w=3](P #id=2)", "b: the key is null"},
		},
		"optional ends, and a column of types": {
			rels{TypeColumn: "t", Source: from, Target: to, Optional: true},
			table("a b t", row{1, 2, "R"}, row{1, nil, "R"}, row{1, 2, "S"}),
			[]string{"(P #id=1)[R](P #id=2)", "filtered", "(P #id=1)[S](P #id=2)"},
		},
		"merged ends": {
			rels{Type: "R", Source: from, Target: to, Endpoints: schema.MergeEndpoints, Key: byID},
			table("a b id source.v target.v", row{1, 2, 9, "x", "y"}),
			[]string{"(P #id=1 v=x)[R #id=9](P #id=2 v=y)"},
		},
		"ends by ref": {
			rels{Type: "R", Source: schema.Endpoint{Ref: "a"}, Target: to},
			table("a b", row{1, 2}),
			[]string{"(ref 1)[R](P #id=2)"},
		},
		"a relationship by its element id": {
			rels{Type: "R", Mode: schema.Delete, Key: schema.Key{{Column: "<rel.elementId>"}}},
			table("<rel.elementId>", row{"x"}, row{nil}),
			[]string{"(R)", "<rel.elementId>: the key is null"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, report, err := outcomes(t, c.rows, c.m)
			OK(t, err)
			Equal(t, got, c.want)
			Equal(t, report.Filtered, int64(strings.Count(fmt.Sprint(c.want), "filtered")))
			Equal(t, report.NotAttempted+report.Filtered+report.Rejected, int64(len(c.want)))
		})
	}
}

func TestAMappingThatDoesNotFitIsRefused(t *testing.T) {
	for phrase, m := range map[string]any{
		"nodes need a label":                  nodes{Key: byID},
		"name their key with NodeMapping.Key": nodes{Labels: person},
		"mode must be one of":                 nodes{Labels: person, Key: byID, Mode: "upsert"},
		"kept for cypherframe's own nodes":    nodes{Labels: []string{"_Cypherframe"}, Key: byID},
		"it is named twice":                   nodes{Labels: person, Key: slices.Concat(byID, byID)},
		`"absent"`:                            nodes{Labels: person, Key: byID, Exclude: []string{"absent"}},
		`Options.Cast["a"] = "string"`:        nodes{Labels: person, Key: byID, LabelColumn: "a"},
		"NodeMapping.Detach goes with":        nodes{Labels: person, Key: byID, Detach: true},
		"both a constant and the column":      nodes{Labels: person, Key: byID, Constants: map[string]any{"a": 1}},
		"would come from two columns": nodes{
			Labels: person, Key: byID, Properties: map[string]string{"a": "b"},
		},
		`there is no property "z"`:           nodes{Labels: person, Key: byID, CreateOnly: []string{"z"}},
		"either a type or a column of types": rels{Source: from, Target: to},
		"give Target.Label and Target.Key":   rels{Type: "R", Source: from},
		"only in merge mode":                 rels{Type: "R", Mode: schema.Create, Replace: schema.ReplaceSource},
		"cannot be merged in update mode":    rels{Type: "R", Mode: schema.Update, Endpoints: schema.MergeEndpoints},
	} {
		_, report, err := outcomes(t, table("id a b", row{1, 2, 3}), m)
		Fails(t, err, phrase)
		Equal(t, report.Read, 0)
	}
}

func TestARefNeedsAJob(t *testing.T) {
	open := Must(new(mapping.Tally).Open(table("a b", row{1, 2}), mapping.Options{}))
	_, err := mapping.BindNodes(open, nodes{Labels: person, Ref: "a"}, false)
	Fails(t, err, "a single write needs a key")
	_, err = mapping.BindRelationships(open, rels{Type: "R", Source: schema.Endpoint{Ref: "a"}, Target: to}, false)
	Fails(t, err, "a single write needs a key")
}

func TestWhatMayBeLostIsWarnedOf(t *testing.T) {
	_, report, _ := outcomes(t, table("id <labels>", row{1.5, row{"P", "Q"}}), nodes{Labels: person, Key: byID})
	Says(t, report.Warnings, `key column "id" is float`)
	Says(t, report.Warnings, `labels that are not written, such as "Q"`)
	replacing := rels{Type: "R", Source: from, Target: to, Replace: schema.ReplaceSource}
	_, report, _ = outcomes(t, table("a b source.v <reject.row>", row{1, 2, 3, 4}), replacing)
	Says(t, report.Warnings, "these columns are not stored", "source.v")
	Says(t, report.Warnings, "RelationshipMapping.Replace is left out")
}

func TestBadRowsStopTheReadOrAreHandedOver(t *testing.T) {
	var kept *frame.Frame
	keep := func(_ context.Context, rows *frame.Stream) (err error) {
		kept, err = rows.Collect()
		return err
	}
	render := func(opts mapping.Options) (*graph.Report, error) {
		rows := table("id v", row{1, "a"}, row{nil, "b"}, row{3, "c"}, row{4, "d"})
		m := nodes{Labels: person, Key: byID, Exclude: []string{"v"}}
		return mapping.Render(t.Context(), rows, step(m), opts, func(e *mapping.Element) error {
			if e.Row == 4 {
				return graph.Reject{Cause: "the target refuses it"}
			}
			return nil
		})
	}
	_, err := render(mapping.Options{})
	first, _ := errors.AsType[graph.Reject](err)
	Fails(t, errors.Unwrap(first), "the key is null")
	first.Err = nil
	Equal(t, first, graph.Reject{Row: 2, Column: "id", Cause: "the key is null", Kind: graph.RejectInvalid})

	_, err = render(mapping.Options{Rejects: keep, MaxRejects: 1})
	Fails(t, err, "more than 1 bad row", "the key is null")

	Equal(t, Must(render(mapping.Options{Rejects: keep})).Rejected, 2)
	SameTable(t, kept, Must(table("id v <reject.row> <reject.column> <reject.cause>",
		row{nil, "b", 2, "id", "the key is null"}, row{4, "d", 4, nil, "the target refuses it"}).Collect()))

	_, err = render(mapping.Options{Rejects: func(context.Context, *frame.Stream) error { return errors.New("full") }})
	Fails(t, err, "keep the rejected rows: full")
}

func TestRowsWithOneKeyFoldIntoFewBytes(t *testing.T) {
	rows := []row{{1, "first", 0, "kept"}}
	for i := range 1000 {
		rows = append(rows, row{1, "later", i, nil})
	}
	stream := table("id c v w", rows...)
	var tally mapping.Tally
	m := nodes{Labels: person, Key: byID, CreateOnly: []string{"c"}}
	bound := Must(mapping.BindNodes(Must(tally.Open(stream, mapping.Options{})), m, false))
	var folded mapping.Pairs
	add := func(row int64) error {
		err := bound.Encode(row)
		if row == 1 {
			folded = mapping.Pairs{Once: slices.Clone(bound.Row.Once), Set: slices.Clone(bound.Row.Set)}
		} else {
			folded.Fold(bound.Row.Pairs)
		}
		return err
	}
	OK(t, tally.Read(t.Context(), stream, add, func(_ int64, why error) error { return why }))
	got := map[string]any{}
	for r := value.Reader(slices.Concat(folded.Once, folded.Set)); len(r) > 0; {
		name := bound.Properties.Slots[r.Count()].Name
		got[name] = r.Next()
	}
	Same(t, got, map[string]any{"id": 1, "c": "first", "v": 999, "w": "kept"})
	Equal(t, len(folded.Set) < 200, true)
}
