package spec

import (
	"slices"

	"github.com/cypherframe/cypherframe/graph"
)

// IsNarrowed tells that a job reads only some of the rows of its labels and types, because it has a subgraph.
// It holds for a copy from the start, before its source is described.
func (p *Pipeline) IsNarrowed() bool { return p.Subgraph != nil }

// InSubgraph tells whether a table has only the rows of the job's subgraph.
func (p *Pipeline) InSubgraph(name string) bool {
	t := p.Tables[name]
	return p.IsNarrowed() && t.File+t.Of == "" && (t.From.URL == "" || identify(t.From) == identify(p.From))
}

// Chooser refuses a source that would give its whole graph for the subgraph.
func (p *Pipeline) Chooser(source graph.Source) (graph.Chooser, error) {
	chooser, ok := source.(graph.Chooser)
	if !ok {
		return nil, Faults{{Message: "a subgraph is chosen with Cypher, which " + p.From.String() + " cannot run: " +
			"copy it to Neo4j and take the subgraph from there, or run plan and filter its tables"}}
	}
	return chooser, nil
}

// checkSource comes before a copy's source is described.
func (p *Pipeline) checkSource(source graph.Source) error {
	if !p.IsNarrowed() {
		return nil
	}
	if err := p.Subgraph.Check(); err != nil {
		return Faults{{Message: err.Error()}}
	}
	_, err := p.Chooser(source)
	return err
}

func (p *Pipeline) checkSubgraph(f *Faults) {
	if !p.IsNarrowed() || p.Transfer != nil || f.Within("subgraph") {
		return
	}
	if err := p.Subgraph.Check(); err != nil {
		f.Add("subgraph", "%v", err)
	}
	if p.From.URL == "" || !slices.ContainsFunc(p.TableNames(), p.InSubgraph) {
		f.Add("subgraph", "this narrows the tables of nodes and relationships that come from the pipeline's from, "+
			"and there are none")
	}
	for _, name := range p.TableNames() {
		switch t := p.Tables[name]; {
		case !p.InSubgraph(name):
		case t.Nodes == nil && t.Relationships == "":
			f.Add(TablePath(name), "the subgraph narrows only tables of nodes and relationships, so this one would be "+
				"read whole: read it in another pipeline")
		case t.Incremental.Column != "":
			f.Add(TablePath(name)+".incremental", "this would miss an old row that has just come into the subgraph")
		}
	}
}
