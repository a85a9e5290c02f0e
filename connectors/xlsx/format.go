package xlsx

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/schema"
)

// format is what a number format says of its numbers. The zero value says nothing.
type format struct {
	day, clock, elapsed bool
	// padding is the format's code, if it shows zeros before a whole number.
	padding string
}

// builtIn gives the formats that a workbook names only by their number. Those from 27 differ by language.
func builtIn(id int) format {
	switch {
	case id == 46, id == 79:
		return format{elapsed: true}
	case id == 22, id == 77:
		return format{day: true, clock: true}
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return format{clock: true}
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 74, id == 81:
		return format{day: true}
	}
	return format{}
}

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].`)
	brackets = regexp.MustCompile(`\[[^\]]*\]|general|g/\pL+|standard`)
	elapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	fraction = regexp.MustCompile(`s[.,]0+`)
	digit    = regexp.MustCompile(`[0#]`)
	padded   = regexp.MustCompile(`^[^.,%?/e@0]*0[^.,%?/e@]*0[^.,%?/e@]*$`)
)

func parseFormat(code string) format {
	const longest = 255 // in Excel
	bare, _, _ := strings.Cut(strings.ToLower(literals.ReplaceAllString(code, "")), ";")
	if elapsed.MatchString(bare) {
		return format{elapsed: true}
	}
	bare = brackets.ReplaceAllString(bare, "")
	var f format
	switch {
	case !digit.MatchString(fraction.ReplaceAllString(bare, "s")): // programs leave the unit in 0.00 USD unquoted
		f.clock = strings.ContainsAny(bare, "hs")
		f.day = strings.ContainsAny(bare, "dy") || strings.Contains(bare, "m") && !f.clock
	case len(code) <= longest && padded.MatchString(bare) && !strings.ContainsAny(bare, "dmyhs"):
		f.padding = code
	}
	return f
}

func (b *book) readFormats() error {
	part := target(b.links, "styles")
	if part == "" {
		return nil
	}
	type numbered struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []numbered `xml:"numFmts>numFmt"`
		Styles  []numbered `xml:"cellXfs>xf"`
	}
	if err := b.decode(part, &styles); err != nil {
		return err
	}
	own := map[int]format{}
	for _, f := range styles.Formats {
		own[f.ID] = parseFormat(f.Code)
	}
	for _, style := range styles.Styles {
		f, ok := own[style.ID]
		if !ok {
			f = builtIn(style.ID)
		}
		b.formats = append(b.formats, f)
	}
	return nil
}

// maxExact is where Excel's 15 digits end.
const maxExact = 1e15

func (b *book) number(text, style string) (content.Cell, error) {
	text = strings.TrimSpace(text)
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return content.Cell{}, damaged("%.30q is not a number", text)
	}
	var f format
	at, _ := strconv.Atoi(style) // a cell with none has the first
	if at >= 0 && at < len(b.formats) {
		f = b.formats[at]
	}
	whole := x == math.Trunc(x) && math.Abs(x) < maxExact
	switch {
	case f.elapsed && math.Abs(x) < lastDay:
		return content.Cell{Text: duration(x).String(), Kind: content.DurationCell}, nil
	case f.day || f.clock:
		if moment := b.moment(x, f); moment != nil {
			return content.Cell{Text: value.Text(moment)}, nil
		}
	case f.padding != "" && whole && x >= 0:
		text, err := b.pad(int64(x), f.padding)
		return content.Cell{Text: text, Kind: content.TextCell}, err
	}
	if whole && text != "-0.0" { // which is how Write keeps that float
		return content.Cell{Text: strconv.FormatInt(int64(x), 10)}, nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil { // a program may store more digits than Excel would
		return content.Cell{Text: strconv.FormatInt(n, 10)}, nil
	}
	text = value.Text(x)
	if b.opts.Table.Decimal == ',' {
		text = strings.Replace(text, ".", ",", 1)
	}
	return content.Cell{Text: text}, nil
}

// pad gives a number as its format shows it, such as 007 or 01234-5678.
func (b *book) pad(n int64, code string) (string, error) {
	digits := strconv.FormatInt(n, 10)
	if strings.Trim(code, "0") == "" {
		return strings.Repeat("0", max(len(code)-len(digits), 0)) + digits, nil
	}
	if b.scratch == nil {
		b.scratch = excelize.NewFile()
		b.styles = map[string]int{}
	}
	style, known := b.styles[code]
	if !known {
		const most = 1000 // a new style takes time by their number
		if len(b.styles) == most {
			return "", pastLimit("the sheet", value.Count(most, "number format")+" with leading zeros")
		}
		var err error
		if style, err = b.scratch.NewStyle(&excelize.Style{CustomNumFmt: &code}); err != nil {
			return "", err
		}
		b.styles[code] = style
	}
	if err := b.scratch.SetCellInt(firstSheet, "A1", n); err != nil {
		return "", err
	}
	if err := b.scratch.SetCellStyle(firstSheet, "A1", "A1", style); err != nil {
		return "", err
	}
	shown, err := b.scratch.GetCellValue(firstSheet, "A1")
	return strings.TrimSpace(shown), err
}

// Serial dates count days. Those of 1900 count its 29 February, which never was, as day 60.
const (
	unixDay1900 = 25569
	leapDay     = 60
	lastDay     = 2958465 // 9999-12-31
	dayMillis   = 86_400_000
)

// moment gives a serial number to the millisecond, or nil if it is no date. A time that the format hides is kept.
func (b *book) moment(serial float64, f format) any {
	if !(serial >= 0 && serial < lastDay+1) {
		return nil
	}
	millis := int64(math.Round(serial * dayMillis))
	day, clock := millis/dayMillis, time.Duration(millis%dayMillis)*time.Millisecond
	local, ok := value.Serial(serial, b.Properties.Date1904)
	switch {
	case day == 0 && f.clock && (!f.day || !b.Properties.Date1904):
		return schema.LocalTime(clock)
	case !ok && day <= leapDay:
		return nil
	case clock == 0 && !f.clock:
		return schema.DateOf(local.Time())
	}
	return local
}

func duration(days float64) schema.Duration {
	end := time.UnixMilli(int64(math.Round(days * dayMillis)))
	return schema.Duration{Seconds: end.Unix(), Nanos: end.Nanosecond()}
}
