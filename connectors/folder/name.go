package folder

import (
	"fmt"
	"regexp"

	names "github.com/cypherframe/cypherframe/internal/files/glob"
)

// fileEnding finds the formats in which a user may expect a graph or a table. Any other ending can be a folder's.
var fileEnding = regexp.MustCompile(`(?i)^-$|\.(` +
	`csv|tsv|tab|psv|txt|json|jsonl|ndjson|jsonld|parquet|parq|pq|arrow|arrows|feather|ipc|avro|orc|xlsx?|ods|` +
	`xml|ya?ml|graphml|graphson|gexf|gml|gv|dot|kryo|gryo|ttl|nt|nq|rdf|owl|trig|cypher|cql|cyp|sql|html|svg|png|pdf|` +
	`db|db3|duckdb|ddb|sqlite3?|kuzu|dump|pkl|pickle|h5|hdf5|gz|tgz|bz2|xz|zst|lz4|zip|tar|7z)$`)

// errFileLike refuses to make a folder where its name tells that a file is expected.
func (f *folder) errFileLike() error {
	return fmt.Errorf("%s looks like the name of a file, but this writes a folder of Parquet files: "+
		"give a name without that ending, or end it with /; for SQLite, write sqlite:FILE; "+
		"for one table in a file, use read nodes or read relationships with -o FILE%w",
		f.root, names.ErrFileName)
}
