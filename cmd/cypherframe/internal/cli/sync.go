package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/kafka"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

// syncCommand is the state of the sync command.
type syncCommand struct {
	console
	timeouts
	opts       change.Options
	capture    cdc.SourceOptions
	apply      cdc.SinkOptions
	consume    kafka.SourceOptions
	produce    kafka.SinkOptions
	deadLetter string
	rejects    string
	metrics    string
	mappings   string
	asJSON     bool
	repeater   repeater

	open []io.Closer
	// graph is FROM, if that is Neo4j.
	graph *bolt.DB
}

func (c console) sync() *cobra.Command {
	s := &syncCommand{console: c}
	command := newCommand("sync FROM TO", "Copy a graph, and then follow its changes", argCount(1, 2),
		"cypherframe sync neo4j://old neo4j://new --capture trigger",
		"cypherframe sync neo4j://old kafka://broker:9092/graph --capture trigger",
		"cypherframe sync kafka://broker:9092/graph neo4j://new",
		"cypherframe sync postgres://localhost/shop neo4j://new --every 5m",
		"cypherframe sync shop.yaml --every 1h")
	command.PreRunE = s.checkFlags
	command.Long = command.Short + `.

FROM and TO are each a neo4j:// or bolt:// URL, or kafka://HOST:PORT/TOPIC. TO may also be a folder, for Parquet files,
or opensearch://HOST:PORT or elasticsearch://HOST:PORT.
Their logins are CYPHERFRAME_FROM_USER, CYPHERFRAME_FROM_PASSWORD, and the same with TO.
With --capture trigger and no TO, it only starts capture, for a target that is to be seeded from a dump.
With --every, it repeats a mirror into Neo4j: FROM is then any source of copy, or a pipeline file with no TO.
It goes on from where it was, waits out outages, and stops cleanly on SIGTERM or Ctrl-C.`
	flags := command.Flags()
	choiceFlag(flags, &s.capture.Capture, "capture",
		"the `WAY` to learn of changes (default that of the last run, or else cdc where it can work, or else diff)",
		cdc.Trigger, cdc.Native, cdc.Diff)
	flags.BoolVar(&s.opts.Once, "once", false, "stop when the target has caught up")
	flags.BoolVar(&s.opts.NoCopy, "no-copy", false, "adopt a target that was seeded from a dump")
	flags.BoolVar(&s.opts.Repair, "repair", false, "first compare the graphs, and mend the target")
	timeFlag(flags, &s.opts.Interval, "interval",
		"the `TIME` to pause after catching up (default 10s for diff and for a folder)")
	choiceFlag(flags, &s.apply.Strategy, "strategy", "the `WAY` to find entities in the target (default source-id)",
		cdc.SourceID, cdc.Schema)
	markerFlags(command, &s.apply.Marker)
	flags.BoolVar(&s.apply.Merge, "merge", false, "let the target have other data")
	listFlag(flags, &s.produce.Labels, "labels",
		"to Kafka, only the nodes with any of the labels `A,B`, and the relationships among them")
	listFlag(flags, &s.produce.Types, "types", "to Kafka, only the relationships of the types `A,B`")
	pairFlag(flags, &s.produce.Routes, "route",
		"send a label or a type to its own topic, as `NAME=TOPIC`; repeat for more", cutLast, asText)
	flags.StringVar(&s.mappings, "mappings", "", "make the documents of a search index by this JSON `FILE`")
	choiceFlag(flags, &s.consume.Coordinates, "coordinates",
		"the `ORDER` in which a Streams plugin writes latitude and longitude", kafka.Straight, kafka.Swapped)
	flags.StringVar(&s.deadLetter, "dead-letter", "", "from Kafka, put bad records in this `TOPIC`, and go on")
	flags.StringVar(&s.rejects, "rejects", "",
		"add the events that the target cannot take to this JSON Lines `FILE`, and go on")
	flags.StringVar(&s.metrics, "metrics", "", "serve /metrics and /health at this `ADDRESS`, such as 127.0.0.1:9464")
	countFlag(flags, &s.capture.BatchSize, "batch-size", "about `N` events in a transaction (default 5000)")
	flags.BoolVar(&s.asJSON, "json", false, "print the report as one JSON object")
	flags.StringVar(&s.capture.WorkDir, "work-dir", "", "the `FOLDER` for temporary files (default the system's)")
	s.repeater.addFlags(flags)
	s.addTimeoutFlags(flags) // sync never gives up
	command.MarkFlagsMutuallyExclusive("dead-letter", "rejects")
	setWork(command, func(ctx context.Context, args []string) error {
		defer func() {
			for _, connection := range s.open {
				closeQuietly(connection)
			}
		}()
		if s.repeater.every > 0 {
			return s.repeat(ctx, args)
		} else if len(args) == 1 {
			return s.startCapture(ctx, args[0])
		}
		if !command.Flags().Changed("interval") && address.KindOf(args[1]) == address.Folder {
			s.opts.Interval = 10 * time.Second
		}
		return s.run(ctx, locate(args[0], "FROM"), locate(args[1], "TO"))
	})
	return command
}

func markerFlags(command *cobra.Command, m *graph.Marker) {
	command.Flags().StringVar(&m.Label, "id-label", "",
		"the `LABEL` that marks the target's nodes (default _CypherframeSync)")
	command.Flags().StringVar(&m.Property, "id-property", "",
		"the property `NAME` that holds their ids in the source (default _cypherframeSyncId)")
}

