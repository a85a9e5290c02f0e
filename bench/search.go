package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/read"
)

const searchMapping = `{
	"defaults": {"key_property": "id", "nodes_index": "people"},
	"node_mappings": [{"condition": "hasLabel('Person')", "type": "person",
		"properties": {"title": "getProperty('name') + ' of ' + getProperty('city')"}}]
}`

// searchJobs set a copy against posting the same documents from memory.
func searchJobs(scale float64) []job {
	to := services("url", "opensearch")
	people := peopleTable(integerKey, scaled(300_000, scale))
	mapping := bench.file("mapping.json")
	check(os.WriteFile(mapping, []byte(searchMapping), 0o644))
	request := func(method, path string, body []byte) []byte {
		r := must(http.NewRequest(method, strings.Replace(to, "opensearch", "http", 1)+path, bytes.NewReader(body)))
		r.Header.Set("Content-Type", "application/x-ndjson")
		response := must(http.DefaultClient.Do(r))
		defer func() { check(response.Body.Close()) }()
		answer := must(io.ReadAll(response.Body))
		if response.StatusCode != http.StatusOK || bytes.Contains(answer, []byte(`"errors":true`)) {
			log.Fatalf("%s %s: %.300s", method, path, answer)
		}
		return answer
	}
	bodies := sync.OnceValue(bulkBodies)
	post := func(connections int) contestant {
		return contestant{name: fmt.Sprintf("ready-made bodies, %d at once", connections), run: func() sample {
			queue := make(chan []byte, len(bodies()))
			for _, body := range bodies() {
				queue <- body
			}
			close(queue)
			return bench.timed(func() {
				var posting sync.WaitGroup
				for range connections {
					posting.Go(func() {
						for body := range queue {
							request("POST", "/_bulk?filter_path=errors", body)
						}
					})
				}
				posting.Wait()
				request("POST", "/people/_refresh", nil)
			})
		}}
	}
	command := func(name string) sample { return bench.command(name, bench.url, to, "--mappings", mapping) }
	wipe := func() { request("DELETE", "/people?ignore_unavailable=true", nil) }
	wipe()
	return []job{{
		name: named("index %s nodes", people), from: withNodes(people, ours),
		contestants: []contestant{post(2), post(1), {name: ours, run: func() sample { return command("copy") }}},
		verify: func(contestant) {
			command("verify")
			wipe()
		},
	}}
}

// bulkBodies has 5,000 documents in each. No code of the search connector makes them.
func bulkBodies() (bodies [][]byte) {
	rows := must(read.Nodes(ctx, bench.db, read.NodeQuery{Labels: []string{"Person"}}))
	for i := range rows.Len() {
		row := rows.Row(i)
		fields := map[string]any{
			"type":  "person",
			"title": fmt.Sprint(row.Value("name"), " of ", row.Value("city")),
			"born":  fmt.Sprint(row.Value("born")),
			"score": json.Number(value.Text(row.Value("score"))),
		}
		for _, name := range []string{"id", "name", "city", "age", "active"} {
			fields[name] = row.Value(name)
		}
		if i%5000 == 0 {
			bodies = append(bodies, nil)
		}
		bodies[i/5000] = fmt.Appendf(bodies[i/5000], "{\"index\":{\"_index\":\"people\",\"_id\":\"%d\"}}\n%s\n",
			fields["id"], must(json.Marshal(fields)))
	}
	return bodies
}
