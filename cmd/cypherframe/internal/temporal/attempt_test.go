package temporal

import (
	"testing"
	"time"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestALongTaskSendsFewHeartbeats(t *testing.T) {
	count := 0
	for age := time.Duration(0); age < 24*time.Hour; age += pauseAt(age) {
		// After one that is refused, there is time for more.
		Equal(t, pauseAt(age)+3*beat < silence, true)
		count++
	}
	Equal(t, count < 11_000, true)
}
