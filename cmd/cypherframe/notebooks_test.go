package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

const module = "github.com/cypherframe/cypherframe/"

// The program of a notebook fails on any error that a cell leaves or ends with, and shows what the kernel would.
const notebookHelpers = `
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func show(values ...any) {
	for _, v := range values {
		switch v := v.(type) {
		case error:
			panic(v)
		case interface{ SimpleRender() map[string]any }:
			forms := v.SimpleRender()
			if text := forms["text/plain"].(string); len(text) > 6 && text[:6] == "error:" { // a chain that failed
				panic(text)
			}
			for form := range forms {
				println(form)
			}
		}
	}
}
`

type notebook struct {
	Cells []struct {
		Type    string `json:"cell_type"`
		Source  []string
		Outputs []struct {
			Type string `json:"output_type"`
			Data map[string]any
		}
	}
}

// program gives each statement a scope within that of the last, because a kernel lets names be declared again.
func (n notebook) program(t *testing.T) string {
	var imports, body strings.Builder
	depth := 0
	for _, cell := range n.Cells {
		source := strings.Join(cell.Source, "")
		if cell.Type != "code" {
			continue
		}
		if strings.HasPrefix(source, "import") {
			imports.WriteString(strings.ReplaceAll(source, `"../`, `"`+module) + "\n")
			continue
		}
		source = "package p; func _() {\n" + source + "\n}"
		file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
		OK(t, err)
		statements := file.Decls[0].(*ast.FuncDecl).Body.List
		for i, statement := range statements {
			text := source[statement.Pos()-1 : statement.End()-1]
			if _, shown := statement.(*ast.ExprStmt); shown && i == len(statements)-1 {
				text = "show(" + text + ")"
			}
			if assignment, ok := statement.(*ast.AssignStmt); ok {
				for _, left := range assignment.Lhs {
					if name := types.ExprString(left); name == "err" {
						text += "; check(err)"
					} else if name != "_" {
						text += "; _ = " + name
					}
				}
			}
			body.WriteString("{\n" + text + "\n")
			depth++
		}
	}
	return fmt.Sprintf("package main\n%s\nfunc main() {\n%s%s}\n%s", &imports, &body, strings.Repeat("}", depth),
		notebookHelpers)
}

func TestNotebooksRunAsPlainGo(t *testing.T) {
	Long(t)
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	folder := t.TempDir()
	g.Claim(t, "DemoIsland", "DemoCopy", "DemoAuthor", "DemoBook", "DemoStop", "DemoAirport")
	shell(t, g, Root(), "scripts/demo.sh '"+folder+"'")
	names := Must(filepath.Glob(Root() + "/notebooks/*.ipynb"))
	Equal(t, len(names), 5)
	for _, name := range names {
		data := ""
		if strings.Contains(name, "air-routes") { // it is the last, so that the others run without that data too
			data = Data(t, "air-routes")
		}
		var n notebook
		OK(t, json.Unmarshal(Must(os.ReadFile(name)), &n))
		OK(t, os.WriteFile(folder+"/main.go", []byte(n.program(t)), 0o600))
		out := shell(t, g, Root()+"/notebooks", "AIR_ROUTES='"+data+"' go run '"+folder+"/main.go'")
		for _, form := range []string{"text/html", "image/svg+xml"} {
			saved := 0
			for _, cell := range n.Cells {
				for _, output := range cell.Outputs {
					Equal(t, output.Type == "error", false)
					if output.Data[form] != nil {
						saved++
						Equal(t, output.Data["text/plain"] != nil, true)
					}
				}
			}
			if shown := strings.Count(out, form); shown != saved {
				t.Errorf("%s shows %s %d times, but was saved with %d: run it in the kernel again", name,
					form, shown, saved)
			}
		}
	}
}

// The interpreter of gophernotes refuses a whole package for a generic interface, or for an alias
// in an interface's method.
func TestGophernotesCanImportEveryPackage(t *testing.T) {
	Long(t)
	if testing.Short() {
		t.Skip("it compiles every package")
	}
	t.Parallel()
	checked := 0
	for _, p := range Must(packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes},
		module+"...")) {
		if p.Name == "main" || strings.Contains(p.PkgPath, "/internal/") || strings.Contains(p.PkgPath, "/tests/") {
			continue
		}
		Equal(t, len(p.Errors), 0)
		for _, name := range p.Types.Scope().Names() {
			object := p.Types.Scope().Lookup(name)
			if !object.Exported() {
				continue
			}
			checked++
			if generic, ok := object.Type().(interface{ TypeParams() *types.TypeParamList }); ok &&
				generic.TypeParams().Len() > 0 {
				t.Errorf("%s is generic", object)
			}
			if face, ok := object.Type().Underlying().(*types.Interface); ok && hasAlias(face) {
				t.Errorf("%s has an alias in a method", object)
			}
		}
	}
	Equal(t, checked > 50, true)
}

func hasAlias(t types.Type) (found bool) {
	switch t := t.(type) {
	case *types.Alias:
		return t.Obj().Pkg() != nil
	case *types.Interface:
		for method := range t.Methods() {
			found = found || hasAlias(method.Signature())
		}
	case *types.Signature:
		return hasAlias(t.Params()) || hasAlias(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			found = found || hasAlias(v.Type())
		}
	case interface{ Elem() types.Type }:
		return hasAlias(t.Elem())
	}
	return found
}
