package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file works out the aggregates. Arrow v17 has no kernels for them. Most keep a small state for each group, and
// two states can be added. That serves for the chunks of a stream, and for cumulative and rolling values too.

// apply adds an aggregate's column to the result.
func (g *groups) apply(a Aggregate) error {
	at, err := g.find(a.columns...)
	if err != nil {
		return err
	}
	name := a.title()
	switch a.verb {
	case verbCount:
		g.count(at, name)
	case verbCountDistinct:
		g.countDistinct(at[0], name)
	case verbSum, verbMean:
		err = g.sum(a, at[0])
	case verbStd, verbVariance, verbCorr:
		err = g.spread(a, at)
	case verbMedian, verbQuantile:
		err = g.quantile(a.share(), at[0], name)
	case verbCollect:
		err = g.collect(at[0], name)
	default:
		err = g.choose(a.verb, at[0], name)
	}
	return a.failure(err)
}

func addNumbers[N int64 | float64](g *groups, name string, values []N, has func(group int) bool) {
	c := schema.Column{Name: name, Type: schema.Type{Kind: value.KindOf(N(0))}}
	g.fields = append(g.fields, c.ArrowField())
	g.arrays = append(g.arrays, numberArray(c.ArrowField().Type, values, has))
}

// bytesOf gives the memory of states, which hold no pointers.
func bytesOf[S value.Total | moments](states []S) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(states))), len(states)*int(unsafe.Sizeof(*new(S))))
}

// addStates adds a column of unfinished results.
func addStates[S value.Total | moments](g *groups, name string, states []S) {
	t := &arrow.FixedSizeBinaryType{ByteWidth: int(unsafe.Sizeof(*new(S)))}
	g.fields = append(g.fields, arrow.Field{Name: name, Type: t})
	data := array.NewData(t, len(states), column.Buffers(nil, bytesOf(states)), nil, 0, 0)
	g.arrays = append(g.arrays, array.MakeFromData(data))
}

// sumStates adds up such a column for each group.
func sumStates[S value.Total | moments](g *groups, at int, plus func(a, b S) S) []S {
	states := make([]S, len(g.first))
	cells := g.record.Column(at).(*array.FixedSizeBinary)
	one := make([]S, 1)
	for row, group := range g.of {
		copy(bytesOf(one), cells.Value(row))
		states[group] = plus(states[group], one[0])
	}
	return states
}

// present gives the group of each row, or None where the column is null.
func (g *groups) present(at int) []int32 {
	a := g.record.Column(at)
	if a.NullN() == 0 && !column.HidesNulls(a.DataType()) {
		return g.of
	}
	of := slices.Clone(g.of)
	if arrow.IsPrimitive(a.DataType().ID()) {
		valid, offset := a.NullBitmapBytes(), uint(a.Data().Offset())
		for row := range of {
			bit := offset + uint(row)
			of[row] |= int32(valid[bit>>3]>>(bit&7)&1) - 1 // None has every bit, and there is no branch to guess
		}
		return of
	}
	null := column.IsNull(a)
	for row := range of {
		if null(row) {
			of[row] = column.None
		}
	}
	return of
}

// count counts rows if it is given no column.
func (g *groups) count(at []int, name string) {
	counts := make([]int64, len(g.first))
	of := g.of
	if len(at) > 0 {
		of = g.present(at[0])
	}
	for _, group := range of {
		if group != column.None {
			counts[group]++
		}
	}
	addNumbers(g, name, slide(g.frames, counts, func(a, b int64) int64 { return a + b }), nil)
}

func (g *groups) countDistinct(at int, name string) {
	values := groupsOf(g.record, []int{at})
	lastIn := slices.Repeat([]int32{column.None}, len(values.first))
	counts := make([]int64, len(g.first))
	rows, _ := gather(g.present(at), len(g.first))
	for _, row := range rows {
		if group := g.of[row]; lastIn[values.of[row]] != group {
			lastIn[values.of[row]] = group
			counts[group]++
		}
	}
	addNumbers(g, name, counts, nil)
}

