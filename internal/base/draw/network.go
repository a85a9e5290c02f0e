package draw

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Node is a rounded box of text.
type Node struct {
	Title string
	Lines []string
	// Colour is the same number for nodes of one colour.
	Colour int
}

// Edge is an arrow between two nodes, by their positions.
type Edge struct {
	From, To int
	Label    string
	// Quiet leaves the label to the plain text, where the legend or a note gives it.
	Quiet bool
	// Both puts a head on each end.
	Both   bool
	Colour int
}

// Network is a graph of a few hundred nodes at most.
type Network struct {
	Title  string
	Nodes  []Node
	Edges  []Edge
	Legend []Key
	Notes  []string
}

const (
	mostLetters = 36
	// Loops stand one below the other beside their box, with their captions further out.
	loopWidth, loopPitch = 26.0, 24.0
)

// half gives half of the node's width and height.
func (n Node) half() point {
	width := widthOf(cut(n.Title, mostLetters))
	if len(n.Lines) > 0 {
		width *= 1.1 // it is bold
	}
	for _, text := range n.Lines {
		width = max(width, widthOf(cut(text, mostLetters))*0.92)
	}
	return complex(max(width/2+7, 12), float64(len(n.Lines)+1)*line/2+4)
}

func (e Edge) caption() string {
	if e.Quiet {
		return ""
	}
	return cut(e.Label, mostLetters)
}

func (e Edge) pair() [2]int { return [2]int{min(e.From, e.To), max(e.From, e.To)} }

// SVG draws the same picture each time. No line passes under a box or under another's caption, and none of those
// covers another.
func (n Network) SVG() string {
	var c canvas
	boxes, yards := n.place()
	obstacles := slices.Concat(boxes, slices.DeleteFunc(slices.Clone(yards), func(r rect) bool { return r.half == 0 }))
	captions, obstacles := n.placeCaptions(boxes, obstacles)
	loops := make([]int, len(boxes))
	for i, e := range n.Edges {
		c.body.WriteString(`<g class="edge">` + "\n")
		if e.From == e.To {
			c.loop(e, boxes[e.From], yards[e.From], loops[e.From])
			loops[e.From]++
		} else {
			berth := leastBerth + i*3%(mostBerth-leastBerth+1) // so that lines around one corner stay apart
			c.link(e, boxes[e.From], boxes[e.To], captions[i], obstacles, float64(berth))
		}
		c.body.WriteString("</g>\n")
	}
	for i, node := range n.Nodes {
		c.node(node, boxes[i])
	}
	c.legend(n.Legend)
	c.plain = n.plain()
	return c.svg(n.Title, n.Notes...)
}

// place gives each node's box, and the yard beside it that holds its loops.
func (n Network) place() (boxes, yards []rect) {
	boxes, yards = make([]rect, len(n.Nodes)), make([]rect, len(n.Nodes))
	degrees := make([]float64, len(n.Nodes))
	widest, parallel := map[[2]int]float64{}, map[[2]int]float64{}
	for _, e := range n.Edges {
		width := widthOf(e.caption())
		if yard := &yards[e.From]; e.From == e.To {
			yard.half = complex(max(real(yard.half), (loopWidth+width)/2), imag(yard.half)+loopPitch/2)
			continue
		}
		if parallel[e.pair()]++; parallel[e.pair()] == 1 {
			degrees[e.From]++
			degrees[e.To]++
		}
		widest[e.pair()] = max(widest[e.pair()], width)
	}
	plots := make([]rect, len(n.Nodes)) // each a box with its yard
	for i, node := range n.Nodes {
		half := node.half()
		boxes[i].half = complex(real(half), max(imag(half), imag(yards[i].half)))
		plots[i].half = boxes[i].half + complex(real(yards[i].half), 0)
	}
	density := 1.0
	if len(n.Nodes) <= 100 { // a small picture can afford more room for many lines
		density = min(max(float64(len(parallel))/float64(len(n.Nodes)), 1), 4)
	}
	var links []spring
	for _, e := range n.Edges {
		if count := parallel[e.pair()]; count > 0 {
			delete(parallel, e.pair())
			crowd := 16 * math.Sqrt((degrees[e.From]+degrees[e.To])*density)
			if widest[e.pair()] > 0 { // the captions of many lines compete for places
				crowd *= density
			}
			room := max(widest[e.pair()]+2*gap+8*count, crowd)
			links = append(links, spring{
				a: e.From, b: e.To, length: room + cmplx.Abs(plots[e.From].half) + cmplx.Abs(plots[e.To].half),
				middle: complex(max(widest[e.pair()]*0.46+2, 4), (count*(line+gap)-gap)/2),
			})
		}
	}
	arrange(plots, links)
	pulls := make([]float64, len(plots)) // positive where most links leave to the right
	for _, link := range links {
		pull := math.Cos(cmplx.Phase(plots[link.b].centre - plots[link.a].centre))
		pulls[link.a] += pull
		pulls[link.b] -= pull
	}
	for i, plot := range plots {
		side := 1.0
		if pulls[i] > 0.1 {
			side = -1
		}
		boxes[i].centre = plot.centre - complex(side*real(yards[i].half), 0)
		if yards[i].half != 0 {
			yards[i].centre = plot.centre + complex(side*real(boxes[i].half), 0)
			yards[i].half = complex(real(yards[i].half), imag(plot.half))
		}
	}
	return boxes, yards
}

