package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// ChartOptions change a chart. None is needed.
type ChartOptions struct {
	// Title stands above the chart. Unless set, it is made of the columns' names.
	Title string
	// LogX and LogY make an axis logarithmic. Bars have only one, and take either.
	LogX, LogY bool
	// Bins is the number of a histogram's ranges, up to 500. They are then of one width, from the lowest value to
	// the highest. Unless it is set, their edges are round numbers or follow the calendar.
	Bins int
	// By names a column whose values give their colours to the dots of a scatter chart, or a line each.
	By string
}

const mostBars, mostBins = 30, 500

var (
	errBins = errors.New("only a histogram has Bins: leave them out")
	errBy   = errors.New("only a scatter or line chart takes By: leave it out, or filter the rows")
)

// DrawBars draws a bar for each of the first 30 rows, named by one column and as long as the number
// in another. If that second name is empty, it draws how often the 30 commonest values occur.
func (f *Frame) DrawBars(names, numbers string, options ...ChartOptions) (Picture, error) {
	opts, err := optional(f, options)
	switch {
	case err != nil:
		return "", err
	case opts.Bins != 0:
		return "", errBins
	case opts.By != "":
		return "", errBy
	}
	title := numbers + " by " + names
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
	lengths, scale, err := shown.scaled(numbers, opts.LogX || opts.LogY)
	if err != nil {
		return "", err
	}
	if scale.Time {
		return "", fmt.Errorf("column %q has dates, which give a bar no length: use DrawScatter or DrawLine", numbers)
	}
	var bars []draw.Bar
	for i, length := range lengths {
		if !math.IsNaN(length) {
			bars = append(bars, draw.Bar{Name: cellText(labels[i]), Value: length})
		}
	}
	chart := draw.Chart{Title: cmp.Or(opts.Title, title), X: scale, Notes: leftOut(len(lengths)-len(bars), scale.Log)}
	if f.Len() > mostBars {
		chart.Notes = append(chart.Notes, fmt.Sprintf("the first %d of %s", mostBars, value.Count(f.Len(), "")))
	}
	return Picture(chart.Bars(bars)), nil
}

// DrawHistogram draws how the numbers, dates or datetimes in a column are spread.
func (f *Frame) DrawHistogram(name string, options ...ChartOptions) (Picture, error) {
	opts, err := optional(f, options)
	switch {
	case err != nil:
		return "", err
	case opts.Bins < 0 || opts.Bins > mostBins:
		return "", fmt.Errorf("a histogram cannot have %d bins: give 1 to %d, or leave Bins out", opts.Bins, mostBins)
	case opts.By != "":
		return "", errBy
	}
	numbers, scale, err := f.scaled(name, opts.LogX)
	if err != nil {
		return "", err
	}
	numbers = slices.DeleteFunc(numbers, math.IsNaN)
	return Picture(draw.Chart{
		Title: cmp.Or(opts.Title, "rows by "+name),
		X:     scale,
		Y:     draw.Scale{Name: "rows", Whole: true, Log: opts.LogY},
		Notes: leftOut(f.Len()-len(numbers), opts.LogX),
	}.Histogram(numbers, opts.Bins)), nil
}

// DrawScatter draws a dot for each row. Both columns hold numbers, dates or datetimes.
func (f *Frame) DrawScatter(x, y string, options ...ChartOptions) (Picture, error) {
	chart, series, err := f.series(x, y, options)
	if err != nil {
		return "", err
	}
	if len(series) > draw.MostSeries { // the rarest share a colour, and lie below the rest
		rare := draw.Series{Key: draw.Key{Name: value.Count(len(series)-draw.MostSeries, "other"), Colour: draw.Grey}}
		for _, s := range series[draw.MostSeries:] {
			rare.Points = append(rare.Points, s.Points...)
		}
		series = append([]draw.Series{rare}, series[:draw.MostSeries]...)
	}
	return Picture(chart.Scatter(series)), nil
}

