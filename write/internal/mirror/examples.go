package mirror

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file spells a few changes of each kind.

const (
	create = "create"
	change = "change"
	remove = "delete"
	keep   = "keep"

	examplesOfKind = 3
	captionValues  = 3
)

type example struct {
	verb string
	// ends has the handle of a node, or those of a relationship's two.
	ends             []int64
	typeName, phrase string
}

func (t *tally) wants(e example) bool {
	met := 0
	for _, other := range t.examples {
		if other.verb == e.verb && len(other.ends) == len(e.ends) {
			met++
		}
	}
	return met < examplesOfKind
}

func (t *tally) example(e example) {
	if t.wants(e) {
		e.ends = slices.Clone(e.ends)
		t.examples = append(t.examples, e)
	}
}

// exampleOfChange takes the name of a property that differs, or 0 if only a label does.
func (p *Plan) exampleOfChange(e example, wanted *entity, found *record, name int) {
	if e.verb = change; !p.wants(e) {
		return
	}
	e.phrase = "it gets the labels " + value.List(p.named(lists.Without(wanted.tokens, found.tokens...)))
	if name != 0 {
		e.phrase = wanted.phrase(found, name)
	}
	p.example(e)
}

func (p *Plan) exampleOfErasure(e example, a action) {
	e.verb = change
	switch {
	case a.unmark:
		e.phrase = "it loses its mark"
	case len(a.labels) > 0:
		e.phrase = "it loses the label " + p.names[a.labels[0]]
	default:
		e.phrase = p.names[a.properties[0]] + " is erased"
	}
	p.example(e)
}

// addCaption keeps a node's key, or else its first few values.
func (n *nodes) addCaption(handle int64, r *record) error {
	const longest = 200
	var names []int
	if l := n.labels[r.label]; r.kind != keyless && r.kind < len(l.kinds) {
		names = l.kinds[r.kind].properties
	}
	b := put(append(n.buffer[:0], 0, 0, 0, 0), handle, int64(r.label))
	kept := 0
	for _, p := range r.properties {
		if len(p.data) > 0 && len(p.data) < longest && kept < captionValues &&
			(names == nil || slices.Contains(names, p.name)) {
			b = putBytes(put(b, int64(p.name)), p.data)
			kept++
		}
	}
	binary.BigEndian.PutUint32(b, uint32(len(b)-4))
	n.buffer = b
	_, err := n.captions.Write(b)
	return err
}

func (p *Plan) spellProperties(names []int, get func(int) []byte, sign string) string {
	return strings.Join(value.MapList(names, func(name int) string {
		return p.names[name] + sign + value.Brief(decodeValue(get(name)))
	}), ", ")
}

func (n *nodes) spellCaption(data reader) string {
	var r record
	var names []int
	text := strings.TrimSuffix(":"+n.names[data.Count()], ":")
	for len(data) > 0 {
		r.properties = append(r.properties, property{name: data.Count(), data: takeBytes(&data)})
		names = append(names, r.properties[len(names)].name)
	}
	if len(names) > 0 {
		text += " {" + n.spellProperties(names, r.get, ": ") + "}"
	}
	return strings.TrimSpace(text)
}

func (n *nodes) findCaptions() (map[int64]string, error) {
	captions := map[int64]string{}
	for _, e := range n.examples {
		for _, handle := range e.ends {
			captions[handle] = ""
		}
	}
	all, err := n.captions.All()
	if err != nil || len(captions) == 0 {
		return nil, err
	}
	in := bufio.NewReader(all)
	var size [4]byte
	var buffer []byte
	for left := all.Size(); left > 0; left -= int64(len(size) + len(buffer)) {
		if _, err := io.ReadFull(in, size[:]); err != nil {
			return nil, err
		}
		length := int(binary.BigEndian.Uint32(size[:]))
		buffer = slices.Grow(buffer[:0], length)[:length]
		if _, err := io.ReadFull(in, buffer); err != nil {
			return nil, err
		}
		data := reader(buffer)
		handle := take(&data)
		if known, wanted := captions[handle]; wanted && known == "" {
			captions[handle] = n.spellCaption(data)
		}
	}
	return captions, nil
}

func (n *nodes) spellExamples(context.Context) error {
	captions, err := n.findCaptions()
	for _, verb := range []string{create, change, remove, keep} {
		for _, e := range n.examples {
			if e.verb != verb {
				continue
			}
			text := "(" + captions[e.ends[0]] + ")"
			if len(e.ends) > 1 {
				text += "-[:" + e.typeName + "]->(" + captions[e.ends[1]] + ")"
			}
			if e.phrase != "" {
				text += ": " + e.phrase
			}
			n.lines = append(n.lines, n.verb(verb)+": "+text)
		}
	}
	return err
}

func (p *Plan) verb(verb string) string {
	if verb == remove && p.marks() {
		return "mark"
	}
	return verb
}

func (p *Plan) isRemoval(line string) bool { return strings.HasPrefix(line, p.verb(remove)+": ") }
