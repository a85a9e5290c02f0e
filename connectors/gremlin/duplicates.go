package gremlin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file finds ids that the source tells apart and Neo4j does not, where no one page holds both.

// checkMergedLabels looks among the labels that the mappings give one name.
func (s *source) checkMergedLabels(ctx context.Context, edges bool, labels []string) error {
	if s.cosmos && s.partitionKey != "" { // its ids are strings, and distinct within a partition
		return nil
	}
	joined := map[string][]string{}
	for _, label := range labels {
		token := cmp.Or(s.mappings.find(edges, label).Neo4j, label)
		joined[token] = append(joined[token], label)
	}
	for _, token := range lists.SortedKeys(joined) {
		if len(joined[token]) == 1 {
			continue
		}
		if err := s.checkDuplicates(ctx, edges, joined[token]); err != nil {
			return err
		}
	}
	return nil
}

// checkLabelOnce is for a label that has an id such as 7.0, whose equal, 7, has another text, and
// so may be on another page.
func (s *source) checkLabelOnce(ctx context.Context, part span) error {
	all := span{edges: part.edges, label: part.label}
	if _, done := s.idsChecked.Load(all); done {
		return nil
	}
	err := s.checkDuplicates(ctx, all.edges, []string{all.label})
	if err == nil {
		s.idsChecked.Store(all, true)
	}
	return err
}

// checkDuplicates reads the ids of labels that share a key in Neo4j, and refuses any two that are equal there.
func (s *source) checkDuplicates(ctx context.Context, edges bool, labels []string) error {
	sorter := spill.NewSorter(s.WorkDir, 16<<20)
	defer sorter.Close()
	for _, label := range labels {
		err := s.splitUntilDone(ctx, span{edges: edges, label: label}, func(part span) error {
			return s.addIDs(ctx, part, sorter)
		})
		if err != nil {
			return fmt.Errorf("compare the ids of %s: %w", value.List(labels), err)
		}
	}
	var lastID, lastLabel []byte
	return sorter.Each(func(id, label value.Reader) error {
		if bytes.Equal(id, lastID) {
			return s.duplicateError(id, string(lastLabel), string(label))
		}
		lastID, lastLabel = id, label
		return nil
	})
}

// addIDs keeps a page's ids aside until it is whole, since it may be asked for again.
func (s *source) addIDs(ctx context.Context, part span, all *spill.Sorter) error {
	var page *spill.Sorter
	discard := func() {
		if page != nil {
			page.Close()
		}
	}
	defer discard()
	r := s.request(part, "gte", ".id()")
	r.restart = func() error {
		discard()
		page = spill.NewSorter(s.WorkDir, 16<<20)
		return nil
	}
	r.each = func(id any) error { return page.Add(value.AppendKey(nil, value.Rewrite(id, invalidAsText)), nil) }
	if err := s.ask(ctx, r); err != nil {
		return err
	}
	return page.Each(func(id, _ value.Reader) error { return all.Add(id, []byte(part.label)) })
}

func invalidAsText(v any) any {
	if invalid, ok := v.(value.Invalid); ok {
		return invalid.Text
	}
	return v
}

func (s *source) duplicateError(key value.Reader, first, second string) error {
	id := value.Brief(key.Next())
	switch {
	case s.cosmos:
		return fmt.Errorf("two elements have the id %s, so the graph has partitions: %s", id, askForKey)
	case first == second:
		return fmt.Errorf("two elements of %q have the id %s in different types, such as 7 and 7.0, "+
			"which are equal in Neo4j: give one a new id", first, id)
	}
	return fmt.Errorf("an element of %q and one of %q have the id %s in different types, such as 7 and 7L, and would "+
		"become one in Neo4j: give the two labels different names in %s, or give one a new id",
		first, second, id, s.MappingsFile)
}
