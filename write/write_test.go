package write_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

func TestMain(m *testing.M) {
	// A zone with a change of clocks shows any result that depends on the host's.
	time.Local = Must(time.LoadLocation("Europe/Berlin"))
	testgraph.Main(m)
}

type row = []any

// table takes the names of the columns with spaces between them.
func table(names string, rows ...row) *frame.Stream {
	return Must(frame.FromRows(strings.Fields(names), rows)).Stream()
}

func generate(names string, n int, each func(i int) row) *frame.Stream {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = each(i)
	}
	return table(names, rows...)
}

// key takes parts as the command does.
func key(parts ...string) (k schema.Key) {
	for _, part := range parts {
		if property, column, ok := strings.Cut(part, "="); ok {
			k = append(k, schema.KeyPart{Property: property, Column: column})
		} else {
			k = append(k, schema.KeyPart{Column: part})
		}
	}
	return k
}

// people maps rows to P nodes by id.
func people(g *testgraph.Graph, mode schema.Mode) schema.NodeMapping {
	return schema.NodeMapping{Labels: g.Labels("P@"), Key: key("id"), Mode: mode}
}

// knows maps the columns a and b to K relationships between P nodes.
func knows(g *testgraph.Graph, mode schema.Mode) schema.RelationshipMapping {
	return schema.RelationshipMapping{
		Type: g.Name("K@"), Mode: mode,
		Source: schema.Endpoint{Label: g.Name("P@"), Key: key("id=a")},
		Target: schema.Endpoint{Label: g.Name("P@"), Key: key("id=b")},
	}
}

// outcome is what a write gave.
type outcome struct {
	*graph.Report
	t   *testing.T
	err error
}

func ended(t *testing.T, report *graph.Report, err error) outcome {
	t.Helper()
	r := report
	Equal(t, r.Written+r.Sent+r.Folded+r.Filtered+r.Rejected+r.NotAttempted+r.Unknown, r.Read)
	Equal(t, min(r.Written, r.Folded, r.Filtered, r.Rejected, r.NotAttempted, r.Unknown) >= 0, true)
	return outcome{report, t, err}
}

func nodes(t *testing.T, g *testgraph.Graph, rows *frame.Stream, m schema.NodeMapping, opts write.Options) outcome {
	t.Helper()
	report, err := write.Nodes(t.Context(), g.DB, rows, m, opts)
	return ended(t, report, err)
}

func relationships(
	t *testing.T, g *testgraph.Graph, rows *frame.Stream, m schema.RelationshipMapping, opts write.Options,
) outcome {
	t.Helper()
	report, err := write.Relationships(t.Context(), g.DB, rows, m, opts)
	return ended(t, report, err)
}

func query(t *testing.T, g *testgraph.Graph, rows *frame.Stream, cypher string, opts write.Options) outcome {
	t.Helper()
	report, err := write.Query(t.Context(), g.DB, rows, g.Name(cypher), opts)
	return ended(t, report, err)
}

type counts struct{ Written, Sent, Folded, Filtered, Rejected, NotAttempted, Unknown int64 }

func (o outcome) counts() counts {
	return counts{o.Written, o.Sent, o.Folded, o.Filtered, o.Rejected, o.NotAttempted, o.Unknown}
}

func (o outcome) gives(want counts) outcome {
	o.t.Helper()
	OK(o.t, o.err)
	Equal(o.t, o.counts(), want)
	return o
}

func (o outcome) fails(phrases ...string) outcome {
	o.t.Helper()
	Fails(o.t, o.err, phrases...)
	return o
}

// keeping gives options that collect the rejected rows.
func keeping(rejected **frame.Frame) write.Options {
	return write.Options{Rejects: func(_ context.Context, rows *frame.Stream) (err error) {
		*rejected, err = rows.Collect()
		return err
	}}
}

var (
	plain    = write.Options{}
	tolerant = write.Options{Rejects: func(context.Context, *frame.Stream) error { return nil }}
)

func causes(o outcome) (texts []string) {
	for _, reject := range o.Rejects {
		texts = append(texts, string(reject.Kind)+": "+reject.Error())
	}
	return texts
}

func TestAValuePastTheLimitIsABadRow(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	rows := Must(frame.FromRows([]string{"big"}, [][]any{{[]byte{1}}, {make([]byte, 256<<20)}}))
	report, err := write.Nodes(t.Context(), g.DB, rows.Stream(),
		schema.NodeMapping{Labels: g.Labels("A@"), Mode: schema.Create}, write.Options{})
	Fails(t, err, `row 2, column "big": the value takes more than 256 MiB`)
	Equal(t, report.Written, 0)
}
