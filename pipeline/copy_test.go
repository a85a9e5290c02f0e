package pipeline_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestACopyIsExactAcrossVersionsAndAFolder(t *testing.T) {
	old := testgraph.Whole(t, testgraph.Neo4j4)
	latest := testgraph.Whole(t, testgraph.Neo4j2026)
	labels := []string{"", ":A", ":a", ":A:B", ":`a/../b c`:`${X}`", ":`名前`"}
	for seed := range 4 {
		old.Wipe(t)
		old.Raw(t, awkward)
		const n = 12
		for i, labels := range labels {
			cells := rapid.Custom(func(t *rapid.T) [][]any {
				return [][]any{Column(t, n), Column(t, n), Column(t, n)}
			}).Example(10*seed + i)
			var rows []any
			for at := range n {
				rows = append(rows, map[string]any{"<id>": cells[0][at], "source.x": cells[1][at], "a.b": cells[2][at]})
			}
			old.Raw(t, "UNWIND $rows AS row CREATE (n"+labels+")-[r:`odd type`]->(m"+labels+") SET n = row, r = row",
				"rows", neo.ToDriver(rows))
		}
		want := old.Dump(t)
		export := filepath.Join(t.TempDir(), "export")

		mustCopy(t, old.URL, latest.URL)
		Equal(t, latest.Dump(t), want)
		mustCopy(t, latest.URL, export)
		old.Wipe(t)
		Equal(t, mustCopy(t, export, old.URL).Warnings, nil)
		Equal(t, old.Dump(t), want)
		Equal(t, Must(pipeline.Verify(t.Context(), transfer(export, old.URL), options(t))).Same(), true)
		latest.Wipe(t)
	}
}

func rules(t *testing.T, g *testgraph.Graph) (all []string) {
	for _, r := range g.Raw(t, "SHOW INDEXES YIELD name, type, entityType, labelsOrTypes, properties, state "+
		"WHERE type <> 'LOOKUP' RETURN name, type, entityType, labelsOrTypes, properties, state ORDER BY name") {
		all = append(all, strings.Replace(fmt.Sprint(r), "BTREE", "RANGE", 1))
	}
	for _, r := range g.Raw(t,
		"SHOW CONSTRAINTS YIELD name, labelsOrTypes, properties RETURN name, labelsOrTypes, properties ORDER BY name") {
		all = append(all, fmt.Sprint(r))
	}
	return all
}

func TestConstraintsAndIndexesCarryOver(t *testing.T) {
	old := testgraph.Whole(t, testgraph.Neo4j4)
	middle := testgraph.Whole(t, testgraph.Neo4j5)
	latest := testgraph.Whole(t, testgraph.Neo4j2026)
	for _, cypher := range []string{
		"CREATE CONSTRAINT `by id` FOR (p:Person) REQUIRE (p.id, p.name) IS UNIQUE",
		"CREATE INDEX pair FOR (p:Actor) ON (p.a, p.b)",
		"CREATE INDEX weight FOR ()-[r:KNOWS]-() ON (r.w)",
		"CREATE TEXT INDEX title FOR (m:Movie) ON (m.title)",
		"CREATE POINT INDEX place FOR (m:Movie) ON (m.at) OPTIONS {indexConfig: {`spatial.cartesian.min`: " +
			"[-5.0, -5.0]}}",
		"CREATE FULLTEXT INDEX words FOR (n:Person|Movie) ON EACH [n.name, n.title] OPTIONS {indexConfig: " +
			"{`fulltext.analyzer`: 'english'}}",
		awkward, "CALL db.awaitIndexes()",
	} {
		old.Raw(t, cypher)
	}
	shared := rules(t, old)
	mustCopy(t, old.URL, latest.URL)
	Equal(t, rules(t, latest), shared)
	const settings = "SHOW INDEXES YIELD name, options WHERE name IN ['place', 'words', 'near'] " +
		"RETURN coalesce(options.indexConfig.`spatial.cartesian.min`, " +
		"options.indexConfig.`fulltext.analyzer`, options.indexConfig.`vector.dimensions`) ORDER BY name"
	latest.Has(t, settings, row{[]float64{-5, -5}}, row{"english"})

	latest.Raw(t, "CREATE VECTOR INDEX near FOR (m:Movie) ON m.e OPTIONS {indexConfig: {`vector.dimensions`: "+
		"3, `vector.similarity_function`: 'euclidean'}}")
	latest.Raw(t, "CREATE CONSTRAINT role FOR ()-[r:ACTED_IN]-() REQUIRE r.role IS UNIQUE")
	latest.Raw(t, "CALL db.awaitIndexes()")
	mustCopy(t, latest.URL, middle.URL)
	Equal(t, rules(t, middle), rules(t, latest))
	middle.Has(t, settings, row{3}, row{[]float64{-5, -5}}, row{"english"})

	old.Wipe(t)
	warnings := mustCopy(t, latest.URL, old.URL).Warnings
	Says(t, warnings, "vector index on Movie(e) was not made", "4.4")
	Says(t, warnings, "unique constraint on [ACTED_IN](role) was not made")
	Equal(t, rules(t, old), shared)
}

