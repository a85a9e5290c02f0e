package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// Target gives a database as the target of a pipeline.
func Target(db *bolt.DB) graph.Target { return database{(*neo.Conn)(db)} }

type database struct{ conn *neo.Conn }

// Close leaves the database open.
func (database) Close() error { return nil }

// load is one run of a job.
type load struct {
	*graph.Job
	conn   *neo.Conn
	ledger *ledger.Job
	// completed holds what the steps of earlier runs have left, by path.
	completed map[string]string
	index     *spill.Index
	// share is set on a machine that writes one.
	share *share
	// Spread is set where the job runs on many machines.
	Spread  *cluster.Spread
	history history
	// keyless holds the matches of the nodes that have no key.
	keyless *keyless
	// In a dry run, future holds what the steps would do to the nodes that later ones look up.
	dryRun bool
	future *spill.Index
}

func newLoad(conn *neo.Conn, job *graph.Job) *load {
	l := &load{Job: job, conn: conn, ledger: &ledger.Job{Conn: conn, Name: job.Name, Workers: job.Workers}}
	l.ledger.Progress = func(done, total int64) { l.progress("tidying up", done, total) }
	return l
}

func (l *load) close() {
	if l.keyless != nil {
		l.keyless.space.close()
	}
	if l.index != nil {
		_ = l.index.Close() // scratch space
	}
}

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
	l := newLoad(conn, job)
	l.Spread = spread
	defer l.close()
	err = l.recallHistory(ctx)
	// A refusal leaves no trace, unless statements or an earlier run may still change the nodes.
	if err == nil && len(l.Before) == 0 && !l.Resume {
		l.keyless, err = l.matchNodes(ctx)
	}
	if err == nil {
		err = l.claim(ctx)
	}
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			l.ledger.MarkStopped(ctx)
		}
	}()
	maker := ddl.Maker{Conn: conn, Warn: l.Warn, Made: l.Made, Doing: func(step string) { l.progress(step, 0, 0) }}
	for _, phase := range []func(context.Context) error{
		func(context.Context) error { return l.Begun() },
		l.recall,
		func(ctx context.Context) error { return l.statements(ctx, "before", l.Before) },
		l.recount,
		l.keepNodes,
		func(ctx context.Context) error { return maker.Constraints(ctx, l.Constraints) },
		l.steps,
		func(ctx context.Context) error {
			return l.ledger.Purge(ctx, ledger.Batches, ledger.MatchedNodes, ledger.MatchedRelationships)
		},
		func(ctx context.Context) error { return maker.Indexes(ctx, l.Indexes) },
		func(ctx context.Context) error { return l.statements(ctx, "after", l.After) },
	} {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	watermarks, err := l.Complete()
	if err != nil {
		return err
	}
	return l.ledger.Complete(ctx, watermarks)
}

func (l *load) progress(step string, done, total int64) {
	if l.Progress != nil {
		l.Progress(graph.Progress{Step: step, Done: done, Total: total})
	}
}

func (l *load) recall(ctx context.Context) (err error) {
	l.completed, err = l.ledger.CompletedSteps(ctx)
	return err
}

func (l *load) claim(ctx context.Context) error {
	return l.ledger.Claim(ctx, ledger.Run{
		Fingerprint: l.Fingerprint, History: l.history.String(),
		Unfinished: l.Unfinished, Resume: l.Resume, Conflict: l.conflict,
	})
}

// steps tells of them all at the end, since what replace deletes counts for the entries that ask for it.
func (l *load) steps(ctx context.Context) error {
	var reports []*graph.Report
	deleted := map[string]int64{}
	defer func() {
		for i, s := range l.Steps()[:len(reports)] {
			if !l.dryRun {
				reports[i].RelationshipsDeleted += deleted[s.Path]
			} else if deleted[s.Path] > 0 {
				reports[i].Plan = &graph.Plan{Replaced: deleted[s.Path]}
			}
			l.Ended(s, reports[i])
		}
	}()
	pools, err := l.stalePools(ctx)
	if err != nil {
		return err
	}
	for _, s := range l.Steps() {
		report, err := l.step(ctx, s)
		reports = append(reports, report)
		if err != nil {
			return err
		}
	}
	return l.replace(ctx, pools, deleted)
}

