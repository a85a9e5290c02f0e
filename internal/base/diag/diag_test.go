package diag_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

func TestSettingsSurviveTheirText(t *testing.T) {
	for text, want := range map[string]diag.Setting{
		`Options.Resume`:                          {Option: diag.Resume},
		`ReadOptions.HeaderLine = 3`:              diag.HeaderLine.Set(3),
		`ReadOptions.Encoding = "windows-1252"`:   diag.Encoding.Set("windows-1252"),
		`ReadOptions.Cast["a\"] = \n"] = "float"`: diag.ReadCast.SetKey("a\"] = \n", "float"),
	} {
		var got diag.Setting
		rest := diag.Respell("add "+want.String()+".", func(s diag.Setting) string {
			got = s
			return "it"
		})
		if want.String() != text || got != want || rest != "add it." {
			t.Errorf("%s is spelled %s, read as %#v, and leaves %q", text, want, got, rest)
		}
	}
}

func TestRespellLeavesOtherTextAlone(t *testing.T) {
	spell := func(s diag.Setting) string { return map[diag.Option]string{diag.Resume: "again"}[s.Option] }
	for text, want := range map[string]string{
		`column "Options.Resume": add Options.Resume`:     `column "Options.Resume": add again`,
		`"a\" Options.Resume" (Options.Resume)`:           `"a\" Options.Resume" (again)`,
		`in/Options.Resume Options.Resume.csv n.id = "x"`: `in/Options.Resume Options.Resume.csv n.id = "x"`,
		`5".csv: add Options.Resume for "x"`:              `5".csv: add again for "x"`,
	} {
		if got := diag.Respell(text, spell); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorHasKindAndCause(t *testing.T) {
	kind := errors.New("refused")
	err := fmt.Errorf("job: %w", diag.Errorf(kind, "%w: add %s or %s", io.EOF, diag.Resume, diag.Mode.Set("merge")))
	if err.Error() != `job: EOF: add Options.Resume or NodeMapping.Mode = "merge"` {
		t.Errorf("the text is %s", err)
	}
	if !errors.Is(err, kind) || !errors.Is(err, io.EOF) {
		t.Error("the kind or the cause is lost")
	}
}
