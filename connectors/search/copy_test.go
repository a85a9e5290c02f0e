package search_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/search"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// articleSpellings has each of those that the module's own documentation lacks.
const articleSpellings = `{
	"defaults": {"nodes_index": "people", "relationships_index": "links", "keyProperty": "uuid",
	"include_remaining_properties": true,
		"blacklisted_node_properties": ["password"], "blacklisted_relationship_properties": ["token"]},
	"node_mappings": [
		{"condition": "hasLabel('User')", "type": "persons",
		"properties": {"name": "getProperty('first') + ' ' + getProperty('last')"}},
		{"condition": "hasLabel('Event') && hasProperty('at')", "index": "'events-' + formatTime('at', 'YYYY-mm-DD')",
		"type": "events"},
		{"condition": "hasLabel('Country')", "index": "countries", "type": "events",
		"properties": {"name": "getProperty('name').toLower().replace(' ', '')"}}
	],
	"relationship_mappings": [{"condition": "hasType('FOLLOWS')", "type": "follows",
	"properties": {"since": "getProperty('since')", "n": "0"}}]
}`

const articleGraph = `CREATE (a:User {uuid: 'a', first: 'Ada', last: 'King', password: 'hunter2'})-[:FOLLOWS {uuid: 'f',
	n: 1, token: 'hunter2'}]->(a), (a)-[:OTHER]->(a),
	(:Event {uuid: 'e', at: 1469543700000}), (:Event {uuid: 'never'}), (:Country {uuid: 1, name: 'New Zealand'})`

func TestTheArticlesSpellings(t *testing.T) {
	s := newSetup(t, articleSpellings)
	s.from.Raw(t, articleGraph)
	report := s.copy()
	Equal(t, s.server.Find(""), docs{
		"people/a":            `{"first":"Ada","last":"King","name":"Ada King","type":"persons","uuid":"a"}`,
		"events-2016-07-26/e": `{"at":1469543700000,"type":"events","uuid":"e"}`,
		"countries/1":         `{"name":"newzealand","type":"events","uuid":1}`,
		"links/f":             `{"n":1,"since":null,"type":"follows","uuid":"f"}`,
	})
	Says(t, []string{report.String()}, "read 4 nodes and 2 relationships: 2 matched no mapping, and 0 rejected")
	Says(t, report.Warnings, "entry 2 of node_mappings, index", "read as yyyy-MM-dd")
	Says(t, s.copy().Warnings, "were there before")

	s.opts.MappingsFile = testsync.MappingFile(t,
		`{"node_mappings": [{"condition": "hasLabel('User')", "index": "people",
			"properties": {"n": "asInt('password')",
		"self": "query('MATCH (n) WHERE id(n) = $id RETURN [n] AS value')"}},
		{"condition": "hasLabel('User')", "index": "nodes", "properties": {
		"self": "query('MATCH (n) WHERE id(n) = $id RETURN [n] AS value')"}}],
		"defaults": {"blacklisted_node_properties": ["password"]}}`)
	s.copy()
	Equal(t, strings.Contains(fmt.Sprint(s.rejects, s.server.Find("")), "hunter2"), false)
	Equal(t, len(s.rejects), 1)
	Says(t, s.verify(false).Warnings, "events-2016-07-26 was made by an expression")
	s.opts.MappingsFile = ""
	_, err := s.sink().Verify(t.Context(), search.VerifyOptions{Repair: true})
	Fails(t, err, "give Options.MappingsFile")
}

func TestSeveralMappingsAndQueries(t *testing.T) {
	s := newSetup(t,
		`{"defaults": {"nodes_index": "all", "include_remaining_properties": false, "exclude_empty_properties": true,
			"blacklisted_node_properties": ["pin"]}, "node_mappings": [
		{"condition": "allNodes()", "type": "any", "properties": {"who": "1", "none": "getProperty('x')", "empty": "''",
		"all": "getProperties()"}},
		{"condition": "hasLabel('A')", "type": "a", "properties": {"who": "2",
		"friends": "query('MATCH (n)--(m) WHERE id(n) = {id} RETURN collect(m.uuid + ''{id}'') AS value')"}},
		{"condition": "hasLabel('A')", "index": "own", "type": "a",
		"properties": {"type": "getProperty('pin')",
		"ratio": "query('MATCH (n) WHERE id(n) = $id RETURN 1 / n.pin AS value')"}},
		{"condition": "hasLabel('a')"}, {"index": "x"}]}`)
	s.from.Raw(t, "CREATE (:A {uuid: 'a', pin: 1})-[:R]->(:A {uuid: 'b', pin: 0})")
	warnings := s.copy().Warnings
	Equal(t, s.server.Find(""), docs{
		"all/a": `{"all":{"uuid":"a"},"empty":"","friends":["b{id}"],"type":["any","a"],"who":2}`,
		"own/a": `{"@type":"a","ratio":1,"type":1}`,
		"all/b": `{"all":{"uuid":"b"},"empty":"","friends":["a{id}"],"type":["any","a"],"who":2}`,
	})
	Says(t, s.rejects, `entry 3 of node_mappings, field "ratio"`, "by zero")
	for _, phrase := range []string{
		"entry 4 of node_mappings has made no document", "entry 5 of node_mappings has no condition", `in "@type"`,
	} {
		Says(t, warnings, phrase)
	}
}

