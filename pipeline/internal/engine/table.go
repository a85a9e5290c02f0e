package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/pipeline/internal/pseudonym"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// opener gives the rows of a table anew.
type opener func(context.Context) (*frame.Stream, error)

// table is a spec.Table during a run.
type table struct {
	spec.Table
	name string
	// file starts the names of its files in the work folder.
	file    string
	source  graph.Source
	pieces  []graph.Piece
	records []pieceRecord
	// partial is set if it holds only new rows.
	partial bool
	// chosenIn is set on a table of a subgraph, and holds the ids of its pieces.
	chosenIn *work
	hashKey  pseudonym.Key
	// sourceColumns are those that a table with hashes has before its steps.
	sourceColumns []string

	// The rest are set once it is ready.
	open     opener
	checksum string
	schema   *arrow.Schema
	// shared is set where another machine can open it too.
	shared *sharedTable
	// watermark is the one to keep if the run succeeds.
	watermark string
	// purpose is the checksum that the ledger keeps with it.
	purpose string
	// stepsNote is its line in the report, if it has steps.
	stepsNote string
	// dropped holds the rows, from 1, that the check of refs has taken out, and left counts them.
	dropped spill.Bits
	left    graph.Report
	// whole is open before that check.
	whole opener
	// columnsUnknown is set if it has no rows, and for that reason none of its columns.
	columnsUnknown bool
	// surplus is set where some rows have too many cells.
	surplus bool
}

func tableFile(name string) string { return content.Sum(name)[:16] }

// path is that of its faults.
func (t *table) path() string { return spec.TablePath(t.name) }

func (t *table) pieceName(i int) string { return fmt.Sprint(t.file, "-", i) }

// planTables lists the tables that the mapping or an output uses, each after those that it is made from.
func (j *job) planTables() (tables []*table) {
	j.tables = map[string]*table{}
	j.keys = map[string]string{}
	var add func(name string)
	add = func(name string) {
		given, known := j.Tables[name]
		if !known || j.tables[name] != nil {
			return
		}
		t := &table{Table: given, name: name, file: tableFile(name), partial: j.IsPartial(name)}
		if t.Incremental.Column != "" {
			t.purpose = j.Purpose(name)
		}
		t.Watermark = t.Incremental.Column
		t.Hash = j.HashedColumns(name)
		t.hashKey = j.opts.HashKey
		if j.InSubgraph(name) {
			t.chosenIn = j.work
		}
		j.tables[name] = t
		for _, input := range t.Inputs() {
			add(input)
		}
		tables = append(tables, t)
		if keys := j.keysTable(t); keys != nil {
			j.tables[keys.name] = keys
			tables = append(tables, keys)
		}
	}
	for _, s := range j.Steps() {
		add(s.Table)
	}
	if j.verifying {
		return tables
	}
	for _, name := range j.Outputs() {
		add(name)
	}
	for _, name := range j.TableNames() {
		if j.tables[name] == nil {
			j.Warn("nothing uses table %s, so it is not read", name)
		}
	}
	return tables
}

// apply runs the steps, and gives the place of one that fails.
func (t *table) apply(
	ctx context.Context, rows *frame.Stream, scratch string, open func(table string) (*frame.Stream, error),
) (_ *frame.Stream, path string, err error) {
	// The entries of another table reject its surplus rows.
	openOther := func(name string) frame.Tabular { return frame.From(withoutSurplus(open(name))) }
	chain := rows.Chain().WorkDir(scratch).WithContext(ctx)
	for i, step := range t.Steps {
		if t.partial {
			if err := step.CheckPartial(chain); err != nil {
				rows, _ = chain.Stream() // the steps so far have not failed
				return nil, fmt.Sprint(".steps.", i), errors.Join(err, rows.Close())
			}
		}
		chain = step.Apply(chain, openOther)
		if failed, ok := errors.AsType[*frame.StepError](chain.Err()); ok {
			return nil, fmt.Sprint(".steps.", failed.Step-1), failed.Err
		} else if chain.Err() != nil {
			return nil, fmt.Sprint(".steps.", i), chain.Err()
		}
	}
	rows, err = chain.Stream()
	return rows, "", err
}

func (t *table) inPlace() bool {
	return len(t.pieces) == 1 && t.pieces[0].InPlace && t.pieces[0].Checksum != ""
}

func (t *table) read(ctx context.Context, piece graph.Piece) (*frame.Stream, error) {
	if t.chosenIn != nil {
		return t.conceal(t.readChosen(ctx, piece))
	}
	piece, err := t.unseal(piece)
	if err != nil {
		return nil, err
	}
	return t.conceal(t.source.Read(ctx, t.Table.Table, piece))
}

// conceal takes the results of a read. It drops the columns that the table excludes, and hashes those that it hashes.
func (t *table) conceal(rows *frame.Stream, err error) (*frame.Stream, error) {
	if err == nil {
		if present := lists.Keep(t.Exclude, rows.ArrowSchema().HasField); len(present) > 0 {
			rows, err = rows.Drop(present...)
		}
	}
	if len(t.Hash) > 0 {
		return t.hashKey.Rows(t.Hash, rows, err)
	}
	return rows, err
}
