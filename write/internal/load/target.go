package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write/internal/mirror"
)

// Target gives a database as the target of a pipeline.
func Target(conn *neo.Conn) graph.Target { return database{conn} }

type database struct{ conn *neo.Conn }

// Close leaves the database open.
func (database) Close() error { return nil }

// Status is as in graph.Target.
func (d database) Status(ctx context.Context, job string) (graph.Status, error) {
	// The server keeps each of these counts.
	const count = "CALL { MATCH (n) RETURN count(n) AS nodes } " + ledger.Size +
		"CALL { MATCH ()-[r]->() RETURN count(r) AS relationships } RETURN nodes - ours, relationships"
	rows, err := d.conn.Rows(ctx, count, nil)
	if err != nil {
		return graph.Status{}, err
	}
	state, err := (&ledger.Job{Conn: d.conn, Name: job}).State(ctx)
	return graph.Status{
		HasData:    rows[0][0] != int64(0),
		Summary:    fmt.Sprintf("%d nodes, %d relationships", rows[0]...),
		Unfinished: state.Fingerprint,
		Stopped:    state.Stopped,
		Watermarks: state.Watermarks,
	}, err
}

// Check has the server compile the statements.
func (d database) Check(ctx context.Context, job *graph.Job) (faults []graph.Fault, _ error) {
	for name, statements := range map[string][]string{"before": job.Before, "after": job.After} {
		for i, cypher := range statements {
			_, err := d.conn.Exec(ctx, neo4j.AccessModeWrite, "EXPLAIN "+cypher, nil)
			if neo.Is(err, "SyntaxError", "SemanticError", "ProcedureNotFound", "ParameterMissing") {
				faults = append(faults, graph.Fault{Path: fmt.Sprint(name, ".", i), Message: err.Error()})
			} else if err != nil && neo.Code(err) == "" {
				return nil, err
			}
		}
	}
	return append(faults, deletesMatches(job)...), nil
}

// CheckMirror is as in cluster.Mirrorer.
func (d database) CheckMirror(ctx context.Context, job *graph.Job) ([]graph.Fault, error) {
	return mirror.Check(ctx, d.conn, job)
}

// CheckVectors is as in cluster.VectorChecker.
func (d database) CheckVectors(ctx context.Context) error { return d.conn.CheckVectors(ctx) }

// Load is as in graph.Target.
func (d database) Load(ctx context.Context, job *graph.Job) error { return d.LoadSpread(ctx, job, nil) }

// LoadSpread is as in cluster.Divisible.
func (d database) LoadSpread(ctx context.Context, job *graph.Job, spread *cluster.Spread) (err error) {
	conn := d.conn
	if spread != nil {
		conn, err = tagged(ctx, conn, job.Name, "")
		if err != nil {
			return err
		}
	}
	j := newJobRun(conn, job)
	defer j.scratch.close()
	if job.Mirror != nil {
		if slices.ContainsFunc(job.Steps(), func(s graph.Step) bool { return s.Mode() == schema.Create }) {
			spread = nil // the other machines would create, where a mirror merges
		}
		return newMirrorer(j).load(ctx, spread)
	}
	matcher := &nodeMatcher{jobRun: j}
	defer matcher.close()
	err = restarter{j}.recallHistory(ctx)
	// A refusal leaves no trace, unless statements or an earlier run may still change the nodes.
	if err == nil && len(j.Before) == 0 && !j.Resume {
		err = matcher.match(ctx)
	}
	if err == nil {
		err = j.claim(ctx)
	}
	if err != nil {
		return err
	}
	maker := ddl.Maker{Conn: conn, Warn: j.Warn, Made: j.Made, Doing: func(step string) { j.progress(step, 0, 0) }}
	return j.runPhases(ctx,
		j.Begun,
		func() error { return j.recall(ctx) },
		func() error { return script{j}.run(ctx, "before", j.Before) },
		func() error { return restarter{j}.recount(ctx) },
		func() error { return matcher.keep(ctx) },
		func() error { return maker.Constraints(ctx, j.Constraints) },
		func() error { return stepper{j, spread}.run(ctx) },
		func() error {
			return j.ledger.Purge(ctx, ledger.Batches, ledger.MatchedNodes, ledger.MatchedRelationships)
		},
		func() error { return maker.Indexes(ctx, j.Indexes) },
		func() error { return script{j}.run(ctx, "after", j.After) },
		func() error { return j.complete(ctx) },
	)
}
