package jsonl_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func Example() {
	ctx := context.Background()
	folder := Must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(folder) }()
	name := filepath.Join(folder, "days.jsonl")

	days := Must(frame.FromColumns([]string{"day"}, []schema.Date{19_782}))
	if err := jsonl.Write(ctx, name, days.Stream(), jsonl.WriteOptions{Exact: true}); err != nil {
		panic(err)
	}
	back := Must(Must(jsonl.Open(ctx, name, jsonl.ReadOptions{})).Collect())
	fmt.Println(back.Columns(), back.Row(0).Value("day"))
	// Output: [{day date}] 2024-02-29
}
