package folder

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// An export's CSV is RFC 4180 with plain names in the header. Package csv has to keep types in the header, and to
// guess at what it reads; here graph.yaml has the types, and a checksum vouches for the text.

const (
	csvFormat = "csv"
	csvEnding = "." + csvFormat
	guardMark = "'"
	mostRow   = limit.Value
)

// needsGuard also holds for a formula behind apostrophes, which makes guarding reversible.
func needsGuard(text string) bool { return csv.IsFormula(strings.TrimLeft(text, guardMark)) }

// appendText puts an apostrophe before what a spreadsheet would run.
func appendText(line []byte, text string) (_ []byte, guarded bool) {
	if guarded = needsGuard(text); guarded {
		text = guardMark + text
	}
	return appendQuoted(line, text), guarded
}

// appendQuoted quotes an empty text, since an empty cell is null, and the words that other readers take for null.
func appendQuoted(line []byte, text string) []byte {
	plain := text != "" && text != "NULL" && text != `\N` && len(strings.TrimSpace(text)) == len(text)
	if plain && !strings.ContainsAny(text, ",\"\r\n") {
		return append(line, text...)
	}
	line = append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}

func appendCell(line []byte, v any) (_ []byte, guarded bool) {
	switch v := v.(type) {
	case nil:
		return line, false
	case int64:
		return strconv.AppendInt(line, v, 10), false
	case string:
		return appendText(line, v)
	case []byte:
		return appendText(line, value.Text(v))
	}
	return appendQuoted(line, value.Text(value.Rewrite(v, withOffset))), false
}

// withOffset leaves out the name of a zone, which few readers take. The column's type has it.
func withOffset(v any) any {
	if t, ok := v.(time.Time); ok {
		_, offset := t.Zone()
		return t.In(value.Offset(offset))
	}
	return v
}

// writeCSV names the columns in which it has put an apostrophe.
func writeCSV(ctx context.Context, file io.Writer, rows *frame.Stream) (guarded []string, _ error) {
	out := bufio.NewWriterSize(file, 256<<10)
	names := column.Names(rows.ArrowSchema())
	var line []byte
	writeRow := func(cell func(at int) any) error {
		line = line[:0]
		for at, name := range names {
			if at > 0 {
				line = append(line, ',')
			}
			var marked bool
			if line, marked = appendCell(line, cell(at)); marked {
				guarded = lists.AddNew(guarded, name)
			}
		}
		line = append(line, '\n')
		if len(line) > mostRow {
			return fmt.Errorf("a row has more than the limit of %d MiB of text: export as Parquet", mostRow>>20)
		}
		_, err := out.Write(line)
		return err
	}
	err := writeRow(func(at int) any { return names[at] })
	err = cmp.Or(err, rows.Each(func(f *frame.Frame) error {
		getters := column.Getters(f.Records()[0])
		for row := range f.Len() {
			if err := writeRow(func(at int) any { return getters[at](row) }); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	}))
	return guarded, cmp.Or(err, out.Flush())
}

// whyNotCSV tells why a value of a type would not come back from CSV, or is empty. None is from Neo4j.
func whyNotCSV(v any, t schema.Type) string {
	const mostSeconds = math.MaxInt64 / int64(time.Second/time.Microsecond)
	switch v := v.(type) {
	case nil, bool, int64, float64:
		return ""
	case string:
		if !utf8.ValidString(v) {
			return "text that is not UTF-8"
		}
		return ""
	case []any:
		for _, item := range v {
			if why := whyNotCSV(item, *t.Elem); why != "" {
				return why
			}
		}
		return ""
	case map[string]any:
		if len(v) > 0 && t.Fields == nil {
			return "a map with no fixed keys"
		}
		for _, field := range t.Fields {
			if why := whyNotCSV(v[field.Name], field.Type); why != "" {
				return why
			}
		}
		return ""
	}
	instant, dated := value.Instant(v)
	if day, isDate := v.(schema.Date); isDate {
		dated = int64(int32(day)) != int64(day)
	}
	if value.Check(v) != nil || dated && max(instant.Unix(), -instant.Unix()) > mostSeconds {
		return "a value outside the range of its type"
	}
	return ""
}

// checkCSV counts the cells that CSV cannot hold, and refuses if there are any.
func checkCSV(ctx context.Context, job *graph.Job, tables []string) error {
	counts := map[string]int{}
	for _, table := range tables {
		job.Progress(graph.Progress{Step: "checking " + table})
		rows, err := job.Open(ctx, table)
		if err != nil {
			return err
		}
		columns := rows.Columns()
		err = rows.Each(func(f *frame.Frame) error {
			for at, c := range columns {
				if c.Type.Kind == schema.KindFloat || c.Type.Kind == schema.KindBoolean {
					continue
				}
				get := column.GetAt(f.Records()[0], at)
				for row := range f.Len() {
					if why := whyNotCSV(get(row), c.Type); why != "" {
						counts[fmt.Sprintf("of column %q in table %q, each with %s", c.Name, table, why)]++
					}
				}
			}
			return context.Cause(ctx)
		})
		if err != nil {
			return err
		}
	}
	if len(counts) == 0 {
		return nil
	}
	found := value.MapList(lists.SortedKeys(counts), func(where string) string {
		return value.Count(counts[where], "cell") + " " + where
	})
	const most = 10
	if len(found) > most {
		found = slices.Replace(found, most, len(found), "and more")
	}
	return fmt.Errorf("%w: CSV cannot hold %s: export as Parquet, or cast or drop those columns in a pipeline file",
		graph.ErrRefused, strings.Join(found, "; "))
}