func (l *load) step(ctx context.Context, s graph.Step) (*graph.Report, error) {
	if earlier, done := l.completed[s.Path]; done {
		report := &graph.Report{}
		if err := json.Unmarshal([]byte(earlier), report); err != nil {
			return report, fmt.Errorf("%w: %w", ledger.ErrDamaged, err)
		}
		report.Resumed = report.Written + report.Folded
		return report, nil
	}
	write := l.write
	if l.dryRun {
		write = l.rehearse
	}
	report, err := write(ctx, s)
	if err != nil {
		return report, fmt.Errorf("table %s, as %s: %w", s.Table, s, err)
	}
	if l.dryRun {
		return report, nil
	}
	text, _ := json.Marshal(report) // it holds only text and finite numbers
	return report, l.ledger.CompleteStep(ctx, s.Path, string(text), l.ledger.StopWorkers)
}

func (l *load) write(ctx context.Context, s graph.Step) (*graph.Report, error) {
	if err := l.matchLinks(ctx, s); err != nil {
		return &graph.Report{}, err
	}
	machines, err := l.machines(ctx, s)
	if err != nil {
		return &graph.Report{}, err
	} else if machines > 1 {
		return l.spread(ctx, s, machines)
	}
	return l.run(ctx, l.newJob(s, s.Path), s)
}

func (l *load) newJob(s graph.Step, path string) *job {
	j := &job{conn: l.conn, share: l.share, step: &step{load: l, path: path, salt: newSalt()}, Options: Options{
		Workers: l.Workers, BatchSize: l.BatchSize, MaxRejects: l.MaxRejects, WorkDir: l.WorkDir,
		Progress: func(p graph.Progress) { l.progress(p.Step+" "+s.String(), p.Done, p.Total) },
	}}
	if l.Rejects != nil {
		j.Rejects = func(ctx context.Context, rows *frame.Stream) error { return l.Rejects(ctx, s, rows) }
	}
	return j
}

func (l *load) run(ctx context.Context, j *job, s graph.Step) (*graph.Report, error) {
	rows, err := l.Open(ctx, s.Table)
	if err != nil {
		return &graph.Report{}, err
	}
	return j.run(ctx, rows, func(j *job) (writer, error) { return planStep(j, s) })
}

func planStep(j *job, s graph.Step) (writer, error) {
	if s.Nodes != nil {
		return newNodes(j, s.Nodes.NodeMapping)
	}
	return newRelationships(j, s.Relationships.RelationshipMapping)
}

var ownTransactions = regexp.MustCompile(`(?is)\bIN\s+(\S+\s+)?(CONCURRENT\s+)?TRANSACTIONS\b`)

func (l *load) statements(ctx context.Context, name string, statements []string) error {
	met := map[string]int{}
	for i, cypher := range statements {
		// Its text names it, since the others may have been mended or moved since the last run.
		met[cypher]++
		path := fmt.Sprintf("%s.%.16s.%d", name, content.Sum(cypher), met[cypher])
		if _, done := l.completed[path]; done {
			continue
		}
		l.progress("running the statements "+name, int64(i), int64(len(statements)))
		if err := l.statement(ctx, path, cypher); err != nil {
			return fmt.Errorf("statement %d of %s: %w", i+1, name, err)
		}
	}
	return nil
}

// statement commits with its mark, unless the server lets it share no transaction.
func (l *load) statement(ctx context.Context, path, cypher string) error {
	summary, err := l.conn.Exec(ctx, neo4j.AccessModeWrite, "EXPLAIN "+cypher, nil)
	if err != nil {
		return err
	}
	if summary.StatementType() != neo4j.StatementTypeSchemaWrite && !ownTransactions.MatchString(cypher) {
		return l.ledger.CompleteStep(ctx, path, "", func(tx *neo.Tx) error {
			result, err := tx.RunAsIs(cypher, nil)
			if err == nil {
				_, err = result.Each(func([]any) error { return nil })
			}
			if err == nil && errors.Is(l.ledger.CheckLease(tx), graph.ErrTakenOver) {
				return fmt.Errorf("it deletes the job's own nodes: add WHERE NOT n:%s", neo.LedgerLabel)
			}
			return err
		})
	}
	if err := l.conn.Write(ctx, l.ledger.CheckLease); err != nil {
		return err
	}
	_, err = l.conn.Exec(ctx, neo4j.AccessModeWrite, cypher, nil)
	if err != nil && (l.Unfinished == "" || !neo.Is(err, "EquivalentSchemaRuleAlreadyExists")) {
		return err
	}
	if err = l.ledger.CompleteStep(ctx, path, "", nil); errors.Is(err, graph.ErrTakenOver) {
		return fmt.Errorf("%w, or the statement has deleted the job's own nodes: add WHERE NOT n:%s", err, neo.LedgerLabel)
	}
	return err
}
