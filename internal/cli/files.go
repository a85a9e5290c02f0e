package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
)

type format string

const (
	parquetFormat format = "parquet"
	csvFormat     format = "csv"
	tableFormat   format = "table"
)

var extensions = map[string]format{
	".parquet": parquetFormat, ".parq": parquetFormat, ".pq": parquetFormat,
	".csv": csvFormat, ".tsv": csvFormat, ".tab": csvFormat, ".psv": csvFormat, ".txt": csvFormat,
}

func formatOf(name string) format {
	name, packed := strings.CutSuffix(strings.ToLower(name), ".gz")
	if found := extensions[filepath.Ext(name)]; found == csvFormat || !packed {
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

// files holds the flags that say how to read and write files.
type files struct {
	streams
	inputFormat format
	text        csv.ReadOptions

	output       string
	outputFormat format
	outputText   csv.WriteOptions
	outputTyped  parquet.WriteOptions
	maxRows      int
}

func (c console) files(flags *pflag.FlagSet) *files {
	f := &files{streams: streams{console: c}}
	flags.StringVar(&f.workDir, "work-dir", "", "the `FOLDER` for temporary files (default the system's)")
	return f
}

func (f *files) addInputFlags(flags *pflag.FlagSet) {
	choiceFlag(flags, &f.inputFormat, "input-format", "the file's `FORMAT`, if its extension does not tell", parquetFormat, csvFormat)
	characterFlag(flags, &f.text.Delimiter, "delimiter", "CSV: the `CHARACTER` between cells (default detected)")
	characterFlag(flags, &f.text.Decimal, "decimal", "CSV: the decimal `MARK`, point or comma (default detected)")
	choiceFlag(flags, &f.text.DateOrder, "date-order", "CSV: the `ORDER` in dates such as 01/02/2024", "dmy", "mdy", "ymd")
	flags.StringVar(&f.text.Encoding, "encoding", "", "CSV: the text's `ENCODING`, such as windows-1252 (default utf-8)")
	countFlag(flags, &f.text.HeaderLine, "header-line", "CSV: the `LINE` that has the column names (default detected)")
	flags.StringArrayVar(&f.text.Null, "null", nil, "CSV: `TEXT` that means null, such as NA; repeat for more")
}

func (f *files) addOutputFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&f.output, "output", "o", standard, "the `FILE` to write")
	choiceFlag(flags, &f.outputFormat, "format", "the output's `FORMAT`, if its extension does not tell", parquetFormat, csvFormat, tableFormat)
	flags.StringVar(&f.outputTyped.Compression, "compression", "", "Parquet: the `CODEC` (default zstd)")
	characterFlag(flags, &f.outputText.Delimiter, "output-delimiter", "CSV: the `CHARACTER` to put between cells")
	characterFlag(flags, &f.outputText.Decimal, "output-decimal", "CSV: the decimal `MARK` to write")
	flags.BoolVar(&f.outputText.Spreadsheet, "spreadsheet", false, "CSV: keep a spreadsheet from running text as a formula")
	countFlag(flags, &f.maxRows, "max-rows", "table: show at most `N` rows, half from each end (default 20, or the limit)")
}

// checkInput settles the format. A folder or a glob has that of its first file.
func (f *files) checkInput(ctx context.Context, name string) error {
	names, err := f.List(ctx, name)
	if err != nil {
		return err
	}
	if f.inputFormat = cmp.Or(f.inputFormat, formatOf(names[0])); f.inputFormat != "" {
		return nil
	}
	if name == standard {
		return usagef("standard input has no extension to tell its format: give --input-format parquet or csv")
	}
	return usagef("the extension of %s does not tell its format: give --input-format parquet or csv", names[0])
}

func (f *files) open(ctx context.Context, name string) (*frame.Stream, error) {
	if f.inputFormat == parquetFormat {
		return parquet.Open(ctx, name, parquet.ReadOptions{Storage: &f.streams})
	}
	f.text.Storage = &f.streams
	return csv.Open(ctx, name, f.text)
}

// checkOutput settles the format, and finds out before any long work that the file can be made.
func (f *files) checkOutput(ctx context.Context) error {
	if f.output == standard {
		if f.outputFormat = cmp.Or(f.outputFormat, tableFormat); f.outputFormat == parquetFormat && terminalWidth(f.out) > 0 {
			return usagef("Parquet is not text: give -o FILE, or pipe the output")
		}
		return nil
	}
	if f.outputFormat = cmp.Or(f.outputFormat, formatOf(f.output)); f.outputFormat == "" {
		return usagef("the extension of %s does not tell its format: end the name in .parquet, .csv or .tsv", f.output)
	}
	trial, err := f.Create(ctx, f.output)
	if err != nil {
		return err
	}
	return trial.Abort()
}

// outputIsInput tells whether writing the output would replace a file that the name stands for.
func (f *files) outputIsInput(ctx context.Context, name string) bool {
	output, err := os.Stat(f.output)
	if err != nil {
		return false
	}
	names, _ := f.List(ctx, name) // checkInput has told of any fault
	for _, name := range names {
		if input, err := os.Stat(name); err == nil && os.SameFile(input, output) {
			return true
		}
	}
	return false
}

func (f *files) save(ctx context.Context, rows *frame.Stream) error {
	switch f.outputFormat {
	case parquetFormat:
		f.outputTyped.Storage = &f.streams
		return parquet.Write(ctx, f.output, rows, f.outputTyped)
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
