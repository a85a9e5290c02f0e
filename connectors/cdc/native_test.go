package cdc_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// db.cdc needs Enterprise, so a mock gives its rows, in the shapes of the documentation. The copy
// and the target are real.

type log struct {
	rows   [][]any
	oldest int
	mode   string
	fault  string
	// denied is a procedure that the user may not call, and options what the server tells of the database.
	denied  string
	options object
	// lags, if set, tells whether a follower lacks all rows. Only the transaction that gave a
	// cursor is sure to know it.
	lags   func() bool
	cursor int
}

func (l *log) add(tx int64, event object) {
	l.rows = append(l.rows, row{
		fmt.Sprint(len(l.rows) + 1), tx, object{"captureMode": l.mode, "txCommitTime": time.Now()}, event,
	})
}

func (l *log) call(tx int, cypher string, params map[string]any) ([][]any, error) {
	after, _ := strconv.Atoi(fmt.Sprint(params["after"]))
	rows := l.rows
	if l.lags != nil && l.lags() {
		rows = nil
	}
	switch {
	case l.fault != "":
		return nil, &neo4j.Neo4jError{Code: l.fault}
	case l.denied != "" && strings.Contains(cypher, l.denied):
		return nil, &neo4j.Neo4jError{Code: "Neo.ClientError.Security.Forbidden"}
	case strings.HasPrefix(cypher, "SHOW DATABASES"):
		return [][]any{{l.options}}, nil
	case strings.Contains(cypher, "db.cdc.current()"):
		l.cursor = tx
		return [][]any{{fmt.Sprint(len(rows))}}, nil
	case strings.Contains(cypher, "db.cdc.earliest()"):
		return [][]any{{fmt.Sprint(l.oldest)}}, nil
	case after < l.oldest || after > len(rows) || tx != l.cursor:
		return nil, &neo4j.Neo4jError{Code: "Neo.ClientError.ChangeDataCapture.InvalidIdentifier"}
	}
	selectors := params["selectors"].([]any)
	rows = slices.DeleteFunc(slices.Clone(rows[after:]), func(r row) bool {
		event := r[3].(object)
		return len(selectors) > 0 && !slices.ContainsFunc(selectors, func(s any) bool {
			return s.(object)["select"] == event["eventType"] && s.(object)["operation"] == event["operation"]
		})
	})
	return rows[:min(params["most"].(int), len(rows))], nil
}

// port notes an event of a node that has a code before or after it.
func (l *log) port(tx int64, id any, op string, before, after any) {
	state := object{}
	for name, code := range (object{"before": before, "after": after}) {
		if code != nil {
			state[name] = object{"labels": row{"Port"}, "properties": object{"code": code}}
		}
	}
	l.add(tx, object{"elementId": id, "eventType": "n", "operation": op, "labels": row{"Port"}, "state": state})
}

// sails notes a relationship that is created or deleted. As under a plain UNIQUE, its ends have no keys.
func (l *log) sails(tx int64, id, op string, from, to any) {
	state := object{map[string]string{"c": "after", "d": "before"}[op]: object{"properties": object{}}}
	l.add(tx, object{
		"elementId": id, "eventType": "r", "operation": op, "type": "SAILS", "state": state,
		"start": object{"elementId": from, "labels": row{"Port"}, "keys": object{}},
		"end":   object{"elementId": to, "labels": row{"Port"}, "keys": object{}},
	})
}

func (l *log) sync(p *pair) (*change.Report, error) {
	from, to := p.ends()
	cdc.Mock(from, l.call)
	return testsync.Once(p.t, from, to, change.Options{})
}

func TestEndsGetTheKeysThatTheyHadAtTheTime(t *testing.T) {
	Long(t)
	for _, size := range []int{1, 100} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			p := newPair(t)
			l := &log{mode: "FULL"}
			p.capture = cdc.SourceOptions{BatchSize: size}
			p.apply.Strategy = cdc.Schema
			p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
			ids := p.from.Raw(t, "UNWIND ['a', 'b', 'c', 'd'] AS code CREATE (p:Port {code: code}) RETURN elementId(p)")
			a := ids[0][0]
			b := ids[1][0]
			c := ids[2][0]
			d := ids[3][0]
			Must(l.sync(p))

			// After their relationships are made, b and c exchange their keys, and d goes.
			l.sails(1, "5:x:1", "c", a, b)
			l.sails(2, "5:x:2", "c", a, d)
			l.port(3, b, "u", "b", "c")
			l.port(3, c, "u", "c", "b")
			l.sails(3, "5:x:3", "c", c, a)
			l.port(4, d, "d", "d", nil)
			l.sails(4, "5:x:2", "d", a, d)
			p.from.Raw(t, "MATCH (a {code: 'a'}), (b {code: 'b'}), (c {code: 'c'}), (d {code: 'd'}) "+
				"SET b.code = null, c.code = 'b' SET b.code = 'c' DELETE d CREATE (c)-[:SAILS]->(a)-[:SAILS]->(b)")
			Equal(t, Must(l.sync(p)).Warnings, nil)
			testsync.InStep(t, p.from, p.to)
		})
	}
}

