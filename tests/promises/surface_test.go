// Package promises fails when a change would break a program that uses cypherframe, or data that it has stored.
//
// With -record it adds what is new to testdata. It never changes or removes what is there.
package promises

import (
	"fmt"
	"go/types"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

var publicPackages = []string{
	"./change", "./connectors/...", "./frame", "./graph", "./pipeline", "./read", "./schema", "./write",
}

// unpromised are the names that docs/compatibility.md leaves out of the promise.
var unpromised = regexp.MustCompile(`type Stage |OpenStage\(|\.Cluster |Piece\.Parts? `)

// The keys of files and of JSON reports are in the tags of the fields.
func TestPublicAPI(t *testing.T) {
	const module = "github.com/cypherframe/cypherframe/"
	config := &packages.Config{Dir: Root(), Mode: packages.NeedName | packages.NeedTypes}
	var lines []string
	for _, p := range Must(packages.Load(config, publicPackages...)) {
		Equal(t, len(p.Errors), 0)
		if isPrivate(p.PkgPath) {
			continue
		}
		docs := documented(p.Name)
		for _, name := range p.Types.Scope().Names() {
			object := p.Types.Scope().Lookup(name)
			if !object.Exported() {
				continue
			}
			promised := slices.DeleteFunc(features(object), unpromised.MatchString)
			if len(promised) > 0 && !strings.Contains(docs, "`"+name+"`") {
				t.Errorf("%s.%s is not in docs/reference/api.md: add it, or make it internal", p.Name, name)
			}
			for _, line := range promised {
				lines = append(lines, strings.ReplaceAll(p.PkgPath+": "+line, module, ""))
				if strings.Contains(line, "/internal/") {
					t.Errorf("a user cannot name an internal type: %s", line)
				}
			}
		}
	}
	KeepsPromises(t, "testdata/api.txt", lines)
}

// documented gives the section of the list of Go names whose heading has a package.
func documented(pkg string) string {
	page := Must(os.ReadFile(Root() + "/docs/reference/api.md"))
	for section := range strings.SplitSeq(string(page), "\n## ") {
		heading, body, _ := strings.Cut(section, "\n")
		if slices.Contains(strings.Split(heading, ", "), pkg) {
			return body
		}
	}
	return ""
}

// The names of parameters and results are no part of the promise.
var parameterName, onlyResult = regexp.MustCompile(`(\(|, )[a-z_#]\w* `), regexp.MustCompile(`\) \(([^(),]+)\)`)

// features gives a line for each thing that a program may rely on. An interface is one line, since
// a new method breaks its implementations.
func features(object types.Object) (lines []string) {
	spell := func(t types.Type) string {
		return onlyResult.ReplaceAllString(
			parameterName.ReplaceAllString(types.TypeString(t, types.RelativeTo(object.Pkg())), "$1"), ") $1")
	}
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.Func:
		return []string{"func " + name + strings.TrimPrefix(spell(object.Type()), "func")}
	case *types.Var:
		return []string{"var " + name + " " + spell(object.Type())}
	}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		lines = append(lines, "type "+name+" struct")
		for i := range fields.NumFields() {
			if f := fields.Field(i); f.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
				line := fmt.Sprintf("field %s.%s %s", name, f.Name(), spell(f.Type()))
				if f.Embedded() {
					line += ", embedded"
				} else if key != "" && key != "-" {
					line += ", key " + key
				}
				lines = append(lines, line)
			}
		}
	} else {
		lines = append(lines, "type "+name+" "+spell(object.Type().Underlying()))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if receiver := "*" + name; method.Obj().Exported() {
			if types.NewMethodSet(object.Type()).Lookup(object.Pkg(), method.Obj().Name()) != nil {
				receiver = name
			}
			lines = append(lines, fmt.Sprintf("method (%s) %s%s", receiver, method.Obj().Name(),
				strings.TrimPrefix(spell(method.Type()), "func")))
		}
	}
	return lines
}

// isPrivate tells a package that no user's program imports.
func isPrivate(path string) bool {
	return strings.Contains(path, "/internal/") || strings.Contains(path, "/tests/")
}
