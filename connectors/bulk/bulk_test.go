package bulk_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// inFiles spells the graph in a folder, as inServer does that in a database. Its values are integers.
func inFiles(t *testing.T, folder string) (lines []string) {
	nodes := map[string]string{}
	for _, name := range Must(filepath.Glob(folder + "/*.csv")) { // nodes come first
		rows := Must(csv.NewReader(strings.NewReader(string(Must(os.ReadFile(name))))).ReadAll())
		first := slices.IndexFunc(rows[0], func(name string) bool { return name == ":LABEL" || name == ":TYPE" })
		for _, row := range rows[1:] {
			parts := strings.Split(row[first], "\x1f")
			for i, cell := range row {
				if i > first && cell != "" {
					parts = append(parts, strings.TrimSuffix(rows[0][i], ":long")+"="+cell)
				}
			}
			line := fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(parts))))
			if first == 1 {
				Equal(t, nodes[row[0]], "")
				nodes[row[0]] = line
			} else {
				line = nodes[row[0]] + line + nodes[row[1]]
			}
			lines = append(lines, line)
		}
	}
	return slices.Sorted(slices.Values(lines))
}

// anyNode matches the nodes of the jobs that likeALoad runs.
const anyNode = "(n:A@|B@|C@|D@|P@|Q@)"

func inServer(t *testing.T, g *testgraph.Graph) (lines []string) {
	const node = "labels(%s) + [k IN keys(%[1]s) | k + '=' + %[1]s[k]]"
	cypher := fmt.Sprintf("MATCH "+anyNode+" RETURN [%s] AS x UNION ALL MATCH "+anyNode+"-[r]->(m) "+
		"RETURN [%[1]s, [type(r)] + [k IN keys(r) | k + '=' + r[k]], %s] AS x",
		fmt.Sprintf(node, "n"), fmt.Sprintf(node, "m"))
	byText := func(a, b any) int { return strings.Compare(a.(string), b.(string)) }
	for _, row := range g.Raw(t, cypher) {
		line := ""
		for _, parts := range row[0].([]any) {
			line += fmt.Sprint(slices.SortedFunc(slices.Values(parts.([]any)), byText))
		}
		lines = append(lines, line)
	}
	return slices.Sorted(slices.Values(lines))
}

func TestRandomTablesGiveWhatALoadDoes(t *testing.T) {
	Long(t)
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		table := func() string {
			text := "a,b,c,d\n"
			for range 25 {
				text += one("1", "2", "3", "4", "5", "6", "7", "8", "") + "," + one("1", "2", "3", "9", "") + "," +
					one("1", "2", "") + "," + one("7", "8", "9") + "\n"
			}
			return text
		}
		properties := func() string {
			return one("", ", nulls: remove", ", create_only: c", ", spring: {version: c}", ", constants: {k: 1}")
		}
		job := "tables: {x: {file: x.csv}, y: {file: y.csv}}\nnodes:\n" +
			"  - {table: x, labels: A@, key: a, mode: " + one("merge", "create") + properties() + "}\n" +
			"  - {table: y, labels: " + one("A@", "[A@, B@]", "B@") + ", key: " + one("a", "a", "{a: d}, exclude: a") +
			properties() + "}\n" +
			"  - {table: y, labels: " + one("C@, key: b", "D@, key: [c, b]") +
			one("", ", distinct: true", ", distinct: true, columns: d") + "}\nrelationships:\n"
		key := one("", "", ", key: d")
		for _, table := range []string{"x", "y"} {
			job += "  - {table: " + table + ", type: " + one("R@", "R@", "S@") +
				", source: {label: A@, key: a}, target: {label: A@, key: {a: b}}" +
				one("", ", optional: true") + key + properties() + "}\n"
		}
		if one("", "merged") != "" {
			job += "  - {table: x, type: T@, mode: " + one("merge", "create") + ", endpoints: merge, " +
				"source: {label: A@, key: {a: d}, properties: {e: a}}, target: {label: A@, key: {a: " +
				"b}, properties: {e: c}}}\n"
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { likeALoad(t, g, job, "x.csv", table(), "y.csv", table()) })
	}
}

func likeALoad(t *testing.T, g *testgraph.Graph, job string, files ...string) {
	t.Log(job)
	g.Raw(t, "MATCH "+anyNode+" DETACH DELETE n")
	p := newProject(t, append(files, "job.yaml", g.Name("name: job@\n"+job))...)
	p.opts.Rejects = p.path("rejects")
	online := outcome(t, Must(p.parse(t, g.URL).Run(t.Context(), p.opts)))
	offline := outcome(t, Must(p.parse(t, "bulk:out").Run(t.Context(), p.opts)))
	Equal(t, offline, online)
	Equal(t, inFiles(t, p.path("out")), inServer(t, g))
}

