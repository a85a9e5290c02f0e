package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// job is one task, with those who try it.
type job struct {
	name string
	// target is how many times faster than the plain loop we mean to be, or 0.
	target float64
	// from is nil for a job that has nothing to do with Neo4j.
	from   *state
	writes bool
	// grown is set on a job that is the one before it at a larger size.
	grown       bool
	contestants []contestant
	// prepare, if set, makes the input.
	prepare func()
	// verify ends the run unless the contestant has left the right rows.
	verify func(contestant)
}

type contestant struct {
	name string
	run  func() sample
	// output is the file that a read leaves.
	output string
}

// sample is one run. The client's figures are those of its process.
type sample struct {
	seconds, clientCPU, serverCPU, megabytes float64
	// failure says why the job was not done, and note what is odd about one that was.
	note, failure string
}

func (s sample) String() string {
	return fmt.Sprintf("%.2f s; CPU %.1f s client, %.1f s server; %.0f MB %s", s.seconds, s.clientCPU, s.serverCPU,
		s.megabytes, s.failure)
}

type result struct {
	job
	// medians holds the run of median time of each contestant, with the highest memory of all its runs.
	medians []sample
}

// runOnce has the slow contestants that no target refers to.
var runOnce = []string{plainTwo, python, loadCSV, importer}

// measure lets the contestants take turns.
func (j job) measure(runs int) result {
	if j.prepare != nil {
		j.prepare()
	}
	samples := make([][]sample, len(j.contestants))
	for run := range runs {
		for i, c := range j.contestants {
			if run > 0 && slices.Contains(runOnce, c.name) {
				continue
			}
			if j.from != nil {
				bench.restore(j.from)
			}
			if j.writes {
				bench.holds = nil
			}
			bench.awaitIdle()
			got := c.run()
			log.Printf("%s, %s: %s", j.name, c.name, got)
			if got.failure == "" && c.name != drop {
				j.verify(c)
			}
			samples[i] = append(samples[i], got)
		}
	}
	r := result{job: j}
	for _, all := range samples {
		slices.SortFunc(all, func(a, b sample) int {
			return cmp.Or(cmp.Compare(a.failure, b.failure), cmp.Compare(a.seconds, b.seconds))
		})
		median := all[len(all)/2]
		median.megabytes = slices.MaxFunc(all, func(a, b sample) int {
			return cmp.Compare(a.megabytes, b.megabytes)
		}).megabytes
		if last := all[len(all)-1]; last.failure != median.failure {
			median.note += " (another run " + last.failure + ")"
		}
		r.medians = append(r.medians, median)
	}
	return r
}

func (s *server) timed(work func()) sample {
	cpu := s.cpu()
	start := time.Now()
	work()
	return sample{seconds: time.Since(start).Seconds(), serverCPU: s.cpu() - cpu}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// command times ours on the bench server.
func (s *server) command(args ...string) sample { return s.process(s.url, "bin/cypherframe", args...) }

// process times a program from its start to its exit.
func (s *server) process(url, program string, args ...string) sample {
	command := exec.Command(program, args...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "NEO4J_URI=" + url, "NEO4J_DATABASE=" + database}
	command.Env = append(command.Env, "CYPHERFRAME_HASH_KEY=a key for the benchmark")
	return s.watch(command)
}

func (s *server) watch(command *exec.Cmd) sample {
	var output strings.Builder
	command.Stderr = &output
	if command.Stdout == nil {
		command.Stdout = &output
	}
	peak := 0
	got := s.timed(func() {
		check(command.Start())
		exited := make(chan error)
		go func() { exited <- command.Wait() }()
		for {
			select {
			case err := <-exited:
				if err != nil {
					log.Fatalf("%s: %v\n%s", command, err, &output)
				}
				return
			case <-time.After(20 * time.Millisecond):
				// The peak that wait4 gives would include ours, from before the exec.
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
				if m := peakMemory.FindSubmatch(status); m != nil {
					peak = must(strconv.Atoi(string(m[1])))
				}
			}
		}
	})
	got.clientCPU = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
	got.megabytes = float64(peak) * 1024 / 1e6
	return got
}