func without(obstacles []rect, own ...rect) []rect {
	return slices.DeleteFunc(slices.Clone(obstacles), func(o rect) bool { return slices.Contains(own, o) })
}

// placeCaptions adds the captions to the obstacles. Parallel edges get one even if it is empty, to hold them apart.
func (n Network) placeCaptions(boxes, obstacles []rect) (captions, all []rect) {
	captions = make([]rect, len(n.Edges))
	paths := make([][]point, len(n.Edges))
	parallel := map[[2]int]int{}
	for _, e := range n.Edges {
		parallel[e.pair()]++
	}
	for i, e := range n.Edges {
		if from, to := boxes[e.From], boxes[e.To]; from != to && (e.caption() != "" || parallel[e.pair()] > 1) {
			paths[i] = trim(route(from.centre, to.centre, without(obstacles, from, to), leastBerth), from, to)
		}
	}
	for i, e := range n.Edges {
		if path := paths[i]; path != nil {
			half := 1 + 1i
			if e.caption() != "" {
				half = complex(widthOf(e.caption())*0.46+2, line/2-1)
			}
			captions[i] = settle(half, path, obstacles, paths)
			obstacles = append(obstacles, captions[i])
			paths[i] = []point{path[0], captions[i].centre, path[len(path)-1]}
		}
	}
	return captions, obstacles
}

// link draws an arrow through its caption, if it has one.
func (c *canvas) link(e Edge, from, to, caption rect, obstacles []rect, berth float64) {
	var path []point
	if caption.half == 0 {
		path = route(from.centre, to.centre, without(obstacles, from, to), berth)
	} else {
		path = slices.Concat(route(from.centre, caption.centre, without(obstacles, from, caption), berth),
			route(caption.centre, to.centre, without(obstacles, to, caption), berth)[1:])
	}
	path = trim(path, from, to)
	c.hold(path...)
	c.stroke(curve(path, without(obstacles, caption), caption.centre), e.Colour)
	c.head(path[len(path)-2], path[len(path)-1], e.Colour)
	if e.Both {
		c.head(path[1], path[0], e.Colour)
	}
	if e.caption() != "" {
		c.box(caption.centre-caption.half, 2*caption.half, `fill="#fff"`)
		c.text(caption.centre, centred+small, e.caption())
	}
}

const small = ` font-size="11"`

func (c *canvas) stroke(path string, n int) {
	fmt.Fprintf(&c.body, `<path d="%s" fill="none" stroke="%s"/>`+"\n", path, colour(n))
}

func (c *canvas) head(before, tip point, n int) {
	back := cmplx.Rect(1, cmplx.Phase(before-tip))
	fmt.Fprintf(&c.body, `<polygon points="%s %s %s" fill="%s"/>`+"\n",
		xy(tip), xy(tip+back*(8+3i)), xy(tip+back*(8-3i)), colour(n))
}

// loop draws the nth arrow from a node to itself.
func (c *canvas) loop(e Edge, box, yard rect, nth int) {
	side, style := 1.0, small
	if real(yard.centre) < real(box.centre) {
		side, style = -1, small+toTheLeft
	}
	at := func(out, down float64) point {
		return box.centre + complex(side*(real(box.half)+out), (float64(nth)+0.5)*loopPitch-imag(box.half)+down)
	}
	c.stroke(fmt.Sprintf("M%s L%s Q%s %s Q%s %s L%s", xy(at(0, -6)), xy(at(10, -6)), xy(at(20, -6)), xy(at(20, 0)),
		xy(at(20, 6)), xy(at(10, 6)), xy(at(0, 6))), e.Colour)
	c.head(at(10, 6), at(0, 6), e.Colour)
	c.hold(at(loopWidth, 0))
	if e.caption() != "" {
		c.text(at(loopWidth-1, 0), style, e.caption())
	}
}

func (c *canvas) node(n Node, box rect) {
	corner := box.centre - box.half
	c.body.WriteString(`<g class="node">` + "\n")
	c.box(corner, 2*box.half, fmt.Sprintf(`rx="6" fill="%s" fill-opacity=".25" stroke="%[1]s"`, colour(n.Colour)))
	y := imag(box.centre) - float64(len(n.Lines))*line/2
	style := centred
	if len(n.Lines) > 0 {
		style += bold
	}
	c.text(complex(real(box.centre), y), style, cut(n.Title, mostLetters))
	for i, text := range n.Lines {
		c.text(complex(real(corner)+7, y+float64(i+1)*line), small, cut(text, mostLetters))
	}
	c.body.WriteString("</g>\n")
}

// plain spells the arrows, and the nodes that have none, much as Cypher would.
func (n Network) plain() (lines []string) {
	const most = 80
	name := func(at int) string { return "(" + cut(n.Nodes[at].Title, mostLetters) + ")" }
	linked := make([]bool, len(n.Nodes))
	for _, e := range n.Edges {
		linked[e.From], linked[e.To] = true, true
		tail, label := "-", ""
		if e.Both {
			tail = "<-"
		}
		if e.Label != "" {
			label = "[" + cut(e.Label, mostLetters) + "]"
		}
		lines = append(lines, name(e.From)+tail+label+"->"+name(e.To))
	}
	for at := range n.Nodes {
		if !linked[at] {
			lines = append(lines, name(at))
		}
	}
	if len(lines) > most {
		return append(lines[:most], "and "+value.Count(len(lines)-most, "")+" more")
	}
	return lines
}
