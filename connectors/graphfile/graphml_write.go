package graphfile

import (
	"bufio"
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/heading"
	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// graphMLWriter gives labels and types twice: as the attributes that APOC reads, and as the data that TinkerPop does.
type graphMLWriter struct {
	keys    []writtenKey
	numbers map[writtenKey]int
}

// writtenKey is a property with one type.
type writtenKey struct {
	name string
	kind schema.Kind
	edge bool
	list bool
	// nonFinite is set on lists with a NaN or an infinity, which are no JSON for APOC.
	nonFinite bool
}

func keyFor(e *offline.Entity, p offline.Property) writtenKey {
	k := writtenKey{name: p.Name, edge: e.Ends[0] != 0}
	k.kind, k.list = itemKind(p.Value)
	if k.list && k.kind == schema.KindFloat {
		k.nonFinite = slices.ContainsFunc(p.Value.([]any), func(item any) bool { return !value.Finite(item.(float64)) })
	}
	return k
}

func beyondXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

func (w *graphMLWriter) survey(_ int, e *offline.Entity, losses *tally) {
	const replaced = "XML has no control characters, so those in %s become U+FFFD"
	for _, token := range e.Tokens {
		if strings.ContainsFunc(token, beyondXML) {
			losses.add(fmt.Sprintf(replaced, strconv.Quote(token)), nil)
		}
		if e.Ends[0] == 0 && strings.Contains(token, ":") {
			losses.add(fmt.Sprintf("a colon parts labels in GraphML, so %q may be read as several", token), nil)
		}
	}
	for _, p := range e.Properties {
		k := keyFor(e, p)
		if _, known := w.numbers[k]; !known {
			if w.numbers == nil {
				w.numbers = map[writtenKey]int{}
			}
			w.numbers[k] = len(w.keys)
			w.keys = append(w.keys, k)
		}
		if k.list || !isPlain(k.kind) {
			losses.add(fmt.Sprintf("GraphML has no type %s, so other programs may read property %q as text",
				k.typeName(), p.Name), nil)
		}
		if k.kind == schema.KindString && strings.ContainsFunc(value.Text(p.Value), beyondXML) ||
			strings.ContainsFunc(p.Name, beyondXML) {
			losses.add(fmt.Sprintf(replaced, "property "+strconv.Quote(p.Name)), nil)
		}
	}
}

func (k writtenKey) typeName() string {
	if k.list {
		return k.kind.String() + "[]"
	}
	return k.kind.String()
}

func (k writtenKey) attributes() []string {
	domain, items := "node", "string"
	if k.edge {
		domain = "edge"
	}
	if isPlain(k.kind) {
		items = heading.TypeName(k.kind)
	}
	all := []string{"for", domain, "attr.name", k.name, "attr.type", "string"}
	switch {
	case !k.list && isPlain(k.kind):
		all[5] = items
		return all
	case k.list && !k.nonFinite:
		all = append(all, "attr.list", items)
	}
	return append(all, ownType, k.typeName())
}

// putTag takes the names and the values of attributes in turn.
func putTag(out *bufio.Writer, name, closing string, attributes ...string) {
	put(out, "<", name)
	for pair := range slices.Chunk(attributes, 2) {
		put(out, " ", pair[0], `="`)
		_ = xml.EscapeText(out, []byte(pair[1])) // the buffer keeps its error
		put(out, `"`)
	}
	put(out, closing)
}

func putData(out *bufio.Writer, key, text string) {
	put(out, `<data key="`, key, `">`)
	_ = xml.EscapeText(out, []byte(text)) // the buffer keeps its error
	put(out, "</data>")
}

func (w *graphMLWriter) write(ctx context.Context, g *offline.Graph, t *target) error {
	return t.writeText(ctx, t.name, func(out *bufio.Writer) error {
		put(out, xml.Header, `<graphml xmlns="http://graphml.graphdrawing.org/xmlns">`, "\n")
		for _, k := range []writtenKey{{name: vertexLabelKey}, {name: edgeLabelKey, edge: true}} {
			k.kind = schema.KindString
			putTag(out, "key", "/>\n", append([]string{"id", k.name, ownType, "string"}, k.attributes()...)...)
		}
		for i, k := range w.keys {
			putTag(out, "key", "/>\n", append([]string{"id", fmt.Sprint("d", i)}, k.attributes()...)...)
		}
		put(out, `<graph id="G" edgedefault="directed">`, "\n")
		for _, part := range g.Parts {
			err := part.Each(ctx, func(e *offline.Entity) error {
				w.putEntity(out, e)
				return nil
			})
			if err != nil {
				return err
			}
		}
		put(out, "</graph>\n</graphml>\n")
		return nil
	})
}

func nodeID(number int64) string { return "n" + strconv.FormatInt(number, 10) }
func edgeID(number int64) string { return "e" + strconv.FormatInt(number, 10) }

func (w *graphMLWriter) putEntity(out *bufio.Writer, e *offline.Entity) {
	end := "</node>\n"
	switch {
	case e.Ends[0] != 0:
		end = "</edge>\n"
		putTag(out, "edge", ">",
			"id", edgeID(e.ID), "source", nodeID(e.Ends[0]), "target", nodeID(e.Ends[1]), "label", e.Tokens[0])
		putData(out, edgeLabelKey, e.Tokens[0])
	case len(e.Tokens) > 0:
		putTag(out, "node", ">", "id", nodeID(e.ID), "labels", ":"+strings.Join(e.Tokens, ":"))
		putData(out, vertexLabelKey, strings.Join(e.Tokens, "::"))
	default:
		putTag(out, "node", ">", "id", nodeID(e.ID))
	}
	for _, p := range e.Properties {
		putData(out, "d"+strconv.Itoa(w.numbers[keyFor(e, p)]), value.Text(p.Value))
	}
	put(out, end)
}
