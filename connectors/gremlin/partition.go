package gremlin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

const askForKey = "add ?partition_key=NAME to the URL"

// findPartitionKey takes the property that has Cosmos DB's mark on each of the first vertices that has it.
func (s *source) findPartitionKey(ctx context.Context) (string, error) {
	s.detecting.Lock()
	defer s.detecting.Unlock()
	if s.detected || s.partitionKey == "" && (s.keyGiven || !s.cosmos) {
		return s.partitionKey, nil
	}
	if s.keyGiven {
		found, err := s.has(ctx, span{}, s.partitionKey)
		s.detected = found
		if err == nil && !found {
			err = fmt.Errorf("no vertex has the property %q that the URL names as the partition key: "+
				"names are case-sensitive", s.partitionKey)
		}
		return s.partitionKey, err
	}
	var marked map[string]bool
	r := s.request(span{indivisible: true}, "gte", ".limit(10)")
	r.restart = func() error {
		marked = map[string]bool{}
		return nil
	}
	r.each = func(item any) error {
		vertex, err := elementOf(item, false)
		if err != nil {
			return err
		}
		for name := range vertex.values {
			before, met := marked[name]
			marked[name] = (before || !met) && slices.Contains(vertex.marked, name)
		}
		return nil
	}
	if err := s.ask(ctx, r); err != nil {
		return "", fmt.Errorf("look for the partition key: %w", err)
	}
	maps.DeleteFunc(marked, func(_ string, always bool) bool { return !always })
	candidates := lists.SortedKeys(marked)
	if len(candidates) > 1 {
		return "", fmt.Errorf("any of %s could be the partition key: %s", value.List(candidates), askForKey)
	}
	s.partitionKey = cmp.Or(candidates...)
	s.detected = true
	return s.partitionKey, nil
}

// checkIdentity refuses an element that Neo4j would take for another of its page. Ids with the same text share a page.
func (r *pieceReader) checkIdentity(e *element, identity ...any) error {
	text := value.Tagged(identity)
	switch {
	case r.keyInDoubt && len(e.marked) > 0:
		return fmt.Errorf("the vertex %s seems to have the partition key %q, which the first vertices lack: %s",
			value.Brief(e.id), slices.Min(e.marked), askForKey)
	case !r.seen[text]:
		r.seen[text] = true
		return nil
	case r.keyInDoubt:
		return fmt.Errorf("two elements have the id %s, so the graph has partitions: %s", value.Brief(e.id), askForKey)
	}
	return fmt.Errorf("two elements have the id %s in different types, such as UUID and string, "+
		"which are one type in Neo4j: give one a new id", value.Brief(e.id))
}
