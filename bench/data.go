package main

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// data is a table that is made from a fixed seed, on first use.
type data struct {
	name string
	// types is name:type,…
	types string
	rows  int
	// start gives the function that makes each row in turn.
	start func(*rand.Rand) func(i int) []any
	sum   checksum
}

func (d *data) columns() (columns []schema.Column) {
	for pair := range strings.SplitSeq(d.types, ",") {
		name, declared, _ := strings.Cut(pair, ":")
		columns = append(columns, schema.Column{Name: name, Type: must(schema.ParseType(declared))})
	}
	return columns
}

func (d *data) names() []string {
	return value.MapList(d.columns(), func(c schema.Column) string { return c.Name })
}

func (d *data) id() string { return fmt.Sprint(d.name, "-", d.rows) }

// first gives the table's first rows.
func (d *data) first(rows int) *data {
	return &data{name: d.id() + "-first", types: d.types, rows: rows, start: d.start}
}

// outdated gives the table with another last cell in every hundredth row, so that a merge over it
// has something to show.
func (d *data) outdated(last any) *data {
	return &data{
		name: d.name + "-outdated", types: d.types, rows: d.rows,
		start: func(r *rand.Rand) func(int) []any {
			next := d.start(r)
			return func(i int) []any {
				row := next(i)
				if i%100 == 0 {
					row[len(row)-1] = last
				}
				return row
			}
		},
	}
}

func (d *data) stream() *frame.Stream {
	var fields []arrow.Field
	var builders []*column.Builder
	for _, c := range d.columns() {
		fields = append(fields, c.ArrowField())
		builders = append(builders, column.NewBuilder(c.Type))
	}
	table := arrow.NewSchema(fields, nil)
	row := d.start(rand.New(rand.NewPCG(1, 2)))
	at := 0
	return must(frame.NewStream(frame.Producer{Schema: table, Next: func() (arrow.Record, error) {
		if at == d.rows {
			return nil, io.EOF
		}
		first := at
		for size := 0; at < d.rows && size < 8<<20; at++ {
			for i, v := range row(at) {
				builders[i].Append(v)
				size += value.Size(v)
			}
		}
		return array.NewRecord(table, value.MapList(builders, (*column.Builder).Array), int64(at-first)), nil
	}}))
}

func (d *data) parquet() string {
	file := bench.file(d.id() + ".parquet")
	if !exists(file) {
		check(parquet.Write(ctx, file, d.stream(), parquet.WriteOptions{}))
	}
	return file
}

func (d *data) csv() string {
	file := bench.file(d.id() + ".csv")
	if !exists(file) {
		check(csv.Write(ctx, file, d.stream(), csv.WriteOptions{}))
	}
	return file
}

// checksum does not depend on the order of the rows, and does on the type of each value.
type checksum struct {
	rows int
	hash uint64
}

// sum covers the named columns, with or without the prefix "rel.".
func sum(rows *frame.Stream, names []string) (total checksum) {
	var encoded []byte
	check(rows.Each(func(f *frame.Frame) error {
		record := f.Records()[0]
		var getters []column.Getter
		for _, name := range names {
			at := slices.IndexFunc(f.Columns(), func(c schema.Column) bool {
				return strings.TrimPrefix(c.Name, column.RelPrefix) == name
			})
			if at < 0 {
				getters = append(getters, func(int) any { return nil }) // no row has the property
			} else {
				getters = append(getters, column.GetAt(record, at))
			}
		}
		for row := range f.Len() {
			encoded = encoded[:0]
			for _, get := range getters {
				encoded = value.Append(encoded, get(row))
			}
			hash := fnv.New64a()
			_, _ = hash.Write(encoded) // it cannot fail
			total.rows++
			total.hash += hash.Sum64()
		}
		return nil
	}))
	return total
}

// expect ends the run unless the rows are the table's.
func (d *data) expect(who contestant, rows *frame.Stream) {
	if d.sum.rows == 0 {
		d.sum = sum(d.stream(), d.names())
	}
	if got := sum(rows, d.names()); got != d.sum {
		log.Fatalf("%s gave %+v for %s, not %+v", who.name, got, d.id(), d.sum)
	}
}

// expectLines ends the run unless a file has so many.
func expectLines(who contestant, file string, want int) {
	if lines := bytes.Count(must(os.ReadFile(file)), []byte("\n")); lines != want {
		log.Fatalf("%s wrote %d lines", who.name, lines)
	}
}

// keyScheme says how the number of a node becomes its key.
type keyScheme struct {
	name string
	// types is name:type,…
	types string
	of    func(n int) []any
}

var integerKey = keyScheme{"", "id:integer", func(n int) []any { return []any{int64(n)} }}

func peopleTable(k keyScheme, n int) *data {
	return &data{
		name: "people" + k.name, rows: n,
		types: k.types + ",name:string,city:string,age:integer,score:float,active:boolean,born:date",
		start: func(r *rand.Rand) func(int) []any {
			shuffled := r.Perm(n)
			return func(i int) []any {
				return append(k.of(shuffled[i]), fmt.Sprint("person-", shuffled[i]), fmt.Sprint("city-", r.IntN(1000)),
					r.Int64N(100), r.Float64(), r.IntN(2) == 0, schema.Date(r.IntN(20000)))
			}
		},
	}
}

// linkTable joins different pairs of n nodes. Sources are uniform, and targets are n·u³, which makes hubs.
func linkTable(k keyScheme, n, rows int) *data {
	return linkTableBy(k, "links", rows, func(r *rand.Rand, _ int) [2]int {
		u := r.Float64()
		return [2]int{r.IntN(n), int(float64(n) * u * u * u)}
	})
}

func linkTableBy(k keyScheme, name string, rows int, draw func(r *rand.Rand, i int) [2]int) *data {
	prefixed := func(prefix string) string { return prefix + strings.ReplaceAll(k.types, ",", ","+prefix) }
	return &data{
		name: name + k.name, rows: rows,
		types: prefixed("source.") + "," + prefixed("target.") + ",since:integer,weight:float",
		start: func(r *rand.Rand) func(int) []any {
			taken := map[[2]int]bool{}
			return func(i int) []any {
				pair := draw(r, i)
				for taken[pair] {
					pair = draw(r, i)
				}
				taken[pair] = true
				return slices.Concat(k.of(pair[0]), k.of(pair[1]), []any{1990 + r.Int64N(35), r.Float64()})
			}
		},
	}
}
