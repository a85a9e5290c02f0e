package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/schema"
)

// overlap gives a time or a number, or neither.
func (i Incremental) overlap() (span time.Duration, number int64, err error) {
	text := strings.ToLower(strings.ReplaceAll(i.Overlap, " ", ""))
	if number, err = strconv.ParseInt(cmp.Or(text, "0"), 10, 64); err == nil && number >= 0 {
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

// purpose is a checksum of where a table's rows come from and of all that is made of them.
// The ledger keeps it with the watermark, which holds for nothing else.
func (r *run) purpose(t *table) string {
	if t.purpose != "" {
		return t.purpose
	}
	involved := func(name string) bool { return name == t.name || slices.Contains(r.upstream(name), t.name) }
	part := r.public()
	maps.DeleteFunc(part.Tables, func(name string, _ Table) bool { return !involved(name) && !slices.Contains(r.upstream(t.name), name) })
	for name, other := range part.Tables {
		other.Incremental.Overlap = ""
		part.Tables[name] = other
	}
	text, _ := document.Encode(Pipeline{From: part.From, Tables: part.Tables, Mapping: graph.Mapping{ // plan has encoded all of it
		Nodes:         slices.DeleteFunc(slices.Clone(r.Nodes), func(n graph.Nodes) bool { return !involved(n.Table) }),
		Relationships: slices.DeleteFunc(slices.Clone(r.Relationships), func(rel graph.Relationships) bool { return !involved(rel.Table) }),
	}}, false)
	t.purpose = content.Sum(string(text))[:16]
	return t.purpose
}

// lastWatermark gives nil where every row is new.
func (r *run) lastWatermark(t *table) any {
	stored, _ := value.ParseTagged(r.status.Watermarks[t.name])
	pair, _ := stored.([]any)
	switch {
	case len(pair) != 2 || t.Incremental.Column == "":
		return nil
	case pair[0] != r.purpose(t):
		r.warn("table %s is loaded whole, because its watermark is from another source or mapping under the job name %q", t.name, r.Name)
		return nil
	}
	return pair[1]
}

// since gives the least value that is loaded, or nil for all.
func (r *run) since(t *table) (*graph.Since, error) {
	last := r.lastWatermark(t)
	if last == nil {
		return nil, nil
	}
	low, err := t.Incremental.lower(last)
	return &graph.Since{Column: t.Incremental.Column, Value: low}, err
}

func (i Incremental) lower(v any) (any, error) {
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
		return nil, fmt.Errorf("column %q is %s: a watermark is a number, a date, a datetime or text", i.Column, value.KindOf(v))
	}
	return nil, fmt.Errorf("an overlap of %s does not suit column %q, which is %s: numbers take a number, dates a time such as 10m, and text none", i.Overlap, i.Column, value.KindOf(v))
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

// order is false for values that have none between them.
func order(a, b any) (int, bool) {
	if value.KindOf(a) != value.KindOf(b) {
		return 0, false
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64)), true
	case float64:
		return cmp.Compare(a, b.(float64)), true
	case string:
		other, ok := b.(string)
		return cmp.Compare(a, other), ok
	}
	first, ok := value.Instant(a)
	second, _ := value.Instant(b)
	return first.Compare(second), ok
}

// onlyNew drops the rows before the watermark, less the overlap, and notes the next watermark. A null counts as new.
func (r *run) onlyNew(t *table, rows *frame.Stream, note *kept) (*frame.Stream, error) {
	name, high := t.Incremental.Column, r.lastWatermark(t)
	at, err := column.Find(rows.ArrowSchema(), name)
	if t.Since != nil && err != nil && t.Nodes == nil && t.Relationships == "" || t.Since == nil && err != nil && rows.Rows() > 0 {
		return nil, errors.Join(err, rows.Close())
	} else if err != nil { // a table from Neo4j has no column where no row has the property
		return rows, nil
	}
	sample := high
	return pick(rows, func(record arrow.Record, first int64) (kept []int32, _ error) {
		get := column.Exact(record, at)
		for row := range int(record.NumRows()) {
			v := get(row)
			if v == nil || t.Since == nil || !isBefore(v, t.Since.Value) {
				kept = append(kept, int32(row))
			}
			if v == nil {
				continue
			}
			if sample == nil {
				if _, err := t.Incremental.lower(v); err != nil {
					return nil, err
				}
				sample = v
			}
			switch _, ordered := order(v, sample); {
			case !ordered:
				return nil, fmt.Errorf("row %d: column %q has the %s %s beside %s values, which have no order: cast it", first+int64(row), name, value.KindOf(v), value.Brief(v), value.KindOf(sample))
			case isFuture(v): // one wrong date would hide all the rows up to it
				r.warn("table %s has values of %q in the future, which are loaded each time, and do not move its watermark", t.name, name)
			case high == nil || isBefore(high, v):
				high = v
			}
		}
		if high != nil {
			note.Watermark = value.Tagged([]any{r.purpose(t), high})
		}
		return kept, nil
	})
}

func isBefore(a, b any) bool {
	later, _ := order(a, b)
	return later < 0
}

// isFuture allows for a value without a zone, which may be 14 hours ahead.
func isFuture(v any) bool {
	at, ok := value.Instant(v)
	if _, zoned := v.(time.Time); !zoned {
		at = at.Add(-14 * time.Hour)
	}
	return ok && at.After(time.Now())
}

// watermarks gives those to keep. One stays where it was if a row that came from its table was rejected.
func (r *run) watermarks() map[string]string {
	marks := map[string]string{}
	for name, t := range r.tables {
		if t.Incremental.Column == "" {
			continue
		}
		lost := slices.ContainsFunc(r.report.Steps, func(s StepReport) bool {
			return s.Rejected > 0 && (s.Table == name || slices.Contains(r.upstream(s.Table), name))
		})
		if marks[name] = r.status.Watermarks[name]; lost {
			r.warn("table %s had rejected rows, so its watermark stays, and the next run reads these rows again", name)
		} else if t.watermark != "" {
			marks[name] = t.watermark
		}
		if marks[name] == "" {
			delete(marks, name)
		}
	}
	return marks
}
