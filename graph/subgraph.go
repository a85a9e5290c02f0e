package graph

import (
	"context"
	"errors"
	"strings"
)

// Subgraph chooses some nodes, and relationships that join two of them. It has either Where or Query.
type Subgraph struct {
	// Where is a Cypher condition on n. It chooses those nodes, and all relationships among them.
	Where string `json:"where"`
	// Query is Cypher that only reads. It chooses the nodes, relationships and paths that it returns, also within lists
	// and maps, and the ends of those relationships. If it returns only nodes, all relationships among them come too.
	Query  string         `json:"query"`
	Params map[string]any `json:"params" file:"env"`
	// Hops adds the nodes up to so many relationships away, in either direction, and the relationships among all.
	Hops int `json:"hops"`
	// Labels and Types are as in Selection. No hop passes a node or a relationship that they leave out.
	Labels []string `json:"labels"`
	Types  []string `json:"types"`
}

// Check tells why no source could find the subgraph.
func (s Subgraph) Check() error {
	switch {
	case s.Where != "" && s.Query != "":
		return errors.New("a subgraph takes either where or query: put the condition in the query")
	case strings.TrimSpace(s.Where+s.Query) == "":
		return errors.New("a subgraph needs where or query, to choose the nodes that it starts from")
	case s.Hops < 0:
		return errors.New("the number of hops cannot be negative")
	}
	return nil
}

// Subgraph gives nil unless the selection keeps only some nodes of a label, or some relationships of a type.
func (s Selection) Subgraph() *Subgraph {
	if s.Where+s.Query == "" && s.Hops == 0 && len(s.Params) == 0 {
		return nil
	}
	return &Subgraph{Where: s.Where, Query: s.Query, Params: s.Params, Hops: s.Hops, Labels: s.Labels, Types: s.Types}
}

// Chooser is a Rereader that can find a subgraph. A job refuses a subgraph of any other source.
type Chooser interface {
	Rereader
	// Choose finds the ids that each table has within the subgraph. It passes them on in pieces of a size to Reread,
	// with the table's place in the list.
	Choose(
		ctx context.Context, part Subgraph, tables []Table, each func(table int, ids []int64) error,
	) (warnings []string, err error)
}
