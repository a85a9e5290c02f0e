package folder

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	names "github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/schema"
)

// This file sorts a graph into the tables of PyTorch Geometric and DGL: one for each label, whose rows are numbered
// from 0, and one for each type between two labels. Those libraries give a node exactly one type, so a node with
// several labels is numbered under one of them.

const (
	// denseName lists those tables for other programs. An import does not need it.
	denseName = "dense.json"
	// mostDenseTables keeps the buffers of the tables, and graph.yaml, small.
	mostDenseTables = 5000
)

func isDense(job *graph.Job) bool { return job.Export.DenseIDs || len(job.Export.DenseLabels) > 0 }

// nodeType is the nodes that are numbered under one label.
type nodeType struct {
	*stagedTable
	label string
	// common are the labels that all of them have, and varies is set if some have more.
	common []string
	varies bool
	key    []string
	// number is its place among the types. The ids of the whole graph run from first to first+count-1 here.
	number       int
	first, count int64
}

// edgeType is the relationships of one type between two types of nodes.
type edgeType struct {
	name string
	ends [2]*nodeType
}

type dense struct {
	job   *graph.Job
	graph *offline.Graph
	*stage
	taken names.Names
	nodes []*nodeType
	// bySet has the type of each set of labels.
	bySet map[string]*nodeType
	edges map[edgeType]*stagedTable
	// order has those in the order in which they were met.
	order []edgeType
}

// newDense gives something to close, even with an error.
func newDense(ctx context.Context, job *graph.Job, g *offline.Graph) (*dense, error) {
	d := &dense{
		job: job, graph: g, stage: newStage(job.WorkDir), taken: names.Names{},
		bySet: map[string]*nodeType{}, edges: map[edgeType]*stagedTable{},
	}
	nodes := newDirectory(job.WorkDir, directoryBytes)
	defer nodes.close()
	job.Progress(graph.Progress{Step: "numbering the nodes"})
	err := d.noteNarrow(ctx)
	if err == nil {
		err = d.chooseTypes(ctx)
	}
	if err == nil {
		err = d.stageNodes(ctx, nodes)
	}
	if err == nil {
		err = d.stageRelationships(ctx, nodes)
	}
	return d, cmp.Or(err, d.dealer.Flush())
}

func (d *dense) close() { _ = d.rows.Close() } // scratch space

func (d *dense) each(ctx context.Context, nodes bool, fn func(*offline.Entity) error) error {
	for _, part := range d.graph.Parts {
		if part.Nodes != nodes {
			continue
		}
		if err := part.Each(ctx, fn); err != nil {
			return err
		}
	}
	return nil
}

// noteNarrow finds the embeddings of 32 bits, since a value does not tell its width.
func (d *dense) noteNarrow(ctx context.Context) error {
	for _, s := range d.job.Steps() {
		rows, err := d.job.Open(ctx, s.Table)
		if err != nil {
			return err
		}
		for _, field := range rows.ArrowSchema().Fields() {
			if list, ok := field.Type.(arrow.ListLikeType); ok && list.Elem().ID() == arrow.FLOAT32 {
				d.narrow[strings.TrimPrefix(field.Name, column.RelPrefix)] = true
			}
		}
		if err := rows.Close(); err != nil {
			return err
		}
	}
	return nil
}

// setOf sorts a node's labels, and spells them as a key. No label has a NUL.
func setOf(node *offline.Entity) string {
	slices.Sort(node.Tokens)
	return strings.Join(node.Tokens, "\x00")
}

type labelSet struct {
	labels []string
	count  int64
}

