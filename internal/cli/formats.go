package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
)

type format string

const (
	parquetFormat format = "parquet"
	csvFormat     format = "csv"
	jsonlFormat   format = "jsonl"
	arrowFormat   format = "arrow"
	tableFormat   format = "table"
)

var extensions = map[string]format{
	".parquet": parquetFormat, ".parq": parquetFormat, ".pq": parquetFormat,
	".csv": csvFormat, ".tsv": csvFormat, ".tab": csvFormat, ".psv": csvFormat, ".txt": csvFormat,
	".jsonl": jsonlFormat, ".ndjson": jsonlFormat, ".json": jsonlFormat,
	".arrow": arrowFormat, ".arrows": arrowFormat, ".feather": arrowFormat, ".ipc": arrowFormat,
}

func (f format) binary() bool { return f == parquetFormat || f == arrowFormat }

func formatOf(name string) format {
	name, packed := strings.CutSuffix(strings.ToLower(name), ".gz")
	if found := extensions[filepath.Ext(name)]; !found.binary() || !packed {
		return found
	}
	return ""
}

// nested names the columns that CSV can hold only as JSON text.
func nested(rows *frame.Stream) (names []string) {
	for _, c := range rows.Columns() {
		inner := cmp.Or(c.Type.Elem, &c.Type).Kind
		if inner == schema.KindMap || inner == schema.KindList {
			names = append(names, c.Name)
		}
	}
	return names
}
