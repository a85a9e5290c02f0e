package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file spells declared types.

const narrowFloat = "float32"

var (
	declaration = regexp.MustCompile(`(?s)^([^(\[]*)(?:\(([^)]+)\))?(\[.*\])?$`)
	// word is more likely a misspelt name, or a size, than a separator.
	word = regexp.MustCompile(`^(?:\w{2,}|\d)$`)

	dateForms = []string{"dmy", "mdy", "ymd", "s", "ms", "us", "ns", "excel", "excel1904"}
	forms     = map[Kind][]string{
		KindDate: dateForms, KindLocalDateTime: dateForms, KindDateTime: dateForms, KindLocalTime: {"excel"},
	}
	separators = map[string]string{
		"tab": "\t", `\t`: "\t", "newline": "\n", `\n`: "\n", "space": " ",
		"comma": ",", "semicolon": ";", "bar": "|", "point": ".", "equals": "=",
	}
	// separatorNames are for what a flag, a heading or a message would hide.
	separatorNames = map[string]string{"\t": "tab", "\n": "newline", " ": "space", "=": "equals"}
)

// String gives the name that ParseType takes, such as "integer" or "string[]".
func (t Type) String() string {
	switch {
	case t.Kind == KindList && t.Elem != nil:
		return t.Elem.String() + "[" + cmp.Or(separatorNames[t.Separator], t.Separator) + "]"
	case t.Narrow:
		return narrowFloat
	case t.Form != "":
		return t.Kind.String() + "(" + t.Form + ")"
	}
	return t.Kind.String()
}

// ParseType reads a declared type in any letter case: boolean, integer, float, float32,
// string, bytes, date, localtime, time, localdatetime, datetime, duration or
// point, followed by [] for a list. It also takes int, long, double and bool.
//
// The brackets may hold what separates the items, as in string[|]. A date or a datetime may be followed
// by the form of its cells: (dmy), (mdy) or (ymd) for an order, (s), (ms), (us) or (ns) for the time since
// 1970, and (excel) or (excel1904) for a spreadsheet's serial number.
func ParseType(name string) (Type, error) {
	parts := declaration.FindStringSubmatch(strings.TrimSpace(name))
	if parts == nil {
		parts = make([]string, 4)
	}
	base := strings.ToLower(parts[1])
	brackets := parts[3]
	t := Type{Kind: kindAliases[base], Form: strings.ToLower(parts[2]), Narrow: base == narrowFloat}
	declarable := kindNames[KindBoolean:KindList]
	if at := slices.Index(declarable, base); at >= 0 {
		t.Kind = KindBoolean + Kind(at)
	}
	switch {
	case t.Kind == KindNull:
		return Type{}, fmt.Errorf("unknown type %q: use %s, followed by [] for a list; "+
			"there are also float32, string[|] for a separator, and forms such as datetime(ms) and date(excel)",
			name, strings.Join(declarable, ", "))
	case t.Form != "" && !slices.Contains(forms[t.Kind], t.Form):
		return Type{}, fmt.Errorf("unknown type %q: date, localdatetime and datetime take the forms %s",
			name, strings.Join(dateForms, ", "))
	case brackets == "":
		return t, nil
	}
	separator := brackets[1 : len(brackets)-1]
	if named, ok := separators[strings.ToLower(separator)]; ok {
		separator = named
	} else if word.MatchString(separator) || strings.ContainsAny(separator, "[]") {
		return Type{}, fmt.Errorf("unknown type %q: the brackets hold nothing, or the separator of the items, "+
			"as in string[|] or string[tab]", name)
	}
	return Type{Kind: KindList, Elem: &t, Separator: separator}, nil
}
