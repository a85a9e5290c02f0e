// Package address takes the URLs of servers apart, and keeps their secrets out of sight.
package address

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// DefaultNeo4j is the server where none is named.
const DefaultNeo4j = "neo4j://localhost"

// URL is a server's address.
type URL struct {
	url.URL
	// Product and Security are the two parts of a scheme such as neo4j+s. Security is "", "s" or "ssc".
	Product, Security string
	// Settings are those after the question mark.
	Settings url.Values
}

// Parse also fails where a password has a character that would move a part of it to the host or the path.
// It gives no error, since the parser's own would show the password.
func Parse(text string) (_ URL, ok bool) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Opaque != "" || parsed.Fragment != "" || strings.Contains(parsed.EscapedPath(), "@") {
		return URL{}, false
	}
	for setting := range strings.SplitSeq(parsed.RawQuery, "&") {
		if strings.Contains(setting, "@") && !loginSetting.MatchString(setting) {
			return URL{}, false
		}
	}
	u := URL{URL: *parsed}
	u.Product, u.Security, _ = strings.Cut(u.Scheme, "+")
	u.Settings, err = url.ParseQuery(u.RawQuery)
	return u, err == nil
}

// loginSetting is as PostgreSQL allows.
var loginSetting = regexp.MustCompile(`^(user|password|sslpassword)=`)

// Is tells whether the URL names a host of one of the products, with a known kind of security.
func (u URL) Is(products ...string) bool {
	return u.Hostname() != "" && slices.Contains(products, u.Product) &&
		slices.Contains([]string{"", "s", "ssc"}, u.Security)
}

// HostPort fills in the usual port.
func (u URL) HostPort(usual string) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usual))
}

// Login gives the URL's user and password or, where it has none, those given.
func (u URL) Login(user, password string) (string, string) {
	own, _ := u.User.Password()
	return cmp.Or(u.User.Username(), user), cmp.Or(own, password)
}

// Name gives the path without its outer slashes or, if that is empty, the name given.
func (u URL) Name(otherwise string) string { return cmp.Or(strings.Trim(u.Path, "/"), otherwise) }
