package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Series is the points of one colour, each as x + yi. A y that is NaN makes a gap in a line.
type Series struct {
	Key
	Points []complex128
}

// MostSeries is as many as have colours that are easy to tell apart.
const MostSeries = 8

// Scatter draws a dot for each point.
func (ch Chart) Scatter(all []Series) string { return ch.series(all, (*plot).dots) }

// Lines joins the points of each series from left to right.
func (ch Chart) Lines(all []Series) string { return ch.series(all, (*plot).trace) }

func isGap(p point) bool { return math.IsNaN(imag(p)) }

func (ch Chart) series(all []Series, paint func(*plot, Series, int)) string {
	var extent canvas
	var keys []Key
	count := 0
	for _, s := range all {
		for _, p := range s.Points {
			if !isGap(p) {
				extent.hold(p)
				count++
			}
		}
		if s.Name != "" {
			keys = append(keys, s.Key)
		}
	}
	if count == 0 {
		return ch.empty()
	}
	low, high := extent.low, extent.high
	p := newPlot(ch.X.around(real(low), real(high), plotWidth, false),
		ch.Y.around(imag(low), imag(high), plotHeight, true))
	for _, s := range all {
		paint(p, s, count)
	}
	p.legend(keys)
	p.plain = append(p.sketch(all),
		fmt.Sprintf("%s; across: %s, %s to %s; up: %s, %s to %s", value.Count(count, "point"),
			ch.X.title(), ch.X.exact(real(low)), ch.X.exact(real(high)),
			ch.Y.title(), ch.Y.exact(imag(low)), ch.Y.exact(imag(high))))
	return p.svg(ch.Title, ch.Notes...)
}

// dots leaves out a dot that another of its colour would cover, so that the picture's size is bounded.
func (p *plot) dots(s Series, count int) {
	radius, grid := 3.0, 1.0
	if count > 500 {
		radius = 1.8
	}
	if count > 10_000 {
		grid = 2
	}
	drawn := map[[2]int]bool{}
	fmt.Fprintf(&p.body, `<g %s fill-opacity=".65">`+"\n", fill(colour(s.Colour)))
	for _, xy := range s.Points {
		if isGap(xy) {
			continue
		}
		at := p.at(real(xy), imag(xy))
		if cell := [2]int{int(real(at) / grid), int(imag(at) / grid)}; !drawn[cell] {
			drawn[cell] = true
			fmt.Fprintf(&p.body, `<circle cx="%.1f" cy="%.1f" r="%g"/>`+"\n", real(at), imag(at), radius)
		}
	}
	p.body.WriteString("</g>\n")
}

// trace keeps the first, lowest, highest and last point in each column of pixels, which looks as all of them would.
func (p *plot) trace(s Series, count int) {
	slices.SortStableFunc(s.Points, func(a, b point) int { return cmp.Compare(real(a), real(b)) })
	column := func(xy point) int { return int(p.x.place(real(xy)) * plotWidth) }
	height := func(a, b point) int { return cmp.Compare(imag(a), imag(b)) }
	var path strings.Builder
	joined := false
	for rest := s.Points; len(rest) > 0; {
		n := 1
		for n < len(rest) && column(rest[n]) == column(rest[0]) {
			n++
		}
		joined = joined && !isGap(rest[0])
		if run := slices.DeleteFunc(slices.Clone(rest[:n]), isGap); len(run) > 0 {
			if !joined {
				path.WriteString("M" + xy(p.at(real(run[0]), imag(run[0]))))
			}
			kept := []point{run[0], slices.MinFunc(run, height), slices.MaxFunc(run, height), run[len(run)-1]}
			for _, at := range slices.Compact(kept) { // a point on its own becomes a dot, by its round cap
				path.WriteString("L" + xy(p.at(real(at), imag(at))))
			}
		}
		joined, rest = !isGap(rest[n-1]), rest[n:]
	}
	fmt.Fprintf(&p.body, `<path d="%s" fill="none" stroke="%s" stroke-width="1.8" stroke-linecap="round" `+
		`stroke-linejoin="round"/>`+"\n", &path, colour(s.Colour))
	if count <= 60 {
		p.dots(s, count)
	}
}

// sketch draws the points in characters.
func (p *plot) sketch(all []Series) (lines []string) {
	const columns, rows, marks = 64, 12, "*o+x#@%=."
	grid := make([][]byte, rows)
	for i := range grid {
		grid[i] = []byte(strings.Repeat(" ", columns))
	}
	var keys []string
	for _, s := range all {
		mark := marks[(s.Colour+len(marks))%len(marks)]
		for _, xy := range s.Points {
			if !isGap(xy) {
				row, column := int((1-p.y.place(imag(xy)))*rows), int(p.x.place(real(xy))*columns)
				grid[max(min(row, rows-1), 0)][max(min(column, columns-1), 0)] = mark
			}
		}
		if s.Name != "" {
			keys = append(keys, string(mark)+" "+cut(s.Name, mostLetters))
		}
	}
	for _, row := range grid {
		lines = append(lines, "│"+strings.TrimRight(string(row), " "))
	}
	lines = append(lines, "└"+strings.Repeat("─", columns))
	if keys != nil {
		lines = append(lines, strings.Join(keys, "  "))
	}
	return lines
}
