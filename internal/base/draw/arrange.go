package draw

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
)

// spring wants two boxes at a distance.
type spring struct {
	a, b   int
	length float64
	// middle is half the size of what must have room halfway along a link.
	middle point
}

// arrange moves boxes so that their distances follow those along the links, and all are a gap apart.
// The parts that no link joins go side by side in rows, the largest first.
func arrange(boxes []rect, links []spring) {
	const apart = 14
	parts := partsOf(len(boxes), links)
	placed := make([][]rect, len(parts))
	area, width := 0.0, 640.0
	for i, part := range parts {
		var own []spring
		for _, link := range links {
			if a := slices.Index(part, link.a); a >= 0 {
				own = append(own, spring{a, slices.Index(part, link.b), link.length, link.middle})
			}
		}
		for _, at := range part {
			placed[i] = append(placed[i], boxes[at])
		}
		placed[i] = compact(untangled(placed[i], own), own)
		size := 2 * bounds(placed[i]).grown(apart).half
		area += real(size) * imag(size)
		width = max(width, real(size), math.Sqrt(area*1.6))
	}
	var corner point
	bottom := 0.0
	for i, part := range parts {
		around := bounds(placed[i]).grown(apart)
		if real(corner+2*around.half) > width {
			corner = complex(0, bottom)
		}
		for k, at := range part {
			boxes[at].centre = placed[i][k].centre - around.centre + around.half + corner
		}
		bottom = max(bottom, imag(corner+2*around.half))
		corner += complex(2*real(around.half), 0)
	}
}

