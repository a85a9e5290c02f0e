package search_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/search"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

func TestAnUpdateLeavesNothingBehind(t *testing.T) {
	Long(t)
	s := newSetup(t, articleSpellings)
	s.from.Raw(t, articleGraph)
	s.from.Raw(t, "CREATE (:User {uuid: 'b', first: 'B', last: 'B', n: 1})")
	s.sync()
	for _, step := range []struct {
		cypher string
		want   []string
	}{
		{
			"MATCH (e:Event {uuid: 'e'}) SET e.at = e.at + 86400000",
			[]string{"countries/1", "events-2016-07-27/e", "links/f", "people/a", "people/b"},
		},
		{
			"MATCH (c:Country) REMOVE c:Country WITH 1 AS one MATCH ()-[f:FOLLOWS]->() SET f.uuid = 'g'",
			[]string{"events-2016-07-27/e", "links/g", "people/a", "people/b"},
		},
		{
			"MATCH (a {uuid: 'a'}), (b {uuid: 'b'}) SET a.uuid = 'b', b.uuid = 'a'",
			[]string{"events-2016-07-27/e", "links/g", "people/a", "people/b"},
		},
		{
			"MATCH (n {uuid: 'b'}) DETACH DELETE n WITH 1 AS one MATCH (e:Event {uuid: 'e'}) REMOVE e.uuid",
			[]string{"people/a"},
		},
	} {
		s.from.Raw(t, step.cypher)
		Equal(t, len(s.sync().Warnings), 1) // that of the date pattern
		s.finds("", step.want...)
	}
	Equal(t, len(s.rejects), 1)

	s.from.Raw(t, "MATCH (n:User) SET n.n = 'text'")
	s.from.Raw(t, "CREATE (:User {uuid: 'c', first: 'C', last: 'C'})")
	for range 2 { // the position stays
		_, err := s.try("", change.Options{})
		Fails(t, err, `refuses its document people/"a"`)
	}
	Equal(t, Must(s.try("", change.Options{Rejects: s.setAside})).Rejected, 1)
	s.finds("", "people/c")

	s.from.Raw(t, "CREATE (:User {uuid: 'c', first: 'Twin', last: 'C'})")
	Says(t, Must(s.try("", change.Options{})).Warnings, "if another entity has the same key")
}

func TestRandomWorkload(t *testing.T) {
	Long(t)
	s := newSetup(t, "")
	s.opts.MappingsFile = testsync.WorkloadMapping(t, true)
	writers := testsync.Write(t, s.from, true, 20*time.Millisecond)
	for range 6 {
		writers.Await(t, 100)
		Must(s.try(cdc.Trigger, change.Options{}))
	}
	writers.Stop()
	s.from.Raw(t, "CREATE (:Port {code: 100, n: 0})-[:TOWS {code: 'last'}]->(:Port:Small {code: 101})")
	s.sync()
	s.from.Raw(t, "MATCH (p:Port {code: 100}) SET p.n = 1")
	s.sync()
	s.finds(`{"ids": {"values": ["last"]}}`, "tows-1/last", "tows/last")
	followed := s.server.Find("")
	testsync.NewSearch(t)
	s.copy()
	Equal(t, s.server.Find(""), followed)
	Equal(t, s.rejects, nil)
}

func TestDiffAndRepairAndAnotherMapping(t *testing.T) {
	Long(t)
	s := newSetup(t, articleSpellings)
	s.from.Raw(t, articleGraph)
	Equal(t, Must(s.try(cdc.Diff, change.Options{})).Events(), 4)
	s.from.Raw(t, "MATCH (e:Event) DELETE e WITH count(*) AS gone MATCH (c:Country) SET c.name = 'Aotearoa'")
	Equal(t, Must(s.try(cdc.Diff, change.Options{})).Nodes, change.Counts{Updated: 1, Deleted: 1})
	s.finds("", "countries/1", "links/f", "people/a")

	s.opts.MappingsFile = testsync.MappingFile(t,
		`{"node_mappings": [{"condition": "hasLabel('Country')", "index": "people"}]}`)
	_, err := s.try(cdc.Trigger, change.Options{})
	Fails(t, err, "another mapping", "Options.Repair")
	Must(s.try(cdc.Trigger, change.Options{Repair: true}))
	s.finds("", "countries/1", "links/f", "people/1")
	s.sync()
	Equal(t, Must(search.Cleanup(t.Context(), s.at, search.Options{})), true)
}