func TestAFollowerThatLagsIsNoLoss(t *testing.T) {
	p := newPair(t)
	l := &log{mode: "FULL"}
	p.capture.Capture = cdc.Native
	Must(l.sync(p))
	l.port(1, "4:x:901", "c", nil, "a")
	Must(l.sync(p))
	l.port(2, "4:x:902", "c", nil, "b")

	var leaderAsked atomic.Bool
	p.from = &testgraph.Graph{
		DB: p.from.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
			if m.Has("MATCH") && m.Has("tx_metadata") && !m.Has("\x84mode\x81r") {
				leaderAsked.Store(true)
			}
			return testgraph.Pass
		}}, bolt.Config{}),
	}
	l.lags = func() bool { return !leaderAsked.Load() }
	Equal(t, Must(l.sync(p)).Events(), 1)
}

func TestWhatDBCDCLacksShowsBeforeTheCopy(t *testing.T) {
	p := newPair(t)
	p.from.Raw(t, "CREATE (:Port)")
	for phrase, l := range map[string]*log{
		"GRANT EXECUTE BOOSTED PROCEDURE db.cdc.query": {denied: "db.cdc.query"},
		"txLogEnrichment 'FULL'":                       {options: object{"txLogEnrichment": "DIFF"}},
	} {
		p.capture.Capture = cdc.Native
		_, err := l.sync(p)
		Fails(t, err, phrase, `SourceOptions.Capture = "diff"`)
		Equal(t, p.to.Dump(t), nil)
		p.capture.Capture = ""
		Says(t, Must(l.sync(p)).Warnings, phrase, `uses SourceOptions.Capture = "diff"`)
		testsync.InStep(t, p.from, p.to)
		p.to.Wipe(t)
	}
}

func TestNativeCapture(t *testing.T) {
	p := newPair(t)
	l := &log{mode: "FULL"}
	p.capture = cdc.SourceOptions{BatchSize: 2}
	var sizes []int
	run := func(opts change.Options) error {
		from, to := p.ends()
		cdc.Mock(from, l.call)
		if !opts.Repair {
			to = spy{Sink: to, before: func(b *change.Batch) error {
				if len(b.Events) > 0 {
					sizes = append(sizes, len(b.Events))
				}
				return nil
			}}
		}
		_, err := testsync.Once(t, from, to, opts)
		return err
	}
	port := p.from.Raw(t, "CREATE (p:Port {code: 'OSL'}) RETURN elementId(p)")[0][0]
	node := func(id any, op string, before, after any) object {
		return object{
			"elementId": id,
			"eventType": "n",
			"operation": op,
			"labels":    row{"Port"},
			"keys":      object{},
			"state":     object{"before": before, "after": after},
		}
	}
	state := func(properties object) object { return object{"labels": row{"Port"}, "properties": properties} }
	l.add(1, node("4:x:900", "c", nil, state(object{"code": "before the copy"})))
	OK(t, run(change.Options{}))

	l.add(2, node(port, "u", state(object{"code": "OSL"}),
		state(object{"code": "OSL", "built": dbtype.Date(time.Unix(0, 0).UTC())})))
	l.add(5, node("4:x:901", "c", nil, state(object{"code": "KEL"})))
	l.add(5, node("4:x:902", "c", nil, object{"labels": row{"_Cypherframe"}, "properties": object{}}))
	l.add(5, object{
		"elementId": "5:x:7", "eventType": "r", "operation": "c", "type": "SAILS", "keys": row{},
		"state": object{"before": nil, "after": object{"properties": object{"h": int64(20)}}},
		"start": object{"elementId": port, "labels": row{"Port"}, "keys": object{}},
		"end":   object{"elementId": "4:x:901", "labels": row{"Port"}, "keys": object{}},
	})
	OK(t, run(change.Options{}))
	Equal(t, sizes, []int{1, 1, 2})
	p.to.Has(t, "MATCH (a:Port) OPTIONAL MATCH (a)-[r]->(b) RETURN a.code, a.built, r.h, b.code ORDER BY a.code",
		row{"KEL", nil, nil, nil}, row{"OSL", schema.Date(0), 20, "KEL"})

	l.mode = "DIFF"
	l.add(6, node(port, "u", state(object{}), state(object{"n": int64(1)})))
	Fails(t, run(change.Options{}), "txLogEnrichment 'FULL'")
	l.oldest = len(l.rows)
	Fails(t, run(change.Options{}), "are lost", "sync to a new target")
	OK(t, run(change.Options{Repair: true}))
	testsync.InStep(t, p.from, p.to)
	l.fault = "Neo.DatabaseError.ChangeDataCapture.Disabled"
	Fails(t, run(change.Options{}), "txLogEnrichment 'FULL'")
}
