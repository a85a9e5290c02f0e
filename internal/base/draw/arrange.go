package draw

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
)

// spring wants two nodes at a distance.
type spring struct {
	a, b   int
	length float64
}

// arrange places boxes so that their distances follow those along the edges, and none overlap.
// It is stress minimisation by stochastic descent, as Zheng, Pawar and Goodman describe it.
func arrange(halves []point, edges []Edge, reach float64) []point {
	const rounds = 60
	springs, longest := springsOf(halves, edges, reach)
	random := rand.New(rand.NewPCG(1, 1))
	places := make([]point, len(halves))
	for i := range places {
		places[i] = complex(random.Float64()*longest, random.Float64()*longest)
	}
	for round := range rounds {
		heat := longest * longest * math.Pow(0.01*reach*reach/(longest*longest), float64(round)/(rounds-1))
		random.Shuffle(len(springs), func(i, j int) { springs[i], springs[j] = springs[j], springs[i] })
		for _, s := range springs {
			way := places[s.b] - places[s.a]
			pull := cmplx.Rect((cmplx.Abs(way)-s.length)/2*min(heat/(s.length*s.length), 1), cmplx.Phase(way))
			places[s.a] += pull
			places[s.b] -= pull
		}
	}
	level(places)
	for range 500 {
		if !separate(places, halves, springs) {
			break
		}
	}
	return places
}

// springsOf joins every two nodes by the length of the shortest way between them.
func springsOf(halves []point, edges []Edge, reach float64) (springs []spring, longest float64) {
	distances := make([][]float64, len(halves))
	for a := range distances {
		distances[a] = slices.Repeat([]float64{math.Inf(1)}, len(halves))
	}
	longest = reach
	for _, e := range edges {
		length := reach + cmplx.Abs(halves[e.From]) + cmplx.Abs(halves[e.To])
		distances[e.From][e.To], distances[e.To][e.From] = length, length
	}
	for via := range distances {
		for a := range distances {
			for b := range distances {
				distances[a][b] = min(distances[a][b], distances[a][via]+distances[via][b])
			}
		}
	}
	for a := range distances {
		for b, length := range distances[a][:a] {
			springs = append(springs, spring{a, b, length})
			if !math.IsInf(length, 1) {
				longest = max(longest, length)
			}
		}
	}
	for i, s := range springs {
		if math.IsInf(s.length, 1) { // there is no way between them
			springs[i].length = longest/2 + reach
		}
	}
	return springs, longest
}

// level turns the places so that they spread along the page, not down it.
func level(places []point) {
	var centre, spread point
	for _, p := range places {
		centre += p / complex(float64(len(places)), 0)
	}
	for _, p := range places {
		spread += (p - centre) * (p - centre)
	}
	for i, p := range places {
		places[i] = (p - centre) * cmplx.Rect(1, -cmplx.Phase(spread)/2)
	}
}

// separate pushes overlapping boxes apart, and tells whether there were any.
func separate(places, halves []point, springs []spring) (moved bool) {
	const gap = 14 + 14i
	for _, s := range springs {
		way := places[s.b] - places[s.a]
		need := halves[s.a] + halves[s.b] + gap
		x, y := real(need)-math.Abs(real(way)), imag(need)-math.Abs(imag(way))
		if x <= 0 || y <= 0 {
			continue
		}
		push := complex(0, math.Copysign(y/2+1, imag(way)))
		if x < y {
			push = complex(math.Copysign(x/2+1, real(way)), 0)
		}
		places[s.a] -= push
		places[s.b] += push
		moved = true
	}
	return moved
}
