package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// lastWatermark gives nil where every row is new.
func (j *job) lastWatermark(t *table) any {
	stored, _ := value.ParseTagged(j.status.Watermarks[t.name])
	pair, _ := stored.([]any)
	switch {
	case len(pair) != 2 || t.Incremental.Column == "" || j.readsWhole(t):
		return nil
	case pair[0] != t.purpose:
		j.Warn("table %s is loaded whole, because its watermark is from another source or mapping "+
			"under the job name %q", t.name, j.Name)
		return nil
	}
	return pair[1]
}

// since gives the least value that is loaded, or nil for all.
func (j *job) since(t *table) (*graph.Since, error) {
	last := j.lastWatermark(t)
	if last == nil {
		return nil, nil
	}
	low, err := t.Incremental.Lower(last)
	return &graph.Since{Column: t.Incremental.Column, Value: low}, err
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
func (un *unifier) onlyNew(t *table, rows *frame.Stream, saved *pieceRecord) (*frame.Stream, error) {
	name, high := t.Incremental.Column, un.lastWatermark(t)
	at, err := column.Find(rows.ArrowSchema(), name)
	if err != nil {
		// A table from Neo4j has no column where no row has the property.
		if t.Since != nil && t.Nodes == nil && t.Relationships == "" || t.Since == nil && rows.Rows() > 0 {
			return nil, errors.Join(err, rows.Close())
		}
		return rows, nil
	}
	sample := high
	return pickRows(rows, func(record arrow.Record, first int64) (kept []int32, _ error) {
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
				if _, err := t.Incremental.Lower(v); err != nil {
					return nil, err
				}
				sample = v
			}
			switch _, ordered := order(v, sample); {
			case !ordered:
				return nil, fmt.Errorf("row %d: column %q has the %s %s beside %s values, which have no order: cast it",
					first+int64(row), name, value.KindOf(v), value.Brief(v), value.KindOf(sample))
			case isFuture(v): // one wrong date would hide all the rows up to it
				un.Warn("table %s has values of %q in the future, which are loaded each time, "+
					"and do not move its watermark", t.name, name)
			case high == nil || isBefore(high, v):
				high = v
			}
		}
		if high != nil {
			saved.Watermark = value.Tagged([]any{t.purpose, high})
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
func (ld *loader) watermarks() map[string]string {
	marks := map[string]string{}
	for name, t := range ld.tables {
		if t.Incremental.Column == "" {
			continue
		}
		lost := slices.ContainsFunc(ld.report.Steps, func(s StepReport) bool {
			return s.Rejected > 0 && (s.Table == name || slices.Contains(ld.Upstream(s.Table), name))
		})
		mark := ld.status.Watermarks[name]
		if lost {
			ld.Warn("table %s had rejected rows, so its watermark stays, and the next run reads these rows again", name)
		} else {
			mark = cmp.Or(t.watermark, mark)
		}
		if mark != "" {
			marks[name] = mark
		}
	}
	return marks
}
