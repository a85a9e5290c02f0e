// Bench times whole jobs on a real server, ours beside others', and checks every result. Run it with make bench.
// The method is in docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	suiteNames = flag.String("suites", "main", "which of main, shapes, latency, growth, hosted, graphs, "+
		"large-graphs, formats, mirror, large-mirror, sql, to-sql, gremlin, sync, search and temporal to run, "+
		"with commas between")
	scale     = flag.Float64("scale", 1, "a factor on the size of every table")
	runs      = flag.Int("runs", 3, "the runs of each contestant, of which the median counts")
	onlyJobs  = flag.String("jobs", "", "run only the jobs that match this pattern")
	only      = flag.String("contestants", "", "run only the contestants that match this pattern")
	warmUp    = flag.Bool("warm-up", true, "first run the main jobs at a tenth of their size, untimed")
	chartFile = flag.String("chart", "", "draw the main suite in this SVG file")
	extra     = flag.String("flags", "", "more flags for cypherframe, to try other settings")
)

var ctx = context.Background()

// bench is the server that every job runs on.
var bench *server

var suites = map[string]func(float64) []job{
	"main": mainJobs, "shapes": shapeJobs, "latency": latencyJobs, "growth": growthJobs, "graphs": graphJobs,
	"large-graphs": largeGraphJobs, "sql": sqlJobs, "gremlin": gremlinJobs,
	"sync": syncJobs, "search": searchJobs, "temporal": temporalJobs, "hosted": hostedJobs,
	"formats": formatJobs, "to-sql": toSQLJobs, "mirror": mirrorJobs, "large-mirror": largeMirrorJobs,
}

func main() {
	log.SetFlags(log.Ltime)
	flag.Parse()
	bench = connect()
	if *warmUp {
		log.Print("warming up")
		for _, j := range choose(mainJobs(*scale/10), "", ours+"$|"+plain+"$|"+loadCSV+"|"+apoc) {
			j.measure(1)
		}
	}
	for name := range strings.SplitSeq(*suiteNames, ",") {
		if suites[name] == nil {
			log.Fatalf("there is no suite %q", name)
		}
		var results []result
		for _, j := range choose(suites[name](*scale), *onlyJobs, *only) {
			results = append(results, j.measure(*runs))
		}
		fmt.Printf("## %s\n\n%s\n", name, table(results))
		if name == "main" && *chartFile != "" {
			check(os.WriteFile(*chartFile, []byte(chart(results)), 0o644))
		}
	}
}

func choose(jobs []job, names, contestants string) (chosen []job) {
	for _, j := range jobs {
		j.contestants = slices.DeleteFunc(j.contestants, func(c contestant) bool {
			return !must(regexp.MatchString(names, j.name)) || !must(regexp.MatchString(contestants, c.name))
		})
		if len(j.contestants) > 0 {
			chosen = append(chosen, j)
		}
	}
	return chosen
}

// check ends the run: after any failure, no figure is worth having.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
