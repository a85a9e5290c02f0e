package arrow18_test

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow17 "github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/arrow18"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

var (
	marks   = arrow.NewMetadata([]string{"z", "a"}, []string{"1", "2"})
	item    = arrow.Field{Name: "item", Type: &arrow.Int32Type{}, Nullable: true, Metadata: marks}
	word    = arrow.Field{Name: "word", Type: &arrow.StringType{}, Nullable: true}
	numbers = `[1, 2, null, 3]`
	texts   = `["a", "a text that is longer than a view", null, ""]`
	blobs   = `["YWI=", "Y2Q=", null, "/wA="]`
	lists   = `[[1, 2], [3, null], null, [5, 6]]`
	cents   = `["1.25", "-7.01", null, "9.99"]`
	choices = `[[3, 1], [7, "a"], [3, null], [7, "b"]]`
)

type idType struct{ arrow.ExtensionBase }

type idArray struct{ array.ExtensionArrayBase }

func (*idType) ArrayType() reflect.Type { return reflect.TypeFor[idArray]() }
func (*idType) ExtensionName() string   { return "test.uuid" }
func (*idType) Serialize() string       { return "v4" }

func (t *idType) ExtensionEquals(other arrow.ExtensionType) bool {
	return other.ExtensionName() == t.ExtensionName()
}

func (*idType) Deserialize(storage arrow.DataType, _ string) (arrow.ExtensionType, error) {
	return &idType{arrow.ExtensionBase{Storage: storage}}, nil
}

var id = &idType{arrow.ExtensionBase{Storage: &arrow.FixedSizeBinaryType{ByteWidth: 16}}}

var samples = map[arrow.DataType]string{
	arrow.Null: `[null, null, null, null]`, &arrow.BooleanType{}: `[true, false, null, true]`,
	&arrow.Int8Type{}: numbers, &arrow.Int16Type{}: numbers, &arrow.Int32Type{}: numbers, &arrow.Int64Type{}: numbers,
	&arrow.Uint8Type{}: numbers, &arrow.Uint16Type{}: numbers, &arrow.Uint32Type{}: numbers,
	&arrow.Uint64Type{}: numbers, &arrow.Float16Type{}: numbers, &arrow.Float32Type{}: numbers,
	&arrow.Float64Type{}: numbers, &arrow.Date32Type{}: numbers, &arrow.Date64Type{}: `[0, 86400000, null, 0]`,
	&arrow.StringType{}: texts, &arrow.LargeStringType{}: texts, &arrow.StringViewType{}: texts,
	&arrow.BinaryType{}: blobs, &arrow.LargeBinaryType{}: blobs, &arrow.BinaryViewType{}: blobs,
	&arrow.FixedSizeBinaryType{ByteWidth: 2}: blobs,

	&arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}: numbers,

	&arrow.Time32Type{Unit: arrow.Millisecond}: numbers, &arrow.Time64Type{Unit: arrow.Nanosecond}: numbers,
	&arrow.DurationType{Unit: arrow.Microsecond}: numbers,

	&arrow.MonthIntervalType{}:        `[{"months": 1}, {"months": 2}, null, {"months": 3}]`,
	&arrow.DayTimeIntervalType{}:      `[null, {"days": 1, "milliseconds": 2}, null, {"days": 3, "milliseconds": 4}]`,
	&arrow.MonthDayNanoIntervalType{}: `[null, {"months": 1, "days": 2, "nanoseconds": 3}, null, null]`,

	&arrow.Decimal32Type{Precision: 5, Scale: 2}: cents, &arrow.Decimal64Type{Precision: 12, Scale: 2}: cents,
	&arrow.Decimal128Type{Precision: 30, Scale: 2}: cents, &arrow.Decimal256Type{Precision: 50, Scale: 2}: cents,

	arrow.ListOfField(item): lists, arrow.LargeListOfField(item): lists, arrow.FixedSizeListOfField(2, item): lists,
	arrow.ListViewOfField(item): lists, arrow.LargeListViewOfField(item): lists,

	arrow.StructOf(item, word): `[{"item": 1}, {"item": 2, "word": "b"}, null, {"word": "c"}]`,

	arrow.MapOfWithMetadata(word.Type, marks, item.Type, marks): `[[], [{"key": "a", "value": 1}], null, []]`,

	&arrow.DictionaryType{IndexType: &arrow.Uint8Type{}, ValueType: word.Type, Ordered: true}: texts,

	arrow.SparseUnionOf([]arrow.Field{item, word}, []int8{3, 7}): choices,
	arrow.DenseUnionOf([]arrow.Field{item, word}, []int8{3, 7}):  choices,
	arrow.RunEndEncodedOf(item.Type, word.Type):                  `["a", "a", null, "b"]`,

	id: `[null, "b5YZ/4uG0BG0LQDAT8lk/w==", null, null]`,
}

func recordOf(t *testing.T, mem memory.Allocator, kind arrow.DataType, cells string) arrow.RecordBatch {
	a, _, err := array.FromJSON(mem, kind, strings.NewReader(cells))
	OK(t, err)
	defer a.Release()
	columns := arrow.NewSchema([]arrow.Field{{Name: "c", Type: kind, Nullable: true, Metadata: marks}}, &marks)
	return array.NewRecordBatch(columns, []arrow.Array{a}, int64(a.Len()))
}

