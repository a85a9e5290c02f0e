package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/ipc"
	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/xlsx"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

const tableFormat file.Format = "table"

// files holds the flags that say how to read and write files.
type files struct {
	streams
	inputFormat file.Format
	member      string
	sheet       string
	text        csv.ReadOptions
	columns     []string

	output       string
	outputFormat file.Format
	outputText   csv.WriteOptions
	outputTyped  parquet.WriteOptions
	exact        bool
	partMB       int64
	maxRows      int
}

func (c console) files(flags *pflag.FlagSet) *files {
	f := &files{streams: streams{console: c, Schemes: everyStorage()}}
	flags.StringVar(&f.workDir, "work-dir", "", "the `FOLDER` for temporary files (default the system's)")
	return f
}

func (f *files) addInputFlags(flags *pflag.FlagSet) {
	choiceFlag(flags, &f.inputFormat, "input-format", "the file's `FORMAT`, if its extension does not tell",
		file.Parquet, file.CSV, file.JSONL, file.Arrow, file.XLSX)
	flags.StringVar(&f.member, "member", "", "zip: the `FILE` in it to read, or a glob (default its only table)")
	flags.StringVar(&f.sheet, "sheet", "",
		"Excel: the `SHEET` to read, by name or number (default the only one with data)")
	const between = "CSV: the `CHARACTER` between cells, signs such as ::, or spaces (default detected)"
	flags.Func("delimiter", between, func(text string) (err error) {
		f.text.Delimiter, f.text.Separator, err = value.Delimiter(text)
		return err
	})
	choiceFlag(flags, &f.text.Quotes, "quotes", "CSV: the `STYLE` of quotes in a cell", "double", "backslash", "none")
	characterFlag(flags, &f.text.Decimal, "decimal", "CSV: the decimal `MARK`, point or comma (default detected)")
	choiceFlag(flags, &f.text.DateOrder, "date-order", "the `ORDER` in dates such as 01/02/2024", "dmy", "mdy", "ymd")
	flags.StringVar(&f.text.Encoding, "encoding", "",
		"CSV: the text's `ENCODING`, such as windows-1252 (default utf-8)")
	countFlag(flags, &f.text.HeaderLine, "header-line", "CSV: the `LINE` that has the column names (default detected)")
	flags.BoolVar(&f.text.NoHeader, "no-header", false, "CSV: the first row is data")
	listFlag(flags, &f.text.Names, "names", "CSV: the names `A,B` of the columns of a file with no header")
	flags.StringVar(&f.text.HeaderFile, "header-file", "", "CSV: take those names from the first row of this `FILE`")
	flags.StringArrayVar(&f.text.Null, "null", nil, "CSV: `TEXT` that means null, such as NA; repeat for more")
}

func (f *files) addOutputFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&f.output, "output", "o", stdio, "the `FILE` to write")
	choiceFlag(flags, &f.outputFormat, "format", "the output's `FORMAT`, if its extension does not tell",
		file.Parquet, file.CSV, file.JSONL, file.Arrow, file.XLSX, tableFormat)
	flags.StringVar(&f.outputTyped.Compression, "compression", "", "Parquet: the `CODEC` (default zstd)")
	countFlag(flags, &f.partMB, "part-mb", "Parquet: make the output a folder of files of about `N` megabytes")
	characterFlag(flags, &f.outputText.Delimiter, "output-delimiter", "CSV: the `CHARACTER` to put between cells")
	characterFlag(flags, &f.outputText.Decimal, "output-decimal", "CSV: the decimal `MARK` to write")
	flags.BoolVar(&f.outputText.Spreadsheet, "spreadsheet", false,
		"CSV: put an apostrophe before phone numbers and @name too, as before formulas")
	flags.BoolVar(&f.outputText.Verbatim, "verbatim", false,
		"CSV: put no apostrophe before text that a spreadsheet would run")
	flags.BoolVar(&f.outputText.PlainHeadings, "plain-headings", false, "CSV: put no :type after the column names")
	countFlag(flags, &f.maxRows, "max-rows",
		"table: show at most `N` rows, half from each end (default 20, or the limit)")
}

