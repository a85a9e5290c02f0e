package draw

import (
	"math"
	"time"
)

const (
	hour  = 3600
	day   = 24 * hour
	week  = 7 * day
	month = 30.436875 * day
)

// period is a step on the calendar: some months, or else some seconds.
type period struct{ months, seconds float64 }

// periodOver gives the shortest usual period of which a span of seconds holds no more than the most.
func periodOver(span, most float64, days bool) period {
	least := span / most
	if days {
		least = max(least, day)
	}
	if least < 0.5 {
		return period{seconds: round(max(least, 0.001))}
	}
	for _, seconds := range []float64{
		1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, week,
	} {
		if seconds >= least {
			return period{seconds: seconds}
		}
	}
	for _, months := range []float64{1, 3, 6} {
		if months*month >= least {
			return period{months: months}
		}
	}
	return period{months: 12 * round(max(least/(12*month), 1))}
}

func clock(seconds float64) time.Time {
	whole := math.Floor(seconds)
	return time.Unix(int64(whole), int64(math.Round((seconds-whole)*1000))*1e6).UTC()
}

// edges gives the starts of the periods, from the one that holds low to the one after high. Weeks start on Monday.
func (p period) edges(low, high float64) (edges []float64) {
	const monday = 4 * day
	start := func(n float64) float64 { return monday + n*p.seconds }
	n := math.Floor((low - monday) / p.seconds)
	if p.months > 0 {
		start = func(n float64) float64 {
			months := int64(n * p.months)
			return float64(time.Date(int(months/12), time.Month(months%12+1), 1, 0, 0, 0, 0, time.UTC).Unix())
		}
		t := clock(math.Floor(low))
		n = math.Floor((float64(t.Year())*12 + float64(t.Month()-1)) / p.months)
	}
	for ; len(edges) < 2 || edges[len(edges)-1] <= high; n++ {
		edges = append(edges, start(n))
	}
	return edges
}

// spell gives as much of a time as tells such periods apart.
func (p period) spell(seconds float64) string {
	layout := "2006-01-02 15:04:05.000"
	switch {
	case p.months >= 12:
		layout = "2006"
	case p.months > 0:
		layout = "2006-01"
	case p.seconds >= day:
		layout = time.DateOnly
	case p.seconds >= 60:
		layout = "2006-01-02 15:04"
	case p.seconds >= 1:
		layout = time.DateTime
	}
	return clock(seconds).Format(layout)
}
