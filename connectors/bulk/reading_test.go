package bulk_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// These are here, and not beside the reader, because only one package may use the importer's servers.

const everyType = "k:ID(A){id-type:long},s,c:char,b:boolean,y:byte,i:INT,f:float,d:double,skip:IGNORE,,dc:t:string," +
	"ss:string[],bs:boolean[],ys:byte[],is:int[],fs:float[],day:date,days:date[],lt:localtime," +
	"t:time{timezone:+02:00},ldt:localdatetime,dt:datetime{timezone:Europe/Oslo},z:datetime,p:duration," +
	"at:point{crs:WGS-84},:LABEL,:LABEL\n" +
	"007, a ,x,true,1, 5000000000 ,0.1,1e3,no,no,t,a; b;,true;false,1;-2,1;2,0.1;2," +
	"2020-W10-3,2020-01-02;2020032,0830," +
	"08:30:01.5,2020-01-02T08,2020-02-01T08:00,2020-02-01T08:00[Asia/Tokyo],P1Y2M3DT4H5.5S,\"{x:12.5, y:55}\",X;Y,Z\n" +
	"8,\"\",,True,,\"\",NaN,-Infinity,,,\"a\"\"\nb\",\"\",,,,,2020-Q2-3,,,08:30Z,,20200201T0800+01,2020-02,," +
	"\"{latitude:1, longitude:2, crs:'WGS-84'}\",,\n" +
	"9,short\n"

func TestReadingTheImportersFilesGivesWhatItBuilds(t *testing.T) {
	Long(t)
	if testing.Short() {
		t.Skip("it needs servers")
	}
	for name, files := range map[string][]string{
		"defaults": {
			"import.args", "--nodes=G:H=./a.csv\n--nodes=./h.csv,./part.*\n--nodes=./two.csv\n" +
				"--multiline-fields=true\n--relationships=USUAL=./r.csv\n--relationships=PAIR=./r2.csv\n",
			"a.csv", everyType, "h.csv", "name:ID,:LABEL\n", "part1", "7,B\n07,B\n", "part2", "x,B\n",
			"two.csv", "p:ID(C),q:ID(C)\na,b\n",
			"r.csv", "w:long,:END_ID,:TYPE,ignored:START_ID(A)\n1,7,,7\n2,07,OWN,08\n2,07,OWN,8\n",
			"r2.csv", ":START_ID(C),:END_ID\nab,x\n",
		},
		"options": {
			"import.args", "--delimiter=TAB\n--array-delimiter=|\n--quote=U+0027\n--legacy-style-quoting=true\n" +
				"--id-type=integer\n--ignore-empty-strings=true\n--trim-strings=true\n--ignore-extra-columns=true\n" +
				"--auto-skip-subsequent-headers=true\n--skip-duplicate-nodes=true\n--skip-bad-relationships=true\n" +
				"--normalize-types=false\n--input-encoding=ISO-8859-1\n" +
				"--nodes=./a.csv,./b.csv\n--relationships=R=./r.csv\n",
			"a.csv", "k:ID\ts\tss:string[]\tf:float\t:LABEL\n01\t \xe9 \t a | b\t0.1\tA| B\textra\n" +
				"2\t''\t\t\t\n3\t' it\\'s ''a'' '\n",
			"b.csv", "k:ID\ts\tss:string[]\tf:float\t:LABEL\n4\t\"q\"\n04\t\"q\"\n",
			"r.csv", ":START_ID\t:END_ID\n1\t2\n1\t99\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, append(files, "schema.cypher", "RETURN 1;\n")...)
			var want []string
			t.Run("importer", func(t *testing.T) { want = imported(t, "import-5", p.folder).Dump(t) })
			g := testgraph.Whole(t, testgraph.Neo4j5)
			p.opts.Connectors[""] = graphfile.Connector(graphfile.Options{})
			transfer := pipeline.Transfer{From: at(p.folder), To: at(g.URL)}
			Must(pipeline.Copy(t.Context(), transfer, p.opts))
			Equal(t, g.Dump(t), want)
			Equal(t, Must(pipeline.Verify(t.Context(), transfer, p.opts)).Same(), true)
		})
	}
}
