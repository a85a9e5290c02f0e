package xlsx

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// typesProperty starts the names of the document's properties that hold, in pieces, the types that cells cannot show.
const typesProperty = "cypherframe types "

// book is an open workbook. excelize cannot serve for its parts: it takes the whole file into memory,
// and its row iterator gives no types, and ends in silence where the XML is damaged.
type book struct {
	ctx     context.Context
	opts    ReadOptions
	archive *content.Zip
	opened  map[*zip.File]bool
	room    int64 // what the other parts may unpack to

	Sheets     []sheet `xml:"sheets>sheet"`
	Properties struct {
		Date1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Calculation struct {
		Pending bool `xml:"fullCalcOnLoad,attr"`
	} `xml:"calcPr"`

	links   []link
	formats []format // by a cell's style
	types   map[string]string
	shared  *sharedTexts
	scratch *excelize.File // where numbers are formatted
	styles  map[string]int // of scratch, by format
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	Link  string `xml:"id,attr"`
	part  string
}

// link leads from one part of a workbook to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func openBook(ctx context.Context, file storage.File, opts ReadOptions) (*book, error) {
	format, err := content.Identify(file)
	switch {
	case err != nil:
		return nil, err
	case file.Size() == 0:
		return nil, errors.New("it is empty: look at the program that wrote it")
	case format == "":
		return nil, fmt.Errorf("it is not a workbook: if it is text, give %s or jsonl; "+
			"if its folder has several formats, name the files with a glob", diag.InputFormat.Set("csv"))
	case format != content.Workbook:
		return nil, content.Mistaken{Wanted: "a workbook", Format: format}
	}
	b := &book{ctx: ctx, opts: opts, opened: map[*zip.File]bool{}, room: maxHeld + maxRatio*file.Size()}
	if b.archive, err = content.OpenZip(file); err != nil {
		return nil, err
	}
	top, err := b.linksOf("")
	if err != nil {
		return nil, err
	}
	main := target(top, "officeDocument")
	if err := b.decode(main, b); err != nil {
		return nil, err
	}
	if b.links, err = b.linksOf(main); err != nil {
		return nil, err
	}
	if err := b.findSheets(); err != nil {
		return nil, err
	}
	if err := b.readFormats(); err != nil {
		return nil, err
	}
	return b, b.readTypes(target(top, "custom-properties"))
}

func (b *book) close() (err error) {
	if b.scratch != nil {
		err = b.scratch.Close()
	}
	if b.shared != nil {
		err = errors.Join(err, b.shared.files[0].Close(), b.shared.files[1].Close())
	}
	return err
}

// linksOf gives a part's links, with their targets' whole names.
func (b *book) linksOf(part string) ([]link, error) {
	var list struct {
		Links []link `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := b.decode(folder+"_rels/"+name+".rels", &list)
	for i, l := range list.Links {
		whole, absolute := strings.CutPrefix(l.Target, "/")
		if !absolute {
			whole = path.Join(folder, l.Target)
		}
		list.Links[i].Target = whole
	}
	return list.Links, err
}

func target(links []link, kind string) string {
	for _, l := range links {
		if path.Base(l.Type) == kind {
			return l.Target
		}
	}
	return ""
}

// findSheets gives each sheet its part. One that is a chart gets none.
func (b *book) findSheets() error {
	const most = 10_000
	if len(b.Sheets) > most {
		return pastLimit("the workbook", value.Count(most, "sheet"))
	}
	byID := map[string]link{}
	taken := map[string]bool{}
	for _, l := range b.links {
		byID[l.ID] = l
	}
	for i, s := range b.Sheets {
		l, ok := byID[s.Link]
		if !ok && s.Link != "" {
			return damaged("the sheet %q is missing", s.Name)
		}
		if path.Base(l.Type) != "worksheet" {
			continue
		}
		if taken[strings.ToLower(l.Target)] {
			return damaged("the sheet %q has the cells of another", s.Name)
		}
		b.Sheets[i].part = l.Target
		taken[strings.ToLower(l.Target)] = true
	}
	return nil
}

func (b *book) readTypes(part string) error {
	if part == "" {
		return nil
	}
	var list struct {
		Properties []struct {
			Name string `xml:"name,attr"`
			Text string `xml:"lpwstr"`
		} `xml:"property"`
	}
	if err := b.decode(part, &list); err != nil {
		return err
	}
	pieces := map[string]string{}
	for _, p := range list.Properties {
		pieces[p.Name] = p.Text
	}
	var text []byte
	for n := 1; pieces[typesProperty+strconv.Itoa(n)] != ""; n++ {
		text = append(text, pieces[typesProperty+strconv.Itoa(n)]...)
	}
	_ = json.Unmarshal(text, &b.types) // without them, the cells are read as they stand
	return nil
}

// choose gives the sheet of a name or a number or, with neither, the only one that has data.
func (b *book) choose(wanted string) (chosen sheet, warnings []string, err error) {
	if wanted != "" {
		chosen, err = b.named(wanted)
		return chosen, nil, err
	}
	shown, hidden, err := b.filled()
	if err != nil {
		return chosen, nil, err
	}
	all := slices.Concat(shown, hidden)
	switch {
	case len(all) == 0:
		return chosen, nil, errors.New("the workbook is empty: a table needs at least a row of column names")
	case len(all) > 1 && len(shown) != 1:
		return chosen, nil, fmt.Errorf("the sheets %s have data: name one with %s", listSheets(all), diag.Sheet)
	case len(all) > 1:
		warnings = []string{fmt.Sprintf("the sheet %q is read, and not the hidden %s: to read another, name it with %s",
			all[0].Name, listSheets(hidden), diag.Sheet)}
	}
	return all[0], warnings, nil
}

// filled gives the sheets that have data.
func (b *book) filled() (shown, hidden []sheet, _ error) {
	for _, s := range b.Sheets {
		filled, err := b.hasData(s)
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("sheet %q: %w", s.Name, err)
		case filled && strings.HasSuffix(strings.ToLower(s.State), "hidden"):
			hidden = append(hidden, s)
		case filled:
			shown = append(shown, s)
		}
	}
	return shown, hidden, nil
}

func (b *book) named(wanted string) (sheet, error) {
	at := slices.IndexFunc(b.Sheets, func(s sheet) bool { return strings.EqualFold(s.Name, wanted) })
	if number, err := strconv.Atoi(wanted); at < 0 && err == nil && number <= len(b.Sheets) {
		at = max(number, 0) - 1
	}
	switch {
	case at < 0:
		return sheet{}, fmt.Errorf("%s is %q, but the sheets are %s", diag.Sheet, wanted, listSheets(b.Sheets))
	case b.Sheets[at].part == "":
		return sheet{}, fmt.Errorf("the sheet %q is a chart or a macro: name one that has cells", b.Sheets[at].Name)
	}
	return b.Sheets[at], nil
}

func (b *book) hasData(s sheet) (bool, error) {
	if s.part == "" {
		return false, nil
	}
	filled := false
	err := b.eachCell(s.part, "c", func(c rawCell) error {
		filled = c.text != "" || c.formula
		if filled {
			return io.EOF
		}
		return nil
	})
	return filled, err
}

func listSheets(sheets []sheet) string {
	return value.List(value.MapList(sheets, func(s sheet) string { return s.Name }))
}
