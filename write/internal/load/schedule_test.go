package load

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// randomLinks gives relationships of which every fifth arrives at one hub.
func randomLinks(count int) (ops []*op, nodes []*node) {
	random := rand.New(rand.NewPCG(1, 2))
	for id := range count / 20 {
		nodes = append(nodes, &node{id: int64(id)})
	}
	for row := range count {
		ends := [2]*node{nodes[row%len(nodes)], nodes[random.IntN(len(nodes))]}
		if row%5 == 0 {
			ends[target] = nodes[7]
		}
		ends[source].degree++
		ends[target].degree++
		ops = append(ops, &op{row: int64(row), link: link{nodes: ends}})
	}
	return ops, nodes
}

// work runs a schedule, checks that it sends each row once, and gives the rows of each batch by its first.
func work(t *testing.T, workers int, during func(worker int, batch []*op)) map[int64][]int64 {
	ops, nodes := randomLinks(4000)
	plan := newSchedule(ops, nodes, 50, 4)
	batches := map[int64][]int64{}
	var mu sync.Mutex
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for batch, release := plan.take(); batch != nil; batch, release = plan.take() {
				during(worker, batch)
				mu.Lock()
				batches[batch[0].row] = value.MapList(batch, func(o *op) int64 { return o.row })
				mu.Unlock()
				release()
			}
		})
	}
	group.Wait()
	rows, sent := map[int64]bool{}, 0
	for _, batch := range batches {
		Equal(t, len(batch) <= 50, true)
		sent += len(batch)
		for _, row := range batch {
			rows[row] = true
		}
	}
	Equal(t, []int{len(rows), sent}, []int{len(ops), len(ops)})
	return batches
}

func TestBatchesThatRunTogetherShareNoNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var holders sync.Map
		var shared atomic.Int64
		start := time.Now()
		batches := work(t, 4, func(worker int, batch []*op) {
			for _, o := range batch {
				for _, n := range o.nodes {
					if holder, _ := holders.LoadOrStore(n, worker); holder != worker {
						shared.Add(1)
					}
				}
			}
			time.Sleep(time.Second)
			for _, o := range batch {
				holders.Delete(o.nodes[source])
				holders.Delete(o.nodes[target])
			}
		})
		Equal(t, shared.Load(), 0)
		// The workers have really run side by side.
		Equal(t, time.Since(start) < time.Duration(len(batches))*time.Second/2, true)
	})
}

func TestTheBatchesAreTheSameWithAnyNumberOfWorkers(t *testing.T) {
	idle := func(int, []*op) {}
	Equal(t, work(t, 8, idle), work(t, 1, idle))
}

func TestBatchesAreEvenAndBoundedInBytes(t *testing.T) {
	lengths := func(count, size int) (all []int) {
		ops := make([]*op, count)
		for i := range ops {
			ops[i] = &op{Pairs: mapping.Pairs{Set: make([]byte, size)}}
		}
		for _, batch := range cut(ops, 100) {
			all = append(all, len(batch))
		}
		return all
	}
	Equal(t, lengths(201, 1), []int{67, 67, 67})
	Equal(t, lengths(5, batchBytes/2), []int{2, 2, 1})
}
