package graph

import (
	"context"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
)

// Source gives a graph as tables, in pieces, and a mapping. The pipeline does
// the rest: types, checkpoints, progress and writing. Read is called from
// several goroutines.
type Source interface {
	// Describe gives the tables of the whole graph, or of a part, and their mapping.
	Describe(ctx context.Context, part Selection) (*Layout, error)
	// Pieces cuts a table into parts that hold each row once.
	Pieces(ctx context.Context, table Table) ([]Piece, error)
	// Read gives the rows of one piece. It may be called again, by another
	// process. The pieces of a table need not agree on its columns or their types.
	Read(ctx context.Context, table Table, piece Piece) (*frame.Stream, error)
	// Close is called after the job, on a source that a Connector has opened.
	Close() error
}

// Live is a Source of bare tables that has no snapshot, and so may change between two pieces.
type Live interface {
	// Moment gives a text that stays the same only while the source does.
	Moment(ctx context.Context) (string, error)
}

// Rereader is a Live source that can be read by id, so that a job can put right what has changed during its read.
type Rereader interface {
	Live
	// Labels calls each with every node's id and labels or, unless ids is nil, with those of them that exist.
	Labels(ctx context.Context, ids []int64, each func(id int64, labels []string) error) error
	// Reread gives the rows of a bare table that have these ids now.
	Reread(ctx context.Context, table Table, ids []int64) (*frame.Stream, error)
}

// Counted is a Source that has no snapshot, and whose paging is checked against its own counts. The
// Rows of its pieces are exact.
type Counted interface {
	// Count gives the rows that a table has now.
	Count(ctx context.Context, table Table) (int64, error)
	// Cost tells what the source has charged so far, as a line for the report, or is empty.
	Cost() string
}

// Piece is the most that a job reads again after a crash. It is kept in checkpoints, so it must hold no secret.
type Piece struct {
	// Position tells the source what to read, such as a range of keys.
	Position string `json:"position,omitempty"`
	// Rows is an estimate, for the display of progress.
	Rows int64 `json:"rows,omitempty"`
	// Checksum, if set, stands for the content. A job does not resume once it differs.
	Checksum string `json:"checksum,omitempty"`
	// InPlace is for a table's only piece, if it has a checksum and is cheap to read again. It is
	// not copied to the work folder.
	InPlace bool `json:"in_place,omitempty"`
	// Divisible is for such a piece, if Read heeds Part and Parts. Those ask for one of so many
	// runs of its rows, from 0.
	Divisible   bool `json:"divisible,omitempty"`
	Part, Parts int  `json:"-"`
}

// Table says which rows to read. It has one of the first five fields.
type Table struct {
	// Relation is a table that the source knows by name.
	Relation string `json:"relation"`
	// Query is in the source's own language.
	Query string `json:"query"`
	// Nodes are the labels that a Neo4j node must all have, or one vertex label. An empty list is every node.
	Nodes []string `json:"nodes" file:"empty"`
	// Relationships is a Neo4j type, or an edge label.
	Relationships string `json:"relationships"`
	// File is a file, a folder of parts or a glob.
	File string `json:"file" file:"env"`

	// Bare leaves out the nodes that have other labels, and all of a relationship's ends but
	// their ids. The ids are integers, in <id>, or <rel.id>, <source.id> and <target.id>.
	Bare bool `json:"bare"`
	// Source and Target are labels that the ends of a relationship must have.
	Source []string `json:"source"`
	Target []string `json:"target"`
	// Where is a condition in the source's own language.
	Where  string         `json:"where"`
	Params map[string]any `json:"params" file:"env"`

	// Columns, if set, are the only ones to read. For a SQL database, * is all the table's own.
	Columns []string `json:"columns"`
	// Exclude names columns to leave out. The pipeline drops those that a source gives anyway.
	Exclude []string `json:"exclude"`
	// Hash names columns that the pipeline replaces by keyed hashes, as it reads them.
	Hash []string `json:"hash"`
	// Cast declares the types of columns.
	Cast map[string]string `json:"cast"`
	FileOptions

	// Keys names the columns that hold keys, as Stream.AsKeys takes them.
	Keys map[string]schema.Kind `json:"-"`
	// Watermark names the column of an incremental table.
	Watermark string `json:"-"`
	// Since, if set, lets the source leave out rows that the pipeline would drop.
	Since *Since `json:"-"`
}

// FileOptions settle what a file leaves open. Those from Delimiter on are for CSV, and most hold for a sheet too.
type FileOptions struct {
	// Format overrides the file's extension.
	Format string `json:"format" jsonschema:"enum=parquet,enum=csv,enum=jsonl,enum=arrow,enum=xlsx"`
	// Member names the file to read in a zip, or is a glob for the parts of one table.
	Member string `json:"member"`
	// Sheet is the name of a workbook's sheet, or its number from 1.
	Sheet string `json:"sheet"`
	// Delimiter is one character, signs such as ::, or tab, comma, semicolon, bar, space or spaces.
	Delimiter string `json:"delimiter"`
	// Decimal is point or comma.
	Decimal   string `json:"decimal"`
	DateOrder string `json:"date_order" jsonschema:"enum=dmy,enum=mdy,enum=ymd"`
	Encoding  string `json:"encoding"`
	// HeaderLine is the line that has the names of the columns, from 1.
	HeaderLine int `json:"header_line"`
	// NoHeader makes the first row data. Names, or the first row of HeaderFile, name the columns of such a file.
	NoHeader   bool     `json:"no_header"`
	Names      []string `json:"names"`
	HeaderFile string   `json:"header_file" file:"env"`
	// Quotes is how a quote stands in a quoted cell.
	Quotes string `json:"quotes" jsonschema:"enum=double,enum=backslash,enum=none"`
	// Null lists what stands for null besides an empty cell.
	Null []string `json:"null"`
}

// Since excludes the rows in which a column is less than a value. A null is not less.
type Since struct {
	Column string
	Value  any
}

// Files is the source of the tables that name a file, and writes tables to files.
type Files interface {
	Source
	// Write stores the rows in the format that the name's extension tells, and closes the stream.
	Write(ctx context.Context, name string, rows *frame.Stream) (warnings []string, err error)
	// CheckName tells why Write would refuse a name.
	CheckName(name string) error
	// Remove deletes a file, if it is there.
	Remove(ctx context.Context, name string) error
}
