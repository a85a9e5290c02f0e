package xlsx

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/xuri/excelize/v2"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// columnWriter turns a column's values into cells.
type columnWriter struct {
	name, letters string
	kind          schema.Kind
	// declared is the type to restore.
	declared schema.Type
	// asText is set where Excel has no cell for some value.
	asText bool
	// shown is set where the cells show their type, and unclear where one hides it.
	shown, unclear bool
	millis         bool
	style          int
}

func newColumnWriter(at int, from schema.Column, field arrow.Field) columnWriter {
	c := columnWriter{name: from.Name, kind: from.Type.Kind, declared: from.Type}
	c.letters, _ = excelize.ColumnNumberToName(at + 1) // their number has been checked
	if t, ok := column.Declared(field); ok && c.kind == schema.KindString {
		c.declared = t
	} else if _, err := schema.ParseType(from.Type.String()); err != nil && c.kind != schema.KindNull {
		c.declared = column.TextType
	}
	return c
}

// serial gives a date or a time as Excel counts it, if that is exact. Programs differ on the days before March 1900.
func serial(v any) (days float64, millis int64, exact bool) {
	day, clock := int64(0), time.Duration(0)
	switch v := v.(type) {
	case schema.Date:
		day = int64(v) + unixDay1900
	case schema.LocalDateTime:
		day, clock = int64(schema.DateOf(v.Time()))+unixDay1900, time.Duration(schema.LocalTimeOf(v.Time()))
	case schema.LocalTime:
		clock = time.Duration(v)
		exact = true
	}
	exact = (exact || day > leapDay && day <= lastDay) && clock%time.Millisecond == 0
	return float64(day) + float64(clock.Milliseconds())/dayMillis, clock.Milliseconds() % 1000, exact
}

func (c *columnWriter) observe(v any) error {
	switch v := v.(type) {
	case nil:
		return nil
	case bool:
	case int64:
		c.asText = c.asText || v >= maxExact || v <= -maxExact
	case float64:
		c.unclear = c.unclear || v == math.Trunc(v) || math.IsNaN(v)
	case schema.Date, schema.LocalDateTime, schema.LocalTime:
		_, millis, exact := serial(v)
		c.asText = c.asText || !exact
		c.millis = c.millis || millis != 0
	default:
		c.asText = true
		c.shown = true
		return checkText(v)
	}
	c.shown = true
	return nil
}

func checkText(v any) error {
	if !value.ValidText(v) {
		return fmt.Errorf("%s is not valid UTF-8: correct it, or write Parquet instead", value.Brief(v))
	}
	text := value.Text(v)
	const most = excelize.TotalCellChars
	if len(text) > utf8.UTFMax*most || len(text) > most && len(utf16.Encode([]rune(text))) > most {
		return fmt.Errorf("the text is longer than the %s that a cell takes: %s",
			value.Count(most, "character"), otherFormatsHint)
	}
	return nil
}

var plainName = regexp.MustCompile(`^[\pL_<]([^:]*[^:\s\pZ])?$`)

// needsType tells whether Open would get the column's name or type wrong from its cells.
func (c *columnWriter) needsType() bool {
	return !plainName.MatchString(c.name) || !c.shown || c.unclear || c.asText && c.declared.Kind != schema.KindString
}

func (c *columnWriter) newStyle() *excelize.Style {
	const general, digits, text = 0, 1, 49
	var code string
	switch {
	case c.asText: // which stays text when it is edited
		return &excelize.Style{NumFmt: text}
	case c.kind == schema.KindInteger: // which would otherwise show as 1.2E+11
		return &excelize.Style{NumFmt: digits}
	case c.kind == schema.KindDate:
		code = "yyyy-mm-dd"
	case c.kind == schema.KindLocalDateTime:
		code = "yyyy-mm-dd hh:mm:ss"
	case c.kind == schema.KindLocalTime:
		code = "hh:mm:ss"
	default:
		return &excelize.Style{NumFmt: general}
	}
	if c.millis {
		code += ".000"
	}
	return &excelize.Style{CustomNumFmt: &code}
}

func startCell(line []byte, letters string, row, style int) []byte {
	line = append(append(line, `<c r="`...), letters...)
	line = append(strconv.AppendInt(line, int64(row), 10), `" s="`...)
	return append(strconv.AppendInt(line, int64(style), 10), '"')
}

func (c *columnWriter) appendCell(line []byte, row int, v any) []byte {
	if v == nil {
		return line
	}
	line = startCell(line, c.letters, row, c.style)
	x, isFloat := v.(float64)
	if c.asText || !value.Finite(x) {
		return appendText(line, value.Text(v))
	}
	switch {
	case v == true:
		line = append(line, ` t="b"><v>1`...)
	case v == false:
		line = append(line, ` t="b"><v>0`...)
	case isFloat || c.kind == schema.KindInteger:
		line = append(append(line, "><v>"...), value.Text(v)...)
	default:
		days, _, _ := serial(v)
		line = strconv.AppendFloat(append(line, "><v>"...), days, 'f', -1, 64)
	}
	return append(line, "</v></c>"...)
}

func appendText(line []byte, text string) []byte {
	out := bytes.NewBuffer(append(line, ` t="inlineStr"><is><t xml:space="preserve">`...))
	_ = xml.EscapeText(out, []byte(escape(text))) // a buffer does not fail
	return append(out.Bytes(), "</t></is></c>"...)
}

func unwritable(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

var likeEscape = regexp.MustCompile(`^_x[[:xdigit:]]{4}[_\x00-\x1f\x{FFFE}\x{FFFF}]`)

// escape is the reverse of unescape.
func escape(text string) string {
	if !strings.Contains(text, "_x") && !strings.ContainsFunc(text, unwritable) {
		return text
	}
	var out []byte
	for at, r := range text {
		if unwritable(r) || r == '_' && likeEscape.MatchString(text[at:min(at+10, len(text))]) {
			out = fmt.Appendf(out, "_x%04X_", r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}
