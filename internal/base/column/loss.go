package column

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// Loss is the warning that a column's type cannot hold its values exactly.
type Loss struct {
	Column string
	Reason string
	// InCompanion is set if a companion column keeps the values.
	InCompanion bool
}

const keptFormat = "column %q has %s; its companion column keeps the exact values"

func (l Loss) String() string {
	if l.InCompanion {
		return fmt.Sprintf(keptFormat, l.Column, l.Reason)
	}
	return fmt.Sprintf("column %q has %s; %s keeps the original values, and %s picks one type",
		l.Column, l.Reason, diag.Exact, diag.QueryCast)
}

var (
	verbPatterns = strings.NewReplacer("%q", `("(?:[^"\\]|\\.)*")`, "%s", "(.*)")
	keptPattern  = regexp.MustCompile("(?s)^" + verbPatterns.Replace(keptFormat) + "$")
)

// KeptLoss is the inverse of String, for a loss that a companion makes up for. Any other warning gives the zero Loss.
// Streams and work folders hold warnings as text, so this is the one place that reads one.
func KeptLoss(warning string) Loss {
	found := keptPattern.FindStringSubmatch(warning)
	if found == nil {
		return Loss{}
	}
	name, err := strconv.Unquote(found[1])
	return Loss{Column: name, Reason: found[2], InCompanion: err == nil}
}
