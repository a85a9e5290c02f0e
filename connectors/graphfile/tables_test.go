package graphfile_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestKeysAreProvedOnTheValues(t *testing.T) {
	from := folderOf(t,
		"Customers.csv", "Customer ID;name;reports_to\n007;Ada;\n008;Bo;007\n",
		"products.csv", "id,supplier_id\n1,1\n2,9\n",
		"suppliers.csv", "id\n1\n",
		"orders.csv", "id,customer_id\n1,007\n1,\n",
		"likes.csv", "customer_id,product_id,stars\n007,1,5\n008,1,4\n",
		"README.txt", "The shop, as of May.")
	got := list(t, from).is(t,
		"(Customer Customer ID='007' name='Ada')", "(Customer Customer ID='008' name='Bo' reports_to='007')",
		"(Product id=1 supplier_id=1)", "(Product id=2 supplier_id=9)", "(Supplier id=1)",
		"(Order id=1)", "(Order id=1)",
		"[HAS_CUSTOMER] id=1 -> Customer ID='007'",
		"[LIKES stars=5] Customer ID='007' -> id=1", "[LIKES stars=4] Customer ID='008' -> id=1")
	Says(t, got.Warnings, "products.supplier_id stays a property: 1 of its 2 values are not in suppliers.id")
	Says(t, got.Warnings, "Customers.reports_to stays a property", "all in Customers.Customer ID")
	Says(t, []string{planOf(t, from)}, "# orders.id is no key: it has 1 repeat and 0 nulls",
		"# likes.product_id is a foreign key: its 2 values are all in products.id")
}

func TestACountIsNoForeignKeyAndACodeKeepsItsType(t *testing.T) {
	list(t, folderOf(t, "items.csv", "id\n007\n1\n", "part-1.csv", "id,num_items,item_id\n10,1,1\n")).
		is(t, "(Item id='007')", "(Item id='1')", "(Part1 id=10 num_items=1)", "[HAS_ITEM] id=10 -> id='1'")
}

func TestTheFilesOfADumpLoseTheirStamp(t *testing.T) {
	list(t, folderOf(t, "status_2024-05-01.csv", "statusid\n1\n", "orders_2024-05-01.csv", "id,statusid\n5,1\n")).
		is(t, "(Order id=5)", "(Status statusid=1)", "[HAS_STATUS] id=5 -> statusid=1")
}

func TestOnlyTheNamedPartsAreRead(t *testing.T) {
	lake := folderOf(t,
		"sales/year=1/part-0.csv", "id\n1\n", "sales/year=2/part-0.csv", "id\n2\n",
		"sales/year=2/part-1.csv", "id\n3\n",
		"dump/day=1/ships.csv", "id\n1\n", "dump/day=1/sailors.csv", "id,ship_id\n7,1\n",
		"shop/items/part-0.csv", "id\n1\n", "shop/items/part-1.csv", "id\n2\n", "shop/items/extras.csv", "id\n3\n",
		"shop/users/part-0.csv", "id\n4\n", "shop/users/README.md", "The users.")
	for from, want := range map[string][]string{
		"sales":                   {"(Sale id=1 year=1)", "(Sale id=2 year=2)", "(Sale id=3 year=2)"},
		"sales/year=2":            {"(Sale id=2)", "(Sale id=3)"},
		"sales/*/part-0.csv":      {"(Sale id=1 year=1)", "(Sale id=2 year=2)"},
		"sales/year=2/part-1.csv": {"(Part1 id=3)"},
		"dump/day=1":              {"(Sailor id=7)", "(Ship id=1)", "[HAS_SHIP] id=7 -> id=1"},
		"shop/":                   {"(Item id=1)", "(Item id=2)", "(Extra id=3)", "(User id=4)"},
		"shop/*/part-0.csv":       {"(Item id=1)", "(User id=4)"},
	} {
		t.Run(from, func(t *testing.T) { list(t, lake+"/"+from).is(t, want...) })
	}
	t.Chdir(lake + "/sales/year=2")
	list(t, ".").is(t, "(Sale id=2)", "(Sale id=3)")
	list(t, "*1.csv").is(t, "(Sale id=3)")
}

func TestATableMayStartWithAnUnderscore(t *testing.T) {
	list(t, folderOf(t, "_User.csv", "id\n1\n", "posts.csv", "id,user_id\n5,1\n", "_SUCCESS", "", "_notes.json", "{}")).
		is(t, "(Post id=5)", "(User id=1)", "[HAS_USER] id=5 -> id=1")
}

func TestAJoinTableMayLinkATableToItself(t *testing.T) {
	for _, header := range []string{"Person.id,Person.id", "person1_id,person2_id", "personId1,personId2"} {
		list(t, folderOf(t, "people.csv", "id\n1\n2\n", "knows.csv", header+"\n1,2\n")).
			is(t, "(Person id=1)", "(Person id=2)", "[KNOWS] id=1 -> id=2")
	}
}

