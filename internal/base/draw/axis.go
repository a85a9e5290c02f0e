package draw

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Scale says what the numbers along an axis are.
type Scale struct {
	Name string
	// Log is for numbers above zero only.
	Log bool
	// Time is set where the numbers are a wall clock's seconds since 1970, and Days where they are whole days.
	Time, Days bool
	// Whole is set where there is nothing between two integers.
	Whole bool
}

// axis is a scale with its range and its ticks.
type axis struct {
	Scale
	low, high float64
	ticks     []float64
	spell     func(float64) string
}

// figure spells a number in at most so many digits, or in all those of a whole number.
func figure(f float64, digits int) string {
	if size := math.Abs(f); size >= 1 && size < 1e15 {
		digits = max(digits, int(math.Log10(size))+1)
	}
	text := strconv.FormatFloat(f, 'g', digits, 64)
	if rounded, _ := strconv.ParseFloat(text, 64); math.Abs(rounded) < 1e15 {
		if n, whole := value.Whole(rounded); whole {
			return value.Count(n, "")
		}
	}
	return text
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

func finite(f float64) float64 { return max(min(f, math.MaxFloat64), -math.MaxFloat64) }

// finest gives the least step between numbers of this size. A smaller one would drown in rounding.
func finest(low, high float64) float64 { return max(math.Abs(low), math.Abs(high), 1e-280) * 1e-11 }

// over gives an axis from low to high, with no more ticks than have room along a length.
func (s Scale) over(low, high, length float64, upright bool) axis {
	if least := 10 * finest(low, high); high/2-low/2 < least {
		switch {
		case s.Log:
			low, high = max(low/2, math.SmallestNonzeroFloat64), finite(high*2)
		case s.Time:
			low, high = low-day, high+day
		default:
			low, high = finite(low-max(least, 1)), finite(high+max(least, 1))
		}
	}
	a := axis{Scale: s, low: low, high: high}
	for most := 10.0; ; most-- {
		a.mark(most)
		if a.Time && !a.fits(length, upright) { // the next period, such as months after weeks, may leave too few
			for i := 1; i < len(a.ticks); i++ {
				a.ticks = slices.Delete(a.ticks, i, i+1)
			}
		}
		if most == 2 || a.fits(length, upright) {
			return a
		}
	}
}

func (a *axis) mark(most float64) {
	a.ticks, a.spell = nil, func(f float64) string { return figure(f, 13) }
	switch {
	case a.Time:
		p := periodOver(a.high-a.low, most, a.Days)
		a.ticks, a.spell = p.edges(a.low, a.high), p.spell
	case a.Log && a.high/a.low >= 10:
		a.ticks = logSteps(a.low, a.high, most, []float64{1, 2, 5}, []float64{1})
	default:
		step := round(max(a.high/most-a.low/most, finest(a.low, a.high)))
		if a.Whole {
			step = max(step, 1)
		}
		for n := math.Floor(a.low / step); n <= math.Ceil(a.high/step); n++ {
			a.ticks = append(a.ticks, n*step)
		}
		if a.low >= 1000 && a.high < 2200 { // they may well be years
			a.spell = func(f float64) string { return strings.ReplaceAll(figure(f, 13), ",", "") }
		}
	}
	a.ticks = slices.DeleteFunc(a.ticks, func(f float64) bool { return !(math.Abs(a.place(f)-0.5) < 0.5001) })
}

func (a axis) fits(length float64, upright bool) bool {
	for i := 1; i < len(a.ticks); i++ {
		need := 1.5 * line
		if !upright {
			need = (widthOf(a.spell(a.ticks[i-1]))+widthOf(a.spell(a.ticks[i])))/2 + 12
		}
		if (a.place(a.ticks[i])-a.place(a.ticks[i-1]))*length < need {
			return false
		}
	}
	return true
}

// logSteps gives round numbers from low or below to above high. It takes the first set of factors for the powers of
// ten that gives about the most, and failing that leaves powers out.
func logSteps(low, high, most float64, sets ...[]float64) (steps []float64) {
	decades := log10(high) - log10(low)
	at := slices.IndexFunc(sets, func(factors []float64) bool { return decades*float64(len(factors)) <= most })
	factors, stride := sets[max(at, 0)], 1.0
	if at < 0 {
		factors, stride = []float64{1}, math.Ceil(decades/most)
	}
	for power := math.Floor(log10(low)/stride-1) * stride; ; power += stride {
		for _, factor := range factors {
			// Parsing gives the float nearest to 0.3, where multiplying does not.
			step, _ := strconv.ParseFloat(figure(factor, 3)+"e"+strconv.Itoa(int(power)), 64)
			if step <= low {
				steps = steps[:0]
			}
			steps = append(steps, max(finite(step), math.SmallestNonzeroFloat64))
			if step > high {
				return steps
			}
		}
	}
}

// log10 is right for the smallest floats too.
func log10(f float64) float64 {
	fraction, exponent := math.Frexp(f)
	return math.Log10(fraction) + float64(exponent)*math.Ln2/math.Ln10
}

// place gives 0 for the low end, and 1 for the high one.
func (a axis) place(f float64) float64 {
	if a.Log {
		return (log10(f) - log10(a.low)) / (log10(a.high) - log10(a.low))
	}
	return (f/2 - a.low/2) / (a.high/2 - a.low/2) // halved, so that the differences are finite
}

// at is the reverse of place.
func (a axis) at(place float64) float64 {
	if a.Log {
		return max(finite(math.Pow(10, log10(a.low)*(1-place)+log10(a.high)*place)), math.SmallestNonzeroFloat64)
	}
	return finite(2 * (a.low/2 + (a.high/2-a.low/2)*min(place, 0.5) + (a.high/2-a.low/2)*max(place-0.5, 0)))
}

// around is over, with a margin at each end.
func (s Scale) around(low, high, length float64, upright bool) axis {
	a := s.over(low, high, length, upright)
	return s.over(a.at(-0.03), a.at(1.03), length, upright)
}

// exact spells one of the scale's own numbers.
func (s Scale) exact(f float64) string {
	switch {
	case s.Days:
		return period{seconds: day}.spell(f)
	case s.Time:
		return period{seconds: 1}.spell(f)
	}
	return figure(f, 6)
}

func (s Scale) title() string {
	if s.Log {
		return cut(s.Name, 60) + " (log scale)"
	}
	return cut(s.Name, 60)
}
