package pipeline_test

import (
	"log/slog"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestALoggerGetsEachWarningOnce(t *testing.T) {
	p := newProject(t, "", "a.jsonl", "{\"id\": 1}\n{\"id\": \"a\"}", "job.yaml",
		"{version: 1, tables: {a: {file: a.jsonl, output: b.parquet}}}")
	var log strings.Builder
	p.opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	report := p.mustRun()
	Says(t, []string{log.String()}, "level=WARN", "mixed types", "operation=pipeline")
	Equal(t, strings.Count(log.String(), "\n"), len(report.Warnings))
}