// log is a source of one transaction for each number, which sets it in one node.
type log struct {
	upTo  int64
	start time.Time
}

func (log) Name() string { return "log" }

func (l log) batch() *change.Batch {
	b := &change.Batch{Phase: change.Following, CaughtUp: true, Position: time.Now().String()}
	for n := range l.upTo {
		image := &change.Image{Properties: map[string]any{"n": n + 1}}
		b.Events = append(b.Events, &change.Event{
			Op: change.Updated, ID: "1", Before: image, After: image, Transaction: n + 1, Time: l.start,
		})
	}
	return b
}

func (l log) Follow(_ context.Context, session *change.Session) error {
	return session.Deliver(l.batch())
}

func TestAReplayOverwritesNothing(t *testing.T) {
	s := newSetup(t, "")
	start := time.Now()
	Must(testsync.Once(t, log{3, start}, s.sink(), change.Options{}))
	Must(search.Cleanup(t.Context(), s.at, search.Options{}))
	Says(t, Must(testsync.Once(t, log{2, start}, s.sink(), change.Options{})).Warnings, "has a later version")
	Equal(t, s.server.Find(""), docs{"neo4j-node/1": `{"@labels":[],"n":3}`})

	// A clock that has gone back loses nothing.
	Must(testsync.Once(t, log{9, start.Add(-time.Hour)}, s.sink(), change.Options{}))
	Equal(t, s.server.Find(""), docs{"neo4j-node/1": `{"@labels":[],"n":9}`})

	old := s.sink()
	session := &change.Session{Source: "log", Warn: func(string) {}}
	Must(old.Open(t.Context(), session))
	Must(s.sink().Open(t.Context(), session))
	Fails(t, old.Apply(t.Context(), log{1, time.Now()}.batch()), "taken over")
	_, err := old.Open(t.Context(), session)
	Fails(t, err, "taken over")
	Equal(t, s.server.Find(""), docs{"neo4j-node/1": `{"@labels":[],"n":9}`})

	s.server.Do("PUT", "/cypherframe-state/_doc/later", `{"version": 2}`)
	_, err = s.sink().Open(t.Context(), session)
	Fails(t, err, "use a later cypherframe")
}

func TestAReplayTellsItsOwnLaterVersionsFromOthers(t *testing.T) {
	s := newSetup(t, "")
	start := time.Now()
	// restart follows a run that was stopped after its documents, and before their position.
	restart := func(written log, catchesUp bool, replayed ...log) (warnings []string) {
		stopped := s.sink()
		b := written.batch()
		Must(stopped.Open(t.Context(), &change.Session{Source: "log", Warn: func(string) {}}))
		b.Events = append(b.Events, &change.Event{
			Op: change.Created, ID: "2", After: &change.Image{Properties: map[string]any{"n": math.NaN()}},
		})
		Fails(t, stopped.Apply(t.Context(), b), "NaN")
		next := s.sink()
		Must(next.Open(t.Context(), &change.Session{
			Source: "log", Warn: func(text string) { warnings = append(warnings, text) },
		}))
		for i, l := range replayed {
			b = l.batch()
			b.CaughtUp = catchesUp && i == len(replayed)-1
			OK(t, next.Apply(t.Context(), b))
		}
		return warnings
	}
	Equal(t, restart(log{3, start}, true, log{1, start}, log{2, start}), nil)
	Says(t, restart(log{1, start.Add(time.Hour)}, true, log{1, start}), `neo4j-node/"1" has a later version`)
	Equal(t, restart(log{1, start.Add(time.Hour)}, false, log{1, start}), nil)
	Says(t, Must(testsync.Once(t, log{0, start}, s.sink(), change.Options{})).Warnings,
		`the last run has left the document neo4j-node/"1"`)
}
