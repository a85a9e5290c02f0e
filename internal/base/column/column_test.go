package column_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/internal/base/column"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func TestTheSchemaDoesNotDependOnTheChunks(t *testing.T) {
	names := []string{"v"}
	rapid.Check(t, func(t *rapid.T) {
		cells := Column(t, 12)
		whole := column.Tally(column.NewChunk(names, [][]any{cells}, len(cells)).Censuses).Unify(names, true)
		tally := column.Tally{}
		var chunks []column.Chunk
		for part := range slices.Chunk(cells, rapid.IntRange(1, 6).Draw(t, "rows")) {
			chunks = append(chunks, column.NewChunk(names, [][]any{part}, len(part)))
			tally.Add(chunks[len(chunks)-1])
		}
		unified := tally.Unify(names, true)
		Equal(t, unified.Schema.String(), whole.Schema.String())
		var got []any
		for _, chunk := range chunks {
			got = append(got,
				column.Values(column.Exact(unified.Convert(chunk.Record), 0), int(chunk.Record.NumRows()))...)
		}
		Same(t, got, cells)
	})
}

func TestEscapingIsReversible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`<{0,3}(labels|elementId|id|rel\.type|exact\.x|x)>{0,3}`).Draw(t, "name")
		Equal(t, column.Reserved(column.Escape(name)), false)
		Equal(t, column.Unescape(column.Escape(name)), name)
	})
}

func TestAKeptLossIsReadBackFromItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		loss := column.Loss{Column: rapid.String().Draw(t, "name"), Reason: rapid.String().Draw(t, "reason")}
		Equal(t, column.KeptLoss(loss.String()), column.Loss{})
		loss.InCompanion = true
		Equal(t, column.KeptLoss(loss.String()), loss)
	})
}

func TestIntegersBesideFloatsFollowThePolicy(t *testing.T) {
	integers := arrow.Field{Type: arrow.PrimitiveTypes.Int64}
	for _, policy := range []column.Policy{column.MixedIsString, column.MixedIsFloat, column.MixedIsError} {
		_, agree := policy.Merge(integers, arrow.Field{Type: arrow.PrimitiveTypes.Float64})
		Equal(t, agree, false)
		_, agree = policy.Merge(integers, arrow.Field{Type: arrow.PrimitiveTypes.Int32})
		Equal(t, agree, policy == column.MixedIsError)
	}
	unified := func(policy column.Policy, cells ...any) arrow.Type {
		chunk := column.NewChunk([]string{"v"}, [][]any{cells}, len(cells))
		return policy.Unify(chunk.Censuses, "v").Schema.Field(0).Type.ID()
	}
	Equal(t, unified(column.MixedIsString, int64(1), 2.5), arrow.STRING)
	Equal(t, unified(column.MixedIsFloat, int64(1), 2.5), arrow.FLOAT64)
	Equal(t, unified(column.MixedIsFloat, int64(1<<53+1), 2.5), arrow.STRING)
}
