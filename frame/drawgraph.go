package frame

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// GraphOptions change what DrawGraph writes in the picture. None is needed.
type GraphOptions struct {
	// Title stands above the picture.
	Title string
	// Caption is the property that names the nodes which have it. Others are named by a name, a title, a code or
	// an id, or else by their labels.
	Caption string
	// Source and Target make an arrow of each row. They are the columns with its two nodes, or with their names.
	Source, Target string
	// Label is the column, or the property of relationships, that names the arrows. Unless set, their types do.
	Label string
}

// DrawGraph draws the nodes, relationships and paths in a frame, in lists and maps too, each once and coloured by
// its labels. A frame that has none is taken as a list of arrows from one column to another.
// The picture holds the first 300 nodes and 600 relationships, and says how many more there are.
func (f *Frame) DrawGraph(options ...GraphOptions) (Picture, error) {
	opts, err := optional(f, options)
	if err != nil {
		return "", err
	}
	if _, err := f.find(lists.Without([]string{opts.Source, opts.Target}, "")...); err != nil {
		return "", err
	}
	if (opts.Source == "") != (opts.Target == "") && !f.arrow.HasField(column.SourceElementID) {
		return "", f.noEnds()
	}
	g := f.gather(opts)
	if len(g.Nodes) == 0 && f.Len() > 0 && opts.Source == "" && !f.allNull() {
		if opts = f.guessEnds(opts); opts.Source == "" {
			return "", f.noEnds()
		}
		g = f.gather(opts)
		g.Notes = []string{"arrows lead from " + opts.Source + " to " + opts.Target}
	}
	if opts.Label != "" && !g.labelled && len(g.links) > 0 {
		if _, err := f.find(opts.Label); err != nil {
			return "", fmt.Errorf("no relationship has the property %q, and %w", opts.Label, err)
		}
	}
	if opts.Caption != "" && !g.captioned && len(g.Nodes) > 0 {
		return "", fmt.Errorf("no node has the property %q: correct Caption, or leave it out", opts.Caption)
	}
	return Picture(g.network().SVG()), nil
}

func (f *Frame) noEnds() error {
	return fmt.Errorf("return nodes, relationships or paths, "+
		"or name the columns for the Source and the Target, from %s", value.List(column.Names(f.arrow)))
}

func (f *Frame) allNull() bool {
	return !slices.ContainsFunc(f.columns, func(c schema.Column) bool {
		return c.Type.Kind != schema.KindNull && (c.Type.Elem == nil || c.Type.Elem.Kind != schema.KindNull)
	})
}

// guessEnds takes the columns with the usual names, or else the first two of one type, where that is not float.
func (f *Frame) guessEnds(opts GraphOptions) GraphOptions {
	var candidates []schema.Column
	byName := map[string]string{}
	for _, c := range f.columns {
		name := strings.ToLower(strings.Trim(c.Name, "~:_"))
		byName[name] = c.Name
		if name == "type" || name == "label" || c.Name == column.RelType || strings.HasPrefix(name, "type(") {
			opts.Label = cmp.Or(opts.Label, c.Name)
		} else if c.Name != opts.Label && (c.Type.Kind == schema.KindString || c.Type.Kind == schema.KindInteger) {
			candidates = append(candidates, c)
		}
	}
	for _, names := range [][2]string{{"source", "target"}, {"from", "to"}, {"src", "dst"}, {"start_id", "end_id"}} {
		if byName[names[0]] != "" && byName[names[1]] != "" {
			opts.Source, opts.Target = byName[names[0]], byName[names[1]]
			return opts
		}
	}
	for _, c := range candidates {
		if property, ok := strings.CutPrefix(c.Name, "source."); ok && f.arrow.HasField("target."+property) {
			opts.Source, opts.Target = c.Name, "target."+property
			return opts
		}
	}
	for i, source := range candidates {
		for _, target := range candidates[i+1:] {
			if source.Type.Kind == target.Type.Kind {
				opts.Source, opts.Target = source.Name, target.Name
				return opts
			}
		}
	}
	return opts
}

