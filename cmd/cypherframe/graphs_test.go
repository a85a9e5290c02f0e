package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// tangle has keyless twins and parallel relationships, among which a doubled batch would hide from a merge.
const tangle = `UNWIND range(0, 199) AS i CREATE (n {v: i % 150})
	FOREACH (_ IN CASE WHEN i % 3 > 0 THEN [1] ELSE [] END | SET n:P, n.id = i)
	WITH collect(n) AS nodes UNWIND range(0, 399) AS i WITH nodes[i % 200] AS a, nodes[i * i % 200] AS b, i
		CREATE (a)-[:K {w: i % 4}]->(b)`

func command(ctx context.Context, work string, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, "cypherframe", append(args, "--work-dir", work, "--batch-size", "25")...)
	c.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return c
}

// The kill comes with a seeded choice of Bolt message, which still reaches the server, as a commit on its way would.
func TestKillsAtRandomPointsOfAnImport(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j4)
	export := t.TempDir()
	work := t.TempDir()
	g.Raw(t, "CREATE CONSTRAINT FOR (p:P) REQUIRE p.id IS UNIQUE")
	g.Raw(t, "CREATE INDEX FOR (p:P) ON (p.v)")
	g.Raw(t, tangle)
	want := g.Dump(t)
	shell(t, g, ".", "cypherframe copy "+g.URL+" "+export+" --work-dir "+work)

	var left atomic.Int64
	var kill atomic.Pointer[context.CancelFunc]
	through := "bolt://" + testgraph.Proxy(t, strings.TrimPrefix(g.URL, "bolt://"),
		testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
			if left.Add(-1) != 0 {
				return testgraph.Pass
			}
			(*kill.Load())()
			if m.IsCommit() {
				return testgraph.Overtake
			}
			return testgraph.Pass
		}})
	random := rand.New(rand.NewPCG(1, 2))
	kills := 0
	for range 3 {
		g.Wipe(t)
		for args := []string{"copy", export, through}; ; args = append(args[:3], "--resume") {
			ctx, cancel := context.WithCancel(t.Context())
			kill.Store(&cancel)
			left.Store(1 + random.Int64N(220))
			out, err := command(ctx, work, args...).CombinedOutput()
			left.Store(0)
			if ctx.Err() == nil {
				cancel()
				OK(t, errorWith(err, out))
				break
			}
			cancel()
			kills++
		}
		Equal(t, g.Dump(t), want)
		g.Has(t, "SHOW INDEXES YIELD type WHERE type <> 'LOOKUP' RETURN count(*)", []any{2})
	}
	Equal(t, kills >= 6, true)
}

func errorWith(err error, out []byte) error {
	if err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

func TestKillsAtRandomPointsOfAnExport(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	work := t.TempDir()
	from.Raw(t, tangle)
	start := time.Now()
	shell(t, from, ".", "cypherframe copy "+from.URL+" "+t.TempDir()+" --work-dir "+work)
	random := rand.New(rand.NewPCG(3, 4))
	whole := time.Since(start)
	for range 3 {
		export := filepath.Join(t.TempDir(), "export")
		for args, limit := []string{"copy", from.URL, export}, whole/4; ; args, limit = append(args[:3],
			"--resume"), limit*9/8 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Float64()*float64(limit)))
			out, err := command(ctx, work, args...).CombinedOutput()
			killed := ctx.Err() != nil
			cancel()
			if !killed {
				OK(t, errorWith(err, out))
				break
			}
		}
		to.Wipe(t)
		shell(t, to, ".", "cypherframe copy "+export+" "+to.URL+" --work-dir "+work)
		Equal(t, to.Dump(t), from.Dump(t))
	}
}

func TestAnImportResumesAfterARestartOfTheServer(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	work := t.TempDir()
	from.Raw(t, tangle)
	var batches int
	stopped := make(chan error, 1)
	through := "bolt://" + testgraph.Proxy(t, strings.TrimPrefix(to.URL, "bolt://"),
		testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
			if m.Has("CREATE (s)-[") {
				batches++
				if batches == 5 {
					stopped <- exec.Command(Script("services.sh"), "stop", testgraph.Neo4j4).Run()
				}
			}
			return testgraph.Pass
		}})
	out, err := command(t.Context(), work, "copy", from.URL, through, "--retry-time", "1s").CombinedOutput()
	select {
	case err := <-stopped:
		OK(t, err)
	case <-time.After(2 * time.Minute):
		t.Fatalf("the server was not stopped: %v", errorWith(err, out))
	}
	Services(t, "start", testgraph.Neo4j4)
	Fails(t, errorWith(err, out), "run it again with --resume")
	out, err = command(t.Context(), work, "copy", from.URL, through, "--resume").CombinedOutput()
	OK(t, errorWith(err, out))
	Equal(t, to.Dump(t), from.Dump(t))
}

