package cdc

import (
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestAnEndGetsTheKeyThatTheSinkHas(t *testing.T) {
	port := func(code int64) *change.Image {
		return &change.Image{Labels: []string{"Port"}, Properties: map[string]any{"code": code}}
	}
	now := time.Now()
	keys := []string{"code"}
	m := restoreMoves(nil)
	mended := func(at time.Time) any {
		stale := &change.Event{Type: "SAILS", Time: at, Source: change.End{ID: "7", Image: *port(1)}}
		m.correctEnds(stale, keys)
		return stale.Source.Properties["code"]
	}
	move := &change.Event{Op: change.Updated, ID: "7", Time: now, Before: port(1), After: port(2)}
	m.correctEnds(move, keys)
	m = restoreMoves(m.save())
	Same(t, []any{mended(now), mended(now.Add(2 * moveTime))}, []any{2, 1})
	m.correctEnds(move, keys)
	m.correctEnds(&change.Event{Op: change.Deleted, ID: "7", Time: now, Before: port(2)}, keys)
	Same(t, mended(now), 1)
}
