package xlsx_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/xlsx"
	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

// book is a workbook's XML. Its sheets are named S1, S2 and so on, and its styles from 1 have the formats.
type book struct {
	sheets, formats    []string
	hidden             int
	properties, shared string
}

func (b book) bytes() []byte {
	const link = `<Relationship Id="%s" Type="http://x/%s" Target="%s"/>`
	parts := map[string]string{
		"_rels/.rels": "<Relationships>" + fmt.Sprintf(link, "a", "officeDocument", "xl/workbook.xml") +
			"</Relationships>",
		"xl/sharedStrings.xml": "<sst>" + b.shared + "</sst>",
	}
	links := fmt.Sprintf(link, "a", "styles", "/xl/styles.xml") +
		fmt.Sprintf(link, "b", "sharedStrings", "sharedStrings.xml")
	var sheets, formats, styles string
	for i, text := range b.sheets {
		name := fmt.Sprint("S", i+1)
		state := map[bool]string{true: "hidden", false: "visible"}[b.hidden == i+1]
		sheets += fmt.Sprintf(`<sheet name=%q state=%q r:id=%[1]q/>`, name, state)
		links += fmt.Sprintf(link, name, "worksheet", name+".xml")
		parts["xl/"+name+".xml"] = "<worksheet>" + text + "</worksheet>"
	}
	for i, code := range b.formats {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode='%s'/>`, 164+i, code)
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 164+i)
	}
	parts["xl/workbook.xml"] = "<workbook>" + b.properties + "<sheets>" + sheets + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>"
	parts["xl/styles.xml"] = "<styleSheet><numFmts>" + formats + "</numFmts><cellXfs><xf/>" + styles +
		"</cellXfs></styleSheet>"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range parts {
		Must(io.WriteString(Must(archive.Create(name)), text))
	}
	Must(0, archive.Close())
	return out.Bytes()
}

// rows spells rows of cells between bars. A cell is XML, a number, or else text.
func rows(lines ...string) (text string) {
	for _, line := range lines {
		text += "<row>"
		for cell := range strings.SplitSeq(line, "|") {
			switch {
			case strings.HasPrefix(cell, "<"):
				text += cell
			case strings.Trim(cell, "0123456789.") == "":
				text += "<c><v>" + cell + "</v></c>"
			default:
				text += `<c t="inlineStr"><is><t>` + strings.TrimPrefix(cell, "'") + "</t></is></c>"
			}
		}
		text += "</row>"
	}
	return text
}

func sheet(lines ...string) book { return book{sheets: []string{rows(lines...)}} }

func open(t *testing.T, name string, opts xlsx.ReadOptions) (*frame.Frame, error) {
	stream, err := xlsx.Open(t.Context(), name, opts)
	if err != nil {
		return nil, err
	}
	return stream.Collect()
}

func (b book) read(t *testing.T, opts xlsx.ReadOptions) (*frame.Frame, error) {
	name := filepath.Join(t.TempDir(), "t.xlsx")
	OK(t, os.WriteFile(name, b.bytes(), 0o600))
	return open(t, name, opts)
}

func table(names string, values ...[]any) *frame.Frame {
	return Must(frame.FromRows(strings.Split(names, "|"), values))
}

func warns(t *testing.T, got *frame.Frame, phrases ...string) {
	t.Helper()
	Says(t, []string{strings.Join(got.Warnings(), "\n")}, phrases...)
}
