package main

import (
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

func TestAirRoutesCanBeSearched(t *testing.T) {
	Long(t)
	from := testsync.Source(t)
	to := testsync.NewSearch(t)
	shell(t, from, Data(t, "air-routes"),
		`cypherframe write nodes nodes.csv --label place --label-column '~label' --key 'id=~id'
		cypherframe write relationships edges.csv --type-column '~label' --exclude '~id' \
			--source place --source-key 'id=~from' --target place --target-key 'id=~to'`)
	Says(t, []string{
		shell(t, from, ".", "cypherframe copy $NEO4J_URI "+to.URL+"; cypherframe verify $NEO4J_URI "+to.URL),
	}, "0 rejected", "no difference in 61,394 documents")
	found := to.Find(`{"match": {"desc": "heathrow"}}`)
	Equal(t, len(found), 1)
	for name, source := range found {
		Says(t, []string{name + source}, "neo4j-node-airport/", `"code":"LHR"`)
	}
}

func TestSearchThroughKillsAndARestart(t *testing.T) {
	for _, way := range []string{"directly", "through Kafka"} {
		t.Run(way, func(t *testing.T) {
			from := testsync.Source(t)
			to := testsync.NewSearch(t)
			topic := testsync.NewTopic(t)
			mapping := "--mappings=" + testsync.WorkloadMapping(t, way == "directly")
			writers := testsync.Write(t, from, true, 100*time.Millisecond)
			random := rand.New(rand.NewPCG(1, 1))
			writers.Await(t, 150)
			leg := []string{from.URL, to.URL, mapping, "--capture=trigger"}
			feed := "true"
			if way != "directly" {
				leg = []string{topic.URL, to.URL, mapping}
				feed = "cypherframe sync --once --capture trigger " + from.URL + " " + topic.URL
			}
			shell(t, from, ".", feed)
			r := startSync(t, leg...)
			for i := range 12 {
				writers.Await(t, random.Int64N(40))
				shell(t, from, ".", feed)
				if i == 6 && way == "directly" {
					r.await("/metrics", "cypherframe_sync_following 1")
					outage(t, "opensearch", r)
					r.await("/health", "200")
				}
				_ = r.end(os.Kill)
				r = startSync(t, leg...)
			}
			r.await("/metrics", "cypherframe_sync_following 1")
			OK(t, r.end(syscall.SIGTERM))
			writers.Stop()
			Says(t, []string{
				shell(t, from, ".", feed+"; cypherframe sync --once "+strings.Join(leg, " ")+
					"; cypherframe verify $NEO4J_URI "+to.URL+" "+mapping),
			}, "0 rejected", "no difference")
		})
	}
}

func TestSearchFlagsAndRejects(t *testing.T) {
	from := testsync.Source(t)
	to := testsync.NewSearch(t)
	folder := t.TempDir()
	from.Raw(t, "CREATE (:Port {code: 1}), (:Port {v: 'hunter2', n: 5})")
	both := " $NEO4J_URI " + to.URL + " --mappings " + testsync.WorkloadMapping(t, false)
	for command, phrases := range map[string][]string{
		"copy" + both: {"lacks the key", "--rejects FOLDER", "code 1"}, "copy --rejects bad --json" +
			both: {`"rejected":1`, "code 3"}, "copy --dry-run" + both: {"nothing was sent", "code 3"},
		"copy --labels A" + both: {"does not go with", "code 2"}, "plan" + both: {"no pipeline", "code 2"},
		"copy folder " + to.URL: {"to Neo4j first", "code 2"},
		"verify a b --repair":   {"--mirror", "code 2"}, "verify" + both + ".gone": {"no such file", "code 2"},
	} {
		Says(t, []string{shell(t, from, folder, "cypherframe "+command+" || echo code $?")}, phrases...)
	}
	Says(t, []string{string(Must(os.ReadFile(folder + "/bad/documents.rejects.jsonl")))}, `"properties":{"n":5}`,
		`"cause":"it lacks the key`)
}
