package draw

import (
	"math"
	"math/cmplx"
)

// rect is an upright rectangle, by its centre and half of its size.
type rect struct{ centre, half point }

func (r rect) grown(by float64) rect { return rect{r.centre, r.half + complex(by, by)} }

func (r rect) corners() []point {
	other := cmplx.Conj(r.half)
	return []point{r.centre - r.half, r.centre + other, r.centre + r.half, r.centre - other}
}

func (r rect) overlaps(other rect) bool {
	way, need := other.centre-r.centre, r.half+other.half
	return math.Abs(real(way)) < real(need) && math.Abs(imag(way)) < imag(need)
}

// span gives the part of the way from a to b that is inside, in fractions of that way. If none is, from >= to.
func (r rect) span(a, b point) (from, to float64) {
	from, to = 0, 1
	start, way := a-r.centre, b-a
	for _, axis := range [2][3]float64{{real(start), real(way), real(r.half)}, {imag(start), imag(way), imag(r.half)}} {
		at, speed, half := axis[0], axis[1], axis[2]
		if at > half && at+speed > half || at < -half && at+speed < -half {
			return 1, 0
		}
		if speed != 0 {
			one, other := (-half-at)/speed, (half-at)/speed
			from, to = max(from, min(one, other)), min(to, max(one, other))
		}
	}
	return from, to
}

// meets tells whether a line through the points enters the rectangle.
func (r rect) meets(points ...point) bool {
	for i := 1; i < len(points); i++ {
		if from, to := r.span(points[i-1], points[i]); from < to {
			return true
		}
	}
	return false
}

// bounds gives the least rectangle around some.
func bounds(rects []rect) rect {
	var c canvas
	for _, r := range rects {
		c.hold(r.centre-r.half, r.centre+r.half)
	}
	return rect{(c.low + c.high) / 2, (c.high - c.low) / 2}
}

func between(a, b point, fraction float64) point { return a + (b-a)*complex(fraction, 0) }

// towards gives the point at a distance from a, in the direction of b.
func towards(a, b point, distance float64) point { return a + cmplx.Rect(distance, cmplx.Phase(b-a)) }

// cross tells whether the lines ab and cd cross each other.
func cross(a, b, c, d point) bool {
	side := func(from, to, p point) float64 { return imag((p - from) * cmplx.Conj(to-from)) }
	return side(a, b, c)*side(a, b, d) < -1 && side(c, d, a)*side(c, d, b) < -1
}

// along gives the point at a fraction of the length of a line through the points.
func along(points []point, fraction float64) point {
	left := 0.0
	for i := 1; i < len(points); i++ {
		left += cmplx.Abs(points[i]-points[i-1]) * fraction
	}
	for i := 1; i < len(points); i++ {
		length := cmplx.Abs(points[i] - points[i-1])
		if left <= length {
			return towards(points[i-1], points[i], left)
		}
		left -= length
	}
	return points[len(points)-1]
}
