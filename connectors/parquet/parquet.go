// Package parquet reads and writes Parquet files as streams of frames.
package parquet

import (
	"context"

	"github.com/cypherframe/cypherframe/connectors/internal/parquetfile"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
)

// ReadOptions are the options of Open.
type ReadOptions struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
	// Columns are the ones to read, in this order, each with its companion if it has one. Empty is all.
	Columns []string
}

// Open streams a file, a folder of parts or a glob as one table. Folders such as
// year=2024 within it add a column. It reads every footer first, so a file that is
// not Parquet, or parts whose types conflict, fail here. The folder of a Delta Lake
// table gives its current version.
//
// Once ctx is cancelled, so is the stream.
func Open(ctx context.Context, name string, opts ReadOptions) (*frame.Stream, error) {
	return parquetfile.Open(ctx, name, parquetfile.ReadOptions{Storage: opts.Storage, Columns: opts.Columns})
}

// WriteOptions are the options of Write.
type WriteOptions struct {
	// Storage holds the file. Nil is this machine's file system.
	Storage storage.FileSystem
	// Compression is "zstd", "snappy", "gzip" or "none". Empty is "zstd".
	Compression string
	// RowGroupRows is the most rows in a row group; 0 is 1,048,576. A row group also ends at about 32 MB.
	RowGroupRows int
	// PartBytes, if set, makes the name a new folder of files. Each ends with the row group that
	// takes it past this size.
	PartBytes int64
}

// Write stores the rows as one file, and closes the stream. The file appears
// only once it is whole: after a failure, any file that had the name is unchanged.
func Write(ctx context.Context, name string, rows *frame.Stream, opts WriteOptions) error {
	return parquetfile.Write(ctx, name, rows, parquetfile.WriteOptions(opts))
}