func TestFaultsOfAMappingFile(t *testing.T) {
	s := newSetup(t, "")
	field := func(expression string) string {
		return fmt.Sprintf(`{"node_mappings": [{"condition": "allNodes()", "index": "a", "properties": {"f": %q}}]}`,
			expression)
	}
	for text, phrase := range map[string]string{
		`{}`: "index nothing", `{"defaults": {}, "defaults": {}}`: "twice",
		`{"defaults": {"blacklisted_properties": []}}`:                      `"blacklisted_properties"`,
		`{"node_mappings": {}}`:                                             "must be a list",
		`{"node_mappings": [{"condition": "true"}]}`:                        "no nodes_index",
		`{"node_mappings": [{"condition": "true", "index": "'a-' + 'b'"}]}`: "only a text with ( and )",
		`{"relationship_mappings": [{"condition": "hasLabel('A')", ` +
			`"index": "A"}]}`: "entry 1 of relationship_mappings, condition",
		field("nope()"): `entry 1 of node_mappings, field "f"`,
		field("query('CREATE (n) RETURN 1 AS value')"): "only read", field("query('RETURN 1')"): "AS value",
		field("query('RETRUN 1')"): "Invalid input",
	} {
		s.opts.MappingsFile = testsync.MappingFile(t, text)
		_, err := search.NewSink(t.Context(), s.at, s.opts)
		Fails(t, err, "mapping.json", phrase)
		Equal(t, errors.Is(err, search.ErrMapping), true)
	}
	s.from.Has(t, "MATCH (n) RETURN n")
}

func TestEveryTypeCanBeSearched(t *testing.T) {
	s := newSetup(t, "")
	id := s.from.Raw(t,
		`CREATE (n:Thing:Zed {whole: 2.0, big: 9007199254740993, day: date('2024-02-29'),
			at: datetime('2024-03-05T09:30:00.123456789[Europe/Oslo]'), old: datetime('1850-01-01T00:00[Europe/Oslo]'),
		local: localdatetime('2024-03-05T09:30'), clock: time('09:30+02:00'), takes: duration('P1DT2H'),
		place: point({latitude: 59.9, longitude: 10.7}), bytes: $bytes, text: 'a"\n<ü>',
		peaks: [point({latitude: 59.9, longitude: 10.7, height: 5})], plan: point({x: 1, y: 2})})-[:`+"`Links/To`"+
			`]->() RETURN toString(id(n))`, "bytes", []byte{0, 255})[0][0].(string)
	s.copy()
	Equal(t, s.rejects, nil)
	near := `{"geo_distance": {"distance": "5km", "ignore_unmapped": true, "%s": {"lat": 59.91, "lon": 10.71}}}`
	for _, query := range []string{
		`{"range": {"day": {"gt": "2024-02-28||+12h"}}}`, `{"range": {"at": {"gte": "2024-03-05T08:30Z", ` +
			`"lt": "2024-03-05T08:31Z"}}}`, `{"range": {"old": {"lt": "1900-01-01||/y"}}}`,
		`{"range": {"local": {"gte": "2024-03-05||/d"}}}`, `{"term": {"takes.seconds": 93600}}`,
		fmt.Sprintf(near, "place"), fmt.Sprintf(near, "peaks"), `{"range": {"plan.x": {"gt": 0.5}}}`,
		`{"term": {"big": 9007199254740993}}`, `{"match": {"@labels": "zed"}}`,
		`{"term": {"text.keyword": "a\"\n<ü>"}}`,
	} {
		s.finds(query, "neo4j-node-thing/"+id)
	}
	Says(t, []string{s.server.Do("GET", "/neo4j-node-thing/_mapping", "")}, `"whole":{"type":"float"}`,
		`"old":{"type":"date"}`, `"local":{"type":"date"}`)
	Says(t, []string{s.verify(false).String()}, "neo4j-relationship-links_to", "no difference in 3 documents")
}

