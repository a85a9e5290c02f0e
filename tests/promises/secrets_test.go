package promises

import (
	"encoding/json"
	"fmt"
	"go/types"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/azure"
	"github.com/cypherframe/cypherframe/connectors/storage/gcs"
	"github.com/cypherframe/cypherframe/connectors/storage/s3"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

const secret = "Xq7"

var (
	secretField  = regexp.MustCompile(`(?i)pass(word|phrase)|secret|token$|ticket|credential|.key$`)
	addressField = regexp.MustCompile(`(?i)ur[li]$|endpoint$|address|dsn|^file$|^output$`)
)

// holders are the public structs with such fields.
var holders = []any{
	azure.Config{}, bolt.Config{}, gcs.Config{}, graph.Location{}, graph.Table{}, pipeline.Table{}, s3.Config{},
	search.Options{},
}

// harmless are fields that only look the part, or are functions, which no print looks into.
var harmless = []string{"graph.Fault.File", "pipeline.Options.HashKey"}

func TestEveryStructWithASecretIsKnown(t *testing.T) {
	config := &packages.Config{Dir: Root(), Mode: packages.NeedName | packages.NeedTypes}
	var found, known []string
	for _, p := range Must(packages.Load(config, publicPackages...)) {
		for _, name := range p.Types.Scope().Names() {
			object := p.Types.Scope().Lookup(name)
			_, isType := object.(*types.TypeName)
			if isType && object.Exported() && !isPrivate(p.PkgPath) && holdsSecret(p.Name+"."+name, object.Type()) {
				found = append(found, p.Name+"."+name)
			}
		}
	}
	for _, holder := range holders {
		known = append(known, reflect.TypeOf(holder).String())
	}
	slices.Sort(found)
	Equal(t, found, known)
}

func holdsSecret(name string, t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return false
	}
	for f := range fields.Fields() {
		text := strings.HasSuffix(f.Type().Underlying().String(), "string") || f.Type().String() == "[]byte"
		telling := secretField.MatchString(f.Name()) || f.Exported() && addressField.MatchString(f.Name())
		if text && telling && !slices.Contains(harmless, name+"."+f.Name()) ||
			f.Embedded() && holdsSecret(name, f.Type()) {
			return true
		}
	}
	return false
}

// fill puts a secret in every field that may hold one.
func fill(v reflect.Value, url string) {
	for i := range v.NumField() {
		switch f, name := v.Field(i), v.Type().Field(i).Name; {
		case !f.CanSet():
		case f.Kind() == reflect.Struct:
			fill(f, url)
		case f.Kind() != reflect.String:
		case secretField.MatchString(name):
			f.SetString(secret)
		case addressField.MatchString(name):
			f.SetString(url)
		}
	}
}

// strays are addresses whose scheme is missing, mistyped or unknown.
var strays = []string{
	"//me:PW@HOST", "me:PW@HOST/f.csv", "me:PW/PW@HOST/f.csv", ":PW@HOST", "://me:PW@HOST",
	"https:/me:PW@HOST/f.csv", "https//me:PW@HOST/f.csv", "https:///me:PW@HOST/f.csv",
	"https:me:PW@HOST/f.csv", "neo4j/me:PW@HOST", " https://me:PW@HOST/f.csv", `https:\\me:PW@HOST`,
	"htps://me:PW@HOST/f.csv", "s3://me:PW/PW@bucket/f.csv", "jdbc:mysql://me:PW@HOST/db",
	"me:PW@tcp(HOST)/db", "sqlite://me:PW@HOST", "bulk://me:PW@HOST", "bulk:neo4j://me:PW@HOST",
	"host=HOST password=PW port=1", "Server=HOST;Pwd=PW;Port:1", "HOST/f.csv?signature=PW",
	"HOST/export?token=PW", "HOST/export?token=PW/PW&format=csv",
}

