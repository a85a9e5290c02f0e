package gremlin_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// Cosmos DB cannot run here, so these tests meet a mock.

func (c *cosmos) to(url string) pipeline.Transfer {
	return pipeline.Transfer{From: c.at, To: graph.Location{URL: url}}
}

// fleet has equal ids in two partitions, on vertices and on edges.
func fleet() []*document {
	oslo := &document{
		id:         "b-17",
		label:      "boat",
		partition:  "oslo",
		properties: object{"alias": row{"Tern", "Terna"}, "size": 3, "name": "A"},
	}
	bergen := &document{
		id: "b-17", label: "boat", partition: "bergen", properties: object{"alias": "Skua", "size": 3.5, "name": "B"},
	}
	sailor := &document{
		id: "p-2", label: "sailor", partition: 47, properties: object{"licence": json.Number("9007199254740993")},
	}
	return []*document{
		oslo, bergen, sailor,
		{id: "e-4", label: "skippers", out: sailor, in: bergen, properties: object{"since": 2019}},
		{id: "e-5", label: "skippers", out: sailor, in: bergen, properties: object{"since": 2019}},
		{id: "e-1", label: "tows", out: oslo, in: bergen}, {id: "e-1", label: "tows", out: bergen, in: oslo},
	}
}

func TestEqualIDsInTwoPartitions(t *testing.T) {
	Long(t)
	c := newCosmos(t, fleet()...)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, gremlin.Options{PieceRows: 1})
	copied := c.to(g.URL)
	for range 2 {
		c.units = 0
		report, err := pipeline.Copy(t.Context(), copied, opts)
		OK(t, err)
		Equal(t, report.Warnings, nil)
		Says(t, []string{report.String()}, "spent "+value.Count(c.units, "request unit")+"\n")
		g.Has(t, "MATCH (n) RETURN n.CosmosId, n.pk, n.alias, coalesce(n.size, n.licence) AS size ORDER BY size",
			row{"b-17", "oslo", row{"Tern", "Terna"}, 3}, row{"b-17", "bergen", row{"Skua"}, 3.5},
			row{"p-2", 47, nil, 9007199254740993})
		g.Has(t, "MATCH (a)-[r]->(b) RETURN a.pk, r.CosmosId, b.pk ORDER BY r.CosmosId, a.pk",
			row{"bergen", "e-1", "oslo"}, row{"oslo", "e-1", "bergen"}, row{47, "e-4", "bergen"},
			row{47, "e-5", "bergen"})
		copied.Merge = true
	}
	g.Has(t, "SHOW INDEXES YIELD labelsOrTypes, properties WHERE labelsOrTypes = ['boat'] RETURN properties "+
		"ORDER BY size(properties)", row{row{"CosmosId"}}, row{row{"CosmosId", "pk"}})
	isSame(t, copied, opts)
}

func TestAPartitionKeyInDoubt(t *testing.T) {
	t.Parallel()
	c := newCosmos(t, fleet()[:2]...)
	opts := options(t, gremlin.Options{})
	c.flat = []string{"pk", "name"}
	_, err := pipeline.Copy(t.Context(), c.to(t.TempDir()), opts)
	Fails(t, err, `any of "name", "pk"`, "?partition_key=NAME")
	c.flat = nil
	_, err = pipeline.Copy(t.Context(), c.to(t.TempDir()), opts)
	Fails(t, err, `two elements have the id "b-17"`, "?partition_key=NAME")
	c.at.URL += "?partition_key=pk"
	Equal(t, Must(pipeline.Copy(t.Context(), c.to(t.TempDir()), opts)).Steps[0].Written, 2)
}

func TestVerticesThatLackThePartitionKey(t *testing.T) {
	t.Parallel()
	var loose []*document
	for i := range 10 {
		loose = append(loose, &document{id: fmt.Sprint("a-", i), label: "buoy"})
	}
	opts := options(t, gremlin.Options{})
	plan := Must(pipeline.Plan(t.Context(), newCosmos(t, append(fleet(), loose...)...).to(""), opts))
	Equal(t, len(plan.Nodes[0].Key), 2)
	_, err := pipeline.Copy(t.Context(), newCosmos(t, append(loose, fleet()[2])...).to(t.TempDir()), opts)
	Fails(t, err, `the vertex "p-2" seems to have the partition key "pk"`, "?partition_key=NAME")
}