func TestASelectionNarrowsAServerAndAFolderAlike(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	export := t.TempDir()
	from.Raw(t, awkward)
	from.Raw(t, "CREATE INDEX FOR (m:Movie) ON (m.secret)")
	mustCopy(t, from.URL, export)
	for _, source := range []string{from.URL, export} {
		for _, c := range []struct {
			part graph.Selection
			want string
		}{
			{graph.Selection{Labels: []string{"Actor", "Movie"}, ExcludeProperties: []string{"secret"}},
				"CREATE (:Person:Actor {id: 2, v: 1.0})-[:ACTED_IN {role: 'r'}]->(:Movie {id: 1, title: 'M'})"},
			{
				graph.Selection{
					Labels: []string{"Person"}, Types: []string{"KNOWS"}, ExcludeProperties: []string{"v", "w", "name"},
				},
				"CREATE (a:Person {id: 1}), (b:Person:Actor {id: 2}), (:Person), (a)-[:KNOWS]->(b), " +
					"(a)-[:KNOWS]->(b), (b)-[:KNOWS]->(a)",
			},
		} {
			to.Raw(t, c.want)
			want := to.Dump(t)
			to.Wipe(t)
			job := transfer(source, to.URL)
			job.Selection = c.part
			Equal(t, Must(pipeline.Copy(t.Context(), job, options(t))).Rejected(), 0)
			Equal(t, to.Dump(t), want)
			Equal(t, rules(t, to), nil)
			Equal(t, Must(pipeline.Verify(t.Context(), job, options(t))).Same(), true)
			to.Wipe(t)
		}
		misspelt := transfer(source, to.URL)
		misspelt.ExcludeProperties = []string{"secret", "SSN"}
		Equal(t, Must(pipeline.Plan(t.Context(), misspelt, options(t))).Warnings,
			[]string{`there is no property "SSN" to exclude: names are case-sensitive`})
		misspelt.Labels = []string{"person"}
		Fails(t, failure(pipeline.Copy(t.Context(), misspelt, options(t))), `label "person"`)
	}
}

func TestAMergeTellsRelationshipsApartByTheirConstraint(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j2026)
	from.Raw(t, "CREATE CONSTRAINT FOR (p:P) REQUIRE p.id IS UNIQUE")
	from.Raw(t, "CREATE CONSTRAINT FOR ()-[r:PAID]-() REQUIRE r.no IS UNIQUE")
	from.Raw(t, "CREATE (a:P {id: 1})-[:PAID {no: 2, sum: 20}]->(b:P {id: 2}), (a)-[:PAID {no: 3, sum: 30}]->(b), "+
		"(a)-[:PAID {sum: 40}]->(b)")
	to.Raw(t, "CREATE (a:P {id: 1})-[:PAID {no: 1, sum: 10}]->(b:P {id: 2}), (a)-[:PAID {no: 2, sum: 0}]->(b)")
	job := transfer(from.URL, to.URL)
	job.Merge = true
	for range 2 {
		Must(pipeline.Copy(t.Context(), job, options(t)))
	}
	to.Has(t, "MATCH ()-[r]->() RETURN r.no, r.sum ORDER BY r.sum", row{1, 10}, row{2, 20}, row{3, 30}, row{nil, 40})
}

func TestACopyRefusesATargetWithDataUnlessItMerges(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	from.Raw(t, "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE")
	from.Raw(t, `CREATE (a:Person {id: 1, v: 'new'}), (b:Actor:Person {id: 2}), (:Person {v: 'no key'}), (:Movie),
		(a)-[:KNOWS {v: 'new'}]->(b), (b)-[:KNOWS {n: 1}]->(a), (b)-[:KNOWS {n: 2}]->(a)`)
	to.Raw(t, "CREATE (:Person {id: 1, v: 'old', own: true})-[:KNOWS {v: 'old'}]->(:Person {id: 2}), (:Other)")
	before := to.Dump(t)
	job := transfer(from.URL, to.URL)
	_, err := pipeline.Copy(t.Context(), job, options(t))
	Fails(t, err, "has data", "Transfer.Merge")
	Equal(t, errors.Is(err, pipeline.ErrRefused), true)
	Equal(t, to.Dump(t), before)

	job.Merge = true
	for range 2 {
		Equal(t, Must(pipeline.Copy(t.Context(), job, options(t))).Warnings, nil)
	}
	from.Raw(t, "MATCH (p:Person {id: 1}) SET p.own = true CREATE (:Other)")
	Equal(t, to.Dump(t), from.Dump(t))
}

