package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func hasFlag(command *cobra.Command, name string) bool {
	for _, sub := range command.Commands() {
		if hasFlag(sub, name) {
			return true
		}
	}
	return command.Flags().Lookup(name) != nil
}

func TestEveryOptionHasAFlag(t *testing.T) {
	source, err := os.ReadFile("../../../../internal/base/diag/options.go")
	if err != nil {
		t.Fatal(err)
	}
	options := regexp.MustCompile(`Option = "(.*)"`).FindAllStringSubmatch(string(source), -1)
	if len(options) != len(optionFlags) {
		t.Errorf("there are %d options, and flags for %d", len(options), len(optionFlags))
	}
	root := Root()
	for _, option := range options {
		flag, _, _ := strings.Cut(respell(option[1]), " ")
		if !hasFlag(root, strings.TrimPrefix(flag, "--")) {
			t.Errorf("%s is spelled %s, which no command has", option[1], flag)
		}
	}
}

func TestReportNamesFlags(t *testing.T) {
	warning := fmt.Sprintf("column %q: add %s, %s, %s or %s", "Options.Resume",
		diag.Cast.SetKey("<id>", "string"), diag.HeaderLine.Set(3), diag.Decimal.Set(","), diag.Null)
	const want = `column "Options.Resume": add --cast '<id>=string', --header-line 3, --decimal "," or --null`
	var out, messages strings.Builder
	c := console{out: &out, err: &messages}
	c.warn(warning)
	if err := c.report(&graph.Report{Warnings: []string{warning}}, "failed", true, true); err != nil {
		t.Fatal(err)
	}
	if messages.String() != "warning: "+want+"\n" {
		t.Errorf("the console has %s", &messages)
	}
	if !strings.HasSuffix(out.String(), fmt.Sprintf(`"warnings":[%q],"error":"failed"}`+"\n", want)) {
		t.Errorf("the report is %s", &out)
	}
}

func TestRejectsFileNamesFlags(t *testing.T) {
	cause := "add " + string(diag.Detach)
	name := filepath.Join(t.TempDir(), "bad.jsonl")
	lines := fmt.Appendf(nil, `{"own": %q, %q: %[1]q}`+"\n{}", cause, column.RejectCause)
	testenv.OK(t, os.WriteFile(name, lines, 0o644))
	rows := testenv.Must(file.Open(t.Context(), name, file.ReadOptions{}))
	testenv.Must(respellingFiles{}.Write(t.Context(), name+".parquet", rows))
	written := testenv.Must(testenv.Must(file.Open(t.Context(), name+".parquet", file.ReadOptions{})).Collect())
	testenv.Same(t, testenv.Must(written.Values("own")), []any{cause, nil})
	testenv.Same(t, testenv.Must(written.Values(column.RejectCause)), []any{"add --detach", nil})
}

func TestOnlyTheMessagesOfAReportAreRespelled(t *testing.T) {
	const report = `{"column":"Options.Resume","cause":"%[1]s","cypher":["Options.Resume"],"warnings":["a","%[1]s"]}`
	got := respellJSON(fmt.Appendf(nil, report, "Options.Resume"))
	testenv.Equal(t, string(got), fmt.Sprintf(report, "--resume"))
}
