package frame

import (
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Select gives the named columns, in that order, each with its companion.
func (f *Frame) Select(names ...string) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Select(names...) })
}

// Select is as in Frame. A Parquet file's other columns are never read.
func (s *Stream) Select(names ...string) (*Stream, error) {
	positions, err := s.find(names...)
	if err != nil {
		return s.refuse(err)
	}
	var outputs []output
	for i, name := range names {
		carried := s.carried(positions[i], name)
		if slices.Contains(names, column.Companion(name)) {
			carried = carried[:1]
		}
		outputs = append(outputs, carried...)
	}
	selected, err := s.narrow(outputs)
	if err == nil && s.source.AsKeys != nil {
		selected.source.AsKeys = func(kinds map[string]schema.Kind) (*Stream, error) {
			typed, err := s.AsKeys(kinds)
			if err != nil {
				return nil, err
			}
			return typed.Select(names...)
		}
	}
	return selected, err
}

// Drop leaves out the named columns, each with its companion.
func (f *Frame) Drop(names ...string) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Drop(names...) })
}

// Drop is as in Frame.
func (s *Stream) Drop(names ...string) (*Stream, error) {
	if _, err := s.find(names...); err != nil {
		return s.refuse(err)
	}
	others := map[int][]output{}
	for at, c := range s.columns {
		switch {
		case slices.Contains(names, c.Name):
			others[at] = nil
		case slices.Contains(names, column.Companion(c.Name)):
			others[at] = s.carried(at, c.Name)[:1]
			if c.Type.Kind == schema.KindString {
				others[at][0].field = column.Marked(others[at][0].field, column.StringifiedKey, "true")
			}
		}
	}
	return s.narrow(s.replacing(others))
}

// narrow projects columns that keep their names, and spares the source the others.
func (s *Stream) narrow(outputs []output) (*Stream, error) {
	if s.source.Narrow != nil && len(outputs) > 0 {
		s.source.Narrow(value.MapList(outputs, func(o output) string { return o.field.Name }))
	}
	return s.project(outputs)
}

// Rename gives columns other names, from old to new. Their companions follow.
func (f *Frame) Rename(names map[string]string) (*Frame, error) {
	return via(f, (*Stream).Rename, names)
}

// Rename is as in Frame.
func (s *Stream) Rename(names map[string]string) (*Stream, error) {
	return s.replace(lists.SortedKeys(names), func(at int, name string) ([]output, error) {
		return s.carried(at, names[name]), nil
	})
}

// replace projects all columns, with what change gives in the place of each named one.
func (s *Stream) replace(names []string, change func(at int, name string) ([]output, error)) (*Stream, error) {
	positions, err := s.find(names...)
	others := map[int][]output{}
	mainColumns := s.mainColumns()
	for i := 0; i < len(names) && err == nil; i++ {
		others[positions[i]], err = change(positions[i], names[i])
		if !slices.Contains(mainColumns, positions[i]) {
			err = fmt.Errorf("%q is a companion, which follows its column: change that one, or drop this", names[i])
		}
	}
	if err != nil {
		return s.refuse(err)
	}
	return s.project(s.replacing(others))
}
