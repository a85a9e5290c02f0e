package gremlin

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/schema"
)

// metaSuffix ends the name of the property that holds another's meta-properties.
const metaSuffix = ".meta"

// withPartitions gives each edge with the partitions of its ends, which its own form lacks.
const withPartitions = ".project('edge', 'source', " +
	"'target').by().by(__.outV().values(cfKey).fold()).by(__.inV().values(cfKey).fold())"

// pieceReader collects one piece. Its rows wait in a file, since a page counts only once it
// is whole, and only the last row tells which properties are lists.
type pieceReader struct {
	graph.Table
	casts        map[string]schema.Type
	edges        bool
	partitionKey string
	rows         *spill.File
	encoded      []byte
	// multiValued holds the columns in which a vertex has more than one value.
	multiValued map[string]bool
	warnings    map[string]bool
	// keyInDoubt is set where no partition key is known, but there may be one.
	keyInDoubt bool
	// seen holds what identifies each element of the page.
	seen map[string]bool
	// floatIDs is set once an id is a float.
	floatIDs bool
}

// Read is as in graph.Source.
func (s *source) Read(ctx context.Context, spec graph.Table, piece graph.Piece) (*frame.Stream, error) {
	all, err := spanAt(spec, piece)
	if err != nil {
		return nil, err
	}
	casts, err := column.ParseCasts(spec.Cast, nil)
	if err != nil {
		return nil, err
	}
	r := &pieceReader{
		Table:       spec,
		casts:       casts,
		edges:       all.edges,
		rows:        spill.NewFile(s.WorkDir, 2<<20),
		multiValued: map[string]bool{},
		warnings:    map[string]bool{},
	}
	defer r.rows.Close()
	if r.partitionKey, err = s.findPartitionKey(ctx); err != nil {
		return nil, err
	}
	r.keyInDoubt = s.cosmos && !s.keyGiven && r.partitionKey == ""
	if all.low == "" { // once for each table
		if err := s.checkNames(ctx, r, all); err != nil {
			return nil, err
		}
	}
	if err := s.splitUntilDone(ctx, all, func(page span) error { return s.readPage(ctx, r, page) }); err != nil {
		return nil, err
	}
	if r.floatIDs {
		if err := s.checkLabelOnce(ctx, all); err != nil {
			return nil, err
		}
	}
	rows, err := infer.Table{
		Exact: true, WorkDir: s.WorkDir, Casts: casts,
		Chunks: r.chunks, Describe: r.describe,
	}.Stream(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(r.multiValued, func(name string, _ bool) bool { return spec.Cast[name] != "" })
	return markLists(rows, r.multiValued)
}

func (s *source) readPage(ctx context.Context, r *pieceReader, page span) error {
	if tooMany := s.tooMany.Load(); tooMany > 0 && page.rows >= tooMany && !page.indivisible {
		return errUntried
	}
	ask := s.request(page, "gte", "")
	start := r.rows.Size()
	if page.edges && r.partitionKey != "" {
		ask.script += withPartitions
		ask.bindings["cfKey"] = r.partitionKey
	}
	ask.each = r.add
	ask.restart = func() error {
		r.seen = map[string]bool{}
		return r.rows.Truncate(start)
	}
	err := s.ask(ctx, ask)
	s.notePageResult(page.rows, err)
	if mayBeTooLarge(err) {
		return cmp.Or(ask.restart(), err)
	}
	return err
}

// notePageResult keeps the size of a page that is too large. Cosmos DB may show that by throttling,
// as it does when busy.
func (s *source) notePageResult(rows int64, err error) {
	// One page of huge elements must not make all the others tiny, nor must a busy moment.
	const fewest = 100
	suspect := s.suspect.Load()
	switch {
	case err == nil && suspect > 0 && rows >= suspect:
		s.suspect.Store(0)
		s.throttled.Store(0)
		return
	case err == nil:
		if failed := s.throttled.Swap(0); failed > rows {
			s.suspect.Store(failed)
		}
		return
	case errors.Is(err, errThrottled) && suspect == 0:
		s.throttled.Store(rows)
		return
	case errors.Is(err, errThrottled):
		s.throttled.Store(rows)
		rows = max(rows, suspect)
	case !errors.Is(err, errTooLarge):
		return
	}
	if known := s.tooMany.Load(); rows >= fewest && (known == 0 || rows*3/4 < known) {
		s.tooMany.Store(rows * 3 / 4)
	}
}

// ref names a vertex within the job.
func (r *pieceReader) ref(id, partition any) any {
	if r.partitionKey == "" {
		return id
	}
	values, _ := partition.([]any)
	return value.Text(append(slices.Clone(values), id))
}

// add keeps an element as a map from each column to its values.
func (r *pieceReader) add(item any) error {
	var ends map[string]any
	if r.edges && r.partitionKey != "" {
		ends, _ = item.(map[string]any)
		item = ends["edge"]
	}
	e, err := elementOf(item, r.edges)
	if err != nil {
		return err
	}
	_, isFloat := e.id.(float64)
	r.floatIDs = r.floatIDs || isFloat
	ref := r.ref(e.id, e.values[r.partitionKey])
	row := map[string]any{column.ID: []any{ref}, column.ElementID: []any{e.id}}
	if r.edges {
		row = map[string]any{
			column.RelElementID: []any{e.id},
			column.SourceID:     []any{r.ref(e.out, ends["source"])},
			column.TargetID:     []any{r.ref(e.in, ends["target"])},
		}
	}
	if err := r.checkIdentity(e, ref, row[column.SourceID], row[column.TargetID]); err != nil {
		return err
	}
	for property, values := range e.values {
		name := r.columnOf(property)
		row[name] = values
		if e.meta[property] == nil || !r.wants(name) {
			continue
		}
		if e.values[property+metaSuffix] != nil {
			return fmt.Errorf("the vertex %s has a property %q, where the meta-properties of %q would go: "+
				"exclude %[3]q", value.Brief(e.id), property+metaSuffix, property)
		}
		row[r.columnOf(property+metaSuffix)] = []any{value.Text(e.meta[property])}
		if r.wants(r.columnOf(property + metaSuffix)) {
			r.warnings[fmt.Sprintf("Neo4j has no meta-properties, so those of %q are JSON text in the column %q",
				property, property+metaSuffix)] = true
		}
	}
	for name, values := range row {
		if !r.wants(name) {
			delete(row, name)
			continue
		}
		if all := values.([]any); len(all) > 1 || isOneList(all) && !column.Reserved(name) {
			r.multiValued[name] = true
		}
		row[name] = value.Rewrite(values, func(v any) any {
			if invalid, ok := v.(value.Invalid); ok {
				r.warnings[fmt.Sprintf("column %q has %s, which are text", name, invalid.Reason)] = true
				return invalid.Text
			}
			return v
		})
	}
	r.encoded = value.Append(append(r.encoded[:0], 0, 0, 0, 0), row)
	binary.LittleEndian.PutUint32(r.encoded, uint32(len(r.encoded)-4))
	_, err = r.rows.Write(r.encoded)
	return err
}

func (r *pieceReader) columnOf(property string) string {
	if r.edges {
		return column.RelPrefix + property
	}
	return column.Escape(property)
}

func (r *pieceReader) wants(name string) bool {
	return !slices.Contains(r.Exclude, name) && (len(r.Columns) == 0 || slices.Contains(r.Columns, name))
}

func (r *pieceReader) chunks(_ context.Context, emit func(column.Chunk) error) error {
	section, err := r.rows.All()
	if err != nil {
		return err
	}
	batch := infer.NewBatch(r.casts)
	in := bufio.NewReaderSize(section, 64<<10)
	for left := section.Size(); left > 0; {
		var size uint32
		if err := binary.Read(in, binary.LittleEndian, &size); err != nil {
			return err
		}
		encoded := make(value.Reader, size)
		if _, err := io.ReadFull(in, encoded); err != nil {
			return err
		}
		left -= 4 + int64(size)
		if err := r.fill(batch, encoded.Next().(map[string]any)); err != nil {
			return err
		}
		if batch.Full() || left == 0 {
			if err := emit(batch.Chunk()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *pieceReader) fill(batch *infer.Batch, row map[string]any) error {
	for name, all := range row {
		values := all.([]any)
		if len(values) == 0 {
			continue
		}
		// A cast goes by the vertex's own values, so that it gives the same in any piece.
		var v any = values
		cast := r.Cast[name]
		scalarCast := cast != "" && r.casts[name].Kind != schema.KindList
		if isOneList(values) || cast == "" && !r.multiValued[name] || scalarCast && len(values) == 1 {
			v = values[0]
		}
		if scalarCast && len(values) > 1 && cast != "string" {
			return fmt.Errorf("column %q has several values on the vertex %s: cast it to %s[]", name,
				value.Brief(row[column.ElementID]), cast)
		}
		cells, err := batch.Column(name)
		if err == nil {
			err = cells.Set(widenToFloats(v))
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", name, err)
		}
	}
	batch.EndRow()
	return nil
}

func (r *pieceReader) describe(tally column.Tally, _ int64) (names, warnings []string, _ error) {
	names = []string{column.ID, column.ElementID}
	if r.edges {
		names = []string{column.RelElementID, column.SourceID, column.TargetID}
	}
	own := slices.DeleteFunc(tally.Names(), column.Reserved)
	if !r.edges && r.partitionKey != "" && tally[r.columnOf(r.partitionKey)] == nil {
		own = append(own, r.columnOf(r.partitionKey))
	}
	names = append(names, lists.Sorted(own)...)
	if len(r.Columns) > 0 {
		names = slices.Clone(r.Columns)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !r.wants(name) })
	for _, name := range names {
		tally.Column(name)
	}
	return names, lists.SortedKeys(r.warnings), nil
}
