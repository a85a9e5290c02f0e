package frame

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Picture is an SVG document, which a notebook shows.
type Picture string

// SVG gives the document.
func (p Picture) SVG() string { return string(p) }

func (p Picture) String() string { return "a picture, as " + value.Count(len(p), "byte") + " of SVG" }

const mostBars, mostArrows = 30, 200

// DrawBars draws a bar for each of the first 30 rows, named by one column and as long as the number
// in another. If that second name is empty, it draws how often the 30 commonest values occur.
func (f *Frame) DrawBars(names, numbers string) (Picture, error) {
	title := numbers + " by " + names
	var err error
	if numbers == "" {
		title, numbers = "rows by "+names, "rows of "+names
		f, err = f.Group([]string{names}, CountRows().As(numbers))
		if err == nil {
			f, err = f.Sort(numbers + " desc")
		}
		if err != nil {
			return "", err
		}
	}
	shown := f.Head(mostBars)
	labels, err := shown.Values(names)
	if err != nil {
		return "", err
	}
	lengths, err := shown.numbers(numbers)
	if err != nil {
		return "", err
	}
	var bars []draw.Bar
	for i, length := range lengths {
		if value.Finite(length) {
			bars = append(bars, draw.Bar{Name: cellText(labels[i]), Value: length})
		}
	}
	notes := leftOut(len(lengths) - len(bars))
	if f.Len() > mostBars {
		notes = append(notes, fmt.Sprintf("the first %d of %s", mostBars, value.Count(f.Len(), "")))
	}
	return Picture(draw.Bars(title, bars, notes...)), nil
}

// DrawHistogram draws how the numbers in a column are spread, in ranges of a round width.
func (f *Frame) DrawHistogram(name string) (Picture, error) {
	numbers, err := f.numbers(name)
	if err != nil {
		return "", err
	}
	numbers = slices.DeleteFunc(numbers, func(n float64) bool { return !value.Finite(n) })
	return Picture(draw.Histogram("rows by "+name, numbers, leftOut(f.Len()-len(numbers))...)), nil
}

// numbers gives NaN for a null.
func (f *Frame) numbers(name string) ([]float64, error) {
	cells, err := f.Values(name)
	if err != nil {
		return nil, err
	}
	t := f.columns[f.arrow.FieldIndices(name)[0]].Type
	numbers := make([]float64, len(cells))
	for i, v := range cells {
		switch {
		case v == nil:
			numbers[i] = math.NaN()
		case !numeric(t):
			return nil, fmt.Errorf(
				"column %q is %s: cast it to integer or float, or count its values with DrawBars(%[1]q, \"\")", name, t)
		default:
			numbers[i] = asFloat(v)
		}
	}
	return numbers, nil
}

func leftOut(rows int) []string {
	if rows == 0 {
		return nil
	}
	return []string{"not shown: " + value.Count(rows, "row") + " with a null, a NaN or an infinity"}
}

// GraphOptions name the columns whose values DrawGraph writes in the picture.
type GraphOptions struct {
	// Source and Target name the nodes. For a frame from read.Relationships they are, unless
	// set, the first of the properties name, title, code and id that a node has, or else its labels.
	Source, Target string
	// Label names the arrows. Unless set it is <rel.type>, if the frame has that.
	Label string
}

// DrawGraph draws each row, of 200 at most, as an arrow between two nodes. Nodes are told apart
// by their element ids if the frame has them, and otherwise by their names. Labels give them colours.
func (f *Frame) DrawGraph(opts GraphOptions) (Picture, error) {
	switch {
	case f == nil:
		return "", errNoFrame
	case f.Len() > mostArrows:
		return "", fmt.Errorf("the frame has %s, and a picture holds %d: choose some with Filter or Head",
			value.Count(f.Len(), "row"), mostArrows)
	case (opts.Source == "" || opts.Target == "") &&
		(!f.arrow.HasField(column.SourceElementID) || !f.arrow.HasField(column.TargetElementID)):
		return "", fmt.Errorf("name the columns for the Source and the Target, from %s",
			value.List(column.Names(f.arrow)))
	}
	named := slices.DeleteFunc([]string{opts.Source, opts.Target, opts.Label}, func(s string) bool { return s == "" })
	if _, err := f.find(named...); err != nil {
		return "", err
	}
	s := graphDrawing{positions: map[string]int{}}
	types := map[string]bool{}
	for row := range f.Len() {
		cells := f.Row(row).Map()
		e := draw.Edge{From: s.node(cells, "source", opts.Source), To: s.node(cells, "target", opts.Target)}
		if label := cells[cmp.Or(opts.Label, column.RelType)]; label != nil {
			e.Label = cellText(label)
		}
		s.Edges = append(s.Edges, e)
		types[e.Label] = true
	}
	if len(types) == 1 && opts.Label == "" && s.Edges[0].Label != "" { // said once, it leaves the picture clear
		s.Notes = []string{"arrows: " + s.Edges[0].Label}
		for i := range s.Edges {
			s.Edges[i].Label = ""
		}
	}
	return Picture(s.SVG()), nil
}

type graphDrawing struct {
	draw.Network
	positions map[string]int
}

// node finds or adds the node at one side of a row.
func (s *graphDrawing) node(cells map[string]any, side, named string) int {
	list, _ := cells["<"+side+".labels>"].([]any)
	kind := ":" + strings.Join(value.MapList(list, value.Text), ":")
	name := cells[named]
	if named == "" {
		name = cmp.Or(name, cells[side+".name"], cells[side+".title"], cells[side+".code"], cells[side+".id"],
			any(kind))
	}
	identity := value.Tagged(cmp.Or(cells["<"+side+".elementId>"], name))
	if at, known := s.positions[identity]; known {
		return at
	}
	if list != nil && !slices.Contains(s.Legend, kind) {
		s.Legend = append(s.Legend, kind)
	}
	s.positions[identity] = len(s.Nodes)
	s.Nodes = append(s.Nodes, draw.Node{Title: cellText(name), Colour: max(slices.Index(s.Legend, kind), 0)})
	return len(s.Nodes) - 1
}
