package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/write"
)

// This file opens locations.

// Neo4j gives the built-in connector, for a caller that wants other settings. What a location says wins over config.
func Neo4j(config func(graph.Location) bolt.Config, opts read.SourceOptions) graph.Connector {
	open := func(ctx context.Context, at graph.Location) (*bolt.DB, error) {
		var c bolt.Config
		if config != nil {
			c = config(at)
		}
		c.URL = at.URL
		c.User = cmp.Or(at.User, c.User)
		c.Password = cmp.Or(at.Password, c.Password)
		c.Database = cmp.Or(at.Database, c.Database)
		c.CAFile = cmp.Or(at.CAFile, c.CAFile)
		return bolt.Open(ctx, c)
	}
	return graph.Connector{
		Source: func(ctx context.Context, at graph.Location) (graph.Source, error) {
			db, err := open(ctx, at)
			source := read.Source(db, opts)
			return ownedSource{source, source.(graph.Chooser), keyStore{db}}, err
		},
		Target: func(ctx context.Context, at graph.Location) (graph.Target, error) {
			db, err := open(ctx, at)
			target := write.Target(db)
			return ownedTarget{target.(wholeTarget), keyStore{db}}, err
		},
	}
}

// These close the database that was opened for them.
type (
	ownedSource struct {
		graph.Source
		graph.Chooser
		keyStore
	}
	ownedTarget struct {
		wholeTarget
		keyStore
	}
)

// wholeTarget is all that write.Target can do.
type wholeTarget interface {
	graph.Target
	cluster.Divisible
	cluster.Mirrorer
	cluster.VectorChecker
}

// keyStore tells the engine the types of a database's keys.
type keyStore struct{ db *bolt.DB }

func (s keyStore) StoredKeys(ctx context.Context) keys.Stored { return keys.In(ctx, (*neo.Conn)(s.db)) }

// Properties tells the engine which properties a database knows.
func (s ownedSource) Properties(ctx context.Context) ([]string, error) {
	rows, err := (*neo.Conn)(s.db).Rows(ctx, "CALL db.propertyKeys()", nil)
	return value.MapList(rows, func(row []any) string { return fmt.Sprint(row[0]) }), err
}

func (s ownedSource) Close() error { return errors.Join(s.Source.Close(), s.db.Close()) }
func (t ownedTarget) Close() error { return t.db.Close() }

func (o Options) connector(at graph.Location) (graph.Connector, error) {
	base := address.Product(at.URL)
	config := func(graph.Location) bolt.Config { return bolt.Config{Logger: o.Logger} }
	neo4j := Neo4j(config, read.SourceOptions{WorkDir: o.WorkDir})
	all := map[string]graph.Connector{"neo4j": neo4j, "bolt": neo4j}
	maps.Copy(all, o.Connectors)
	for _, scheme := range []string{at.Scheme(), base} {
		if c, ok := all[scheme]; ok {
			return c, nil
		}
	}
	if base == "" {
		return graph.Connector{}, locationError(`%s is a path: for an export folder, give Connectors the entry "": `+
			`folder.Connector(nil)`, at)
	}
	schemes := lists.Without(lists.SortedKeys(all), "")
	return graph.Connector{}, locationError("there is no connector for %q: a URL starts with one of %s, and ://; "+
		"for a folder, start its path with ./", base, value.List(schemes))
}

// locationError is a fault of the job itself, which no server has seen yet.
func locationError(format string, args ...any) error {
	return Faults{{Message: fmt.Sprintf(format, args...)}}
}

func (o Options) source(ctx context.Context, at graph.Location) (graph.Source, error) {
	c, err := o.connector(at)
	if err != nil {
		return nil, err
	} else if c.Source == nil {
		return nil, locationError("%s can be only a target", at)
	}
	return c.Source(ctx, at)
}

func (o Options) target(ctx context.Context, at graph.Location) (graph.Target, error) {
	c, err := o.connector(at)
	if err != nil {
		return nil, err
	} else if c.Target == nil {
		return nil, locationError("%s can be only a source", at)
	}
	return c.Target(ctx, at)
}
