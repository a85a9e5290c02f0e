package neo

import (
	"fmt"
	"strconv"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/schema"
)

// This file rewrites nodes, relationships and paths in PackStream as maps, which is what they are in a table.

// Flattener keeps its room from one value to the next. The zero value is ready to use.
type Flattener struct {
	bytes  []byte
	reader packstream.Reader
}

// Flat gives a reader whose next value is that of r, with maps in the place of any nodes, relationships and paths.
// It is r itself for a value that can hold none. Otherwise it has r's error, if any, and lasts until the next call.
func (f *Flattener) Flat(r *packstream.Reader) *packstream.Reader {
	if kind := r.Kind(); kind != schema.KindMap && kind != schema.KindList {
		return r
	}
	f.bytes = flatten(f.bytes[:0], r, 0)
	f.reader = packstream.NewReader(f.bytes)
	if r.Err() != nil {
		f.reader.Fail(r.Err())
	}
	return &f.reader
}

func flatten(b []byte, r *packstream.Reader, depth int) []byte {
	if depth > packstream.MaxDepth {
		r.Fail(packstream.ErrTooDeep)
	}
	switch kind, tag := r.Kind(), r.Tag(); {
	case tag == packstream.Path:
		return flattenPath(b, r)
	case tag == packstream.Node:
		return readNode(r).appendTo(b)
	case tag == packstream.Relationship:
		return readRelationship(r).appendTo(b)
	case kind == schema.KindList:
		count := r.List()
		b = packstream.AppendList(b, count)
		start := r.Rest()
		count -= r.SkipFloats(count)
		b = append(b, r.Since(start)...)
		for ; count > 0 && r.Err() == nil; count-- {
			b = flatten(b, r, depth+1)
		}
		return b
	case kind == schema.KindMap:
		refuseStandIn(r)
		count := r.Map()
		b = packstream.AppendMap(b, count)
		for ; count > 0 && r.Err() == nil; count-- {
			b = flatten(append(b, r.Skip()...), r, depth+1)
		}
		return b
	}
	return append(b, r.Skip()...)
}

// refuseStandIn fails on the map that a server sends in the place of a value which the version of Bolt lacks.
func refuseStandIn(r *packstream.Reader) {
	ahead := *r
	if ahead.Map() != 2 {
		return
	}
	var name, reason []byte
	for range 2 {
		switch string(ahead.Bytes()) {
		case "originalType":
			name = ahead.Bytes()
		case "reason":
			reason = ahead.Bytes()
		default:
			return
		}
	}
	if string(reason) == "UNKNOWN_TYPE" && ahead.Err() == nil {
		r.Fail(packstream.UnknownType(string(name)))
	}
}

// entity has the packed values of a node's or a relationship's reserved columns.
type entity struct {
	from     *packstream.Reader
	id, kind []byte
	// source and target are nil in a node.
	source, target []byte
	properties     []byte
}

// elementID packs what stands in on Neo4j 4.4, which sends none.
func elementID(id int64) []byte { return packstream.AppendString(nil, strconv.FormatInt(id, 10)) }

// readNode also takes a relationship in a path, which has the same fields.
func readNode(r *packstream.Reader) entity {
	_, fields := r.Struct()
	id := r.Int()
	e := entity{from: r, kind: r.Skip(), properties: r.Skip()}
	if fields > 3 {
		e.id = r.Skip()
	} else {
		e.id = elementID(id)
	}
	return e
}

func readRelationship(r *packstream.Reader) entity {
	_, fields := r.Struct()
	id, source, target := r.Int(), r.Int(), r.Int()
	e := entity{from: r, kind: r.Skip(), properties: r.Skip()}
	if fields > 5 {
		e.id, e.source, e.target = r.Skip(), r.Skip(), r.Skip()
	} else {
		e.id, e.source, e.target = elementID(id), elementID(source), elementID(target)
	}
	return e
}

func (e entity) appendTo(b []byte) []byte {
	names := []string{column.ElementID, column.Labels}
	if e.source != nil {
		names = []string{column.RelElementID, column.RelType, column.SourceElementID, column.TargetElementID}
	}
	properties := packstream.NewReader(e.properties)
	count := properties.Map()
	b = packstream.AppendMap(b, len(names)+count)
	for i, name := range names {
		b = append(packstream.AppendString(b, name), [...][]byte{e.id, e.kind, e.source, e.target}[i]...)
	}
	for ; count > 0 && properties.Err() == nil; count-- {
		start := properties.Rest()
		if name := properties.Bytes(); len(name) > 0 && name[0] == '<' {
			b = packstream.AppendString(b, column.Escape(string(name)))
		} else {
			b = append(b, properties.Since(start)...)
		}
		if properties.Kind() == schema.KindMap {
			refuseStandIn(&properties)
		}
		b = append(b, properties.Skip()...)
	}
	if properties.Err() != nil {
		e.from.Fail(properties.Err())
	}
	return b
}

// flattenPath lists the nodes and the relationships as the path visits them. The server sends each only once, and then
// the steps: a relationship's place from 1, negative if the path goes against it, and the next node's place from 0.
func flattenPath(b []byte, r *packstream.Reader) []byte {
	r.Struct()
	var nodes, relationships []entity
	for _, list := range []*[]entity{&nodes, &relationships} {
		for count := r.List(); count > 0 && r.Err() == nil; count-- {
			*list = append(*list, readNode(r))
		}
	}
	steps := r.List() / 2
	if len(nodes) == 0 {
		r.Fail(fmt.Errorf("%w: a path has no node", packstream.ErrMalformed))
		return b
	}
	from := nodes[0]
	b = packstream.AppendString(packstream.AppendMap(b, 2), pathNodes)
	b = from.appendTo(packstream.AppendList(b, steps+1))
	walked := packstream.AppendList(packstream.AppendString(nil, pathRelationships), steps)
	for range steps {
		signed, next := r.Int(), uint64(r.Int())
		place := uint64(max(signed, -signed) - 1)
		if place >= uint64(len(relationships)) || next >= uint64(len(nodes)) {
			r.Fail(fmt.Errorf("%w: a path has a step that leads nowhere", packstream.ErrMalformed))
		} else if len(b)+len(walked) > limit.Value { // a few bytes can repeat a large node
			r.Fail(packstream.Unreadable(fmt.Sprintf("a path takes more than %d MiB", limit.Value>>20)))
		}
		if r.Err() != nil {
			break
		}
		step, to := relationships[place], nodes[next]
		step.source, step.target = from.id, to.id
		if signed < 0 {
			step.source, step.target = to.id, from.id
		}
		walked = step.appendTo(walked)
		b = to.appendTo(b)
		from = to
	}
	return append(b, walked...)
}

// The entries of a path.
const (
	pathNodes         = "nodes"
	pathRelationships = "relationships"
)