const mostNodes, mostLinks = 300, 600

// subgraph gathers what a frame holds of a graph.
type subgraph struct {
	draw.Network
	opts GraphOptions
	// positions has each node's place in Nodes by its identity, and -1 for one that found no room.
	positions map[string]int
	// described is false for a node that is known only as the end of a relationship.
	described []bool
	links     []draw.Edge
	seen      map[string]bool
	allLinks  int
	// labelled and captioned tell that Label and Caption were found.
	labelled, captioned bool
	row                 map[string]any
}

func (f *Frame) gather(opts GraphOptions) *subgraph {
	g := &subgraph{opts: opts, positions: map[string]int{}, seen: map[string]bool{}, row: map[string]any{}}
	isLink := opts.Source != "" && opts.Target != "" ||
		f.arrow.HasField(column.SourceElementID) && f.arrow.HasField(column.TargetElementID)
	for _, record := range f.records {
		getters := column.Getters(record)
		for row := range int(record.NumRows()) {
			for at, get := range getters {
				g.row[f.columns[at].Name] = get(row)
			}
			switch {
			case isLink:
				g.link(g.row, g.end("source", opts.Source), g.end("target", opts.Target))
			case g.row[column.ElementID] != nil:
				g.visit(g.row)
			default:
				for _, c := range f.columns {
					g.visit(g.row[c.Name])
				}
			}
		}
	}
	return g
}

// visit finds the nodes and relationships in a value, at any depth.
func (g *subgraph) visit(v any) {
	switch v := v.(type) {
	case string: // where types are mixed, they are JSON
		if strings.Contains(v, "elementId") && strings.ContainsAny(v[:1], "[{") {
			parsed, _ := value.ParseJSON(v)
			g.visit(parsed)
		}
	case []any:
		for _, item := range v {
			g.visit(item)
		}
	case map[string]any:
		switch {
		case v[column.ElementID] != nil:
			g.node(v[column.ElementID], v[column.Labels], v, nil)
		case v[column.SourceElementID] != nil && v[column.TargetElementID] != nil:
			from := g.node(v[column.SourceElementID], nil, nil, nil)
			g.link(v, from, g.node(v[column.TargetElementID], nil, nil, nil))
		default:
			for _, key := range lists.SortedKeys(v) {
				g.visit(v[key])
			}
		}
	}
}

const noRoom, noNode = -1, -2

// end finds or adds the node at one side of a row that is an arrow.
func (g *subgraph) end(side, named string) int {
	name := g.row[named]
	if node, ok := name.(map[string]any); ok && node[column.ElementID] != nil {
		return g.node(node[column.ElementID], node[column.Labels], node, nil)
	}
	identity := g.row["<"+side+".elementId>"]
	if identity == nil {
		identity = name
	}
	if identity == nil {
		return noNode
	}
	properties := map[string]any{}
	for key, v := range g.row {
		if property, ok := strings.CutPrefix(key, side+"."); ok {
			properties[property] = v
		}
	}
	return g.node(identity, g.row["<"+side+".labels>"], properties, name)
}

// node finds or adds a node, and describes it once its properties are given.
func (g *subgraph) node(identity, labels any, properties map[string]any, name any) int {
	key := string(value.AppendKey(nil, exported(identity)))
	at, known := g.positions[key]
	if !known {
		at = noRoom
		if len(g.Nodes) < mostNodes && len(g.links) < mostLinks {
			at = len(g.Nodes)
			g.Nodes = append(g.Nodes, draw.Node{Colour: draw.Grey})
			g.described = append(g.described, false)
		}
		g.positions[key] = at
	}
	g.captioned = g.captioned || properties[g.opts.Caption] != nil
	if at == noRoom || properties == nil || g.described[at] {
		return at
	}
	list, _ := labels.([]any)
	names := lists.Sorted(value.MapList(list, value.Text))
	g.described[at] = true
	g.Nodes[at] = draw.Node{Title: caption(properties, names, g.opts.Caption)}
	if name != nil {
		g.Nodes[at].Title = cellText(name)
	}
	if labels != nil {
		kind := "no label"
		if len(names) > 0 {
			kind = ":" + strings.Join(names, ":")
		}
		g.Nodes[at].Colour = g.colourOf(kind, false)
	}
	return at
}

