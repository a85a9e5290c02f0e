package column

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/google/uuid"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Getter gives the value in a row. Strings and bytes share the array's memory.
type Getter func(row int) any

// Get reads an array as the values that schema.ColumnOf promises for its field.
func Get(field arrow.Field, a arrow.Array) Getter {
	c, err := schema.ColumnOf(field)
	if err != nil {
		return func(row int) any { return value.Invalid{Text: a.ValueStr(row), Reason: err.Error()} }
	}
	get := getPresent(field, c.Type, a)
	if a.NullN() == 0 {
		return get
	}
	return func(row int) any {
		if a.IsNull(row) {
			return nil
		}
		return get(row)
	}
}

// GetAt is Get for a column of a record.
func GetAt(record arrow.Record, at int) Getter {
	return Get(record.Schema().Field(at), record.Column(at))
}

// Getters is Get for each column of a record.
func Getters(record arrow.Record) []Getter {
	getters := make([]Getter, record.NumCols())
	for i := range getters {
		getters[i] = GetAt(record, i)
	}
	return getters
}

// Exact reads a column of a record, restoring the values in its companion, if
// it has one. A cell that no longer matches its companion was edited, and wins.
func Exact(record arrow.Record, at int) Getter {
	field := record.Schema().Field(at)
	get := GetAt(record, at)
	found := record.Schema().FieldIndices(Companion(field.Name))
	c, err := schema.ColumnOf(field)
	if len(found) == 0 || err != nil {
		return get
	}
	getTagged := GetAt(record, found[0])
	return func(row int) any {
		cell := get(row)
		tagged, _ := getTagged(row).(string)
		if tagged == "" || cell == nil {
			return cell
		}
		original, err := value.ParseTagged(tagged)
		if err != nil {
			return value.Invalid{
				Text: value.Text(cell), Reason: fmt.Sprintf("the cell in %q is %v", Companion(field.Name), err),
			}
		}
		if value.Same(asStored(original, c.Type), cell) {
			return original
		}
		return cell
	}
}

// Stored is Exact, but gives each list that stands for a vector as a value.Vector.
func Stored(record arrow.Record, at int) Getter {
	get := Exact(record, at)
	c, _ := schema.ColumnOf(record.Schema().Field(at))
	if !hasVectors(c.Type) {
		return get
	}
	return func(row int) any { return withVectors(get(row), c.Type) }
}

func withVectors(v any, t schema.Type) any {
	switch v := v.(type) {
	case []any:
		if t.Vector == "" {
			break
		}
		if vector, ok := value.VectorOf(t.Vector, v); ok {
			return vector
		}
	case map[string]any:
		for _, field := range t.Fields {
			if item := v[field.Name]; item != nil {
				v[field.Name] = withVectors(item, field.Type)
			}
		}
	}
	return v
}

func hasVectors(t schema.Type) bool {
	return t.Vector != "" || slices.ContainsFunc(t.Fields, func(c schema.Column) bool { return hasVectors(c.Type) })
}

// HasVectors tells whether Stored may give a vector, or a map with one.
func HasVectors(field arrow.Field) bool {
	c, _ := schema.ColumnOf(field)
	return hasVectors(c.Type) || field.Metadata.FindKey(VectorsKey) >= 0
}

// Zoned is Get, but gives each datetime in its own zone, which only a companion may know.
func Zoned(record arrow.Record, at int) Getter {
	if c, _ := schema.ColumnOf(record.Schema().Field(at)); itemKind(c.Type) == schema.KindDateTime {
		return Exact(record, at)
	}
	return GetAt(record, at)
}

// StorageType gives the type behind an extension, and any other type as it is.
func StorageType(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return StorageType(extension.StorageType())
	}
	return t
}

// HidesNulls tells whether a type may have null cells that its bitmap does not show.
func HidesNulls(t arrow.DataType) bool {
	id := StorageType(t).ID()
	return id == arrow.NULL || id == arrow.DICTIONARY
}

// IsNull tells the null cells of any array.
func IsNull(a arrow.Array) func(row int) bool {
	switch a := a.(type) {
	case *array.Null:
		return func(int) bool { return true }
	case array.ExtensionArray:
		return IsNull(a.Storage())
	case *array.Dictionary:
		null := IsNull(a.Dictionary())
		return func(row int) bool { return a.IsNull(row) || null(a.GetValueIndex(row)) }
	}
	if a.NullN() == 0 {
		return func(int) bool { return false }
	}
	return a.IsNull
}

// Values gives all that a getter holds.
func Values(get Getter, rows int) []any {
	values := make([]any, rows)
	for row := range values {
		values[row] = get(row)
	}
	return values
}

func integers[N arrow.IntType | arrow.UintType](a arrow.Array) Getter {
	values := arrow.GetValues[N](a.Data(), 1)
	return func(row int) any { return int64(values[row]) }
}

