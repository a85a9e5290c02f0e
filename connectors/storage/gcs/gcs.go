// Package gcs keeps files in Google Cloud Storage, under names such as gs://bucket/key.
//
// It is a package of its own so that other programs need not compile Google's login.
package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/internal/objects"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// Config says where the store is, and who asks.
type Config struct {
	// Endpoint is https://storage.googleapis.com unless set.
	Endpoint string
	// Token gives an OAuth 2.0 access token, and is called for each request. Without it, requests are anonymous.
	Token func(context.Context) (string, error) `json:"-"`
}

// Format shows no secret, whatever the verb.
func (c Config) Format(out fmt.State, _ rune) {
	_, _ = fmt.Fprintf(out, "{Endpoint:%s}", address.Shown(c.Endpoint))
}

// MarshalJSON gives the endpoint without its login and its query.
func (c Config) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct{ Endpoint string }{address.Shown(c.Endpoint)})
}

// Store is a storage.FileSystem for names that start with gs://. It is safe for concurrent use.
type Store struct{ files }

type files interface{ storage.FileSystem }

// Format shows nothing of the login.
func (Store) Format(out fmt.State, verb rune) { address.PrintAs(out, verb, "gcs.Store") }

const login = `set GOOGLE_APPLICATION_CREDENTIALS, or run "gcloud auth application-default login"`

// New makes a store from the configuration alone.
func New(c Config) *Store {
	endpoint := strings.TrimRight(cmp.Or(c.Endpoint, "https://storage.googleapis.com"), "/")
	s := &service{endpoint: strings.TrimSuffix(endpoint, "/storage/v1")}
	s.Explain = explain
	s.Authorize = func(r *http.Request) error {
		if c.Token == nil {
			return nil
		}
		token, err := c.Token(r.Context())
		if err != nil {
			return fmt.Errorf("log in to Google Cloud: %w", err)
		}
		r.Header.Set("Authorization", "Bearer "+token)
		return nil
	}
	return &Store{objects.Store{Service: s, Scheme: "gs", Form: "gs://BUCKET/KEY", Login: login}}
}

// FromEnv makes a store with Google's Application Default Credentials: the file in GOOGLE_APPLICATION_CREDENTIALS, the
// login of gcloud, or the machine's service account. CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE names another endpoint.
// STORAGE_EMULATOR_HOST names an emulator, for which no login is looked for.
func FromEnv(ctx context.Context) (*Store, error) {
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" {
		if !strings.Contains(emulator, "://") {
			emulator = "http://" + emulator
		}
		return New(Config{Endpoint: emulator}), nil
	}
	// Tokens are renewed under this context, long after the call.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: remote.Silence})
	// A login by way of another service account needs this scope. The roles still decide what is allowed.
	tokens, err := google.DefaultTokenSource(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, fmt.Errorf("%s; a public file needs neither under its https:// address: %w", login, err)
	}
	return New(Config{
		Endpoint: os.Getenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE"),
		Token: func(context.Context) (string, error) {
			token, err := tokens.Token()
			if err != nil {
				return "", fmt.Errorf("%s: %w", login, err)
			}
			return token.AccessToken, nil
		},
	}), nil
}
