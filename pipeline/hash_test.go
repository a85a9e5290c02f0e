package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

const (
	hashKey = "a key for the tests"
	// These are from openssl dgst -sha256 -hmac, for the text hidden-ada and the integer 1.
	hashOfAda = "19f528c897f635e6863fa99e478b7ddf"
	hashOfOne = "f109190dd848cd05685c8c218bbdc36c"
)

func withKey(opts pipeline.Options, key string) pipeline.Options {
	opts.HashKey = func() string { return key }
	return opts
}

// holdsNoSecret looks for the key, and for the word that every hashed text has.
func holdsNoSecret(t *testing.T, report *pipeline.Report, folders ...string) (files int) {
	t.Helper()
	check := func(name string, content []byte) {
		if bytes.Contains(content, []byte("hidden")) || bytes.Contains(content, []byte(hashKey)) {
			t.Errorf("%s has a secret", name)
		}
	}
	check("the report", fmt.Append(nil, report.Warnings, report.Notes))
	for _, step := range report.Steps {
		check("a reject", fmt.Append(nil, step.Rejects))
	}
	for _, folder := range folders {
		OK(t, filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			files++
			check(name, Must(os.ReadFile(name)))
			if rows, err := file.Open(t.Context(), name, file.ReadOptions{}); err == nil { // it may be compressed
				all := Must(rows.Collect())
				for i := range all.Len() {
					check(name, fmt.Append(nil, all.Row(i).Map()))
				}
			}
			return nil
		}))
	}
	return files
}

// failing is a target that takes nothing, so the work folder stays as full as it gets.
type failing struct{ graph.Target }

func (failing) Load(context.Context, *graph.Job) error { return errors.New("an outage") }

func withFailingTarget(opts pipeline.Options) pipeline.Options {
	sound := opts.Connectors["bolt"]
	broken := sound
	broken.Target = func(ctx context.Context, at graph.Location) (graph.Target, error) {
		target, err := sound.Target(ctx, at)
		return failing{target}, err
	}
	opts.Connectors = map[string]graph.Connector{"bolt": broken, "postgres": opts.Connectors["postgres"]}
	return opts
}

func TestHashesKeepEqualityAndUniqueness(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	from.Raw(t, `CREATE (:P {n: 1, id: 1, mail: 'hidden-ada'})-[:L {mail: 'hidden-ada'}]->(:Q {n: 2, id: 1.0}),
		(:P {n: 3, id: '1', mail: ['hidden-ada', 'hidden-bo']}), (:P {n: 4, id: date('2020-01-01')}),
		(:P {n: 5, id: '2020-01-01', at: point({x: 1, y: 2})}), (:R {n: 6, mail: ['hidden-ada'], id: []})`)
	from.Raw(t, "CREATE CONSTRAINT ids FOR (n:P) REQUIRE n.id IS UNIQUE")
	from.Raw(t, "CREATE POINT INDEX places FOR (n:P) ON (n.at)")
	cut := partOf(from.URL, to.URL, graph.Selection{HashProperties: []string{"id", "mail", "at"}})
	opts := withKey(options(t), hashKey)

	report, err := pipeline.Copy(t.Context(), cut, withFailingTarget(opts))
	Fails(t, err, "an outage")
	Equal(t, holdsNoSecret(t, report, opts.WorkDir) > 4, true)
	opts.Resume = true
	Fails(t, failure(pipeline.Copy(t.Context(), cut, withKey(opts, "another key for the tests"))), "key of the hash")
	report = Must(pipeline.Copy(t.Context(), cut, opts))
	Says(t, report.Warnings, "point index on P(at) is left out")

	to.Has(t, "MATCH (a)-[r]->(b) RETURN a.id, b.id, a.mail, r.mail, b.mail",
		row{hashOfOne, hashOfOne, hashOfAda, hashOfAda, nil})
	to.Has(t, "MATCH (n:P) RETURN count(DISTINCT n.id), max(size(n.at))", row{int64(4), int64(32)})
	to.Has(t, "MATCH (n) WHERE n.n IN [3, 6] RETURN n.mail[0], size(n.mail) ORDER BY n.n",
		row{hashOfAda, int64(2)}, row{hashOfAda, int64(1)})
	to.Has(t, "SHOW CONSTRAINTS YIELD name", row{"ids"})
	Equal(t, Must(pipeline.Verify(t.Context(), cut, opts)).Same(), true)
	Equal(t, Must(pipeline.Verify(t.Context(), cut, withKey(opts, "another key for the tests"))).Same(), false)
}

func TestAHashThatCannotBeMadeIsRefused(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, town)
	cut := partOf(g.URL, filepath.Join(t.TempDir(), "out"), graph.Selection{HashProperties: []string{"name", "naem"}})
	opts := options(t)
	Fails(t, failure(pipeline.Copy(t.Context(), cut, opts)), "set Options.HashKey")
	Fails(t, failure(pipeline.Copy(t.Context(), cut, withKey(opts, "short"))), "at least 16")
	Fails(t, failure(pipeline.Copy(t.Context(), cut, withKey(opts, hashKey))), `no property "naem"`)
	Fails(t, failure(os.Stat(cut.To.URL)), "no such file")
	Equal(t, len(Must(os.ReadDir(opts.WorkDir))), 0)

	// The source has this one, although the subgraph does not.
	cut.Selection = graph.Selection{HashProperties: []string{"age"}, Where: "n:Shop"}
	Must(pipeline.Copy(t.Context(), cut, withKey(opts, hashKey)))
	Equal(t, namesIn(t, cut.To.URL), "d f")
}

