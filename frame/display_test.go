package frame_test

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/draw"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

const hostile = `<script>"&'` + "\x00\x1b\xff\uffff"

// texts gives the words that a reader of the markup sees, and fails on markup that came from data.
func texts(t *testing.T, markup string) (all []string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader("<all>" + markup + "</all>")); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		}
		OK(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			Equal(t, token.Name.Local == "script", false)
			Equal(t, slices.ContainsFunc(token.Attr, func(a xml.Attr) bool {
				return strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf")
			}), false)
		case xml.CharData:
			all = append(all, string(token))
		}
	}
}

func TestTextStaysText(t *testing.T) {
	f := Must(frame.FromRows([]string{hostile, "n"}, [][]any{{hostile, 1}, {"b", 2}}))
	entity := graph.Entity{
		Name:       hostile,
		Count:      1,
		Properties: []graph.Property{{Name: hostile, Types: map[string]int64{"string": 1}}},
		Ends:       []graph.Ends{{Source: []string{hostile}, Count: 1}},
	}
	s := &graph.Schema{Labels: []graph.Entity{entity}, Types: []graph.Entity{entity}}
	for _, markup := range []string{
		f.HTML(), Must(f.DrawBars(hostile, "n")).SVG(), Must(f.DrawBars(hostile, "")).SVG(),
		Must(of(hostile, 1).DrawHistogram(hostile)).SVG(),
		Must(f.DrawGraph(frame.GraphOptions{Source: hostile, Target: "n", Label: hostile})).SVG(), s.HTML(),
		s.Diagram().SVG(),
		(&graph.Report{
			Warnings: []string{hostile},
			Rejects:  []graph.Reject{{Cause: hostile}},
			Plan:     &graph.Plan{Cypher: []string{hostile}},
		}).HTML(),
	} {
		Says(t, texts(t, markup), `<script>"&'`)
	}
	Equal(t, strings.Contains(s.Mermaid(), "script>") || strings.Count(s.Mermaid(), `"`) != 6, false)
	Equal(t, []string{(*frame.Frame)(nil).HTML(), (*graph.Report)(nil).HTML(), (*graph.Schema)(nil).HTML()},
		[]string{"no frame", "no report", "The graph is empty."})
}

func TestHTMLIsBoundedAndShowsNulls(t *testing.T) {
	html := of("v", append([]any{nil, "", "null"}, slices.Repeat([]any{strings.Repeat("x", 10_000)}, 1000)...)...).
		HTML()
	Equal(t, len(html) < 10_000, true)
	shown := slices.DeleteFunc(texts(t, html), func(text string) bool { return strings.TrimSpace(text) == "" })
	Equal(t, shown[:5], []string{"v", "string", "null", `""`, `"null"`})
	Says(t, shown, "1,003 rows (20 shown)")
}

func TestPicturesOfAwkwardNumbers(t *testing.T) {
	for _, cells := range [][]any{
		{},
		{nil},
		{0.0},
		{5.0, 5.0},
		{-math.MaxFloat64, math.MaxFloat64},
		{5e-324, 1e-323},
		{1e18, 1e18 + 128},
		{-3.0, math.NaN(), math.Inf(1)},
	} {
		f := of("v", cells...)
		Says(t, texts(t, Must(f.DrawHistogram("v")).SVG()), "rows by v")
		Says(t, texts(t, Must(f.DrawBars("v", "v")).SVG()), "v by v")
	}
	Says(t, texts(t, Must(of("v", 1.0, nil, math.NaN()).DrawHistogram("v")).SVG()), "not shown: 2 rows")
	Fails(t, failure(of("v", "a").DrawHistogram("v")), "cast it")
}

func TestANumberOnAnEdgeIsInTheBinThatStartsThere(t *testing.T) {
	counts, first, step := draw.Bins([]float64{0, 0.3, 0.29, 2.9})
	Equal(t, []float64{first, step}, []float64{0, 0.1})
	Equal(t, []int{counts[2], counts[3], counts[29], len(counts)}, []int{1, 1, 1, 30})
}
