package kafka

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func roundTrip(t T, e *change.Event) {
	m, err := decode(encode(e, meta{}, extras{Phase: change.Following}), "")
	OK(t, err)
	if e.Before != nil {
		Same(t, m.Event.Before.Properties, e.Before.Properties)
	}
	if e.After != nil {
		Same(t, m.After.Properties, e.After.Properties)
	}
	if len(e.Keys) == 1 && e.Source.Properties["0"] != nil {
		Same(t, m.Source.Properties["0"], e.Source.Properties["0"])
	}
}

func TestEveryValueKeepsItsType(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		draw := func() *change.Image {
			image := &change.Image{Labels: []string{"A"}, Properties: map[string]any{}}
			for i, v := range Column(t, 4) {
				if v != nil {
					image.Properties[fmt.Sprint(i)] = v
				}
			}
			return image
		}
		end := change.End{ID: "1", Image: *draw()}
		roundTrip(t, &change.Event{
			Op:     change.Updated,
			ID:     "1",
			Type:   "T",
			Before: draw(),
			After:  draw(),
			Source: end,
			Target: end,
			Keys:   []schema.Constraint{{Label: "A", Properties: []string{"0"}}},
		})
		roundTrip(t, &change.Event{Op: change.Deleted, ID: "1", Before: draw()})
	})
}

// Whatever is taken for an event has its images, and can be written and read again.
func FuzzDecode(f *testing.F) {
	f.Add(
		`{"meta":{"txId":1,"operation":"updated"},"payload":{"id":"1","type":"relationship","label":"T",
		"start":{"id":"1","labels":["A"],"ids":{"k":1}},"end":{"id":"2"},
		"before":{"properties":{"d":"2024-01-01"}},
		"after":{"properties":{"d":["09:30"],"p":{"crs":"cartesian","x":1,"y":2},"f":"NaN"}}},
		"schema":{"properties":{"d":"LocalTime[]","f":"Double"},
		"constraints":[{"label":"A","properties":["k"],"type":"UNIQUE"}]}}`,
		`{"version":1,"phase":"copying","before":{"d":"LocalDate"}}`)
	f.Add(
		`{"payload":{"txId":1,"metadata":{"txCommitTime":"2024-01-01T00:00Z"},
		"event":{"elementId":"4:a:1","eventType":"n","operation":"u","labels":["A"],
		"keys":{"A":[{"k":{"type":"S","S":"a"}}]},
		"state":{"before":{"properties":{"d":{"type":"LTD","LTD":[{"months":1,"days":1,"seconds":1,"nanoseconds":1}]}}},
		"after":{"properties":{"p":{"srid":9157,"x":1,"y":2,"z":3}}}}}}}`, "")
	f.Add(`{"elementId":"5:a:1","eventType":"r","operation":"d","type":"T","keys":[{"k":1}],`+
		`"start":{"elementId":"1"},"end":{"elementId":"2"},"state":{"before":{"properties":{}}}}`, "")
	f.Fuzz(func(t *testing.T, text, header string) {
		r := &kgo.Record{Value: []byte(text)}
		if header != "" {
			r.Headers = []kgo.RecordHeader{{Key: headerName, Value: []byte(header)}}
		}
		m, err := decode(r, Straight)
		if err != nil {
			return
		}
		Equal(t, [...]bool{m.Event.Before == nil, m.After == nil},
			[...]bool{m.Op == change.Created, m.Op == change.Deleted})
		for _, image := range []*change.Image{m.Event.Before, m.After, &m.Source.Image, &m.Target.Image} {
			if image == nil {
				continue
			}
			for _, v := range image.Properties {
				OK(t, value.Check(v))
				if value.Storable(v) != nil {
					return
				}
			}
		}
		m.Keys = nil
		roundTrip(t, m.Event)
	})
}
