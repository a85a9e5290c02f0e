package graphfile

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/schema"
)

// The script finds its nodes by this label and this property, and takes them off at its end.
const (
	scriptLabel    = "_CypherframeScript"
	scriptProperty = "_cypherframeScript"

	scriptRows, scriptBytes = 500, 256 << 10
)

// scriptWriter writes plain statements, each of which is one transaction.
type scriptWriter struct{ after []string }

func (*scriptWriter) survey(_ int, e *offline.Entity, losses *tally) {
	for _, p := range e.Properties {
		if _, isBytes := p.Value.([]byte); isBytes {
			losses.add(fmt.Sprintf("Cypher cannot spell bytes, so property %q becomes a list of integers", p.Name), nil)
		}
		if slices.ContainsFunc(asList(p.Value), hasOddOffset) {
			losses.add(fmt.Sprintf("Cypher cannot spell an offset with seconds, so property %q is in UTC", p.Name), nil)
		}
	}
}

func (w *scriptWriter) write(ctx context.Context, g *offline.Graph, t *target) error {
	return t.writeText(ctx, t.name, func(out *bufio.Writer) error {
		put(out, "// Run this once, on an empty database: cypher-shell -f FILE\n",
			"CREATE CONSTRAINT ", scriptLabel, " FOR (n:", scriptLabel, ") REQUIRE n.", scriptProperty, " IS UNIQUE;\n")
		for _, part := range g.Parts {
			b := &batch{out: out, nodes: part.Nodes}
			if err := part.Each(ctx, b.add); err != nil {
				return err
			}
			b.end()
		}
		statements := slices.Concat([]string{
			fmt.Sprintf("MATCH (n:%s) CALL { WITH n REMOVE n:%[1]s, n.%s } IN TRANSACTIONS OF 5000 ROWS",
				scriptLabel, scriptProperty),
			"DROP CONSTRAINT " + scriptLabel,
		}, value.MapList(g.Constraints, ddl.CreateConstraint), value.MapList(g.Indexes, ddl.CreateIndex))
		for _, cypher := range w.after {
			statements = append(statements, strings.TrimRight(cypher, "; \t\r\n")+"\n") // it may end in a comment
		}
		for _, cypher := range statements {
			put(out, cypher, ";\n")
		}
		return nil
	})
}

// batch is the rows of one statement, which have the same labels or type.
type batch struct {
	out         *bufio.Writer
	nodes       bool
	tokens      []string
	rows, bytes int
}

func (b *batch) add(e *offline.Entity) error {
	if b.rows == scriptRows || b.bytes >= scriptBytes || !slices.Equal(e.Tokens, b.tokens) {
		b.end()
	}
	start := ",\n"
	if b.rows == 0 {
		start = "UNWIND [\n"
		b.tokens = slices.Clone(e.Tokens)
	}
	ids := fmt.Sprint(e.Ends[0], ", ", e.Ends[1])
	if b.nodes {
		ids = strconv.FormatInt(e.ID, 10)
	}
	entries := strings.Join(value.MapList(e.Properties, func(p offline.Property) string {
		return neo.Quote(p.Name) + ": " + expression(p.Value)
	}), ", ")
	put(b.out, start, "[{", entries, "}, ", ids, "]")
	b.rows++
	b.bytes += len(entries)
	return nil
}

func (b *batch) end() {
	const find = "(%s:" + scriptLabel + " {" + scriptProperty + ": row[%d]})"
	switch {
	case b.rows == 0:
	case b.nodes:
		put(b.out, "\n] AS row CREATE (n:", scriptLabel, neo.Labels(b.tokens...), " {", scriptProperty,
			": row[1]}) SET n += row[0];\n")
	default:
		put(b.out, "\n] AS row MATCH ", fmt.Sprintf(find, "s", 1), " MATCH ", fmt.Sprintf(find, "t", 2),
			" CREATE (s)-[r", neo.Labels(b.tokens...), "]->(t) SET r = row[0];\n")
	}
	b.rows, b.bytes = 0, 0
}

// expression spells a value with its type.
func expression(v any) string {
	switch v := v.(type) {
	case []any:
		return "[" + strings.Join(value.MapList(v, expression), ", ") + "]"
	case []byte:
		return expression(value.MapList(v, func(b byte) any { return int64(int8(b)) }))
	case float64:
		return floatExpression(v)
	case schema.Point:
		text := fmt.Sprintf("point({srid: %d, x: %s, y: %s", v.SRID, floatExpression(v.X), floatExpression(v.Y))
		if v.HasZ() {
			text += ", z: " + floatExpression(v.Z)
		}
		return text + "})"
	case schema.Duration:
		return fmt.Sprintf("duration({months: %d, days: %d, seconds: %d, nanoseconds: %d})",
			v.Months, v.Days, v.Seconds, v.Nanos)
	case schema.Time:
		if hasOddOffset(v) {
			return expression(schema.Time{Clock: schema.LocalTimeOf(time.Unix(-int64(v.Offset), int64(v.Clock)).UTC())})
		}
	case time.Time:
		if hasOddOffset(v) {
			return expression(v.In(value.Offset(0)))
		}
		if _, offset := v.Zone(); offset%60 != 0 { // its zone says that offset
			return fmt.Sprintf("datetime({epochSeconds: %d, nanosecond: %d, timezone: %s})",
				v.Unix(), v.Nanosecond(), neo.Literal(value.Zone(v)))
		}
	}
	if kind := value.KindOf(v); !isPlain(kind) {
		return kind.String() + "(" + neo.Literal(value.Text(v)) + ")"
	}
	return neo.Literal(v)
}

func hasOddOffset(v any) bool {
	switch v := v.(type) {
	case schema.Time:
		return v.Offset%60 != 0
	case time.Time:
		_, offset := v.Zone()
		return offset%60 != 0 && !value.HasZoneName(v)
	}
	return false
}

func floatExpression(f float64) string {
	switch {
	case math.IsNaN(f):
		return "0.0 / 0.0"
	case math.IsInf(f, 0):
		return fmt.Sprintf("%.1f / 0.0", math.Copysign(1, f))
	}
	return neo.Literal(f)
}
