package write_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

const allPeople = "MATCH (n:P@) RETURN n.id, n.name ORDER BY n.id"

func TestNodeModes(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		o := nodes(t, g, table("id name", row{1, "Ada"}, row{2, "Bo"}), people(g, ""), plain).gives(counts{Written: 2})
		Equal(t, o.NodesCreated, 2)
		Equal(t, o.Warnings, nil)
		g.Has(t, "SHOW CONSTRAINTS YIELD labelsOrTypes, properties WHERE labelsOrTypes = ['P@'] RETURN properties",
			row{row{"id"}})

		o = nodes(t, g, table("id name", row{1.0, nil}, row{2.0, "Bob"}, row{3.5, "Cy"}), people(g, schema.Merge),
			plain).gives(counts{Written: 3})
		Equal(t, o.NodesCreated, 1)
		Says(t, o.Warnings, `key column "id" is float`)
		g.Has(t, allPeople, row{1, "Ada"}, row{2, "Bob"}, row{3.5, "Cy"})

		erase := people(g, schema.Update)
		erase.Nulls = schema.RemoveOnNull
		o = nodes(t, g, table("id name", row{1, nil}, row{9, "No"}), erase, tolerant).
			gives(counts{Written: 1, Rejected: 1})
		Says(t, causes(o), `unmatched: row 2, column "id"`, "node has id = 9")

		o = nodes(t, g, table("id name", row{2, "Again"}, row{4, "Di"}, row{4, "Twice"}), people(g, schema.Create),
			tolerant).gives(counts{Written: 1, Rejected: 2})
		Says(t, causes(o), "conflict: row 1", "exists already")
		Says(t, causes(o), "conflict: row 3", "row 2 has id = 4 too")
		g.Has(t, allPeople, row{1, nil}, row{2, "Bob"}, row{3.5, "Cy"}, row{4, "Di"})

		g.Raw(t, "MATCH (a:P@ {id: 1}), (b:P@ {id: 2}) CREATE (a)-[:K@]->(b)")
		remove := people(g, schema.Delete)
		o = nodes(t, g, table("id", row{1}, row{4}, row{9}), remove, tolerant).
			gives(counts{Written: 1, Filtered: 1, Rejected: 1})
		Says(t, causes(o), "conflict: row 1", "NodeMapping.Detach")
		remove.Detach = true
		o = nodes(t, g, table("id", row{1}, row{2}), remove, plain).gives(counts{Written: 2})
		Equal(t, [2]int64{o.NodesDeleted, o.RelationshipsDeleted}, [2]int64{2, 1})
		g.Has(t, allPeople, row{3.5, "Cy"})

		nodes(t, g, table("x", row{1}, row{1}), schema.NodeMapping{Labels: g.Labels("Log@"), Mode: schema.Create},
			plain).gives(counts{Written: 2})
		g.Has(t, "MATCH (n:Log@) RETURN n.x", row{1}, row{1})
	})
}

func TestNodeProperties(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		m := schema.NodeMapping{
			Labels: g.Labels("P@", "Q@"), LabelColumn: "kind", Key: key("k1=a", "k2=b"),
			Properties: map[string]string{"name": "full"}, Exclude: []string{"secret"},
			Constants: map[string]any{"origin": "crm", "first": 1}, CreateOnly: []string{"since", "first"},
		}
		const columns = "a b kind full secret since address <elementId>"
		nodes(t, g, table(columns,
			row{
				1, "x", g.Labels("A@", "B@"), "Ada", "s",
				2000, map[string]any{"city": "Oslo", "geo": map[string]any{"z": 1}}, "4:x:1",
			},
			row{1, "y", nil, "Bo", "s", 2001, nil, "4:x:2"},
		), m, plain).gives(counts{Written: 2})
		m.Constants = map[string]any{"origin": "erp", "first": 2}
		nodes(t, g, table(columns, row{1, "y", g.Name("C@"), "Bob", "s", 2020, nil, nil}), m, plain).
			gives(counts{Written: 1})
		g.Has(t, "MATCH (n:P@:Q@) RETURN properties(n), n:A@:B@, n:C@ ORDER BY n.k2",
			row{
				map[string]any{
					"k1":            1,
					"k2":            "x",
					"name":          "Ada",
					"since":         2000,
					"origin":        "crm",
					"first":         1,
					"address.city":  "Oslo",
					"address.geo.z": 1,
				},
				true,
				false,
			},
			row{
				map[string]any{"k1": 1, "k2": "y", "name": "Bob", "since": 2001, "origin": "erp", "first": 1},
				false,
				true,
			})
	})
}

