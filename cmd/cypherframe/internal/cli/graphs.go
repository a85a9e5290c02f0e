package cli

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
)

// This file has the commands copy, run, plan and verify.

func (c console) copy() *cobra.Command {
	command := &cobra.Command{
		Use: "copy FROM TO", Short: "Copy a whole graph, exactly", Args: argCount(2, 2),
		Example: "  cypherframe copy neo4j://localhost backup/\n  cypherframe copy backup/ neo4j://other-host",
	}
	command.Long = command.Short + "." + locations
	j := &job{console: c}
	j.addSelectionFlags(command)
	j.addMergeFlag(command.Flags())
	j.addRunFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := j.checkRunFlags(command.Flags()); err != nil {
			return err
		} else if toSearch(args) {
			return j.copyToSearch(command.Context(), args)
		}
		return j.run(command, args, j.copySubmission, func() (*pipeline.Report, error) {
			return pipeline.Copy(command.Context(), j.transfer, j.opts)
		})
	}
	return command
}

func (c console) runFile() *cobra.Command {
	command := &cobra.Command{
		Use:     "run FILE",
		Short:   "Run a pipeline file",
		Args:    argCount(1, 1),
		Example: "  cypherframe run shop.yaml --rejects rejects/",
	}
	j := &job{console: c}
	j.addRunFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := j.checkRunFlags(command.Flags()); err != nil {
			return err
		}
		return j.run(command, args, j.fileSubmission, func() (*pipeline.Report, error) {
			p, err := j.parse(args[0])
			if err != nil {
				return &pipeline.Report{}, err
			}
			return p.Run(command.Context(), j.opts)
		})
	}
	return command
}

func (c console) plan() *cobra.Command {
	command := &cobra.Command{
		Use: "plan FROM TO", Short: "Print the pipeline file of a copy, to edit",
		Example: "  cypherframe plan neo4j://localhost neo4j://other-host > copy.yaml\n" +
			"  cypherframe plan --json-schema > pipeline.schema.json",
	}
	command.Long = command.Short + "." + locations
	j := &job{console: c}
	j.addSelectionFlags(command)
	j.addMergeFlag(command.Flags())
	forEditors := command.Flags().Bool("json-schema", false, "print the JSON Schema of pipeline files, for editors")
	j.server.addTimeFlags(command.Flags())
	command.Args = func(command *cobra.Command, args []string) error {
		if *forEditors {
			return argCount(0, 0)(command, args)
		}
		return argCount(2, 2)(command, args)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if *forEditors {
			_, err := io.WriteString(c.out, pipeline.JSONSchema())
			return err
		}
		j.start(args)
		p, err := pipeline.Plan(command.Context(), j.transfer, j.opts)
		if err != nil {
			return err
		}
		c.warn(p.Warnings...)
		for _, at := range []*graph.Location{&p.From, &p.To} {
			own := envConfig(*at)
			if at.Password == "" && own.Password != "" && own.Password == os.Getenv("NEO4J_PASSWORD") {
				at.User = cmp.Or(at.User, own.User)
				at.Password = "${NEO4J_PASSWORD}"
			}
		}
		text, err := p.YAML()
		if err == nil {
			_, err = c.out.Write(text)
		}
		return err
	}
	return command
}

func (c console) verify() *cobra.Command {
	command := &cobra.Command{
		Use: "verify FROM TO | FILE", Short: "Compare two graphs, or a pipeline's tables with its target",
		Args:    argCount(1, 2),
		Example: "  cypherframe verify backup/ neo4j://other-host\n  cypherframe verify shop.yaml",
	}
	command.Long = command.Short + ". A difference gives exit code 3." + locations
	j := &job{console: c}
	j.addSelectionFlags(command)
	j.addReadFlags(command.Flags())
	repair := command.Flags().Bool("repair", false, "mend the differences in a search index")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := j.checkRunFlags(command.Flags()); err != nil {
			return err
		} else if toSearch(args) {
			return j.verifySearch(command.Context(), args, *repair)
		}
		meter := j.start(args)
		found, err := j.verify(command.Context(), args)
		meter.clear()
		if err != nil {
			return err
		}
		c.warn(found.Warnings...)
		err = c.report(found, "", j.asJSON, true)
		if err == nil && !found.Same() {
			return errRejects
		}
		return err
	}
	return command
}

// verify compares FROM with TO, or the tables of a pipeline file with its target.
func (j *job) verify(ctx context.Context, args []string) (*pipeline.Comparison, error) {
	if len(args) == 2 {
		return pipeline.Verify(ctx, j.transfer, j.opts)
	}
	if len(j.transfer.Labels)+len(j.transfer.Types)+len(j.transfer.Tables) > 0 || j.floats {
		return nil, usagef("--labels, --types, --tables and --decimals go with FROM and TO: " +
			"a pipeline file names its own")
	}
	p, err := j.parse(args[0])
	if err != nil {
		return nil, err
	}
	return p.Verify(ctx, j.transfer.Selection, j.opts)
}
