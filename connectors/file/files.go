package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/internal/lake"
	"github.com/cypherframe/cypherframe/connectors/internal/parquetfile"
	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// Files is the graph.Files of a pipeline. The zero value takes paths and https://.
type Files struct {
	Storage storage.FileSystem
	WorkDir string
}

// Close has nothing to free.
func (Files) Close() error { return nil }

// Describe fails: files have no mapping of their own.
func (Files) Describe(context.Context, graph.Selection) (*graph.Layout, error) {
	return nil, errors.New("files are not a graph until a pipeline file maps them")
}

func (f Files) options(ctx context.Context, t graph.Table) (opts ReadOptions, err error) {
	opts = ReadOptions{
		Storage: f.Storage, Format: Format(t.Format), Columns: t.Columns, WorkDir: f.WorkDir,
		Member: t.Member, Sheet: t.Sheet,
	}
	opts.CSV = csv.ReadOptions{
		Separator: t.Delimiter, Quotes: t.Quotes, DateOrder: t.DateOrder, Encoding: t.Encoding,
		HeaderLine: t.HeaderLine, NoHeader: t.NoHeader, Names: t.Names, HeaderFile: t.HeaderFile,
		Null: t.Null, Cast: t.Cast, KeepInvalid: true,
	}
	if t.Decimal != "" {
		opts.CSV.Decimal, err = value.Character(t.Decimal)
	}
	if opts.Format == "" && err == nil {
		opts.Format, err = opts.Detect(ctx, t.File)
		if errors.Is(err, ErrFormat) {
			err = fmt.Errorf("%w: add format: csv or format: jsonl", err)
		}
	}
	return opts, err
}

// Pieces gives one piece, with a checksum of every byte. For a Delta Lake table its position is the version,
// so that all its readers see the same rows, whatever is committed meanwhile.
func (f Files) Pieces(ctx context.Context, t graph.Table) ([]graph.Piece, error) {
	opts, err := f.options(ctx, t)
	if err != nil {
		return nil, err
	}
	files, name := fileio.Locate(f.Storage, t.File)
	names, table, err := lake.List(ctx, files, name, func(checkpoint string) (*frame.Stream, error) {
		return parquet.Open(ctx, checkpoint, parquet.ReadOptions{Storage: files})
	})
	if err != nil {
		return nil, err
	}
	var sums []string
	var version string
	if table != nil {
		sums = []string{table.Checksum}
		version = table.Version
	}
	if t.HeaderFile != "" {
		names = append(names, t.HeaderFile)
	}
	for _, part := range names {
		files, part := fileio.Locate(files, part)
		opened, err := files.Open(ctx, part)
		if err != nil {
			return nil, err
		}
		sum, err := content.Checksum(ctx, opened, opened.Size())
		if err := errors.Join(err, opened.Close()); err != nil {
			return nil, fmt.Errorf("read %s: %w", part, err)
		}
		sums = append(sums, partitionsOf(part)+sum)
	}
	inPlace := opts.Format == Parquet && len(t.Cast) == 0
	return []graph.Piece{{Position: version, Checksum: content.Sum(sums...), InPlace: inPlace, Divisible: inPlace}}, nil
}

// partitionsOf gives the folders in a name that add a column. The rest of it may change with the working folder.
func partitionsOf(name string) (folders string) {
	for part := range strings.SplitSeq(name, "/") {
		if strings.Contains(part, "=") {
			folders += part + "/"
		}
	}
	return folders
}

// Read is as in graph.Source.
func (f Files) Read(ctx context.Context, t graph.Table, piece graph.Piece) (*frame.Stream, error) {
	if piece.Position != "" {
		f.Storage = lake.At(cmp.Or[storage.FileSystem](f.Storage, storage.Schemes{}), piece.Position)
	}
	opts, err := f.options(ctx, t)
	if err != nil {
		return nil, err
	} else if piece.Parts > 0 {
		return parquetfile.Open(ctx, t.File, parquetfile.ReadOptions{
			Storage: f.Storage, Columns: t.Columns, Part: piece.Part, Parts: piece.Parts,
		})
	}
	rows, err := Open(ctx, t.File, opts)
	if err == nil {
		rows, err = rows.AsKeys(t.Keys)
	}
	if err != nil || len(t.Cast) == 0 || opts.Format == CSV || opts.Format == XLSX { // they cast as they read
		return rows, err
	}
	return rows.Cast(column.OrderCasts(t.Cast, t.DateOrder))
}

// Write is as in graph.Files. It makes the file's folder.
func (f Files) Write(ctx context.Context, name string, rows *frame.Stream) (warnings []string, err error) {
	return f.WriteCSV(ctx, name, rows, false, false)
}

// WriteCSV is Write, with two of csv.WriteOptions for a file in that format.
func (f Files) WriteCSV(
	ctx context.Context, name string, rows *frame.Stream, verbatim, plainHeadings bool,
) (warnings []string, err error) {
	if at := strings.LastIndexAny(name, `/\`); at > 0 {
		files, folder := fileio.Locate(f.Storage, name[:at])
		if err := files.MakeFolder(ctx, folder); err != nil {
			return nil, errors.Join(err, rows.Close())
		}
	}
	err = Write(ctx, name, rows, WriteOptions{
		Storage: f.Storage, WorkDir: f.WorkDir, JSONL: jsonl.WriteOptions{Exact: true},
		CSV:  csv.WriteOptions{Verbatim: verbatim, PlainHeadings: plainHeadings},
		Warn: func(text string) { warnings = append(warnings, text) },
	})
	return warnings, err
}

// CheckName is as in graph.Files.
func (Files) CheckName(name string) error {
	_, name = fileio.Locate(nil, name)
	return checkOutput(name, FormatOf(name))
}

// Remove is as in graph.Files.
func (f Files) Remove(ctx context.Context, name string) error {
	err := cmp.Or[storage.FileSystem](f.Storage, storage.Schemes{}).Remove(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
