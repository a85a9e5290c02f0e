package gremlin_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
)

// These tests run on the real Gremlin Server.

func TestAirRoutes(t *testing.T) {
	server := testgremlin.New(t, "g").AirRoutes()
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, gremlin.Options{PieceRows: 200})
	copied := transfer(server.URL, g.URL)
	for range 2 {
		report, err := pipeline.Copy(t.Context(), copied, opts)
		OK(t, err)
		Equal(t, report.Warnings, nil)
		Says(t, report.Notes, "own counts agree for 3 tables")
		g.Has(t, "MATCH (n) WITH count(n) AS nodes MATCH ()-[r]->() RETURN nodes, count(r)", row{47, 1390})
		copied.Merge = true
	}
	g.Has(t, "MATCH (a:airport {code: 'ATL'})-[r:route]->(b {code: 'AUS'}) RETURN a.CosmosId, a.runways, r.dist",
		row{"1", 5, 809})
	g.Has(t, "SHOW INDEXES YIELD labelsOrTypes, properties WHERE properties = ['CosmosId'] "+
		"RETURN labelsOrTypes[0] AS on ORDER BY on", row{"airport"}, row{"route"}, row{"version"})
	isSame(t, copied, opts)

	export := filepath.Join(t.TempDir(), "export")
	Must(pipeline.Copy(t.Context(), transfer(server.URL, export), opts))
	isSame(t, transfer(export, g.URL), opts)
	report := Must(pipeline.Copy(t.Context(), transfer(server.URL, "bulk:"+t.TempDir()), opts))
	Equal(t, report.Steps[2].Written, 1390)
}

// shapes has a vertex for each rule. With pieces of one row, no piece knows of another's lists.
const shapes = `
a = g.addV('boat').property(T.id, 'a').property('alias', 'Tern').property('size', 3).property('marks', 1).
	property('marks', 2.5d).property('<id>', 'own').next()
b = g.addV('boat').property(T.id, 7L).property('alias', 'Skua').property('alias', 'Jo', 'lang', 'no').
	property('size', 3.5).property('marks', 4).next()
c = g.addV('boat').property(T.id, '7').property('size', 9007199254740993L).property('held', [1, 2]).next()
p = g.addV("it's a \$port` + "`" + `").property(T.id, UUID.fromString('00000000-0000-4000-8000-000000000001')).next()
g.addE('calls').from(a).to(p).property(T.id, 'e1').property('n', 1).iterate()
g.addE('calls').from(a).to(p).property(T.id, 'e2').property('n', 1).iterate()
g.addE('calls').from(b).to(c).property(T.id, 3L).property('@type', 'x').property('@value', 'y').iterate()
g.addE('boat').from(c).to(c).property(T.id, 'e4').iterate()
`

func TestTheRulesInEachFormat(t *testing.T) {
	Long(t)
	server := testgremlin.New(t, "g")
	server.Run(shapes, nil)
	for _, mime := range []string{"v3.0", "v2.0", "v1.0"} {
		for _, pieceRows := range []int{1, 100} {
			t.Run(fmt.Sprint(mime, "/", pieceRows), func(t *testing.T) {
				g := testgraph.Whole(t, testgraph.Neo4j5)
				opts := options(t, gremlin.Options{PieceRows: pieceRows, IDProperty: "was"})
				copied := transfer(speakingOnly(t, server.URL, mime), g.URL)
				// What plan prints must do what copy does, and may run again.
				text := Must(Must(pipeline.Plan(t.Context(), copied, opts)).YAML())
				Equal(t, strings.Contains(string(text), "secret"), false)
				for range 2 {
					report, err := Must(pipeline.Parse("job.yaml", text, func(name string) (string, bool) {
						return map[bool]string{true: "secret", false: "test-password"}[strings.Contains(name,
							"FROM")], true
					})).Run(t.Context(), opts)
					OK(t, err)
					Equal(t, report.Warnings, []string{
						`table boat: Neo4j has no meta-properties, so those of "alias" are JSON text in the column ` +
							`"alias.meta"`,
					})
				}
				g.Has(t, "MATCH (n:boat) RETURN properties(n) ORDER BY n.size",
					row{object{"was": "a", "alias": row{"Tern"}, "size": 3, "marks": row{1.0, 2.5}, "<id>": "own"}},
					row{
						object{
							"was":        7,
							"alias":      row{"Skua", "Jo"},
							"alias.meta": `[{},{"lang":"no"}]`,
							"size":       3.5,
							"marks":      row{4},
						},
					},
					row{object{"was": "7", "size": 9007199254740993, "held": row{1, 2}}})
				g.Has(t, "MATCH (a)-[r]->(b) RETURN a.was, type(r), properties(r), b.was, labels(b)[0] "+
					"ORDER BY toString(r.was)",
					row{7, "calls", object{"was": 3, "@type": "x", "@value": "y"}, "7", "boat"},
					row{
						"a", "calls", object{"was": "e1", "n": 1}, "00000000-0000-4000-8000-000000000001",
						"it's a $port`",
					},
					row{
						"a", "calls", object{"was": "e2", "n": 1}, "00000000-0000-4000-8000-000000000001",
						"it's a $port`",
					},
					row{"7", "boat", object{"was": "e4"}, "7", "boat"})
				isSame(t, copied, opts)
			})
		}
	}
}

