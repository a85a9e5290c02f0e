package document

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// This file names what a copy from a web page or a chat leaves in a file.

// oddSpace matches what looks like a space, or like nothing, and is text to YAML.
const oddSpace = `[\x{A0}\x{2000}-\x{200B}\x{202F}\x{205F}\x{2060}\x{3000}]`

var (
	fence = regexp.MustCompile("(?m)^\\x{FEFF}? {0,3}(?:```|~~~)[\\w ]*\r?$")
	// The first is for a line, and the second for a text without quotes.
	spaceInLayout = regexp.MustCompile(`(?m)^(?:[ \t-]*|[^#\n]*[:,\]}"'] *)(` + oddSpace + `)`)
	spaceInPlain  = regexp.MustCompile(`(?:^-?|:)(` + oddSpace + `)|(` + oddSpace + `)(?:$|#)`)
)

// pasted gives the likely cause for a file that is not valid YAML, or nil.
func pasted(text []byte) *Fault {
	lineOf := func(at int) int { return 1 + bytes.Count(text[:at], []byte("\n")) }
	if at := fence.FindIndex(text); at != nil {
		return &Fault{
			Line:    lineOf(at[0]),
			Message: "this line is a Markdown code fence, not YAML: keep only the lines between the two fences",
		}
	}
	if at := spaceInLayout.FindSubmatchIndex(text); at != nil {
		return spaceFault(lineOf(at[2]), string(text[at[2]:]))
	}
	return nil
}

// pastedSpace finds a key or a value that has taken in what was meant as layout.
func pastedSpace(n *yaml.Node) *Fault {
	if n.Kind == yaml.ScalarNode && n.Style == 0 {
		if m := spaceInPlain.FindStringSubmatch(n.Value); m != nil {
			return spaceFault(n.Line, m[1]+m[2])
		}
	}
	for _, inner := range n.Content {
		if fault := pastedSpace(inner); fault != nil {
			return fault
		}
	}
	return nil
}

func spaceFault(line int, from string) *Fault {
	space, _ := utf8.DecodeRuneInString(from)
	name := "a special space"
	if space == '\u00A0' || space == '\u202F' {
		name = "a no-break space"
	}
	return &Fault{Line: line, Message: fmt.Sprintf("there is %s (%U) here or just below, which YAML takes for text: "+
		"replace each in the file with a plain space, or put the text in quotes if it is meant", name, space)}
}