// floats gives the nearest floats to a column of numbers, booleans or decimals. A null may hold anything.
func floats(record arrow.Record, at int) ([]float64, error) {
	field := record.Schema().Field(at)
	c, _ := schema.ColumnOf(field) // a frame has checked its columns
	k := c.Type.Kind
	if !numeric(c.Type) && k != schema.KindBoolean && k != schema.KindNull && column.DecimalType(field.Type) == nil {
		return nil, fmt.Errorf("the column is %s: cast it to integer or float", c.Type)
	}
	switch a := record.Column(at).(type) {
	case *array.Float64:
		return a.Float64Values(), nil
	case *array.Int64:
		return value.MapList(a.Int64Values(), func(n int64) float64 { return float64(n) }), nil
	}
	numbers := make([]float64, record.NumRows())
	get := column.GetAt(record, at)
	for row := range numbers {
		switch v := get(row).(type) {
		case nil:
		case bool:
			if v {
				numbers[row] = 1
			}
		case string:
			numbers[row], _ = strconv.ParseFloat(v, 64) // the text of a decimal
		default:
			numbers[row] = asFloat(v)
		}
	}
	return numbers, nil
}

func (g *groups) totals(at int) ([]value.Total, error) {
	totals := make([]value.Total, len(g.first))
	of := g.present(at)
	if a, ok := g.record.Column(at).(*array.Int64); ok {
		for row, n := range a.Int64Values() {
			if of[row] != column.None {
				totals[of[row]].AddInteger(n)
			}
		}
		return totals, nil
	}
	numbers, err := floats(g.record, at)
	if err != nil {
		return nil, err
	}
	kind := g.columns[at].Type.Kind
	get := column.GetAt(g.record, at)
	for row, group := range of {
		switch {
		case group == column.None:
		case kind == schema.KindBoolean:
			totals[group].AddInteger(int64(numbers[row]))
		case kind != schema.KindInteger:
			totals[group].AddFloat(numbers[row])
		default:
			n, ok := get(row).(int64)
			if !ok {
				return nil, value.Check(get(row))
			}
			totals[group].AddInteger(n)
		}
	}
	return totals, nil
}

// sum is for means too.
func (g *groups) sum(a Aggregate, at int) (err error) {
	var totals []value.Total
	source := g.arrow.Field(at)
	switch {
	case a.verb == verbSum && column.DecimalType(source.Type) != nil:
		return g.sumDecimals(at, a.title())
	case a.statesOf != nil:
		source = *a.statesOf
		totals = sumStates(g, at, value.Total.Plus)
	default:
		if totals, err = g.totals(at); err != nil {
			return err
		}
	}
	if g.unfinished {
		addStates(g, a.title(), totals)
		return nil
	}
	totals = slide(g.frames, totals, value.Total.Plus)
	has := func(group int) bool { return totals[group].Count > 0 }
	c, _ := schema.ColumnOf(source)
	switch {
	case a.verb == verbMean:
		mean := func(t value.Total) float64 { return t.Float() / float64(max(t.Count, 1)) }
		addNumbers(g, a.title(), value.MapList(totals, mean), has)
	case c.Type.Kind == schema.KindFloat:
		addNumbers(g, a.title(), value.MapList(totals, func(t value.Total) float64 { return t.Float() }), has)
	case c.Type.Kind == schema.KindNull:
		g.fields = append(g.fields, schema.Column{Name: a.title()}.ArrowField())
		g.arrays = append(g.arrays, array.NewNull(len(totals)))
	default:
		addNumbers(g, a.title(), value.MapList(totals, func(t value.Total) int64 {
			n, fits := t.Integer()
			if !fits {
				err = errors.New("it is too large for an integer: cast the column to float")
			}
			return n
		}), has)
	}
	return err
}

