package limit

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"sync"
)

// This file keeps large allocations within a cap on the process, since Go cannot recover from running out of memory.

// RowCopies is how many of a large row its user may well make.
const RowCopies = 4

// Room gives the bytes that a reader and the user of its rows may take together. Only Linux tells of a cap.
var Room = sync.OnceValue(func() int64 {
	room := int64(math.MaxInt64)
	// Go reserves over a gigabyte of addresses, which it never uses.
	reserved := (number("/proc/self/status", `VmSize:\s*(\d+)`) - number("/proc/self/status", `VmData:\s*(\d+)`)) << 10
	for _, limit := range []int64{
		number("/sys/fs/cgroup/memory.max", `(\d+)`),
		number("/sys/fs/cgroup/memory/memory.limit_in_bytes", `(\d+)`),
		number("/proc/self/limits", `Max data size\s+(\d+)`),
		number("/proc/self/limits", `Max address space\s+(\d+)`) - reserved,
	} {
		if limit > 0 {
			room = min(room, limit/3*2)
		}
	}
	return room
})

// Sendable gives the most bytes in a row for Neo4j that such a cap allows.
// On its way to the server a row is copied several times, and several are on their way at once.
func Sendable() int64 { return max(Room()/16, 24<<20) }

// NotSendable refuses a value or a row that goes past that.
func NotSendable(what string) error {
	return fmt.Errorf("the %s takes more than %d MiB, which is too much under the cap on this process's memory: "+
		"raise the cap, or keep large values in files", what, Sendable()>>20)
}

// number gives 0 if the file, or the number in it, is missing.
func number(file, pattern string) int64 {
	text, _ := os.ReadFile(file)
	found := regexp.MustCompile(pattern).FindSubmatch(text)
	if found == nil {
		return 0
	}
	n, _ := strconv.ParseInt(string(found[1]), 10, 64)
	return n
}

// NoRoom refuses what would go past Room.
func NoRoom() error {
	return fmt.Errorf("it needs more than the %d MiB that the cap on this process's memory leaves for a file: "+
		"raise the cap, or write the file again with smaller pages, batches and cells", Room()>>20)
}

// Sweep comes before an allocation of that size. It lets a huge one reuse the memory of the last, which the
// collector would free only afterwards.
func Sweep(size int64) {
	if size >= 64<<20 {
		runtime.GC()
	}
}
