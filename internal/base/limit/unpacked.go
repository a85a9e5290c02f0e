package limit

import (
	"errors"
	"math"
	"runtime/debug"
)

// This file bounds what a Parquet or Arrow file may unpack to. A large file may take more, since that is no surprise.

const (
	// Item is what an entry of a list counts as beside its own bytes, since it is boxed where it is used.
	Item = 12
	// LargeValue is the size from which the repeats of one stored value count.
	LargeValue = 1 << 20
	// BestRatio is about the most that zstd can compress.
	BestRatio = 1 << 15
	// RaiseUnpacked is the way out of these limits.
	RaiseUnpacked = "or, on a machine with the memory, set GOMEMLIMIT to four times what it needs"
)

// Unpacked gives the most bytes of a file of that size to hold at once. It has room for a Value and more.
func Unpacked(fileSize int64) int64 {
	base := int64(Value + Value/4)
	if allowed := debug.SetMemoryLimit(-1); allowed != math.MaxInt64 {
		base = max(base, min(allowed/4, 1<<40))
	}
	return base + min(32*fileSize, 4<<30+2*fileSize)
}

// Repeated gives the most bytes that such a file may make, in all, by repeating large values.
func Repeated(fileSize int64) int64 { return 4*Unpacked(0) + 2048*fileSize }

// ErrRepeated refuses a file that goes past that.
var ErrRepeated = errors.New("its rows repeat values of more than 1 MiB, to thousands of times the file's size: " +
	"keep each such value once, in a table of its own")
