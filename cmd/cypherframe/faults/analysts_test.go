package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// forAnalysts exports CSV with the keys of the ends, and compares the files' own text.
func forAnalysts(flags ...string) func(*testing.T, *testgraph.Graph) job {
	return func(t *testing.T, g *testgraph.Graph) job {
		j := outOf(t, g, "out/graph.yaml", func(via string) []string {
			return append([]string{"copy", via, "out", "--format", "csv", "--end-key", "Port=id"}, flags...)
		})
		j.again = []string{"--resume"}
		j.result = func(_ *testing.T, folder string) (lines []string) {
			for _, name := range Must(filepath.Glob(folder + "/out/*.csv")) {
				lines = append(lines, strings.Split(string(Must(os.ReadFile(name))), "\n")...)
			}
			return short(lines)
		}
		return j
	}
}