// checkInput settles the format. A folder or a glob has that of its first file.
func (f *files) checkInput(ctx context.Context, name string) error {
	located, name := fileio.Locate(&f.streams, name)
	if f.inputFormat != "" {
		_, err := located.List(ctx, name)
		if f.inputFormat == file.Parquet && errors.As(err, new(*glob.Delta)) {
			return nil
		}
		return err
	}
	err := file.ErrFormat
	if name != stdio || terminalWidth(f.in) == 0 {
		f.inputFormat, err = file.ReadOptions{Storage: located, Member: f.member}.Detect(ctx, name)
	}
	switch {
	case !errors.Is(err, file.ErrFormat):
		return err
	case name == stdio:
		return usagef("standard input is not Parquet, Arrow or a workbook, and has no extension: " +
			"give --input-format csv or jsonl")
	}
	return usagef("%v: give --input-format csv or jsonl", err)
}

func (f *files) open(ctx context.Context, name string) (*frame.Stream, error) {
	return file.Open(ctx, name, file.ReadOptions{
		Storage: &f.streams, Format: f.inputFormat, Member: f.member, Sheet: f.sheet,
		Columns: f.columns, CSV: f.text, WorkDir: f.workDir,
	})
}

// checkOutput settles the format, and finds out before any long work that the file can be made.
func (f *files) checkOutput(ctx context.Context) error {
	_, name := fileio.Locate(nil, f.output)
	f.outputFormat = cmp.Or(f.outputFormat, file.FormatOf(name))
	switch {
	case f.partMB > 0:
		return f.checkFolder(ctx, name)
	case name == stdio:
		f.outputFormat = cmp.Or(f.outputFormat, tableFormat)
		if !f.writesText() && terminalWidth(f.out) > 0 {
			return usagef("%s is not text: give -o FILE, or pipe the output", f.outputFormat)
		}
		return nil
	case f.outputFormat == "":
		return usagef("the extension of %s does not tell its format: end the name in .parquet, .csv, .tsv, .jsonl, "+
			".arrow or .xlsx", name)
	}
	if err := content.CheckName(name, f.writesText()); err != nil {
		return usagef("%v", err)
	}
	trial, err := f.Create(ctx, f.output)
	if err != nil {
		return err
	}
	return trial.Abort()
}

func (f *files) castsAsItReads() bool { return f.inputFormat == file.CSV || f.inputFormat == file.XLSX }

func (f *files) writesText() bool {
	return f.outputFormat == file.CSV || f.outputFormat == file.JSONL || f.outputFormat == tableFormat
}

func (f *files) checkFolder(ctx context.Context, name string) error {
	f.outputFormat = cmp.Or(f.outputFormat, file.Parquet)
	if f.outputFormat != file.Parquet || name == stdio {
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
	output, err := f.Open(ctx, f.output)
	if err != nil {
		return -1
	}
	defer closeQuietly(output)
	return output.Size()
}

// outputIsInput tells whether writing the output would replace or add to the files that the name stands for.
func (f *files) outputIsInput(name string) bool {
	switch {
	case name == stdio:
		output, err := os.Stat(f.output)
		return err == nil && os.SameFile(regularFile(f.in), output)
	case f.output == stdio:
		return regularFile(f.out) != nil && glob.Lists(name, regularFile(f.out))
	}
	return glob.Holds(name, f.output)
}

// regularFile gives the file that a standard stream is redirected to, or nil.
func regularFile(stream any) fs.FileInfo {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return info
}

func (f *files) save(ctx context.Context, rows *frame.Stream) error {
	if f.outputFormat != tableFormat {
		return file.Write(ctx, f.output, rows, file.WriteOptions{
			Storage: &f.streams, Format: f.outputFormat, WorkDir: f.workDir,
			Warn:    func(text string) { f.warn(text) },
			Parquet: f.outputTyped, CSV: f.outputText, JSONL: jsonl.WriteOptions{Exact: f.exact},
			Arrow: ipc.WriteOptions{Stream: f.output == stdio},
			XLSX:  xlsx.WriteOptions{Sheet: f.sheet}, // so that a rejects file loads with the flags of its input
		})
	}
	opts := frame.TextOptions{Rows: cmp.Or(f.maxRows, 20), Width: -1}
	if f.output == stdio {
		opts.Width = cmp.Or(terminalWidth(f.out), -1)
	}
	text, err := rows.Text(opts)
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, &f.streams, f.output, func(w io.Writer) error {
		_, name := fileio.Locate(nil, f.output)
		return content.WriteText(w, name, func(w io.Writer) error {
			_, err := fmt.Fprintln(w, text)
			return err
		})
	})
}
