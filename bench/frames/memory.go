package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/pipeline"
)

// measureMemory runs each pipeline in a process of its own, and checks the rows that it has written.
func measureMemory(folder string, rows int, only string) {
	writeOrders(filepath.Join(folder, "orders.parquet"), rows)
	customers := min(rows, customersOf(rows))
	fmt.Println("| Step | Rows out | Peak memory, MB | Seconds | Processor seconds |\n|---|--:|--:|--:|--:|")
	for _, job := range []struct {
		name, step string
		rows       int
	}{
		{"sort", "sort: [city, price desc]", rows},
		{"distinct", "distinct: customer", customers},
		{"group into many", "group: {by: customer, count: orders, mean: {usual: price}}", customers},
		{"group into one, with a median", "group: {median: {usual: price}}", 1},
		{"join of two such tables", "join: {table: prices, on: id}", rows},
	} {
		if !regexp.MustCompile(only).MatchString(job.name) {
			continue
		}
		name := filepath.Join(folder, "job.yaml")
		check(os.WriteFile(name, fmt.Appendf(nil, `{version: 1, tables: {
  prices: {file: orders.parquet, columns: [id, price]},
  out: {file: orders.parquet, output: out.parquet, steps: [{%s}]}}}`, job.step), 0o600))
		child := exec.Command(must(os.Executable()), "-job", name)
		child.Stderr = os.Stderr
		start := time.Now()
		peak := must(strconv.Atoi(strings.TrimSpace(string(must(child.Output())))))
		seconds := time.Since(start).Seconds()
		out := must(parquet.Open(context.Background(), filepath.Join(folder, "out.parquet"), parquet.ReadOptions{}))
		if out.Rows() != int64(job.rows) {
			check(fmt.Errorf("%s: there are %d rows, and should be %d", job.name, out.Rows(), job.rows))
		}
		check(out.Close())
		fmt.Printf("| %s | %d | %.0f | %.0f | %.0f |\n", job.name, job.rows, float64(peak)*1024/1e6, seconds,
			(child.ProcessState.UserTime() + child.ProcessState.SystemTime()).Seconds())
	}
}

// runJob has the command's soft limit on memory. It prints its peak in KiB, which only Linux tells.
func runJob(name string) {
	debug.SetMemoryLimit(450 << 20)
	p := must(pipeline.Parse(name, must(os.ReadFile(name)), os.LookupEnv))
	must(p.Run(context.Background(), pipeline.Options{Files: file.Files{}, WorkDir: filepath.Dir(name)}))
	status := must(os.ReadFile("/proc/self/status"))
	fmt.Println(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))
}

func customersOf(rows int) int { return rows/2 + 1 }

// writeOrders makes the table batch by batch. Each customer has about two rows, which lie far apart.
func writeOrders(name string, rows int) {
	columns := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "customer", Type: arrow.PrimitiveTypes.Int64},
		{Name: "city", Type: arrow.BinaryTypes.String}, {Name: "price", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	cities := make([]string, 1000)
	for i := range cities {
		cities[i] = fmt.Sprint("city number ", i)
	}
	r := rand.New(rand.NewPCG(1, 1))
	b := array.NewRecordBuilder(memory.DefaultAllocator, columns)
	id := 0
	all := must(frame.NewStream(frame.Producer{Schema: columns, Next: func() (arrow.Record, error) {
		if id == rows {
			return nil, io.EOF
		}
		for end := min(id+1<<16, rows); id < end; id++ {
			b.Field(0).(*array.Int64Builder).Append(int64(id))
			b.Field(1).(*array.Int64Builder).Append(1_000_003 * int64(id%customersOf(rows)))
			b.Field(2).(*array.StringBuilder).Append(cities[r.IntN(len(cities))])
			b.Field(3).(*array.Float64Builder).Append(100 * r.Float64())
		}
		return b.NewRecord(), nil
	}}))
	check(parquet.Write(context.Background(), name, all, parquet.WriteOptions{}))
}
