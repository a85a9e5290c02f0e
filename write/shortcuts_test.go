package write_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

// Dense keys are found by a walk of the index, and thin or mixed ones by seeks.
func TestEveryKindOfKeyIsFoundAgain(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for name, id := range map[string]func(i int) any{
			"integers": func(i int) any { return i - 500 },
			"prefixes": func(i int) any { return fmt.Sprint(i) },
			"scripts":  func(i int) any { return []string{"a", "m\uFFFD", "m😀", "z"}[i%4] + fmt.Sprint(i) },
			"emoji":    func(i int) any { return []string{"\uFFFD", "😀"}[i%2] + fmt.Sprint(i) },
			"mixed":    func(i int) any { return []any{i, fmt.Sprint(i), float64(i) + 0.5}[i%3] },
		} {
			t.Log(name)
			g.Clear(t)
			nodes(t, g, generate("id", 1100, func(i int) row { return row{id(i)} }), people(g, ""), plain).
				gives(counts{Written: 1100})
			for _, step := range []int{1, 10} {
				rows := generate("id", 1100/step, func(i int) row { return row{id(i * step)} })
				nodes(t, g, rows, people(g, schema.Update), write.Options{BatchSize: 200}).
					gives(counts{Written: int64(1100 / step)})
			}
		}
	})
}

// Full columns travel as lists and others as maps. Either way, the result is that of the rows in order.
func TestMergeFollowsAModel(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	rapid.Check(t, func(r *rapid.T) {
		g.Raw(r, "MATCH (n:P@) DELETE n")
		m := people(g, "")
		model := map[string]map[string]any{}
		m.CreateOnly = []string{"c"}
		for range 2 {
			m.Nulls = rapid.SampledFrom([]schema.Nulls{schema.KeepOnNull, schema.RemoveOnNull}).Draw(r, "nulls")
			cell := rapid.SampledFrom(row{1, 2, 3, nil, nil, nil}[:rapid.IntRange(3, 6).Draw(r, "cells")])
			rows := generate("id a b c", rapid.IntRange(1, 6).Draw(r, "rows"), func(int) row {
				id := rapid.SampledFrom([]string{"x", "y", "z"}).Draw(r, "id")
				cells := row{id, cell.Draw(r, "a"), cell.Draw(r, "b"), cell.Draw(r, "c")}
				if model[id] == nil {
					model[id] = map[string]any{"id": id, "c": cells[3]}
				}
				for i, name := range []string{"a", "b"} {
					if cells[1+i] != nil || m.Nulls == schema.RemoveOnNull {
						model[id][name] = cells[1+i]
					}
				}
				return cells
			})
			_, err := write.Nodes(t.Context(), g.DB, rows, m, rapid.SampledFrom(bothWays).Draw(r, "way"))
			OK(r, err)
		}
		stored := map[string]any{}
		for _, node := range g.Raw(r, "MATCH (n:P@) RETURN n.id, properties(n)") {
			stored[node[0].(string)] = node[1]
		}
		Same(r, stored, model)
	})
}

// A node with far more stored relationships than rows is left to the search for each row.
func TestFewRowsForATargetWithManyRelationships(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	addPeople(t, g, 2000)
	spokes := func(from, n int) outcome {
		return relationships(t, g, generate("a b", n, func(i int) row { return row{from + i, 0} }), knows(g, ""),
			write.Options{BatchSize: 100})
	}
	spokes(0, 1900).gives(counts{Written: 1900})
	Equal(t, spokes(1800, 150).gives(counts{Written: 150}).RelationshipsCreated, 50)
}