// sumDecimals is exact. The result has the same scale, and all the digits that its width allows.
func (g *groups) sumDecimals(at int, name string) error {
	a, err := column.Decoded(g.record.Column(at))
	if err != nil {
		return err
	}
	plus := func(a, b *big.Int) *big.Int {
		if a == nil || b == nil {
			return cmp.Or(a, b)
		}
		return new(big.Int).Add(a, b)
	}
	sums := make([]*big.Int, len(g.first))
	narrow, _ := a.(*array.Decimal128)
	for row, group := range g.present(at) {
		switch {
		case group == column.None:
		case narrow != nil:
			sums[group] = plus(sums[group], narrow.Value(row).BigInt())
		default:
			sums[group] = plus(sums[group], a.(*array.Decimal256).Value(row).BigInt())
		}
	}
	t := column.SumType(a.DataType().(arrow.DecimalType))
	beyond := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.GetPrecision())), nil)
	b := array.NewBuilder(column.Memory, t)
	for _, sum := range slide(g.frames, sums, plus) {
		switch {
		case sum == nil:
			b.AppendNull()
		case sum.CmpAbs(beyond) >= 0:
			return fmt.Errorf("it has more than %d digits: cast the column to float", t.GetPrecision())
		case narrow != nil:
			b.(*array.Decimal128Builder).Append(decimal128.FromBigInt(sum))
		default:
			b.(*array.Decimal256Builder).Append(decimal256.FromBigInt(sum))
		}
	}
	g.fields = append(g.fields, arrow.Field{Name: name, Type: t, Nullable: true})
	g.arrays = append(g.arrays, b.NewArray())
	return nil
}

// moments has the means of pairs of numbers, and the sums of the products of their deviations. Sums of
// squares would lose the digits in which large numbers differ.
type moments struct{ n, x, y, xx, yy, xy float64 }

func (a moments) plus(b moments) moments {
	if a.n == 0 {
		return b
	} else if b.n == 0 {
		return a
	}
	n := a.n + b.n
	dx, dy, share := b.x-a.x, b.y-a.y, b.n/n
	weight := a.n * share
	return moments{
		n: n, x: a.x + dx*share, y: a.y + dy*share,
		xx: a.xx + b.xx + dx*dx*weight, yy: a.yy + b.yy + dy*dy*weight, xy: a.xy + b.xy + dx*dy*weight,
	}
}

func (g *groups) moments(first, second int) ([]moments, error) {
	x, err := floats(g.record, first)
	if err != nil {
		return nil, err
	}
	y, err := floats(g.record, second)
	if err != nil {
		return nil, err
	}
	states := make([]moments, len(g.first))
	null := column.IsNull(g.record.Column(second))
	for row, group := range g.present(first) {
		if group != column.None && !null(row) {
			// The products are zero, or NaN beside an infinity, which has no deviation.
			states[group] = states[group].plus(moments{n: 1, x: x[row], y: y[row], xx: 0 * x[row], yy: 0 * y[row]})
		}
	}
	return states, nil
}

// spread is for the deviation, the variance and the correlation.
func (g *groups) spread(a Aggregate, at []int) (err error) {
	var states []moments
	if a.statesOf != nil {
		states = sumStates(g, at[0], moments.plus)
	} else if states, err = g.moments(at[0], at[len(at)-1]); err != nil {
		return err
	}
	if g.unfinished {
		addStates(g, a.title(), states)
		return nil
	}
	states = slide(g.frames, states, moments.plus)
	addNumbers(g, a.title(), value.MapList(states, func(m moments) float64 {
		switch {
		case m.n < 2:
			return 0
		case a.verb == verbCorr:
			return max(min(m.xy/math.Sqrt(m.xx)/math.Sqrt(m.yy), 1), -1)
		case a.verb == verbStd:
			return math.Sqrt(m.xx / (m.n - 1))
		}
		return m.xx / (m.n - 1)
	}), func(group int) bool { return states[group].n > 1 })
	return nil
}

