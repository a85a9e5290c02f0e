package gremlin

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
)

// This file makes lists of the properties that have several values.

// markLists tells the pipeline which columns must be lists in the table's other pieces too.
func markLists(rows *frame.Stream, names map[string]bool) (*frame.Stream, error) {
	if len(names) == 0 {
		return rows, nil
	}
	fields := rows.ArrowSchema().Fields()
	for i, field := range fields {
		if names[field.Name] {
			fields[i] = column.Marked(field, column.SeveralKey, "true")
		}
	}
	marked := streaming.Producer(rows)
	marked.Schema = arrow.NewSchema(fields, nil) // the stream gives it to each record
	return frame.NewStream(marked)
}

func isOneList(values []any) bool {
	return len(values) == 1 && value.KindOf(values[0]) == schema.KindList
}

// widenToFloats makes floats of the integers in a list that has both, which Neo4j cannot store,
// unless that would change one.
func widenToFloats(v any) any {
	list, _ := v.([]any)
	isFloat := func(item any) bool {
		_, ok := item.(float64)
		return ok
	}
	if !slices.ContainsFunc(list, isFloat) {
		return v
	}
	floats := slices.Clone(list)
	for i, item := range list {
		if n, ok := item.(int64); ok && max(n, -n) <= 1<<53 && n != -1<<63 {
			floats[i] = float64(n)
		} else if !isFloat(item) {
			return v
		}
	}
	return floats
}
