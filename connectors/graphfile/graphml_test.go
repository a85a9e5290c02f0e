package graphfile_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func graphML(t *testing.T, text string) string {
	return folderOf(t, "g.xml", `<?xml version="1.0" encoding="UTF-8"?>`+
		`<graphml xmlns="http://graphml.graphdrawing.org/xmlns">`+text+`</graphml>`) + "/g.xml"
}

func TestGraphMLWithEdgesFirstAndOddKeys(t *testing.T) {
	got := list(t, graphML(t, `
<key id="w" for="node" attr.name="w" attr.type="int"><default>7</default></key>
<key id="w" for="edge" attr.name="weight" attr.type="double"/>
<key id="t" for="node" attr.name="tags" attr.type="liststring"/>
<key id="y" for="node" yfiles.type="nodegraphics"/>
<graph edgedefault="undirected"><data key="title">x</data>
<edge source="a" target="b" label="KNOWS"><data key="w">1</data></edge>
<node id="a"><data key="note"><![CDATA[<b>]]>&#13;</data><data key="y"><shape/></data></node>
<node id="b"><data key="w">1</data><data key="t">[p, q]</data><graph><node id="c"/></graph></node>
</graph>`)).is(t, "( id='a' note='<b>\r' w=7)", "( id='b' tags=['p','q'] w=1)", "( id='c' w=7)",
		"[KNOWS weight=1.0] id='a' -> id='b'")
	for _, phrase := range []string{"undirected", "whole graph", "drawing", "within a node", "no label on 3 nodes"} {
		Says(t, got.Warnings, phrase)
	}
}

func TestGraphMLOfNetworkX(t *testing.T) {
	name := t.TempDir() + "/g.graphml"
	Python(t, "-c", `import networkx as nx, sys
g = nx.MultiDiGraph()
g.add_node("Ada", kind="Person", big=2**40, ok=True, v=1)
g.add_node("Bo", kind="Robot", x=float("nan"), v="one")
g.add_edge("Ada", "Bo", how="MADE")
g.add_edge("Ada", "Bo", how="OWNS")
nx.write_graphml(g, sys.argv[1])`, name)
	opts := options(t, graphfile.Options{LabelProperty: "kind", TypeProperty: "how"})
	got := listWith(t, between(name, ""), opts).is(t,
		"(Person big=1099511627776 id='Ada' kind='Person' ok=true v=1)", "(Robot id='Bo' kind='Robot' v='one' x=NaN)",
		"[MADE how='MADE' id='0'] big=1099511627776 -> id='Bo'",
		"[OWNS how='OWNS' id='1'] big=1099511627776 -> id='Bo'")
	Equal(t, got.Warnings, nil)
	Fails(t, listWith(t, between(name, ""), options(t, graphfile.Options{LabelProperty: "Kind"})).err, `"Kind"`)
}

func TestAKeyHasOneName(t *testing.T) {
	from := graphML(t, `<key id="k" attr.name="age"/><key id="k" for="node" attr.name="size"/><graph/>`)
	Fails(t, list(t, from).err, `the key "k" is declared for both "age" and "size"`)
}
