package value_test

import (
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestZonesCountInAKeyAndNotInAGroup(t *testing.T) {
	at := func(offset int) time.Time { return time.Unix(0, 0).In(value.Offset(offset)) }
	for _, c := range []struct {
		a, b       any
		key, group bool
	}{
		{int64(1), 1.0, true, true},
		{int64(1), 1.5, false, false},
		{[]any{int64(1)}, []any{1.0}, true, true},
		{at(0), at(3600), false, true},
		{[]any{at(0)}, []any{at(3600)}, false, true},
	} {
		testenv.Equal(t, value.Same(value.KeyForm(c.a), value.KeyForm(c.b)), c.key)
		testenv.Equal(t, value.Same(value.GroupForm(c.a), value.GroupForm(c.b)), c.group)
	}
}