func TestRowsWithOneKeyApplyInOrder(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	m := people(g, schema.Merge)
	m.CreateOnly = []string{"first"}
	rows := generate("id name first", 3000, func(i int) row {
		if i >= 2997 {
			return row{i % 3, nil, i}
		}
		return row{i % 3, i, i}
	})
	o := nodes(t, g, rows, m, write.Options{Workers: 8, BatchSize: 1}).gives(counts{Written: 3, Folded: 2997})
	Says(t, o.Warnings, "2,997 rows")
	g.Has(t, "MATCH (n:P@) RETURN n.first, n.name ORDER BY n.id", row{0, 2994}, row{1, 2995}, row{2, 2996})
}

func TestMappingIsCheckedFirst(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	for phrase, change := range map[string]func(*schema.NodeMapping){
		`the columns are "id", "name"`:     func(m *schema.NodeMapping) { m.Key = key("nr") },
		`did you mean "name"`:              func(m *schema.NodeMapping) { m.Exclude = []string{"Name"} },
		"need a label":                     func(m *schema.NodeMapping) { m.Labels = nil },
		"name their key":                   func(m *schema.NodeMapping) { m.Key = nil },
		"mode must be one of":              func(m *schema.NodeMapping) { m.Mode = "upsert" },
		"would come from two columns":      func(m *schema.NodeMapping) { m.Key = key("name=id") },
		"both a constant and the column":   func(m *schema.NodeMapping) { m.Constants = map[string]any{"name": 1} },
		`there is no property "born"`:      func(m *schema.NodeMapping) { m.CreateOnly = []string{"born"} },
		"is integer, not string":           func(m *schema.NodeMapping) { m.LabelColumn = "id" },
		"kept for cypherframe's own nodes": func(m *schema.NodeMapping) { m.Labels = []string{"_Cypherframe"} },
		"would ignore other labels": func(m *schema.NodeMapping) {
			m.Mode = schema.Delete
			m.Labels = g.Labels("P@", "Q@")
		},
		"only in update and delete": func(m *schema.NodeMapping) { m.Key = key("<elementId>=name") },
	} {
		m := people(g, schema.Merge)
		change(&m)
		o := nodes(t, g, table("id name", row{1, "Ada"}), m, plain).fails(phrase)
		Equal(t, errors.Is(o.err, write.ErrMapping), true)
	}
	g.Has(t, allPeople)
}

func TestKeyOfAnotherTypeIsRefused(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (:P@ {id: 42})")
		nodes(t, g, table("id name", row{"42", "Ada"}), people(g, ""), plain).fails("no key would match",
			`Options.Cast["id"] = "integer"`)
		relationships(t, g, table("a b", row{42, "42"}), knows(g, ""), plain).fails(`Options.Cast["b"] = "integer"`)
		nodes(t, g, table("id name", row{"42", "Ada"}), people(g, ""),
			write.Options{Cast: map[string]string{"id": "integer"}}).gives(counts{Written: 1})
		g.Raw(t, "CREATE (:P@ {id: 'x'})")
		nodes(t, g, table("id name", row{"x", "Bo"}), people(g, ""), plain).gives(counts{Written: 1})
		g.Has(t, allPeople, row{"x", "Bo"}, row{42, "Ada"})

		mixed := Must(read.Nodes(t.Context(), g.DB, read.NodeQuery{Labels: g.Labels("P@")}))
		nodes(t, g, mixed.Stream(), people(g, ""), plain).fails("became string when it was read")
	})
}

func TestConstraints(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		rows := func() *frame.Stream { return table("id name", row{1, "Ada"}, row{2, "Bo"}, row{3, "Cy"}) }
		nodes(t, g, rows(), people(g, ""), write.Options{Constraints: write.RequireConstraints}).
			fails("CREATE CONSTRAINT")
		for range 2 {
			nodes(t, g, rows(), people(g, ""), write.Options{Constraints: write.NoConstraints}).
				gives(counts{Written: 3})
		}
		g.Has(t, "SHOW INDEXES YIELD labelsOrTypes WHERE labelsOrTypes = ['P@'] RETURN 1")

		g.Raw(t, "CREATE (:P@ {id: 1, name: 'Twin'})")
		for _, obstacle := range []string{"stored nodes share keys", "it has an index"} {
			o := nodes(t, g, rows(), people(g, ""), tolerant).gives(counts{Written: 2, Rejected: 1})
			Says(t, o.Warnings, "cannot get a uniqueness constraint", obstacle, "The load goes on")
			Says(t, causes(o), "unmatched: row 1", "more than one")
		}
		g.Has(t, "MATCH (n:P@) RETURN count(n)", row{4})
	})
}

