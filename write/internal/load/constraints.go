package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
)

func (f *finder) schemaKey() *ddl.Key {
	return &ddl.Key{Conn: f.conn, Label: f.label, Properties: f.key.Properties()}
}

func (f *finder) learn(key *ddl.Key) {
	f.unique = key.Unique
	f.indexed = key.Indexed
}

// inspect learns whether any node has the key, and checks that the keys of the table could match the stored ones.
func (f *finder) inspect(ctx context.Context, given ...mapping.Key) error {
	if f.key.IsElementID() {
		return nil
	}
	example, err := f.probe().Example(ctx, f.key.Properties()...)
	f.empty = example == nil
	if f.empty {
		return err
	}
	for _, k := range given {
		for i, part := range k {
			if err := f.checkType(ctx, part, example[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *finder) probe() keys.Probe { return keys.Probe{Conn: f.conn, Pattern: f.pattern(true)} }

func samplesOf(part *mapping.KeyPart) []any {
	return lists.Keep(part.Samples[:], func(v any) bool { return v != nil })
}

// hasFamilyOf tells whether any of a table's keys could equal a stored one of that type.
func hasFamilyOf(part *mapping.KeyPart, stored any) bool {
	family := func(v any) string {
		if list, ok := v.([]any); ok && len(list) > 0 {
			v = list[0]
		}
		return strings.Replace(value.KindOf(v).String(), "float", "integer", 1)
	}
	return slices.ContainsFunc(samplesOf(part), func(v any) bool { return family(v) == family(stored) })
}

func (f *finder) checkType(ctx context.Context, part *mapping.KeyPart, example any) error {
	samples := samplesOf(part)
	if len(samples) == 0 || hasFamilyOf(part, example) {
		return nil
	}
	// The stored keys may be of several types. The sample is copied, since a list is converted in place.
	sample := value.Reader(value.Append(nil, samples[0]))
	found, err := f.probe().HasTypeOf(ctx, part.Property, sample.Next())
	if err != nil || found {
		return err
	}
	cast := value.KindOf(example).String()
	if list, ok := example.([]any); ok && len(list) > 0 {
		cast = value.KindOf(list[0]).String() + "[]"
	}
	return fmt.Errorf("%w: column %q holds %s values such as %s, but %s.%s is stored as %s, such as %s, "+
		"so no key would match: add %s",
		ErrMapping, part.Name, value.KindOf(samples[0]), value.Brief(samples[0]), f.label, part.Property,
		cast, value.Brief(example), diag.Cast.SetKey(part.Name, cast))
}

// constrain gives the key a uniqueness constraint or, failing that, an index, and says what their lack means for
// the load. Where nodes are only looked up and none has the key, it makes nothing.
func (l *tableLoad) constrain(ctx context.Context, f *finder, creates bool) error {
	if f.key.IsElementID() {
		f.unique = true
		f.indexed = true
		return nil
	}
	plan := func(text string) {
		if l.DryRun {
			l.Note(func(r *graph.Report) { r.Plan.Constraints = append(r.Plan.Constraints, text) })
		}
	}
	key := f.schemaKey()
	defer f.learn(key)
	obstacle := key.Inspect(ctx)
	switch {
	case obstacle != nil && !neo.Is(obstacle, "Forbidden"):
		return obstacle
	case key.Unique:
		plan(key.String() + " is unique already")
		return nil
	case l.Constraints == requireConstraints:
		return fmt.Errorf("%s has no uniqueness constraint that this user can see: run %s, or use %s",
			key, key.Constraint(), diag.Constraints.Set(createConstraints))
	case f.empty && f.simulated != nil: // earlier steps may make them
		return nil
	case f.empty && !creates:
		l.warn("no %s node has the key (%s)", f.label, strings.Join(key.Properties, ", "))
		return nil
	case l.Constraints == noConstraints:
		plan(key.String() + " gets no constraint")
	case key.Indexed:
		obstacle = errors.New("it has an index, which must be dropped first")
	case l.DryRun:
		plan(key.Constraint())
		return nil
	default:
		obstacle = key.MakeUnique(ctx)
		switch {
		case obstacle == nil:
			l.Note(func(r *graph.Report) { r.ConstraintsCreated = append(r.ConstraintsCreated, key.String()) })
			return nil
		case neo.Is(obstacle, "ConstraintCreationFailed"):
			obstacle = fmt.Errorf("stored nodes share keys: %s", strings.Join(strings.Fields(neo.Brief(obstacle)), " "))
			if err := key.MakeIndex(ctx); err != nil {
				return err
			}
		case !neo.Is(obstacle, "Forbidden"):
			return fmt.Errorf("make %s unique: %w", key, obstacle)
		}
	}
	if obstacle != nil {
		l.warn("%s cannot get a uniqueness constraint (%v). The load goes on: a row whose key matches several nodes "+
			"is a bad row, and another client that writes at the same time can make duplicates", key, obstacle)
	}
	if !key.Indexed && (l.Report.Read > int64(l.BatchSize) || obstacle != nil) {
		l.warn("%s has no index, so each batch scans the whole label, which is slow if it is large", key)
	}
	return nil
}

// avoidRaces goes down to one worker where two rows could claim one value of a uniqueness
// constraint, so that the same row wins each time. Distinct is the key that no two ops share, if any.
func (l *tableLoad) avoidRaces(ctx context.Context, p *properties, labels, distinct []string) error {
	if l.Workers == 1 || l.DryRun || l.Report.Read < int64(l.BatchSize) {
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
	collides, err := ddl.CanCollide(ctx, l.conn, labels, written, distinct)
	if collides {
		l.Workers = 1
	}
	if neo.Is(err, "Forbidden") {
		return nil // constrain has warned
	}
	return err
}
