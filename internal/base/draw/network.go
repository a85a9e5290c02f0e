package draw

import (
	"fmt"
	"math"
	"math/cmplx"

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
}

// Network is a graph of a few hundred nodes at most.
type Network struct {
	Nodes []Node
	Edges []Edge
	// Legend names the colours.
	Legend, Notes []string
}

const mostLetters = 36

// half gives half of the node's width and height.
func (n Node) half() point {
	width := widthOf(cut(n.Title, mostLetters)) * 1.05
	for _, text := range n.Lines {
		width = max(width, widthOf(cut(text, mostLetters))*0.92)
	}
	return complex(width/2+9, float64(len(n.Lines)+1)*line/2+4)
}

// SVG draws the same picture each time.
func (n Network) SVG() string {
	halves := value.MapList(n.Nodes, Node.half)
	reach := 50.0
	for _, e := range n.Edges {
		reach = max(reach, widthOf(cut(e.Label, mostLetters))+40)
	}
	places := arrange(halves, n.Edges, reach)

	var c canvas
	labels := make([]point, len(n.Edges))
	between := map[[2]int]int{}
	drawn := map[[2]int]int{}
	pair := func(e Edge) [2]int { return [2]int{min(e.From, e.To), max(e.From, e.To)} }
	for _, e := range n.Edges {
		between[pair(e)]++
	}
	for i, e := range n.Edges {
		nth := float64(drawn[pair(e)])
		drawn[pair(e)]++
		if e.From == e.To {
			labels[i] = c.loop(places[e.From], halves[e.From], nth)
			continue
		}
		along := places[pair(e)[1]] - places[pair(e)[0]]
		along /= complex(cmplx.Abs(along), 0)
		apart := 14.0
		if e.Label != "" { // labels beside steep arrows need their width
			apart = line + 6 + math.Abs(imag(along))*(reach-40)
		}
		bend := along * complex(0, 2*apart*(nth-float64(between[pair(e)]-1)/2))
		via := (places[e.From]+places[e.To])/2 + bend
		from := border(places[e.From], halves[e.From], via)
		to := border(places[e.To], halves[e.To], via)
		c.arrow("M"+xy(from)+" Q"+xy(via)+" "+xy(to), via, to)
		labels[i] = (from + 2*via + to) / 4
		c.hold(labels[i])
	}
	for i, e := range n.Edges {
		if text := cut(e.Label, mostLetters); text != "" {
			size := complex(widthOf(text), line-2)
			c.box(labels[i]-size/2, size, `fill="#fff" opacity=".85"`)
			c.text(labels[i], centred+` font-size="11"`, text)
		}
	}
	for i, node := range n.Nodes {
		c.node(node, places[i], halves[i])
	}
	corner := complex(real(c.low), imag(c.high)+line)
	for i, name := range n.Legend {
		c.box(corner-5i, 10+10i, fill(palette[i%len(palette)]))
		c.text(corner+14, "", cut(name, mostLetters))
		corner += complex(widthOf(cut(name, mostLetters))+30, 0)
	}
	return c.svg("", n.Notes...)
}

// border gives where the way from a box's centre to a point leaves the box.
func border(centre, half, towards point) point {
	way := towards - centre
	return centre + way*complex(min(real(half)/math.Abs(real(way)), imag(half)/math.Abs(imag(way)), 1), 0)
}

func (c *canvas) arrow(path string, before, tip point) {
	back := cmplx.Rect(1, cmplx.Phase(before-tip))
	fmt.Fprintf(&c.body, `<path d="%s" fill="none" stroke="#8c959f"/><polygon points="%s %s %s" fill="%s"/>`+"\n",
		path, xy(tip), xy(tip+back*(9+3.5i)), xy(tip+back*(9-3.5i)), faint)
}

// loop draws the nth arrow from a node to itself, and gives the place for its label.
func (c *canvas) loop(centre, half point, nth float64) point {
	top := centre - complex(0, imag(half))
	rise := complex(0, -40-28*nth)
	side := complex(min(10+5*nth, real(half)-4), 0)
	c.arrow("M"+xy(top-side)+" C"+xy(top-3*side+rise)+" "+xy(top+3*side+rise)+" "+xy(top+side),
		top+3*side+rise, top+side)
	c.hold(top + rise*0.75)
	return top + rise*0.75 - 8i
}

func (c *canvas) node(n Node, centre, half point) {
	colour := palette[n.Colour%len(palette)]
	c.box(centre-half, 2*half, `rx="10" fill="#fff"`)
	c.box(centre-half, 2*half, fmt.Sprintf(`rx="10" fill="%s" fill-opacity=".14" stroke="%[1]s"`, colour))
	y := imag(centre-half) + 4 + line/2
	style := centred
	if len(n.Lines) > 0 {
		style += bold
	}
	c.text(complex(real(centre), y), style, cut(n.Title, mostLetters))
	for i, text := range n.Lines {
		c.text(complex(real(centre-half)+9, y+float64(i+1)*line), ` font-size="11"`, cut(text, mostLetters))
	}
}