// checkFlags refuses those that would have no effect.
func (s *syncCommand) checkFlags(command *cobra.Command, args []string) error {
	from := address.KindOf(args[0])
	switch at := slices.IndexFunc(repeatFlags, command.Flags().Changed); {
	case command.Flags().Changed("every"):
		return s.repeater.checkFlags(command, args)
	case from != address.Neo4j && from != address.Kafka:
		return errors.New("only Neo4j and Kafka tell of their changes: to compare another source again and again, " +
			"add a time such as --every 5m; to do so once, use copy or run with --mirror")
	case at >= 0:
		return fmt.Errorf("--%s goes with --every", repeatFlags[at])
	case len(args) == 1 && s.capture.Capture != cdc.Trigger:
		return fmt.Errorf("an argument is missing: %s", command.UseLine())
	case len(args) == 1:
		return nil
	case address.Scheme(s.rejects) != "":
		return errors.New("--rejects is a file on this machine, since a sync adds to it")
	}
	to := address.KindOf(args[1])
	writable := []address.Kind{address.Neo4j, address.Search, address.Folder, address.Kafka}
	if !slices.Contains(writable, to) || from == address.Kafka && to == address.Kafka {
		return errors.New("sync writes to Neo4j, to a search server, to a folder or, from Neo4j, to Kafka")
	}
	sides := map[string]address.Kind{"FROM": from, "TO": to}
	for _, rule := range []struct {
		role  string
		kind  address.Kind
		names string
	}{
		{"FROM", address.Neo4j, "capture repair"},
		{"FROM", address.Kafka, "coordinates dead-letter"},
		{"TO", address.Neo4j, "strategy id-label id-property merge"},
		{"TO", address.Kafka, "labels types route"},
		{"TO", address.Search, "mappings"},
	} {
		for name := range strings.FieldsSeq(rule.names) {
			if command.Flags().Changed(name) && sides[rule.role] != rule.kind {
				return fmt.Errorf("--%s goes with a %s that is %s", name, rule.role, rule.kind)
			}
		}
	}
	return nil
}

func (s *syncCommand) connect(ctx context.Context, at graph.Location) (*bolt.DB, error) {
	db, err := s.dial(ctx, at)
	s.open = append(s.open, db)
	return db, err
}

func (s *syncCommand) startCapture(ctx context.Context, url string) error {
	db, err := s.connect(ctx, locate(url, "FROM"))
	if err != nil {
		return err
	}
	warnings, err := cdc.StartTrigger(ctx, db)
	if err != nil {
		return err
	}
	s.warn(warnings...)
	return s.print("capture has started: take the dump now, and sync to its copy with --no-copy")
}

func (s *syncCommand) source(ctx context.Context, at graph.Location) (_ change.Source, err error) {
	if address.KindOf(at.URL) == address.Neo4j {
		if s.graph, err = s.connect(ctx, at); err != nil {
			return nil, err
		}
		return cdc.NewSource(ctx, s.graph, s.capture)
	}
	if s.deadLetter != "" {
		if s.opts.Rejects, err = kafka.DeadLetters(ctx, at, s.deadLetter); err != nil {
			return nil, err
		}
	}
	s.consume.BatchSize = s.capture.BatchSize
	return kafka.NewSource(ctx, at, s.consume)
}

func (s *syncCommand) sink(ctx context.Context, at graph.Location) (change.Sink, error) {
	switch address.KindOf(at.URL) {
	case address.Folder:
		return folder.NewSink(everyStorage(), absolute(at.URL)), nil
	case address.Search:
		opts := s.searchOptions()
		opts.Source = s.graph
		opts.MappingsFile = s.mappings
		opts.WorkDir = s.capture.WorkDir
		sink, err := search.NewSink(ctx, at, opts)
		if err == nil {
			s.open = append(s.open, sink)
		}
		return sink, err
	case address.Kafka:
		sink, err := kafka.NewSink(ctx, at, s.produce)
		if err == nil {
			s.open = append(s.open, sink)
		}
		return sink, err
	}
	db, err := s.connect(ctx, at)
	if err != nil {
		return nil, err
	}
	return cdc.NewSink(db, s.apply)
}

func (s *syncCommand) run(ctx context.Context, from, to graph.Location) error {
	limitMemory(syncMemory)
	source, err := s.source(ctx, from)
	if err != nil {
		return err
	}
	sink, err := s.sink(ctx, to)
	if err != nil {
		return err
	}
	status := &status{console: s.console, caughtUp: time.Now()}
	stop, err := status.serve(ctx, s.metrics)
	if err != nil {
		return err
	}
	defer stop()
	if s.rejects != "" {
		s.opts.Rejects = appendRejects(s.rejects)
	}
	if s.opts.Rejects != nil {
		s.opts.Rejects = respellEvents(s.opts.Rejects)
	}
	s.opts.Progress = status.update
	s.opts.Warn = func(text string) { s.warn(text) }
	report, err := change.Sync(ctx, source, sink, s.opts)
	printing := s.report(report, errorText(err), s.asJSON, err == nil || report.Events() > 0)
	_, stopped := errors.AsType[change.Rejects](err)
	switch {
	case stopped && address.KindOf(from.URL) == address.Kafka:
		return fmt.Errorf("%w\nTo set bad records aside and go on, run again with --dead-letter TOPIC", err)
	case stopped:
		return fmt.Errorf("%w\nTo set such events aside and go on, run again with --rejects FILE", err)
	case err != nil:
		return err
	case printing == nil && report.Rejected > 0:
		return errRejects
	}
	return printing
}
