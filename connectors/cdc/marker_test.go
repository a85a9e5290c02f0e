package cdc_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestAUsersOwnSourceIDIsKept(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.from.Raw(t, "CREATE (n:Doc:SourceEvent)-[:CITES {sourceId: 7}]->(:Doc) SET n.sourceId = toString(id(n))")
	p.sync(change.Options{})
	p.from.Raw(t, "CREATE (:Doc {sourceId: 'crm'})")
	p.sync(change.Options{})
	Equal(t, p.sync(change.Options{Repair: true}).Events(), 0)
	Must(cdc.Cleanup(t.Context(), p.from.DB))
	Must(cdc.Cleanup(t.Context(), p.to.DB))
	Equal(t, p.to.Dump(t), p.from.Dump(t))
}

func TestASyncKeepsTheMarkerThatItBeganWith(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.capture.Capture = cdc.Diff
	p.apply.Marker = graph.Marker{Label: "SourceEvent", Property: "sourceId"}
	p.from.Raw(t, "CREATE (:Port)")
	p.sync(change.Options{})
	p.from.Raw(t, "CREATE (:Port)")
	p.apply.Marker = graph.Marker{}
	Equal(t, p.sync(change.Options{}).Events(), 1)
	p.to.Has(t, "MATCH (p:SourceEvent) RETURN count(p.sourceId)", row{2})
}
