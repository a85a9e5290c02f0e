package cli

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// This file has the flags that cut a subgraph out of a source, and hash its properties.

const hashKeyVariable = "CYPHERFRAME_HASH_KEY"

func hashKey() string { return os.Getenv(hashKeyVariable) }

func (j *job) addSubgraphFlags(flags *pflag.FlagSet) {
	part := &j.transfer.Selection
	cypherFlag(flags, &part.Where, "where",
		"only the nodes n that meet a `CYPHER` condition, and the relationships among them")
	cypherFlag(flags, &part.Query, "query", "only the nodes, relationships and paths that a `CYPHER` query returns")
	valueFlag(flags, &part.Params, "param", "a parameter of --where or --query, as `NAME=JSON`; repeat for more")
	flags.Func("hops", "add the nodes up to `N` relationships away from those of --where or --query",
		func(text string) (err error) {
			if part.Hops, err = strconv.Atoi(text); err != nil || part.Hops < 0 {
				return errors.New("give a whole number from 0 up")
			}
			return nil
		})
	listFlag(flags, &part.HashProperties, "hash-properties",
		"replace the properties `A,B` by hashes, with the key in "+hashKeyVariable)
}

// cypherFlag refuses what would widen a selection unseen: an empty text, as from an unset variable, or a second one.
func cypherFlag(flags *pflag.FlagSet, cypher *string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		switch {
		case strings.TrimSpace(text) == "":
			return errors.New("it is empty")
		case *cypher != "":
			return errors.New("give it only once")
		}
		*cypher = text
		return nil
	})
}
