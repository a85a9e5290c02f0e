package storage_test

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/storage/azure"
	"github.com/cypherframe/cypherframe/connectors/storage/gcs"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Both the store and the issuer of tokens are mocks, since fake-gcs-server checks no login.
func TestGoogleLogsInWithTheKeyOfAServiceAccount(t *testing.T) {
	var issued atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			issued.Add(1)
			_, _ = fmt.Fprint(w, `{"access_token": "s3cret", "expires_in": 3600}`)
		case r.Header.Get("Authorization") != "Bearer s3cret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodGet && r.URL.Path == "/storage/v1/b/lake/o": // the account may only create
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	private := Must(x509.MarshalPKCS8PrivateKey(Must(rsa.GenerateKey(rand.Reader, 2048))))
	file := filepath.Join(t.TempDir(), "key.json")
	OK(t, os.WriteFile(file, Must(json.Marshal(map[string]string{
		"type": "service_account", "client_email": "test@example.com", "token_uri": server.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	})), 0o600))
	t.Setenv("STORAGE_EMULATOR_HOST", "")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	t.Setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", server.URL+"/storage/v1/")

	ended, cancel := context.WithCancel(t.Context())
	store := Must(gcs.FromEnv(ended))
	cancel()
	OK(t, upload(t.Context(), store, "gs://lake/a", []byte("x"), nil))
	Equal(t, issued.Load(), 1)

	_, err := gcs.New(gcs.Config{Endpoint: server.URL}).Create(t.Context(), "gs://lake/a")
	Fails(t, err, "access is denied", "GOOGLE_APPLICATION_CREDENTIALS")
	Equal(t, errors.Is(err, fs.ErrPermission), true)
}

// accountSignature is a shared access signature of the test account, for all that a store does.
func accountSignature() string {
	query := url.Values{
		"sv": {"2020-12-06"}, "ss": {"b"}, "srt": {"co"}, "sp": {"rwdlc"}, "se": {"2999-01-01T00:00:00Z"},
	}
	mac := hmac.New(sha256.New, []byte("test-secret"))
	_, _ = fmt.Fprintf(mac, "test\n%s\nb\nco\n\n%s\n\n\n%s\n\n", query.Get("sp"), query.Get("se"), query.Get("sv"))
	query.Set("sig", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return query.Encode()
}

func TestAzureLogsInWithAConnectionStringOrASignature(t *testing.T) {
	endpoint, folder := Cloud(t, "az")
	const whole = "AZURE_STORAGE_CONNECTION_STRING"
	for i, settings := range []map[string]string{
		{whole: "AccountName=test;AccountKey=dGVzdC1zZWNyZXQ=;BlobEndpoint=" + endpoint + ";"},
		{whole: "BlobEndpoint=" + endpoint + "/;SharedAccessSignature=" + accountSignature()},
		{whole: "", "AZURE_STORAGE_SAS_TOKEN": "?" + accountSignature()},
	} {
		t.Setenv("AZURE_STORAGE_KEY", "")
		for name, setting := range settings {
			t.Setenv(name, setting)
		}
		store := Must(azure.FromEnv(t.Context()))
		name := fmt.Sprint(folder, "/", i)
		OK(t, upload(t.Context(), store, name, []byte(name), nil))
		Equal(t, string(get(t, store, name)), name)
		Equal(t, len(Must(store.List(t.Context(), folder))), i+1)
	}
	_, err := Must(azure.New(azure.Config{Endpoint: endpoint})).List(t.Context(), folder)
	Fails(t, err, "access is denied")
}

func TestAzureSendsATokenAndShowsNoSecret(t *testing.T) {
	var sent atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.Header.Get("Authorization"))
		w.Header().Set("x-ms-meta-hdi_isfolder", "true")
	}))
	token := func(context.Context) (string, error) { return "s3cret", nil }
	_, err := Must(azure.New(azure.Config{Endpoint: server.URL, Token: token})).Open(t.Context(), "az://lake/folder")
	Equal(t, errors.Is(err, fs.ErrNotExist), true)
	Equal(t, sent.Load(), any("Bearer s3cret"))

	server.Close()
	gone := Must(azure.New(azure.Config{Endpoint: server.URL, SASToken: "sig=s3cret"}))
	_, err = gone.Open(t.Context(), "az://lake/a")
	failures := map[string]error{"refused": err}
	_, failures["Base64"] = azure.New(azure.Config{Account: "test", AccountKey: "s3cret!"})
	_, failures["AZURE_STORAGE_ACCOUNT"] = azure.New(azure.Config{Account: "s3cret!"})
	_, failures["not a URL"] = azure.New(azure.Config{Endpoint: "s3cret"})
	for want, err := range failures {
		Fails(t, err, want)
		Equal(t, strings.Contains(err.Error(), "s3cret"), false)
	}
}