// addresses gives where the buffers start, at any depth.
func addresses(data arrow.ArrayData) (all []string) {
	for _, buffer := range data.Buffers() {
		if buffer != nil && buffer.Len() > 0 {
			all = append(all, fmt.Sprintf("%p", buffer.Bytes()))
		}
	}
	for _, child := range data.Children() {
		all = append(all, addresses(child)...)
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		all = append(all, addresses(data.Dictionary())...)
	}
	return all
}

func TestEveryTypeCrossesBothWaysInTheSameBuffers(t *testing.T) {
	OK(t, arrow.RegisterExtensionType(id))
	defer func() { OK(t, arrow.UnregisterExtensionType(id.ExtensionName())) }()
	covered := map[arrow.Type]bool{}
	for kind, cells := range samples {
		covered[kind.ID()] = true
		t.Run(kind.ID().String(), func(t *testing.T) {
			sliced := recordOf(t, memory.NewGoAllocator(), kind, cells).NewSlice(1, 4)
			old := Must(arrow18.FromRecord(sliced))
			Equal(t, old.Schema().Metadata().Keys(), marks.Keys())
			back := Must(arrow18.Record(old))
			Equal(t, string(Must(back.MarshalJSON())), string(Must(sliced.MarshalJSON())))
			if kind.ID() == arrow.DECIMAL32 || kind.ID() == arrow.DECIMAL64 {
				Equal(t, old.Column(0).ValueStr(0), "-7.01")
				return
			}
			if kind.ID() != arrow.EXTENSION {
				// The versions spell structs and timestamps differently.
				alike := strings.NewReplacer(" nullable", "", "T", " ").Replace
				Equal(t, alike(old.Column(0).DataType().String()), alike(kind.String()))
				Equal(t, alike(fmt.Sprint(old.Column(0).GetOneForMarshal(2))),
					alike(fmt.Sprint(sliced.Column(0).GetOneForMarshal(2))))
			}
			Equal(t, back.Schema().String(), sliced.Schema().String())
			Equal(t, arrow.TypeEqual(back.Column(0).DataType(), kind, arrow.CheckMetadata()), true)
			Equal(t, addresses(back.Column(0).Data()), addresses(sliced.Column(0).Data()))
		})
	}
	// A type that a later version adds has a name, and no sample.
	for kind := arrow.NULL; !strings.HasPrefix(kind.String(), "Type("); kind++ {
		Equal(t, fmt.Sprint(kind, covered[kind]), fmt.Sprint(kind, true))
	}
}

// wiping spoils what it gets back, as C's allocator may.
type wiping struct{ *memory.CheckedAllocator }

func (w wiping) Free(b []byte) {
	clear(b)
	w.CheckedAllocator.Free(b)
}

func TestAFrameOutlivesMemoryThatIsGivenBack(t *testing.T) {
	mem := wiping{memory.NewCheckedAllocator(memory.NewGoAllocator())}
	record := recordOf(t, mem, id, samples[id])
	reader := Must(array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record, record}))
	record.Release()
	rows := Must(arrow18.FromReader(reader))
	reader.Release()
	f := Must(rows.Collect())
	mem.AssertSize(t, 0)
	Equal(t, f.Len(), 8)
	Same(t, f.Row(5).Value("c"), "6f9619ff-8b86-d011-b42d-00c04fc964ff")
}

func TestFramesKeepTheirTypesAndCompanions(t *testing.T) {
	f := Must(frame.FromRows([]string{"mixed", "took", "at", "nested"}, [][]any{
		{1, schema.Duration{Months: 1}, schema.Point{SRID: schema.WGS84, X: 1}, map[string]any{"a": []any{1.5}}},
		{"a", nil, nil, nil},
	}))
	for _, f := range []*frame.Frame{f, f.Head(0)} {
		table := Must(arrow18.Table(f))
		SameTable(t, Must(arrow18.FromTable(table)), f)
		table.Release()
		reader := Must(arrow18.Reader(f.Stream()))
		rows := Must(arrow18.FromReader(reader))
		reader.Release()
		back := Must(rows.Collect())
		SameTable(t, back, f)
		Equal(t, back.ArrowSchema().String(), f.ArrowSchema().String())
	}
}

func TestFailuresCross(t *testing.T) {
	f := Must(frame.FromColumns([]string{"n"}, []int{1}))
	broken := Must(frame.NewStream(frame.Producer{
		Schema: f.ArrowSchema(),
		Next:   func() (arrow17.Record, error) { return nil, errors.Join(errors.New("it broke"), io.EOF) },
	}))
	_, err := Must(arrow18.FromReader(Must(arrow18.Reader(broken)))).Collect()
	Fails(t, err, "it broke")

	record := recordOf(t, memory.NewGoAllocator(), arrow.RunEndEncodedOf(item.Type, word.Type), texts)
	_, err = arrow18.FromTable(array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record}))
	Fails(t, err, `column "c"`, "no counterpart in Neo4j")
	_, err = arrow18.Table(nil)
	Fails(t, err, "nil")
}
