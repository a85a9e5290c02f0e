package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
)

// Faults is the error of a pipeline that was refused before anything was written. It lists them by line.
type Faults []graph.Fault

func (faults Faults) Error() string {
	var lines []string
	for _, f := range faults {
		place := f.File
		if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		lines = append(lines, strings.Join(slices.DeleteFunc([]string{place, f.Path, f.Message}, func(part string) bool { return part == "" }), ": "))
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return fmt.Sprintf("the pipeline has %d faults:\n%s", len(lines), strings.Join(lines, "\n"))
}

// explain gives nil for no faults.
func (p *Pipeline) explain(faults []graph.Fault) error {
	var out Faults
	for _, f := range faults {
		path, _, _ := strings.Cut(f.Path, lineMark)
		f.File, f.Line, f.Path = p.file, p.lines.Of(f.Path), strings.TrimSuffix(path, ".")
		f.Message = inTableTerms(f.Message)
		out = append(out, f)
	}
	if len(out) == 0 {
		return nil
	}
	slices.SortStableFunc(out, func(a, b graph.Fault) int { return cmp.Compare(a.Line, b.Line) })
	return out
}