func TestAnEntryMeetsWhatTheEarlierOnesHaveLeft(t *testing.T) {
	Long(t)
	t.Parallel()
	const (
		tables = "tables: {a: {file: a.csv}, b: {file: b.csv}, c: {file: c.csv}}\n"
		byBoth = "nodes: [{table: a, labels: P@, key: id}, {table: b, labels: P@, key: mail}, " +
			"{table: c, labels: P@, key: id}]"
		created = "nodes: [{table: a, labels: P@, key: id, mode: create}, {table: b, labels: P@, key: mail}]"
		loop    = "type: R@, source: {label: P@, key: id}, target: {label: P@, key: id}"
	)
	for name, c := range map[string]struct{ job, a, b, c string }{
		"a key that is gone":       {byBoth, "id,mail\n1,7\n1,8\n", "mail,v\n7,2\n", "id\n1\n"},
		"a key that has moved":     {byBoth, "id,mail\n1,7\n1,8\n2,7\n", "mail,v\n7,2\n", "id\n1\n"},
		"a key that is new":        {byBoth, "id,mail\n1,\n1,7\n", "mail,v\n7,2\n", "id,v\n1,3\n"},
		"a repeat that is changed": {created, "id,mail\n1,7\n1,8\n", "mail,id\n7,2\n", "id\n1\n"},
		"a repeat that is sought":  {created, "id,mail,v\n1,7,3\n1,8,4\n", "mail,id\n8,2\n", "id\n1\n"},
		"a label that is new": {
			"nodes: [{table: a, labels: P@, key: id}, {table: a, labels: [P@, Q@], key: id}, " +
				"{table: b, labels: Q@, key: id}, {table: c, labels: P@, key: id}]",
			"id\n1\n", "id,v\n1,2\n", "id,v\n1,3\n",
		},
		"relationships": {
			"nodes: {table: a, labels: P@, key: id}\nrelationships: [{table: b, " + loop + "}, {table: c, key: w, " +
				loop + "}]",
			"id\n1\n", "id,w\n1,1\n1,2\n", "id,w,z\n1,1,9\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			likeALoad(t, testgraph.On(t, testgraph.Neo4j5), tables+c.job, "a.csv", c.a, "b.csv", c.b, "c.csv", c.c)
		})
	}
}

func TestEndsThatChangeAnEarlierEntrysKeyAreRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, "p.csv", "id,mail\n1,7\n2,8\n", "s.csv", "id,mail\n1,6\n2,7\n", "job.yaml", `
tables: {p: {file: p.csv}, s: {file: s.csv}}
nodes: {table: p, labels: P, key: id}
relationships:
  - {table: p, type: R, source: {label: P, key: id}, target: {label: P, key: mail}}
  - {table: s, type: S, endpoints: merge, source: {label: P, key: id, properties: {mail: mail}},
     target: {label: Q, key: id}}
`)
	_, err := p.parse(t, "bulk:out").Run(t.Context(), p.opts)
	Fails(t, err, `finds its ends by the property "mail"`, "[:S]")
	p.put(t, "s.csv", p.text("p.csv"))
	Must(p.parse(t, "bulk:unchanged").Run(t.Context(), p.opts))
}

// The importer takes each name for a regular expression.
func TestNoFileNameMatchesAnother(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a.csv", "id,v\n1,1\n2,2\n", "b.csv", "id,v\n1,x\n3,y\n", "job.yaml",
		"tables: {a: {file: a.csv}, b: {file: b.csv}}\nnodes: [{table: a, labels: P, key: id}, {table: b, labels: "+
			"P, key: id}]")
	Must(p.parse(t, "bulk:out").Run(t.Context(), p.opts))
	names := Must(fs.Glob(os.DirFS(p.path("out")), "*.csv"))
	Equal(t, len(names), 3)
	for _, name := range names {
		Equal(t, regexp.MustCompile("(?m)^"+name+"$").FindAllString(strings.Join(names, "\n"), -1), []string{name})
	}
}

