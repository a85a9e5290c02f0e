package main

import (
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/read"
)

// syncSource is the server that a sync follows. The bench server is the target.
type syncSource struct {
	from   string
	source *bolt.DB
}

func syncJobs(scale float64) []job {
	u := syncSource{from: services("url", "bench-source")}
	u.source = must(bolt.Open(ctx, bolt.Config{URL: u.from}))
	return []job{
		u.backlog(scaled(200_000, scale)), u.lag(false, scale), u.lag(true, scale),
		triggerCost(scaled(5000, scale), 1), triggerCost(scaled(20, scale), 5000),
	}
}

func (u syncSource) verifySync(contestant) { bench.command("verify", u.from, bench.url) }

// begin empties the source, and has a location follow it.
func (u syncSource) begin(to string) {
	must(cdc.Cleanup(ctx, u.source))
	check(u.source.Exec(ctx, "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS", nil))
	check(u.source.Exec(ctx, "CREATE CONSTRAINT IF NOT EXISTS FOR (n:Person) REQUIRE n.id IS UNIQUE", nil))
	bench.command("sync", u.from, to, "--capture", "trigger", "--once")
}

func newTopic() string { return services("url", "kafka") + "/bench-" + rand.Text()[:8] }

const newPerson = "CREATE (:Person {id: i, name: 'person ' + i, city: 'city ' + i % 500, age: i % 90, score: " +
	"i / 7.0, active: i % 3 = 0, born: date('1950-01-01') + duration({days: i % 20000})})"

// change makes so many events, in transactions of 100.
func (u syncSource) change(events int) {
	for _, part := range []struct {
		percent int
		cypher  string
	}{
		{50, newPerson},
		{25, "MATCH (n:Person {id: i * 2}) SET n.age = 100"},
		{
			20, "MATCH (a:Person {id: i * 2}), (b:Person {id: i * i % $count * 2}) " +
				"CREATE (a)-[:KNOWS {since: i % 30, weight: i / 3.0}]->(b)",
		},
		{5, "MATCH (n:Person {id: i * 2 + 1}) DELETE n"},
	} {
		check(u.source.Exec(ctx, "UNWIND range(0, $count - 1) AS i CALL (i) { "+part.cypher+
			" } IN TRANSACTIONS OF 100 ROWS", map[string]any{"count": events * part.percent / 100}))
	}
}

// backlog sets events against as many rows of our own write.
func (u syncSource) backlog(events int) job {
	write := mergeNodes("", empty, peopleTable(integerKey, events), integerKey)
	baseline := write.contestant(ours)
	topic := ""
	baseline.name = "our write nodes"
	return job{name: "apply " + value.Count(events, "event"), from: empty, writes: true, contestants: []contestant{
		baseline,
		{name: "sync from the outbox", run: func() sample {
			u.begin(bench.url)
			u.change(events)
			return bench.command("sync", u.from, bench.url, "--once")
		}},
		{name: "sync from Kafka", run: func() sample {
			if topic == "" { // every backlog leaves the same graph
				topic = newTopic()
				u.begin(topic)
				u.change(events)
				bench.command("sync", u.from, topic, "--once")
			}
			return bench.command("sync", topic, bench.url, "--once")
		}},
	}, verify: func(c contestant) {
		if c.name == baseline.name {
			write.verify(c)
		} else {
			u.verifySync(c)
		}
	}}
}

// lag is the time from a commit's return until a reader of the target sees it.
func (u syncSource) lag(throughKafka bool, scale float64) job {
	name := map[bool]string{false: "directly", true: "through Kafka"}[throughKafka]
	return job{
		name: "median lag " + name, from: empty, writes: true, verify: u.verifySync,
		contestants: []contestant{{name: ours, run: func() sample {
			way := []string{u.from, bench.url}
			if throughKafka {
				way = []string{u.from, newTopic(), bench.url}
			}
			u.begin(way[1])
			for i := range way[1:] {
				bench.command("sync", way[i], way[i+1], "--once")
				leg := exec.Command("bin/cypherframe", "sync", way[i], way[i+1])
				check(leg.Start())
				defer func() {
					check(leg.Process.Signal(os.Interrupt))
					check(leg.Wait())
				}()
			}
			commits := scaled(6000, scale)
			seen := make(chan []time.Time)
			go func() { seen <- u.arrivals(commits) }()
			made := u.commitSteadily(commits)
			lags := make([]float64, commits)
			for i, at := range <-seen {
				lags[i] = at.Sub(made[i]).Seconds()
			}
			slices.Sort(lags)
			return sample{
				seconds: lags[commits/2],
				note: fmt.Sprintf("99%% within %.2f s, at %.0f commits a second", lags[commits*99/100],
					float64(commits-1)/made[commits-1].Sub(made[0]).Seconds()),
			}
		}}},
	}
}

// commitSteadily commits 200 times a second from four writers, and tells when, in order.
func (u syncSource) commitSteadily(commits int) []time.Time {
	made := make([]time.Time, commits)
	start := time.Now()
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := writer; i < commits; i += 4 {
				time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / 200)))
				check(u.source.Exec(ctx, "WITH $i AS i "+newPerson, map[string]any{"i": i}))
				made[i] = time.Now()
			}
		})
	}
	writers.Wait()
	slices.SortFunc(made, time.Time.Compare)
	return made
}

// count gives the number of matches of a pattern that has the variable n.
func (s *server) count(pattern string) int {
	result := must(read.Query(ctx, s.db, read.CypherQuery{Cypher: "MATCH " + pattern + " RETURN count(n) AS n"}))
	return int(result.Row(0).Value("n").(int64))
}

// arrivals tells when the target was first seen to have each number of nodes.
func (u syncSource) arrivals(nodes int) (seen []time.Time) {
	await("catch up", func() bool {
		for count := bench.count("(n:Person)"); len(seen) < count; {
			seen = append(seen, time.Now())
		}
		return len(seen) == nodes
	})
	return seen
}

// triggerCost is what an application pays.
func triggerCost(transactions, rows int) job {
	write := func() sample {
		return bench.timed(func() {
			for i := range transactions {
				check(bench.db.Exec(ctx, "UNWIND range($first, $last) AS i "+newPerson,
					map[string]any{"first": i * rows, "last": (i+1)*rows - 1}))
			}
		})
	}
	return job{
		name: value.Count(transactions, "transaction") + " of " + value.Count(rows, "node"), from: empty, writes: true,
		contestants: []contestant{
			{name: "no trigger", run: write},
			{name: "the trigger", run: func() sample {
				must(cdc.StartTrigger(ctx, bench.db))
				defer func() { must(cdc.Cleanup(ctx, bench.db)) }()
				return write()
			}},
		}, verify: func(c contestant) {
			if found := bench.count("(n:Person)"); found != transactions*rows {
				log.Fatalf("%s left %d nodes", c.name, found)
			}
		},
	}
}
