package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/schema"
)

// This file puts right the bare tables of a source that was written to while it was read. A node that is relabelled
// meanwhile can be in two tables or in none, and the id of a deleted node can pass to a new one.
//
// The nodes were read before the relationships, and are compared with a second read after them. One that is the
// same node both times was there in between, so its relationships are right. The others are read again.

// mostChanged bounds the memory for the nodes that are read again.
const mostChanged = 2_000_000

// mended is what a resumed run needs of a table that has been put right.
type mended struct {
	Records []pieceRecord `json:"records"`
	// Doubtful holds relationships whose ends may be other nodes, and Lost counts nodes that no read has caught.
	Doubtful []pieceRecord `json:"doubtful,omitempty"`
	Lost     int64         `json:"lost,omitempty"`
}

type mender struct {
	extractor
	live graph.Rereader
	// byLabels has the table of each set of labels that has been met, or nil if it has none.
	byLabels map[string]*table
	// nodes are the tables of nodes, of which the last few may be new.
	nodes []*table
	// changed has the nodes whose first read does not hold, with their marks once they are read again.
	changed map[int64]marks
	// identifying has, by table, the columns that tell its nodes apart.
	identifying map[*table][]string
	results     map[*table]*mended
	files       int
}

// saveMoment comes before the first piece is cut.
func (j *job) saveMoment(ctx context.Context) (err error) {
	if live, ok := j.sources[j.From].(graph.Live); ok && j.work.Moment == "" {
		j.work.Moment, err = live.Moment(ctx)
	}
	return err
}

// mend gives the tables that it has added, for sets of labels that have appeared.
func (ex extractor) mend(ctx context.Context, tables []*table) (added []*table, _ error) {
	tables = lists.Keep(tables, func(t *table) bool { return t.Bare && t.From.URL == "" })
	live, _ := ex.sources[ex.From].(graph.Live)
	if live == nil || ex.work.Settled || len(tables) == 0 || len(ex.faults) > 0 {
		return nil, nil
	}
	now, err := live.Moment(ctx)
	if err != nil {
		return nil, err
	}
	if now == ex.work.Moment && now != "" {
		ex.work.Settled = true
		return nil, ex.work.save(ctx)
	}
	rereader, ok := live.(graph.Rereader)
	if !ok {
		return nil, ex.markSourceChanged(ctx)
	}
	m := newMender(ex, rereader, tables)
	m.testAgain()
	if err := m.mendNodes(ctx); err != nil {
		return nil, err
	}
	for _, t := range tables {
		if t.Nodes != nil {
			continue
		}
		if err := m.mendRelationships(ctx, t); err != nil {
			return nil, fmt.Errorf("read table %s again: %w", t.name, err)
		}
	}
	return m.conclude(ctx)
}

func labelSet(labels []string) string {
	return fmt.Sprintf("%q", lists.Sorted(labels))
}

func newMender(ex extractor, live graph.Rereader, tables []*table) *mender {
	m := &mender{
		extractor: ex, live: live, byLabels: map[string]*table{}, changed: map[int64]marks{},
		identifying: map[*table][]string{}, results: map[*table]*mended{},
	}
	for _, t := range tables {
		m.results[t] = &mended{Records: t.records}
		if t.Nodes == nil {
			continue
		}
		// Where a file has two tables of one set, a node may be in both or in neither.
		set := labelSet(t.Nodes)
		_, twice := m.byLabels[set]
		m.byLabels[set] = t
		if twice {
			m.byLabels[set] = nil
		}
	}
	for _, t := range tables {
		if t.Nodes != nil && m.byLabels[labelSet(t.Nodes)] != nil {
			m.nodes = append(m.nodes, t)
		}
	}
	return m
}

// tableFor gives the table of a set of labels. A copy makes one for a new set that its selection keeps.
func (m *mender) tableFor(labels []string) *table {
	set := labelSet(labels)
	t, met := m.byLabels[set]
	if met || m.Transfer == nil || len(m.nodes) == 0 {
		return t
	}
	wanted := m.Transfer.Labels
	if len(wanted) == 0 || lists.Overlap(labels, wanted) {
		t = &table{Table: m.nodes[0].Table, source: m.nodes[0].source, hashKey: m.nodes[0].hashKey}
		t.Nodes = append([]string{}, lists.Sorted(labels)...)
		m.nodes = append(m.nodes, t)
		m.results[t] = &mended{}
	}
	m.byLabels[set] = t
	return t
}

