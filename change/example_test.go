package change_test

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/change"
)

func ExampleTable() {
	before := &change.Image{Labels: []string{"Port"}, Properties: map[string]any{"berths": int64(4)}}
	after := &change.Image{Labels: []string{"Port"}, Properties: map[string]any{"berths": int64(5)}}
	rows, _ := change.Table(context.Background(),
		[]*change.Event{{Op: change.Updated, ID: "17", Before: before, After: after}})
	all, _ := rows.Collect()
	fmt.Println(all.Row(0).Value("operation"), all.Row(0).Value("before.berths"), all.Row(0).Value("after.berths"))
	// Output: updated 4 5
}