// survey counts the nodes by their labels, and checks the names that the job gives.
func (d *dense) survey(ctx context.Context) (map[string]*labelSet, error) {
	sets := map[string]*labelSet{}
	properties := map[string]map[string]bool{}
	err := d.each(ctx, true, func(node *offline.Entity) error {
		name := setOf(node)
		if sets[name] == nil {
			sets[name] = &labelSet{labels: slices.Clone(node.Tokens)}
			properties[name] = map[string]bool{}
		}
		sets[name].count++
		for i := 0; i < len(node.Properties) && len(d.job.Export.EndKeys) > 0; i++ {
			properties[name][node.Properties[i].Name] = true
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	byLabel := map[string][]string{}
	for name, set := range sets {
		for _, label := range set.labels {
			byLabel[label] = lists.AddNew(byLabel[label], lists.SortedKeys(properties[name])...)
		}
	}
	labels := lists.SortedKeys(byLabel)
	for _, label := range lists.Without(d.job.Export.DenseLabels, labels...) {
		return nil, errNoLabel("the list of dense labels", label, labels)
	}
	return sets, checkEndKeys(d.job, byLabel)
}

func (d *dense) chooseTypes(ctx context.Context) error {
	sets, err := d.survey(ctx)
	if err != nil {
		return err
	}
	sizes := map[string]int64{}
	for _, set := range sets {
		for _, label := range set.labels {
			sizes[label] += set.count
		}
	}
	types := map[string]*nodeType{}
	var unasked int64
	var passed []string
	for name, set := range sets {
		preferred := lists.Keep(d.job.Export.DenseLabels, func(l string) bool { return slices.Contains(set.labels, l) })
		label := cmp.Or(preferred...)
		if label == "" && len(set.labels) > 0 {
			label = slices.MaxFunc(set.labels, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
			if len(set.labels) > 1 {
				unasked += set.count
				passed = lists.AddNew(passed, lists.Without(set.labels, label)...)
			}
		}
		if types[label] == nil {
			types[label] = &nodeType{label: label, common: set.labels}
		}
		types[label].take(set)
		d.bySet[name] = types[label]
	}
	if unasked > 0 {
		d.job.Warn(fmt.Sprintf("a node with several labels is numbered under the most common of them, so %s "+
			"will not count for %s: to prefer those, name them in %s, or in dense_labels of a pipeline file",
			value.Count(unasked, "node"), value.List(lists.Sorted(passed)), diag.DenseLabels))
	}
	var first int64
	for _, label := range lists.SortedKeys(types) {
		t := types[label]
		t.number = len(d.nodes)
		t.first = first
		first += t.count
		t.key = endKey(d.job, lists.AddNew([]string{label}, t.common...), nil, d.graph.Constraints)
		leading := []string{column.ID, indexColumn}
		if t.varies {
			leading = append(leading, column.Labels)
		}
		if t.stagedTable, err = d.addTable(cmp.Or(label, "unlabelled"), leading); err != nil {
			return err
		}
		d.nodes = append(d.nodes, t)
	}
	return nil
}

func (t *nodeType) take(set *labelSet) {
	t.count += set.count
	t.varies = t.varies || !slices.Equal(t.common, set.labels)
	t.common = lists.Keep(t.common, func(label string) bool { return slices.Contains(set.labels, label) })
}

func (d *dense) addTable(wish string, leading []string) (*stagedTable, error) {
	if len(d.tables) == mostDenseTables {
		return nil, fmt.Errorf("%w: dense ids would need more than the limit of %s, one for each label and for each "+
			"type between two labels: copy a part of the graph", graph.ErrRefused, value.Count(mostDenseTables, "file"))
	}
	return d.newTable(d.taken.Take(wish), leading), nil
}

// stageNodes gives each node a card with the number of its type, its index and its key.
func (d *dense) stageNodes(ctx context.Context, nodes *directory) error {
	var card []byte
	return d.each(ctx, true, func(node *offline.Entity) error {
		t := d.bySet[setOf(node)]
		index := t.rows
		d.put(t.stagedTable, column.ID, t.first+index)
		d.put(t.stagedTable, indexColumn, index)
		if t.varies {
			d.put(t.stagedTable, column.Labels, value.Strings(node.Tokens))
		}
		for _, p := range node.Properties {
			if p.Name == indexColumn {
				return fmt.Errorf("%w: dense ids need the column %s, and a property has that name: "+
					"leave it out with %s", graph.ErrRefused, indexColumn, diag.ExcludeProperties)
			}
			d.put(t.stagedTable, column.Escape(p.Name), p.Stored)
		}
		card = binary.AppendUvarint(binary.AppendUvarint(card[:0], uint64(t.number)), uint64(index))
		for _, name := range t.key {
			card = value.Append(card, valueOf(node, name))
		}
		return cmp.Or(d.endRow(t.stagedTable), nodes.add(node.ID, card))
	})
}

func valueOf(node *offline.Entity, property string) any {
	for _, p := range node.Properties {
		if p.Name == property {
			return p.Value
		}
	}
	return nil
}

func (d *dense) stageRelationships(ctx context.Context, nodes *directory) error {
	ends := newDeck(d.job.WorkDir)
	defer ends.Close()
	refs := func(ask func(ref any) error) error {
		return d.each(ctx, false, func(r *offline.Entity) error { return cmp.Or(ask(r.Ends[0]), ask(r.Ends[1])) })
	}
	if err := nodes.lookUp(ctx, refs, ends.add); err != nil {
		return err
	}
	section, err := ends.All()
	if err != nil {
		return err
	}
	nextCard := readCards(section)
	var cells []any
	return d.each(ctx, false, func(r *offline.Entity) error {
		edge := edgeType{name: r.Tokens[0]}
		var indices [2]int64
		cells = append(cells[:0], nil, nil, nil, nil)
		for side := range edge.ends {
			card, err := nextCard()
			if err != nil {
				return err
			}
			edge.ends[side] = d.nodes[card.Count()]
			indices[side] = int64(card.Count())
			cells[side] = edge.ends[side].first + indices[side]
			cells[2+side] = indices[side]
			for len(card) > 0 {
				cells = append(cells, card.Next())
			}
		}
		t, err := d.tableOf(edge)
		if err != nil {
			return err
		}
		for i, name := range t.leading {
			d.put(t, name, cells[i])
		}
		for _, p := range r.Properties {
			d.put(t, column.RelPrefix+p.Name, p.Stored)
		}
		return d.endRow(t)
	})
}

func (d *dense) tableOf(edge edgeType) (_ *stagedTable, err error) {
	if t := d.edges[edge]; t != nil {
		return t, nil
	}
	leading := []string{column.SourceID, column.TargetID, sourceIndex, targetIndex}
	for side, end := range edge.ends {
		for _, name := range end.key {
			leading = append(leading, sidePrefixes[side]+name)
		}
	}
	d.order = append(d.order, edge)
	d.edges[edge], err = d.addTable(edge.ends[0].name+"-"+edge.name+"-"+edge.ends[1].name, leading)
	return d.edges[edge], err
}

// asJob gives the job that has these tables in the place of its own.
func (d *dense) asJob() *graph.Job {
	job := *d.job
	job.Open = d.open
	job.FromSQL = false // the rows are no longer those of the database
	job.Mapping = graph.Mapping{Constraints: slices.Clone(job.Constraints), Indexes: d.graph.Indexes}
	for _, c := range d.graph.Constraints { // a load would make one for each key
		if !slices.ContainsFunc(job.Constraints, func(own schema.Constraint) bool {
			return own.Unique() && own.Label == c.Label && own.Type == c.Type &&
				slices.Equal(own.Properties, c.Properties)
		}) {
			job.Constraints = append(job.Constraints, c)
		}
	}
	for _, t := range d.nodes {
		m := schema.NodeMapping{Labels: t.common, Ref: column.ID, Mode: schema.Create, Exclude: []string{indexColumn}}
		if t.varies {
			m.LabelColumn = column.Labels
		}
		job.Nodes = append(job.Nodes, graph.Nodes{Table: t.name, NodeMapping: m})
	}
	for _, edge := range d.order {
		t := d.edges[edge]
		job.Relationships = append(job.Relationships, graph.Relationships{
			Table: t.name,
			RelationshipMapping: schema.RelationshipMapping{
				Type: edge.name, Mode: schema.Create, Exclude: t.leading[2:],
				Source: schema.Endpoint{Ref: column.SourceID}, Target: schema.Endpoint{Ref: column.TargetID},
			},
		})
	}
	return &job
}

// writeList writes dense.json, in which the nodes with no label have an empty one.
func (d *dense) writeList(out io.Writer, files map[string]string) error {
	type entry = map[string]any
	nodes := value.MapList(d.nodes, func(t *nodeType) entry {
		return entry{"label": t.label, "file": files[t.name], "count": t.count, "first_id": t.first}
	})
	edges := value.MapList(d.order, func(edge edgeType) entry {
		return entry{
			"source": edge.ends[0].label, "type": edge.name, "target": edge.ends[1].label,
			"file": files[d.edges[edge].name], "count": d.edges[edge].rows,
		}
	})
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(entry{"nodes": nodes, "relationships": edges})
}