func TestARepeatedIDMakesNoJoinTable(t *testing.T) {
	got := list(t, folderOf(t, "users.csv", "id\n1\n", "shops.csv", "id\n2\n", "items.csv", "id,order_id\n9,1\n",
		"orders.csv", "id,user_id,shop_id\n1,1,2\n1,1,2\n")).
		is(t, "(User id=1)", "(Shop id=2)", "(Item id=9 order_id=1)", "(Order id=1)", "(Order id=1)",
			"[HAS_USER] id=1 -> id=1", "[HAS_USER] id=1 -> id=1", "[HAS_SHOP] id=1 -> id=2", "[HAS_SHOP] id=1 -> id=2")
	Says(t, got.Warnings, "orders.id is no key: it has 1 repeat")
	Says(t, got.Warnings, "items.order_id stays a property, since table orders has no key")
}

func TestAFloatIsNotInAKeyOfText(t *testing.T) {
	got := list(t, folderOf(t, "areas.csv", "id\nx\n1\n", "shops.csv", "id,area_id\n5,1.0\n")).
		is(t, "(Area id='1')", "(Area id='x')", "(Shop area_id=1.0 id=5)")
	Says(t, got.Warnings, "shops.area_id stays a property")
}

func TestABadRowDoesNotHideAForeignKey(t *testing.T) {
	from := folderOf(t, "ships.csv", "id,name\n1,Ada\n2,Bo, Jr\n3,Cy\n", "sailors.csv", "id,ship_id\n7,1\n8,2\n")
	opts := options(t, graphfile.Options{KeepInvalid: true})
	opts.Rejects = t.TempDir()
	got := listWith(t, between(from, ""), opts).is(t, "(Sailor id=7)", "(Sailor id=8)",
		"(Ship id=1 name='Ada')", "(Ship id=3 name='Cy')", "[HAS_SHIP] id=7 -> id=1")
	Equal(t, got.Rejected(), 2)
}

func TestAnExportThatLacksItsMappingIsNoFolderOfTables(t *testing.T) {
	to := t.TempDir()
	from := folderOf(t, "n.csv", ":ID,:LABEL\n1,A\n")
	Must(pipeline.Copy(t.Context(), between(from, to), options(t, graphfile.Options{})))
	OK(t, os.Remove(to+"/graph.yaml"))
	Fails(t, list(t, to).err, "it has no graph.yaml")
}

func TestChinookAsFilesIsChinookFromSQL(t *testing.T) {
	database := Data(t, "chinook/Chinook_Sqlite.sqlite")
	files := t.TempDir()
	Python(t, "-c", `import sqlite3, sys, os, pandas
db = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True)
os.chdir(sys.argv[2])
os.mkdir("csv")
with pandas.ExcelWriter("book.xlsx") as book:
    for name, in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        table = pandas.read_sql(f"SELECT * FROM {name}", db)
        table.to_csv(f"csv/{name}.csv", index=False)
        if name in ("Artist", "Album"):
            table.to_excel(book, sheet_name=name, index=False)`, database, files)
	mapping := func(from string) (lines []string) {
		p := Must(pipeline.Plan(t.Context(), between(from, ""), options(t, graphfile.Options{})))
		for _, n := range p.Nodes {
			lines = append(lines, fmt.Sprint(n.Labels, n.Key))
		}
		for _, r := range p.Relationships {
			lines = append(lines, fmt.Sprint(r.Source, r.Type, r.Target))
		}
		return slices.Sorted(slices.Values(lines))
	}
	want := slices.DeleteFunc(mapping("sqlite:"+database), func(line string) bool {
		return strings.Contains(line, "REPORTS_TO") || strings.Contains(line, "HAS_SUPPORT_REP") // no table is named
	})
	Equal(t, mapping(files+"/csv"), want)
	Equal(t, len(list(t, files+"/csv").lines), 6892+24529-7-59)
	Equal(t, len(list(t, files+"/book.xlsx").lines), 275+2*347)
}

func TestAnImportSpec(t *testing.T) {
	const spec = `version: "1"
sources:
  - {name: people, type: text, urls: ["gs://bucket/people.csv"], header: [no, born, boss]}
targets:
  nodes:
    - name: person
      source: people
      labels: [Person]
      properties:
        - {source_field: no, target_property: id, target_property_type: STRING}
        - {source_field: born, target_property: born, target_property_type: date}
      schema:
        unique_constraints: [{name: one, label: Person, properties: [id]}]
        range_indexes: [{name: two, label: Person, properties: [born]}]
  relationships:
    - name: boss
      source: people
      type: BOSS
      start_node_reference: person
      end_node_reference: {name: person, key_mappings: [{source_field: boss, node_property: id}]}
`
	const people = "1,2020-01-02,1\n"
	from := folderOf(t, "spec.yaml", spec, "people.csv", people)
	list(t, from).is(t, "(Person born=date:2020-01-02 id='1')", "[BOSS] born=date:2020-01-02 -> born=date:2020-01-02")
	Says(t, []string{planOf(t, from)}, "name: one", "name: two")

	draft := folderOf(t, "spec.yaml", spec+"actions: [{name: count, type: cypher, stage: end}]", "people.csv", people)
	Says(t, []string{planOf(t, draft)}, `# not carried over: the cypher action "count"`)
	Equal(t, errors.Is(list(t, draft).err, pipeline.ErrRefused), true)
}

