package pipeline_test

import (
	"log/slog"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestALoggerGetsEachWarningOnce(t *testing.T) {
	p := newProject(t, t.TempDir()+"/out", "a.jsonl", `{"id": 1.5}`, "job.yaml", `
version: 1
to: ${TO}
tables: {a: {file: a.jsonl}}
nodes: [{table: a, labels: A, key: id}]`)
	var log strings.Builder
	p.opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	report := p.mustRun()
	Says(t, []string{log.String()}, "level=WARN", "is float", "operation=pipeline")
	Equal(t, strings.Count(log.String(), "\n"), len(report.Warnings))
}
