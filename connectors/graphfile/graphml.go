package graphfile

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// graphMLReader streams a file of any dialect.
type graphMLReader struct {
	ctx   context.Context
	stage *stage
	name  string
	*xmlTokens
	keys    graphMLKeys
	content []byte
	// byAPOC is set once a node has its labels as APOC writes them.
	byAPOC bool
}

func readGraphML(ctx context.Context, in *input, name string, s *stage) error {
	return in.withText(ctx, name, func(text io.Reader) error {
		r := &graphMLReader{ctx: ctx, stage: s, name: name, xmlTokens: newXMLTokens(text)}
		defer r.close()
		s.lost = func(relationship bool, name string) lostTypes { return r.keys.lost(relationship, name, r.byAPOC) }
		err := r.children(func(xml.StartElement) error { return r.graph(false) })
		if !r.keys.ours && !r.byAPOC { // another program's n7 may be a name
			s.namedIDs = [2]bool{true, true}
		}
		return err
	})
}

func (r *graphMLReader) at() place { return place{r.name, r.line} }

// children reads to the end of the current element, and keeps its last run of text. Each must read its child's rest.
func (r *graphMLReader) children(each func(xml.StartElement) error) error {
	r.content = r.content[:0]
	for {
		token, err := r.next()
		if err != nil {
			return r.at().errorf("%w", err)
		}
		r.content = append(r.content, token.text...)
		if token.start.Name.Local == "" {
			return nil
		}
		if err := each(token.start); err != nil {
			return err
		}
		r.content = r.content[:0]
	}
}

func (r *graphMLReader) skip(xml.StartElement) error { return r.children(r.skip) }

// leaveOut skips what a property graph has no place for.
func (r *graphMLReader) leaveOut(start xml.StartElement, what string) error {
	r.stage.warnings.add("a property graph has no place for "+what+", which is left out", r.at())
	return r.skip(start)
}

func attribute(start xml.StartElement, name string) (string, bool) {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value, true
		}
	}
	return "", false
}

func attributeText(start xml.StartElement, name string) string {
	text, _ := attribute(start, name)
	return text
}

// graph reads the root element too, since some programs leave out a level.
func (r *graphMLReader) graph(undirected bool) error {
	var e entity
	return r.children(func(start xml.StartElement) error {
		switch start.Name.Local {
		case "key":
			return r.key(start)
		case "graph":
			return r.graph(attributeText(start, "edgedefault") == "undirected")
		case "node", "edge":
			return cmp.Or(r.entity(&e, start, undirected), context.Cause(r.ctx))
		case "data":
			return r.leaveOut(start, "the data of a whole graph")
		case "hyperedge":
			return r.leaveOut(start, "a hyperedge")
		}
		return r.skip(start)
	})
}

func (r *graphMLReader) key(start xml.StartElement) error {
	k := newGraphMLKey(start)
	err := r.children(func(child xml.StartElement) error {
		err := r.skip(child)
		if child.Name.Local == "default" {
			k.usual, k.hasUsual = string(r.content), true
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := r.keys.declare(k, attributeText(start, "for")); err != nil {
		return r.at().errorf("%w", err)
	}
	return nil
}

// datum is the text of one data element.
type datum struct {
	key  *graphMLKey
	text string
}

func (r *graphMLReader) entity(e *entity, start xml.StartElement, undirected bool) error {
	e.start(r.at(), start.Name.Local == "edge")
	var data []datum
	size := 0
	err := r.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "graph":
			r.stage.warnings.add("the nodes of a graph within a node become ordinary nodes", r.at())
			return r.graph(attributeText(child, "edgedefault") == "undirected")
		case "data":
			text, isText, err := r.data()
			if size += len(text) + 64; size > mostEntityBytes {
				return e.at.errorf("%w", errLong)
			}
			if isText {
				data = append(data, datum{r.keys.find(e.relationship, attributeText(child, "key")), text})
			}
			return err
		}
		return r.leaveOut(child, "a port or a description")
	})
	if err != nil {
		return err
	}
	id, hasID := attribute(start, "id")
	if e.relationship {
		e.ends = [2]ref{{id: attributeText(start, "source")}, {id: attributeText(start, "target")}}
		if directed := attributeText(start, "directed"); directed == "false" || undirected && directed != "true" {
			r.stage.warnings.add("an undirected edge is stored once, from its source to its target", e.at)
		}
	} else if e.id, e.identified = id, hasID; !hasID {
		e.fail("the node has no id")
	}
	r.setData(e, start, r.keys.withDefaults(e.relationship, data))
	if hasID {
		r.stage.keepID(e, id, isMereNumber(id))
	}
	return r.stage.add(e)
}

