package pipeline_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

var shop = []string{
	"customers.csv", "id;full_name;city\n1;Ada;Oslo\n2;Bo;Oslo\n3;Cy;Rome\n",
	"orders.jsonl", `{"id": 10, "customer_id": 1, "total": 5, "tags": ["a", "b"]}
{"id": 11, "customer_id": 1, "total": 0, "tags": []}
{"id": 12, "customer_id": 2, "total": 7, "tags": ["a"]}
{"id": 13, "customer_id": 9, "total": 1, "tags": null}`,
}

func TestAPipelineFileMakesItsGraphAndItsFiles(t *testing.T) {
	Long(t)
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		t.Parallel()
		g = testgraph.Whole(t, g.Server)
		p := newProject(t, g.URL, append(shop, "job.yaml", `
version: 1
to: ${TO}
before:
  - "CREATE (:Log {at: 'before'})"
  - CREATE INDEX scratch FOR (l:Log) ON (l.at)
tables:
  customers: {file: customers.csv}
  cities: {table: customers, steps: [{select: city}, {distinct: []}]}
  orders:
    file: orders.jsonl
    steps: [{filter: total > 0}, {cast: {total: float}}, {derive: {double: total * 2}}]
  spend:
    table: orders
    steps:
      - join: {table: customers, on: customer_id, right_on: id}
      - group: {by: city, count: orders, sum: {spent: total}}
    output: out/spend.csv
nodes:
  - {table: customers, labels: [Customer], key: [id], properties: {name: full_name}, exclude: city}
  - {table: cities, labels: [City], key: {name: city}}
  - {table: orders, labels: [Order], key: [id], columns: [total, double]}
relationships:
  - {table: orders, type: PLACED, source: {label: Customer, key: {id: customer_id}}, target: {label: Order, key: [id]},
     columns: tags}
  - {table: customers, type: IN, source: {label: Customer, key: id}, target: {label: City, key: {name: city}},
     exclude: full_name}
constraints:
  - {kind: key, label: Customer, properties: name}
  - {kind: exists, type: PLACED, properties: tags}
indexes:
  - {kind: fulltext, label: Customer, properties: [name]}
  - {label: Order, properties: id}
after:
  - MATCH (c:Customer) WITH count(c) AS n MATCH (l:Log) SET l.customers = n
  - MATCH (o:Order) CALL { WITH o REMOVE o.double } IN TRANSACTIONS
`)...)
		p.opts.DryRun = true
		Equal(t, p.mustRun().Steps[0].NotAttempted, 3)
		Equal(t, g.Dump(t), nil)

		p.opts.DryRun, p.opts.Rejects = false, p.path("rejects")
		report := p.mustRun()
		Says(t, report.Warnings, "key constraint on Customer(name) was not made", "Enterprise")
		Says(t, report.Warnings, "exists constraint on [PLACED](tags) was not made")
		Says(t, report.Notes, "made the unique constraint on Customer(name)")
		Says(t, report.Notes, "table orders made 3 rows of the 4")
		g.Has(t,
			"MATCH (city)<-[:IN]-(c)-[r:PLACED]->(o) RETURN city.name, c.name, r.tags, properties(o) ORDER BY o.id",
			row{"Oslo", "Ada", row{"a", "b"}, map[string]any{"id": 10, "total": 5.0}},
			row{"Oslo", "Bo", row{"a"}, map[string]any{"id": 12, "total": 7.0}})
		g.Has(t, "MATCH (l:Log) RETURN l.customers", row{3})
		g.Has(t, "SHOW INDEXES YIELD type, state WHERE type = 'FULLTEXT' RETURN state", row{"ONLINE"})
		g.Has(t, "MATCH (n:_Cypherframe) RETURN count(n)", row{0})
		Equal(t, string(Must(os.ReadFile(p.path("out/spend.csv")))), "city,orders,spent\nOslo,2,12.0\n")
		rejects := Must(
			Must(file.Open(t.Context(), p.path("rejects/orders-PLACED.rejects.parquet"), file.ReadOptions{})).Collect())
		Same(t, Must(rejects.Values("id")), row{13})
	})
}

