package draw

import (
	"math"
	"slices"
	"sort"
	"strconv"
)

// Bins counts finite numbers, at least one, in some 20 ranges of a round width. Range i starts at (first + i) × step.
func Bins(numbers []float64) (counts []int, first, step float64) {
	low := slices.Min(numbers)
	high := slices.Max(numbers)
	least := finest(low, high)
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

// ranges are the bins of a histogram. Each holds its lower edge, and the last its upper one too.
type ranges struct {
	edges  []float64
	counts []int
	// name gives a bin's name from its edges.
	name func(from, to float64) string
	// single is set where each bin holds one whole number, which then stands under its middle.
	single bool
}

// rangesOf makes so many bins of one width, or for 0 bins with round edges.
func (s Scale) rangesOf(numbers []float64, bins int) (r ranges) {
	low, high := slices.Min(numbers), slices.Max(numbers)
	digits := 13
	r.name = func(from, to float64) string { return figure(from, digits) + " to " + figure(to, digits) }
	switch {
	case bins > 0:
		a := s.over(low, high, plotWidth, false)
		for i := range bins + 1 {
			// An edge that should be 0.3 must not be a little more.
			edge, _ := strconv.ParseFloat(strconv.FormatFloat(a.at(float64(i)/float64(bins)), 'g', 15, 64), 64)
			r.edges = append(r.edges, finite(edge))
		}
		r.edges[0], r.edges[bins] = a.low, a.high
		digits = 4 + int(max(log10(finest(a.low, a.high)*1e11)-log10(a.high/2-a.low/2), 0))
		if s.Time {
			r.name = func(from, to float64) string { return s.exact(from) + " to " + s.exact(to) }
		}
	case s.Time:
		p := periodOver(max(high-low, 10*finest(low, high)), 62, s.Days)
		r.edges = p.edges(low, high)
		r.name = func(from, _ float64) string { return "from " + p.spell(from) }
	case s.Log && high/low >= 10 && s.Whole && low < 10: // narrower bins would lie between the integers
		for edge := math.Exp2(math.Floor(math.Log2(low))); edge/2 <= high; edge *= 2 {
			r.edges = append(r.edges, edge)
		}
	case s.Log && high/low >= 10:
		tenths, thirds := []float64{1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8}, []float64{1, 2.2, 4.6}
		r.edges = logSteps(low, high, 40, tenths, thirds, []float64{1})
	default:
		counts, first, step := Bins(numbers)
		for i := range len(counts) + 1 {
			r.edges = append(r.edges, finite((first+float64(i))*step))
		}
		if s.Log && r.edges[0] <= 0 {
			r.edges[0] = low
		}
		r.counts, r.single = counts, s.Whole && step == 1
		if r.single {
			r.name = func(from, _ float64) string { return figure(from, digits) }
		}
		return r
	}
	r.counts = make([]int, len(r.edges)-1)
	for _, f := range numbers {
		r.counts[sort.Search(len(r.counts)-1, func(i int) bool { return r.edges[i+1] > f })]++
	}
	return r
}

// Histogram draws how many of the numbers, which are on the scale X, lie in each bin.
func (ch Chart) Histogram(numbers []float64, bins int) string {
	if len(numbers) == 0 {
		return ch.empty()
	}
	r := ch.X.rangesOf(numbers, bins)
	bars := make([]Bar, len(r.counts))
	for i, count := range r.counts {
		bars[i] = Bar{r.name(r.edges[i], r.edges[i+1]), float64(count)}
	}
	if r.single {
		for i := range r.edges {
			r.edges[i] -= 0.5
		}
	}
	y, base := ch.Y.lengths(bars, plotHeight, true)
	p := newPlot(ch.X.over(r.edges[0], r.edges[len(bars)], plotWidth, false), y)
	for i, bar := range bars {
		if bar.Value > 0 {
			from, to := real(p.at(r.edges[i], base)), p.at(r.edges[i+1], bar.Value)
			tall := max(-imag(to), 1.5) // one outlier must show
			space := min((real(to)-from)/8, 0.5)
			p.box(complex(from+space, -tall), complex(max(real(to)-from-2*space, 0.5), tall), fill(palette[0]))
		}
	}
	p.plain = plainBars(bars, y, base)
	return p.svg(ch.Title, ch.Notes...)
}
