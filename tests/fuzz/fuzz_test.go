// Package fuzz has the fuzzers of the parsers that a user's input reaches through the public API. Those of CSV, Kafka
// records, Gremlin replies, search expressions and SQL parameters are beside their code. A plain test run tries the
// seeds, and the findings in testdata.
package fuzz

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/connectors/ipc"
	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func table() *frame.Frame {
	return Must(frame.FromRows([]string{"n", "s", "x", "day", "list", "map"}, [][]any{
		{1, "a", 0.5, schema.Date(1), []int{1, 2}, map[string]any{"k": true}}, {nil, "a", nil, nil, []int{}, nil},
		{3, "é", 2.0, schema.Date(2), nil, map[string]any{"k": nil}},
	}))
}

// files holds that a file gives an error that names it, or a table whose every cell can be read.
func files(f *testing.F, extension string, seeds ...file.WriteOptions) {
	name := filepath.Join(f.TempDir(), "t."+extension)
	for _, opts := range seeds {
		OK(f, file.Write(f.Context(), name, table().Stream(), opts))
		f.Add(Must(os.ReadFile(name)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		OK(t, os.WriteFile(name, data, 0o600))
		rows, err := file.Open(t.Context(), name, file.ReadOptions{})
		var got *frame.Frame
		if err == nil {
			got, err = rows.Head(1000).Collect()
		}
		if err != nil {
			Fails(t, err, "t."+extension)
			return
		}
		for _, c := range got.Columns() {
			Equal(t, len(Must(got.Values(c.Name))), got.Len())
		}
	})
}

func FuzzParquet(f *testing.F) {
	files(f, "parquet", file.WriteOptions{}, file.WriteOptions{Parquet: parquet.WriteOptions{Compression: "none"}},
		file.WriteOptions{Parquet: parquet.WriteOptions{Compression: "gzip"}})
}

func FuzzArrow(f *testing.F) {
	files(f, "arrow", file.WriteOptions{}, file.WriteOptions{Arrow: ipc.WriteOptions{Stream: true}})
}

func FuzzWorkbook(f *testing.F) { files(f, "xlsx", file.WriteOptions{}) }

func FuzzJSONLines(f *testing.F) {
	files(f, "jsonl", file.WriteOptions{}, file.WriteOptions{JSONL: jsonl.WriteOptions{Exact: true}})
}

// A pipeline that parses must print as one that parses to the same.
func FuzzPipeline(f *testing.F) {
	f.Add(Must(os.ReadFile(Root() + "/examples/demo/islands.yaml")))
	f.Add(Must(os.ReadFile(Root() + "/examples/spring/jobs.yaml")))
	f.Add([]byte(`{version: 1, to: {url: "${A:-b}"}, from: x, tables: {t: &t {query: q, params: {d: !duration P1D}, ` +
		`steps: [{sort: a}, {fill_null: {a: 1}}]}, u: {<<: *t}}, nodes: {table: t, labels: A, key: {a: b}}}`))
	lookup := func(string) (string, bool) { return "neo4j://host", true }
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := pipeline.Parse("p.yaml", text, lookup)
		if err != nil {
			Fails(t, err, "p.yaml")
			return
		}
		printed, err := p.YAML()
		if err != nil {
			Equal(t, strings.Contains(err.Error(), "valid URL") ||
				strings.Contains(err.Error(), "a login or a query"), true)
			return
		}
		again, err := pipeline.Parse("p.yaml", printed, lookup)
		OK(t, err)
		Equal(t, string(Must(again.YAML())), string(printed))
	})
}

// The file is read before the URL is refused, so no server is needed.
func FuzzMappingFiles(f *testing.F) {
	f.Add(Must(os.ReadFile(Root() + "/examples/search/islands.json")))
	f.Add(Must(os.ReadFile(Root() + "/examples/demo/air-routes.json")))
	name := filepath.Join(f.TempDir(), "m.json")
	f.Fuzz(func(t *testing.T, text []byte) {
		OK(t, os.WriteFile(name, text, 0o600))
		_, fromSearch := search.NewSink(t.Context(), graph.Location{}, search.Options{MappingsFile: name})
		_, fromGremlin := gremlin.Connector(gremlin.Options{MappingsFile: name}).Source(t.Context(), graph.Location{})
		for _, err := range []error{fromSearch, fromGremlin} {
			if !strings.Contains(err.Error(), "write the URL as") {
				Fails(t, err, "m.json")
			}
		}
	})
}

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{
		`n > 1 && s == "a" || !(x <= 2)`, `n in list ? map.k : day < date("2020-01-01")`,
		`(n ?? 0) % 2 + x / 0 == len(s)`, `s matches "a+" and any(list, # > n)`,
	} {
		f.Add(seed)
	}
	rows := table()
	f.Fuzz(func(t *testing.T, expression string) {
		// A filter takes shortcuts by whole columns, which must agree with the value of each row.
		kept, err := rows.Filter(expression)
		derived, failed := rows.Derive("v", expression)
		if err == nil && failed == nil {
			Equal(t, kept.Len(),
				len(slices.DeleteFunc(Must(derived.Values("v")), func(v any) bool { return v != true })))
		}
	})
}

// A text that is a value of some type must come back from that value's own text, and from its exact form.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		"true", "-1e3", "AQ==", "2024-01-02", "07:15:00.5+01:00", "2024-01-02T03:04+01:00[Europe/Oslo]",
		"P1Y2M3W4DT5H6M7.8S", "point({x: 1, y: 2})",
		`[1, {"a": null}]`, "list<integer>", value.Tagged([]any{schema.Date(1), 1.0}),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var found []any
		for kind := schema.KindNull; kind <= schema.KindMap; kind++ {
			if v, ok := value.Parse(text, kind); ok && value.Check(v) == nil {
				again, _ := value.Parse(value.Text(v), kind)
				Same(t, again, v)
				found = append(found, v)
			}
		}
		for _, parse := range []func(string) (any, error){value.ParseJSON, value.ParseTagged} {
			if v, err := parse(text); err == nil && value.Check(v) == nil {
				found = append(found, v)
			}
		}
		for _, v := range found {
			Equal(t, value.Tagged(Must(value.ParseTagged(value.Tagged(v)))), value.Tagged(v))
		}
		if kind, err := schema.ParseType(text); err == nil {
			Equal(t, Must(schema.ParseType(kind.String())), kind)
		}
	})
}

// Whatever a password holds, neither end of it shows in a location or in a plan.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"", "@", "/", "?", "#", "%", " ", ":", "@host/", "@host?", "%40"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		at := graph.Location{URL: "neo4j://user:Xq7" + middle + "Xq7@host/db"}
		plan, err := (&pipeline.Pipeline{From: at}).YAML()
		for _, shown := range []string{
			at.String(), fmt.Sprint(string(plan), err), bolt.Config{URL: at.URL}.String(),
			address.Mask("at "+at.URL, at.URL),
		} {
			if strings.Contains(shown, "Xq7") {
				t.Fatal(shown)
			}
		}
	})
}
