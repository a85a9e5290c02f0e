package load

import (
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestTheSharesOfARoundHaveNoBucketInCommon(t *testing.T) {
	for machines := 2; machines <= mostWorkers; machines++ {
		slots, pairs := map[[2]int]int{}, map[[2]int]int{}
		for a := range 2 * machines {
			for b := range 2 * machines {
				round, slot := meeting(a, b, machines)
				Equal(t, round < rounds(machines) && slot < machines, true)
				pairs[[2]int{round, slot}]++
				for _, bucket := range []int{a, b} {
					if other, met := slots[[2]int{round, bucket}]; met && other != slot {
						t.Fatalf("with %d machines, bucket %d is in two shares of round %d", machines, bucket, round)
					}
					slots[[2]int{round, bucket}] = slot
				}
			}
		}
		Equal(t, len(pairs), machines*rounds(machines))
	}
}
