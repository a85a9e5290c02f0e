package packstream_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func reader(digits string) *packstream.Reader {
	return new(packstream.NewReader(Must(hex.DecodeString(strings.ReplaceAll(digits, " ", "")))))
}

func TestEveryWidthIsRead(t *testing.T) {
	for digits, want := range map[string]any{
		"c0": nil, "c2": false, "c3": true, "7f": 127, "f0": -16, "c8 ef": -17, "c9 8000": -32768,
		"ca 00008000": 32768, "cb 8000000000000000": -1 << 63, "c1 3ff8000000000000": 1.5,
		"81 61": "a", "d0 01 61": "a", "d1 0001 61": "a", "d2 00000001 61": "a",
		"cc 01 61": []byte("a"), "cd 0001 61": []byte("a"), "ce 00000001 61": []byte("a"),
		"91 01": []int{1}, "d4 01 01": []int{1}, "d5 0001 01": []int{1}, "d6 00000001 01": []int{1},
		"a1 8161 01": map[string]int{"a": 1}, "d9 0001 8161 01": map[string]int{"a": 1},
		"b1 44 ff": schema.Date(-1), "b2 64 01 02": schema.LocalDateTime{Seconds: 1, Nanos: 2},
	} {
		r := reader(digits)
		Equal(t, len(new(*r).Skip()), len(r.Rest()))
		Same(t, r.Value(), want)
		OK(t, r.Err())
		Equal(t, len(r.Rest()), 0)
	}
	Same(t, value.Listed(reader("b2 56 cc01c9 cc04 fffe 0102").Value()), []int{-2, 258})
	Same(t, value.Listed(reader("b2 56 cc01c6 cc04 3fc00000").Value()), []float64{1.5})
}

func TestAnyValueComesBackAndNoPartOfItDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := map[string]any{"cells": Column(t, 4), "long": strings.Repeat("x", rapid.IntRange(0, 300).Draw(t, "n"))}
		packed := packstream.Append(nil, v)
		r := packstream.NewReader(packed)
		Same(t, r.Value(), v)
		OK(t, r.Err())

		part := packed[:rapid.IntRange(0, len(packed)-1).Draw(t, "part")]
		skipped, read := packstream.NewReader(part), packstream.NewReader(part)
		skipped.Skip()
		read.Value()
		Equal(t, errors.Is(skipped.Err(), packstream.ErrShort) && errors.Is(read.Err(), packstream.ErrShort), true)
	})
}

func TestAClaimedSizeTakesNoMemory(t *testing.T) {
	// Each of these lists claims nearly all the bytes that are left.
	nested := strings.Repeat("d6 00010000", 900) + strings.Repeat("c4", 1<<16)
	for _, digits := range []string{"d2 ffffffff 61", "ce 7fffffff", "d6 ffffffff 01", "da ffffffff", nested} {
		r := reader(digits)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r.Value()
		runtime.ReadMemStats(&after)
		Fails(t, r.Err(), "the server's message")
		Equal(t, after.TotalAlloc-before.TotalAlloc < 8<<20, true)
	}
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	for digits, why := range map[string]string{
		"c4":                              "marker 0xc4",
		"b1 5a 01":                        "tag 'Z'",
		"b2 44 01 01":                     "2 fields",
		"b1 44 8161":                      "in the place of an integer",
		"b2 56 cc01c6 cc03 000000":        "unknown type or size",
		"b3 69 00 00 8161":                `unknown time zone "a"`,
		"b4 3f 84 55554944 06 01 a0":      "the type UUID",
		strings.Repeat("91", 2000) + "01": "nested more than 1000 deep",
		"b2 64 00 ca3b9aca00":             "1000000000 nanoseconds",
		"a1 01 01":                        "in the place of a string",
	} {
		r := reader(digits)
		r.Value()
		Fails(t, r.Err(), why)
	}
}

func TestAVectorKeepsItsTypeInEveryForm(t *testing.T) {
	for itemType, items := range map[string][]any{
		"int8": {int64(-128), int64(127)}, "int16": {int64(-300)}, "int32": {int64(1 << 30)},
		"int64": {int64(-1 << 63)}, "float32": {0.5, float64(float32(0.1))}, "float64": {0.1},
	} {
		v, fits := value.VectorOf(itemType, items)
		Equal(t, fits, true)
		Same(t, v.Items(), items)
		packed := packstream.Append(nil, v)
		Equal(t, new(packstream.NewReader(packed)).Value(), any(v))
		Equal(t, Must(value.ParseTagged(value.Tagged(v))), any(v))
		Equal(t, new(value.Reader(value.Append(nil, v))).Next(), any(v))
		Equal(t, bytes.Equal(value.Append(nil, v), value.Append(nil, items)), false)
	}
	for itemType, item := range map[string]any{"int8": int64(128), "float32": 0.1, "int64": 1.0, "text": "a"} {
		_, fits := value.VectorOf(itemType, []any{item})
		Equal(t, fits, false)
	}
}
