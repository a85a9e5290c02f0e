//go:build unix

package parquet_test

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/testenv"
)

// measure reports CPU time, which other work on the machine disturbs less than the clock.
func measure(b *testing.B, run func()) {
	b.Helper()
	cpu := func() time.Duration {
		var usage syscall.Rusage
		testenv.OK(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start := cpu()
	for b.Loop() {
		run()
	}
	b.ReportMetric((cpu()-start).Seconds()/float64(b.N), "cpu-s/op")
}

func BenchmarkTable(b *testing.B) {
	for _, c := range []struct {
		shape
		rows int
	}{{plainShape, 900_000}, {sparseShape, 900_000}, {vectorShape, 20_000}, {largeShape, 100}} {
		b.Run(c.name, func(b *testing.B) {
			record, name := c.record(b), filepath.Join(b.TempDir(), "table.parquet")
			write := func() {
				testenv.OK(b, parquet.Write(b.Context(), name, repeat(b, record, times(c.rows/c.shape.rows)), parquet.WriteOptions{}))
			}
			write()
			b.Run("write", func(b *testing.B) { measure(b, write) })
			b.Run("read", func(b *testing.B) {
				measure(b, func() {
					rows, err := parquet.Open(b.Context(), name, parquet.ReadOptions{})
					testenv.OK(b, err)
					testenv.OK(b, rows.Each(func(*frame.Frame) error { return nil }))
				})
			})
		})
	}
}
