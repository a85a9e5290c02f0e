package search_test

import (
	"bytes"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

const manyNodes = "UNWIND range(1, 600) AS i CREATE (:A {i: i})"

func TestOverloadAndLostAnswers(t *testing.T) {
	Long(t)
	s := newSetup(t, "")
	calls := 0
	met := map[string]bool{}
	s.from.Raw(t, manyNodes)
	s.from.Raw(t, "CREATE (:A {text: $text})", "text", strings.Repeat("a ", 20_000))
	s.proxy(false, func(w http.ResponseWriter, r *http.Request, body []byte, pass http.Handler) bool {
		bulk := r.URL.Path == "/_bulk"
		calls++
		switch {
		case r.URL.Path == "/" || strings.Contains(r.URL.Path, "_search"):
			return false
		case len(body) > 20_000:
			met["large"] = true
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case calls%7 == 0:
			met["busy"] = true
			w.WriteHeader(http.StatusTooManyRequests)
		case calls%5 == 0:
			met["lost"] = true
			pass.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case bulk && calls%2 == 0 && bytes.Count(body, []byte("\n")) > 2: // the server has no room for the first item
			met["item"] = true
			rest, answer := bytes.SplitN(body, []byte("\n"), 3)[2], httptest.NewRecorder()
			r.Body = io.NopCloser(bytes.NewReader(rest))
			r.ContentLength = int64(len(rest))
			pass.ServeHTTP(answer, r)
			_, _ = io.WriteString(w, strings.Replace(answer.Body.String(), "[", `[{"index": {"status": 429}},`, 1))
		default:
			return false
		}
		return true
	})
	s.copy()
	Says(t, s.rejects, "too large for a request")
	Equal(t, len(s.server.Find("")), 600)
	Equal(t, len(met), 4)

	testsync.NewSearch(t)
	s.from.Raw(t, "MATCH (n) WHERE n.text IS NOT NULL DELETE n")
	warnings := s.sync().Warnings
	Equal(t, len(warnings), 1)
	Says(t, warnings, "the trigger makes a small write")
	Equal(t, len(s.rejects), 1)
}

func TestThePositionWaitsForEveryItem(t *testing.T) {
	Long(t)
	s := newSetup(t, "")
	s.from.Raw(t, "CREATE (:A), (:B)")
	s.sync()
	s.from.Raw(t, "MATCH (n) WHERE n:A OR n:B SET n.n = 1")
	for block, phrase := range map[string]string{"/_block/write": "403", "/_close": "closed"} {
		s.server.Do(map[string]string{"/_block/write": "PUT", "/_close": "POST"}[block], "/neo4j-node-b"+block, "")
		_, err := s.try(cdc.Trigger, change.Options{Rejects: s.setAside})
		Fails(t, err, "neo4j-node-b", phrase)
		s.server.Do("POST", "/neo4j-node-b/_open", "")
		s.server.Do("PUT", "/neo4j-node-b/_settings", `{"index.blocks.write": false}`)
	}
	Equal(t, s.sync().Nodes.Updated, 2)
	Equal(t, s.rejects, nil)
}

func TestBrokenAnswersAreNoSuccess(t *testing.T) {
	s, answer := newSetup(t, ""), ""
	s.from.Raw(t, manyNodes)
	s.copy()
	s.opts.RetryTime = 50 * time.Millisecond
	s.proxy(false, func(w http.ResponseWriter, r *http.Request, _ []byte, pass http.Handler) bool {
		switch {
		case r.URL.Path == "/neo4j-node-a/_search":
			answer = "lost"
		case r.URL.Path == "/_search/scroll" && answer == "lost":
			answer = ""
			pass.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/_bulk":
			_, _ = io.WriteString(w, answer)
		}
		return r.URL.Path == "/_bulk"
	})
	for text, phrase := range map[string]string{
		`{"items": []}`: "answered for 0 of", "<html>": "as a search server does", `{"items": [`: "gave up",
	} {
		answer = text
		_, err := s.sink().Copy(t.Context(), search.CopyOptions{})
		Fails(t, err, phrase)
	}
	_, err := s.sink().Verify(t.Context(), search.VerifyOptions{})
	Fails(t, err, "500 of 600 documents")
}

func TestLoginAndCertificate(t *testing.T) {
	s := newSetup(t, "")
	s.from.Raw(t, "CREATE ()")
	proxy := s.proxy(true, func(w http.ResponseWriter, r *http.Request, _ []byte, _ http.Handler) bool {
		user, password, _ := r.BasicAuth()
		known := user+password == "adahunter2" || r.Header.Get("Authorization") == "ApiKey aWQ6aHVudGVyMg=="
		if !known {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return !known
	})
	address, ca := s.at.URL, testsync.MappingFile(t,
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
	for at, phrase := range map[graph.Location]string{
		{URL: address}: "CYPHERFRAME_TO_CA_FILE", {
			URL: address, CAFile: ca, User: "bob", Password: "hunter2",
		}: "refused the login", {URL: s.server.URL + "/people"}: "only for a proxy",
		{URL: "opensearch://ada:hunter2@%"}: "write the URL", {URL: s.server.URL, CAFile: ca}: "no effect",
		{URL: address, Password: "hunter2"}: "a user and a password",
	} {
		_, err := search.NewSink(t.Context(), at, s.opts)
		Fails(t, err, phrase)
		Equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
	s.at = graph.Location{URL: strings.Replace(address, "+s://", "+ssc://ada:hunter2@", 1)}
	s.copy()
	for _, s.opts.APIKey = range []string{"id:hunter2", "aWQ6aHVudGVyMg=="} {
		s.at = graph.Location{URL: address, CAFile: ca}
		Equal(t, s.verify(false).Indices, []search.IndexReport{{Name: "neo4j-node", Documents: 1}})
	}
}

// A sync writes, and deletes, between any two reads of the comparison.
func TestARepairBesideASyncUndoesNothing(t *testing.T) {
	Long(t)
	s := newSetup(t, `{"node_mappings": [{"condition": "hasLabel('P')", "index": "p"}]}`)
	s.from.Raw(t, "CREATE (:P {uuid: 'a', n: 0})")
	s.sync()
	direct, n := *s, 0
	s.proxy(false, func(_ http.ResponseWriter, r *http.Request, _ []byte, _ http.Handler) bool {
		if r.URL.Path == "/p/_refresh" || r.URL.Path == "/_bulk" || r.Method == http.MethodDelete {
			n++
			s.from.Raw(t, "MATCH (p:P {uuid: 'a'}) SET p.n = $n CREATE (:P {uuid: $n}) WITH 1 AS one "+
				"MATCH (old:P {uuid: $n - 1}) DELETE old", "n", n)
			Must(direct.try("", change.Options{}))
		}
		return false
	})
	Says(t, s.verify(true).Warnings, "changed during the comparison")
	Says(t, []string{direct.verify(false).String()}, "no difference in 2 documents")
}

func TestAPageThatIsCutIsNotReadTwice(t *testing.T) {
	s, pages := newSetup(t, ""), 0
	s.from.Raw(t, manyNodes)
	s.copy()
	s.proxy(false, func(w http.ResponseWriter, r *http.Request, _ []byte, pass http.Handler) bool {
		if r.URL.Path != "/neo4j-node-a/_search" {
			return false
		}
		pages++
		whole := httptest.NewRecorder()
		pass.ServeHTTP(whole, r)
		_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
		return true
	})
	_, err := s.sink().Verify(t.Context(), search.VerifyOptions{Repair: true})
	Fails(t, err, "read the index neo4j-node-a", "unavailable")
	Equal(t, pages, 1)
}

func TestAFaultOfTheServerMakesNoDocumentBad(t *testing.T) {
	s := newSetup(t, "")
	s.from.Raw(t, "CREATE (:A)")
	s.copy()
	s.server.Do("PUT", "/neo4j-node-a/_settings", `{"index.default_pipeline": "gone"}`)
	_, err := s.sink().Copy(t.Context(), search.CopyOptions{Rejects: s.setAside})
	Fails(t, err, "neo4j-node-a", "[gone] does not exist")

	s.from.Raw(t, "MATCH (n:A) REMOVE n:A SET n:B")
	s.server.Do("PUT", "/_cluster/settings", `{"transient": {"cluster.max_shards_per_node": 1}}`)
	defer s.server.Do("PUT", "/_cluster/settings", `{"transient": {"cluster.max_shards_per_node": null}}`)
	_, err = s.sink().Copy(t.Context(), search.CopyOptions{Rejects: s.setAside})
	Fails(t, err, "neo4j-node-b", "maximum shards open")
	Equal(t, [2]int{len(s.server.Find("")), len(s.rejects)}, [2]int{1, 0})
}

func TestAStateThatCannotBeSavedEndsTheJob(t *testing.T) {
	s := newSetup(t, "")
	s.proxy(false, func(w http.ResponseWriter, r *http.Request, _ []byte, _ http.Handler) bool {
		hidden := strings.Contains(r.URL.Path, "/_create/")
		if hidden {
			w.WriteHeader(http.StatusNotFound)
		}
		return hidden
	})
	_, err := s.sink().Copy(t.Context(), search.CopyOptions{})
	Fails(t, err, "save to the index cypherframe-state", "404")
}
