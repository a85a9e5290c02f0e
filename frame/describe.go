package frame

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Describe gives a row for each column: its name and type; how many cells have a value, are null, and
// differ; the least and greatest, as text; and for numbers the quartiles, the mean and the sample's
// standard deviation.
func (f *Frame) Describe() (*Frame, error) {
	record, err := f.singleRecord()
	if err != nil {
		return nil, err
	}
	names := []string{
		"column", "type", "values", "nulls", "distinct", "min", "max", "q1", "median", "q3", "mean", "std",
	}
	columns := make([][]any, len(names))
	mainColumns := f.mainColumns()
	for _, at := range mainColumns {
		facts := describe(record, at, f.columns[at])
		for i, name := range names {
			columns[i] = append(columns[i], facts[name])
		}
	}
	text := column.TextType
	float := schema.Type{Kind: schema.KindFloat}
	return fromValues(names, columns, len(mainColumns), map[string]schema.Type{
		"min": text, "max": text, "q1": float, "median": float, "q3": float, "mean": float, "std": float,
	})
}

// Describe is as in Frame. It reads the whole stream into memory.
func (s *Stream) Describe() (*Stream, error) {
	f, err := s.Collect()
	if err != nil {
		return nil, err
	}
	return s.streamOf(f.Describe())
}

func describe(record arrow.Record, at int, c schema.Column) map[string]any {
	rows := int(record.NumRows())
	nulls := 0
	null := column.IsNull(record.Column(at))
	for row := range rows {
		if null(row) {
			nulls++
		}
	}
	different := len(groupsOf(record, []int{at}).first) - min(nulls, 1)
	facts := map[string]any{
		"column":   c.Name,
		"type":     c.Type.String(),
		"values":   int64(rows - nulls),
		"nulls":    int64(nulls),
		"distinct": int64(different),
	}
	sorted := column.Sequence[int32](rows)
	get := column.Zoned(record, at)
	ranks, _, err := column.Ranks(record, at)
	if err != nil || nulls == rows { // such as points, which have no order
		return facts
	}
	n := sortKey{ranks: ranks, null: null}.order(sorted)
	facts["min"], facts["max"] = value.Text(get(int(sorted[0]))), value.Text(get(int(sorted[n-1])))
	numbers, err := floats(record, at)
	if err != nil || c.Type.Kind == schema.KindBoolean {
		return facts
	}
	number := func(i int) float64 { return numbers[sorted[i]] }
	var sum value.Total
	var spread moments
	for i := range n {
		sum.AddFloat(number(i))
		spread = spread.plus(moments{n: 1, x: number(i), xx: 0 * number(i)})
	}
	facts["q1"] = quantile(0.25, n, number)
	facts["median"] = quantile(0.5, n, number)
	facts["q3"] = quantile(0.75, n, number)
	facts["mean"] = sum.Float() / float64(n)
	if n > 1 {
		facts["std"] = math.Sqrt(spread.xx / float64(n-1))
	}
	return facts
}

// asFloat gives the nearest float to a cell of a numeric column.
func asFloat(v any) float64 {
	switch v := v.(type) {
	case int64:
		return float64(v)
	case float64:
		return v
	}
	parsed, _ := value.Parse(value.Text(v)+".0", schema.KindFloat) // an unsigned integer past the signed ones
	f, _ := parsed.(float64)
	return f
}