func TestAllFaultsAreListedWithTheirLinesBeforeAnyWrite(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, append(shop, "job.yaml", `
version: 1
to: ${TO}
before:
  - CREATE (:Log)
tables:
  customers: {file: customers.csv, cast: {id: integer}}
  orders: {file: orders.jsonl, cast: {customer_id: string}}
  gone: {file: gone.csv}
  loop: {table: loop}
  odd:
    table: customers
    steps:
      - select: [id]
      - filter: size > 1
  secret: {file: "${NOT_SET}"}
nodes:
  - {table: customers, labels: [Customer], key: [id]}
  - {table: customers, label: [Customer], key: [id]}
  - {table: custmers, labels: [Customer], key: [id]}
  - {table: customers, labels: [Customer], key: [ID]}
  - {table: customers, labels: [Customer], key: [id], mode: upsert}
  - {table: gone, labels: [Gone], key: [id]}
  - {table: odd, labels: [Odd], key: [id]}
relationships:
  - table: orders
    type: PLACED
    source: {label: Customer, key: {id: customer_id}}
    target: {label: Order, key: [id]}
    propertys: {}
  - {table: orders, type: PLACED, source: {label: Customer, key: {id: customer_id}}, target: {label: Order, key: [id]}}
indexes:
  - {kind: text, label: Customer, properties: [a, b]}
after:
  - MATCH (n RETURN n
`)...)
	_, err := p.run()
	faults, _ := errors.AsType[pipeline.Faults](err)
	var got []string
	for _, fault := range faults {
		got = append(got, fmt.Sprint(fault.Line, ": ", fault.Message))
	}
	want := [][]string{
		{"8: ", "gone.csv"}, {"9: ", "made from itself"}, {"14: ", "size"}, {"15: ", "NOT_SET is not set"},
		{"18: ", "did you mean labels?"},
		{"19: ", `no table "custmers"`}, {"20: ", `did you mean "id"`}, {"21: ", `not "upsert"`},
		{"29: ", `no key "propertys"`},
		{"30: ", "no key would match"}, {"32: ", "one property"}, {"34: ", "Invalid input"},
	}
	for _, phrases := range want {
		Says(t, got, phrases...)
	}
	Equal(t, []any{len(got), got}, []any{len(want), got})
	Equal(t, g.Dump(t), nil)
}

