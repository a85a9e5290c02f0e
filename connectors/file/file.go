// Package file reads and writes a table in whichever format its name tells, and gives pipelines their files.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/internal/lake"
	"github.com/cypherframe/cypherframe/connectors/ipc"
	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/xlsx"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// Format is the format of a file.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
	Arrow   Format = "arrow"
	XLSX    Format = "xlsx"
)

var extensions = map[string]Format{
	".parquet": Parquet, ".parq": Parquet, ".pq": Parquet,
	".csv": CSV, ".tsv": CSV, ".tab": CSV, ".psv": CSV, ".txt": CSV,
	".jsonl": JSONL, ".ndjson": JSONL, ".json": JSONL,
	".arrow": Arrow, ".arrows": Arrow, ".feather": Arrow, ".ipc": Arrow,
	".xlsx": XLSX, ".xlsm": XLSX,
}

// oftenText are the extensions that data sets give to delimited text, and other programs to anything.
var oftenText = []string{".dat", ".data", ".edges", ".tbl"}

// FormatOf gives the format that a name's extension tells, or "".
func FormatOf(name string) Format {
	name, packing := content.Unpacked(strings.ToLower(name))
	if found := extensions[filepath.Ext(name)]; found.text() || packing == "" {
		return found
	}
	return ""
}

func (f Format) text() bool { return f == CSV || f == JSONL }

// ErrFormat marks a file whose format nothing tells.
var ErrFormat = errors.New("does not tell its format")

// Detect gives the format of a file, or of the first in a folder or a glob, by its extension or else its first bytes.
func Detect(ctx context.Context, files storage.FileSystem, name string) (Format, error) {
	return ReadOptions{Storage: files}.Detect(ctx, name)
}

// Detect is the function of that name, for the file in a zip that Member chooses.
func (o ReadOptions) Detect(ctx context.Context, name string) (Format, error) {
	files, name := fileio.Locate(o.Storage, name)
	files = inZips(files, o.Member)
	names, err := files.List(ctx, name)
	if lake.Is(err) {
		return Parquet, nil
	}
	if err != nil {
		return "", err
	}
	if found := FormatOf(names[0]); found != "" {
		return found, nil
	}
	first, err := files.Open(ctx, names[0])
	if err != nil {
		return "", err
	}
	found, err := content.Identify(first)
	inner, _ := content.Unpacked(strings.ToLower(names[0]))
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w", value.Printable(names[0]), err)
	case found == "" && slices.Contains(oftenText, filepath.Ext(inner)):
		found = string(CSV)
	case found == "":
		err = fmt.Errorf("the extension of %s %w", names[0], ErrFormat)
	}
	return Format(found), errors.Join(err, first.Close())
}

// ReadOptions are the options of Open.
type ReadOptions struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
	// Format is detected unless set.
	Format Format
	// Columns, if set, are the only ones to give, in this order.
	Columns []string
	// Member names the file to read in a zip, or is a glob for the parts of one table. Empty is its only table.
	Member string
	// Sheet is the name of a workbook's sheet, or its number from 1. Empty is the only one that has data.
	Sheet string
	// CSV is for that format, and for a sheet. Its Storage is ignored.
	CSV     csv.ReadOptions
	WorkDir string
}

