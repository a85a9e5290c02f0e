package sqldb

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

// serverURL gives a location's URL, with what it leaves open taken from the other fields.
func serverURL(at graph.Location) (*url.URL, error) {
	u, ok := address.Parse(at.URL)
	if !ok {
		return nil, errors.New("write the URL as SCHEME://user:password@host:port/database, with %2F, %3F, " +
			"%23 and %25 for any / ? # and % in the password, and %40 for an @ after the host")
	}
	// Any other word names a driver, as SQLAlchemy's URLs do.
	if slices.Contains([]string{"s", "ssc", "ssl", "tls"}, u.Security) {
		return nil, fmt.Errorf(
			"there is no %s://: for TLS, write postgres://…?sslmode=verify-full or mysql://…?tls=true", u.Scheme)
	}
	if user, password := u.Login(at.User, at.Password); password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	u.Path = "/" + u.Name(at.Database)
	u.RawPath = ""
	return &u.URL, nil
}