func TestAFolderThatIsIncompleteOrAlteredIsRefused(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	from.Raw(t, awkward)
	whole := t.TempDir()
	mustCopy(t, from.URL, whole)
	Fails(t, failure(pipeline.Copy(t.Context(), transfer(from.URL, whole), options(t))), "is not empty")

	edit := func(name, old, replacement string, signed bool) func(string) {
		return func(export string) {
			text := strings.Replace(string(Must(os.ReadFile(export+name))), old, replacement, 1)
			if body, _, _ := strings.Cut(text, "checksum: "); signed {
				text = fmt.Sprintf("%schecksum: %x\n", body, sha256.Sum256([]byte(body)))
			}
			OK(t, os.WriteFile(export+name, []byte(text), 0o644))
		}
	}
	for phrase, damage := range map[string]func(export string){
		"KNOWS.parquet is missing": func(export string) { OK(t, os.Remove(export+"/KNOWS.parquet")) },
		"it has no graph.yaml":     func(export string) { OK(t, os.Remove(export+"/graph.yaml")) },
		"is incomplete": func(export string) {
			OK(t, os.WriteFile(export+"/_INCOMPLETE", []byte("x"), 0o644))
		},
		"KNOWS.parquet has been altered": edit("/KNOWS.parquet", "cypherframe", "cypherFrame", false),
		"graph.yaml has been altered":    edit("/graph.yaml", "labels: [Movie]", "labels: [Film]", false),
		"use a later cypherframe":        edit("/graph.yaml", "version: 1", "version: 99", false),
		"not a plain name":               edit("/graph.yaml", "file: Movie", "file: ../Movie", true),
		`there is no key "before"`:       edit("/graph.yaml", "nodes:", "before: [MATCH (n) DELETE n]\nnodes:", true),
		"holds no mapping that deletes":  edit("/graph.yaml", "mode: create", "mode: delete", true),
		"and no other, takes a property_t": edit("/graph.yaml", "nodes:",
			"constraints: [{kind: type, label: A, properties: a, property_type: 'STRING; DROP'}]\nnodes:", true),
	} {
		export := t.TempDir()
		OK(t, os.CopyFS(export, os.DirFS(whole)))
		damage(export)
		Fails(t, failure(pipeline.Copy(t.Context(), transfer(export, to.URL), options(t))), phrase)
		Equal(t, to.Dump(t), nil)
	}
}

// meddling calls a function before each read of a piece.
type meddling struct {
	graph.Source
	graph.Rereader
	before func(graph.Table) error
}

func (m meddling) Read(ctx context.Context, table graph.Table, piece graph.Piece) (*frame.Stream, error) {
	if err := m.before(table); err != nil {
		return nil, err
	}
	return m.Source.Read(ctx, table, piece)
}

func meddle(opts pipeline.Options, before func(graph.Table) error) pipeline.Options {
	neo4j := opts.Connectors["bolt"]
	opts.Connectors = map[string]graph.Connector{
		"": opts.Connectors[""],
		"bolt": {Target: neo4j.Target, Source: func(ctx context.Context, at graph.Location) (graph.Source, error) {
			source, err := neo4j.Source(ctx, at)
			return meddling{source, source.(graph.Rereader), before}, err
		}},
	}
	return opts
}

func TestAPlanRunsAsItsCopyWould(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	from.Raw(t, awkward+", (:`null`:`${X}`:`a: b`:`1.10` {`#`: 1})")
	text := Must(Must(pipeline.Plan(t.Context(), transfer(from.URL, to.URL), options(t))).YAML())
	Equal(t, strings.Contains(string(text), "test-password"), false)
	p, err := pipeline.Parse("plan.yaml", text, func(name string) (string, bool) {
		return "test-password", name == "CYPHERFRAME_FROM_PASSWORD"
	})
	OK(t, err)
	OK(t, failure(p.Run(t.Context(), options(t))))
	Equal(t, to.Dump(t), from.Dump(t))
	Equal(t, Must(p.Verify(t.Context(), graph.Selection{}, options(t))).Same(), true)
}