func TestBadEntities(t *testing.T) {
	s := newSetup(t, `{"defaults": {"blacklisted_node_properties": ["password"]}, "node_mappings": [{"condition": `+
		`"allNodes()", "index": "getProperty('index', 'a')"}]}`)
	s.server.Do("PUT", "/a", `{"mappings": {"properties": {"n": {"type": "long"}}}}`)
	s.from.Raw(t,
		`CREATE ({uuid: 'good', n: 1}), ({password: 'hunter2'}), ({uuid: ''}), ({uuid: 'text', n: 'x'}),
			({uuid: 'nan', f: 0.0/0}), ({uuid: 'all', index: '*'}), ({uuid: 'own', index: 'cypherframe-state'}),
		({uuid: reduce(s = '', i IN range(0, 512) | s + 'x')}) WITH 1 AS one UNWIND [1,
		2] AS n CREATE ({uuid: 'twin', n: n})`)
	report, err := s.sink().Copy(t.Context(), search.CopyOptions{DryRun: true})
	OK(t, err)
	Equal(t, report.Rejected, 7)
	s.finds("")
	_, err = s.sink().Copy(t.Context(), search.CopyOptions{})
	rejects, _ := errors.AsType[change.Rejects](err)
	for _, r := range rejects {
		Equal(t, r.Event.After.Properties["password"], nil)
	}
	Equal(t, len(rejects), 7)
	report = s.copy()
	for _, phrase := range []string{
		`lacks the key property "uuid"`, "has 0 bytes", "has 513 bytes", "failed to parse field [n]", `"f" is NaN`,
		`"*" cannot name`, "our own", "has the same key",
	} {
		Says(t, s.rejects, phrase)
	}
	s.finds("", "a/good", "a/twin")
	Equal(t, report.Indices, []search.IndexReport{{Name: "a", Documents: 2}})
	_, err = s.sink().Verify(t.Context(), search.VerifyOptions{Repair: true})
	Fails(t, err, "so it may be wrong")
	s.from.Raw(t, "UNWIND range(1, 9) AS i CREATE ({uuid: i})")
	s.copy()
	Says(t, []string{s.verify(true).String()}, `missing: a/"text"`, `refused: a/"text"`, "7 rejected",
		"1 difference, and 0 mended")
}

func TestVerifyAndRepair(t *testing.T) {
	s := newSetup(t, articleSpellings)
	s.from.Raw(t, articleGraph)
	s.from.Raw(t, "UNWIND range(1, 1200) AS i CREATE (:User {uuid: i + '', first: 'a', last: 'b'})")
	s.copy()
	s.server.Do("PUT", "/events-archive/_doc/other", `{}`)
	want := s.server.Find("")
	s.server.Do("PUT", "/people/_doc/1", `{"uuid": "1", "type": "persons", "name": "a b", "last": "b", "first": "a"}`)
	want["people/1"] = s.server.Find("")["people/1"]
	Says(t, []string{s.verify(false).String()}, "no difference in 1,204 documents")

	s.server.Do("DELETE", "/people/_doc/2", "")
	s.server.Do("POST", "/people/_update/a", `{"doc": {"password": "hunter2"}}`)
	s.server.Do("PUT", "/people/_doc/stray", `{}`)
	s.server.Do("DELETE", "/links", "")
	s.from.Raw(t, "MATCH (e:Event) DELETE e")
	delete(want, "events-2016-07-26/e")
	for _, repair := range []bool{false, true} {
		report := s.verify(repair)
		Equal(t, report.Same(), repair)
		Says(t, []string{report.String()}, `missing: people/"2"`, `missing: links/"f"`, `stale: people/"a": it has `+
			`the extra field "password"`, `orphaned: people/"stray"`, `orphaned: events-2016-07-26/"e"`,
			"5 differences")
	}
	Equal(t, s.server.Find(""), want)
}

func TestThinlyScatteredIDs(t *testing.T) {
	s := newSetup(t, "")
	s.from.Raw(t, "UNWIND range(1, 3000) AS i CREATE (n:A {i: i})-[:R]->(n)")
	s.from.Raw(t, "MATCH (n:A) WHERE n.i % 100 > 0 DETACH DELETE n")
	s.copy()
	Equal(t, len(s.server.Find("")), 60)
}

func TestTheTypeReplacesNoProperty(t *testing.T) {
	s := newSetup(t, `{"node_mappings": [{"condition": "allNodes()", "index": "all", "type": "t"}]}`)
	s.from.Raw(t, "CREATE ($all)", "all", map[string]any{"uuid": "a", "type": "own", "@type": "Person"})
	Says(t, s.copy().Warnings, "their mapping's type is left out")
	Equal(t, s.server.Find(""), docs{"all/a": `{"@type":"Person","type":"own","uuid":"a"}`})
}
