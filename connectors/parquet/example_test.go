package parquet_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ExampleWrite() {
	ctx := context.Background()
	folder := must(os.MkdirTemp("", "ports"))
	defer func() { _ = os.RemoveAll(folder) }()
	name := filepath.Join(folder, "ports.parquet")

	ports := must(frame.FromRows([]string{"code", "berths"}, [][]any{{"OSL", 4}, {"KEL", 9}}))
	if err := parquet.Write(ctx, name, ports.Stream(), parquet.WriteOptions{}); err != nil {
		panic(err)
	}

	back := must(must(parquet.Open(ctx, name, parquet.ReadOptions{})).Collect())
	fmt.Println(back.Columns(), back.Row(1).Map())
	// Output: [{code string} {berths integer}] map[berths:9 code:KEL]
}

// A folder of parts is one table.
func ExampleOpen() {
	ctx := context.Background()
	folder := must(os.MkdirTemp("", "ports"))
	defer func() { _ = os.RemoveAll(folder) }()
	for i, code := range []string{"OSL", "KEL"} {
		part := must(frame.FromRows([]string{"id", "code"}, [][]any{{i, code}}))
		if err := parquet.Write(ctx, filepath.Join(folder, fmt.Sprintf("part-%d.parquet", i)), part.Stream(),
			parquet.WriteOptions{}); err != nil {
			panic(err)
		}
	}

	rows := must(parquet.Open(ctx, folder, parquet.ReadOptions{Columns: []string{"code"}}))
	fmt.Println(rows.Rows(), "rows")
	err := rows.Each(func(f *frame.Frame) error {
		fmt.Println(f.Row(0).Map())
		return nil
	})
	if err != nil {
		panic(err)
	}
	// Output:
	// 2 rows
	// map[code:OSL]
	// map[code:KEL]
}