// DrawLine is as DrawScatter, and joins the rows in the order of x. A null in y leaves a gap.
func (f *Frame) DrawLine(x, y string, options ...ChartOptions) (Picture, error) {
	chart, series, err := f.series(x, y, options)
	if err != nil {
		return "", err
	}
	if len(series) > draw.MostSeries {
		chart.Notes = append(chart.Notes, "not shown: "+value.Count(len(series)-draw.MostSeries, "more line"))
		series = series[:draw.MostSeries]
	}
	return Picture(chart.Lines(series)), nil
}

// series gives the points for each value of By, the commonest first.
func (f *Frame) series(x, y string, options []ChartOptions) (chart draw.Chart, all []draw.Series, err error) {
	opts, err := optional(f, options)
	if err != nil {
		return chart, nil, err
	}
	if opts.Bins != 0 {
		return chart, nil, errBins
	}
	var xs, ys []float64
	var groups []any
	if xs, chart.X, err = f.scaled(x, opts.LogX); err != nil {
		return chart, nil, err
	}
	if ys, chart.Y, err = f.scaled(y, opts.LogY); err != nil {
		return chart, nil, err
	}
	if opts.By != "" {
		if groups, err = f.Values(opts.By); err != nil {
			return chart, nil, err
		}
	}
	positions := map[string]int{}
	missing := 0
	for row := range xs {
		if math.IsNaN(xs[row]) || math.IsNaN(ys[row]) {
			missing++
		}
		if math.IsNaN(xs[row]) {
			continue
		}
		name := ""
		if groups != nil {
			name = cellText(groups[row])
		}
		at, known := positions[name]
		if !known {
			at, positions[name] = len(all), len(all)
			all = append(all, draw.Series{Key: draw.Key{Name: name}})
		}
		all[at].Points = append(all[at].Points, complex(xs[row], ys[row]))
	}
	slices.SortStableFunc(all, func(a, b draw.Series) int { return cmp.Compare(len(b.Points), len(a.Points)) })
	for i := range all {
		all[i].Colour = i
	}
	chart.Title, chart.Notes = cmp.Or(opts.Title, y+" by "+x), leftOut(missing, opts.LogX || opts.LogY)
	return chart, all, nil
}

// scaled gives a column as the numbers along an axis, with NaN for each cell that has no place on it.
func (f *Frame) scaled(name string, log bool) ([]float64, draw.Scale, error) {
	cells, err := f.Values(name)
	if err != nil {
		return nil, draw.Scale{}, err
	}
	at := f.arrow.FieldIndices(name)[0]
	t := f.columns[at].Type
	scale := draw.Scale{
		Name: name, Log: log, Time: value.Dated(t.Kind),
		Days: t.Kind == schema.KindDate, Whole: t.Kind == schema.KindInteger,
	}
	if scale.Time && log {
		return nil, scale, fmt.Errorf("column %q is %s, which has no logarithm: leave out the log scale", name, t)
	}
	numbers := make([]float64, len(cells))
	for i, v := range cells {
		switch {
		case v == nil:
			numbers[i] = math.NaN()
		case numeric(t):
			numbers[i] = asFloat(v)
		case scale.Time:
			instant, _ := value.Instant(v)
			_, offset := instant.Zone()
			numbers[i] = float64(instant.Unix()+int64(offset)) + float64(instant.Nanosecond()/1e6)/1e3
		case arrow.IsDecimal(f.arrow.Field(at).Type.ID()):
			numbers[i], _ = strconv.ParseFloat(value.Text(v), 64)
		default:
			return nil, scale, fmt.Errorf("column %q is %s: cast it to a number or a date, "+
				"or count its values with DrawBars(%[1]q, \"\")", name, t)
		}
		if !value.Finite(numbers[i]) || log && numbers[i] <= 0 {
			numbers[i] = math.NaN()
		}
	}
	return numbers, scale, nil
}

func leftOut(rows int, log bool) []string {
	switch {
	case rows == 0:
		return nil
	case log:
		return []string{"not shown: " + value.Count(rows, "row") + " with no finite number above zero"}
	}
	return []string{"not shown: " + value.Count(rows, "row") + " with a null, a NaN or an infinity"}
}
