package parquetfile

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
)

const (
	julianEpoch = 2440588
	day         = 24 * time.Hour
	// sparkKey is in the footer of every file that Spark writes. Spark uses INT96 for instants only.
	sparkKey = "org.apache.spark.sql.parquet.row.metadata"
)

func splitInt96(v []byte) (days, nanos int64) {
	return int64(int32(binary.LittleEndian.Uint32(v[8:]))) - julianEpoch, int64(binary.LittleEndian.Uint64(v))
}

// int96Type picks the unit for the legacy timestamps, which have more range and
// digits than any Arrow type. Only their values can tell which unit loses nothing.
func (p *part) int96Type(n *node, h hint) (arrow.DataType, error) {
	t := &arrow.TimestampType{Unit: arrow.Microsecond}
	fromSpark := p.footer.lookup(sparkKey) != "" && p.footer.lookup(arrowSchemaKey) == "" // pyarrow copies the key
	if fromSpark || h.Zone != "" {
		t.TimeZone = "UTC"
	}
	if !fromSpark { // which has no nanoseconds
		fine, far, err := p.scanInt96(n)
		if err != nil {
			return nil, err
		}
		p.cutsNanos = p.cutsNanos || fine && far
		if fine && !far {
			t.Unit = arrow.Nanosecond
		}
	}
	unit := int64(t.Unit.Multiplier())
	n.leaf.convert = func(to, from []byte) error {
		days, nanos := splitInt96(from)
		// Spark's sum wraps around for the farthest years, and this one wraps it back.
		binary.LittleEndian.PutUint64(to, uint64(days*(int64(day)/unit)+nanos/unit))
		return nil
	}
	return t, nil
}

// scanInt96 tells whether any value needs nanoseconds, and whether any is beyond their range.
func (p *part) scanInt96(n *node) (fine, far bool, err error) {
	shared := newBudget(p.file.Size())
	for _, group := range p.footer.Groups {
		shared.held = 0
		c := newCursor(p.file, group, n, maxReadAhead, shared)
		for left := group.Rows; left > 0 && err == nil; {
			err = p.ctx.Err()
			if err == nil {
				err = c.load()
			}
			if err != nil {
				break
			}
			rows := int(min(left, int64(c.rows), frameRows))
			left -= int64(rows)
			err = c.take(rows)
			for v := c.flush().values.data; len(v) > 0; v = v[12:] {
				days, nanos := splitInt96(v)
				fine = fine || nanos%1000 != 0
				far = far || max(days, -days) >= math.MaxInt64/int64(day)
			}
		}
	}
	return fine, far, err
}