// quantile interpolates between the two nearest of n sorted numbers.
func quantile(fraction float64, n int, number func(i int) float64) float64 {
	whole, rest := math.Modf(fraction * float64(n-1))
	low := number(int(whole))
	if rest == 0 || low == number(int(whole)+1) {
		return low
	}
	return low*(1-rest) + number(int(whole)+1)*rest
}

// quantileOf takes numbers as package slices sorts them. NaN is first there, and last in our order.
func quantileOf(fraction float64, sorted []float64) float64 {
	nans, _ := slices.BinarySearch(sorted, math.Inf(-1))
	return quantile(fraction, len(sorted), func(i int) float64 { return sorted[(i+nans)%len(sorted)] })
}

func (g *groups) quantile(fraction float64, at int, name string) error {
	numbers, err := floats(g.record, at)
	if err != nil {
		return err
	}
	results := make([]float64, len(g.first))
	has := make([]bool, len(g.first))
	see := func(group int32, sorted []float64) {
		if has[group] = len(sorted) > 0; has[group] {
			results[group] = quantileOf(fraction, sorted)
		}
	}
	if g.frames != nil {
		g.frames.eachSorted(numbers, column.IsNull(g.record.Column(at)), see)
	} else {
		rows, starts := gather(g.present(at), len(g.first))
		gathered := value.MapList(rows, func(row int32) float64 { return numbers[row] })
		for group := range int32(len(results)) {
			own := gathered[starts[group]:starts[group+1]]
			slices.Sort(own)
			see(group, own)
		}
	}
	addNumbers(g, name, results, func(group int) bool { return has[group] })
	return nil
}

// choose adds the least, greatest, first or last value.
func (g *groups) choose(v verb, at int, name string) (err error) {
	var ranks []uint64
	if v == verbMin || v == verbMax {
		if ranks, _, err = column.Ranks(g.record, at); err != nil {
			return err
		}
	}
	var flip uint64
	if v == verbMax {
		flip = math.MaxUint64
	}
	best := slices.Repeat([]int32{column.None}, len(g.first))
	lowest := make([]uint64, len(g.first))
	last := v == verbLast
	for row, group := range g.present(at) {
		var rank uint64
		if ranks != nil {
			rank = ranks[row] ^ flip
		}
		if group != column.None && (rank < lowest[group] || best[group] == column.None || last) {
			best[group] = int32(row)
			lowest[group] = rank
		}
	}
	return g.rows(at, name, slide(g.frames, best, func(a, b int32) int32 {
		if a == column.None || b != column.None && (last || ranks != nil && ranks[b]^flip < ranks[a]^flip) {
			return b
		}
		return a
	}))
}

func (g *groups) collect(at int, name string) error {
	rows, starts := gather(g.present(at), len(g.first))
	if g.hasCompanion(at) {
		get := column.Exact(g.record, at)
		lists := column.Values(func(group int) any {
			return value.MapList(rows[starts[group]:starts[group+1]], func(row int32) any { return get(int(row)) })
		}, len(g.first))
		chunk := column.NewChunk([]string{name}, [][]any{lists}, len(lists))
		unified := column.Tally(chunk.Censuses).Unify([]string{name}, true)
		g.fields = append(g.fields, unified.Schema.Fields()...)
		g.arrays = append(g.arrays, unified.Convert(chunk.Record).Columns()...)
		g.warnings = slices.Concat(g.warnings, unified.Warnings)
		return nil
	}
	items, err := column.Take(g.record.Column(at), column.Picks(rows))
	if err != nil {
		return err
	}
	field := arrow.Field{Name: name, Type: column.ListOf(g.arrow.Field(at)), Nullable: true}
	offsets := column.Buffers(nil, arrow.GetBytes(starts))
	lists := array.NewListData(array.NewData(field.Type, len(g.first), offsets, []arrow.ArrayData{items.Data()}, 0, 0))
	g.fields = append(g.fields, field)
	g.arrays = append(g.arrays, lists)
	return nil
}
