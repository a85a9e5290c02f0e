package folder_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestAnExportOnTheWebKeepsItsLoginAndQuery(t *testing.T) {
	files := http.FileServer(http.Dir(Root() + "/tests/promises/testdata/v1"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "word" || r.URL.RawQuery != "sig=1/" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	for _, path := range []string{"/export?sig=1/", "/export/?sig=1/"} {
		at := graph.Location{URL: strings.Replace(server.URL, "//", "//user:word@", 1) + path}
		source := Must(folder.Connector(nil).Source(t.Context(), at))
		tables := Must(source.Describe(t.Context(), graph.Selection{})).Tables
		Equal(t, len(tables), 4)
		for _, table := range tables {
			for _, piece := range Must(source.Pieces(t.Context(), table)) {
				Equal(t, len(Must(Must(source.Read(t.Context(), table, piece)).Collect()).Records()) > 0, true)
			}
		}
	}
}