func TestBadRowsLeaveTheirBatch(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE CONSTRAINT FOR (n:P@) REQUIRE n.mail IS UNIQUE")
		g.Raw(t, "CREATE (:P@ {id: -1, mail: 'taken'})")
		rows := func() *frame.Stream {
			return generate("id mail tags age", 40, func(i int) row {
				bad := map[int]row{
					4: {nil, nil, nil, "1"}, 9: {i, "taken", nil, "1"}, 10: {i, nil, row{"a", nil}, "1"},
					19: {i, nil, nil, "old"}, 39: {i, strings.Repeat("long", 5000), nil, "1"},
				}
				if bad[i] != nil {
					return bad[i]
				}
				return row{i, nil, row{"a"}, "1"}
			})
		}
		cast := map[string]string{"age": "integer"}
		o := nodes(t, g, rows(), people(g, ""), write.Options{Cast: cast})
		reject, _ := errors.AsType[graph.Reject](o.err)
		Fails(t, errors.Unwrap(reject), "the key is null")
		reject.Err = nil
		Equal(t, reject, graph.Reject{Row: 5, Column: "id", Cause: "the key is null", Kind: graph.RejectInvalid})
		g.Has(t, "MATCH (n:P@) RETURN count(n)", row{1})

		var rejected *frame.Frame
		opts := keeping(&rejected)
		opts.Cast, opts.MaxRejects = cast, 1
		nodes(t, g, rows(), people(g, ""), opts).fails("more than 1 bad row", "row 5")
		Equal(t, rejected.Len(), 2)

		opts.MaxRejects = 0
		nodes(t, g, rows(), people(g, ""), opts).gives(counts{Written: 35, Rejected: 5})
		g.Has(t, "MATCH (n:P@) RETURN count(n), sum(n.age)", row{36, 35})
		Same(t, Must(rejected.Values("<reject.row>")), row{5, 10, 11, 20, 40})
		Same(t, Must(rejected.Values("<reject.column>"))[:4], row{"id", "mail", "tags", "age"})
		Same(t, Must(rejected.Values("id")), row{nil, 9, 10, 19, 39})

		g.Raw(t, "MATCH (n:P@ {id: -1}) DELETE n")
		nodes(t, g, rejected.Stream(), people(g, ""), opts).gives(counts{Written: 1, Rejected: 4})
		Same(t, Must(rejected.Values("<reject.row>")), row{1, 3, 4, 5})
		g.Has(t, "MATCH (n:P@ {id: 9}) RETURN properties(n)", row{map[string]any{"id": 9, "mail": "taken", "age": 1}})
	})
}

func TestDryRunChangesNothing(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (:P@ {id: 1})-[:K@]->(:P@ {id: 2})")
		dry := write.Options{DryRun: true}
		o := nodes(t, g, table("id name", row{1, "Ada"}, row{3, "Cy"}, row{3, "Cy"}, row{nil, "No"}), people(g, ""),
			dry).gives(counts{NotAttempted: 3, Rejected: 1})
		Says(t, []string{o.String()}, "name  string   property name", "CREATE CONSTRAINT", "UNWIND",
			"1 of 2 exist already")
		o = relationships(t, g, table("a b", row{1, 2}, row{2, 1}, row{1, 7}), knows(g, ""), dry).
			gives(counts{NotAttempted: 2, Rejected: 1})
		Says(t, []string{o.String()}, "MERGE", "1 of 2 exist already")
		nodes(t, g, table("id", row{1}), people(g, schema.Delete), dry).gives(counts{Rejected: 1})
		replacing := knows(g, "")
		replacing.Replace = schema.ReplaceSource
		Says(t, []string{relationships(t, g, table("a b", row{1, 1}), replacing, dry).String()}, "DELETE r",
			"1 stored relationship would be deleted")
		merged := knows(g, "")
		merged.Endpoints = schema.MergeEndpoints
		relationships(t, g, table("a b", row{1, 7}), merged, dry).gives(counts{NotAttempted: 1})
		query(t, g, table("id", row{5}), "CREATE (:P@ {id: row.id})", dry).gives(counts{NotAttempted: 1})

		g.Has(t, allPeople, row{1, nil}, row{2, nil})
		g.Has(t, "MATCH (:P@)-[r]->() RETURN count(r)", row{1})
		g.Has(t, "SHOW INDEXES YIELD labelsOrTypes WHERE labelsOrTypes = ['P@'] RETURN 1")
	})
}

