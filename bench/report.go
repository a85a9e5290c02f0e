package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// speedUp tells how many times faster a contestant was than the plain loop or, without one, than the first.
func (r result) speedUp(i int) float64 {
	baseline := max(slices.IndexFunc(r.contestants, func(c contestant) bool { return c.name == plain }), 0)
	return r.medians[baseline].seconds / r.medians[i].seconds
}

func table(results []result) string {
	var out strings.Builder
	out.WriteString("| Job | Contestant | Seconds | Speed | Client CPU | Server CPU | Client MB |\n" +
		"|---|---|--:|--:|--:|--:|--:|\n")
	for at, r := range results {
		name := r.name
		if r.target > 0 {
			name += fmt.Sprintf(" (target %v×)", r.target)
		}
		for i, m := range r.medians {
			speed := fmt.Sprintf("%.2f×", r.speedUp(i))
			cpu := fmt.Sprintf("%.1f", m.clientCPU)
			memory := fmt.Sprintf("%.0f", m.megabytes)
			speed += m.note
			switch {
			case m.failure != "":
				speed = m.failure
			case r.grown && at > 0:
				speed = fmt.Sprintf("%.1f× the time", m.seconds/results[at-1].medians[i].seconds)
			case len(r.medians) == 1:
				speed = m.note
			case r.contestants[i].name == ours && r.speedUp(i) < r.target:
				speed += " (missed)"
			}
			if m.clientCPU == 0 { // the server did it all
				cpu, memory = "", ""
			}
			fmt.Fprintf(&out, "| %s | %s | %.2f | %s | %s | %.1f | %s |\n", name, r.contestants[i].name, m.seconds,
				speed, cpu, m.serverCPU, memory)
			name = ""
		}
	}
	return out.String()
}

// chart draws a bar for each contestant's speed.
func chart(results []result) string {
	const width, left, bars, line = 640, 170, 400, 17
	most := 1.0
	for _, r := range results {
		for i, m := range r.medians {
			if m.failure == "" {
				most = max(most, r.speedUp(i))
			}
		}
	}
	var body strings.Builder
	y := 24
	text := func(x float64, style, words string) {
		fmt.Fprintf(&body, "<text x=\"%.0f\" y=\"%d\"%s>%s</text>\n", x, y, style, html.EscapeString(words))
	}
	text(12, ` font-size="14"`, "Speed against the plain loop (longer is faster)")
	for _, r := range results {
		y += line + 10
		text(12, ` font-weight="bold"`, r.name)
		for i, c := range r.contestants {
			y += line
			length := bars * r.speedUp(i) / most
			colour := "#aab2bb"
			figure := fmt.Sprintf("%.1f×", r.speedUp(i))
			if c.name == ours {
				colour = "#0b6bcb"
			}
			if r.medians[i].failure != "" {
				length = 0
				figure = r.medians[i].failure
			}
			text(left-8, ` text-anchor="end"`, c.name)
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%.0f\" height=\"12\" fill=\"%s\"/>\n", left, y-10,
				length, colour)
			text(left+length+6, "", figure)
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" `+
		`font-size="12" fill="#1f2328">`+
		"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n", width, y+line, &body)
}
