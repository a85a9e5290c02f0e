// Package filename tells paths from URLs.
package filename

import (
	"os"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/address"
)

var scheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+)://`)

// Scheme gives "s3" for s3://bucket/key, and nothing for a path.
func Scheme(name string) string {
	if m := scheme.FindStringSubmatch(name); m != nil {
		return strings.ToLower(m[1])
	}
	return ""
}

// OnWeb tells whether a name is read over HTTP.
func OnWeb(name string) bool { return Scheme(name) == "http" || Scheme(name) == "https" }

// IsMistypedURL tells whether a name is no file's, but an address with a secret and no proper scheme.
func IsMistypedURL(name string) bool {
	if !address.Stray(name) {
		return false
	}
	_, err := os.Lstat(name)
	return err != nil
}