// data is false for a drawing, as yEd has them.
func (r *graphMLReader) data() (text string, isText bool, _ error) {
	isText = true
	err := r.children(func(child xml.StartElement) error {
		isText = false
		return r.leaveOut(child, "data that is XML, as a drawing is")
	})
	return string(r.content), isText, err
}

func (r *graphMLReader) setData(e *entity, start xml.StartElement, data []datum) {
	if e.relationship {
		data = r.takeType(e, start, data)
	} else {
		data = r.takeLabels(e, start, data)
	}
	for _, d := range data {
		if d.key.name == "" {
			continue
		}
		v, err := d.key.parse(d.text)
		e.set(d.key.name, d.text, v, err)
	}
}

// take removes the first datum that passes.
func take(data []datum, passes func(datum) bool) (rest []datum, text string, found bool) {
	for i, d := range data {
		if passes(d) {
			return append(data[:i], data[i+1:]...), d.text, true
		}
	}
	return data, "", false
}

// takeTinkerPop goes by the name of a key only where none has the id, as in a file that NetworkX has saved again.
func (r *graphMLReader) takeTinkerPop(e *entity, data []datum, id string) (rest []datum, text string, found bool) {
	byName := !r.keys.declares(e.relationship, id)
	return take(data, func(d datum) bool { return d.key.id == id || byName && d.key.name == id })
}

func (r *graphMLReader) takeLabels(e *entity, start xml.StartElement, data []datum) []datum {
	labels, attributed := attribute(start, "labels")
	data, tinkerPop, found := r.takeTinkerPop(e, data, vertexLabelKey)
	byAPOC := !r.keys.ours && (attributed || found && isMereNumber(e.id))
	r.byAPOC = r.byAPOC || byAPOC
	switch {
	case found && byAPOC:
		e.addLabels(tinkerPop, ":")
	case found:
		e.addLabels(tinkerPop, "::")
	case !r.keys.ours:
		for _, name := range []string{"labels", "TYPE"} {
			var text string
			data, text, _ = take(data, func(d datum) bool {
				repeats := attributed && d.text == labels
				return d.key.name == name && (repeats || name == "labels" && strings.HasPrefix(d.text, ":"))
			})
			labels = cmp.Or(labels, text)
			if name == "TYPE" && text != "" { // the format for Gephi adds a caption, before any property of that name
				data, _, _ = take(data, func(d datum) bool { return d.key.id == "label" })
			}
		}
		e.addLabels(labels, ":")
	}
	return data
}

func (r *graphMLReader) takeType(e *entity, start xml.StartElement, data []datum) []datum {
	kind := attributeText(start, "label")
	data, tinkerPop, _ := r.takeTinkerPop(e, data, edgeLabelKey)
	for _, id := range []string{"label", "TYPE"} {
		data, _, _ = take(data, func(d datum) bool { return d.key.id == id && kind != "" && d.text == kind })
	}
	kind = cmp.Or(tinkerPop, kind)
	if kind == "" && r.keys.declares(true, edgeLabelKey) {
		kind = "edge"
	}
	if kind == "" && r.stage.TypeProperty == "" {
		r.stage.warnings.add(fmt.Sprintf("an edge with no type gets the type RELATED: if a property holds it, "+
			"name that with %s", diag.TypeProperty), e.at)
	}
	e.tokens = append(e.tokens, cmp.Or(kind, "RELATED"))
	return data
}
