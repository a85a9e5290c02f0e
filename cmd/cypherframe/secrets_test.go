package main

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// Both ends of each password are this, so that a part of one shows too.
const secret = "Xq7"

// runHiding runs the command in a folder of its own, and fails if a text is in what it prints, or
// in any file that it leaves.
func runHiding(t *testing.T, hidden string, env []string, args ...string) (printed string, err error) {
	t.Helper()
	folder := t.TempDir()
	c := exec.Command("cypherframe", args...)
	c.Dir = folder
	c.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + folder, "GORACE=atexit_sleep_ms=0"}, env...)
	out, err := c.CombinedOutput()
	if bytes.Contains(out, []byte(hidden)) {
		t.Errorf("%q shows the password:\n%s", args, out)
	}
	OK(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.Contains(path, hidden) ||
			!entry.IsDir() && bytes.Contains(Must(os.ReadFile(path)), []byte(hidden))) {
			t.Errorf("%q leaves the password in %s", args, path)
		}
		return err
	}))
	return string(out), err
}

func TestNoFailureShowsAPassword(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts the command more than a hundred times")
	}
	t.Parallel()
	// This server turns everyone away.
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			_, _ = c.Write([]byte("HTTP/1.1 400 Bad Request\r\n\r\n")) // without a word, it might be a busy one
			_ = c.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, c)
			_ = c.Close()
		}
	}()
	host := listener.Addr().String()
	for scheme, commands := range map[string][]string{
		"neo4j":    {"schema --url %s", "copy %s out --json", "verify out %s", "cleanup %s"},
		"bolt+s":   {"plan %s out", "sync --once %s out", "schema %s", "%s"},
		"postgres": {"copy %s out --json", "show %s", "run %s", "copy out %s --json"}, "mysql": {
			"plan %s out", "read query %s --limit %[1]s", "copy out %s --overwrite",
		}, "gremlin": {"plan %s out"}, "cosmos": {"copy %s out"},
		"kafka": {"sync --once %s out"}, "opensearch": {"cleanup %s"}, "elasticsearch+ssc": {"cleanup %s"},
		"ftp": {"copy %s out", "show %s"},
	} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			path := map[string]string{"cosmos": "/db/graph", "kafka": "/topic"}[scheme]
			// An unescaped @ would name another host, so each is followed by the same one.
			for _, middle := range []string{"", "%2F", "/", "#", "% \"", "@" + host + "/", "@" + host + "?"} {
				location := scheme + "://user:" + secret + middle + secret + "@" + host + path
				for _, command := range commands {
					failsWithoutSecret(t, command, strings.NewReplacer("%s", location, "%[1]s", location).Replace)
				}
			}
		})
	}
	for _, typo := range []string{"neo4j//", "postgres//", "bolt+s;//"} {
		for _, command := range []string{"copy", "plan"} {
			printed, _ := runHiding(t, secret, nil, command, typo+"user:"+secret+"@"+host, "out")
			Says(t, []string{printed}, "error: ", "URL", "://")
		}
	}
	for _, location := range []string{
		"http://user:" + secret + "@" + host + "/a.csv", "https://" + host + "/a.csv?signature=" + secret,
	} {
		_, err := runHiding(t, secret, nil, "show",
			strings.Replace(location, host, strings.TrimPrefix(refusing(t), "http://"), 1))
		Fails(t, err, "exit status 1")
	}
}

