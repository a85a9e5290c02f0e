package testenv

import (
	"flag"

	"go.uber.org/goleak"
)

// Main runs a package's tests with a fixed seed, unless a flag gives another, and fails if a goroutine outlives them.
func Main(m goleak.TestingM) {
	for name, setting := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, setting); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

// Must gives a call's result, and panics on its error. It is for set-up, where an error is a fault of the test.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
