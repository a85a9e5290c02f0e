package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/read"
)

// This file finds the connectors and the logins of FROM and TO.

func (j *job) connectors(store storage.FileSystem, connections int) map[string]graph.Connector {
	sql := sqldb.Connector(sqldb.Options{
		FloatDecimals: j.FloatDecimals, Workers: connections,
		ConnectTimeout: j.ConnectTimeout, WorkDir: j.workDir, Overwrite: j.Overwrite,
	})
	gremlins := gremlin.Connector(gremlin.Options{
		MappingsFile: j.Mappings, IDProperty: j.IDProperty, Workers: connections, WorkDir: j.workDir,
		ConnectTimeout: j.ConnectTimeout, TransactionTimeout: j.TransactionTimeout, RetryTime: j.RetryTime,
	})
	folders := graphfile.Connector(graphfile.Options{
		Storage: store, WorkDir: j.workDir, LabelProperty: j.LabelProperty, TypeProperty: j.TypeProperty,
		KeepInvalid: j.Rejects != "" || j.onlyReads,
	})
	openPath := func(ctx context.Context, at graph.Location) (graph.Source, error) {
		if isSQLite(at.URL) {
			return sql.Source(ctx, at)
		}
		return folders.Source(ctx, at)
	}
	fillPath := func(ctx context.Context, at graph.Location) (graph.Target, error) {
		if isSQLite(at.URL) {
			return sql.Target(ctx, at)
		}
		return folders.Target(ctx, at)
	}

	all := map[string]graph.Connector{}
	for kind, connector := range map[address.Kind]graph.Connector{
		address.Neo4j:   pipeline.Neo4j(j.neo4j, read.SourceOptions{WorkDir: j.workDir}),
		address.Folder:  folders,
		address.Web:     folders,
		address.Neptune: folders,
		address.SQL:     sql,
		address.Gremlin: gremlins,
		address.Bulk:    bulk.Connector(),
	} {
		for _, product := range address.Products(kind) {
			all[product] = connector
		}
	}
	all[""] = graph.Connector{Source: openPath, Target: fillPath}
	return all
}

func isSQL(location string) bool {
	return address.KindOf(location) == address.SQL || isSQLite(location)
}

func isFiles(location string) bool {
	kind := address.KindOf(location)
	return (kind == address.Folder || kind == address.Web) && !isSQLite(location)
}

func isSQLite(path string) bool {
	const mark = "SQLite format 3\x00"
	file, err := storage.Local{}.Open(context.Background(), path)
	if err != nil {
		return false
	}
	defer closeQuietly(file)
	head := make([]byte, len(mark))
	_, err = file.ReadAt(head, 0)
	return err == nil && string(head) == mark
}

// withLogin fills in what a location leaves open from the variables of its role, FROM or TO.
func withLogin(at graph.Location, role string) graph.Location {
	if _, local := at.Path(); local || address.InCloud(at.URL) || address.KindOf(at.URL) == address.Web {
		return at
	}
	for name, setting := range map[string]*string{
		"USER": &at.User, "PASSWORD": &at.Password, "DATABASE": &at.Database, "CA_FILE": &at.CAFile,
	} {
		*setting = cmp.Or(*setting, os.Getenv("CYPHERFRAME_"+role+"_"+name))
	}
	at.Database = cmp.Or(at.Database, envConfig(at).Database) // it is a part of a job's identity
	return at
}

// addLogins is withLogin for the two ends of a pipeline.
func addLogins(p *pipeline.Pipeline) {
	p.From = withLogin(p.From, "FROM")
	p.To = withLogin(p.To, "TO")
}

// locate is withLogin for an argument.
func locate(url, role string) graph.Location { return withLogin(graph.Location{URL: url}, role) }

// envConfig gives the NEO4J_ variables for the host and port in NEO4J_URI, or its default, and nothing for any other.
func envConfig(at graph.Location) bolt.Config {
	c := bolt.ConfigFromEnv()
	own, _ := address.Parse(cmp.Or(c.URL, address.DefaultNeo4j))
	other, _ := address.Parse(at.URL)
	if !own.Is("neo4j", "bolt") || !other.Is("neo4j", "bolt") ||
		!strings.EqualFold(own.HostPort("7687"), other.HostPort("7687")) {
		return bolt.Config{}
	}
	c.User, c.Password = own.Login(c.User, c.Password)
	c.Database = own.Name(c.Database)
	if at.Password != "" {
		c.BearerToken, c.KerberosTicket = "", ""
	}
	return c
}

// neo4j gives the settings for one location.
func (t *timeouts) neo4j(at graph.Location) bolt.Config { return t.withTimeouts(envConfig(at)) }

// dial connects to a location.
func (t *timeouts) dial(ctx context.Context, at graph.Location) (*bolt.DB, error) {
	c := t.neo4j(at)
	c.URL = at.URL
	c.User = cmp.Or(at.User, c.User)
	c.Password = cmp.Or(at.Password, c.Password)
	c.Database = at.Database
	c.CAFile = cmp.Or(at.CAFile, c.CAFile)
	return bolt.Open(ctx, c)
}
