package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
)

func (f *finder) String() string {
	return fmt.Sprintf("%s(%s)", f.label, strings.Join(f.key.Properties(), ", "))
}

// inspect learns whether any node has the key, and checks that the keys of the table could match the stored ones.
func (f *finder) inspect(ctx context.Context, keys ...mapping.Key) error {
	if f.key.IsElementID() {
		return nil
	}
	stored := storedKey(f.key, f.conn, "n")
	rows, err := f.conn.Rows(ctx, fmt.Sprintf("MATCH %s WHERE %s IS NOT NULL RETURN %s LIMIT 1",
		f.pattern(true), strings.Join(stored, " IS NOT NULL AND "), strings.Join(stored, ", ")), nil)
	if f.empty = len(rows) == 0; f.empty {
		return err
	}
	for _, k := range keys {
		for i, part := range k {
			example, err := new(neo.Decoder).Decode(rows[0][i])
			if err == nil {
				err = f.checkType(ctx, part, stored[i], example)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *finder) checkType(ctx context.Context, part *mapping.KeyPart, stored string, example any) error {
	family := func(v any) string {
		if list, ok := v.([]any); ok && len(list) > 0 {
			v = list[0]
		}
		return strings.Replace(value.KindOf(v).String(), "float", "integer", 1)
	}
	samples := slices.DeleteFunc(slices.Clone(part.Samples[:]), func(v any) bool { return v == nil })
	if len(samples) == 0 || slices.ContainsFunc(samples, func(v any) bool { return family(v) == family(example) }) {
		return nil
	}
	// The stored keys may be of several types. Values of different types do not compare.
	given := value.Reader(value.Append(nil, samples[0]))
	rows, err := f.conn.Rows(ctx, fmt.Sprintf("MATCH %s WHERE %[2]s >= $v OR %[2]s < $v RETURN 1 LIMIT 1", f.pattern(true), stored),
		map[string]any{"v": neo.ToDriver(given.Next())})
	if err != nil || len(rows) > 0 {
		return err
	}
	cast := value.KindOf(example).String()
	if list, ok := example.([]any); ok && len(list) > 0 {
		cast = value.KindOf(list[0]).String() + "[]"
	}
	return fmt.Errorf("%w: column %q holds %s values such as %s, but %s.%s is stored as %s, such as %s, so no key would match: add --cast '%s=%s'",
		ErrMapping, part.Name, value.KindOf(samples[0]), value.Brief(samples[0]), f.label, part.Property, cast, value.Brief(example), part.Name, cast)
}

// constrain gives the key a uniqueness constraint or, failing that, an index, and
// says what their lack means for the load. Where nodes are only looked up and none has the key, it makes nothing.
func (j *job) constrain(ctx context.Context, f *finder, creates bool) error {
	if f.key.IsElementID() {
		f.unique, f.indexed = true, true
		return nil
	}
	plan := func(format string, args ...any) {
		if j.DryRun {
			j.Note(func(r *graph.Report) { r.Plan.Constraints = append(r.Plan.Constraints, fmt.Sprintf(format, args...)) })
		}
	}
	obstacle := f.survey(ctx)
	target := fmt.Sprintf("IF NOT EXISTS FOR %s", f.pattern(true))
	properties := "(" + strings.Join(storedKey(f.key, f.conn, "n"), ", ") + ")"
	constraint := "CREATE CONSTRAINT " + target + " REQUIRE " + properties + " IS UNIQUE"
	switch {
	case obstacle != nil && !neo.Is(obstacle, "Forbidden"):
		return obstacle
	case f.unique:
		plan("%s is unique already", f)
		return nil
	case j.Constraints == RequireConstraints:
		return fmt.Errorf("%s has no uniqueness constraint that this user can see: run %s, or use --constraints create", f, constraint)
	case f.empty && f.future != nil: // earlier steps may make them
		return nil
	case f.empty && !creates:
		j.warn("no %s node has the key (%s)", f.label, strings.Join(f.key.Properties(), ", "))
		return nil
	case j.Constraints == NoConstraints:
		plan("%s gets no constraint", f)
	case f.indexed:
		obstacle = errors.New("it has an index, which must be dropped first")
	case j.DryRun:
		plan("%s", constraint)
		return nil
	default:
		if obstacle = f.makeUnique(ctx, constraint); obstacle == nil {
			f.unique, f.indexed = true, true
			j.Note(func(r *graph.Report) { r.ConstraintsCreated = append(r.ConstraintsCreated, f.String()) })
			return nil
		}
		if neo.Is(obstacle, "ConstraintCreationFailed") {
			obstacle = fmt.Errorf("stored nodes share keys: %s", strings.Join(strings.Fields(serverCause(obstacle)), " "))
			if err := define(ctx, f.conn, "CREATE INDEX "+target+" ON "+properties); err != nil {
				return err
			}
			if err := f.survey(ctx); err != nil {
				return err
			}
		} else if !neo.Is(obstacle, "Forbidden") {
			return fmt.Errorf("make %s unique: %w", f, obstacle)
		}
	}
	if obstacle != nil {
		j.warn("%s cannot get a uniqueness constraint (%v). The load goes on: a row whose key matches several nodes is a bad row, "+
			"and another client that writes at the same time can make duplicates", f, obstacle)
	}
	if !f.indexed && (j.Report.Read > int64(j.BatchSize) || obstacle != nil) {
		j.warn("%s has no index, so each batch scans the whole label, which is slow if it is large", f)
	}
	return nil
}

func (f *finder) makeUnique(ctx context.Context, constraint string) error {
	if f.abandoned != "" {
		if err := dropAbandoned(ctx, f.conn, f.abandoned); err != nil {
			return err
		}
	}
	return define(ctx, f.conn, constraint)
}

func define(ctx context.Context, conn *neo.Conn, cypher string) error {
	attempts := 0
	return conn.Write(ctx, func(tx *neo.Tx) error {
		_, err := tx.Rows(cypher, nil)
		if attempts++; attempts < 10 && neo.Is(err, "EquivalentSchemaRuleAlreadyExists", "ConstraintAlreadyExists", "IndexAlreadyExists") {
			return neo.Again(err) // another client is making it just now
		}
		return err
	})
}

const isUniqueness = "(type CONTAINS 'UNIQUENESS' OR type CONTAINS 'KEY')"

// survey finds the constraint and the index of the key, and waits for an index that is still being built.
func (f *finder) survey(ctx context.Context) error {
	const ours = " WHERE entityType = 'NODE' AND labelsOrTypes = [$label] AND all(p IN properties WHERE p IN $key) AND "
	params := map[string]any{"label": f.label, "key": f.key.Properties()}
	// A constraint on a part of the key makes the whole key unique too.
	constraints, err := f.conn.Rows(ctx, "SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties"+ours+isUniqueness+" RETURN type", params)
	if err != nil {
		return err
	}
	if f.unique, f.indexed = len(constraints) > 0, len(constraints) > 0; f.unique {
		return nil
	}
	indexes, err := f.conn.Rows(ctx, "SHOW INDEXES YIELD name, type, entityType, labelsOrTypes, properties"+ours+
		"size(properties) = size($key) AND type IN ['RANGE', 'BTREE'] RETURN name", params)
	if err != nil || len(indexes) == 0 {
		return err
	}
	name, _ := indexes[0][0].(string)
	if neo.HalfMade(name) {
		var left bool
		if left, err = abandoned(ctx, f.conn, name); left {
			f.abandoned = name
		}
	} else {
		err = awaitIndex(ctx, f.conn, name)
	}
	if err != nil {
		return fmt.Errorf("wait for the index on %s: %w", f, err)
	}
	// An index that a constraint is being built on shows before the constraint does.
	f.unique, err = isConstraint(ctx, f.conn, name)
	f.indexed = f.unique || !neo.HalfMade(name)
	return err
}

// avoidRaces goes down to one worker where two rows could claim one value of a uniqueness
// constraint, so that the same row wins each time. Distinct is the key that no two ops share, if any.
func (j *job) avoidRaces(ctx context.Context, p *properties, labels, distinct []string) error {
	if j.Workers == 1 || j.DryRun || j.Report.Read < int64(j.BatchSize) {
		return nil
	}
	var written []string
	for _, s := range p.Slots {
		if s.Token {
			labels = append(labels, s.Name)
		} else {
			written = append(written, s.Name)
		}
	}
	rivals, err := j.conn.Rows(ctx, "SHOW CONSTRAINTS YIELD type, labelsOrTypes, properties WHERE "+isUniqueness+" AND labelsOrTypes[0] IN $labels "+
		"AND any(p IN properties WHERE p IN $written) AND (size($key) = 0 OR NOT all(p IN $key WHERE p IN properties)) RETURN type",
		map[string]any{"labels": append([]string{}, labels...), "written": append([]string{}, written...), "key": append([]string{}, distinct...)})
	if len(rivals) > 0 {
		j.Workers = 1
	}
	if neo.Is(err, "Forbidden") {
		return nil // constrain has warned
	}
	return err
}