// What is known of a node, in the order in which it comes.
const (
	firstRead = iota
	secondRead
	presence
)

func (m *mender) mendNodes(ctx context.Context) error {
	m.progress(graph.Progress{Step: "looking for nodes that have changed"})
	sorter := spill.NewSorter(m.work.scratch, sorterBytes)
	defer closeQuietly(sorter)
	add := func(id int64, kind byte, table int, own marks) error {
		return sorter.Add(spill.AppendInt(nil, id), append(binary.AppendUvarint([]byte{kind}, uint64(table)), own...))
	}
	for i, t := range m.nodes {
		err := m.readTwice(ctx, t, func(id int64, kind byte, own marks) error { return add(id, kind, i, own) })
		if err != nil {
			return fmt.Errorf("read table %s again: %w", t.name, err)
		}
	}
	if err := m.eachPresent(ctx, func(id int64) error { return add(id, presence, 0, nil) }); err != nil {
		return err
	}
	stale, err := m.findChanged(sorter)
	if err != nil {
		return err
	}
	for t := range stale {
		records := slices.Clone(t.records)
		for i, saved := range records {
			records[i], err = m.filter(ctx, saved, column.ID, func(id int64) bool { return !m.isChanged(id) })
			if err != nil {
				return err
			}
		}
		m.results[t].Records = records
	}
	found, err := m.fetch(ctx, lists.SortedKeys(m.changed))
	if err != nil {
		return err
	}
	maps.Copy(m.changed, found.marks)
	for t, records := range found.records {
		m.results[t].Records = slices.Concat(m.results[t].Records, records)
	}
	for _, t := range found.lost {
		m.results[t].Lost++
	}
	return nil
}

func (t *table) isFiltered() bool { return t.Where != "" || t.Since != nil }

func (m *mender) isChanged(id int64) bool {
	_, changed := m.changed[id]
	return changed
}

// readTwice gives the marks of a table's nodes as they were read, and then as they are.
func (m *mender) readTwice(ctx context.Context, t *table, each func(id int64, kind byte, own marks) error) error {
	// In a few rows a column can be distinct by chance.
	const fewestRows = 100
	identifying, sampled, err := m.work.identifying(ctx, t.records)
	if err != nil {
		return err
	}
	m.identifying[t] = identifying
	if sampled < fewestRows {
		identifying = nil
	}
	mark := func(kind byte, rows *frame.Stream, err error) error {
		if err != nil {
			return err
		}
		return eachMarked(rows, identifying, func(row marked) error { return each(row.id, kind, row.marks) })
	}
	for _, saved := range t.records {
		rows, err := m.work.open(ctx, saved.File)
		if err := mark(firstRead, rows, err); err != nil {
			return err
		}
	}
	for _, piece := range t.pieces {
		rows, err := t.read(ctx, piece)
		if err := mark(secondRead, rows, err); err != nil {
			return err
		}
	}
	return nil
}

// findChanged fills in the changed nodes, and gives the tables that have rows of them.
func (m *mender) findChanged(sorter *spill.Sorter) (stale map[*table]bool, _ error) {
	next, err := sorter.Sorted()
	if err != nil {
		return nil, err
	}
	stale = map[*table]bool{}
	var current []byte
	var first marks
	var homes []*table
	confirmed := false
	for {
		key, data, err := next()
		if err != nil && err != io.EOF { //nolint:errorlint // a cut file wraps it
			return nil, err
		}
		if !bytes.Equal(key, current) {
			if current != nil && (len(homes) != 1 || !confirmed) {
				m.changed[spill.Int(current)] = nil
				for _, t := range homes {
					stale[t] = true
				}
			}
			current = key
			homes = homes[:0]
			confirmed = false
		}
		if len(m.changed) > mostChanged {
			return nil, spec.Refuse("more than %s of %s were made, deleted or relabelled while it was read: "+
				"stop its writers and run again with %s, or use sync", value.Count(mostChanged, "node"), m.From,
				diag.Restart)
		}
		if err != nil {
			return stale, nil
		}
		rest := value.Reader(data[1:])
		switch t := m.nodes[rest.Count()]; data[0] {
		case firstRead:
			homes = append(homes, t)
			first = marks(rest)
		case secondRead:
			confirmed = confirmed || len(homes) == 1 && homes[0] == t && first.share(marks(rest))
		}
	}
}

