package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/pipeline"
)

// job is what the commands for whole graphs share.
type job struct {
	console
	settings
	transfer pipeline.Transfer
	mirror   mirrorFlags
	workDir  string
	temporal temporalFlags
	noWait   bool
	asJSON   bool
	// onlyReads is set for plan and verify, which go on past a bad row.
	onlyReads bool
	// opts are made of the flags by setOptions.
	opts pipeline.Options
}

const locations = `

FROM and TO are each a neo4j:// or bolt:// URL, a folder, a folder in s3://, gs://
or az://, postgres://, mysql://, mariadb:// or sqlite:FILE. FROM may also be
gremlin://HOST:PORT or cosmos://ACCOUNT/DATABASE/GRAPH. It may be a file or a folder
of the importer's or Neptune's CSV, APOC's CSV or JSON, GraphML, or plain tables.
TO may also be FILE.graphml, FILE.cypher, neptune:FOLDER, bulk:FOLDER for the offline importer or,
from Neo4j, opensearch://HOST:PORT or elasticsearch://HOST:PORT.
Their logins are CYPHERFRAME_FROM_USER, CYPHERFRAME_FROM_PASSWORD, and the same with TO.
The NEO4J_ variables serve only the server in NEO4J_URI, which is localhost unless set.`

var errOverwrite = usagef("--overwrite goes with a TO that is postgres://, mysql://, mariadb:// or sqlite:FILE")

func (j *job) addSelectionFlags(command *cobra.Command) {
	flags := command.Flags()
	command.PreRunE = func(_ *cobra.Command, args []string) error {
		switch fromGremlin := len(args) == 2 && address.KindOf(args[0]) == address.Gremlin; {
		case j.Overwrite && len(args) == 2 && !isSQL(args[1]):
			return errOverwrite
		case flags.Changed("repair") && len(args) == 2 && isSQL(args[1]):
			return errors.New("--repair goes with a TO that is a search server: " +
				"to mend the tables in a SQL database, use copy FROM TO --overwrite")
		case toSearch(args):
			return checkSearchFlags(command, args)
		case flags.Changed("repair"):
			return errors.New("--repair goes with a TO that is a search server: to mend a graph, " +
				"use copy FROM TO --mirror, or run FILE --mirror")
		case flags.Changed("mappings") && !fromGremlin:
			return errors.New("--mappings goes with a FROM that is gremlin:// or cosmos://, " +
				"or a TO that is a search server")
		case flags.Changed("id-property") && !fromGremlin:
			return errors.New("--id-property goes with a FROM that is gremlin:// or cosmos://")
		case j.LabelProperty+j.TypeProperty != "" && (len(args) < 2 || !isFiles(args[0])):
			return errors.New("--label-property and --type-property go with a FROM that is a graph's files")
		case flags.Changed("decimals") && len(args) == 2 && !slices.ContainsFunc(args, isSQL):
			return errors.New("--decimals goes with a FROM that is a SQL database: " +
				"elsewhere, cast the columns in a pipeline file")
		}
		return nil
	}
	listFlag(flags, &j.transfer.Tables, "tables",
		"only the SQL tables or views `A,B`, each a name, SCHEMA.NAME or a glob")
	flags.Func("decimals", "make SQL decimals exact text or float, by `KIND` (default text)", func(kind string) error {
		j.FloatDecimals = strings.EqualFold(kind, "float")
		if !j.FloatDecimals && !strings.EqualFold(kind, "text") {
			return errors.New("give text or float")
		}
		return nil
	})
	flags.StringVar(&j.Mappings, "mappings", "",
		"the JSON `FILE` of the CosmosToNeo4j tool, or that of GraphAware's for a search index")
	flags.StringVar(&j.IDProperty, "id-property", "",
		"keep the ids of vertices and edges in the property `NAME` (default CosmosId)")
	flags.StringVar(&j.LabelProperty, "label-property", "", "give each node of a file the label in its property `NAME`")
	flags.StringVar(&j.TypeProperty, "type-property", "", "take the type of each edge from its property `NAME`")
	listFlag(flags, &j.transfer.Labels, "labels",
		"only the nodes with any of the labels `A,B`, and the relationships among them")
	listFlag(flags, &j.transfer.Types, "types", "only the relationships of the types `A,B`")
	listFlag(flags, &j.transfer.ExcludeProperties, "exclude-properties", "leave out the properties `A,B`")
	j.addSubgraphFlags(flags)
}

// addTransferFlags gives copy and plan the flags and the help that they share.
func (j *job) addTransferFlags(command *cobra.Command) {
	command.Long = command.Short + "." + locations
	j.addSelectionFlags(command)
	j.addExportFlags(command.Flags())
	command.Flags().BoolVar(&j.Merge, "merge", false,
		"let the target have data, and match nodes by the source's uniqueness constraints")
	j.mirror.add(command.Flags())
}

func (j *job) addReadFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&j.asJSON, "json", false, "print the report as one JSON object")
	countFlag(flags, &j.ReadWorkers, "read-workers", "read `N` pieces at once (default 4, or 256 with --temporal)")
	flags.StringVar(&j.workDir, "work-dir", "",
		"the `FOLDER` for the tables on their way (default the system's temporary one)")
	j.addTimeFlags(flags)
}

