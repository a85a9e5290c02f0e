package document_test

import (
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/internal/base/document"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

type sample struct {
	Name   string              `json:"name"`
	Tables map[string][]string `json:"tables"`
}

func TestPastedFilesNameTheCause(t *testing.T) {
	const good = "name: a\ntables:\n  t:\n    - b\n    - c\n"
	for _, c := range []struct {
		text, cause string
		line        int
	}{
		{"```yaml\n" + good + "```\n", "Markdown", 1},
		{"Here is the file:\n\n```yaml\r\n" + good + "```\n", "Markdown", 3},
		{"~~~\n" + good + "~~~\n", "Markdown", 1},
		{good + "```\n", "Markdown", 6},
		{strings.ReplaceAll(good, " ", "\u00A0"), "no-break space (U+00A0)", 1},
		{strings.ReplaceAll(good, "  ", "\u00A0 "), "no-break space", 3},
		{strings.Replace(good, "name: ", "name:\u00A0", 1), "no-break space", 1},
		{strings.Replace(good, ": a", ": a\u00A0", 1), "no-break space", 1},
		{strings.Replace(good, "- c", "- \u200Bc", 1), "U+200B", 5},
	} {
		_, _, fault := document.Decode([]byte(c.text), &sample{}, nil)
		if fault == nil || !strings.Contains(fault.Message, c.cause) || fault.Line != c.line {
			t.Errorf("%q gives %+v", c.text, fault)
		}
	}
	for text, want := range map[string]string{
		"name: 5\u00A0km #\u00A0x": "5\u00A0km", "name: '\u00A0a'": "\u00A0a",
		"name: |\n  ```\n  \u00A0": "```\n\u00A0",
	} {
		var got sample
		_, faults, fault := document.Decode([]byte(text), &got, nil)
		Equal(t, len(faults) == 0 && fault == nil, true)
		Equal(t, got.Name, want)
	}
}
