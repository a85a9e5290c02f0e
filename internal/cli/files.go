package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/ipc"
	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/content"
)

// files holds the flags that say how to read and write files.
type files struct {
	streams
	inputFormat format
	text        csv.ReadOptions
	columns     []string

	output       string
	outputFormat format
	outputText   csv.WriteOptions
	outputTyped  parquet.WriteOptions
	exact        bool
	partMB       int64
	maxRows      int
}

func (c console) files(flags *pflag.FlagSet) *files {
	f := &files{streams: streams{console: c, Schemes: storage.Schemes{}}}
	flags.StringVar(&f.workDir, "work-dir", "", "the `FOLDER` for temporary files (default the system's)")
	return f
}

func (f *files) addInputFlags(flags *pflag.FlagSet) {
	choiceFlag(flags, &f.inputFormat, "input-format", "the file's `FORMAT`, if its extension does not tell", parquetFormat, csvFormat, jsonlFormat, arrowFormat)
	characterFlag(flags, &f.text.Delimiter, "delimiter", "CSV: the `CHARACTER` between cells (default detected)")
	characterFlag(flags, &f.text.Decimal, "decimal", "CSV: the decimal `MARK`, point or comma (default detected)")
	choiceFlag(flags, &f.text.DateOrder, "date-order", "CSV: the `ORDER` in dates such as 01/02/2024", "dmy", "mdy", "ymd")
	flags.StringVar(&f.text.Encoding, "encoding", "", "CSV: the text's `ENCODING`, such as windows-1252 (default utf-8)")
	countFlag(flags, &f.text.HeaderLine, "header-line", "CSV: the `LINE` that has the column names (default detected)")
	flags.StringArrayVar(&f.text.Null, "null", nil, "CSV: `TEXT` that means null, such as NA; repeat for more")
}

func (f *files) addOutputFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&f.output, "output", "o", standard, "the `FILE` to write")
	choiceFlag(flags, &f.outputFormat, "format", "the output's `FORMAT`, if its extension does not tell", parquetFormat, csvFormat, jsonlFormat, arrowFormat, tableFormat)
	flags.StringVar(&f.outputTyped.Compression, "compression", "", "Parquet: the `CODEC` (default zstd)")
	countFlag(flags, &f.partMB, "part-mb", "Parquet: make the output a folder of files of about `N` megabytes")
	characterFlag(flags, &f.outputText.Delimiter, "output-delimiter", "CSV: the `CHARACTER` to put between cells")
	characterFlag(flags, &f.outputText.Decimal, "output-decimal", "CSV: the decimal `MARK` to write")
	flags.BoolVar(&f.outputText.Spreadsheet, "spreadsheet", false, "CSV: keep a spreadsheet from running text as a formula")
	countFlag(flags, &f.maxRows, "max-rows", "table: show at most `N` rows, half from each end (default 20, or the limit)")
}

// checkInput settles the format. A folder or a glob has that of its first file.
func (f *files) checkInput(ctx context.Context, name string) error {
	located, name := storage.Locate(&f.streams, name)
	if err := f.connect(ctx, name); err != nil {
		return err
	}
	names, err := located.List(ctx, name)
	if err != nil {
		return err
	}
	if f.inputFormat = cmp.Or(f.inputFormat, formatOf(names[0])); f.inputFormat != "" {
		return nil
	}
	if typing, _ := f.in.(io.Writer); name != standard || terminalWidth(typing) == 0 {
		file, err := located.Open(ctx, names[0])
		if err != nil {
			return err
		}
		head, _ := io.ReadAll(io.NewSectionReader(file, 0, 8)) // what cannot be read tells nothing
		if f.inputFormat, err = format(content.Binary(head)), file.Close(); f.inputFormat != "" {
			return err
		}
	}
	if name == standard {
		return usagef("standard input is not Parquet or Arrow, and has no extension: give --input-format csv or jsonl")
	}
	return usagef("the extension of %s does not tell its format: give --input-format csv or jsonl", names[0])
}

