package gremlin_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestAMappingsFile(t *testing.T) {
	c := newCosmos(t, fleet()...)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	c.documents[2].partition = "oslo"
	opts := options(t, gremlin.Options{MappingsFile: save(t, `{
		"Nodes": [
			{"Cosmos": "boat", "Neo4j": "Thing", "Properties": [
				{"Cosmos": "name", "Neo4j": "title", "Indexed": true},
					{"Cosmos": "alias", "Ignored": true, "Indexed": true}, {"Cosmos": "Size", "Ignored": true},
					{"Cosmos": "pk", "Ignored": true}]},
			{"Cosmos": "sailor", "Neo4j": "Thing"}, {"Cosmos": "Port", "Neo4j": "Port"}],
		"Relationships": [{"Cosmos": "skippers", "Neo4j": "SAILS", "Properties": [{"Cosmos": "since",
			"Neo4j": "from"}]}], "Comment": ""}`)})
	report, err := pipeline.Copy(t.Context(), c.to(g.URL), opts)
	OK(t, err)
	g.Has(t, "MATCH (:Thing)-[r:SAILS]->(b:Thing) RETURN DISTINCT r.from, r.since, properties(b)",
		row{2019, nil, object{"CosmosId": "b-17", "pk": "bergen", "size": 3.5, "title": "B"}})
	g.Has(t, "SHOW INDEXES YIELD labelsOrTypes, properties WHERE labelsOrTypes = ['Thing'] RETURN properties "+
		"ORDER BY properties", row{row{"CosmosId"}}, row{row{"CosmosId", "pk"}}, row{row{"title"}})
	Equal(t, len(report.Warnings), 5)
	for _, phrase := range []string{
		`the property "Size", which nothing`, `"pk", which is kept`, `"Port", which no vertex has`,
		`keep their names: "tows"`, `unknown field "Comment"`,
	} {
		Says(t, report.Warnings, phrase)
	}
	isSame(t, c.to(g.URL), opts)
}

func TestMappingsAsPeopleSaveThem(t *testing.T) {
	const clean = "{\n\t\"Nodes\": [{\"Cosmos\": \"boat\", \"Neo4j\": \"Båt\"}],\n\t\"Relationships\": null\n}"
	c := newCosmos(t, fleet()[:1]...)
	plan := func(text string) (string, error) {
		p, err := pipeline.Plan(t.Context(), c.to(""), options(t, gremlin.Options{MappingsFile: save(t, text)}))
		if err != nil {
			return "", err
		}
		return fmt.Sprint(p.Steps(), p.Warnings), nil
	}
	for _, text := range []string{
		clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "// boats\n" + clean + " // end",
		strings.Replace(clean, "}]", ",},]", 1),
		strings.NewReplacer("Nodes", "nodes", "Neo4j", "NEO4J").Replace(clean),
		Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
	} {
		Equal(t, Must(plan(text)), "[(:Båt)] []")
	}
	for text, phrase := range map[string]string{
		"":                                     "not valid JSON",
		strings.ReplaceAll(clean, `"`, "”"):    "line 2",
		strings.Replace(clean, "å", "\xe5", 1): "not in UTF-8",
		strings.Repeat("[", 1<<20):             "more than 100000 lists",
		`[]`:                                   "the file must be an object",
		`{"node_mappings": []}`:                `neither "Nodes" nor`,
		"{\n\"Nodes\": {\"a\": \"b\"}}":        ":2: Nodes must be a list",
		`{"Nodes": [{"Neo4j": "A"}]}`:          `entry 1 of Nodes lacks "Cosmos"`,
		`{"Nodes": [{"Cosmos": "a", "Neo4j": "A"}, {"Cosmos": "a", "Neo4j": "B"}]}`: `maps "a" a second time`,
	} {
		_, err := plan(text)
		Fails(t, err, "Mapping.json", phrase)
	}
}
