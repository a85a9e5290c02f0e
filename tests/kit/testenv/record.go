package testenv

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

// Record tells tests to add what is new to their testdata.
var Record = flag.Bool("record", false, "add new names, flags, samples and histories to testdata")

// KeepsPromises compares today's lines with a record, which only grows.
func KeepsPromises(t *testing.T, name string, today []string) {
	text, _ := os.ReadFile(name) // it is missing before the first record
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	for _, line := range recorded {
		if !slices.Contains(today, line) {
			t.Errorf("this is promised, but has changed or gone: %s", line)
		}
	}
	fresh := slices.DeleteFunc(today, func(line string) bool { return slices.Contains(recorded, line) })
	if *Record && !t.Failed() {
		OK(t, os.WriteFile(name,
			[]byte(strings.Join(slices.Sorted(slices.Values(append(recorded, fresh...))), "\n")+"\n"), 0o644))
	} else if len(fresh) > 0 {
		t.Errorf("to promise these for good, run this test with -record:\n%s", strings.Join(fresh, "\n"))
	}
}