func TestFilesThatCannotBeReadAtAllSayWhy(t *testing.T) {
	t.Parallel()
	for text, phrase := range map[string]string{
		"":                            "is empty",
		"- a":                         "must hold keys",
		"version: 1\nto: {url: ${X}}": "in quotes",
		"version: 2\nnew: key":        "use a later cypherframe",
		"version: 1\n---\nversion: 1": ":2: a second document",
		"version: 1\nto: {url: x, password:hunter2}":                      "a space after each colon",
		"version: 1\ntables: {a: {file: 'in/*.csv', output: ./in/a.csv}}": "the input of table a",
		"name: a":                                          "the key version is missing",
		"version: 1\nversion: 1":                           "on line 1 too",
		"version: 1\ntables: &a {<<: *a}":                  "too large",
		"version: 1\nnodes: [{constants: {a: &a [*a]}}]":   "too large",
		"version: 1\nnodes: [{constants: {zip: 007}}]":     "leading zero",
		"version: 1\nto: {url: x, password: [hunter2, b]}": "give one value",
		strings.Repeat(" ", 17<<20):                        "larger than 16 MiB",
	} {
		_, err := pipeline.Parse("job.yaml", []byte(text), nil)
		Fails(t, err, "job.yaml", phrase)
		Equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
}

func TestAPipelineSurvivesBeingPrinted(t *testing.T) {
	t.Parallel()
	const text = `
Version: "1"
name: a$${b}
to: {url: "bolt://h", password: "${PW:-x}"}
tables:
  all: &all {nodes: [], from: "bolt://h", incremental: at}
  other: {<<: *all, incremental: {column: at, overlap: 5}}
nodes:
  - {table: all, labels: [2024, no, "<<", ""], label-column: "a\nb", key: {b: y, a: x}, mode: MERGE,
     constants: {f: 1.0, big: 1e100, i: 1, s: "1", d: 2024-01-31, p: !duration P1D, l: [a, "$${x}"], nan: .nan}}
`
	first, err := pipeline.Parse("job.yaml", []byte(text), nil)
	OK(t, err)
	second, err := pipeline.Parse("job.yaml", Must(first.YAML()), func(string) (string, bool) { return "x", true })
	OK(t, err)
	for _, p := range []*pipeline.Pipeline{first, second} {
		n := p.Nodes[0]
		Equal(t, []any{
			p.Name, p.To.Password, n.Labels, n.LabelColumn, n.Key, n.Mode, p.Tables["other"].Nodes,
			p.Tables["other"].Incremental.Overlap,
		},
			[]any{
				"a${b}", "x", []string{"2024", "no", "<<", ""}, "a\nb", schema.Key{
					{Property: "b", Column: "y"}, {Property: "a", Column: "x"},
				}, schema.Merge, []string{}, "5",
			})
		Equal(t, fmt.Sprintf("%#v", n.Constants), fmt.Sprintf("%#v", first.Nodes[0].Constants))
		Same(t, row{n.Constants["f"], n.Constants["s"], n.Constants["d"], n.Constants["p"], n.Constants["l"]},
			row{1.0, "1", schema.Date(19753), schema.Duration{Days: 1}, row{"a", "${x}"}})
	}
}

var update = flag.Bool("update", false, "write schema.json")

// loosen allows the short forms that the file takes: one value for a list of one, or for a struct's main field.
func loosen(t reflect.Type, s *jsonschema.Schema) {
	either := func(s *jsonschema.Schema, forms ...*jsonschema.Schema) {
		long := *s
		long.Description = ""
		*s = jsonschema.Schema{Description: s.Description, AnyOf: append(forms, &long)}
	}
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	for _, f := range reflect.VisibleFields(t) {
		property, ok := s.Properties.Get(f.Tag.Get("json"))
		switch {
		case !ok:
		case f.Type == reflect.TypeFor[schema.Key]():
			*property = jsonschema.Schema{
				Description: "A list of columns, or a map from property to column.", Type: "array", Items: text(),
			}
			either(property, text(), &jsonschema.Schema{Type: "object", AdditionalProperties: text()})
		case f.Type == reflect.TypeFor[[]string]():
			either(property, text())
		case f.Name == "Mirror":
			either(property, &jsonschema.Schema{Type: "boolean"})
		case f.Name == "Overlap", f.Name == "MaxDeletes":
			either(property, &jsonschema.Schema{Type: "integer"})
		case f.Type.Kind() == reflect.Struct && strings.Contains(string(f.Type.Field(0).Tag), "short"):
			either(property, text())
		}
	}
}

func TestTheJSONSchemaIsThatOfTheStructs(t *testing.T) {
	types := map[string]reflect.Type{}
	r := &jsonschema.Reflector{RequiredFromJSONSchemaTags: true, Anonymous: true, Namer: func(t reflect.Type) string {
		if t.Kind() == reflect.Struct {
			types[t.Name()] = t
		}
		return t.Name()
	}}
	t.Chdir(Root())
	for _, folder := range []string{"pipeline", "graph", "schema"} {
		OK(t, r.AddGoComments("github.com/cypherframe/cypherframe", folder))
	}
	s := r.Reflect(&pipeline.Pipeline{})
	delete(s.Definitions, "Key")
	delete(s.Definitions, "KeyPart")
	for name, definition := range s.Definitions {
		loosen(types[name], definition)
	}
	text := append(Must(json.MarshalIndent(s, "", " ")), '\n')
	if *update {
		OK(t, os.WriteFile("pipeline/schema.json", text, 0o644))
	} else if string(text) != pipeline.JSONSchema() {
		t.Fatal("schema.json is out of date: run go test ./pipeline -run JSONSchema -update")
	}
}

func TestALocationIsPrintedWholeOrRefused(t *testing.T) {
	t.Parallel()
	printed := func(url string) (string, error) {
		text, err := (&pipeline.Pipeline{Version: 1, To: graph.Location{URL: url}}).YAML()
		return string(text), err
	}
	for _, url := range []string{"s3://bucket/100%/x", "s3://bucket/a#b@c", "https://host:8443/me@home", "./a:b"} {
		Says(t, []string{Must(printed(url))}, url)
	}
	for url, phrase := range map[string]string{
		"https://hunter2@host/x": "a login or a query", "https://host/x?sig=hunter2": "a login or a query",
		"s3://key:hunter2@bucket/x":   "a login or a query",
		"neo4j://user:a/hunter2@host": "not a valid URL", "s3://key:hunter2/a@bucket": "not a valid URL",
	} {
		_, err := printed(url)
		Fails(t, err, phrase)
		Equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
}