func TestAnAddressWithNoSchemeShowsNoPassword(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts the command more than a hundred times")
	}
	t.Parallel()
	filler := strings.NewReplacer("PW", secret, "HOST", strings.TrimPrefix(refusing(t), "http://"))
	commands := []string{
		"copy %s out --json", "copy out %s", "plan %s out", "verify %s out", "show %s", "run %s", "cleanup %s",
		"sync --once %s out", "schema --url=%s", "show - --input-format csv -o %s", "%s",
		"copy %s out --temporal HOST --work-dir w",
	}
	for _, location := range []string{
		"//me:PW@HOST", "me:PW@HOST/f.csv", "neo4j:/me:PW@HOST", "neo4j/me:PW@HOST",
		"https//me:PW/PW@HOST/f.csv", "https:/me:PW@HOST/f.csv", "://me:PW@HOST",
		"sqlite://me:PW@HOST", "host=HOST password=PW", "HOST/f.csv?signature=PW",
	} {
		for _, command := range commands {
			failsWithoutSecret(t, command, func(arg string) string {
				return filler.Replace(strings.ReplaceAll(arg, "%s", location))
			})
		}
	}
}

// failsWithoutSecret fills in each argument of a command, which must then fail without showing the secret.
func failsWithoutSecret(t *testing.T, command string, fill func(string) string) {
	t.Helper()
	args := strings.Fields(command)
	for i := range args {
		args[i] = fill(args[i])
	}
	printed, err := runHiding(t, secret, nil, args...)
	if err == nil || !strings.Contains(printed, "error: ") {
		t.Errorf("%q did not fail:\n%s", args, printed)
	}
}

func refusing(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.URL
}

func TestNoJobShowsOrStoresAPassword(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (:Port)-[:FERRY]->(:Port)")
	from := testgremlin.New(t, "other")
	from.Run("g.addV('Port').iterate()", nil)
	sources := []string{g.URL, from.URL}
	for _, kind := range []string{testsql.Postgres, testsql.MySQL, testsql.MariaDB} {
		db := testsql.New(t, kind)
		db.Run("CREATE TABLE port (id int PRIMARY KEY); INSERT INTO port VALUES (1)")
		sources = append(sources, db.URL)
	}
	sources = append(sources, strings.Replace(sources[2], ":test-password", "", 1)+"?password=test-password")
	for _, source := range sources {
		at := Must(url.Parse(source))
		password, _ := at.User.Password()
		at.User = url.User(at.User.Username())
		at.RawQuery = ""
		password = cmp.Or(password, "test-password")
		for _, location := range []string{source, at.String()} {
			for _, args := range [][]string{{"plan", location, "out"}, {"copy", location, "out", "--json"}} {
				printed, err := runHiding(t, password, []string{"CYPHERFRAME_FROM_PASSWORD=" + password}, args...)
				OK(t, errorWith(err, []byte(printed)))
			}
		}
	}
	// What a sync stores in its target names its source.
	to := testgraph.Whole(t, testgraph.Neo4j2026)
	printed, err := runHiding(t, "test-password", nil, "sync", "--once", "--capture", "diff", "--json", g.URL, to.URL)
	OK(t, errorWith(err, []byte(printed)))
	Equal(t, strings.Contains(strings.Join(to.Dump(t), ""), "test-password"), false)
}

func TestACopyToSQLShowsAndStoresNoPassword(t *testing.T) {
	const password = "test-password"
	testgraph.Share(t) // another package switches MySQL's local_infile
	from := testsql.New(t, testsql.SQLite)
	from.Run("CREATE TABLE port (id int PRIMARY KEY); INSERT INTO port VALUES (1)")
	for _, kind := range []string{testsql.Postgres, testsql.MySQL} {
		db := testsql.New(t, kind)
		bare := strings.Replace(db.URL, ":"+password, "", 1)
		for _, args := range [][]string{
			{"copy", from.URL, db.URL, "--json"}, {"copy", from.URL, bare, "--overwrite"}, {"verify", from.URL, db.URL},
		} {
			printed, err := runHiding(t, password, []string{"CYPHERFRAME_TO_PASSWORD=" + password}, args...)
			OK(t, errorWith(err, []byte(printed)))
		}
		printed, _ := runHiding(t, password, nil, "copy", from.URL, db.URL)
		Says(t, []string{printed}, `add --overwrite, which drops "Port"`)
		Equal(t, strings.Contains(strings.Join(db.Query("SELECT * FROM _cypherframe"), ""), password), false)
	}
}
