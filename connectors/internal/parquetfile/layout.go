package parquetfile

import (
	"errors"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// element is the file's schema as a tree.
type element struct {
	format.SchemaElement
	children []*element
	chunk    int // a leaf's position in each row group
}

// parseElements gives the root of the tree that the footer lists depth first.
func parseElements(f *footer) (*element, error) {
	rest := f.Schema
	leaves := 0
	var next func(depth int) *element
	next = func(depth int) *element {
		if len(rest) == 0 || depth > maxDepth {
			return nil
		}
		e := &element{SchemaElement: rest[0], chunk: leaves}
		e.Name = strings.Clone(e.Name) // or it would keep the whole footer in memory
		rest = rest[1:]
		if depth > 0 && e.isLeaf() {
			leaves++
		}
		for range e.NumChildren.V {
			child := next(depth + 1)
			if child == nil {
				return nil
			}
			e.children = append(e.children, child)
		}
		return e
	}
	root := next(0)
	if root == nil || len(rest) > 0 {
		return nil, damaged("its schema is not a tree")
	}
	for _, group := range f.Groups {
		if len(group.Chunks) != leaves {
			return nil, damaged("a row group has %d columns, and the schema %d", len(group.Chunks), leaves)
		}
	}
	return root, nil
}

func (e *element) isLeaf() bool { return e.NumChildren.V <= 0 && e.Type.Valid }

func (e *element) isRepeated() bool { return e.RepetitionType.V == format.Repeated }

func (e *element) converted(t deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == t
}

// node is an Arrow field, and where its values are in a file. A list has one
// child, its element. A map is a list of structs.
type node struct {
	field arrow.Field
	levels
	children []*node
	leaf     *leaf
}

func (n *node) leaves() []*node {
	if n.leaf != nil {
		return []*node{n}
	}
	var leaves []*node
	for _, child := range n.children {
		leaves = append(leaves, child.leaves()...)
	}
	return leaves
}

// child finds a field of a struct, or gives nil.
func (n *node) child(name string) *node {
	for _, child := range n.children {
		if child.field.Name == name {
			return child
		}
	}
	return nil
}

func newNode(name string, t arrow.DataType, at levels, h hint, children ...*node) *node {
	return &node{field: hinted(arrow.Field{Name: name, Type: t, Nullable: true}, h), levels: at, children: children}
}

// layout gives the node of an element whose parent is at the given levels.
func (p *part) layout(e *element, at levels, h hint) (*node, error) {
	switch e.RepetitionType.V {
	case format.Optional:
		return p.content(e, at.optional(), h)
	case format.Repeated:
		elem, err := p.content(e, at.repeated(), h.Child(0))
		if err != nil {
			return nil, err
		}
		return newNode(e.Name, column.ListOf(elem.field), at, h, elem), nil
	}
	return p.content(e, at, h)
}

// content is layout for an element whose own repetition is already in the levels.
func (p *part) content(e *element, at levels, h hint) (*node, error) {
	if e.isLeaf() {
		return p.leafNode(e, at, h)
	}
	if len(e.children) == 1 && e.children[0].isRepeated() {
		_, isList := e.LogicalType.Value.(*format.ListType)
		_, isMap := e.LogicalType.Value.(*format.MapType)
		isMap = isMap || e.converted(deprecated.Map) || e.converted(deprecated.MapKeyValue)
		switch {
		case isMap && len(e.children[0].children) == 2:
			return p.mapNode(e, at, h)
		case isMap || isList || e.converted(deprecated.List): // a map without values is a list of its keys
			return p.listNode(e, at, h)
		}
	}
	return p.structNode(e, at, h)
}

func (p *part) structNode(e *element, at levels, h hint) (*node, error) {
	if len(e.children) == 0 {
		return nil, errors.New("it holds a group without fields, for which Parquet stores nothing: " +
			"leave the column out")
	}
	children := make([]*node, len(e.children))
	fields := make([]arrow.Field, len(e.children))
	for i, child := range e.children {
		var err error
		if children[i], err = p.layout(child, at, h.Named(child.Name)); err != nil {
			return nil, err
		}
		fields[i] = children[i].field
	}
	t, err := structOf(fields)
	if err != nil {
		return nil, err
	}
	return newNode(e.Name, t, at, h, children...), nil
}

func (p *part) listNode(e *element, at levels, h hint) (elem *node, err error) {
	// These are the format's rules for telling a list of three levels from the older kind with two.
	inner := e.children[0]
	if len(inner.children) == 1 && !inner.children[0].isRepeated() && inner.Name != "array" &&
		inner.Name != e.Name+"_tuple" {
		elem, err = p.layout(inner.children[0], at.repeated(), h.Child(0))
	} else {
		elem, err = p.content(inner, at.repeated(), h.Child(0))
	}
	if err != nil {
		return nil, err
	}
	return newNode(e.Name, column.ListOf(elem.field), at, h, elem), nil
}

func (p *part) mapNode(e *element, at levels, h hint) (*node, error) {
	entries := &node{levels: at.repeated()}
	for i, name := range []string{keyName, valueName} {
		child, err := p.layout(e.children[0].children[i], entries.levels, h.Child(0).Child(i))
		if err != nil {
			return nil, err
		}
		child.field.Name = name
		entries.children = append(entries.children, child)
	}
	t := column.MapOf(entries.children[0].field, entries.children[1].field)
	entries.field = t.(*arrow.MapType).ElemField()
	return newNode(e.Name, t, at, h, entries), nil
}
