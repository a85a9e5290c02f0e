package draw

import (
	"fmt"
	"math"
	"strings"
)

// Chart is what all charts have.
type Chart struct {
	Title string
	X, Y  Scale
	Notes []string
}

const plotWidth, plotHeight = 560, 280

// plot is a canvas with two axes, which meet at its origin.
type plot struct {
	canvas
	x, y axis
}

func newPlot(x, y axis) *plot {
	p := &plot{x: x, y: y}
	p.hold(0, complex(plotWidth, -plotHeight))
	for _, tick := range y.ticks {
		level := complex(0, -y.place(tick)*plotHeight)
		p.box(level-0.5i, plotWidth+1i, fill(rule))
		p.text(level-6, toTheLeft+pale, y.spell(tick))
	}
	left := real(p.low) - line/2
	fmt.Fprintf(&p.body, `<text transform="translate(%.1f,%d) rotate(-90)"%s>%s</text>`+"\n", left, -plotHeight/2,
		centred, escape(cut(y.title(), 44)))
	p.hold(complex(left-line*0.75, 0))
	p.ruler(x, 0, plotWidth)
	return p
}

// ruler draws a level axis that starts at a corner.
func (c *canvas) ruler(x axis, corner point, width float64) {
	c.box(corner, complex(width, 1), fill(faint))
	for _, tick := range x.ticks {
		at := corner + complex(x.place(tick)*width, 0)
		c.box(at-0.5, 1+5i, fill(faint))
		c.text(at+(line-1)*1i, centred+pale, x.spell(tick))
	}
	c.text(corner+complex(width/2, 2*line+2), centred, x.title())
}

func (p *plot) at(x, y float64) point {
	return complex(p.x.place(x)*plotWidth, -p.y.place(y)*plotHeight)
}

func (ch Chart) empty() string { return new(canvas).svg(ch.Title, append(ch.Notes, "no numbers")...) }

// Bar is a finite number with its name.
type Bar struct {
	Name  string
	Value float64
}

// lengths gives the axis of bars, and where on it they start: at zero, or on a log scale at a power of ten.
func (s Scale) lengths(bars []Bar, length float64, upright bool) (a axis, base float64) {
	low, high := 0.0, 0.0
	if s.Log {
		low = math.MaxFloat64
	}
	for _, bar := range bars {
		if bar.Value > 0 || !s.Log {
			low, high = min(low, bar.Value), max(high, bar.Value)
		}
	}
	switch {
	case s.Log:
		base = max(math.Pow(10, math.Ceil(log10(low)-1e-9)-1), math.SmallestNonzeroFloat64)
		if s.Whole && base < 1 {
			base = 0.5
		}
		low = base
	case low == high:
		high = 1
	}
	return s.over(low, high, length, upright), base
}

// Bars draws level bars, whose lengths are on the scale X.
func (ch Chart) Bars(bars []Bar) string {
	const length, pitch = 420, 20
	if len(bars) == 0 {
		return ch.empty()
	}
	x, base := ch.X.lengths(bars, length, false)
	var c canvas
	for i, bar := range bars {
		y := float64(i * pitch)
		from := x.place(min(bar.Value, base)) * length
		to := x.place(max(bar.Value, base)) * length
		c.text(complex(-8, y), toTheLeft, cut(bar.Name, 32))
		c.box(complex(from, y-7), complex(to-from, 14), fill(palette[0]))
		c.text(complex(to+6, y), pale, figure(bar.Value, 4))
	}
	c.box(complex(x.place(base)*length-0.5, -10), complex(1, float64(len(bars)*pitch)), fill(faint))
	if x.Log {
		c.ruler(x, complex(0, float64(len(bars)*pitch-10)), length)
	}
	c.plain = plainBars(bars, x, base)
	return c.svg(ch.Title, ch.Notes...)
}

func plainBars(bars []Bar, a axis, base float64) (lines []string) {
	var names, numbers int
	for _, bar := range bars {
		names = max(names, widths.StringWidth(cut(bar.Name, 52)))
		numbers = max(numbers, len(figure(bar.Value, 4)))
	}
	for _, bar := range bars {
		blocks := ""
		if bar.Value != 0 {
			from, to := a.place(min(bar.Value, base)), a.place(max(bar.Value, base))
			blocks = "  " + strings.Repeat(" ", int(from*40)) + strings.Repeat("█", max(int((to-from)*40+0.5), 1))
		}
		lines = append(lines,
			fmt.Sprintf("%s  %*s%s", widths.FillRight(cut(bar.Name, 52), names), numbers, figure(bar.Value, 4), blocks))
	}
	if a.Log {
		lines = append(lines, "log scale")
	}
	return lines
}