func TestAHashedKeyIsHashedInItsForeignKeys(t *testing.T) {
	to := testgraph.Whole(t, testgraph.Neo4j5)
	db := testsql.New(t, testsql.Postgres)
	db.Run(`CREATE TABLE person (mail text PRIMARY KEY, boss text REFERENCES person);
		CREATE TABLE visit (who text REFERENCES person, day int, PRIMARY KEY (who, day));
		CREATE TABLE note (author text, day int, FOREIGN KEY (author, day) REFERENCES visit);
		INSERT INTO person VALUES ('hidden-ada', NULL);
		INSERT INTO person SELECT 'hidden-' || i, 'hidden-ada' FROM generate_series(1, 30) i;
		INSERT INTO visit VALUES ('hidden-ada', 1); INSERT INTO note VALUES ('hidden-ada', 1); ANALYZE;`)
	opts := withKey(options(t), hashKey)
	opts.Connectors["postgres"] = sqldb.Connector(sqldb.Options{PieceRows: 10})
	cut := partOf(db.URL, to.URL, graph.Selection{HashProperties: []string{"mail"}})
	report, err := pipeline.Copy(t.Context(), cut, withFailingTarget(opts))
	Fails(t, err, "an outage")
	Equal(t, holdsNoSecret(t, report, opts.WorkDir) > 8, true)

	opts.Resume = true
	Says(t, Must(pipeline.Copy(t.Context(), cut, opts)).Warnings, "Visit.who is hashed too")
	to.Has(t, "MATCH (:Note)-->(v:Visit)-->(p:Person)<--(:Person) RETURN v.who, p.mail, count(*)",
		row{hashOfAda, hashOfAda, int64(30)})
	Equal(t, strings.Contains(fmt.Sprint(to.Dump(t)), "hidden"), false)
	Equal(t, Must(pipeline.Verify(t.Context(), cut, opts)).Same(), true)

	copied := to.Dump(t)
	to.Wipe(t)
	text := Must(Must(pipeline.Plan(t.Context(), cut, opts)).YAML())
	Says(t, []string{string(text)}, "hash: [boss]")
	Equal(t, strings.Contains(string(text), hashKey), false)
	p := Must(pipeline.Parse("plan.yaml", text, func(string) (string, bool) { return "test-password", true }))
	p.From = cut.From
	Must(p.Run(t.Context(), opts))
	Equal(t, to.Dump(t), copied)
}

func TestOnlyTheRefsThatSpellAKeyAreHashed(t *testing.T) {
	from := testgremlin.New(t, "other")
	from.Run("g.addV('P').property(T.id, 71001L).property('n', 1).as('a').addV('P').property(T.id, 71002L)."+
		"addE('L').from('a').property(T.id, 71003L).iterate(); null", nil)
	opts := withKey(options(t), hashKey)
	opts.Connectors["gremlin"] = gremlin.Connector(gremlin.Options{})
	for property, shown := range map[string]bool{"CosmosId": false, "n": true} {
		cut := partOf(from.URL, t.TempDir(), graph.Selection{HashProperties: []string{property}})
		Must(pipeline.Copy(t.Context(), cut, opts))
		Equal(t, namesIn(t, cut.To.URL), "") // the relationship has its ends
		rows := Must(Must(file.Open(t.Context(), cut.To.URL+"/L.parquet", file.ReadOptions{})).Collect())
		Equal(t, strings.Contains(fmt.Sprint(rows.Row(0).Map()), "7100"), shown)
	}
}

func TestBadRowsShowNoHashedValue(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	const job = `
version: 1
to: ${TO}
tables:
  people: {file: people.csv, hash: [mail, born], cast: {born: date}}
  links: {file: links.csv, hash: [a, b]}
nodes: [{table: people, labels: [P], key: [mail]}]
relationships:
  - {table: links, type: L, source: {label: P, key: {mail: a}}, target: {label: P, key: {mail: b}}}`
	p := newProject(t, g.URL, "job.yaml", job,
		"people.csv", "mail,born,n\nhidden-ada,2000-01-01,1\nhidden-bo,hidden-day,2\nhidden-cy,2000-01-01,3,hidden\n"+
			"hidden-di,2000-01-02,4\n",
		"links.csv", "a,b\nhidden-ada,hidden-bo\nhidden-ada,hidden-nobody\n")
	p.opts = withKey(p.opts, hashKey)
	p.opts.Rejects = t.TempDir()
	report := p.mustRun()
	Equal(t, row{report.Rejected(), holdsNoSecret(t, report, p.opts.Rejects)}, row{int64(2), 2})
	g.Has(t, "MATCH (a)-->(b) RETURN a.mail, b.n", row{hashOfAda, int64(2)})

	p.put("links.csv", "a,b\n1,2\n")
	Fails(t, failure(p.run()), `column "a" is integer before its hash`)
	p.put("job.yaml", strings.Replace(job, "[mail, born]", "[mail, a]", 1))
	Fails(t, failure(p.run()), `tables.people.hash: there is no column "a" to hash`)
}