func TestABadMinuteDoesNotShrinkLaterPages(t *testing.T) {
	t.Parallel()
	for _, spoilt := range []*fault{{code: 429}, {drop: true}} {
		t.Run(fmt.Sprint(spoilt.code), func(t *testing.T) {
			t.Parallel()
			c, left := many(t), 4
			c.fault = func(script string, _ int) *fault {
				if !isPage(script) || left == 0 {
					return nil
				}
				left--
				return spoilt
			}
			source := Must(gremlin.Connector(gremlin.Options{}).Source(t.Context(), c.at))
			ids(t, source, "boat")
			c.pages = 0
			ids(t, source, "boat")
			Equal(t, c.pages, 1)
			OK(t, source.Close())
		})
	}
}

func TestAnEdgeWithoutItsVertexIsABadRow(t *testing.T) {
	c := newCosmos(t, fleet()[1:]...)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, gremlin.Options{})
	opts.Rejects = t.TempDir()
	report := Must(pipeline.Copy(t.Context(), c.to(g.URL), opts))
	Equal(t, report.Rejected(), 2)
	g.Has(t, "MATCH ()-[r]->() RETURN type(r), count(r)", row{"skippers", 2})
}

func TestAWrongKeyOrNameIsNamed(t *testing.T) {
	t.Parallel()
	c := newCosmos(t)
	for phrase, change := range map[string]func(*graph.Location){
		"the key was refused":     func(at *graph.Location) { at.Password = "wrong" },
		"key is missing":          func(at *graph.Location) { at.Password = "" },
		`no database "Fleet"`:     func(at *graph.Location) { at.URL = strings.Replace(at.URL, "fleet", "Fleet", 1) },
		`has no graph "boatswain`: func(at *graph.Location) { at.URL += "wain" },
		"its authority's PEM":     func(at *graph.Location) { at.CAFile = "" },
	} {
		at := c.at
		change(&at)
		_, err := gremlin.Connector(gremlin.Options{}).Source(t.Context(), at)
		Fails(t, err, phrase)
	}
}

const boats = 400

// many has its ids in order, which makes every sample of them lopsided.
func many(t *testing.T) *cosmos {
	c := newCosmos(t)
	for i := range boats {
		c.documents = append(c.documents, &document{
			id: fmt.Sprintf("boat-%04d", i), label: "boat", partition: "p", properties: object{"n": i},
		})
	}
	return c
}

// export copies to a folder, where a row that came twice or never would show.
func (c *cosmos) export(t *testing.T, opts gremlin.Options) *pipeline.Report {
	t.Helper()
	report, err := pipeline.Copy(t.Context(), c.to(t.TempDir()), options(t, opts))
	OK(t, err)
	Equal(t, [...]int64{report.Steps[0].Read, report.Steps[0].Written}, [...]int64{boats, boats})
	Equal(t, report.Warnings, nil)
	return report
}

func TestAPageThatIsTooMuchIsSplit(t *testing.T) {
	t.Parallel()
	for name, spoilt := range map[string]*fault{
		"slow": {code: 1009}, "large": {code: 1003}, "unwritable": {code: 1001}, "silent": {hang: true},
		"fatal":  {drop: true},
		"costly": {code: 429, attributes: object{"x-ms-retry-after-ms": "00:00:00.0010000"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, failedPages := many(t), 0
			// Counts, the list of labels and samples of ids fail too.
			c.fault = func(script string, items int) *fault {
				if items <= 120 || (spoilt.hang || spoilt.drop || spoilt.code == 429) && !isPage(script) {
					return nil
				}
				if isPage(script) {
					failedPages++
				}
				return spoilt
			}
			c.export(t, gremlin.Options{TransactionTimeout: time.Second})
			Equal(t, failedPages > 0, true)
		})
	}
}

func TestTheSizeOfAPageThatFailedIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	c, failed := many(t), 0
	c.fault = func(script string, items int) *fault {
		if !isPage(script) || items < 60 {
			return nil
		}
		failed++
		return &fault{code: 1009}
	}
	source := Must(gremlin.Connector(gremlin.Options{}).Source(t.Context(), c.at))
	defer func() { OK(t, source.Close()) }()
	all, _ := ids(t, source, "boat")
	Equal(t, [...]int{len(all), failed}, [...]int{boats, 3}) // at 400, 200 and 100 rows
}

func TestASizeThatIsAlwaysThrottledIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	c, failed := many(t), 0
	c.fault = func(script string, items int) *fault {
		if !isPage(script) || items < 150 {
			return nil
		}
		failed++
		return &fault{code: 429}
	}
	source := Must(gremlin.Connector(gremlin.Options{}).Source(t.Context(), c.at))
	defer func() { OK(t, source.Close()) }()
	ids(t, source, "boat")
	failed = 0
	all, _ := ids(t, source, "boat")
	Equal(t, [...]int{len(all), failed}, [...]int{boats, 0})
}