const model = `{"dataModel": {
	"graphSchemaRepresentation": {"graphSchema": {
		"nodeLabels": [{"$id": "l", "token": "Port", "properties": [
			{"$id": "p", "token": "id", "type": {"type": "integer"}}]}],
		"relationshipTypes": [{"$id": "t", "token": "NEXT", "properties": []}],
		"nodeObjectTypes": [{"$id": "n", "labels": [{"$ref": "#l"}]}],
		"relationshipObjectTypes": [{"$id": "r", "type": {"$ref": "#t"}, "from": {"$ref": "#n"}, "to": {"$ref": "#n"}}],
		"constraints": [{"name": "c", "constraintType": "uniqueness", "nodeLabel": {"$ref": "#l"},
			"properties": [{"$ref": "#p"}]}],
		"indexes": [{"name": "c", "indexType": "default", "nodeLabel": {"$ref": "#l"}, "properties": [{"$ref": "#p"}]}]
	}},
	"graphSchemaExtensionsRepresentation": {"nodeKeyProperties": [
		{"node": {"$ref": "#n"}, "keyProperty": {"$ref": "#p"}}]},
	"graphMappingRepresentation": {
		"nodeMappings": [{"node": {"$ref": "#n"}, "tableName": "ports.csv",
			"propertyMappings": [{"property": {"$ref": "#p"}, "fieldName": "no"}]}],
		"relationshipMappings": [{"relationship": {"$ref": "#r"}, "tableName": "ports.csv",
			"fromMapping": {"fieldName": "no"}, "toMapping": {"fieldName": "next"}}]
	}}}`

func TestADataImporterModel(t *testing.T) {
	list(t, folderOf(t, "neo4j_importer_model.json", model, "ports.csv", "no,next,other\n1,2,x\n2,,y\n")).
		is(t, "(Port id=1)", "(Port id=2)", "[NEXT] id=1 -> id=2")
}

func TestTheExampleForGraphRAG(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	output := t.TempDir()
	Python(t, "-c", `import os, sys, pandas
os.chdir(sys.argv[1])
def save(name, **columns):
    pandas.DataFrame(columns).to_parquet(name + ".parquet")
save("documents", id=["d"], title=["a.txt"], text=["Ada met Bo."], text_unit_ids=[["u"]], metadata=[None])
save("text_units", id=["u"], text=["Ada met Bo."], n_tokens=[4], document_id=["d"], entity_ids=[["a", "b"]])
save("entities", id=["a", "b"], title=["ADA", "BO"], type=["PERSON", ""], description=["x", "y"],
     text_unit_ids=[["u"], []], degree=[1, 1])
save("relationships", id=["r", "s"], source=["ADA", "CY"], target=["BO", "BO"], description=["met", "saw"],
     weight=[2.0, 1.0], text_unit_ids=[["u"], ["u"]])
save("communities", id=["c", "e"], community=[0, 1], parent=[-1, 0], level=[0, 1], title=["C", "E"],
     entity_ids=[["a", "b"], ["a"]])
save("community_reports", id=["p"], community=[0], title=["Friends"], summary=["s"], full_content=["f"], rank=[7.5],
     findings=[[{"summary": "s", "explanation": "e"}]])
save("embeddings.entity_description", id=["a", "b"], embedding=[[1.0] + [0.1] * 1535, [-1.0] + [-0.1] * 1535])`, output)
	name := Root() + "/examples/graphrag/graphrag.yaml"
	variables := map[string]string{"GRAPHRAG_OUTPUT": output, "NEO4J_URI": g.URL}
	job := Must(pipeline.Parse(name, Must(os.ReadFile(name)), func(name string) (string, bool) {
		return variables[name], variables[name] != ""
	}))
	for range 2 {
		Must(job.Run(t.Context(), options(t, graphfile.Options{})))
	}
	g.Has(t, `MATCH (a:Entity {id: 'a'}) CALL db.index.vector.queryNodes('entity_embedding', 1, a.embedding) YIELD node
		MATCH (:Document)-[:HAS_TEXT_UNIT]->(:TextUnit)-[:MENTIONS]->(node)-[r:RELATED]->(b),
			(node)-[:IN_COMMUNITY]->(:Community)-[:PART_OF]->(c)
		RETURN node.title, r.weight, b.title, c.summary`, []any{"ADA", 2.0, "BO", "s"})
	g.Has(t, `MATCH (a:Entity {title: 'CY'})-[:RELATED]->(b) RETURN a.id, b.title`, []any{nil, "BO"})
}