func TestNoStructShowsASecret(t *testing.T) {
	for _, url := range append([]string{"neo4j://me:PW@host/db", "https://host/a.csv?signature=PW"}, strays...) {
		url = strings.ReplaceAll(url, "PW", secret)
		table := pipeline.Table{}
		fill(reflect.ValueOf(&table).Elem(), url)
		values := []any{
			pipeline.Pipeline{To: table.From, Tables: map[string]pipeline.Table{"a": table}},
			pipeline.Transfer{From: table.From}, graph.Layout{Tables: map[string]graph.Table{"a": table.Table}},
			file.ReadOptions{Storage: Must(azure.New(azure.Config{Account: "lake", SASToken: "sig=" + secret}))},
			file.ReadOptions{Storage: s3.New(s3.Config{AccessKey: secret, SecretKey: secret})},
		}
		for _, holder := range holders {
			v := reflect.New(reflect.TypeOf(holder))
			fill(v.Elem(), url)
			values = append(values, v.Interface(), v.Elem().Interface())
		}
		for _, v := range values {
			var out strings.Builder
			for _, nested := range []any{v, []any{v}, map[string]any{"a": v}, &struct{ Inner any }{v}} {
				for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
					fmt.Fprintf(&out, verb+"\n", nested)
				}
				slog.New(slog.NewTextHandler(&out, nil)).Info("", "a", nested)
				slog.New(slog.NewJSONHandler(&out, nil)).Info("", "a", nested)
				out.Write(Must(json.Marshal(nested)))
			}
			if strings.Contains(out.String(), secret) {
				t.Fatalf("%T shows a secret of %s:\n%s", v, url, &out)
			}
		}
	}
}

func TestJSONKeepsWhatIsNoSecret(t *testing.T) {
	table := pipeline.Table{Of: "a", From: graph.Location{URL: "neo4j://me:pw@host", User: "me", Password: "pw"}}
	table.File, table.Format = "./a:b@c.csv", "csv"
	var back pipeline.Table
	OK(t, json.Unmarshal(Must(json.Marshal(table)), &back))
	table.From.URL, table.From.Password = "neo4j://host", "***"
	Equal(t, back, table)
}

func TestNoErrorShowsTheSecretOfAStrayAddress(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx := t.Context()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	opts := pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir(), Connectors: map[string]graph.Connector{
		"": folder.Connector(nil), "sqlite": sqldb.Connector(sqldb.Options{}), "bulk": bulk.Connector(),
	}}
	rows := func() *frame.Stream { return Must(frame.FromRows([]string{"a"}, [][]any{{1}})).Stream() }
	OK(t, file.Write(ctx, "a.csv", rows(), file.WriteOptions{}))
	run := func(text string, args ...any) error {
		p, err := pipeline.Parse("jobs/job.yaml", fmt.Appendf(nil, "version: 1\n"+text, args...), nil)
		if err == nil {
			_, err = p.Run(ctx, opts)
		}
		return err
	}
	second := func(_ any, err error) error { return err }
	for _, stray := range strays {
		name := strings.NewReplacer("PW", secret, "HOST", server.Listener.Addr().String()).Replace(stray)
		at := graph.Location{URL: name}
		for i, err := range []error{
			second(bolt.Open(ctx, bolt.Config{URL: name})),
			second(storage.Local{}.Open(ctx, name)),
			second(storage.Schemes{}.Create(ctx, name)),
			second(file.Open(ctx, name, file.ReadOptions{})),
			second(file.Open(ctx, name, file.ReadOptions{Format: file.CSV})),
			file.Write(ctx, name, rows(), file.WriteOptions{}),
			file.Write(ctx, name, rows(), file.WriteOptions{Format: file.Parquet}),
			second(pipeline.Copy(ctx, pipeline.Transfer{From: at, To: graph.Location{URL: "out"}}, opts)),
			run("to: %q\ntables: {a: {file: ../a.csv}}\nnodes: [{table: a, labels: [A], key: [a]}]", name),
			run("tables: {a: {file: %q, output: b.csv}}", name),
			run("tables: {a: {file: ../a.csv, output: %q}}", name),
		} {
			if err == nil || strings.Contains(err.Error(), secret) {
				t.Errorf("call %d with %s: %v", i, name, err)
			}
		}
	}
	// Paths with such marks still work.
	for _, name := range []string{"./a:b@c.csv", "me@10:30.csv"} {
		OK(t, file.Write(ctx, name, rows(), file.WriteOptions{}))
		OK(t, Must(file.Open(ctx, strings.TrimPrefix(name, "./"), file.ReadOptions{})).Close())
	}
}