// Open streams a file, a folder of parts or a glob as one table.
func Open(ctx context.Context, name string, opts ReadOptions) (rows *frame.Stream, err error) {
	if opts.Format == "" {
		if opts.Format, err = opts.Detect(ctx, name); err != nil {
			return nil, err
		}
	}
	files, shown := fileio.Locate(opts.Storage, name)
	if opts.Member != "" && slices.Contains([]Format{Parquet, Arrow, XLSX}, opts.Format) { // their readers must seek
		return nil, fmt.Errorf("%s: only CSV and JSON Lines are read inside a zip, and %q is %s: "+
			"unpack it, and name that file", value.Printable(shown), opts.Member, opts.Format)
	}
	workbook := xlsx.ReadOptions{Storage: opts.Storage, Sheet: opts.Sheet, Table: opts.CSV, WorkDir: opts.WorkDir}
	switch opts.Format {
	case Parquet:
		return parquet.Open(ctx, name, parquet.ReadOptions{Storage: opts.Storage, Columns: opts.Columns})
	case Arrow:
		rows, err = ipc.Open(ctx, name, ipc.ReadOptions{Storage: opts.Storage})
	case JSONL:
		rows, err = jsonl.Open(ctx, shown, jsonl.ReadOptions{
			Storage: inZips(files, opts.Member), WorkDir: opts.WorkDir,
		})
	case CSV:
		opts.CSV.Storage = inZips(files, opts.Member)
		rows, err = csv.Open(ctx, shown, opts.CSV)
		if other, _ := errors.AsType[content.Mistaken](err); other.Format == content.Workbook {
			rows, err = xlsx.Open(ctx, name, workbook)
		}
	case XLSX:
		rows, err = xlsx.Open(ctx, name, workbook)
	default:
		err = unknown(opts.Format)
	}
	if err != nil || len(opts.Columns) == 0 {
		return rows, err
	}
	if rows.ArrowSchema().HasField(column.RejectCells) && !slices.Contains(opts.Columns, column.RejectCells) {
		opts.Columns = append(slices.Clip(opts.Columns), column.RejectCells) // or a bad row would pass for nulls
	}
	return rows.Select(opts.Columns...)
}

func unknown(f Format) error {
	return fmt.Errorf("there is no format %q: use parquet, csv, jsonl, arrow or xlsx", f)
}

// WriteOptions are the options of Write. In those of each format, Storage and WorkDir are ignored.
type WriteOptions struct {
	// Storage receives the file. Nil is the local file system.
	Storage storage.FileSystem
	// Format is that of the extension unless set.
	Format  Format
	Parquet parquet.WriteOptions
	CSV     csv.WriteOptions
	JSONL   jsonl.WriteOptions
	Arrow   ipc.WriteOptions
	XLSX    xlsx.WriteOptions
	WorkDir string
	// Warn, if set, is told what the format cannot hold as it is.
	Warn func(text string)
}

// Write stores the rows, and closes the stream. The file appears only once it is whole.
func Write(ctx context.Context, name string, rows *frame.Stream, opts WriteOptions) error {
	_, shown := fileio.Locate(nil, name)
	format := cmp.Or(opts.Format, FormatOf(shown))
	if err := checkOutput(shown, format); err != nil {
		return errors.Join(err, rows.Close())
	}
	if opts.Warn != nil {
		opts.JSONL.Warn, opts.CSV.Warn, opts.XLSX.Warn = opts.Warn, opts.Warn, opts.Warn
	}
	if opts.Warn != nil && rows != nil && format != Parquet && format != Arrow {
		for _, c := range rows.Columns() {
			if c.Type.Vector != "" {
				opts.Warn(fmt.Sprintf("the vectors of column %q become plain lists: Parquet keeps their type", c.Name))
			}
		}
	}
	switch format {
	case Parquet:
		opts.Parquet.Storage = opts.Storage
		return parquet.Write(ctx, name, rows, opts.Parquet)
	case Arrow:
		opts.Arrow.Storage = opts.Storage
		return ipc.Write(ctx, name, rows, opts.Arrow)
	case JSONL:
		opts.JSONL.Storage = opts.Storage
		return jsonl.Write(ctx, name, rows, opts.JSONL)
	case CSV:
		if err := rows.Err(); err != nil {
			return err
		}
		if names := column.Nested(rows.Columns()); len(names) > 0 && opts.Warn != nil {
			opts.Warn(fmt.Sprintf("CSV holds %s as JSON text, which reads back as string: Parquet keeps the types",
				value.List(names)))
		}
		opts.CSV.Storage = opts.Storage
		opts.CSV.WorkDir = opts.WorkDir
		return csv.Write(ctx, name, rows, opts.CSV)
	case XLSX:
		opts.XLSX.Storage = opts.Storage
		opts.XLSX.WorkDir = opts.WorkDir
		return xlsx.Write(ctx, name, rows, opts.XLSX)
	default:
		return errors.Join(unknown(format), rows.Close())
	}
}

func checkOutput(name string, format Format) error {
	if format == "" {
		const endings = ".parquet, .csv, .tsv, .jsonl, .arrow or .xlsx"
		return fmt.Errorf("the extension of %s %w: end the name in %s", name, ErrFormat, endings)
	}
	return content.CheckName(name, format.text())
}
