package address

import "fmt"

// This file helps the public structs that hold secrets to print and marshal without them.

// Stars stands for a secret that is set.
func Stars(secret string) string {
	if secret == "" {
		return ""
	}
	return "***"
}

// Described is a value with two safe texts.
type Described interface {
	fmt.Stringer
	fmt.GoStringer
}

// Print is a Format method for such a value. Without one, a verb such as %d shows the fields.
func Print(out fmt.State, verb rune, v Described) {
	if verb == 'v' && out.Flag('#') {
		_, _ = fmt.Fprint(out, v.GoString())
		return
	}
	PrintAs(out, verb, v.String())
}

// PrintAs is a Format method that shows a stand-in, with the caller's verb and flags.
func PrintAs(out fmt.State, verb rune, shown any) {
	_, _ = fmt.Fprintf(out, fmt.FormatString(out, verb), shown)
}
