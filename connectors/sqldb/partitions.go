package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// This file gives a partitioned table of PostgreSQL the foreign keys that stand on its partitions.

// The partitions may be in other schemas, number their columns otherwise, and refer to partitions themselves.
const postgresPartitionKeys = `WITH leaves AS (
		SELECT c.oid AS root, c.relname, relid::oid, count(*) OVER (PARTITION BY c.oid) AS total
		FROM pg_class c` + postgresOurs + `, pg_partition_tree(c.oid) WHERE c.relkind = 'p' AND isleaf
	), declared AS (
		SELECT DISTINCT leaves.*, coalesce(pg_partition_root(confrelid)::oid, confrelid) AS parent, own, theirs
		FROM leaves CROSS JOIN pg_partition_ancestors(relid) above (holder)
		JOIN pg_constraint ON conrelid = holder AND conrelid <> root AND contype = 'f' AND conparentid = 0, LATERAL (
			SELECT array_agg(a.attname ORDER BY b.attname) AS own, array_agg(b.attname ORDER BY b.attname) AS theirs
			FROM unnest(conkey, confkey) k (number, target)
			JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = number
			JOIN pg_attribute b ON b.attrelid = confrelid AND b.attnum = target) names
	), shared AS (
		SELECT row_number() OVER (ORDER BY own, parent, theirs) AS id, relname, parent, own, theirs,
			CASE WHEN count(*) < total THEN string_agg(relid::text, ' ') END AS partitions
		FROM declared GROUP BY relname, total, parent, own, theirs
	)
	SELECT shared.relname, id, k.own, nspname, p.relname, k.theirs, partitions
	FROM shared JOIN pg_class p ON p.oid = parent JOIN pg_namespace n ON n.oid = p.relnamespace,
		unnest(shared.own, shared.theirs) WITH ORDINALITY k (own, theirs, place) ORDER BY id, place`

// addPartitionKey takes a row of that query.
func (t *table) addPartitionKey(row []string) {
	row[0] = "\x00" + row[0] // no constraint has such a name
	t.addForeignKey(row)
	if row[5] != "" {
		t.foreign[len(t.foreign)-1].partitions = strings.Fields(row[5])
	}
}

// checkPartitions says why a key that some partitions lack cannot be taken for the whole table's, if it cannot.
// It can if several share it and the rows of the others obey it, as when later partitions were made without it.
func (s *source) checkPartitions(ctx context.Context, t *table, k *foreignKey) (obstacle string, _ error) {
	const partly = "is named by only some partitions"
	if slices.ContainsFunc(t.foreign, func(other *foreignKey) bool {
		return other.partitions != nil && other.parent != k.parent && sameSet(other.fields, k.fields)
	}) {
		return partly + ", and another table by others", nil
	}
	obstacle = "is named by only one partition"
	sql := fmt.Sprintf("SELECT 1 FROM %s WHERE tableoid NOT IN (%s) AND %s IS NOT NULL", s.from(t),
		strings.Join(k.partitions, ", "), strings.Join(s.refs(t, k.fields), " IS NOT NULL AND "))
	if len(k.partitions) > 1 {
		obstacle = partly + ", and lacks a row that another refers to"
		sql += " AND NOT EXISTS " + s.lookUp(t, k, 0)
	}
	found, err := s.exists(ctx, sql)
	if !found {
		return "", err
	}
	return obstacle, err
}
