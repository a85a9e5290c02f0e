package draw

import (
	"fmt"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

const (
	ink, faint, rule = "#1f2328", "#656d76", "#d8dee4"
	// letter is about the width of one, and line the height of a line of text.
	letter, line = 7.0, 16.0

	bold      = ` font-weight="bold"`
	pale      = ` fill="` + faint + `"`
	centred   = ` text-anchor="middle"`
	toTheLeft = ` text-anchor="end"`
)

// palette holds colours that stay apart for the colour-blind.
var palette = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6d31", "#7f7f7f"}

var widths = &runewidth.Condition{StrictEmojiNeutral: true}

func cut(text string, most int) string {
	return widths.Truncate(value.Printable(strings.ToValidUTF8(text[:min(len(text), 8*most)], "")), most, "…")
}

func widthOf(text string) float64 { return letter * float64(widths.StringWidth(text)) }

// point is a place or a direction: x + yi.
type point = complex128

// canvas grows to hold what is drawn on it.
type canvas struct {
	body      strings.Builder
	low, high point
	used      bool
}

func (c *canvas) hold(points ...point) {
	for _, p := range points {
		if !c.used {
			c.low = p
			c.high = p
			c.used = true
		}
		c.low = complex(min(real(c.low), real(p)), min(imag(c.low), imag(p)))
		c.high = complex(max(real(c.high), real(p)), max(imag(c.high), imag(p)))
	}
}

func xy(p point) string { return fmt.Sprintf("%.1f,%.1f", real(p), imag(p)) }

// text centres a line on the height of p.
func (c *canvas) text(p point, style, words string) {
	width := widthOf(words)
	before := 0.0
	if strings.Contains(style, centred) {
		before = width / 2
	} else if strings.Contains(style, toTheLeft) {
		before = width
	}
	c.hold(p-complex(before, line/2), p+complex(width-before, line/2))
	fmt.Fprintf(&c.body, `<text x="%.1f" y="%.1f"%s>%s</text>`+"\n", real(p), imag(p)+4, style, escape(words))
}

func (c *canvas) box(corner, size point, style string) {
	c.hold(corner, corner+size)
	fmt.Fprintf(&c.body, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" %s/>`+"\n", real(corner), imag(corner),
		real(size), imag(size), style)
}

func fill(colour string) string { return `fill="` + colour + `"` }

// svg puts a title above the drawing and notes below it, on white, which a dark theme leaves readable.
func (c *canvas) svg(title string, notes ...string) string {
	const margin = 12 + 12i
	if title != "" {
		c.text(c.low-line*1i, bold, cut(title, 80))
	}
	for _, note := range notes {
		c.text(complex(real(c.low), imag(c.high)+line*0.75), pale, note)
	}
	corner, size := c.low-margin, c.high-c.low+2*margin
	frame := fmt.Sprintf(`width="%.0f" height="%.0f"`, math.Ceil(real(size)), math.Ceil(imag(size)))
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" %s viewBox="%.0f %.0f %.0f %.0f" `+
		`font-family="sans-serif" font-size="12" fill="%s">`+"\n"+
		`<rect x="%.0[2]f" y="%.0[3]f" %[1]s fill="#fff"/>`+"\n%[7]s</svg>\n",
		frame, real(corner), imag(corner), math.Ceil(real(size)), math.Ceil(imag(size)), ink, c.body.String())
}
