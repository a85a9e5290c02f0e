package address

import (
	"cmp"
	"errors"
	"regexp"
)

// This file finds the secrets in a location that is to be stored.

var (
	// secretInURL finds a password before the host, or in a parameter.
	secretInURL = regexp.MustCompile(`://[^/?@:]*:([^/?]*)@|(?i:password)=([^&]*)`)
	// secretOnWeb also takes the user and every parameter, for any may be a token or a signature.
	secretOnWeb = regexp.MustCompile(`://([^/?@:]*):?([^/?]*)@|[?&][^=&]*=([^&]*)`)
	// plainFile finds an address of files with no login and, on the web, no query. The rest may hold anything.
	plainFile = regexp.MustCompile(`^(?i:(s3|gs|az)://[^/:@]*(/|$)|https?://[^/:@?#]*(:\d+)?(/[^?#]*)?$)`)
)

var signature = regexp.MustCompile(`(?i)[?&](sig|(x-amz-|x-goog-)?signature)=`)

// Signed tells a name in a cloud with the query of a signed URL, which would pass for a part of its key.
func Signed(name string) bool { return InCloud(name) && signature.MatchString(name) }

// Secrets gives the parts of a location that may be secret, even if it is not valid. Some may be empty.
func Secrets(location string) []string {
	var found []string
	if _, valid := parseAny(location); !valid || Stray(location) { // as with a / in the password
		found = append(found, secretIn(location))
	}
	pattern := secretInURL
	if KindOf(location) == Web || Signed(location) {
		pattern = secretOnWeb
	}
	for _, groups := range pattern.FindAllStringSubmatch(location, -1) {
		found = append(found, groups[1:]...)
	}
	return found
}

// CutPassword takes the password out of a URL, with the user that stands before it.
// The text of an error is to follow the URL's public form.
func CutPassword(location string) (rest, user, password string, err error) {
	if plainFile.MatchString(location) && !Signed(location) {
		return location, "", "", nil
	}
	u, ok := Parse(location)
	switch {
	case !ok:
		return "", "", "", errors.New("is not a valid URL: " +
			"write %2F, %3F, %23 and %25 for any / ? # and % in the password")
	case u.Is("s3", "gs", "az", "http", "https") && (u.User != nil || u.RawQuery != ""):
		return "", "", "", errors.New("has a login or a query, which must not be stored: " +
			"write a pipeline file with ${NAME} in their place")
	}
	if _, has := u.User.Password(); has {
		user, password = u.Login("", "")
		u.User = nil
		location = u.String()
	}
	if u.Settings.Has("password") || u.Settings.Has("sslpassword") { // as PostgreSQL allows
		password = cmp.Or(u.Settings.Get("password"), password)
		u.Settings.Del("password")
		u.Settings.Del("sslpassword")
		u.RawQuery = u.Settings.Encode()
		location = u.String()
	}
	return location, user, password, nil
}
