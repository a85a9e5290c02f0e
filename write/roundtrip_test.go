package write_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

// The server's own text for each value shows its type, its zone and every digit, with no code of ours in between.
const spelt = `MATCH (n:%s) RETURN [v IN [n.a, n.b, n.c] | CASE
	WHEN v IS NULL THEN null
	WHEN v >= '' THEN ['string', v]
	WHEN toStringOrNull(v) IS NOT NULL THEN toString(v)
	WHEN v[0] >= '' OR size(v) = 0 OR toString(v[0]) =~ '-?\\d+' THEN v
	ELSE ['list', [item IN v | toString(item)]] END] ORDER BY n.id`

func TestExactRoundTrip(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		ctx := t.Context()
		folder := t.TempDir()
		rapid.Check(t, func(t *rapid.T) {
			n := rapid.IntRange(1, 6).Draw(t, "rows")
			var stored []any
			a := Column(t, n)
			b := Column(t, n)
			c := Column(t, n)
			for i := range n {
				stored = append(stored, map[string]any{"id": int64(i), "a": a[i], "b": b[i], "c": c[i]})
			}
			g.Raw(t, "MATCH (n:From@) DELETE n")
			g.Raw(t, "UNWIND $rows AS row CREATE (n:From@) SET n = row", "rows", neo.ToDriver(stored))
			exported, err := read.Nodes(ctx, g.DB, read.NodeQuery{Labels: g.Labels("From@"), Exact: true})
			OK(t, err)

			file := filepath.Join(folder, "nodes")
			OK(t, parquet.Write(ctx, file+".parquet", exported.Stream(), parquet.WriteOptions{}))
			OK(t, csv.Write(ctx, file+".csv", exported.Stream(), csv.WriteOptions{}))
			for format, rows := range map[string]*frame.Stream{
				"Parquet": Must(parquet.Open(ctx, file+".parquet", parquet.ReadOptions{})),
				"CSV":     Must(csv.Open(ctx, file+".csv", csv.ReadOptions{})),
			} {
				t.Log(format)
				g.Raw(t, "MATCH (n:To@) DELETE n")
				_, err = write.Nodes(ctx, g.DB, rows, schema.NodeMapping{Labels: g.Labels("To@"), Key: key("id")},
					rapid.SampledFrom(bothWays).Draw(t, "way"))
				OK(t, err)
				Equal(t, g.Raw(t, fmt.Sprintf(spelt, "To@")), g.Raw(t, fmt.Sprintf(spelt, "From@")))
			}
		})
	})
}

func TestValuesArriveAsCypherWouldMakeThem(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for cypher, v := range map[string]any{
			"localdatetime('2024-03-31T02:30')":                 schema.LocalDateTime{Seconds: 1711852200},
			"datetime('2024-10-27T02:30+01:00[Europe/Berlin]')": time.Unix(1729992600, 0).In(time.Local),
			"datetime('2024-10-27T02:30+02:00[Europe/Berlin]')": time.Unix(1729989000, 0).In(time.Local),
			"datetime('2024-10-27T03:00+01:00[Europe/Berlin]')": time.Unix(1729994400, 0).In(time.Local),
			"datetime('1970-01-01T00:00:00.000000001Z')":        time.Unix(0, 1).UTC(),
			"date('0001-01-01')":                                schema.Date(-719162),
			"time('23:59:59-18:00')":                            schema.Time{Clock: 86399e9, Offset: -18 * 3600},
			"duration('PT-1.5S')":                               -1500 * time.Millisecond,
			"point({latitude: 55.6, longitude: 12.6, height: 2})": schema.Point{
				SRID: schema.WGS84Height, X: 12.6, Y: 55.6, Z: 2,
			},
		} {
			o := nodes(t, g, table("id v", row{1, v}), people(g, ""), plain)
			if g.Server == testgraph.Neo4j4 && strings.Contains(cypher, "02:30+01:00") {
				o.fails("4.4 would shift")
				continue
			}
			o.gives(counts{Written: 1})
			Equal(t, g.Raw(t, "MATCH (n:P@) RETURN n.v = "+cypher+", toString(n.v)"),
				g.Raw(t, "RETURN true, toString("+cypher+")"))
		}
	})
}