// conclude makes the results the tables' own, and keeps them for a resumed run.
func (m *mender) conclude(ctx context.Context) (added []*table, _ error) {
	names := glob.Names{}
	for _, name := range m.TableNames() {
		names.Take(name)
	}
	for _, t := range m.nodes {
		result := m.results[t]
		switch {
		case t.name != "":
		case len(result.Records) == 0: // the first table answers for any that are lost
			m.results[m.nodes[0]].Lost += result.Lost
			delete(m.results, t)
		default:
			m.addTable(t, names.Take(cmp.Or(strings.Join(t.Nodes, "+"), "unlabelled")))
			added = append(added, t)
		}
	}
	if len(added) > 0 {
		text, err := m.Layout()
		if err != nil {
			return nil, err
		}
		m.work.Layout = text
	}
	m.work.Mended = map[string]mended{}
	byName := func(a, b *table) int { return strings.Compare(a.name, b.name) }
	for _, t := range slices.SortedFunc(maps.Keys(m.results), byName) {
		m.work.Mended[t.name] = *m.results[t]
		if err := m.useMended(ctx, t, *m.results[t]); err != nil {
			return nil, err
		}
	}
	return added, m.markSourceChanged(ctx)
}

// markSourceChanged has the ends of relationships checked, and tells why.
func (ex extractor) markSourceChanged(ctx context.Context) error {
	ex.work.Settled = true
	ex.work.Changed = ex.HasLiveRefs()
	return ex.warnAndSave(ctx,
		fmt.Sprintf("%s was written to while it was read: Neo4j gives no snapshot, so the tables may mix moments",
			ex.From))
}

// addTable adds a table to a copy, with the entry that its source would have described.
func (m *mender) addTable(t *table, name string) {
	t.name = name
	t.file = tableFile(name)
	entry := graph.Nodes{
		Table: name, NodeMapping: schema.NodeMapping{Labels: t.Nodes, Ref: column.ID, Mode: schema.Create},
	}
	own := &spec.Pipeline{Mapping: graph.Mapping{Nodes: []graph.Nodes{entry}, Constraints: m.Constraints}}
	own.Mirror = m.Mirror
	if m.Transfer.Merge {
		own.MergeByKeys()
	}
	m.Nodes = append(m.Nodes, own.Nodes...)
	m.Tables[name] = t.Table
	m.tables[name] = t
}

// restoreMended gives a resumed run's table its mended files. No read can make those again.
func (ex extractor) restoreMended(ctx context.Context, t *table, result mended) error {
	for _, saved := range slices.Concat(result.Records, result.Doubtful) {
		if sum, _ := ex.work.checksum(ctx, saved.File); sum != saved.Checksum {
			return spec.Refuse("the work folder %s is damaged, and its source has changed: run again with %s",
				ex.work.path, diag.Restart)
		}
	}
	return ex.useMended(ctx, t, result)
}

// useMended also reports what stays in doubt, as rejected rows.
func (ex extractor) useMended(ctx context.Context, t *table, result mended) error {
	t.records = result.Records
	count, cause := result.Lost, "its labels changed each time that it was read"
	for _, saved := range result.Doubtful {
		count += saved.Rows
		cause = "it and its end changed at each read, so the end may be a new node with a reused id"
	}
	if count == 0 {
		return nil
	}
	ex.Warn("table %s lacks %s, since %s: stop the source's writers for a whole copy", t.name,
		value.Count(count, "row"), cause)
	step := StepReport{Table: t.name, As: "in doubt", Report: &graph.Report{Read: count, Rejected: count}}
	if ex.opts.Rejects != "" && len(result.Doubtful) > 0 && !ex.opts.DryRun && !ex.verifying {
		step.RejectsFile = strings.TrimRight(ex.opts.Rejects, "/") + "/" + glob.Names{}.Take(t.name) +
			".doubt.rejects.parquet"
		u, err := ex.unifyPieces(ctx, &table{name: t.name, records: result.Doubtful})
		if err != nil {
			return err
		}
		rows, err := ex.work.chain(ctx, filesOf(result.Doubtful), u)
		if err == nil {
			err = ex.write(ctx, step.RejectsFile, rows)
		}
		if err != nil {
			return err
		}
	}
	ex.report.Steps = append(ex.report.Steps, step)
	return nil
}
