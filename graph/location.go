package graph

import (
	"context"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/address"
)

// Location is where a graph is. What the URL carries wins over the other fields.
type Location struct {
	// URL is an address such as neo4j://localhost or s3://bucket/export, or the path of a folder.
	URL      string `json:"url" file:"short,env" jsonschema:"required"`
	User     string `json:"user" file:"env"`
	Password string `json:"password" file:"env"`
	Database string `json:"database" file:"env"`
	// CAFile names a PEM file of the authorities to trust.
	CAFile string `json:"ca_file" file:"env"`
}

// Scheme gives the start of the URL in lower case, such as "neo4j+s", or "" for a path.
func (l Location) Scheme() string { return address.Scheme(l.URL) }

// Path gives the file or the folder of a location on this machine: a path alone, or one after sqlite:, bulk: or
// neptune:.
// What looks like an address with a password, such as //user:password@host, is no path.
func (l Location) Path() (path string, ok bool) {
	switch scheme := l.Scheme(); scheme {
	case "":
		path = l.URL
	case "sqlite", "bulk", "neptune":
		path = strings.TrimPrefix(l.URL[len(scheme)+1:], "//")
	default:
		return "", false
	}
	if address.Stray(path) || strings.Contains(path, "://") && address.Shown(path) != path {
		return "", false
	}
	return path, true
}

// String gives the address and the database, and no secret.
func (l Location) String() string {
	if _, local := l.Path(); local {
		return l.URL
	}
	if l.Scheme() == "" {
		return address.Shown(l.URL)
	}
	return address.Public(l.URL, l.Database)
}

// GoString keeps secrets out of %#v.
func (l Location) GoString() string { return "graph.Location{" + l.String() + "}" }

// Connector opens the locations of one URL scheme. Either function may be nil.
type Connector struct {
	Source func(ctx context.Context, at Location) (Source, error)
	Target func(ctx context.Context, at Location) (Target, error)
}