func TestBadRowsStopTheJobOrAreSetAside(t *testing.T) {
	t.Parallel()
	p := newProject(t, "n.jsonl", `{"id": 1, "tags": ["a"], "email": "a"}
{"id": 2, "tags": []}
{"id": 3, "tags": ["a\u001fb"]}
{"id": 4, "tags": [""]}
{"id": 5, "email": "a"}
{"id": 5, "tags": ["b"]}
{"id": 6, "email": "`+strings.Repeat("x", 9000)+`"}
`, "r.csv", "a,b\n1,1\n1,2\n5,1\n", "job.yaml", `
tables: {n: {file: n.jsonl}, r: {file: r.csv}}
constraints: {label: N, properties: email}
nodes: {table: n, labels: N, key: id}
relationships: {table: r, type: R, source: {label: N, key: {id: a}}, target: {label: N, key: {id: b}}}
`)
	job := p.parse(t, "bulk:out")
	_, err := job.Run(t.Context(), p.opts)
	Fails(t, err, `table n, as (:N): row 2, column "tags"`, "no empty list")
	Equal(t, Must(filepath.Glob(p.path("out/*"))), []string{p.path("out/_INCOMPLETE")})

	p.opts.Resume, p.opts.Rejects, p.opts.MaxRejects = true, p.path("rejects"), 2
	_, err = job.Run(t.Context(), p.opts)
	Fails(t, err, "more than 2 bad rows")

	p.opts.MaxRejects = 0
	report := Must(job.Run(t.Context(), p.opts))
	Equal(t, outcome(t, report), []string{
		"n (:N): read 7, written 1, folded 0, filtered 0, not attempted 0, made 1 and 0, rejected [2 3 4 5 6 7]",
		"r [:R]: read 3, written 1, folded 0, filtered 0, not attempted 0, made 0 and 1, rejected [2 3]",
	})
	causes := slices.Concat(report.Steps[0].Rejects, report.Steps[1].Rejects)
	for i, phrase := range []string{
		"no empty list", "U+001F", "one empty string",
		`row 1 has email = "a" too, against the unique constraint on N(email)`, "the key of row 5", "too long",
		`column "b": no N node has id = 2`, `column "a": no N node has id = 5`,
	} {
		Fails(t, causes[i], phrase)
	}
	Equal(t, p.text("out/nodes-N.csv"),
		":ID,:LABEL,\"email:string\",\"id:long\",\"tags:string[]\"\n1,\"N\",\"a\",1,\"a\"\n")
	Equal(t, p.text("out/relationships-R.csv"), ":START_ID,:END_ID,:TYPE\n1,1,\"R\"\n")

	p.opts.Resume = false
	_, err = job.Run(t.Context(), p.opts)
	Fails(t, err, "is not empty")
}

func TestAnEndThatTwoNodesHaveIsBad(t *testing.T) {
	t.Parallel()
	p := newProject(t, "n.csv", "id,city\n1,7\n2,7\n3,8\n", "job.yaml", `
tables: {n: {file: n.csv}}
nodes: {table: n, labels: N, key: id}
relationships: {table: n, type: R, source: {label: N, key: id}, target: {label: N, key: city}}
`)
	p.opts.Rejects = p.path("rejects")
	step := Must(p.parse(t, "bulk:out").Run(t.Context(), p.opts)).Steps[1]
	Equal(t, step.Written, 1)
	Fails(t, step.Rejects[1], "more than one N node has city = 7")
	Says(t, []string{p.text("out/schema.cypher")}, "CREATE INDEX IF NOT EXISTS FOR (n:`N`) ON (n.`city`);",
		"REQUIRE (n.`id`) IS UNIQUE;")
}

func TestWhatNoImportCanDoIsAFault(t *testing.T) {
	t.Parallel()
	p := newProject(t, "n.csv", "id\n1\n", "job.yaml",
		"before: RETURN 1\ntables: {n: {file: n.csv}}\nnodes: {table: n, labels: N, key: id, mode: delete}\n")
	_, err := p.parse(t, "bulk:out").Run(t.Context(), p.opts)
	Fails(t, err, "job.yaml:3: before", "job.yaml:5: nodes.0", "only create or merge")
	Equal(t, Must(filepath.Glob(p.path("out"))), nil)
	_, err = pipeline.Copy(t.Context(), pipeline.Transfer{To: graph.Location{URL: "bulk:s3://lake/out"}}, p.opts)
	Fails(t, err, "a folder on this machine")
}

