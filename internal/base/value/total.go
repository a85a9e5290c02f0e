package value

import (
	"math"
	"math/bits"
)

// Total adds integers in 128 bits, and floats with what rounding has dropped, so that the order of
// the rows hardly matters.
type Total struct {
	Count          int64
	high           int64
	low            uint64
	float, dropped float64
}

// AddInteger adds n.
func (t *Total) AddInteger(n int64) {
	var carry uint64
	t.low, carry = bits.Add64(t.low, uint64(n), 0)
	t.high += n>>63 + int64(carry)
	t.Count++
}

// AddFloat adds f.
func (t *Total) AddFloat(f float64) {
	sum, dropped := twoSum(t.float, f)
	t.float = sum
	t.dropped += dropped
	t.Count++
}

// twoSum also gives what the rounding of the sum has dropped.
func twoSum(a, b float64) (sum, dropped float64) {
	sum = a + b
	back := sum - a
	return sum, (a - (sum - back)) + (b - back)
}

// Integer gives the sum of the integers, if it fits.
func (t *Total) Integer() (int64, bool) { return int64(t.low), t.high == int64(t.low)>>63 }

// Float gives the sum of all numbers.
func (t *Total) Float() float64 {
	_, fits := t.Integer()
	switch {
	case !fits:
		return math.Ldexp(float64(t.high), 64) + float64(t.low) + t.float
	case math.IsNaN(t.dropped): // beside an infinity
		return t.float
	}
	return float64(int64(t.low)) + t.float + t.dropped
}

// Plus gives the total of the numbers of both.
func (t Total) Plus(other Total) Total {
	low, carry := bits.Add64(t.low, other.low, 0)
	sum, dropped := twoSum(t.float, other.float)
	return Total{
		Count: t.Count + other.Count, high: t.high + other.high + int64(carry), low: low,
		float: sum, dropped: t.dropped + dropped + other.dropped,
	}
}
