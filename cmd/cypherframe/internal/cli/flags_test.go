package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestCommandsAndFlags(t *testing.T) {
	var lines []string
	var walk func(*cobra.Command)
	walk = func(c *cobra.Command) {
		lines = append(lines, c.CommandPath())
		if c.Example == "" && !strings.Contains(c.CommandPath(), "completion") {
			t.Errorf("the help of %s has no example", c.CommandPath())
		}
		c.Flags().VisitAll(func(f *pflag.Flag) {
			takes := " VALUE"
			if f.NoOptDefVal != "" {
				takes = ""
			}
			lines = append(lines, c.CommandPath()+" --"+f.Name+takes)
			if f.Shorthand != "" {
				lines = append(lines, c.CommandPath()+" -"+f.Shorthand+takes)
			}
		})
		for _, sub := range c.Commands() {
			walk(sub)
		}
	}
	root := Root()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	walk(root)
	testenv.KeepsPromises(t, "testdata/commands.txt", lines)
}
