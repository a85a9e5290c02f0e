package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/pipeline"
)

// This file has the flags of a mirror, and the sync that repeats one.

type mirrorFlags struct {
	on bool
	graph.Mirror
}

// addScopeFlags adds those that a comparison takes too.
func (m *mirrorFlags) addScopeFlags(flags *pflag.FlagSet) {
	flags.StringVar(&m.Scope, "scope", "", "in a mirror, delete only the nodes n that meet this Cypher `CONDITION`")
	flags.StringVar(&m.RelationshipScope, "relationship-scope", "",
		"and only the relationships rel, from source to target, that meet this `CONDITION`")
	valueFlag(flags, &m.Params, "scope-param", "a parameter of those conditions, as `NAME=JSON`; repeat for more")
	flags.StringVar(&m.MarkLabel, "mark-label", "", "in a mirror, give this `LABEL` to what would be deleted")
	flags.StringVar(&m.MarkProperty, "mark-property", "", "or set the property `NAME` to true on it")
}

func (m *mirrorFlags) addDeleteFlags(flags *pflag.FlagSet) {
	m.addScopeFlags(flags)
	flags.StringVar(&m.MaxDeletes, "max-deletes", "",
		"let a mirror delete `N` of each label and type, or a share such as 25% (default 10%, or 10 if that is more)")
	if flags.Lookup("detach") == nil {
		flags.BoolVar(&m.Detach, "detach", false,
			"let a mirror delete a node that has labels or relationships from outside the job")
	}
}

func (m *mirrorFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&m.on, "mirror", false,
		"make the target equal to the source: write only what differs, and delete what the source lacks")
	m.addDeleteFlags(flags)
}

func (m *mirrorFlags) given() bool { return !reflect.ValueOf(m.Mirror).IsZero() }

// over gives the mirror of a pipeline file, or none, with what the flags say in the place of its keys.
func (m *mirrorFlags) over(own *graph.Mirror) (*graph.Mirror, error) {
	switch {
	case own == nil && !m.on && m.given():
		return nil, usagef("--scope, --max-deletes, --detach and the marks go with --mirror")
	case own == nil && !m.on:
		return nil, nil //nolint:nilnil // the job is no mirror
	case own == nil:
		return new(m.Mirror), nil
	}
	both := *own
	both.Scope = cmp.Or(m.Scope, own.Scope)
	both.RelationshipScope = cmp.Or(m.RelationshipScope, own.RelationshipScope)
	both.MaxDeletes = cmp.Or(m.MaxDeletes, own.MaxDeletes)
	both.Detach = m.Detach || own.Detach
	if m.MarkLabel+m.MarkProperty != "" {
		both.MarkLabel, both.MarkProperty = m.MarkLabel, m.MarkProperty
	}
	both.Params = map[string]any{}
	maps.Copy(both.Params, own.Params)
	maps.Copy(both.Params, m.Params)
	return &both, nil
}

// sentMirror is the flags as they go to a worker. YAML keeps the types of the parameters.
type sentMirror struct {
	On bool `json:"on"`
	graph.Mirror
}

func (m *mirrorFlags) encode() ([]byte, error) {
	if !m.on && !m.given() {
		return nil, nil
	}
	return document.Encode(sentMirror{m.on, m.Mirror}, false)
}

func (m *mirrorFlags) decode(text []byte) {
	var sent sentMirror
	_, _, _ = document.Decode(text, &sent, nil) // encode has made it, or it is empty
	m.on, m.Mirror = sent.On, sent.Mirror
}

// setMirror is for FROM and TO.
func (j *job) setMirror() (err error) {
	j.transfer.Mirror, err = j.mirror.over(nil)
	return err
}

// repeater is a sync that runs a mirror again and again.
type repeater struct {
	job
	every time.Duration
}

// repeatFlags are those of sync that go only with --every.
var repeatFlags = strings.Fields(
	"scope relationship-scope scope-param mark-label mark-property max-deletes detach tables exclude-properties")

