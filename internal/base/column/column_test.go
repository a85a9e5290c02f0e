package column_test

import (
	"slices"
	"testing"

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
			got = append(got, column.Values(column.Exact(unified.Convert(chunk.Record), 0), int(chunk.Record.NumRows()))...)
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
