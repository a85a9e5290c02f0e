package fuzz

import (
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// A declared type must come back from its own name, and a cast must not change its own result.
func FuzzCast(f *testing.F) {
	for declared, text := range map[string]string{
		"string[|]": "a|b", "float32[space]": "0.1 2", "datetime(ms)": "1262531431499.5", "date(excel1904)[,]": "1,4e3",
		"localtime(excel)": "0.5", "localdatetime": "25.03.2024 1:05 PM", "date(mdy)": "1/2/24",
	} {
		f.Add(declared, text)
	}
	f.Fuzz(func(t *testing.T, declared, text string) {
		parsed, err := schema.ParseType(declared)
		if err != nil {
			return
		}
		Equal(t, Must(schema.ParseType(parsed.String())), parsed)
		cast := map[string]string{"v": declared}
		once, err := Must(frame.FromColumns([]string{"v"}, []string{text})).Cast(cast)
		if err == nil && len(once.Warnings()) == 0 {
			SameTable(t, Must(once.Cast(cast)), once)
		}
	})
}