func TestAnExportToS3AndBackWhichDuckDBCanJoin(t *testing.T) {
	Long(t)
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j2026)
	folder := t.TempDir()
	_, bucket := S3(t)
	from.Raw(t, tangle)
	shell(t, from, folder, fmt.Sprintf(`export TMPDIR=$PWD CYPHERFRAME_TO_PASSWORD=test-password
		cypherframe copy bolt://127.0.0.1:17685 %[1]s
		cypherframe copy %[1]s bolt://127.0.0.1:17686
		cypherframe copy %[1]s export
		cypherframe verify export bolt://127.0.0.1:17686
		! grep -r test-password .`, bucket))
	Equal(t, to.Dump(t), from.Dump(t))
	joined := Python(t, "-c", `import duckdb, os, sys
os.chdir(sys.argv[1])
print(*duckdb.sql("""SELECT count(*), sum(a.id * b.id + "rel.w") FROM 'K.parquet' k
    JOIN 'P.parquet' a ON k."<source.id>" = a."<id>"
        JOIN 'P.parquet' b ON k."<target.id>" = b."<id>" """).fetchall()[0])`, folder+"/export")
	Equal(t, joined, fmt.Sprintln(from.Raw(t, "MATCH (a:P)-[k]->(b:P) RETURN count(*), sum(a.id * b.id + k.w)")[0]...))

	// The NEO4J_ login is for one server only.
	Says(t, []string{shell(t, from, folder, "! cypherframe verify export bolt://127.0.0.1:17686")}, "needs a password")
}

func TestTooLittleSpaceInTheWorkFolderIsAClearError(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	folder := t.TempDir()
	g.Raw(t, "UNWIND range(1, 5000) AS i CREATE (:P {id: i})")
	out := shell(t, g, folder, `(ulimit -f 32; ! cypherframe copy "$NEO4J_URI" export --work-dir work); `+
		`cypherframe copy "$NEO4J_URI" export --work-dir work --resume`)
	Says(t, []string{words(out)}, "has too little space", "--work-dir", "P (:P) 5,000 5,000")
}

func TestASourceFromOutsideTheModule(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	folder := t.TempDir()
	out := shell(t, g, folder, fmt.Sprintf(`mkdir -p tree/a/b; touch tree/a/b/c tree/d; export TMPDIR=$PWD; cd %s; `+
		`go run ./examples/source "tree:$TMPDIR/tree" "$NEO4J_URI"`, Root()))
	Says(t, []string{out}, "no difference in 5 nodes and 4 relationships")
	g.Has(t, "MATCH p = (:Entry {path: '.'})-[:HOLDS*3]->() RETURN [n IN nodes(p) | n.path]",
		[]any{[]any{".", "a", "a/b", "a/b/c"}})
}

func TestConstraintsThatARestartHasLeftHalfMade(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j4)
	to := testgraph.Whole(t, testgraph.Neo4j2026)
	folder := t.TempDir()
	from.Raw(t, "CREATE CONSTRAINT ports FOR (p:Port) REQUIRE p.code IS UNIQUE")
	from.Raw(t, "CREATE (:Port {code: 1})")
	for _, rule := range []string{
		"ports FOR (n:Port) REQUIRE n.code", "FOR (n:_CypherframeSync) REQUIRE n._cypherframeSyncId",
		"FOR (n:Ship) REQUIRE n.id",
	} {
		session := to.DB.Driver().NewSession(t.Context(), neo4j.SessionConfig{})
		Must(Must(Must(session.BeginTransaction(t.Context())).Run(t.Context(), "CREATE CONSTRAINT "+rule+" IS UNIQUE",
			nil)).Consume(t.Context()))
	}
	Services(t, "kill", testgraph.Neo4j2026)
	Services(t, "start", testgraph.Neo4j2026)
	const indexes = "SHOW INDEXES YIELD labelsOrTypes AS labels, owningConstraint " +
		"WHERE labels[0] IN ['Port', 'Ship', '_CypherframeSync'] RETURN count(*), count(owningConstraint)"
	to.Has(t, indexes, []any{3, 0})

	shell(t, to, folder, "cypherframe sync --once --capture diff "+from.URL+" "+to.URL)
	shell(t, to, folder, `printf 'id\n1\n' | cypherframe write nodes - --input-format csv --label Ship --key id`)
	to.Has(t, indexes, []any{3, 3})
	to.Has(t, "SHOW CONSTRAINTS YIELD name WHERE name = 'ports' RETURN count(*)", []any{1})
}