// The tables pass every size at which something goes to disk, or is read a window at a time.
func TestALargeJobResumesAfterAStop(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it is large")
	}
	const n = 300_000
	var text strings.Builder
	text.WriteString("id,next\n")
	for i := range n {
		fmt.Fprintf(&text, "%d,%d\n", i%(n-10), (7*i+1)%n)
	}
	p := newProject(t, "n.csv", text.String(), "job.yaml", `
tables: {n: {file: n.csv}}
nodes: {table: n, labels: N, key: id, columns: []}
relationships: {table: n, type: R, source: {label: N, key: id}, target: {label: N, key: {id: next}}}
`)
	ctx, stop := context.WithCancel(t.Context())
	p.opts.Rejects = p.path("rejects")
	p.opts.Progress = func(at graph.Progress) {
		if at.Step == "converting" {
			stop()
		}
	}
	report, err := p.parse(t, "bulk:out").Run(ctx, p.opts)
	Fails(t, err, "canceled")
	Equal(t, report.Resumable, true)
	p.put(t, "out/nodes-old.csv", "left by a kill", "out/notes.txt", "a user's")

	p.opts.Resume = true
	report = Must(p.parse(t, "bulk:out").Run(t.Context(), p.opts))
	Equal(t, [...]int64{report.Steps[0].Folded, report.Steps[1].Rejected, report.Steps[1].Written},
		[...]int64{10, 10, n - 10})
	var want []string
	for i := range n {
		if i < n-10 {
			want = append(want, fmt.Sprintf("[N id=%d]", i))
		}
		if next := (7*i + 1) % n; next < n-10 {
			want = append(want, fmt.Sprintf("[N id=%d][R][N id=%d]", i%(n-10), next))
		}
	}
	slices.Sort(want)
	Equal(t, slices.Equal(inFiles(t, p.path("out")), want), true)
	Equal(t, p.text("out/notes.txt"), "a user's")
}

func TestEntriesWithDifferentKeys(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a.csv", "id,w\n1,1\n1,2\n2,1\n", "b.csv", "id,email\n1,7\n", "c.csv", "email,age\n7,30\n",
		"job.yaml", `
tables: {a: {file: a.csv}, b: {file: b.csv}, c: {file: c.csv}}
nodes:
  - {table: a, labels: N, key: id, columns: []}
  - {table: b, labels: N, key: id}
  - {table: c, labels: N, key: email}
relationships:
  - {table: a, type: R, source: {label: N, key: id}, target: {label: N, key: id}, key: w}
  - {table: b, type: R, source: {label: N, key: id}, target: {label: N, key: id}}
`)
	p.opts.Rejects = p.path("rejects")
	Fails(t, Must(p.parse(t, "bulk:out").Run(t.Context(), p.opts)).Steps[4].Rejects[0], "more than one relationship")
	const one = "[N age=30 email=7 id=1]"
	Equal(t, inFiles(t, p.path("out")), []string{
		one, one + "[R w=1]" + one, one + "[R w=2]" + one, "[N id=2]", "[N id=2][R w=1][N id=2]",
	})
}

func TestListsOfEqualNumbersAreOneKey(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a.jsonl", `{"id": [1, 2]}`, "b.jsonl", `{"id": [1.0, 2.0]}`+"\n"+`{"id": [1.0, 2.5]}`,
		"job.yaml", `
tables: {a: {file: a.jsonl}, b: {file: b.jsonl}}
nodes: [{table: a, labels: N, key: id}, {table: b, labels: N, key: id}]
`)
	Must(p.parse(t, "bulk:out").Run(t.Context(), p.opts))
	Equal(t, len(inFiles(t, p.path("out"))), 2)
}

// Rising integer keys are found by their ranks, and any others by hashes.
func TestEndsAreFoundWhateverTheOrderOfTheKeys(t *testing.T) {
	t.Parallel()
	keys := []int64{-70, -69, -7, -6, 0, 57, 58, 122, 4000}
	for name, more := range map[string][]int64{
		"rising": nil, "falling": {-71}, "far apart": {1 << 40}, "huge": {1<<63 - 1}, "twice": {4000},
	} {
		nodes := "id,u\n"
		ends := "a,b\n"
		all := slices.Concat(keys, more)
		for i, key := range all {
			// The fourth breaks the constraint.
			nodes += fmt.Sprintf("%d,%d\n", key, map[bool]int64{true: keys[0], false: key}[i == 3])
		}
		var want []string
		for _, key := range slices.Concat(all, []int64{-72, -68, 1, 59, 186, 4001, 1 << 50, -1 << 63}) {
			ends += fmt.Sprintf("%d,0.0\n", key)
			if slices.Contains(all, key) && key != keys[3] {
				want = append(want, fmt.Sprintf("[N id=%d u=%[1]d]", key),
					fmt.Sprintf("[N id=%d u=%[1]d][R][N id=0 u=0]", key))
			}
		}
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "n.csv", nodes, "r.csv", ends, "job.yaml", `
tables: {n: {file: n.csv}, r: {file: r.csv}}
constraints: {label: N, properties: u}
nodes: {table: n, labels: N, key: id}
relationships: {table: r, type: R, source: {label: N, key: {id: a}}, target: {label: N, key: {id: b}}}
`)
			p.opts.Rejects = p.path("rejects")
			Equal(t, Must(p.parse(t, "bulk:out").Run(t.Context(), p.opts)).Steps[1].Rejected, 9)
			Equal(t, inFiles(t, p.path("out")), slices.Compact(slices.Sorted(slices.Values(want))))
		})
	}
}