func (f *files) open(ctx context.Context, name string) (*frame.Stream, error) {
	switch f.inputFormat {
	case parquetFormat:
		return parquet.Open(ctx, name, parquet.ReadOptions{Storage: &f.streams, Columns: f.columns})
	case arrowFormat:
		return ipc.Open(ctx, name, ipc.ReadOptions{Storage: &f.streams})
	case jsonlFormat:
		return jsonl.Open(ctx, name, jsonl.ReadOptions{Storage: &f.streams, WorkDir: f.workDir})
	}
	f.text.Storage = &f.streams
	return csv.Open(ctx, name, f.text)
}

// checkOutput settles the format, and finds out before any long work that the file can be made.
func (f *files) checkOutput(ctx context.Context) error {
	_, name := storage.Locate(nil, f.output)
	if err := f.connect(ctx, name); err != nil {
		return err
	}
	switch f.outputFormat = cmp.Or(f.outputFormat, formatOf(name)); {
	case f.partMB > 0:
		return f.checkFolder(ctx, name)
	case name == standard:
		if f.outputFormat = cmp.Or(f.outputFormat, tableFormat); f.outputFormat.binary() && terminalWidth(f.out) > 0 {
			return usagef("%s is not text: give -o FILE, or pipe the output", f.outputFormat)
		}
		return nil
	case f.outputFormat == "":
		return usagef("the extension of %s does not tell its format: end the name in .parquet, .csv, .tsv, .jsonl or .arrow", name)
	}
	trial, err := f.Create(ctx, f.output)
	if err != nil {
		return err
	}
	return trial.Abort()
}

func (f *files) checkFolder(ctx context.Context, name string) error {
	if f.outputFormat = cmp.Or(f.outputFormat, parquetFormat); f.outputFormat != parquetFormat || name == standard {
		return usagef("--part-mb makes a folder of Parquet files: give -o FOLDER")
	}
	f.outputTyped.PartBytes = min(f.partMB, 1e9) * 1e6
	old, err := f.List(ctx, name)
	switch {
	case err == nil:
		return usagef("--part-mb needs a new or empty folder, and %s is there already", old[0])
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

// outputSize gives -1 if there is no such file.
func (f *files) outputSize(ctx context.Context) int64 {
	file, err := f.Open(ctx, f.output)
	if err != nil {
		return -1
	}
	defer func() { _ = file.Close() }() // nothing was read
	return file.Size()
}

// outputIsInput tells whether writing the output would replace a file that the name stands for.
func (f *files) outputIsInput(ctx context.Context, name string) bool {
	output, _ := os.Stat(f.output) // a remote one has only its name
	names, _ := f.List(ctx, name)  // checkInput has told of any fault
	return slices.ContainsFunc(names, func(name string) bool {
		input, _ := os.Stat(name)
		return name == f.output || os.SameFile(input, output)
	})
}

func (f *files) save(ctx context.Context, rows *frame.Stream) error {
	switch f.outputFormat {
	case parquetFormat:
		f.outputTyped.Storage = &f.streams
		return parquet.Write(ctx, f.output, rows, f.outputTyped)
	case arrowFormat:
		return ipc.Write(ctx, f.output, rows, ipc.WriteOptions{Storage: &f.streams, Stream: f.output == standard})
	case jsonlFormat:
		return jsonl.Write(ctx, f.output, rows, jsonl.WriteOptions{Storage: &f.streams, Exact: f.exact, Warn: func(text string) { f.warn([]string{text}) }})
	case csvFormat:
		f.outputText.Storage, f.outputText.WorkDir = &f.streams, f.workDir
		return csv.Write(ctx, f.output, rows, f.outputText)
	}
	opts := frame.TextOptions{Rows: cmp.Or(f.maxRows, 20), Width: -1}
	if f.output == standard {
		opts.Width = cmp.Or(terminalWidth(f.out), -1)
	}
	text, err := rows.Text(opts)
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, &f.streams, f.output, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, text)
		return err
	})
}
