// Frames times operations on a frame beside the same in pandas and Polars, and checks that the results agree.
// With -memory, it measures the peak memory of pipelines instead. Run it with make bench-frames.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/lists"
)

type order struct {
	ID       int64    `frame:"id"`
	Customer int64    `frame:"customer"`
	City     string   `frame:"city"`
	Price    *float64 `frame:"price"`
	Count    int64    `frame:"count"`
}

type customer struct {
	Customer int64  `frame:"customer"`
	Name     string `frame:"name"`
}

func main() {
	rows := flag.Int("rows", 1_000_000, "the rows of the table")
	runs := flag.Int("runs", 7, "the runs of each, of which the median counts")
	memory := flag.Bool("memory", false, "run pipelines over a file of that many rows, and give their peak memory")
	only := flag.String("only", "", "run only the operations whose names match this regular expression")
	job := flag.String("job", "", "run this pipeline file, as -memory has its own child do")
	flag.Parse()
	if *job != "" {
		runJob(*job)
		return
	}
	folder := must(os.MkdirTemp("", "frames"))
	defer func() { check(os.RemoveAll(folder)) }()
	if *memory {
		measureMemory(folder, *rows, *only)
		return
	}
	orders, customers := tables(folder, *rows)

	python := strings.TrimSpace(string(must(exec.Command("scripts/services.sh", "path", "python").Output())))
	peer := exec.Command(python, "bench/frames/peer.py", folder)
	peer.Stderr = os.Stderr
	requests := must(peer.StdinPipe())
	answers := must(peer.StdoutPipe())
	check(peer.Start())

	fmt.Println("| Operation | cypherframe, ms | pandas, ms | Polars, ms | Time against pandas | Time against Polars |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for _, op := range operations(orders, customers) {
		if !regexp.MustCompile(*only).MatchString(op.name) {
			continue
		}
		ours := make([]float64, *runs)
		theirs := map[string][]float64{"pandas": make([]float64, *runs), "polars": make([]float64, *runs)}
		for i := range *runs {
			runtime.GC()
			start := time.Now()
			result := must(op.run().Frame())
			ours[i] = time.Since(start).Seconds()
			sum := op.checksum(result)
			runtime.GC() // so that no collector runs beside the others

			for _, library := range lists.SortedKeys(theirs) {
				var want uint64
				must(fmt.Fprintln(requests, library, op.checked, op.anyOrder, op.name))
				must(fmt.Fscanln(answers, &theirs[library][i], &want))
				if sum != want {
					log.Panicf("%s: the result differs from that of %s", op.name, library)
				}
			}
		}
		own, pandas, polars := median(ours), median(theirs["pandas"]), median(theirs["polars"])
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.2f× | %.2f× |\n", op.name, 1e3*own, 1e3*pandas, 1e3*polars,
			own/pandas, own/polars)
	}
	check(requests.Close())
	check(peer.Wait())
}

// tables gives both sides the same Parquet files, and reads ours as a user would.
func tables(folder string, rows int) (orders, customers *frame.Frame) {
	const spread = 1_000_003 // keys that are not dense
	r := rand.New(rand.NewPCG(1, 1))
	all := make([]order, rows)
	people := make([]customer, rows/10)
	for i := range all {
		all[i] = order{
			ID:       int64(i),
			Customer: spread * r.Int64N(int64(rows/9)),
			City:     fmt.Sprint("city number ", r.IntN(1000)),
			Count:    r.Int64N(10),
		}
		if r.IntN(20) > 0 {
			all[i].Price = new(100 * r.Float64())
		}
	}
	for i, n := range r.Perm(len(people)) {
		people[i] = customer{spread * int64(n), fmt.Sprint("customer ", n)}
	}
	through := func(name string, rows any) *frame.Frame {
		ctx := context.Background()
		name = filepath.Join(folder, name)
		check(parquet.Write(ctx, name, must(frame.FromStructs(rows)).Stream(), parquet.WriteOptions{}))
		return must(must(parquet.Open(ctx, name, parquet.ReadOptions{})).Collect())
	}
	return through("orders.parquet", all), through("customers.parquet", people)
}

func median(seconds []float64) float64 { return lists.Sorted(seconds)[len(seconds)/2] }

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