// colourOf finds or adds a name in the legend.
func (g *subgraph) colourOf(name string, line bool) int {
	at := slices.IndexFunc(g.Legend, func(key draw.Key) bool { return key.Name == name && key.Line == line })
	if at < 0 {
		at = len(g.Legend)
		g.Legend = append(g.Legend, draw.Key{Name: name, Colour: at, Line: line})
	}
	return at
}

func (g *subgraph) link(properties map[string]any, from, to int) {
	id, hasID := properties[column.RelElementID].(string)
	if from == noNode || to == noNode || hasID && g.seen[id] {
		return
	}
	g.seen[id] = true
	g.allLinks++
	label := properties[column.RelType]
	if g.opts.Label != "" {
		if label = properties[g.opts.Label]; label == nil {
			label = g.row[g.opts.Label]
		}
		if label == nil {
			label = properties["rel."+g.opts.Label]
		}
		g.labelled = g.labelled || label != nil
	}
	if from == noRoom || to == noRoom || len(g.links) == mostLinks {
		return
	}
	e := draw.Edge{From: from, To: to, Colour: draw.Grey}
	if label != nil {
		e.Label = cellText(label)
	}
	g.links = append(g.links, e)
}

// network names the arrows as clearly as their number allows: by captions, by colours, or by one note for all.
func (g *subgraph) network() draw.Network {
	const fewCaptions, mostCaptions, mostColours = 40, 200, 8
	var labels []string
	for _, e := range g.links {
		labels = lists.AddNew(labels, e.Label)
	}
	edges, counts := bundle(g.links)
	single := len(labels) == 1 && g.opts.Label == ""
	coloured := !single && len(edges) > fewCaptions && len(labels) <= mostColours
	if !single && !coloured && len(edges) > mostCaptions {
		g.Notes = append(g.Notes, "there are too many arrows to name them")
		for i := range g.links {
			g.links[i].Label = ""
		}
		edges, counts = bundle(g.links)
	}
	for i, e := range edges {
		if coloured && e.Label != "" {
			e.Colour = g.colourOf(e.Label, true)
		}
		e.Quiet = (single || coloured) && counts[i] == 1
		if counts[i] > 1 {
			e.Label = strings.TrimSpace(e.Label + " ×" + value.Count(counts[i], ""))
		}
		g.Edges = append(g.Edges, e)
	}
	if single && labels[0] != "" {
		g.Legend = append(g.Legend, draw.Key{Name: labels[0], Colour: draw.Grey, Line: true})
	}
	g.Title = g.opts.Title
	g.Notes = append(g.Notes, value.Count(len(g.Nodes), "node")+", "+value.Count(len(g.links), "relationship"))
	if slices.Contains(g.described, false) {
		g.Notes = append(g.Notes, "an empty box is a node that the query did not return")
	}
	if nodes, links := len(g.positions)-len(g.Nodes), g.allLinks-len(g.links); nodes+links > 0 {
		g.Notes = append(g.Notes,
			"not shown: "+value.Count(nodes, "more node")+" and "+value.Count(links, "more relationship"))
	}
	return g.Network
}

// bundle makes one arrow of equal ones, and gives it two heads if as many lead back.
func bundle(links []draw.Edge) (edges []draw.Edge, counts []int) {
	equal := map[draw.Edge]int{}
	for _, e := range links {
		equal[e]++
	}
	for _, e := range links {
		count := equal[e]
		if count == 0 {
			continue
		}
		delete(equal, e)
		back := e
		back.From, back.To = e.To, e.From
		if e.Both = equal[back] == count; e.Both {
			delete(equal, back)
		}
		edges, counts = append(edges, e), append(counts, count)
	}
	return edges, counts
}
