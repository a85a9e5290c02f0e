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
	command := newCommand("copy FROM TO", "Copy a whole graph, exactly", argCount(2, 2),
		"cypherframe copy neo4j://localhost backup/",
		"cypherframe copy backup/ neo4j://other-host")
	j := &job{console: c}
	j.addTransferFlags(command)
	j.addRunFlags(command)
	setWork(command, func(ctx context.Context, args []string) error {
		if err := cmp.Or(j.checkRunFlags(command.Flags()), j.setMirror()); err != nil {
			return err
		} else if toSearch(args) {
			return j.copyToSearch(ctx, args)
		}
		return j.run(command, args, j.copySubmission, func() (*pipeline.Report, error) {
			return pipeline.Copy(ctx, j.transfer, j.opts)
		})
	})
	return command
}

func (c console) runFile() *cobra.Command {
	command := newCommand("run FILE", "Run a pipeline file", argCount(1, 1),
		"cypherframe run shop.yaml --rejects rejects/")
	j := &job{console: c}
	j.mirror.add(command.Flags())
	j.addRunFlags(command)
	setWork(command, func(ctx context.Context, args []string) error {
		if err := j.checkRunFlags(command.Flags()); err != nil {
			return err
		}
		return j.run(command, args, j.fileSubmission, func() (*pipeline.Report, error) {
			p, err := j.parse(args[0])
			if err != nil {
				return &pipeline.Report{}, err
			}
			return p.Run(ctx, j.opts)
		})
	})
	return command
}

func (c console) plan() *cobra.Command {
	command := newCommand("plan FROM TO", "Print the pipeline file of a copy, to edit", nil,
		"cypherframe plan neo4j://localhost neo4j://other-host > copy.yaml",
		"cypherframe plan --json-schema > pipeline.schema.json")
	j := &job{console: c, onlyReads: true}
	j.addTransferFlags(command)
	forEditors := command.Flags().Bool("json-schema", false, "print the JSON Schema of pipeline files, for editors")
	j.addTimeFlags(command.Flags())
	command.Args = func(command *cobra.Command, args []string) error {
		if *forEditors {
			return argCount(0, 0)(command, args)
		}
		return argCount(2, 2)(command, args)
	}
	setWork(command, func(ctx context.Context, args []string) error {
		if *forEditors {
			_, err := io.WriteString(c.out, pipeline.JSONSchema())
			return err
		}
		if err := j.setMirror(); err != nil {
			return err
		}
		j.start(args)
		p, err := pipeline.Plan(ctx, j.transfer, j.opts)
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
	})
	return command
}

func (c console) verify() *cobra.Command {
	command := newCommand("verify FROM TO | FILE", "Compare two graphs, or a pipeline's tables with its target",
		argCount(1, 2),
		"cypherframe verify backup/ neo4j://other-host",
		"cypherframe verify shop.yaml")
	command.Long = command.Short + ". A difference gives exit code 3." + locations
	j := &job{console: c, onlyReads: true}
	j.addSelectionFlags(command)
	j.addReadFlags(command.Flags())
	command.Flags().BoolVar(&j.mirror.on, "mirror", false,
		"compare only the labels, types and properties that FROM maps")
	j.mirror.addScopeFlags(command.Flags())
	repair := command.Flags().Bool("repair", false, "mend the differences in a search index")
	setWork(command, func(ctx context.Context, args []string) error {
		if err := j.checkRunFlags(command.Flags()); err != nil {
			return err
		} else if toSearch(args) {
			return j.verifySearch(ctx, args, *repair)
		}
		meter := j.start(args)
		found, err := j.verify(ctx, args)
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
	})
	return command
}

// verify compares FROM with TO, or the tables of a pipeline file with its target.
func (j *job) verify(ctx context.Context, args []string) (*pipeline.Comparison, error) {
	j.mirror.on = j.mirror.on || j.mirror.given()
	if len(args) == 2 {
		if err := j.setMirror(); err != nil {
			return nil, err
		}
		return pipeline.Verify(ctx, j.transfer, j.opts)
	}
	if len(j.transfer.Labels)+len(j.transfer.Types)+len(j.transfer.Tables) > 0 || j.FloatDecimals {
		return nil, usagef("--labels, --types, --tables and --decimals go with FROM and TO: " +
			"a pipeline file names its own")
	}
	if j.transfer.Subgraph() != nil || len(j.transfer.HashProperties) > 0 {
		return nil, usagef("--where, --query, --hops and --hash-properties go with FROM and TO: " +
			"a pipeline file has the keys subgraph and hash")
	}
	p, err := j.parse(args[0])
	if err != nil {
		return nil, err
	}
	return p.Verify(ctx, j.transfer.Selection, j.opts)
}
