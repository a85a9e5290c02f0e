package neo

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The server turns \u0060 into a backtick before it looks for the closing one, so backslashes need escaping too.
var escapes = strings.NewReplacer("`", "``", `\`, `\u005C`)

// Quote spells a label, a type or a property name in Cypher.
func Quote(name string) string { return "`" + escapes.Replace(name) + "`" }

// Labels spells labels as in a pattern, each after a colon.
func Labels(names ...string) string {
	var out strings.Builder
	for _, name := range names {
		out.WriteString(":" + Quote(name))
	}
	return out.String()
}

// MaxName is the longest label, type or property name that every supported server takes.
const MaxName = 16383

// CheckName tells why Neo4j cannot have a label, a type or a property of that name.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case len(name) > MaxName && utf8.RuneCountInString(name) > MaxName:
		return fmt.Errorf("the name is longer than %d characters", MaxName)
	case strings.ContainsRune(name, 0) || !utf8.ValidString(name):
		return fmt.Errorf("the name %q holds a null byte or is not valid UTF-8", name)
	}
	return nil
}

// DeleteSomeLinks deletes at most $most relationships of the nodes with the $ids.
const DeleteSomeLinks = "UNWIND $ids AS id MATCH (n) WHERE id(n) = id WITH n SKIP 0 " +
	"MATCH (n)-[r]-() WITH DISTINCT r LIMIT $most DELETE r"
