package gremlin

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

// endpoint is what a location says.
type endpoint struct {
	cosmos         bool
	url            string
	tls            *tls.Config
	user, password string
	// database and graph are those of Cosmos DB. For other servers, graph is the traversal source, if it is not g.
	database, graph string
	// partitionKey is the property that identifies a vertex together with its id.
	partitionKey string
	// keyGiven is set where the URL names that property, or says that there is none.
	keyGiven bool
}

const (
	cosmosForm = "write the URL as cosmos://ACCOUNT/DATABASE/GRAPH, " +
		"and put the account's key in CYPHERFRAME_FROM_PASSWORD"
	gremlinForm = "write the URL as gremlin://HOST:PORT, with /NAME for a traversal source other than g, " +
		"and put the login in CYPHERFRAME_FROM_USER and CYPHERFRAME_FROM_PASSWORD"
)

func parseEndpoint(at graph.Location) (e endpoint, err error) {
	form := errors.New(gremlinForm)
	e.cosmos = strings.HasPrefix(at.Scheme(), "cosmos")
	if e.cosmos {
		form = errors.New(cosmosForm)
	}
	u, ok := address.Parse(at.URL)
	if !ok || !u.Is("gremlin", "cosmos") {
		return e, form
	}
	e.user, e.password = u.Login(at.User, at.Password)
	if e.cosmos {
		u.Security = cmp.Or(u.Security, "s")
	}
	_, hasPassword := u.User.Password()
	for name, settings := range u.Settings {
		switch {
		case name == "partition_key":
			e.partitionKey = strings.TrimPrefix(settings[0], "/")
			e.keyGiven = true
		case name == "tls" && e.cosmos && settings[0] == "false":
			u.Security = ""
		default:
			return e, errors.New(
				"after its ?, the URL takes only partition_key=NAME and, for the Cosmos DB emulator, tls=false")
		}
	}
	path := strings.Split(u.Name(strings.Trim(at.Database, "/")), "/")
	target := url.URL{Scheme: "ws", Host: u.HostPort("8182"), Path: "/gremlin"}
	switch {
	case e.cosmos:
		if len(path) == 4 && path[0] == "dbs" && path[2] == "colls" { // as other clients take it
			path = []string{path[1], path[3]}
		}
		if len(path) != 2 || u.User != nil && !hasPassword { // that user would be the key
			return e, form
		}
		e.database = path[0]
		e.graph = path[1]
		e.user = "/dbs/" + path[0] + "/colls/" + path[1]
		target.Host, target.Path = u.Host, "/"
		if !strings.ContainsAny(u.Host, ".:") && !strings.EqualFold(u.Host, "localhost") {
			target.Host += ".gremlin.cosmos.azure.com"
		} else if account, isDocuments := strings.CutSuffix(u.Hostname(), ".documents.azure.com"); isDocuments {
			return e, fmt.Errorf("that is the endpoint for documents: name the account alone, as in cosmos://%s/%s/%s",
				account, e.database, e.graph)
		}
		if u.Security == "" && strings.Contains(strings.ToLower(target.Host), ".cosmos.azure.") {
			return e, errors.New("tls=false would send the account's key in the clear: it is only for the emulator")
		}
	case len(path) > 1:
		return e, form
	case path[0] != "gremlin" && path[0] != "g":
		e.graph = path[0]
	}
	e.tls, err = u.TLS(at.CAFile)
	if e.tls != nil {
		target.Scheme = "wss"
	}
	e.url = target.String()
	return e, err
}
