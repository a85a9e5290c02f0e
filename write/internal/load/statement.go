package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// statement writes rows through a user's Cypher.
type statement struct {
	load       *tableLoad
	queue      *queue
	properties *properties
	row        mapping.Encoded
	// options is the text before the statement that chooses its dialect or runtime, and text the rest.
	options, text string

	// cypher is what runs. If traced, it returns the positions of the rows that have reached its end.
	cypher string
	traced bool
	// probe, if set, returns those for which the statement's first clauses find something.
	probe string
}

var (
	queryOptions = regexp.MustCompile(`(?i)^\s*CYPHER(\s+\d+)?(\s+\w+\s*=\s*\w+)*\s`)
	// rowField matches row.name, and also strings and comments, so that what is inside them is passed over.
	rowField = regexp.MustCompile("(?s)" + quoted + "|" +
		"(?:^|[^\\pL\\pN_.$])row\\.([\\pL_][\\pL\\pN_]*|(?:`[^`]*`)+)")
)

func newStatement(l *tableLoad, cypher string) (*statement, error) {
	if strings.TrimSpace(cypher) == "" {
		return nil, errors.New("the statement is empty")
	}
	// In Cypher a misspelt field is null, and the write would succeed without it.
	for _, m := range rowField.FindAllStringSubmatch(cypher, -1) {
		name := m[1]
		if strings.HasPrefix(name, "`") {
			name = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
		if _, err := column.Find(l.table.Schema, name); err != nil && name != "" && !strings.Contains(name, `\`) {
			return nil, fmt.Errorf("row.%s: %w", m[1], err)
		}
	}
	// The rows of an unknown statement may depend on each other.
	l.Workers = cmp.Or(l.Workers, 1)
	options := queryOptions.FindString(cypher)
	w := &statement{
		load: l, queue: newQueue(l, sorterBytes), properties: l.newProperties(mapping.BindRow(l.table), false),
		options: options, text: cypher[len(options):],
		cypher: options + "UNWIND $rows AS row\n" + cypher[len(options):],
	}
	l.guardStatement(w.queue, w.properties, cypher)
	return w, nil
}

func (w *statement) add(row int64) error {
	if err := w.properties.Encode(&w.row.Pairs, row); err != nil {
		return err
	}
	return w.queue.push(row, &w.row) // with no key, the rows keep their order
}

func (w *statement) explain(ctx context.Context, cypher string) (summary neo4j.ResultSummary, err error) {
	err = w.load.conn.Write(ctx, func(tx *neo.Tx) (err error) {
		summary, err = tx.Explain(cypher, map[string]any{"rows": []any{}})
		return err
	})
	return summary, err
}

// compile gives no plan where a rewritten statement is empty, or the server does not take it.
func (w *statement) compile(ctx context.Context, rewritten string) (neo4j.Plan, error) {
	if rewritten == "" {
		return nil, nil
	}
	summary, err := w.explain(ctx, w.options+rewritten)
	if neo.Is(err, "SyntaxError", "SemanticError") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return summary.Plan(), nil
}

// prepare chooses how to learn which rows the statement finds nothing for.
func (w *statement) prepare(ctx context.Context) error {
	s := newClauses(w.text)
	plan, err := w.compile(ctx, s.traced())
	if err != nil {
		return err
	}
	w.traced = plan != nil && !aggregates(plan)
	if w.traced {
		w.cypher = w.options + s.traced()
	}
	w.load.unproven = !w.traced || s.conditional()
	if w.traced && !w.load.DryRun {
		return nil
	}
	plan, err = w.compile(ctx, s.probe())
	if plan != nil {
		w.probe = w.options + s.probe()
	}
	return err
}

func (w *statement) write(ctx context.Context) error {
	l := w.load
	summary, err := w.explain(ctx, w.cypher)
	if err != nil {
		return fmt.Errorf("the statement, which follows UNWIND $rows AS row: %w", err)
	}
	if summary.StatementType() == neo4j.StatementTypeReadOnly {
		return fmt.Errorf("%w: the statement changes nothing", ErrMapping)
	}
	if err := w.prepare(ctx); err != nil {
		return err
	}
	if l.DryRun {
		return w.dryRun(ctx)
	}
	p := &pass{queue: w.queue, apply: w.apply, properties: w.properties, isBadRow: failsOnRow}
	return w.queue.drain(ctx, func(worker int, ops []*op) error {
		return p.commit(ctx, worker, ops, true)
	})
}

// failsOnRow is for a statement that has compiled, in which a syntax error is about text in a row, such as a date.
func failsOnRow(err error) bool {
	return refusesRow(err) || neo.Is(err, "SyntaxError", "SemanticError", "ArithmeticError", "ProcedureCallFailed")
}

func (w *statement) dryRun(ctx context.Context) error {
	l := w.load
	l.Report.Plan.Cypher = []string{w.cypher}
	if w.probe == "" {
		return nil
	}
	return w.queue.drain(ctx, func(_ int, ops []*op) error {
		var misses []miss
		err := l.conn.Read(ctx, func(tx *neo.Tx) (err error) {
			misses, err = w.unmatched(tx, w.probe, w.params(ops), ops)
			return err
		})
		l.miss(misses...)
		if failsOnRow(err) {
			l.warn("a row of the batch from row %d on would be refused: %s", ops[0].row, neo.Brief(err))
			return nil
		}
		return err
	})
}

func (w *statement) params(ops []*op) map[string]any {
	params := map[string]any{}
	w.properties.bindMaps(params, propertySet{param: "rows", set: true}, ops)
	return params
}

// unmatched runs a statement that returns positions, and gives the ops that they leave out.
func (w *statement) unmatched(tx *neo.Tx, cypher string, params map[string]any, ops []*op) ([]miss, error) {
	result, err := tx.RunAsIs(cypher, params)
	if err != nil {
		return nil, err
	}
	found := make([]bool, len(ops))
	_, err = result.Each(func(row []any) error {
		for _, i := range row[0].([]any) {
			found[i.(int64)] = true
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var bad graph.Reject
	if !w.load.AllowUnmatched {
		bad = mapping.Reject(graph.RejectUnmatched, "",
			"the statement matched nothing for this row: if it filters on purpose, add %s", diag.AllowUnmatched)
	}
	var misses []miss
	for i, o := range ops {
		if !found[i] {
			misses = append(misses, miss{o, bad})
		}
	}
	return misses, nil
}

func (w *statement) apply(tx *neo.Tx, ops []*op, _ bool) ([]miss, error) {
	misses, err := w.run(tx, ops)
	if neo.Is(err, "EntityNotFound") && tx.Repeated {
		return nil, neo.Final(fmt.Errorf("the statement uses what has been deleted: %s", err.Error()))
	}
	return misses, err
}

func (w *statement) run(tx *neo.Tx, ops []*op) (misses []miss, err error) {
	params := w.params(ops)
	if w.traced {
		misses, err = w.unmatched(tx, w.cypher, params, ops)
	} else if w.probe != "" {
		misses, err = w.unmatched(tx, w.probe, params, ops)
	}
	if len(misses) > 0 && !w.load.AllowUnmatched {
		return misses, errUndo
	}
	if err != nil || w.traced {
		return misses, err
	}
	return misses, runToEnd(tx, w.cypher, params)
}

// runToEnd runs a user's statement, and passes over its rows.
func runToEnd(tx *neo.Tx, cypher string, params map[string]any) error {
	result, err := tx.RunAsIs(cypher, params)
	if err == nil {
		_, err = result.Each(func([]any) error { return nil })
	}
	return err
}
