package graphfile_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// fuzz holds that a file gives an error, or tables that have as many rows as their pieces say.
func fuzz(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		folder := folderOf(t, name, text, "part.csv", "1,2\n")
		source, err := graphfile.Connector(graphfile.Options{KeepInvalid: true}).
			Source(t.Context(), graph.Location{URL: folder + "/" + name})
		if err != nil {
			return
		}
		defer func() { OK(t, source.Close()) }()
		layout, err := source.Describe(t.Context(), graph.Selection{})
		if err != nil {
			return
		}
		for _, table := range layout.Tables {
			pieces, err := source.Pieces(t.Context(), table)
			if err != nil || pieces[0].Rows == 0 {
				continue
			}
			var rows int64
			OK(t, Must(source.Read(t.Context(), table, pieces[0])).Each(func(f *frame.Frame) error {
				rows += int64(f.Len())
				return nil
			}))
			Equal(t, rows, pieces[0].Rows)
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzz(f, "g.csv",
		"k:ID(S){id-type:long},:LABEL,d:datetime{timezone:+01:00},p:point,b:byte[],t:time\n"+
			"1,A;B,2020-W01-1T08,\"{x:1,y:2}\",1;2,0800Z\n",
		":ID,\"v:vector{coordinateType:float,dimensions:2}\"\n1,1;2\n", ":START_ID,:END_ID,:TYPE\n1,2,R\n",
		"~id,~label,n:Int[],s:String(single)\n1,A,1;2,x\n1,B,3,y\n", "~id,~from,~to\n1,2,3\n1,2,3\n",
		"_id:id,_labels:label,a:int,l,_start:id,_end:id,_type:label,a\n\"1\",\":A\",\"\",[1],,,,\n,,,,1,1,R,x\n")
}

func FuzzArguments(f *testing.F) {
	fuzz(f, "import.args", "--nodes=A:B=p.*.csv --delimiter TAB \\\n--quote='\\39' --id-type=integer")
}

func FuzzJSON(f *testing.F) {
	const link = `{"type":"relationship","label":"R","start":{"id":"1","labels":["A"]},"end":{"id":"1"},` +
		`"properties":{"p":{"crs":"cartesian","x":1,"y":2},"l":[1.5,"NaN"],"d":"2020-01-02"}}`
	fuzz(f, "g.json", link, "["+link+"]", `{"nodes":{"1":{"type":"node","id":"1"}},"rels":[`+link+"]}", model,
		`{"version":"1","sources":[{"name":"s"}],"targets":{"nodes":[{"source":"s","labels":["A"]}]}}`)
}

func FuzzGraphML(f *testing.F) {
	fuzz(f, "g.graphml", `<graphml><key id="k" attr.type="int" attr.list="long"><default>[1]</default></key><graph>`+
		`<node id="n1" labels=":A"><data key="k">[2]</data><data key="u">{"crs":"cartesian","x":1,"y":2}</data></node>`+
		`<edge source="n1" target="n1"><data key="labelE">R</data></edge></graph></graphml>`)
}