func TestHalfAPageNeverCounts(t *testing.T) {
	t.Parallel()
	for _, spoilt := range []*fault{{drop: true}, {code: 1007}, {code: 1008}, {code: 408}, {code: 429}} {
		t.Run(fmt.Sprint(spoilt.code), func(t *testing.T) {
			t.Parallel()
			c, asked := many(t), 0
			c.fault = func(string, int) *fault {
				asked++
				if asked%3 == 0 {
					return spoilt
				}
				return nil
			}
			c.export(t, gremlin.Options{PieceRows: 50})
		})
	}
}

func TestThrottlingHoldsBackEveryRequest(t *testing.T) {
	t.Parallel()
	const wait = 400 * time.Millisecond
	c := many(t)
	var throttled time.Time
	early := 0
	c.fault = func(script string, _ int) *fault {
		if !throttled.IsZero() && time.Since(throttled) < wait {
			early++
		} else if throttled.IsZero() && isPage(script) {
			throttled = time.Now()
			return &fault{
				code: 429, attributes: object{"x-ms-retry-after-ms": "00:00:00.4000000", "x-ms-substatus-code": 3200},
			}
		}
		return nil
	}
	// With one connection, no request is under way when the other is refused.
	report := c.export(t, gremlin.Options{PieceRows: 20, Workers: 1})
	Equal(t, early, 0)
	Says(t, report.Notes, "spent "+value.Count(c.units, "request unit")+", and was throttled 1 time")
}

func TestAServerThatNeverManagesEndsTheJob(t *testing.T) {
	t.Parallel()
	for phrase, spoilt := range map[string]*fault{
		"cannot be split further": {code: 1009}, "raise the server's throughput": {code: 429},
		"the connection was lost": {drop: true}, "status 1000: ActivityId": {code: 1000},
	} {
		t.Run(phrase, func(t *testing.T) {
			t.Parallel()
			c := newCosmos(t, fleet()...)
			c.fault = func(script string, _ int) *fault { return map[bool]*fault{true: spoilt}[isPage(script)] }
			_, err := pipeline.Copy(t.Context(), c.to(t.TempDir()),
				options(t, gremlin.Options{RetryTime: 300 * time.Millisecond}))
			Fails(t, err, phrase)
		})
	}
}

func TestAResumedJobReadsOnlyWhatIsLeft(t *testing.T) {
	t.Parallel()
	c := many(t)
	opts := options(t, gremlin.Options{PieceRows: 50})
	copied := c.to(t.TempDir())
	c.fault = func(script string, _ int) *fault {
		return map[bool]*fault{true: {code: 1000}}[isPage(script) && !strings.Contains(script, "cfHigh")]
	}
	opts.ReadWorkers = 1
	report, err := pipeline.Copy(t.Context(), copied, opts)
	Fails(t, err, "status 1000")
	Equal(t, report.Resumable, true)
	c.fault, c.pages, opts.Resume = nil, 0, true
	Equal(t, [...]int64{Must(pipeline.Copy(t.Context(), copied, opts)).Steps[0].Written, int64(c.pages)},
		[...]int64{boats, 1})
}

func TestCountsAreCheckedAtTheEnd(t *testing.T) {
	t.Parallel()
	c := many(t)
	c.fault = func(script string, _ int) *fault { return map[bool]*fault{true: {skip: true}}[isPage(script)] }
	_, err := pipeline.Copy(t.Context(), c.to(t.TempDir()), options(t, gremlin.Options{}))
	Fails(t, err, "table boat gave 399 rows, but its source counts 400")

	c.fault = func(script string, _ int) *fault {
		if isPage(script) {
			c.documents = append(c.documents, &document{id: "new", label: "boat", partition: "p"})
		}
		return nil
	}
	Says(t, Must(pipeline.Copy(t.Context(), c.to(t.TempDir()), options(t, gremlin.Options{}))).Warnings,
		"went from 400 rows to 401 while it was read, and gave 400")
}

func TestAReplyPastTheLimitIsSplit(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves 72 MiB")
	}
	c := newCosmos(t)
	for _, id := range []string{"a", "b", "c", "d"} {
		c.documents = append(c.documents, &document{
			id: id, label: "boat", properties: object{"text": strings.Repeat(id, 9<<20)},
		})
	}
	c.at.URL += "?partition_key="
	source := Must(gremlin.Connector(gremlin.Options{}).Source(t.Context(), c.at))
	defer func() { OK(t, source.Close()) }()
	all, _ := ids(t, source, "boat")
	Equal(t, [...]int{len(all), c.pages}, [...]int{4, 3})
}
