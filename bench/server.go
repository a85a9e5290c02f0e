package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
)

const database = "cypherframetest"

// server is the bench server of scripts/services.sh. Its store is swapped whole, so no other server can be harmed.
type server struct {
	url, home, python string
	db                *bolt.DB
	// holds is the state that the store is known to be in, or nil.
	holds *state
}

// state is a database to start from. It is built once, and kept as a copy of the store.
type state struct {
	name  string
	from  *state
	build func()
}

var empty = &state{name: "empty"}

func services(args ...string) string {
	return strings.TrimSpace(string(must(exec.Command("scripts/services.sh", args...).Output())))
}

func connect() *server {
	s := &server{url: services("url", "bench"), home: services("path", "bench"), python: services("path", "python")}
	s.db = must(bolt.Open(ctx, bolt.Config{URL: s.url, Database: database}))
	return s
}

// file gives a path in the folder that the server may read and write.
func (s *server) file(name string) string { return filepath.Join(s.home, "import", name) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func await(what string, done func() bool) {
	for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			log.Fatalf("the server did not %s", what)
		}
	}
}

// whileStopped shuts the database down while work runs.
func (s *server) whileStopped(work func()) {
	s.holds = nil
	check(s.db.Close())
	check(os.WriteFile(filepath.Join(s.home, "pause"), nil, 0o644))
	await("pause", func() bool { return exists(filepath.Join(s.home, "paused")) })
	work()
	syscall.Sync() // or the next contestant would pay for these writes
	check(os.Remove(filepath.Join(s.home, "pause")))
	await("resume", func() bool {
		var err error
		s.db, err = bolt.Open(ctx, bolt.Config{URL: s.url, Database: database})
		return err == nil
	})
}

// copyStore replaces one store with another. A missing one gives an empty database.
func copyStore(to, from string) {
	for _, part := range []string{"databases/" + database, "transactions/" + database} {
		check(os.RemoveAll(filepath.Join(to, part)))
		if exists(from) {
			check(os.CopyFS(filepath.Join(to, part), os.DirFS(filepath.Join(from, part))))
		}
	}
}

// restore puts the database in a state, with its nodes and relationships in the page cache.
func (s *server) restore(st *state) {
	if s.holds != nil && s.holds.name == st.name {
		return
	}
	live := filepath.Join(s.home, "data")
	kept := filepath.Join(s.home, "states", st.name)
	if st == empty || exists(kept) {
		s.whileStopped(func() { copyStore(live, kept) })
	} else {
		s.restore(st.from)
		log.Printf("building %s", st.name)
		st.build()
		s.whileStopped(func() {
			copyStore(kept+".part", live)
			check(os.Rename(kept+".part", kept))
		})
	}
	check(s.db.Exec(ctx, "MATCH (n) RETURN sum(size(keys(n)))", nil))
	check(s.db.Exec(ctx, "MATCH ()-[r]->() RETURN sum(size(keys(r)))", nil))
	s.holds = st
}

// awaitIdle waits, for some seconds at most, until the server's compiler and collector are idle.
func (s *server) awaitIdle() {
	for range 25 {
		before := s.cpu()
		time.Sleep(200 * time.Millisecond)
		if busy := s.cpu()-before > 0.03; !busy {
			return
		}
	}
}

// cpu gives the seconds that the server has used, or NaN where there is no /proc.
func (s *server) cpu() float64 {
	pid := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.home, "pid")))))
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%s/stat", pid))
	if err != nil {
		return math.NaN()
	}
	fields := strings.Fields(string(stat))
	return float64(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14]))) / 100
}
