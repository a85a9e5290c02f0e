// Package limit has the limits that several packages keep to. docs/reference/limits.md lists them all.
package limit

import "fmt"

const (
	// Value is the most bytes in a property that is sent to Neo4j.
	Value = 256 << 20
	// Columns is the most that are read from a Parquet or Arrow file.
	Columns = 50_000
	// Events is the most in one transaction of a sync, which is held in memory whole.
	Events = 1_000_000
)

// Newer refuses stored data whose format is later than this program's.
func Newer(what string, found any, known int) error {
	return fmt.Errorf("%s has version %v, and this program knows version %d: use a later cypherframe", what,
		found, known)
}
