package address

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Public gives a URL without its login and its query, or only its scheme if no part is known to be safe.
// A database fills in an empty path.
func Public(text, database string) string {
	u, ok := parseAny(text)
	if !ok || u.Host == "" && Stray(text) {
		scheme := schemeWord.FindString(strings.ToLower(strings.TrimSpace(text)))
		return strings.TrimRight(scheme, ":;/") + "://…"
	}
	u.User = nil
	u.RawQuery, u.Fragment = "", ""
	u.ForceQuery = false
	if u.Name("") == "" && database != "" {
		u.Path = "/" + database
	}
	return u.String()
}

// Scope gives what Public leaves out, although it decides which data the URL names. Only PostgreSQL has such settings.
func Scope(text string) string {
	u, _ := Parse(text)
	scope := url.Values{}
	for name := range u.Settings {
		if strings.HasPrefix(u.Product, "postgres") && scopeSetting.MatchString(name+"="+u.Settings.Get(name)) {
			scope[name] = u.Settings[name]
		}
	}
	return scope.Encode()
}

var scopeSetting = regexp.MustCompile(`(?i)^((host|port|service|dbname|database)=|(options=.*)?search[_-]path=)`)

// parseAny also takes the address of a file, whose name may well have an @.
func parseAny(text string) (_ URL, ok bool) {
	file, err := url.Parse(text)
	if err == nil && file.Host != "" && (kinds[file.Scheme] == Web || isCloud(file.Scheme)) {
		return URL{URL: *file}, true
	}
	return Parse(text)
}

// Shown gives a path or a URL as it may be shown.
func Shown(name string) string {
	if whole.MatchString(name) {
		return Public(name, "")
	}
	if Stray(name) {
		return Mask(name, name)
	}
	return name
}

// Stray tells whether a name that would pass for a path is rather an address with a secret, whose scheme is missing
// or mistyped. A path that starts with ./ or ../ never is.
func Stray(name string) bool { return !whole.MatchString(name) && secretIn(name) != "" }

var (
	schemeWord = regexp.MustCompile(`^[a-z][a-z0-9+.-]*[:;/]`)
	// whole finds a name that starts as a URL should.
	whole = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)
	// inText finds a password in a URL, or in a connection string such as PostgreSQL's or Azure's.
	inText = regexp.MustCompile(
		`(://[^\s:/@]*:)\S+(@)|(?i:\b((?:(?:ssl)?password|pwd|accountkey)=)(?:'[^']*'|[^\s;&]+))`)
	// inURL finds one in a text that is known to be a single URL, where it may have spaces.
	inURL = regexp.MustCompile(`(?s)://[^:/]*(:.+@)`)
	// plainPath finds what is meant as a path, whatever follows.
	plainPath = regexp.MustCompile(`^(\.\.?[/\\]|[a-zA-Z]:[/\\])`)
	// localScheme is followed by a path.
	localScheme = regexp.MustCompile(`^(?i:sqlite|bulk):(//)?`)
	// inStray finds the secret of an address with no proper scheme.
	inStray = []*regexp.Regexp{
		regexp.MustCompile(`(?s)^(?:[^/:]*/{2,})?[^/:(]*(:.+@)`), // me:pw@host, //me:pw@host, neo4j:/me:pw@host
		regexp.MustCompile(`(?s)^[^/:]*/[^/:(]*(:[^/]+@)`),       // neo4j/me:pw@host
		regexp.MustCompile(`(?is)(?:^|[\s;?&])(?:(?:ssl)?password|pwd|accountkey)\s*(=.+)`),
		regexp.MustCompile(`(?s)\.\w+\?[\w-]+(=.+)`),                              // host/a.csv?signature=...
		regexp.MustCompile(`(?s)^(?://)?[\w-]+[.:][^?]*\?[\w-]+(=[^/]+$|=.*&.*)`), // host.org/export?token=...
		regexp.MustCompile(`(?is)\?[\w-]*(?:token|secret|key|signature)(=.+)`),    // the same, on a host with no dot
	}
)

// secretIn gives the part of a single name that may be a secret, with the marks around it.
func secretIn(name string) string {
	name = localScheme.ReplaceAllString(name, "")
	patterns := []*regexp.Regexp{inURL}
	if plainPath.MatchString(name) {
		return ""
	}
	if !whole.MatchString(name) {
		patterns = append(patterns, inStray...)
	}
	for _, pattern := range patterns {
		found := pattern.FindStringSubmatch(name)
		if found != nil {
			return found[1]
		}
	}
	return ""
}

// Mask hides the passwords in a text. Those of the names given are found whatever they hold.
func Mask(text string, names ...string) string {
	for _, known := range names {
		secret := secretIn(known)
		if secret == "" {
			continue
		}
		stars := secret[:1] + "***"
		quoted := strconv.Quote(secret)
		if secret[0] == ':' {
			stars += "@"
		}
		text = strings.NewReplacer(secret, stars, quoted[1:len(quoted)-1], stars).Replace(text)
	}
	return inText.ReplaceAllString(text, "$1$3***$2")
}