func (r *repeater) addFlags(flags *pflag.FlagSet) {
	timeFlag(flags, &r.every, "every", "run a mirror of any source, or of a pipeline file, once in this `TIME`")
	r.mirror.addDeleteFlags(flags)
	listFlag(flags, &r.transfer.Tables, "tables", "with --every, only the SQL tables or views `A,B`")
	listFlag(flags, &r.transfer.ExcludeProperties, "exclude-properties", "with --every, leave out the properties `A,B`")
}

func (r *repeater) checkFlags(command *cobra.Command, args []string) (err error) {
	shared := strings.Fields("every once metrics json rejects batch-size work-dir labels types mappings id-property " +
		"connect-timeout transaction-timeout")
	selecting := strings.Fields("labels types mappings id-property tables exclude-properties")
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		switch {
		case !f.Changed:
		case !slices.Contains(shared, f.Name) && !slices.Contains(repeatFlags, f.Name):
			err = errors.New("--" + f.Name + " does not go with --every, which compares the whole source each time")
		case len(args) == 1 && slices.Contains(selecting, f.Name):
			err = errors.New("--" + f.Name + " goes with FROM and TO: a pipeline file names its own tables")
		}
	})
	if r.every == 0 {
		return errors.New("--every takes a time above zero, such as 5m")
	}
	return err
}

// repeat waits out whatever fails a round, but for a mistake in the job and for another run that has taken over.
func (s *syncCommand) repeat(ctx context.Context, args []string) error {
	round, err := s.prepareRounds(args)
	if err != nil {
		return err
	}
	status := &status{console: s.console, caughtUp: time.Now()}
	stop, err := status.serve(ctx, s.metrics)
	if err != nil {
		return err
	}
	defer stop()
	total := change.Report{Phase: change.Copying}
	for first := time.Now(); ; {
		start := time.Now()
		report, err := round(ctx)
		if s.opts.Once {
			return s.repeater.finish(newOutcome(report, err))
		}
		isMistake := total.Phase == change.Copying && isUsage(err)
		if isMistake || errors.Is(err, graph.ErrTakenOver) {
			return err
		}
		if ctx.Err() == nil {
			s.addRound(&total, report, err)
			status.update(total)
		}
		if retry.Sleep(ctx, s.repeater.every-time.Since(start)) != nil || ctx.Err() != nil {
			total.Seconds = time.Since(first).Seconds()
			return s.report(&total, "", s.asJSON, true)
		}
	}
}

func (s *syncCommand) prepareRounds(args []string) (round func(context.Context) (*pipeline.Report, error), err error) {
	j := &s.repeater.job
	j.console, j.timeouts, j.asJSON, j.workDir = s.console, s.timeouts, s.asJSON, s.capture.WorkDir
	j.Rejects, j.BatchSize = s.rejects, s.capture.BatchSize
	j.Mappings, j.IDProperty = s.mappings, s.apply.Marker.Property
	j.transfer.Labels, j.transfer.Types = s.produce.Labels, s.produce.Types
	j.Restart, j.mirror.on = true, true
	j.start(args).clear()
	j.opts.Progress = nil
	if len(args) == 2 {
		round = func(ctx context.Context) (*pipeline.Report, error) { return pipeline.Copy(ctx, j.transfer, j.opts) }
		return round, j.setMirror()
	}
	p, err := j.parse(args[0])
	return func(ctx context.Context) (*pipeline.Report, error) { return p.Run(ctx, j.opts) }, err
}

// addRound gives each warning once, since most come again in every round.
func (s *syncCommand) addRound(total *change.Report, round *pipeline.Report, err error) {
	for _, warning := range round.Warnings {
		if !slices.Contains(total.Warnings, warning) {
			s.warn(warning)
		}
	}
	total.Warnings = round.Warnings
	total.Rejected += round.Rejected()
	total.Outage = errorText(err)
	total.CaughtUp = err == nil && round.Rejected() == 0
	if err == nil {
		total.Phase, total.LagSeconds = change.Following, round.Seconds
	}
	if c := round.Changes; c != nil {
		addChange(&total.Nodes, c.Nodes)
		addChange(&total.Relationships, c.Relationships)
	}
}

func addChange(to *change.Counts, more graph.Change) {
	to.Created += more.Created
	to.Updated += more.Changed
	to.Deleted += more.Deleted
}
