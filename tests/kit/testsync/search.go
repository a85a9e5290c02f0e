package testsync

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Search is all of the real OpenSearch.
type Search struct {
	graph.Location
	HTTP string
	t    testing.TB
}

// NewSearch empties it. The caller must hold all of Neo4j 5, for which the other tests that use it wait.
func NewSearch(t testing.TB) *Search {
	t.Helper()
	if !strings.Contains(Services(t, "status", "opensearch"), "running") {
		Missing(t, "OpenSearch is not running: run make test, or scripts/services.sh start opensearch")
	}
	s := &Search{Location: graph.Location{URL: Services(t, "url", "opensearch")}, t: t}
	s.HTTP = strings.Replace(s.URL, "opensearch", "http", 1)
	wipe := func() { s.Do("DELETE", "/*?expand_wildcards=all", "") }
	wipe()
	t.Cleanup(wipe)
	return s
}

// Do ends the test unless the request succeeds.
func (s *Search) Do(method, path, body string) string {
	s.t.Helper()
	request := Must(http.NewRequest(method, s.HTTP+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response := Must(http.DefaultClient.Do(request))
	defer func() { _ = response.Body.Close() }()
	text := string(Must(io.ReadAll(response.Body)))
	if response.StatusCode >= 300 {
		s.t.Fatalf("%s %s: %s", method, path, text)
	}
	return text
}

// Find gives the source of each document that a query finds, by INDEX/ID. An empty query finds all.
func (s *Search) Find(query string) map[string]string {
	s.t.Helper()
	s.Do("POST", "/_refresh", "")
	if query == "" {
		query = `{"match_all": {}}`
	}
	var answer struct {
		Hits struct {
			Hits []struct {
				Index  string          `json:"_index"`
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	OK(s.t, json.Unmarshal([]byte(s.Do("POST", "/_search?size=10000", `{"query": `+query+`}`)), &answer))
	found := map[string]string{}
	for _, h := range answer.Hits.Hits {
		found[h.Index+"/"+h.ID] = string(h.Source)
	}
	return found
}

// MappingFile saves a text, and gives its name.
func MappingFile(t testing.TB, text string) string {
	name := filepath.Join(t.TempDir(), "mapping.json")
	OK(t, os.WriteFile(name, []byte(text), 0o644))
	return name
}

// WorkloadMapping is for the graph of Write. With ends, its relationships read their nodes.
func WorkloadMapping(t testing.TB, ends bool) string {
	tows := `{"condition": "isType('TOWS')", "index": "tows", "properties": {"from": "getStartNodeGraphId()"}}`
	if ends {
		tows += `, {"condition": "isType('TOWS') && getEndNode().hasLabel('Small')", "index": "'tows-' + ` +
			`getStartNode().getProperty('n', 0) % 2", "properties": {"from": "getStartNode().getProperty('code')"}}`
	}
	return MappingFile(t, `{
		"defaults": {"key_property": "code", "nodes_index": "ports",
			"blacklisted_node_properties": ["v", "w"], "blacklisted_relationship_properties": ["v"]},
		"node_mappings": [
			{"condition": "hasLabel('Port')", "type": "port",
				"properties": {"shown": "'=' + getProperty('v', '')", "labels": "getLabels()"}},
			{"condition": "hasLabel('Port') && hasLabel('Small')", "type": "small"},
			{"condition": "hasLabel('Port') && hasLabel('Big')", "index": "'big-' + getProperty('n', 0) % 3"}
		],
		"relationship_mappings": [`+tows+`]}`)
}