func TestAValueReplacesOneThatTheServerTakesForIt(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	summer := time.Unix(1729989000, 0).In(time.Local)
	winter := time.Unix(1729992600, 0).In(time.Local)
	for _, v := range []any{summer, winter, summer, 0.0, math.Copysign(0, -1)} {
		nodes(t, g, table("id v", row{1, v}), people(g, ""), plain).gives(counts{Written: 1})
		relationships(t, g, table("a b v", row{1, 1, v}), knows(g, ""), plain).gives(counts{Written: 1})
		g.Has(t, "MATCH (n:P@)-[r]->() RETURN n.v, r.v", row{v, v})
	}
}

func TestAnEditWinsOverItsCompanion(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	rows := table("id name <exact.name>", row{1, "42", `{"integer":"42"}`}, row{2, "edited", `{"integer":"42"}`},
		row{3, nil, `{"integer":"42"}`})
	nodes(t, g, rows, people(g, ""), plain).gives(counts{Written: 3})
	g.Has(t, "MATCH (n:P@) RETURN n.name, size(keys(n)) ORDER BY n.id", row{42, 2}, row{"edited", 2}, row{nil, 1})
}

func TestOddNamesAreStoredAsTyped(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		names := []string{"a b.c", "a`b``", `a\u0060) DETACH DELETE n //\`, "名前: Ünï 😀", "'\"$x{}\n"}
		for _, odd := range names {
			name := g.Name(odd + "@")
			ctx := t.Context()
			end := func(column string) schema.Endpoint {
				return schema.Endpoint{Label: name, Key: schema.Key{{Property: odd, Column: column}}}
			}
			rows := Must(frame.FromRows([]string{"a", "b", odd}, []row{{1, 2, "w"}}))
			m := schema.RelationshipMapping{
				Type:      name,
				Source:    end("a"),
				Target:    end("b"),
				Key:       schema.Key{{Column: odd}},
				Endpoints: schema.MergeEndpoints,
			}
			for range 2 {
				relationships(t, g, rows.Stream(), m, plain).gives(counts{Written: 1})
			}
			f, err := read.Relationships(ctx, g.DB,
				read.RelationshipQuery{Type: name, Source: []string{name}, OrderBy: []string{"source." + odd}})
			OK(t, err)
			got := f.Row(0).Map()
			Same(t, row{f.Len(), got["<rel.type>"], got["<target.labels>"], got["target."+odd], got["rel."+odd]},
				row{1, name, row{name}, 2, "w"})
		}
	})
}

func TestEachZeroIsStoredOverTheOther(t *testing.T) {
	t.Parallel()
	negative := math.Copysign(0, -1)
	values := func(zero float64) row {
		point := schema.Point{SRID: schema.Cartesian3D, X: 1, Y: 2, Z: zero}
		return row{zero, row{1.5, zero}, point, row{point}}
	}
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for _, zero := range []float64{negative, 0, negative} {
			rows := func() *frame.Stream { return table("id a b f l p lp", append(row{1, 1, 1}, values(zero)...)) }
			m := people(g, "")
			k := knows(g, "")
			m.Constants = map[string]any{"c": zero}
			k.Constants = m.Constants
			nodes(t, g, rows(), m, plain).gives(counts{Written: 1})
			relationships(t, g, rows(), k, plain).gives(counts{Written: 1})
			want := append(values(zero), zero)
			g.Has(t, "MATCH (n:P@)-[r]->() UNWIND [n, r] AS e RETURN e.f, e.l, e.p, e.lp, e.c", want, want)
		}
	})
}