func getPresent(field arrow.Field, t schema.Type, a arrow.Array) Getter {
	switch a := a.(type) {
	case *array.Null:
		return func(int) any { return nil }
	case array.ExtensionArray:
		field.Type = a.Storage().DataType()
		return getPresent(field, t, a.Storage())
	case *array.Dictionary:
		field.Type = a.Dictionary().DataType()
		get := Get(field, a.Dictionary())
		return func(row int) any { return get(a.GetValueIndex(row)) }
	case *array.Boolean:
		return func(row int) any { return a.Value(row) }
	case *array.Int8:
		return integers[int8](a)
	case *array.Int16:
		return integers[int16](a)
	case *array.Int32:
		return integers[int32](a)
	case *array.Int64:
		return integers[int64](a)
	case *array.Uint8:
		return integers[uint8](a)
	case *array.Uint16:
		return integers[uint16](a)
	case *array.Uint32:
		return integers[uint32](a)
	case *array.Uint64:
		return func(row int) any { return unsigned(a.Value(row)) }
	case *array.Float16:
		return func(row int) any { return float16(a.Value(row).Uint16()) }
	case *array.Float32:
		return func(row int) any { return float64(a.Value(row)) }
	case *array.Float64:
		return func(row int) any { return a.Value(row) }
	case *array.Decimal128:
		return func(row int) any { return decimal(a.Value(row).BigInt(), a.DataType()) }
	case *array.Decimal256:
		return func(row int) any { return decimal(a.Value(row).BigInt(), a.DataType()) }
	case interface{ Value(int) string }:
		return func(row int) any { return a.Value(row) }
	case interface{ Value(int) []byte }:
		if t.Kind == schema.KindString {
			return func(row int) any { return uuid.UUID(a.Value(row)).String() }
		}
		return func(row int) any { return a.Value(row) }
	case *array.Map:
		return getMap(a)
	case array.ListLike:
		get := Get(a.DataType().(arrow.ListLikeType).ElemField(), a.ListValues())
		return func(row int) any {
			start, end := a.ValueOffsets(row)
			return Values(func(i int) any { return get(int(start) + i) }, int(end-start))
		}
	case *array.Struct:
		return getStruct(a, t.Kind, field.Metadata.Len() > 0)
	}
	return getTemporal(a, t)
}

func unsigned(n uint64) any {
	if n <= math.MaxInt64 {
		return int64(n)
	}
	text := strconv.FormatUint(n, 10)
	return value.Invalid{Text: text, Reason: text + " is too large for a Neo4j integer: cast the column to string"}
}

// float16 decodes a 16-bit float. Arrow's own conversion is wrong for subnormal numbers.
func float16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		return math.NaN()
	}
	return math.Copysign(f, float64(int16(bits)))
}

func decimal(unscaled *big.Int, t arrow.DataType) string {
	scale := int(t.(arrow.DecimalType).GetScale())
	if scale <= 0 {
		return new(big.Int).Mul(unscaled, powerOfTen(-scale)).String()
	}
	return new(big.Rat).SetFrac(unscaled, powerOfTen(scale)).FloatString(scale)
}

// split turns a count of units into seconds and nanoseconds, without passing through a number that could overflow.
func split(n int64, unit arrow.TimeUnit) (seconds int64, nanos int) {
	size := int64(unit.Multiplier())
	d := value.Duration(0, 0, n/(1e9/size), n%(1e9/size)*size)
	return d.Seconds, d.Nanos
}

func getTemporal(a arrow.Array, t schema.Type) Getter {
	unit := UnitOf(a.DataType())
	switch a := a.(type) {
	case *array.Date32:
		return func(row int) any { return schema.Date(a.Value(row)) }
	case *array.Date64:
		return func(row int) any { return schema.DateOf(time.UnixMilli(int64(a.Value(row))).UTC()) }
	case *array.Time32:
		return func(row int) any { return schema.LocalTime(time.Duration(a.Value(row)) * unit.Multiplier()) }
	case *array.Time64:
		return func(row int) any { return schema.LocalTime(time.Duration(a.Value(row)) * unit.Multiplier()) }
	case *array.Timestamp:
		location, err := value.Location(t.Zone)
		return func(row int) any {
			seconds, nanos := split(int64(a.Value(row)), unit)
			local := schema.LocalDateTime{Seconds: seconds, Nanos: nanos}
			switch {
			case t.Kind == schema.KindLocalDateTime:
				return local
			case err != nil:
				return value.Invalid{Text: local.String() + "Z", Reason: err.Error()}
			}
			return local.Time().In(location)
		}
	case *array.Duration:
		return func(row int) any {
			seconds, nanos := split(int64(a.Value(row)), unit)
			return schema.Duration{Seconds: seconds, Nanos: nanos}
		}
	case *array.MonthInterval:
		return func(row int) any { return schema.Duration{Months: int64(a.Value(row))} }
	case *array.DayTimeInterval:
		return func(row int) any {
			return value.Duration(0, int64(a.Value(row).Days), 0, int64(a.Value(row).Milliseconds)*1e6)
		}
	case *array.MonthDayNanoInterval:
		return func(row int) any {
			v := a.Value(row)
			return value.Duration(int64(v.Months), int64(v.Days), 0, v.Nanoseconds)
		}
	}
	return func(row int) any {
		return value.Invalid{
			Text: a.ValueStr(row), Reason: fmt.Sprintf("the Arrow type %s has no counterpart in Neo4j", a.DataType()),
		}
	}
}
