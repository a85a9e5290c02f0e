package frame_test

import (
	"reflect"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

type tagType struct{ arrow.ExtensionBase }

type tagArray struct{ array.ExtensionArrayBase }

func (*tagType) ArrayType() reflect.Type                  { return reflect.TypeFor[tagArray]() }
func (*tagType) ExtensionName() string                    { return "test.tag" }
func (*tagType) Serialize() string                        { return "" }
func (*tagType) ExtensionEquals(arrow.ExtensionType) bool { return true }

func (t *tagType) Deserialize(arrow.DataType, string) (arrow.ExtensionType, error) { return t, nil }

// Arrow counts the nulls of a slice on first use, which would race between the readers of a frame.
func TestTheNullsOfAnExtensionAreCountedBeforeItIsShared(t *testing.T) {
	texts := column.Build(column.TextType, []any{"a", nil, "b"})
	tags := array.NewExtensionArrayWithStorage(&tagType{arrow.ExtensionBase{Storage: texts.DataType()}}, texts)
	head := Must(chainOf(tags).Frame()).Head(2).Records()[0].Column(0)
	Equal(t, head.(array.ExtensionArray).Storage().Data().NullN(), 1)
}
