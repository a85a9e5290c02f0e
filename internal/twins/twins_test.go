package twins_test

import (
	"math/rand/v2"
	"testing"

	"github.com/cypherframe/cypherframe/internal/twins"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// shape is a graph of equal nodes. A link to a negative number leads to a node that both graphs know.
type shape struct {
	nodes int
	links [][2]int
}

// pair shuffles the stored graph, and gives the nodes and the links that a merge would add.
func pair(own, stored shape, seed uint64) (nodes, links int, doubtful bool) {
	all := make([]twins.Node, own.nodes+stored.nodes)
	order := rand.New(rand.NewPCG(seed, 0)).Perm(stored.nodes)
	link := func(a, b int) {
		all[a].Edges = append(all[a].Edges, twins.Edge{Kind: 1, Label: 3, To: int64(b), Twin: b >= 0})
		if b >= 0 {
			all[b].Edges = append(all[b].Edges, twins.Edge{Kind: 2, Label: 4, To: int64(a), Twin: true})
		}
	}
	for _, v := range order {
		all[own.nodes+v].Stored = true
	}
	there := map[[2]int]int{}
	for _, l := range stored.links {
		for i, v := range l {
			if v >= 0 {
				l[i] = own.nodes + order[v]
			}
		}
		link(l[0], l[1])
		there[l]++
	}
	for _, l := range own.links {
		link(l[0], l[1])
	}
	partners, doubt := twins.Pair(all)
	for v := range own.nodes {
		if partners[v] == twins.Alone {
			partners[v] = len(all) + v
			nodes++
		}
	}
	for _, l := range own.links {
		for i, v := range l {
			if v >= 0 {
				l[i] = partners[v]
			}
		}
		there[l]--
		if there[l] < 0 {
			links++
		}
	}
	return nodes, links, doubt != twins.Alone
}

func build(nodes int, links func(v int) []int) shape {
	s := shape{nodes: nodes}
	for v := range nodes {
		for _, to := range links(v) {
			if to < nodes {
				s.links = append(s.links, [2]int{v, to})
			}
		}
	}
	return s
}

func TestAGraphIsFoundInItsShuffledSelf(t *testing.T) {
	large := 50_000
	if testing.Short() {
		large = 2000
	}
	random := rand.New(rand.NewPCG(1, 2))
	for name, s := range map[string]shape{
		"chain":  build(large, func(v int) []int { return []int{v + 1} }),
		"star":   build(large, func(int) []int { return []int{0} }),
		"pairs":  build(large, func(v int) []int { return []int{v ^ 1} }),
		"tree":   build(1023, func(v int) []int { return []int{2*v + 1, 2*v + 2} }),
		"torus":  build(400, func(v int) []int { return []int{v/20*20 + (v+1)%20, (v + 20) % 400} }),
		"rings":  build(12, func(v int) []int { return []int{[]int{1, 2, 0, 4, 5, 3, 7, 8, 9, 10, 11, 6}[v]} }),
		"random": build(2000, func(int) []int { return []int{random.IntN(3000), random.IntN(4000) - 3} }),
	} {
		for seed := range uint64(2) {
			nodes, links, doubtful := pair(s, s, seed)
			Equal(t, []any{name, nodes, links, doubtful}, []any{name, 0, 0, false})
		}
	}
}

func TestAChangeAddsOnlyItselfOrIsInDoubt(t *testing.T) {
	random, sure := rand.New(rand.NewPCG(3, 4)), 0
	for seed := range uint64(300) {
		grown := build(20, func(int) []int { return []int{random.IntN(60), -1 - random.IntN(8)} })
		stored := shape{grown.nodes, nil}
		for _, l := range grown.links {
			if random.IntN(10) > 0 {
				stored.links = append(stored.links, l)
			}
		}
		if nodes, links, doubtful := pair(grown, stored, seed); !doubtful {
			Equal(t, []int{nodes, links}, []int{0, len(grown.links) - len(stored.links)})
			sure++
		}
	}
	t.Log(sure)
	Equal(t, sure > 200, true)
}

func TestAMovedLinkIsInDoubt(t *testing.T) {
	own := shape{2, [][2]int{{0, -1}, {1, -2}, {0, -3}}}
	stored := shape{2, [][2]int{{0, -1}, {1, -2}, {1, -3}}}
	_, _, doubtful := pair(own, stored, 0)
	Equal(t, doubtful, true)
}