func TestTypedValues(t *testing.T) {
	server := testgremlin.New(t, "g")
	g := testgraph.Whole(t, testgraph.Neo4j5)
	cases := map[string]string{
		"new Date(1500)": "datetime('1970-01-01T00:00:01.5Z')", "0.1f": "0.1", "1.0d": "1.0", "1e300d": "1e300",
		"Double.NEGATIVE_INFINITY": "-1.0/0", "(byte) 3": "3", "(short) 3": "3", "12G": "12",
		"123456789012345678901G": "'123456789012345678901'", "0.12345678901234567890123": "'0.12345678901234567890123'",
		"(char) 'x'": "'x'", "true": "true", "['a'] as Set": "['a']",
		"java.time.LocalDate.of(2024, 2, 29)": "date('2024-02-29')",
		"java.time.LocalTime.of(1, 2)":        "localtime('01:02')",

		"java.time.Instant.ofEpochSecond(1, 1)": "datetime('1970-01-01T00:00:01.000000001Z')",

		"java.time.LocalDateTime.of(2024, 1, 2, 3, 4)": "localdatetime('2024-01-02T03:04')",
		"java.time.OffsetTime.parse('01:02+03:00')":    "time('01:02+03:00')",

		"java.time.ZonedDateTime.parse('2024-01-02T03:04+01:00[Europe/Oslo]')": "datetime(" +
			"'2024-01-02T03:04[Europe/Oslo]')",

		"java.time.Duration.ofSeconds(90)": "duration('PT90S')",
		"java.time.Period.of(1, 2, 3)":     "duration('P1Y2M3D')",
		"java.time.Year.of(2024)":          "'2024'",
	}
	var script string
	for groovy := range cases {
		script += fmt.Sprintf("g.addV('v%t').property(T.id, %q).property('v', %s).iterate()\n",
			strings.HasSuffix(groovy, "Set"), groovy, groovy)
	}
	server.Run(script, nil)
	report, err := pipeline.Copy(t.Context(), transfer(server.URL, g.URL), options(t, gremlin.Options{}))
	OK(t, err)
	for groovy, cypher := range cases {
		found := g.Raw(t, fmt.Sprintf("MATCH (n {CosmosId: %q}) RETURN n.v, %s", groovy, cypher))[0]
		Equal(t, fmt.Sprintf("%s: %T %[2]v", groovy, found[0]), fmt.Sprintf("%s: %T %[2]v", groovy, found[1]))
	}
	Equal(t, len(report.Warnings), 3)
	for _, phrase := range []string{"type gx:Year", "numbers that Neo4j cannot hold", "decimals with more digits"} {
		Says(t, report.Warnings, phrase)
	}
}

func TestPagingTakesAnyIDs(t *testing.T) {
	const n, most = 600, 50
	server := testgremlin.New(t, "g")
	for label, id := range map[string]string{
		"guids": "UUID.nameUUIDFromBytes([i, i >> 8] as byte[])", "numbers": "i * 7L - 1000",
		"prefixed": "'tenant:' * 40 + i", "mixed": "i % 2 ? 50000 + i : 'm' + i",
		"punctuation": `['$', "'", '\\', '"', '-', ' ', '${x}', '\n', '~', '\\u0027'][i % 10] + '.' + i`,
		"scripts":     "['ø', 'Ж', '船', '\U0001F600', '\uFF5E', 'م'][i % 6] + i",
	} {
		server.Run(fmt.Sprintf("(0..<%d).each { i -> g.addV(name).property(T.id, %s).iterate() }; 0", n, id),
			object{"name": label})
		all, largest := ids(t, open(t, server.URL, gremlin.Options{PieceRows: most}), label)
		var texts []string
		for _, id := range all {
			texts = append(texts, value.Tagged(id))
		}
		Equal(t, fmt.Sprint(label, len(all), len(slices.Compact(slices.Sorted(slices.Values(texts)))), largest <= most),
			fmt.Sprint(label, n, n, true))
	}
}

