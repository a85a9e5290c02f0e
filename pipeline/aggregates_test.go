package pipeline_test

import (
	"os"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestAnAggregateSeesEveryPartOnACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("its table is large")
	}
	t.Parallel()
	m := &machines{t: t, folder: t.TempDir()}
	numbers := make([]int64, 600_000)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	rows := Must(frame.FromColumns([]string{"i"}, numbers)).Stream()
	OK(t, parquet.Write(t.Context(), m.folder+"/in.parquet", rows, parquet.WriteOptions{RowGroupRows: 70_000}))
	m.text = `{version: 1, tables: {t: {file: in.parquet, output: out.csv, steps: [{filter: ` +
		`"i == max(i) || i == int(median(i))"}]}}}`
	Must(m.run(pipeline.Options{}))
	Equal(t, string(Must(os.ReadFile(m.folder+"/out.csv"))), "i\n299999\n599999\n")
}

func TestAnIncrementalTableRefusesAnAggregate(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	job := func(expression string) string {
		return `{version: 1, to: "${TO}", nodes: [{table: made, labels: E, key: id}], tables: {
  events: {file: events.jsonl, incremental: id},
  made: {table: events, steps: [{derive: {m: "` + expression + `"}}]}}}`
	}
	p := newProject(t, g.URL, "events.jsonl", `{"id": 1, "l": [2, 3]}`, "job.yaml", job("id - mean(id)"))
	Fails(t, failure(p.run()), "job.yaml:3", "only new rows", "mean")
	g.Has(t, "MATCH (e:E) RETURN e")
	p.put("job.yaml", job("max(l)"))
	p.mustRun()
	g.Has(t, "MATCH (e:E) RETURN e.m", row{3})
}

func TestCastsAndCSVOptionsInAPipelineFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", "in.jsonl", `{"born": "01.02.2024", "zip": 10115, "at": 1000, "note": "=1"}`, "job.yaml", `
version: 1
tables:
  safe: {file: in.jsonl, date_order: dmy, cast: {born: date, zip: string, at: datetime(ms)}, output: safe.csv}
  plain: {table: safe, output: plain.csv, verbatim: true, plain_headings: true}
`)
	Says(t, p.mustRun().Warnings, `column "note"`, "verbatim")
	const cells = "2024-02-01,10115,1970-01-01T00:00:01Z,"
	Equal(t, string(Must(os.ReadFile(p.path("safe.csv")))), "born,zip:string,at,note:'string\n"+cells+"'=1\n")
	Equal(t, string(Must(os.ReadFile(p.path("plain.csv")))), "born,zip,at,note\n"+cells+"=1\n")
}
