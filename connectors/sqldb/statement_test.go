package sqldb

import (
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Whatever a text, a name or a comment holds, it stays as it is, and the parameters around it are found.
func FuzzParameters(f *testing.F) {
	for _, seed := range []string{
		"", "@p", `it's @p`, `\' @p`, `\" @p`, "` @p", "$$ @p", "$a$ @p", "/* @p", "*/ @p", "] @p", "-- @p\n'",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doubled := func(mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
		escaped := func(mark string) string {
			return mark + strings.NewReplacer(`\`, `\\`, mark, `\`+mark).Replace(text) + mark
		}
		without := func(marks string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(marks, r) }),
				" ")
		}
		traffic, comment := "-- "+without("\r\n")+"\n", "/* "+without("*")+" */"
		for y, forms := range map[*syntax][]string{
			postgresSyntax: {
				doubled("'"), doubled(`"`), "E" + escaped("'"), "date" + doubled("'"), "$ü$" + without("ü") + " $ü$",
				"a$b$", traffic, comment, "/*" + comment + without("*") + " */",
			},
			mySQLSyntax:  {escaped("'"), escaped(`"`), doubled("`"), "#" + traffic, "1 --", traffic, comment},
			sqLiteSyntax: {doubled("'"), doubled(`"`), doubled("`"), "[" + without("]") + "]", traffic, comment},
		} {
			_, _ = (&statement{syntax: y}).expand(text, map[string]any{"p": 1}) // it must not panic
			for _, form := range forms {
				q := &statement{syntax: y}
				marks := &statement{syntax: y}
				got, err := q.expand("@p "+form+"@größe", map[string]any{"p": 1, "größe": 2})
				testenv.OK(t, err)
				testenv.Equal(t, got, marks.bind(1)+" "+form+marks.bind(2)+"\n")
			}
		}
	})
}
