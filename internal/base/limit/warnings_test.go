package limit_test

import (
	"fmt"
	"testing"

	"github.com/cypherframe/cypherframe/internal/base/limit"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestTheLastWarningSaysThatMoreAreLeftOut(t *testing.T) {
	var all, told []string
	for i := range 400 {
		all = limit.Warn(all, fmt.Sprint(i/2), func(text string) { told = append(told, text) })
	}
	Equal(t, all, told)
	Equal(t, all[99:], []string{"99", "further warnings are left out: verify finds all that differs"})
}
