package mirror

import (
	"context"
	"slices"
	"strings"
)

// This file finds the unique values that pass from one node to another, as an address does from a closed account to
// a new one. Deletes come last, so the old node must give the value up first, or the row could never be written.

// claim notes the unique values of a node that is to be written.
func (n *nodes) claim(handle int64, tokens []int, get func(int) []byte) error {
	for _, k := range n.unique {
		if !slices.Contains(tokens, k.label) || n.labels[k.label] == nil {
			continue
		}
		if name, fits := n.byKey(k, get); fits {
			if err := n.claims.Add(name[:], put(nil, handle)); err != nil {
				return err
			}
		}
	}
	return nil
}

// hold notes those that a stored node has now, but is not to keep.
func (n *nodes) hold(found *record, after func(int) []byte) error {
	for _, k := range n.unique {
		if k.label != found.label {
			continue
		}
		name, fits := n.byKey(k, found.get)
		if later, _ := n.byKey(k, after); !fits || later == name {
			continue
		}
		lost := slices.DeleteFunc(slices.Clone(k.properties), func(name int) bool {
			return slices.Equal(after(name), found.get(name))
		})
		one := slices.MinFunc(lost, func(a, b int) int { return n.worth(k.label, a) - n.worth(k.label, b) })
		if err := n.claims.Add(name[:], putList(put(nil, found.id, found.proof), []int{one})); err != nil {
			return err
		}
	}
	return nil
}

// worth ranks the properties of a constraint, since to erase one is enough. A run that follows a kill needs those of
// the scope to find the node again, and a node that stays needs its key.
func (n *nodes) worth(label, name int) int {
	needs := func(k *kind) bool { return slices.Contains(k.properties, name) }
	inKey := slices.ContainsFunc(n.labels[label].kinds, needs)
	return 2*side(strings.Contains(n.Mirror.Scope, n.names[name])) + side(inKey)
}

func (n *nodes) findFreed(ctx context.Context) error {
	return eachGroup(ctx, func(_ reader, group []reader) error {
		isClaim := func(data reader) bool {
			take(&data)
			return len(data) == 0
		}
		claimed := slices.ContainsFunc(group, isClaim)
		for _, data := range group {
			if !claimed || isClaim(data) {
				continue
			}
			a := action{verb: erase, id: take(&data), proof: take(&data), properties: takeList(&data, nil)}
			n.proofs[a.id] = a.proof
			if err := n.plan(n.freed, a); err != nil {
				return err
			}
		}
		return nil
	}, n.claims)
}
