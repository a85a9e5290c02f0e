package ddl

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

const isUniqueness = "(type CONTAINS 'UNIQUENESS' OR type CONTAINS 'KEY')"

// Key is the properties by which a write finds the nodes of a label.
type Key struct {
	Conn       *neo.Conn
	Label      string
	Properties []string

	// Unique and Indexed are set by the methods.
	Unique, Indexed bool
	// orphan names the index of a constraint that was interrupted.
	orphan string
}

func (k *Key) String() string {
	return fmt.Sprintf("%s(%s)", k.Label, strings.Join(k.Properties, ", "))
}

// Inspect finds the key's constraint and index, and waits for an index that is still being built.
func (k *Key) Inspect(ctx context.Context) error {
	const within = " WHERE entityType = 'NODE' AND labelsOrTypes = [$label] " +
		"AND all(p IN properties WHERE p IN $key) AND "
	// A constraint on a part of the key makes the whole key unique too.
	const constraints = "SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties" + within +
		isUniqueness + " RETURN type"
	const indexes = "SHOW INDEXES YIELD name, type, entityType, labelsOrTypes, properties" + within +
		"size(properties) = size($key) AND type IN ['RANGE', 'BTREE'] RETURN name"

	params := map[string]any{"label": k.Label, "key": k.Properties}
	rows, err := k.Conn.Rows(ctx, constraints, params)
	if err != nil {
		return err
	}
	k.Unique = len(rows) > 0
	k.Indexed = k.Unique
	if k.Unique {
		return nil
	}
	rows, err = k.Conn.Rows(ctx, indexes, params)
	if err != nil || len(rows) == 0 {
		return err
	}
	name, _ := rows[0][0].(string)
	x := index{k.Conn, name}
	var orphaned bool
	if neo.HalfMade(name) {
		orphaned, err = x.isOrphan(ctx)
	} else {
		err = x.await(ctx)
	}
	if err != nil {
		return fmt.Errorf("wait for the index on %s: %w", k, err)
	}
	if orphaned {
		k.orphan = name
	}
	// An index that a constraint is being built on shows before the constraint does.
	k.Unique, err = x.hasConstraint(ctx)
	k.Indexed = k.Unique || !neo.HalfMade(name)
	return err
}

// trustUnique is how long WasUnique remembers a constraint.
const trustUnique = time.Minute

type uniqueKey struct{ label, properties string }

func (k *Key) remembered() uniqueKey { return uniqueKey{k.Label, strings.Join(k.Properties, "\xff")} }

// WasUnique tells whether a constraint on exactly this key has lately been seen. It may have been dropped since.
func (k *Key) WasUnique(ctx context.Context) (bool, error) {
	if seen, ok := k.Conn.Learnt().Load(k.remembered()); ok && time.Since(seen.(time.Time)) < trustUnique {
		return true, nil
	}
	const show = "SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties WHERE entityType = 'NODE' " +
		"AND labelsOrTypes = [$label] AND properties = $key AND " + isUniqueness + " RETURN type"
	rows, err := k.Conn.Rows(ctx, show, map[string]any{"label": k.Label, "key": k.Properties})
	if neo.Is(err, "Forbidden") {
		return false, nil
	}
	if len(rows) > 0 && k.Conn.HasElementIDs() { // Neo4j 4.4 would not tell a statement that its index has gone
		k.Conn.Learnt().Store(k.remembered(), time.Now())
	}
	return len(rows) > 0, err
}

// Forget makes WasUnique ask again.
func (k *Key) Forget() { k.Conn.Learnt().Delete(k.remembered()) }

// Constraint is the statement that MakeUnique runs.
func (k *Key) Constraint() string {
	return CreateConstraint(schema.Constraint{Label: k.Label, Properties: k.Properties})
}

// MakeUnique follows Inspect.
func (k *Key) MakeUnique(ctx context.Context) error {
	if k.orphan != "" {
		if err := (index{k.Conn, k.orphan}).dropOrphan(ctx); err != nil {
			return err
		}
	}
	if err := run(ctx, k.Conn, k.Constraint()); err != nil {
		return err
	}
	k.Unique = true
	k.Indexed = true
	return nil
}

// MakeIndex is for a key that cannot be made unique.
func (k *Key) MakeIndex(ctx context.Context) error {
	cypher := CreateIndex(schema.Index{Labels: []string{k.Label}, Properties: k.Properties})
	if err := run(ctx, k.Conn, cypher); err != nil {
		return err
	}
	return k.Inspect(ctx)
}

// CanCollide tells whether two rows with different keys could claim one value of a uniqueness constraint,
// if they write some properties to entities with some labels or types. The key may be empty.
func CanCollide(ctx context.Context, conn *neo.Conn, labels, written, key []string) (bool, error) {
	const show = "SHOW CONSTRAINTS YIELD type, labelsOrTypes, properties WHERE " + isUniqueness +
		" AND labelsOrTypes[0] IN $labels AND any(p IN properties WHERE p IN $written)" +
		" AND (size($key) = 0 OR NOT all(p IN $key WHERE p IN properties)) RETURN type"
	notNull := func(names []string) []string { return append([]string{}, names...) }
	params := map[string]any{"labels": notNull(labels), "written": notNull(written), "key": notNull(key)}
	rows, err := conn.Rows(ctx, show, params)
	return len(rows) > 0, err
}
