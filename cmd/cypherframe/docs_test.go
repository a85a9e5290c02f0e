package main

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// docPages lists the Markdown files in docs and its folders.
func docPages() []string {
	return slices.Concat(Must(filepath.Glob(Root()+"/docs/*.md")), Must(filepath.Glob(Root()+"/docs/*/*.md")))
}

// blocks gives the fenced blocks of a language, by page.
func blocks(language string) map[string][]string {
	fence := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	found := map[string][]string{}
	for _, page := range append(docPages(), Root()+"/README.md") {
		for _, m := range fence.FindAllStringSubmatch(string(Must(os.ReadFile(page))), -1) {
			found[filepath.Base(page)] = append(found[filepath.Base(page)], m[1])
		}
	}
	return found
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// Each page starts from the demo's graph, with an empty database in OTHER. A line that starts with $ is a command, and
// what follows is its output, with … for any text.
func TestConsoleBlocksInDocs(t *testing.T) {
	Long(t)
	step := regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:[^$\n].*\n|\n)*)`)
	pages := blocks("console")
	Equal(t, len(pages["README.md"]) > 0, true)
	for page, texts := range pages {
		t.Run(page, func(t *testing.T) {
			g := testgraph.Whole(t, testgraph.Neo4j5)
			folder := t.TempDir()
			t.Setenv("OTHER", testgraph.Whole(t, testgraph.Neo4j4).URL)
			switch page {
			case "gremlin.md":
				t.Setenv("GREMLIN", testgremlin.New(t, "other").AirRoutes().URL)
			case "search.md":
				t.Setenv("SEARCH", testsync.NewSearch(t).URL)
				Equal(t, blocks("json")[page][0], string(Must(os.ReadFile(Root()+"/examples/search/islands.json"))))
			case "temporal.md":
				t.Setenv("QUEUE", newFleet(t, 1, "").queue)
			case "analysts.md":
				Python(t, "-c", "")
				t.Setenv("PATH", filepath.Dir(Services(t, "path", "python"))+":"+os.Getenv("PATH"))
			case "subgraphs.md":
				t.Setenv("CYPHERFRAME_HASH_KEY", "a key for the tests")
			case "kafka.md":
				t.Setenv("KAFKA", testsync.NewTopic(t).URL)
			}
			t.Setenv("TMPDIR", t.TempDir())
			OK(t, os.Symlink(filepath.Join(Root(), "examples"), filepath.Join(folder, "examples")))
			shell(t, g, Root(), "scripts/demo.sh '"+folder+"'")
			for _, m := range step.FindAllStringSubmatch(strings.Join(texts, ""), -1) {
				got := shell(t, g, folder, m[1]+" || echo \"(exit code $?)\"")
				want := strings.ReplaceAll(regexp.QuoteMeta(words(m[2])), "…", ".*")
				hidesFailure := strings.Contains(got, "(exit code ") && !strings.Contains(m[2], "(exit code ")
				if hidesFailure || !regexp.MustCompile("^"+want+"$").MatchString(words(got)) {
					t.Errorf("$ %s\n%s\nbut the page shows:\n%s", m[1], got, m[2])
				}
			}
		})
	}
}

func TestYAMLBlocksInDocsAreValidPipelines(t *testing.T) {
	pages := blocks("yaml")
	Equal(t, len(pages["pipelines.md"]) > 0, true)
	for page, texts := range pages {
		for _, text := range texts {
			_, err := pipeline.Parse(page, []byte(text), func(string) (string, bool) {
				return "neo4j://localhost", true
			})
			OK(t, err)
		}
	}
	Equal(t, pages["pipelines.md"][0], string(Must(os.ReadFile(Root()+"/examples/demo/islands.yaml"))))
}

func TestGoBlocksInDocsComeFromExamplesThatRun(t *testing.T) {
	var code strings.Builder
	OK(t, filepath.WalkDir(Root(), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "example_test.go") || strings.Contains(path, "/examples/") &&
			strings.HasSuffix(path, ".go") {
			code.Write(Must(os.ReadFile(path)))
		}
		return err
	}))
	for page, texts := range blocks("go") {
		for _, text := range texts {
			if !strings.Contains(words(code.String()), words(text)) {
				t.Errorf("%s has code that is in no example:\n%s", page, text)
			}
		}
	}
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Claim(t, "DemoIsland")
	Says(t, []string{words(shell(t, g, Root(), "go run ./examples/quickstart"))}, "nodes created 5", "2 rows")
}

func TestThePictureInTheReadmeIsRealOutput(t *testing.T) {
	db := testsql.New(t, testsql.SQLite)
	db.Run(string(Must(os.ReadFile(Root() + "/examples/demo/crew.sql"))))
	drawn := shell(t, testgraph.Whole(t, testgraph.Neo4j5), t.TempDir(),
		"TMPDIR=. cypherframe copy '"+db.URL+"' $NEO4J_URI >log 2>&1; cypherframe schema --format svg")
	// The places of the shapes may differ in their last digits from one processor to another.
	shapes := regexp.MustCompile(`<[^>]*>`)
	Equal(t, words(shapes.ReplaceAllString(string(Must(os.ReadFile(Root()+"/docs/crew.svg"))), " ")),
		words(shapes.ReplaceAllString(drawn, " ")))
}

func TestLinksInDocsLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	var pages []string
	for _, pattern := range []string{"/*.md", "/*/*.md", "/docs/*/*.md"} {
		pages = append(pages, Must(filepath.Glob(Root()+pattern))...)
	}
	for _, page := range pages {
		for _, m := range link.FindAllStringSubmatch(string(Must(os.ReadFile(page))), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(m[1], filepath.Base(page)))
			_, err := os.Stat(target)
			if err != nil || m[2] != "" && !slices.ContainsFunc(
				heading.FindAllStringSubmatch(string(Must(os.ReadFile(target))), -1), func(h []string) bool {
					return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
				}) {
				t.Errorf("%s has a broken link: %s", filepath.Base(page), m[0])
			}
		}
	}
}
