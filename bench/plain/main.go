// Plain is the baseline of the benchmarks: the loop that a competent user of the driver writes, with our Parquet code.
//
//	plain write WORKERS FILE CYPHER [SETUP]   sends 5,000 maps a transaction, as $rows
//	plain calls WORKERS FILE CYPHER [SETUP]   the same with 10
//	plain read WORKERS FILE CYPHER TYPES      saves a record a row; TYPES is name:type,…
//
// Each worker has one connection with the driver's default settings. A reader's worker is $part of $parts.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/config"
	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

const batchRows = 5000

type loop struct {
	driver       neo4j.DriverWithContext
	workers      int
	file, cypher string
}

func main() {
	if len(os.Args) < 5 {
		log.Fatal("usage: plain read|write|calls WORKERS FILE CYPHER [TYPES|SETUP]")
	}
	l := loop{file: os.Args[3], cypher: os.Args[4]}
	last := strings.Join(os.Args[5:], "")
	var err error
	l.workers, err = strconv.Atoi(os.Args[2])
	if err == nil {
		l.driver, err = neo4j.NewDriverWithContext(os.Getenv("NEO4J_URI"), neo4j.NoAuth(), func(c *config.Config) {
			c.MaxTransactionRetryTime = 10 * time.Minute // two workers can deadlock for longer than the default allows
		})
	}
	switch {
	case err != nil:
	case os.Args[1] == "read":
		err = l.read(context.Background(), last)
	case os.Args[1] == "calls":
		err = l.write(context.Background(), last, 10)
	default:
		err = l.write(context.Background(), last, batchRows)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (l loop) write(ctx context.Context, setup string, size int) error {
	run := func(cypher string, rows []any) error {
		_, err := neo4j.ExecuteQuery(ctx, l.driver, cypher, map[string]any{"rows": rows}, neo4j.EagerResultTransformer,
			neo4j.ExecuteQueryWithDatabase(os.Getenv("NEO4J_DATABASE")))
		return err
	}
	if setup != "" {
		if err := run(setup, nil); err != nil {
			return err
		}
	}
	stream, err := parquet.Open(ctx, l.file, parquet.ReadOptions{})
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(l.workers)
	var batch []any
	send := func() {
		rows := batch
		batch = nil
		group.Go(func() error { return run(l.cypher, rows) })
	}
	err = stream.Each(func(f *frame.Frame) error {
		record := f.Records()[0]
		fields := record.Schema().Fields()
		getters := make([]column.Getter, len(fields))
		for i, field := range fields {
			getters[i] = column.Get(field, record.Column(i))
		}
		for row := range f.Len() {
			properties := map[string]any{}
			for i, get := range getters {
				if v := get(row); v != nil {
					properties[fields[i].Name] = neo.ToDriver(v)
				}
			}
			batch = append(batch, properties)
			if len(batch) == size {
				send()
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(batch) > 0 {
		send()
	}
	return group.Wait()
}

func (l loop) read(ctx context.Context, types string) error {
	var columns []schema.Column
	var fields []arrow.Field
	for pair := range strings.SplitSeq(types, ",") {
		name, declared, _ := strings.Cut(pair, ":")
		t, err := schema.ParseType(declared)
		if err != nil {
			return fmt.Errorf("column %s: %w", name, err)
		}
		columns = append(columns, schema.Column{Name: name, Type: t})
		fields = append(fields, columns[len(columns)-1].ArrowField())
	}
	table := arrow.NewSchema(fields, nil)
	records := make(chan arrow.Record, l.workers)
	var group errgroup.Group
	for part := range l.workers {
		group.Go(func() error { return l.readPart(ctx, part, columns, table, records) })
	}
	go func() {
		_ = group.Wait() // Next asks again
		close(records)
	}()
	stream, err := frame.NewStream(frame.Producer{Schema: table, Next: func() (arrow.Record, error) {
		if record, ok := <-records; ok {
			return record, nil
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}})
	if err != nil {
		return err
	}
	return parquet.Write(ctx, l.file, stream, parquet.WriteOptions{})
}

func (l loop) readPart(
	ctx context.Context, part int, columns []schema.Column, table *arrow.Schema, out chan<- arrow.Record,
) error {
	session := l.driver.NewSession(ctx, neo4j.SessionConfig{
		AccessMode: neo4j.AccessModeRead, DatabaseName: os.Getenv("NEO4J_DATABASE"),
	})
	defer func() { _ = session.Close(ctx) }()
	result, err := session.Run(ctx, l.cypher, map[string]any{"part": part, "parts": l.workers})
	if err != nil {
		return err
	}
	builders := make([]*column.Builder, len(columns))
	for i, c := range columns {
		builders[i] = column.NewBuilder(c.Type)
	}
	rows := 0
	flush := func() {
		arrays := make([]arrow.Array, len(builders))
		for i, b := range builders {
			arrays[i] = b.Array()
		}
		out <- array.NewRecord(table, arrays, int64(rows))
		rows = 0
	}
	for result.Next(ctx) {
		values := result.Record().Values
		node, isNode := values[0].(neo4j.Node)
		for i, c := range columns {
			var v any
			switch {
			case !isNode:
				v = values[i]
			case c.Name == column.ElementID:
				v = node.ElementId
			case c.Name == column.Labels:
				v = column.Values(func(i int) any { return node.Labels[i] }, len(node.Labels))
			default:
				v = node.Props[c.Name]
			}
			if day, ok := v.(neo4j.Date); ok {
				v = schema.DateOf(day.Time())
			}
			builders[i].Append(v)
		}
		rows++
		if rows == batchRows {
			flush()
		}
	}
	flush()
	return result.Err()
}
