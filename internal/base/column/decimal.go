package column

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// The most digits that Arrow's two widths of decimals hold.
const (
	narrowDigits = 38
	MostDigits   = 76
)

// Digits counts those of a decimal before its point, and after it.
type Digits struct{ Whole, Places int }

// DigitsOfType gives the room in a type.
func DigitsOfType(t arrow.DecimalType) Digits {
	return Digits{max(int(t.GetPrecision()-t.GetScale()), 0), max(int(t.GetScale()), 0)}
}

// DigitsOf tells whether a text is a number such as -12.50, and what room it needs.
func DigitsOf(text string) (_ Digits, ok bool) {
	whole, places, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	ok = len(whole)+len(places) > 0 && strings.Trim(whole, "0123456789")+strings.Trim(places, "0123456789") == ""
	return Digits{len(strings.TrimLeft(whole, "0")), len(places)}, ok
}

// With gives the room for the numbers of both.
func (d Digits) With(other Digits) Digits {
	return Digits{max(d.Whole, other.Whole), max(d.Places, other.Places)}
}

// Type gives the narrowest type with that room, or else the widest that there is.
func (d Digits) Type() arrow.DecimalType {
	precision := int32(min(max(d.Whole+d.Places, 1), MostDigits))
	scale := int32(min(d.Places, MostDigits))
	if precision <= narrowDigits {
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}
	}
	return &arrow.Decimal256Type{Precision: precision, Scale: scale}
}

// DecimalType gives nil for any type but a decimal, or a dictionary of those.
func DecimalType(t arrow.DataType) arrow.DecimalType {
	if coded, ok := t.(*arrow.DictionaryType); ok {
		t = coded.ValueType
	}
	decimal, _ := t.(arrow.DecimalType)
	return decimal
}

// SumType is that of a sum of decimals: it has their scale, and all the digits that their width allows.
func SumType(t arrow.DecimalType) arrow.DecimalType {
	if t.ID() == arrow.DECIMAL128 {
		return &arrow.Decimal128Type{Precision: narrowDigits, Scale: t.GetScale()}
	}
	return &arrow.Decimal256Type{Precision: MostDigits, Scale: t.GetScale()}
}

// BuildDecimals makes an array of texts and nulls. It never rounds, as Arrow's own parser does.
func BuildDecimals(t arrow.DecimalType, texts []any) (arrow.Array, error) {
	room := DigitsOfType(t)
	b := array.NewBuilder(Memory, t)
	for _, v := range texts {
		if v == nil {
			b.AppendNull()
			continue
		}
		text := value.Text(v)
		need, ok := DigitsOf(text)
		digits := strings.Replace(text, ".", "", 1) + strings.Repeat("0", max(room.Places-need.Places, 0))
		unscaled, _ := new(big.Int).SetString(digits, 10)
		if ok && t.GetScale() < 0 { // the last zeros are not stored
			_, rest := unscaled.QuoRem(unscaled, powerOfTen(-int(t.GetScale())), new(big.Int))
			ok = rest.Sign() == 0
		}
		if !ok || room.With(need) != room {
			return nil, fmt.Errorf("%s does not fit a decimal of %d digits with %d places: cast the column to float",
				value.Brief(v), t.GetPrecision(), t.GetScale())
		}
		switch b := b.(type) {
		case *array.Decimal128Builder:
			b.Append(decimal128.FromBigInt(unscaled))
		case *array.Decimal256Builder:
			b.Append(decimal256.FromBigInt(unscaled))
		}
	}
	return b.NewArray(), nil
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
