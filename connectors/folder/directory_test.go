package folder

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestTheDirectoryAnswersInOrderWhateverItsRoom(t *testing.T) {
	const nodes = 5000
	refOf := func(n int) any { return []any{int64(n), fmt.Sprint("n", n)}[n%2] }
	for _, room := range []int{directoryBytes, 4 << 10, 1} {
		d := newDirectory(t.TempDir(), room)
		for n := range nodes {
			OK(t, d.add(refOf(n), fmt.Append(nil, "card ", n)))
		}
		OK(t, d.add(refOf(0), []byte("a later twin")))
		Equal(t, d.spilled != nil, room < directoryBytes)

		random := rand.New(rand.NewPCG(1, 2))
		refs, want := []any{nil, 2.0}, []string{"", "card 2"}
		for range 4 * nodes {
			n, card := random.IntN(nodes+100), ""
			if n < nodes {
				card = fmt.Sprint("card ", n)
			}
			refs, want = append(refs, refOf(n)), append(want, card)
		}
		var got []string
		OK(t, d.lookUp(t.Context(), func(ask func(any) error) error {
			for _, ref := range refs {
				OK(t, ask(ref))
			}
			return nil
		}, func(card []byte) error {
			got = append(got, string(card))
			return nil
		}))
		Equal(t, got, want)
		d.close()
	}
}
