package graphfile

import (
	"bufio"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// neptuneWriter writes the Gremlin form, with a file for each part. No text gets a guard against spreadsheets.
type neptuneWriter struct {
	// columns has those of each part, by property.
	columns []map[string]*neptuneColumn
}

// ownID starts the ids that we make up, so that they are not stored when the files come back.
const ownID = "_cf_"

type neptuneColumn struct {
	// kind is as in a heading. A column of several kinds is text, and so is one whose lists are no set.
	kind        string
	set, asText bool
	// filled is set once a value has shown its kind.
	filled bool
	place  int
}

var neptuneKinds = map[schema.Kind]string{
	schema.KindBoolean: "Bool", schema.KindInteger: "Long", schema.KindFloat: "Double", schema.KindString: "String",
	schema.KindDate: "Date", schema.KindLocalDateTime: "Date", schema.KindDateTime: "Date",
}

func (w *neptuneWriter) survey(part int, e *offline.Entity, losses *tally) {
	for len(w.columns) <= part {
		w.columns = append(w.columns, map[string]*neptuneColumn{})
	}
	if len(e.Tokens) == 0 {
		losses.add("Neptune gives a node with no label the label vertex", nil)
	}
	if e.Ends[0] == 0 && slices.ContainsFunc(value.Strings(e.Tokens), breaksSet) {
		losses.add("a label that ends in a backslash may be joined with the next", nil)
	}
	for _, p := range e.Properties {
		lose := func(format string) { losses.add(fmt.Sprintf(format, p.Name), nil) }
		kind, isList := itemKind(p.Value)
		c := w.columns[part][p.Name]
		if c == nil {
			c = &neptuneColumn{kind: "String"}
			w.columns[part][p.Name] = c
		}
		items := asList(p.Value)
		if len(items) == 0 {
			lose("Neptune has no empty set, so property %q is left out where it is an empty list")
			continue
		}
		if !c.filled {
			*c = neptuneColumn{kind: neptuneKinds[kind], set: isList, filled: true}
		}
		fits := c.kind != "" && c.kind == neptuneKinds[kind] && c.set == isList &&
			(!isList || e.Ends[0] == 0 && !slices.ContainsFunc(items, breaksSet))
		if !fits {
			c.asText = true
		}
		switch {
		case c.asText:
			lose("Neptune has no one type for the values of property %q, so they become text")
		case isList:
			lose("Neptune keeps the lists of property %q as sets, without their order and their repeats")
		case c.kind == "Date":
			lose("Neptune keeps the dates and times of property %q as instants, to the millisecond and in UTC")
		}
		if badInHeading.MatchString(p.Name) {
			lose("a heading of Neptune's has no spaces, commas or first ~, so property %q gets underscores")
		}
	}
}

// breaksSet tells an item that no cell of several can hold.
func breaksSet(item any) bool {
	text, isText := item.(string)
	return isText && (text == "" || strings.HasSuffix(text, `\`))
}

var badInHeading = regexp.MustCompile(`[\s,"]|^~|\\$`)

func (w *neptuneWriter) write(ctx context.Context, g *offline.Graph, t *target) error {
	m, err := t.readMarker(ctx)
	if err != nil {
		return err
	}
	m.Files = value.MapList(g.Parts, func(p offline.Part) string { return p.Name + ".csv" })
	err = t.writeMarker(ctx, m)
	for i := 0; i < len(g.Parts) && err == nil; i++ {
		var columns map[string]*neptuneColumn
		if i < len(w.columns) {
			columns = w.columns[i]
		}
		err = t.writeText(ctx, t.folder+m.Files[i], func(out *bufio.Writer) error {
			return writeNeptune(ctx, out, g.Parts[i], columns)
		})
	}
	return err
}

func writeNeptune(ctx context.Context, out *bufio.Writer, part offline.Part, columns map[string]*neptuneColumn) error {
	header := []string{"~id", "~from", "~to", "~label"}
	if part.Nodes {
		header = []string{"~id", "~label"}
	}
	fixed := len(header)
	taken := map[string]bool{}
	for _, name := range lists.SortedKeys(columns) {
		columns[name].place = len(header)
		shown := badInHeading.ReplaceAllString(name, "_")
		for shown != name && (taken[shown] || columns[shown] != nil) {
			shown += "_"
		}
		taken[shown] = true
		header = append(header, strings.ReplaceAll(shown, ":", `\:`)+":"+columns[name].typeName())
	}
	put(out, strings.Join(header, ","), "\n")
	row := make([]string, len(header))
	return part.Each(ctx, func(e *offline.Entity) error {
		clear(row[fixed:])
		if part.Nodes {
			row[0], row[1] = ownID+nodeID(e.ID), neptuneSet(value.Strings(e.Tokens))
		} else {
			row[0], row[3] = ownID+edgeID(e.ID), quoted(e.Tokens[0])
			row[1], row[2] = ownID+nodeID(e.Ends[0]), ownID+nodeID(e.Ends[1])
		}
		for _, p := range e.Properties {
			row[columns[p.Name].place] = columns[p.Name].cell(p.Value)
		}
		put(out, strings.Join(row, ","), "\n")
		return nil
	})
}

func (c *neptuneColumn) typeName() string {
	switch {
	case c.asText:
		return "String"
	case c.set:
		return c.kind + "[]"
	}
	return c.kind
}

func (c *neptuneColumn) cell(v any) string {
	list, isList := v.([]any)
	switch {
	case isList && (len(list) == 0 || !c.asText):
		return neptuneSet(list)
	case c.asText || c.kind == "String":
		return quoted(value.Text(v))
	}
	return neptuneText(v)
}

func neptuneSet(items []any) string {
	if len(items) == 0 {
		return ""
	}
	return quoted(strings.Join(value.MapList(items, func(item any) string {
		return strings.ReplaceAll(neptuneText(item), ";", `\;`)
	}), ";"))
}

func neptuneText(v any) string {
	if instant, ok := value.Instant(v); ok {
		return value.Text(instant.Truncate(time.Millisecond).In(value.Offset(0)))
	}
	return value.Text(v)
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