func (j *job) addRunFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&j.Resume, "resume", false, "go on with a run that did not complete")
	flags.BoolVar(&j.Restart, "restart", false, "forget a run that did not complete; what it wrote stays")
	flags.BoolVar(&j.Overwrite, "overwrite", false,
		"in a SQL target, replace the tables of an earlier copy, and any whose names the graph needs")
	flags.BoolVar(&j.DryRun, "dry-run", false, "read and check everything, and change nothing")
	flags.StringVar(&j.Rejects, "rejects", "", "put each table's bad rows in this `FOLDER`, and go on")
	countFlag(flags, &j.MaxRejects, "max-rejects", "with --rejects, stop after more than `N` bad rows in a table")
	countFlag(flags, &j.Workers, "workers", "run `N` transactions at once (default 2 to 8, by the server's cores)")
	countFlag(flags, &j.BatchSize, "batch-size", "at most `N` rows in a transaction (default 5000)")
	j.addReadFlags(flags)
	flags.StringVar(&j.temporal.address, "temporal", "",
		"hand the job to the workers of Temporal at `HOST:PORT`; --work-dir is then a folder that all share")
	j.temporal.addQueueFlag(flags)
	flags.BoolVar(&j.noWait, "no-wait", false, "with --temporal, print the job's id and do not wait")
	command.MarkFlagsMutuallyExclusive("resume", "restart")
}

func (j *job) checkRunFlags(flags *pflag.FlagSet) error {
	switch remote := flags.Changed("temporal"); {
	case j.MaxRejects > 0 && j.Rejects == "":
		return usagef("--max-rejects needs --rejects FOLDER, where the bad rows go")
	case max(j.Workers, j.ReadWorkers) > 64:
		return usagef("--workers and --read-workers take 1 to 64")
	case remote && j.workDir == "":
		return usagef("--temporal needs --work-dir: a folder in s3://, gs:// or az://, " +
			"or one that all machines have under the same path")
	case !remote && (j.noWait || flags.Changed("task-queue")):
		return usagef("--no-wait and --task-queue go with --temporal")
	case !remote && address.Scheme(j.workDir) != "":
		return usagef("without --temporal, --work-dir is a folder on this machine")
	}
	return nil
}

func (j *job) setOptions(store storage.FileSystem, connections int) {
	j.transfer.Merge = j.Merge
	j.transfer.Export = j.Export
	j.opts = pipeline.Options{
		Resume: j.Resume, Restart: j.Restart, DryRun: j.DryRun, Rejects: j.Rejects, MaxRejects: j.MaxRejects,
		ReadWorkers: j.ReadWorkers, Workers: j.Workers, BatchSize: j.BatchSize, WorkDir: j.workDir,
		HashKey:    hashKey,
		Connectors: j.connectors(store, connections),
		Files:      respellingFiles{file.Files{Storage: store, WorkDir: j.workDir}},
	}
}

// start completes the options. The caller clears the meter before it prints.
func (j *job) start(args []string) *meter {
	limitMemory(writeMemory)
	meter := j.meter()
	j.setOptions(everyStorage(), j.ReadWorkers)
	j.opts.Progress = meter.show
	if len(args) == 2 {
		j.transfer.From = locate(args[0], "FROM")
		j.transfer.To = locate(args[1], "TO")
	}
	return meter
}

// text gives a pipeline file's name for messages, and its content.
func (j *job) text(name string) (shown string, _ []byte, _ error) {
	in, shown := j.in, "pipeline"
	if name != stdio {
		opened, err := os.Open(name)
		if err != nil {
			return "", nil, err
		}
		defer closeQuietly(opened)
		in, shown = opened, name
	}
	text, err := io.ReadAll(io.LimitReader(in, document.MaxBytes+1))
	if err != nil {
		return "", nil, fmt.Errorf("%w: give a pipeline file, or two locations", err)
	}
	return shown, text, nil
}

// parse gives a pipeline that has faults too, since to run it finds the rest of them.
func (j *job) parse(name string) (*pipeline.Pipeline, error) {
	shown, text, err := j.text(name)
	if err != nil {
		return nil, err
	}
	p, err := pipeline.Parse(shown, text, os.LookupEnv)
	if p == nil {
		return nil, err
	}
	if err == nil && j.Overwrite && !isSQL(p.To.URL) {
		return nil, errOverwrite
	}
	addLogins(p)
	p.Mirror, err = j.mirror.over(p.Mirror)
	return p, err
}

// run does a job here, or submits it.
func (j *job) run(
	command *cobra.Command, args []string, describe func(args []string) (*submission, error),
	work func() (*pipeline.Report, error),
) error {
	if command.Flags().Changed("temporal") {
		s, err := describe(args)
		if err != nil {
			return err
		}
		return j.submit(command.Context(), s)
	}
	meter := j.start(args)
	report, err := work()
	meter.clear()
	return j.finish(newOutcome(report, err))
}
