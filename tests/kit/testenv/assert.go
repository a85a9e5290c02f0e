package testenv

import (
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// T is a test, or one case of a property-based test.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// OK ends the test on an error.
func OK(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Fails ends the test unless there is an error that has all the phrases.
func Fails(t T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", phrases)
		return
	}
	Says(t, []string{err.Error()}, phrases...)
}

// Says ends the test unless one of the texts has all the phrases.
func Says(t T, texts []string, phrases ...string) {
	t.Helper()
	for _, text := range texts {
		all := true
		for _, phrase := range phrases {
			all = all && strings.Contains(text, phrase)
		}
		if all {
			return
		}
	}
	t.Fatalf("got %q, want %q in one of them", texts, phrases)
}

// Equal ends the test unless the two are deeply equal.
func Equal[V any](t T, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

// Same ends the test unless two values, given as any Go types, have one Neo4j type and one value.
func Same(t T, got, want any) {
	t.Helper()
	Equal(t, value.Tagged(Must(value.FromGo(got))), value.Tagged(Must(value.FromGo(want))))
}

// Table is a frame.
type Table interface {
	Columns() []schema.Column
	Values(name string) ([]any, error)
}

// SameTable ends the test unless two frames have the same columns, types and values.
func SameTable(t T, got, want Table) {
	t.Helper()
	Equal(t, spelled(got), spelled(want))
}

func spelled(table Table) (columns [][]string) {
	for _, c := range table.Columns() {
		cells := []string{c.Name, c.Type.String()}
		for _, v := range Must(table.Values(c.Name)) {
			cells = append(cells, value.Tagged(v))
		}
		columns = append(columns, cells)
	}
	return columns
}
