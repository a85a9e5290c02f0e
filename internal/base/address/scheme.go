package address

import (
	"regexp"
	"strings"
)

// Kind is a kind of location, in the words of a message. It is "" for any that this package does not know.
type Kind string

// The kinds of location.
const (
	Neo4j   Kind = "Neo4j"
	Kafka   Kind = "Kafka"
	Folder  Kind = "a folder"
	Search  Kind = "a search server"
	Gremlin Kind = "a Gremlin server"
	SQL     Kind = "a SQL database"
	Web     Kind = "a web address"
	Bulk    Kind = "a folder for the offline importer"
	Neptune Kind = "a folder for Neptune's loader"
)

var kinds = map[string]Kind{
	"": Folder, "s3": Folder, "gs": Folder, "az": Folder,
	"http": Web, "https": Web, "bulk": Bulk, "neptune": Neptune,
	"neo4j": Neo4j, "bolt": Neo4j, "kafka": Kafka,
	"opensearch": Search, "elasticsearch": Search, "gremlin": Gremlin, "cosmos": Gremlin,
	"postgres": SQL, "postgresql": SQL, "mysql": SQL, "mariadb": SQL, "sqlite": SQL,
}

// KindOf goes by the scheme alone, so the bare path of a SQLite file is a Folder.
func KindOf(location string) Kind { return kinds[Product(location)] }

// InCloud tells a file or a folder in a store of objects, such as s3://bucket/key.
func InCloud(location string) bool { return isCloud(Scheme(location)) }

func isCloud(scheme string) bool { return scheme != "" && kinds[scheme] == Folder }

// Products gives the schemes of a kind, in no order.
func Products(kind Kind) []string {
	var products []string
	for product, k := range kinds {
		if k == kind {
			products = append(products, product)
		}
	}
	return products
}

// Product gives the scheme without its security, such as "neo4j" for neo4j+s://.
func Product(location string) string {
	product, _, _ := strings.Cut(Scheme(location), "+")
	return product
}

// lacksColon finds what may be a mistyped URL, such as neo4j//host.
var lacksColon = regexp.MustCompile(`^(([a-z0-9]+)(?:\+s|\+ssc)?);?//`)

// Scheme gives the start of a URL in lower case, such as "neo4j+s", or "" for a path.
// A server's URL that lacks its colon has a scheme too, so that it fails as a URL and does not name a folder.
func Scheme(location string) string {
	location = strings.ToLower(location)
	if typo := lacksColon.FindStringSubmatch(location); typo != nil && isServer(typo[2]) {
		return typo[1]
	}
	scheme, _, found := strings.Cut(location, ":")
	if !found || len(scheme) < 2 || strings.ContainsAny(scheme, `/\`) { // one letter is a drive
		return ""
	}
	return scheme
}

func isServer(product string) bool {
	switch kinds[product] {
	case Neo4j, Kafka, Search, Gremlin, SQL:
		return product != "sqlite"
	}
	return false
}
