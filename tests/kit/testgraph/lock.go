package testgraph

import (
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// serverLock keeps the packages' test processes out of each other's way. Tests with a graph of their own share it, and
// a test of a whole database has it alone. One lock covers all servers, because tests ask for them in any order, and a
// lock for each could deadlock.
type serverLock struct {
	mu                sync.Mutex
	file              *flock.Flock
	shared, exclusive int // this process's holders
}

var servers = sync.OnceValue(func() *serverLock {
	return &serverLock{file: flock.New(service("path", Neo4j5) + ".lock")}
})

// Share keeps tests that call Alone or Whole waiting until this one ends.
func Share(t testing.TB) { t.Cleanup(servers().acquire(false)) }

// Alone waits until no other package's test shares the servers, and keeps it so until this one ends.
func Alone(t testing.TB) { t.Cleanup(servers().acquire(true)) }

// acquire waits for the lock, and returns the function that gives it back.
func (l *serverLock) acquire(exclusive bool) (release func()) {
	holders := &l.shared
	if exclusive {
		holders = &l.exclusive
	}
	l.count(holders, 1)
	return func() { l.count(holders, -1) }
}

// count changes a number of holders, and leaves the file locked as those that remain need it.
// Where the file cannot be made, no server has been started, and the test skips or fails for that.
func (l *serverLock) count(holders *int, change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*holders += change
	switch {
	case l.exclusive > 0:
		_ = l.file.Lock()
	case l.shared == 0:
		_ = l.file.Unlock()
	case !l.file.Locked():
		_ = l.file.RLock()
	}
}
