package azure

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/lists"
)

const apiVersion = "2023-11-03"

// identity is who asks.
type identity struct {
	account   string
	key       []byte
	signature url.Values
	token     func(context.Context) (string, error)
}

func (i *identity) authorize(r *http.Request) error {
	r.Header.Set("X-Ms-Version", apiVersion)
	r.Header.Set("X-Ms-Date", time.Now().UTC().Format(http.TimeFormat))
	switch {
	case len(i.key) > 0:
		mac := hmac.New(sha256.New, i.key)
		mac.Write([]byte(i.canonical(r)))
		r.Header.Set("Authorization", "SharedKey "+i.account+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	case len(i.signature) > 0:
		r.URL.RawQuery = strings.TrimPrefix(r.URL.RawQuery+"&"+encode(i.signature), "&")
	case i.token != nil:
		token, err := i.token(r.Context())
		if err != nil {
			return fmt.Errorf("log in to Azure: %w", err)
		}
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return nil
}

// canonical gives the text to sign, as "Authorize with Shared Key" in Azure's docs describes it.
func (i *identity) canonical(r *http.Request) string {
	length := ""
	if r.ContentLength > 0 {
		length = strconv.FormatInt(r.ContentLength, 10)
	}
	// The empty lines are for headers that are never sent.
	lines := []string{
		r.Method, "", "", length, "", r.Header.Get("Content-Type"), "", "", r.Header.Get("If-Match"), "", "",
		r.Header.Get("Range"),
	}
	for _, name := range lists.SortedKeys(r.Header) {
		if strings.HasPrefix(name, "X-Ms-") {
			lines = append(lines, strings.ToLower(name)+":"+r.Header.Get(name))
		}
	}
	lines = append(lines, "/"+i.account+r.URL.EscapedPath())
	query := r.URL.Query()
	for _, name := range lists.SortedKeys(query) {
		lines = append(lines, name+":"+query.Get(name))
	}
	return strings.Join(lines, "\n")
}

// encode spells a space as %20, since Azure takes a plus for itself.
func encode(query url.Values) string { return strings.ReplaceAll(query.Encode(), "+", "%20") }