func TestAPartitionKeyOnTheRealServer(t *testing.T) {
	server := testgremlin.New(t, "g")
	g := testgraph.Whole(t, testgraph.Neo4j5)
	server.Run("g.addV('a').property('pk', 1).as('x').addV('b').addE('to').from('x').iterate()", nil)
	job := transfer(server.URL+"?partition_key=/pk", g.URL)
	// The vertex that lacks a part of the key is matched by its content.
	for _, job.Merge = range []bool{false, true} {
		_, err := pipeline.Copy(t.Context(), job, options(t, gremlin.Options{}))
		OK(t, err)
		g.Has(t, "MATCH (a:a)-[:to]->(b:b) RETURN a.pk, b.CosmosId IS NOT NULL", row{1, true})
		g.Has(t, "MATCH (n) RETURN count(n)", row{2})
	}
	_, err := pipeline.Plan(t.Context(), transfer(server.URL+"?partition_key=PK", ""), options(t, gremlin.Options{}))
	Fails(t, err, `no vertex has the property "PK"`)
}

func TestASelection(t *testing.T) {
	server := testgremlin.New(t, "g")
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, gremlin.Options{})
	server.Run(shapes, nil)
	part := transfer(server.URL, g.URL)
	part.Labels = []string{"boat"}
	part.Types = []string{"calls"}
	part.ExcludeProperties = []string{"alias", "@type", "Size"}
	report := Must(pipeline.Copy(t.Context(), part, opts))
	Equal(t, report.Warnings, []string{`there is no property "Size" to exclude: names are case-sensitive`})
	g.Has(t, "MATCH (a)-[r]->() RETURN size(keys(a)), size(keys(r))", row{3, 2})
	isSame(t, part, opts)
	part.ExcludeProperties = []string{"CosmosId"}
	_, err := pipeline.Plan(t.Context(), part, opts)
	Fails(t, err, "identifies the vertices")
}

func TestWhatCannotBeCopiedIsNamed(t *testing.T) {
	for script, phrase := range map[string]string{
		"u = UUID.randomUUID(); g.addV('a').property(T.id, u).addV('a').property(T.id, " +
			"u.toString())": "in different types",
		"g.addV('a').property('b', " +
			"[1, 2] as byte[])": "such as a byte[]",
		"g.addV('a').property('CosmosId', 1)": "Options.IDProperty",
	} {
		t.Run(phrase, func(t *testing.T) {
			server := testgremlin.New(t, "g")
			server.Run(script+".iterate(); 0", nil)
			_, err := pipeline.Copy(t.Context(), transfer(server.URL, t.TempDir()), options(t, gremlin.Options{}))
			Fails(t, err, phrase)
		})
	}
}

func TestLabelsThatBecomeOneKeepTheirElementsApart(t *testing.T) {
	Long(t)
	const rules = `[{"Cosmos": "a", "Neo4j": "Z"}, {"Cosmos": "b", "Neo4j": "Z"}]`
	mappings := save(t, `{"Nodes": `+rules+`, "Relationships": `+rules+`}`)
	opts := options(t, gremlin.Options{PieceRows: 1, MappingsFile: mappings})
	const vertices = "g.addV('a').property(T.id, 7).addV('%s').property(T.id, %s)"
	for script, phrase := range map[string]string{
		fmt.Sprintf(vertices, "b", "7L"):   `of "a" and one of "b" have the id 7`,
		fmt.Sprintf(vertices, "b", "7.0d"): `of "a" and one of "b" have the id 7`,
		fmt.Sprintf(vertices, "a", "7.0d"): `two elements of "a" have the id 7`,
		fmt.Sprintf(vertices, "b", "8L"):   "",
		fmt.Sprintf(vertices, "b", "'x'") + ".as('x').addE('a').to('x').property(T.id, 3)" +
			".select('x').addE('b').to('x').property(T.id, 'e')": "",
		"g.addV('c').as('c').addE('a').to('c').property(T.id, " +
			"3).select('c').addE('b').to('c').property(T.id, 3L)": "the id 3",
	} {
		t.Run(script, func(t *testing.T) {
			server := testgremlin.New(t, "g")
			g := testgraph.Whole(t, testgraph.Neo4j5)
			server.Run(script+".iterate(); 0", nil)
			_, err := pipeline.Copy(t.Context(), transfer(server.URL, g.URL), opts)
			if phrase == "" {
				OK(t, err)
				g.Has(t, "MATCH (n:Z) RETURN count(n)", row{2})
				return
			}
			Fails(t, err, phrase)
			g.Has(t, "MATCH (n) RETURN count(n)", row{0})
		})
	}
}

