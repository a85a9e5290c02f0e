package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Aggregate makes one value of several rows: those of a group, a partition or a window. All but CountRows pass
// over nulls. Its column is named as in "sum_price", unless As gives another name.
//
// Those that take numbers also take decimals, and booleans as 0 and 1.
type Aggregate struct {
	verb    verb
	columns []string
	name    string

	fraction float64 // of Quantile
	offset   int     // of Shift
	// sliding is set if it is over the last rows, of which there are at most span.
	sliding bool
	span    int

	// statesOf is set if its column holds unfinished results, to the column that they come from.
	statesOf *arrow.Field
	// explain takes the place of the usual start of an error.
	explain func(error) error
}

// verb starts the name of an aggregate's column.
type verb string

const (
	verbCount         verb = "count"
	verbCountDistinct verb = "count_distinct"
	verbSum           verb = "sum"
	verbMean          verb = "mean"
	verbMin           verb = "min"
	verbMax           verb = "max"
	verbFirst         verb = "first"
	verbLast          verb = "last"
	verbMedian        verb = "median"
	verbQuantile      verb = "quantile"
	verbStd           verb = "std"
	verbVariance      verb = "variance"
	verbCorr          verb = "corr"
	verbCollect       verb = "collect"
	verbRowNumber     verb = "row_number"
	verbRank          verb = "rank"
	verbDenseRank     verb = "dense_rank"
	verbShift         verb = "shift"
)

func (v verb) of(columns ...string) Aggregate { return Aggregate{verb: v, columns: columns} }

// CountRows counts the rows, in a column named "count".
func CountRows() Aggregate { return verbCount.of() }

// Count counts the cells that are not null.
func Count(column string) Aggregate { return verbCount.of(column) }

// CountDistinct counts the different values.
func CountDistinct(column string) Aggregate { return verbCountDistinct.of(column) }

// Sum adds numbers, and decimals exactly. It is null for a group without any, and an error where an integer
// would overflow.
func Sum(column string) Aggregate { return verbSum.of(column) }

// Mean gives the average of numbers, as a float.
func Mean(column string) Aggregate { return verbMean.of(column) }

// Min gives the value that Sort puts first.
func Min(column string) Aggregate { return verbMin.of(column) }

// Max gives the value that Sort puts last.
func Max(column string) Aggregate { return verbMax.of(column) }

// First gives the first value that is not null.
func First(column string) Aggregate { return verbFirst.of(column) }

// Last gives the last value that is not null.
func Last(column string) Aggregate { return verbLast.of(column) }

// Median is the Quantile at 0.5.
func Median(column string) Aggregate { return verbMedian.of(column) }

// Quantile gives the number at a fraction, from 0 to 1, of the way through the sorted numbers. It interpolates
// between the two nearest.
func Quantile(column string, fraction float64) Aggregate {
	a := verbQuantile.of(column)
	a.fraction = fraction
	return a
}

// Std gives the standard deviation of a sample. It is null for fewer than two numbers.
func Std(column string) Aggregate { return verbStd.of(column) }

// Variance gives the square of Std.
func Variance(column string) Aggregate { return verbVariance.of(column) }

// Corr gives Pearson's correlation over the rows that have both numbers. It is null for fewer than two such
// rows, and NaN if a column does not vary.
func Corr(x, y string) Aggregate { return verbCorr.of(x, y) }

// Collect gives the values as a list, in the order of their rows.
func Collect(column string) Aggregate { return verbCollect.of(column) }

// RowNumber numbers the rows of each partition from 1. Like Rank, DenseRank and Shift, it is only for Window.
func RowNumber() Aggregate { return verbRowNumber.of() }

// Rank is RowNumber, but rows that tie in the order share the lowest of their numbers: 1, 1, 3.
func Rank() Aggregate { return verbRank.of() }

// DenseRank is Rank without gaps: 1, 1, 2.
func DenseRank() Aggregate { return verbDenseRank.of() }

// Shift gives the cell so many rows earlier in the partition, or later for a negative number, or else null.
func Shift(column string, rows int) Aggregate {
	a := verbShift.of(column)
	a.offset = rows
	return a
}

// Cumulative makes an aggregate for Window that is over a row and all before it in its partition.
func (a Aggregate) Cumulative() Aggregate { return a.Rolling(math.MaxInt) }

// Rolling makes an aggregate for Window that is over so many rows: a row and those just before it in its
// partition. The first rows of a partition have fewer.
func (a Aggregate) Rolling(rows int) Aggregate {
	a.sliding = true
	a.span = rows
	return a
}

// As names the aggregate's column.
func (a Aggregate) As(name string) Aggregate {
	a.name = name
	return a
}

func (a Aggregate) title() string {
	name := strings.Join(append([]string{string(a.verb)}, a.columns...), "_")
	switch {
	case a.span == math.MaxInt:
		name = "cumulative_" + name
	case a.sliding:
		name = "rolling_" + name
	}
	return cmp.Or(a.name, name)
}

func (a Aggregate) share() float64 {
	if a.verb == verbMedian {
		return 0.5
	}
	return a.fraction
}

// needsValues tells whether no small state can stand for some of the rows.
func (a Aggregate) needsValues() bool {
	return a.verb == verbMedian || a.verb == verbQuantile || a.verb == verbCountDistinct || a.verb == verbCollect
}

// positional tells whether the result follows from the places of the rows.
func (a Aggregate) positional() bool {
	return a.verb == verbRowNumber || a.verb == verbRank || a.verb == verbDenseRank || a.verb == verbShift
}

func (a Aggregate) ofWindows() bool { return a.sliding || a.positional() }

// mostSorted bounds the rows of a rolling quantile, which keeps them in order as they come and go.
const mostSorted = 100_000

func (a Aggregate) check() error {
	switch {
	case a.verb == "":
		return errors.New("an aggregate is empty: make it with Count, Sum or the like")
	case !(a.fraction >= 0 && a.fraction <= 1):
		return a.failure(fmt.Errorf("the fraction is %v, and must be from 0 to 1", a.fraction))
	case !a.sliding:
	case a.span < 1:
		return a.failure(fmt.Errorf("it rolls over %d rows, and needs at least one", a.span))
	case a.positional() || a.verb == verbCountDistinct || a.verb == verbCollect:
		return a.failure(errors.New("it cannot be cumulative or rolling"))
	case a.needsValues() && a.span > mostSorted:
		return a.failure(fmt.Errorf("it cannot be cumulative, or roll over more than %s",
			value.Count(mostSorted, "row")))
	}
	return nil
}

// failure says which aggregate an error is of.
func (a Aggregate) failure(err error) error {
	switch {
	case err == nil:
		return nil
	case a.explain != nil:
		return a.explain(err)
	case len(a.columns) == 0:
		return fmt.Errorf("%s: %w", a.verb, err)
	}
	return fmt.Errorf("%s of %s: %w", a.verb, value.List(a.columns), err)
}

// finishing gives the aggregate that makes the result of a column of unfinished ones. The header is that of the rows.
func (a Aggregate) finishing(h header, column string) Aggregate {
	next := Aggregate{verb: a.verb, columns: []string{column}, name: a.title(), explain: a.failure}
	switch a.verb {
	case verbCount:
		next.verb = verbSum
	case verbSum, verbMean, verbStd, verbVariance, verbCorr:
		fields, _ := h.arrow.FieldsByName(a.columns[0])
		next.statesOf = &fields[0]
	}
	return next
}
