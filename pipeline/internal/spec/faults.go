package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// Faults are mistakes in a job. Package pipeline returns them as its own type of that name.
type Faults []graph.Fault

func (f Faults) Error() string {
	var lines []string
	for _, fault := range f {
		place := fault.File
		if fault.Line > 0 {
			place += fmt.Sprint(":", fault.Line)
		}
		lines = append(lines, strings.Join(nonEmpty(place, fault.Path, fault.Message), ": "))
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return fmt.Sprintf("the pipeline has %d faults:\n%s", len(lines), strings.Join(lines, "\n"))
}

// Explain gives faults as an error, with their file and lines, or nil if there are none.
func (p *Pipeline) Explain(faults []graph.Fault) error {
	var out Faults
	for _, f := range faults {
		path, _, _ := strings.Cut(f.Path, LineMark)
		f.File = p.File
		f.Line = p.Lines.Of(f.Path)
		f.Path = strings.TrimSuffix(path, ".")
		f.Message = p.inMirrorTerms(InTableTerms(f.Message))
		out = append(out, f)
	}
	if len(out) == 0 {
		return nil
	}
	slices.SortStableFunc(out, func(a, b graph.Fault) int { return cmp.Compare(a.Line, b.Line) })
	return out
}

// Add notes a fault at a path such as "nodes.0.key".
func (f *Faults) Add(path, format string, args ...any) {
	*f = append(*f, graph.Fault{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Within tells whether there is a fault at a path or below it. Any more that were found there might
// only follow from it.
func (f Faults) Within(path string) bool {
	return slices.ContainsFunc(f, func(fault graph.Fault) bool { return strings.HasPrefix(fault.Path+".", path+".") })
}

// TablePath is the path of a table's faults.
func TablePath(name string) string { return "tables." + name }

// LineMark starts the last part of a path that stands only for a line, such as that of an unknown key.
const LineMark = "\x00"

// Refuse gives the error of a job that would mix with other data or with another run.
func Refuse(format string, args ...any) error {
	return diag.Errorf(graph.ErrRefused, graph.ErrRefused.Error()+": "+format, args...)
}
