package draw

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
)

// Boxes and captions stand a gap apart. A line keeps a clearance from them, and turns at a berth from their corners.
// The widest berth and the clearance fit in the gap, so there is always a way around.
const (
	gap                   = 17.0
	clearance             = 3.0
	leastBerth, mostBerth = 7, 13
)

// route gives the corners of a short line from a to b that enters no obstacle. Most obstacles are far from it, so
// it starts with none, and adds those that it meets.
func route(a, b point, obstacles []rect, berth float64) []point {
	path := []point{a, b}
	var met []rect
	for {
		known := len(met)
		for _, o := range obstacles {
			if o.grown(clearance).meets(path...) && !slices.Contains(met, o) {
				met = append(met, o)
			}
		}
		if len(met) == known {
			return path
		}
		path = shortest(a, b, met, berth)
	}
}

// shortest is the A* search among the corners that can see each other.
func shortest(a, b point, obstacles []rect, berth float64) []point {
	const turn = 6 // what a bend costs, in length
	type stop struct {
		at         point
		cost, rest float64
		before     *stop
	}
	open := []*stop{{at: a}, {at: b, cost: math.Inf(1)}}
	for _, o := range obstacles {
		for _, corner := range o.grown(berth).corners() {
			open = append(open, &stop{at: corner, cost: math.Inf(1), rest: cmplx.Abs(b - corner)})
		}
	}
	for goal := open[1]; ; {
		best := 0
		for i, s := range open {
			if s.cost+s.rest < open[best].cost+open[best].rest {
				best = i
			}
		}
		here := open[best]
		if here == goal {
			var path []point
			for s := goal; s.before != nil; s = s.before {
				path = append(path, s.before.at)
			}
			slices.Reverse(path)
			if path == nil {
				path = []point{a}
			}
			return append(path, b)
		}
		open = slices.Delete(open, best, best+1)
		for _, next := range open {
			cost := here.cost + cmplx.Abs(next.at-here.at) + turn
			blocks := func(o rect) bool { return o.grown(clearance).meets(here.at, next.at) }
			if cost < next.cost && !slices.ContainsFunc(obstacles, blocks) {
				next.cost, next.before = cost, here
			}
		}
	}
}

// leave drops the start of a path, up to where it leaves a box for the last time.
func leave(path []point, box rect) []point {
	for i := len(path) - 1; i > 0; i-- {
		if from, to := box.span(path[i-1], path[i]); from < to {
			return append([]point{between(path[i-1], path[i], to)}, path[i:]...)
		}
	}
	return path
}

// trim leaves the part of a path that lies between two boxes.
func trim(path []point, from, to rect) []point {
	path = leave(path, from)
	slices.Reverse(path)
	path = leave(path, to)
	slices.Reverse(path)
	return path
}

// curve spells a path for SVG, with each bend as round as the obstacles allow. It stays close to the pinned point.
func curve(path []point, obstacles []rect, pinned point) string {
	var out strings.Builder
	out.WriteString("M" + xy(path[0]))
	for i := 1; i < len(path)-1; i++ {
		before, at, after := path[i-1], path[i], path[i+1]
		radius := min(cmplx.Abs(at-before)/2, cmplx.Abs(after-at)/2, 60)
		for ; radius > 1; radius *= 0.7 {
			arc := make([]point, 9)
			for k := range arc {
				t := float64(k) / 8
				arc[k] = between(towards(at, before, radius*(1-t)), towards(at, after, radius*t), t)
			}
			strays := at == pinned && cmplx.Abs(arc[4]-at) > 4
			if !strays && !slices.ContainsFunc(obstacles, func(o rect) bool { return o.grown(2).meets(arc...) }) {
				break
			}
		}
		out.WriteString(" L" + xy(towards(at, before, radius)) + " Q" + xy(at) + " " + xy(towards(at, after, radius)))
	}
	return out.String() + " L" + xy(path[len(path)-1])
}

// settle finds the place for a caption of a path: a gap from all that is taken, near the path's middle, and if
// possible on that path and off the others.
func settle(half point, path []point, taken []rect, paths [][]point) rect {
	var best rect
	least := math.Inf(1)
	side := cmplx.Rect(1, cmplx.Phase(path[len(path)-1]-path[0])) * 1i
	for aside := 0.0; aside < least; aside += 6 + aside/8 {
		for _, fraction := range []float64{0.5, 0.44, 0.56, 0.38, 0.62, 0.3, 0.7, 0.22, 0.78} {
			for _, way := range []float64{aside, -aside} {
				place := rect{along(path, fraction) + side*complex(way, 0), half}
				cost := aside + 40*math.Abs(fraction-0.5)
				if cost >= least || slices.ContainsFunc(taken, place.grown(gap).overlaps) {
					continue
				}
				for _, other := range paths {
					if len(other) > 0 && &other[0] != &path[0] && place.grown(clearance).meets(other...) {
						cost += 20
					}
				}
				if cost < least {
					best, least = place, cost
				}
			}
		}
	}
	return best
}