// partsOf gives the connected components, the largest first.
func partsOf(count int, links []spring) (parts [][]int) {
	neighbours := make([][]int, count)
	for _, link := range links {
		neighbours[link.a] = append(neighbours[link.a], link.b)
		neighbours[link.b] = append(neighbours[link.b], link.a)
	}
	seen := make([]bool, count)
	for first := range count {
		var part []int
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			if at := queue[0]; !seen[at] {
				seen[at] = true
				part = append(part, at)
				queue = append(queue, neighbours[at]...)
			}
		}
		if part != nil {
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	return parts
}

// untangled gives the best of some layouts of connected boxes. Large graphs get one try.
func untangled(boxes []rect, links []spring) (best []rect) {
	springs := springsOf(len(boxes), links)
	random := rand.New(rand.NewPCG(1, 1))
	least := math.MaxInt
	for try := 0; try <= min(2000/(len(springs)+1), 15) && least > 0; try++ {
		relax(boxes, springs, random)
		level(boxes)
		spread(boxes)
		if n := tangles(boxes, nil, links); n < least {
			best, least = slices.Clone(boxes), n
		}
	}
	return best
}

// compact draws the boxes of a small, sparse layout together. Springs are as long as a level link needs for its
// caption, which is far more than an upright one does.
func compact(boxes []rect, links []spring) []rect {
	const page, step = 900, 10
	if len(boxes) > 50 || 2*len(links) > 3*len(boxes) {
		return boxes
	}
	if 2*real(bounds(boxes).half) > 1.5*page { // it is too wide for a page, and so runs down it
		for i := range boxes {
			boxes[i].centre *= 1i
		}
		spread(boxes)
	}
	least := crowding(boxes, links)
	for round, moved := 0, true; moved && round < 100; round++ {
		moved = false
		centre := bounds(boxes).centre
		for i := range boxes {
			way := centre - boxes[i].centre
			for _, part := range []point{complex(real(way), 0), complex(0, imag(way))} {
				if cmplx.Abs(part) < step {
					continue
				}
				before := boxes[i]
				boxes[i].centre = towards(before.centre, before.centre+part, step)
				near := boxes[i].grown(gap).overlaps
				if !slices.ContainsFunc(boxes[:i], near) && !slices.ContainsFunc(boxes[i+1:], near) {
					if n := crowding(boxes, links); n <= least {
						least, moved = n, true
						continue
					}
				}
				boxes[i] = before
			}
		}
	}
	return boxes
}

// crowding adds to the tangles the boxes and middles of links that are close together.
func crowding(boxes []rect, links []spring) (n int) {
	all := slices.Clone(boxes)
	for _, link := range links {
		a, b := boxes[link.a], boxes[link.b]
		all = append(all, rect{along(trim([]point{a.centre, b.centre}, a, b), 0.5), link.middle})
	}
	for i := range all {
		all[i] = all[i].grown(12)
		for _, other := range all[:i] {
			if all[i].overlaps(other) {
				n++
			}
		}
	}
	return n + tangles(all[:len(boxes)], all[len(boxes):], links)
}

// tangles counts the straight links that would cross each other, a box, or the middle of another link.
func tangles(boxes, middles []rect, links []spring) (n int) {
	count := len(boxes)
	boxes = slices.Concat(boxes, middles)
	for i, link := range links {
		a, b := boxes[link.a].centre, boxes[link.b].centre
		for _, other := range links[:i] {
			if cross(a, b, boxes[other.a].centre, boxes[other.b].centre) {
				n++
			}
		}
		for at, box := range boxes {
			isOwn := at == link.a || at == link.b || at == count+i
			if !isOwn && box.meets(a, b) {
				n++
			}
		}
	}
	return n
}

// springsOf joins every two boxes by the length of the shortest way between them.
func springsOf(count int, links []spring) (springs []spring) {
	distances := make([][]float64, count)
	for a := range distances {
		distances[a] = slices.Repeat([]float64{math.Inf(1)}, count)
	}
	for _, link := range links {
		distances[link.a][link.b], distances[link.b][link.a] = link.length, link.length
	}
	for via := range distances {
		for a := range distances {
			for b := range distances {
				if length := distances[a][via] + distances[via][b]; length < distances[a][b] {
					distances[a][b] = length
				}
			}
		}
	}
	for a := range distances {
		for b, length := range distances[a][:a] {
			springs = append(springs, spring{a: a, b: b, length: length})
		}
	}
	return springs
}

// relax is stress minimisation by stochastic descent, as Zheng, Pawar and Goodman describe it.
func relax(boxes []rect, springs []spring, random *rand.Rand) {
	const rounds = 40
	least, most := math.MaxFloat64, 1.0
	for _, s := range springs {
		least, most = min(least, s.length), max(most, s.length)
	}
	for i := range boxes {
		boxes[i].centre = complex(random.Float64()*most, random.Float64()*most)
	}
	for round := range rounds {
		heat := most * most * math.Pow(0.01*least*least/(most*most), float64(round)/(rounds-1))
		random.Shuffle(len(springs), func(i, j int) { springs[i], springs[j] = springs[j], springs[i] })
		for _, s := range springs {
			way := boxes[s.b].centre - boxes[s.a].centre
			pull := way * complex((1-s.length/max(cmplx.Abs(way), 1e-6))/2*min(heat/(s.length*s.length), 1), 0)
			boxes[s.a].centre += pull
			boxes[s.b].centre -= pull
		}
	}
}

// level turns the places so that they spread along the page, not down it, with the first box on the left.
func level(boxes []rect) {
	var centre, spread point
	for _, box := range boxes {
		centre += box.centre / complex(float64(len(boxes)), 0)
	}
	for _, box := range boxes {
		spread += (box.centre - centre) * (box.centre - centre)
	}
	turn := cmplx.Rect(1, -cmplx.Phase(spread)/2)
	if real((boxes[0].centre-centre)*turn) > 0 {
		turn = -turn
	}
	for i, box := range boxes {
		boxes[i].centre = (box.centre - centre) * turn
	}
}

// spread leaves all boxes a gap apart.
func spread(boxes []rect) {
	for round := 1; separate(boxes); round++ {
		if round%10 == 0 { // a crowd needs more room
			for i := range boxes {
				boxes[i].centre *= 1.03
			}
		}
	}
}

// separate pushes apart the boxes that are too close, and tells whether there were any.
func separate(boxes []rect) (moved bool) {
	for a := range boxes {
		for b := range a {
			way := boxes[b].centre - boxes[a].centre
			need := boxes[a].grown(gap).half + boxes[b].half
			x, y := real(need)-math.Abs(real(way)), imag(need)-math.Abs(imag(way))
			if x <= 0 || y <= 0 {
				continue
			}
			push := complex(0, math.Copysign(y/2+1, imag(way)))
			if x < y {
				push = complex(math.Copysign(x/2+1, real(way)), 0)
			}
			boxes[a].centre -= push
			boxes[b].centre += push
			moved = true
		}
	}
	return moved
}
