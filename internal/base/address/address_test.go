package address_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/internal/base/address"
)

func TestSchemesAndKinds(t *testing.T) {
	for _, c := range []struct {
		location, scheme string
		kind             address.Kind
	}{
		{"Neo4j+S://host", "neo4j+s", address.Neo4j},
		{"NEO4J+ssc//host", "neo4j+ssc", address.Neo4j},
		{"postgres;//host", "postgres", address.SQL},
		{"sqlite:shop.db", "sqlite", address.SQL},
		{"sqlite//shop.db", "", address.Folder},
		{"backup//monday", "", address.Folder},
		{`C:\backup`, "", address.Folder},
		{"./a:b", "", address.Folder},
		{"https://host/a.csv", "https", address.Web},
		{"other://host", "other", ""},
	} {
		scheme := address.Scheme(c.location)
		kind := address.KindOf(c.location)
		if scheme != c.scheme || kind != c.kind {
			t.Errorf("%s has the scheme %q and is %q", c.location, scheme, kind)
		}
	}
}

func TestCutPassword(t *testing.T) {
	for location, want := range map[string][]string{
		"neo4j://ada:a%2Fb@host/db":               {"neo4j://host/db", "ada", "a/b"},
		"neo4j://ada@host":                        {"neo4j://ada@host", "", ""},
		"postgres://host/db?password=b&sslmode=x": {"postgres://host/db?sslmode=x", "", "b"},
		"s3://lake/a@b:c":                         {"s3://lake/a@b:c", "", ""},
	} {
		rest, user, password, err := address.CutPassword(location)
		if got := []string{rest, user, password}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v", location, got, err)
		}
	}
}

func TestWhatCannotBeCutIsStillFound(t *testing.T) {
	for _, location := range []string{"neo4j://ada:a/hunter2@host", "https://host/a.csv?sig=hunter2"} {
		if _, _, _, err := address.CutPassword(location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives the error %v", location, err)
		}
		if found := address.Secrets(location); !strings.Contains(strings.Join(found, " "), "hunter2") {
			t.Errorf("%s has the secrets %q", location, found)
		}
	}
}

func TestTheScopeHasOnlySettingsThatChooseData(t *testing.T) {
	for url, chooses := range map[string]bool{
		"postgres://h/db?SEARCH_PATH=a": true, "postgresql://h/db?options=--search-path%3Da": true,
		"postgres:///?dbname=a": true, "postgres://h/db?options=-cwork_mem%3D8MB&password=a": false,
		"https://h/file.csv?port=1": false,
	} {
		if scope := address.Scope(url); (scope != "") != chooses {
			t.Errorf("the scope of %s is %q", url, scope)
		}
	}
}
