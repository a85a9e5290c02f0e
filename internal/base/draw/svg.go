package draw

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

const (
	ink, faint, rule = "#1f2328", "#656d76", "#d8dee4"
	// line is the height of a line of text.
	line = 16.0

	bold      = ` font-weight="bold"`
	pale      = ` fill="` + faint + `"`
	centred   = ` text-anchor="middle"`
	toTheLeft = ` text-anchor="end"`
)

// palette holds colours that stay apart for the colour-blind.
var palette = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#5e3c99", "#8c6d31", "#56b4e9"}

// Grey is the colour of what belongs to no group.
const Grey = -1

func colour(n int) string {
	switch {
	case n == Grey:
		return "#8c959f"
	case n < len(palette):
		return palette[n]
	}
	return fmt.Sprintf("hsl(%d,65%%,%d%%)", n*137%360, 32+n%3*9) // the golden angle keeps hues apart
}

var widths = &runewidth.Condition{StrictEmojiNeutral: true}

func cut(text string, most int) string {
	return widths.Truncate(value.Printable(strings.ToValidUTF8(text[:min(len(text), 8*most)], "")), most, "…")
}

// widthOf errs on the wide side, since the reader's font is not known.
func widthOf(text string) (width float64) {
	for _, r := range text {
		switch {
		case strings.ContainsRune("ijl.,:;'| ", r):
			width += 4
		case strings.ContainsRune("mwMW@%…", r):
			width += 12
		case unicode.IsUpper(r):
			width += 9
		default:
			width += 7.5 * float64(widths.RuneWidth(r))
		}
	}
	return width
}

// point is a place or a direction: x + yi.
type point = complex128

// canvas grows to hold what is drawn on it.
type canvas struct {
	body strings.Builder
	// plain has the lines of the same picture as text.
	plain     []string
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

// Key says what a colour stands for.
type Key struct {
	Name   string
	Colour int
	// Line is set for the colour of lines.
	Line bool
}

// legend goes below all that has been drawn, in lines of about that width.
func (c *canvas) legend(keys []Key) {
	left, right := real(c.low), max(real(c.high), real(c.low)+400)
	at := complex(left, imag(c.high)+line)
	for _, key := range keys {
		name := cut(key.Name, mostLetters)
		if real(at) > left && real(at)+widthOf(name) > right {
			at = complex(left, imag(at)+line)
		}
		size := 10 + 10i
		if key.Line {
			size = 10 + 2i
		}
		c.box(at-complex(0, imag(size)/2), size, fill(colour(key.Colour)))
		c.text(at+14, "", name)
		at += complex(widthOf(name)+28, 0)
	}
}

// svg puts a title above the drawing and notes below it, on white, which a dark theme leaves readable.
// The plain text becomes the description, which is also what a screen reader says.
func (c *canvas) svg(title string, notes ...string) string {
	const margin = 12 + 12i
	if title != "" {
		title = cut(title, 120)
		c.hold(c.low + complex(widthOf(title)*1.1, 0))
		c.text(c.low-line*1i, bold, title)
		c.plain = append([]string{title}, c.plain...)
	}
	for _, note := range notes {
		note = cut(note, 160)
		c.plain = append(c.plain, note)
		c.text(complex(real(c.low), imag(c.high)+line*0.75), pale, note)
	}
	corner, size := c.low-margin, c.high-c.low+2*margin
	frame := fmt.Sprintf(`width="%.0f" height="%.0f"`, math.Ceil(real(size)), math.Ceil(imag(size)))
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" %s viewBox="%.0f %.0f %.0f %.0f" `+
		`font-family="sans-serif" font-size="12" fill="%s">`+"\n<desc>%[8]s</desc>\n"+
		`<rect x="%.0[2]f" y="%.0[3]f" %[1]s fill="#fff"/>`+"\n%[7]s</svg>\n",
		frame, real(corner), imag(corner), math.Ceil(real(size)), math.Ceil(imag(size)), ink, c.body.String(),
		strings.Join(value.MapList(c.plain, escape), "\n"))
}

// Plain gives the text form of a picture that this package drew, and nothing for any other.
func Plain(svg string) string {
	_, rest, _ := strings.Cut(svg, "<desc>")
	text, _, _ := strings.Cut(rest, "</desc>")
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&#34;", `"`, "&#39;", "'", "&amp;", "&").Replace(text)
}
