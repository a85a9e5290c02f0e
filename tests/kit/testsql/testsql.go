// Package testsql gives each test a database of its own, on the real servers of scripts/services.sh or in SQLite.
package testsql

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// The kinds of database.
const (
	Postgres = "postgres"
	MySQL    = "mysql"
	MariaDB  = "mariadb"
	SQLite   = "sqlite"
)

// DB is one test's database.
type DB struct {
	// Kind is MySQL for MariaDB too, which Server tells apart.
	Kind, Server, Name, URL string
	t                       testing.TB
	server                  *url.URL
	program                 string
}

// Each runs a test on an empty database of every kind.
func Each(t *testing.T, test func(*testing.T, *DB)) {
	for _, kind := range []string{Postgres, MySQL, MariaDB, SQLite} {
		t.Run(kind, func(t *testing.T) { test(t, New(t, kind)) })
	}
}

// New makes an empty database, and drops it after the test.
func New(t testing.TB, kind string) *DB {
	t.Helper()
	db := &DB{Kind: strings.Replace(kind, MariaDB, MySQL, 1), Server: kind, t: t}
	if kind == SQLite {
		db.Name = filepath.Join(t.TempDir(), "a #1?.db")
		db.URL = "sqlite:" + db.Name
		return db
	}
	if !strings.Contains(testenv.Services(t, "status", kind), "running") {
		testenv.Missing(t, "%s is not running: run make test, or scripts/services.sh start %[1]s", kind)
	}
	db.server = testenv.Must(url.Parse(testenv.Services(t, "url", kind)))
	db.program = filepath.Join(testenv.Services(t, "path", kind), strings.Replace(kind, Postgres, "psql", 1))
	db.Name = "test_" + strings.ToLower(rand.Text()[:8])
	db.URL = db.server.String() + "/" + db.Name
	db.Create()
	t.Cleanup(func() {
		db.client("", map[string]string{
			Postgres: "DROP DATABASE " + db.Name + " WITH (FORCE)", MySQL: "DROP DATABASE " + db.Name,
		}[db.Kind])
	})
	return db
}

// Create makes the database again, on a server that has lost it in a restart.
func (db *DB) Create() { db.client("", "CREATE DATABASE "+db.Name) }

// Run runs statements in the database's own client. Double quotes are for names, even in MySQL.
func (db *DB) Run(script string) {
	db.t.Helper()
	if db.Kind != SQLite {
		db.client(db.Name, script)
		return
	}
	file := testenv.Must(sql.Open("sqlite", (&url.URL{Scheme: "file", Path: db.Name}).String()))
	_, err := file.Exec(script)
	testenv.OK(db.t, err)
	testenv.OK(db.t, file.Close())
}

// Query gives a line for each row, with a bar between its cells, as the database's own client spells them.
func (db *DB) Query(query string) []string {
	db.t.Helper()
	if db.Kind != SQLite {
		return strings.FieldsFunc(strings.ReplaceAll(db.client(db.Name, query), "\t", "|"),
			func(r rune) bool { return r == '\n' })
	}
	file := testenv.Must(sql.Open("sqlite", (&url.URL{Scheme: "file", Path: db.Name}).String()))
	defer func() { testenv.OK(db.t, file.Close()) }()
	rows := testenv.Must(file.Query(query))
	defer func() { testenv.OK(db.t, errors.Join(rows.Err(), rows.Close())) }()
	lines := []string{}
	for rows.Next() {
		texts := make([]sql.NullString, len(testenv.Must(rows.Columns())))
		var cells []any
		for i := range texts {
			cells = append(cells, &texts[i])
		}
		testenv.OK(db.t, rows.Scan(cells...))
		line := ""
		for _, text := range texts {
			line += "|" + cmp.Or(text.String, map[bool]string{false: "NULL"}[text.Valid])
		}
		lines = append(lines, line[1:])
	}
	return lines
}

func (db *DB) client(name, script string) string {
	db.t.Helper()
	host := db.server.Hostname()
	port := db.server.Port()
	user := db.server.User.Username()
	command := exec.Command(db.program, "-XqAt", "-P", "null=NULL", "-v", "ON_ERROR_STOP=1",
		"-h", host, "-p", port, "-U", user, "-d", name)
	if db.Kind == MySQL {
		command = exec.Command(db.program, "--no-defaults", "-h", host, "-P", port, "-u", user, "--database="+name,
			"--default-character-set=utf8mb4", "--skip-column-names", "--raw",
			"--init-command=SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,ALLOW_INVALID_DATES'")
	}
	password, _ := db.server.User.Password()
	command.Env = []string{"PGPASSWORD=" + password, "PGCLIENTENCODING=UTF8", "MYSQL_PWD=" + password}
	command.Stdin = strings.NewReader(script)
	var messages strings.Builder
	command.Stderr = &messages
	out, err := command.Output()
	if err != nil {
		db.t.Fatalf("%s: %v\n%s", db.Kind, err, &messages)
	}
	return string(out)
}

// Chinook fills the database with Luis Rocha's sample of a music shop.
func (db *DB) Chinook() *DB {
	db.t.Helper()
	file := map[string]string{Postgres: "PostgreSql.sql", MySQL: "MySql.sql", SQLite: "Sqlite.sqlite"}[db.Kind]
	content := testenv.Must(os.ReadFile(testenv.Data(db.t, "chinook/Chinook_"+file)))
	if db.Kind == SQLite {
		testenv.OK(db.t, os.WriteFile(db.Name, content, 0o644))
		return db
	}
	// What comes before the first table makes a database of its own.
	db.Run(string(content[strings.Index(string(content), "CREATE TABLE"):]))
	return db
}