func TestOneListAmongSingleValues(t *testing.T) {
	server := testgremlin.New(t, "g")
	server.Run("g.addV('a').property('v', ['s', 'u']).addV('a').property('v', 't').addV('a').property('v', "+
		"'w').property('v', 'x').iterate()", nil)
	for _, pieceRows := range []int{1, 100} {
		t.Run(fmt.Sprint(pieceRows), func(t *testing.T) {
			g := testgraph.Whole(t, testgraph.Neo4j5)
			Must(pipeline.Copy(t.Context(), transfer(server.URL, g.URL),
				options(t, gremlin.Options{PieceRows: pieceRows})))
			g.Has(t, "MATCH (n) RETURN n.v ORDER BY n.v", row{row{"s", "u"}}, row{row{"t"}}, row{row{"w", "x"}})
		})
	}
}

func TestMisspeltNamesAreWarnedOf(t *testing.T) {
	server := testgremlin.New(t, "g")
	opts := options(t, gremlin.Options{})
	server.Run(shapes, nil)
	run := func(tables string) (*pipeline.Report, error) {
		text := fmt.Sprintf("version: 1\nfrom: ${FROM}\nto: %q\ntables: %s\nnodes: [{table: a, labels: A, "+
			"mode: create}, {table: b, labels: B, mode: create}]", t.TempDir(), tables)
		return Must(pipeline.Parse("job.yaml", []byte(text), func(string) (string, bool) { return server.URL, true })).
			Run(t.Context(), opts)
	}
	warnings := Must(run("{a: {nodes: Boat}, b: {nodes: boat, exclude: [Size, alias.meta, size.meta], cast: " +
		"{born: date}}}")).Warnings
	for _, phrase := range []string{`the label "Boat"`, `property "Size"`, `property "size.meta"`, `property "born"`} {
		Says(t, warnings, phrase)
	}
	Equal(t, strings.Contains(fmt.Sprint(warnings), "alias.meta"), false)
	_, err := run("{a: {nodes: boat}, b: {nodes: boat, cast: {marks: float}}}")
	Fails(t, err, "cast it to float[]")
}

func TestARenamedPropertyTakesItsMetaPropertiesAlong(t *testing.T) {
	server := testgremlin.New(t, "g")
	g := testgraph.Whole(t, testgraph.Neo4j5)
	server.Run(shapes, nil)
	opts := options(t, gremlin.Options{
		MappingsFile: save(t, `{"Nodes": [{"Cosmos": "boat", "Properties": [{"Cosmos": "alias", "Neo4j": "aka"}, `+
			`{"Cosmos": "size", "Neo4j": "length"}]}]}`),
	})
	copied := transfer(server.URL, g.URL)
	copied.ExcludeProperties = []string{"length"}
	Equal(t, strings.Contains(fmt.Sprint(Must(pipeline.Copy(t.Context(), copied, opts)).Warnings), "length"), false)
	g.Has(t, "MATCH (n {CosmosId: 7}) UNWIND keys(n) AS key RETURN key ORDER BY key", row{"CosmosId"}, row{"aka"},
		row{"aka.meta"}, row{"marks"})
}

func TestAWrongLocationIsNamed(t *testing.T) {
	url := testgremlin.New(t, "g").URL
	neo4j := strings.Replace(testgraph.On(t, testgraph.Neo4j5).URL, "bolt", "gremlin", 1)
	for location, phrase := range map[string]string{
		strings.Replace(url, "secret", "hunter2", 1): `the user "test" or the password was refused`,
		strings.Replace(url, "test:secret@", "", 1):  "CYPHERFRAME_FROM_PASSWORD",
		url + "raph9":                       `no traversal source "graph9"`,
		strings.Replace(url, ":", "+s:", 1): "cannot reach wss://",
		url + "?password=hunter2":           "takes only partition_key",
		neo4j:                               "check the host and the port",
		"cosmos://:hunter2/x+y==@127.0.0.1:1/db/g":                                "put the account's key in",
		"cosmos://hunter2@127.0.0.1:1/db/g":                                       "put the account's key in",
		"cosmos://127.0.0.1:1/db/g/hunter2":                                       "cosmos://ACCOUNT/DATABASE/GRAPH",
		"cosmos://127.0.0.1:1/db/g?hunter2==":                                     "takes only partition_key",
		"cosmos://127.0.0.1:1/db/g?partition_key=a;hunter2":                       "cosmos://ACCOUNT/DATABASE/GRAPH",
		"cosmos://" + strings.Split(strings.Split(url, "@")[1], "/")[0] + "/db/g": "add ?tls=false",
		"cosmos://127.0.0.1:1/db":                                                 "cosmos://ACCOUNT/DATABASE/GRAPH",
	} {
		_, err := gremlin.Connector(gremlin.Options{ConnectTimeout: time.Second}).Source(t.Context(),
			graph.Location{URL: location})
		Fails(t, err, phrase)
		Equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
}
