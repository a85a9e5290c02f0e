package frame_test

import (
	"encoding/xml"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

type area struct {
	X      float64 `xml:"x,attr"`
	Y      float64 `xml:"y,attr"`
	Width  float64 `xml:"width,attr"`
	Height float64 `xml:"height,attr"`
}

// depth is how far a point lies inside, and negative outside.
func (a area) depth(p complex128) float64 {
	return min(real(p)-a.X, a.X+a.Width-real(p), imag(p)-a.Y, a.Y+a.Height-imag(p))
}

func (a area) overlaps(b area) bool {
	return a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height
}

// shape is a node or an edge, as the SVG has it.
type shape struct {
	Class string `xml:"class,attr"`
	Box   struct {
		area
		Fill string `xml:"fill,attr"`
	} `xml:"rect"`
	Path struct {
		D string `xml:"d,attr"`
	} `xml:"path"`
	Texts []struct {
		area
		Anchor string `xml:"text-anchor,attr"`
		Words  string `xml:",chardata"`
	} `xml:"text"`
}

func shapesOf(t *testing.T, p frame.Picture) (page area, nodes, edges []shape) {
	var svg struct {
		Page   []area  `xml:"rect"`
		Shapes []shape `xml:"g"`
	}
	OK(t, xml.Unmarshal([]byte(p.SVG()), &svg))
	for _, s := range svg.Shapes {
		if s.Class == "node" {
			nodes = append(nodes, s)
			continue
		}
		if len(s.Texts) > 0 && s.Box.Width == 0 { // the caption of a loop has no ground
			s.Box.area = area{s.Texts[0].X, s.Texts[0].Y - 10, 6 * float64(len(s.Texts[0].Words)), 13}
			if s.Texts[0].Anchor == "end" {
				s.Box.X -= s.Box.Width
			}
		}
		edges = append(edges, s)
	}
	return svg.Page[0], nodes, edges
}

var pathStep = regexp.MustCompile(`([A-Z])([^A-Z]*)`)

// points follows a path, with a point about every pixel.
func (s shape) points() (all []complex128) {
	for _, step := range pathStep.FindAllStringSubmatch(s.Path.D, -1) {
		var given []complex128
		for pair := range strings.FieldsSeq(step[2]) {
			x, y, _ := strings.Cut(pair, ",")
			given = append(given, complex(Must(strconv.ParseFloat(x, 64)), Must(strconv.ParseFloat(y, 64))))
		}
		if step[1] == "M" {
			all = append(all, given[0])
			continue
		}
		from, to := all[len(all)-1], given[len(given)-1]
		via := map[string]complex128{"L": (from + to) / 2, "Q": given[0]}[step[1]]
		count := math.Ceil(cmplx.Abs(via-from) + cmplx.Abs(to-via))
		for i := 1.0; i <= count; i++ {
			u := complex(i/count, 0)
			all = append(all, (1-u)*(1-u)*from+2*u*(1-u)*via+u*u*to)
		}
	}
	return all
}

// arrowsIn fails on whatever hides something, and gives the arrows as a reader would follow them.
func arrowsIn(t *testing.T, p frame.Picture) (arrows []string) {
	t.Helper()
	page, nodes, edges := shapesOf(t, p)
	all := slices.Concat(edges, nodes)
	for i, a := range all {
		for _, b := range all[:i] {
			if a.Box.Width > 0 && b.Box.Width > 0 && a.Box.overlaps(b.Box.area) {
				t.Fatalf("%v covers %v", a.Texts, b.Texts)
			}
		}
	}
	for i, e := range edges {
		points := e.points()
		for k, other := range all {
			if k != i && slices.ContainsFunc(points, func(p complex128) bool { return other.Box.depth(p) > 0.3 }) {
				t.Fatalf("the line of %v passes under %v", e.Texts, other.Texts)
			}
		}
		Equal(t, slices.ContainsFunc(points, func(p complex128) bool { return page.depth(p) < 0 }), false)
		touched := func(p complex128) string {
			at := slices.IndexFunc(nodes, func(n shape) bool { return n.Box.depth(p) > -0.3 })
			Equal(t, at >= 0, true)
			return nodes[at].Texts[0].Words
		}
		caption := ""
		if len(e.Texts) > 0 {
			caption = e.Texts[0].Words
			Equal(t, slices.ContainsFunc(points, func(p complex128) bool { return e.Box.depth(p) > -6 }), true)
		}
		arrows = append(arrows, touched(points[0])+" -"+caption+"-> "+touched(points[len(points)-1]))
	}
	slices.Sort(arrows)
	return arrows
}

func TestNoLineOfADiagramPassesUnderABox(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		labels, types := 10, 14
		if seed%4 == 0 {
			labels, types = 1+random.IntN(40), random.IntN(81)
		}
		var s graph.Schema
		for i := range labels {
			label := graph.Entity{Name: fmt.Sprint("L", strings.Repeat("a", random.IntN(20)), i), Count: 1}
			for range random.IntN(10) {
				label.Properties = append(label.Properties, graph.Property{
					Name: strings.Repeat("p", 1+random.IntN(25)), Types: map[string]int64{"string": 1},
				})
			}
			s.Labels = append(s.Labels, label)
		}
		var want []string
		for i := range types {
			source, target := s.Labels[random.IntN(labels)].Name, s.Labels[random.IntN(1+random.IntN(labels))].Name
			if i < 2 || random.IntN(10) == 0 {
				target = source
			}
			name := fmt.Sprint(strings.Repeat("T", 1+random.IntN(20)), i)
			s.Types = append(s.Types, graph.Entity{
				Name: name, Ends: []graph.Ends{{Source: []string{source}, Target: []string{target}, Count: 1}},
			})
			want = append(want, source+" (1) -"+name+" (1)-> "+target+" (1)")
		}
		slices.Sort(want)
		Equal(t, arrowsIn(t, s.Diagram()), want)
	}
}

func TestNoLineOfACrowdedGraphPassesUnderANode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var rows [][]any
	for i := range 150 {
		rows = append(rows, []any{0, i + 1}, []any{i + 1, i + 2 + random.IntN(9)})
	}
	Equal(t, len(arrowsIn(t, Must(Must(frame.FromRows([]string{"a", "b"}, rows)).DrawGraph()))), 300)
}
