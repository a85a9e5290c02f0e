package draw

import (
	"math"
	"slices"
	"strconv"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Bar is a finite number with its name.
type Bar struct {
	Name  string
	Value float64
}

// figure spells a number in at most so many digits, or in all those of a whole number.
func figure(f float64, digits int) string {
	if n, whole := value.Whole(f); whole && math.Abs(f) < 1e15 {
		return value.Count(n, "")
	}
	if size := math.Abs(f); size >= 1 && size < 1e15 {
		digits = max(digits, int(math.Log10(size))+1)
	}
	return strconv.FormatFloat(f, 'g', digits, 64)
}

// Bars draws horizontal bars from zero.
func Bars(title string, bars []Bar, notes ...string) string {
	const length, pitch = 420, 20
	var low, high float64 // halved, so that their difference is finite
	for _, bar := range bars {
		low, high = min(low, bar.Value/2), max(high, bar.Value/2)
	}
	place := func(f float64) float64 { return (f/2 - low) / max(high-low, math.SmallestNonzeroFloat64) * length }
	var c canvas
	for i, bar := range bars {
		y := float64(i * pitch)
		from := place(min(bar.Value, 0))
		to := place(max(bar.Value, 0))
		c.text(complex(-8, y), toTheLeft, cut(bar.Name, 32))
		c.box(complex(from, y-7), complex(to-from, 14), fill(palette[0]))
		c.text(complex(to+6, y), pale, figure(bar.Value, 4))
	}
	c.box(complex(place(0)-0.5, -10), complex(1, float64(len(bars)*pitch)), fill(faint))
	return c.svg(title, notes...)
}

// round gives the least of 1, 2 or 5 times a power of ten that is at least f.
func round(f float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(f)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= f {
			return factor * power
		}
	}
	return 10 * power
}

// Bins counts finite numbers, at least one, in some 20 ranges of a round width. Range i starts at (first + i) × step.
func Bins(numbers []float64) (counts []int, first, step float64) {
	low := slices.Min(numbers)
	high := slices.Max(numbers)
	least := max(math.Abs(low), math.Abs(high), 1e-280) * 1e-11 // narrower ranges would drown in rounding
	if low == high || !slices.ContainsFunc(numbers, func(f float64) bool { return f != math.Trunc(f) }) {
		least = max(least, 1)
	}
	step = round(max(high/30-low/30, least))
	// 0.3 / 0.1 falls just short of 3.
	bin := func(f float64) float64 { return math.Floor(f/step + math.Abs(f/step)*1e-15) }
	first = bin(low)
	counts = make([]int, int(bin(high)-first)+1)
	for _, f := range numbers {
		counts[int(bin(f)-first)]++
	}
	return counts, first, step
}

// Histogram draws what Bins gives for the numbers.
func Histogram(title string, numbers []float64, notes ...string) string {
	const width, height = 520, 220
	var c canvas
	if len(numbers) == 0 {
		return c.svg(title, append(notes, "no numbers")...)
	}
	counts, first, step := Bins(numbers)
	tick := round(max(float64(slices.Max(counts))/5, 1))
	top := math.Ceil(float64(slices.Max(counts))/tick) * tick
	for n := 0.0; n <= top; n += tick {
		c.box(complex(0, -n/top*height-0.5), complex(width, 1), fill(rule))
		c.text(complex(-6, -n/top*height), toTheLeft+pale, figure(n, 15))
	}
	pitch := width / float64(len(counts))
	widest := 0.0
	edges := make([]string, len(counts)+1)
	for i := range edges {
		edges[i] = figure((first+float64(i))*step, 13)
		widest = max(widest, widthOf(edges[i]))
	}
	every := round(max((widest+2*letter)/pitch, 1))
	for i, edge := range edges {
		x := float64(i) * pitch
		if i < len(counts) && counts[i] > 0 {
			tall := max(float64(counts[i])/top*height, 1.5) // one outlier must show
			c.box(complex(x+0.5, -tall), complex(pitch-1, tall), fill(palette[0]))
		}
		if math.Mod(first+float64(i), every) == 0 {
			c.box(complex(x-0.5, 0), 1+4i, fill(faint))
			c.text(complex(x, line-2), centred+pale, edge)
		}
	}
	return c.svg(title, notes...)
}
