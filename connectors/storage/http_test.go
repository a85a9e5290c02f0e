package storage_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/storage"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func serve(t *testing.T, handler http.HandlerFunc) (storage.HTTP, string) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return storage.HTTP{Client: server.Client()}, server.URL
}

func ranged(w http.ResponseWriter, r *http.Request, text string) {
	w.Header().Set("ETag", fmt.Sprintf("%q", text))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
}

func whole(t *testing.T, files storage.FileSystem, name string) (string, error) {
	file, err := files.Open(t.Context(), name)
	if err != nil {
		return "", err
	}
	defer func() { OK(t, file.Close()) }()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()+10))
	return string(data), err
}

func TestHTTP(t *testing.T) {
	var requests atomic.Int64
	web, address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch n := requests.Add(1); {
		case r.URL.Path == "/absent":
			http.NotFound(w, r)
		case r.URL.Path == "/empty":
			ranged(w, r, "")
		case r.URL.Path == "/changing":
			ranged(w, r, fmt.Sprint("version ", n))
		case r.URL.Path == "/no-ranges":
			Must(io.WriteString(w, "the text"))
		case r.URL.Path == "/busy" && n%2 == 1:
			http.Error(w, "a page that is longer than the file", http.StatusServiceUnavailable)
		case r.URL.Path == "/cut-download", r.URL.Path == "/cut-once" && n == 2:
			w.Header().Set("Content-Length", "8")
			w.Header().Set("ETag", `"the text"`)
			if r.URL.Path == "/cut-once" {
				w.Header().Set("Content-Range", "bytes 0-7/8")
				w.WriteHeader(http.StatusPartialContent)
			}
			Must(io.WriteString(w, "the"))
		default:
			ranged(w, r, "the text")
		}
	})
	for path, want := range map[string]string{
		"/plain": "the text", "/empty": "", "/no-ranges": "the text", "/busy": "the text", "/cut-once": "the text",
	} {
		requests.Store(0)
		Equal(t, Must(whole(t, web, address+path)), want)
	}
	for path, want := range map[string]string{
		"/absent": "404", "/changing": "has changed", "/cut-download": "broke off",
	} {
		_, err := whole(t, web, address+path)
		Fails(t, err, want)
	}
	_, err := web.Create(t.Context(), address)
	Fails(t, err, "can only be read")
	_, err = whole(t, storage.Schemes{}, address)
	Fails(t, err, "certificate")
}

func TestTheSecretsOfAURLAreSentAndNeverShown(t *testing.T) {
	web, address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" || r.URL.Query().Get("token") != "s3cret" {
			http.Error(w, "", http.StatusForbidden)
			return
		}
		ranged(w, r, "a,b\n1,2\n1,2,3\n")
	})
	for query, want := range map[string]string{"?token=s3cret": "line 3", "?wrong=s3cret": "403"} {
		_, err := csv.Open(t.Context(), strings.Replace(address, "//", "//u:s3cret@", 1)+"/t.csv"+query,
			csv.ReadOptions{Storage: web})
		Fails(t, err, address+"/t.csv", want)
		Equal(t, strings.Contains(err.Error(), "s3cret"), false)
	}
	_, err := csv.Open(t.Context(), strings.Replace(address, "//", "//u:s3cret#x@", 1), csv.ReadOptions{Storage: web})
	Fails(t, err, "not a valid URL")
	Equal(t, strings.Contains(err.Error(), "s3cret"), false)
}
