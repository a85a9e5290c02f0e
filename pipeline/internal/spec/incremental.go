package spec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// overlap gives a time or a number, or neither.
func (i Incremental) overlap() (span time.Duration, number int64, err error) {
	text := strings.ToLower(strings.ReplaceAll(i.Overlap, " ", ""))
	number, err = strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err == nil && number >= 0 {
		return 0, number, nil
	}
	if days, ok := strings.CutSuffix(text, "d"); ok {
		span, err = time.ParseDuration(days + "h")
		span *= 24
	} else {
		span, err = time.ParseDuration(text)
	}
	if err != nil || span < 0 {
		return 0, 0, errors.New("give a time such as 90s, 10m, 2h or 1d, or a whole number")
	}
	return span, 0, nil
}

// Lower gives a watermark less the overlap.
func (i Incremental) Lower(v any) (any, error) {
	span, number, _ := i.overlap() // check has seen it
	switch v := v.(type) {
	case int64:
		if span == 0 {
			return max(v, math.MinInt64+number) - number, nil
		}
	case float64:
		if span == 0 {
			return v - float64(number), nil
		}
	case string:
		if span == 0 && number == 0 {
			return v, nil
		}
	case schema.Date, schema.LocalDateTime, time.Time:
		if at, _ := value.Instant(v); number == 0 {
			return like(v, at.Add(-span)), nil
		}
	default:
		return nil, fmt.Errorf("column %q is %s: a watermark is a number, a date, a datetime or text", i.Column,
			value.KindOf(v))
	}
	return nil, fmt.Errorf("an overlap of %s does not suit column %q, which is %s: numbers take a number, "+
		"dates a time such as 10m, and text none", i.Overlap, i.Column, value.KindOf(v))
}

// like gives an instant in the kind of v.
func like(v any, at time.Time) any {
	switch v.(type) {
	case schema.Date:
		return schema.DateOf(at.UTC())
	case schema.LocalDateTime:
		return schema.LocalDateTimeOf(at.UTC())
	}
	return at.In(value.Offset(0))
}