func TestElementIDsAsKeys(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (:P@ {id: 1})-[:K@]->(:Other@ {id: 2})")
		ids := Must(read.Relationships(t.Context(), g.DB, read.RelationshipQuery{Type: g.Name("K@")})).Row(0).Map()
		person, other, link := ids["<source.elementId>"], ids["<target.elementId>"], ids["<rel.elementId>"]
		m := schema.NodeMapping{Labels: g.Labels("P@"), Key: key("<elementId>"), Mode: schema.Update}
		nodes(t, g, table("<elementId> name", row{person, "Ada"}, row{other, "No"}, row{"nonsense", "No"}),
			m, tolerant).
			gives(counts{Written: 1, Rejected: 2})
		g.Has(t, "MATCH (a:P@)-->(b) RETURN a.name, b.name", row{"Ada", nil})

		relationships(t, g, table("<rel.elementId> rel.w", row{link, 5}),
			schema.RelationshipMapping{Type: g.Name("K@"), Key: key("<rel.elementId>"), Mode: schema.Update},
			plain).gives(counts{Written: 1})
		relationships(t, g, table("<source.elementId> <target.elementId>", row{person, other}, row{other, other}),
			schema.RelationshipMapping{
				Type:   g.Name("L@"),
				Source: schema.Endpoint{Label: g.Name("P@"), Key: key("<source.elementId>")},
				Target: schema.Endpoint{Label: g.Name("Other@"), Key: key("<target.elementId>")},
			}, tolerant).gives(counts{Written: 1, Rejected: 1})
		g.Has(t, "MATCH (:P@)-[r]->(:Other@) RETURN r.w ORDER BY r.w", row{5}, row{nil})
	})
}

func TestStatement(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		rows := func() *frame.Stream {
			return table("id extra", row{1, map[string]any{"day": "2024-01-31"}},
				row{2, map[string]any{"day": "never"}}, row{3, nil})
		}
		o := query(t, g, rows(), "CYPHER runtime=slotted CREATE (:P@ {id: row.id, "+
			"name: date(row.extra.day)}) // row.comment", tolerant).gives(counts{Written: 2, Rejected: 1})
		Says(t, causes(o), "row 2", "never")
		g.Has(t, allPeople, row{1, schema.Date(19753)}, row{3, nil})
		query(t, g, rows(), "CREATE (:P@ {id: row.ID})", plain).fails(`did you mean "id"`)
		query(t, g, rows(), "CRATE (:P@)", tolerant).fails("SyntaxError")
		query(t, g, rows(), "RETURN row.id", plain).fails("changes nothing")
		query(t, g, rows(), "CREATE (:P@ {id: $id})", tolerant).fails("ParameterMissing")
	})
}

func TestTheSameRowWinsAnotherConstraintEveryTime(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE CONSTRAINT FOR (n:P@) REQUIRE n.mail IS UNIQUE")
	opts := tolerant
	opts.Workers, opts.BatchSize = 8, 5
	nodes(t, g, generate("id mail", 40, func(i int) row { return row{i, min(i, 39-i)} }), people(g, ""), opts).
		gives(counts{Written: 20, Rejected: 20})
	g.Has(t, "MATCH (n:P@) RETURN max(n.id)", row{19})
}

func TestLabelsThatAreNotWrittenGetAWarning(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	labelled := func(names string) *frame.Stream {
		return table(names, row{1, 1, g.Labels("P@")}, row{2, 2, g.Labels("P@", "Q@")})
	}
	Says(t, nodes(t, g, labelled("id b <labels>"), people(g, ""), plain).Warnings, "not written", g.Name("Q@"))
	m := knows(g, "")
	m.Endpoints = schema.MergeEndpoints
	Says(t, relationships(t, g, labelled("a b <target.labels>"), m, plain).Warnings, "<target.labels>", "not written")
}
