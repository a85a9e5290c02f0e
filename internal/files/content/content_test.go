package content_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"

	"github.com/cypherframe/cypherframe/internal/files/content"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

const table = "id,name\n1,Ada\n2,Bo\n"

func pack(name, text string) string {
	if strings.HasSuffix(name, ".bz2") { // the table, by Python's bz2
		return string(Must(hex.DecodeString("425a68393141592653597a9b173a000007dd0000100004300030002623a0" +
			"0022269a3c834201a0092be28316eacb42cad1772453850907a9b173a0")))
	}
	var out bytes.Buffer
	Must(0, content.WriteText(&out, name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}))
	return out.String()
}

// zipOf takes names and contents in turn.
func zipOf(entries ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(entries); i += 2 {
		Must(io.WriteString(Must(archive.Create(entries[i])), entries[i+1]))
	}
	Must(0, archive.Close())
	return out.String()
}

func read(file content.File) (string, error) {
	source, err := content.OpenText(file, encoding.Nop)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(source, 1<<20))
	return string(text), err
}

var packed = []string{"t.gz", "t.bz2", "t.xz", "t.zst", "t.zip"}

func TestPackedTextIsWholeOrAnError(t *testing.T) {
	for _, name := range packed {
		whole := pack(name, table)
		Equal(t, Must(read(strings.NewReader(whole))), table)
		if name != "t.zip" {
			Equal(t, Must(read(strings.NewReader(whole+whole))), table+table)
		}
		const magic = 6
		for n := magic; n < len(whole); n++ {
			if _, err := read(strings.NewReader(whole[:n])); !errors.Is(err, content.ErrDamaged) ||
				errors.Is(err, io.EOF) {
				t.Errorf("%s cut to %d bytes: %v", name, n, err)
			}
			changed := []byte(whole)
			changed[n] ^= 4
			if got, err := read(bytes.NewReader(changed)); err == nil && got != table {
				t.Errorf("%s with byte %d changed gives %q", name, n, got)
			}
		}
	}
}

func TestDecoderMemoryIsLimited(t *testing.T) {
	var wide bytes.Buffer
	OK(t, Must(xz.WriterConfig{DictCap: 129 << 20}.NewWriter(&wide)).Close())
	for _, data := range []string{wide.String(), "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00a"} {
		_, err := read(strings.NewReader(data))
		Fails(t, err, "limit of 128 MiB")
	}
}

func TestZipHasOneTable(t *testing.T) {
	one := zipOf("d/", "", "__MACOSX/d/._t.csv", "x", "d/.DS_Store", "x", "README.txt", "x", "d/t.csv.gz",
		pack("t.gz", table))
	Equal(t, Must(read(strings.NewReader(one))), table)
}

func TestOtherKindsAreNamed(t *testing.T) {
	var tarred bytes.Buffer
	OK(t, tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "t.csv"}))
	compound := "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Repeat("\x00", 22) + "\x09" + strings.Repeat("\x00", 481)
	locked := []byte(zipOf("t.csv", table))
	locked[bytes.Index(locked, []byte("PK\x01\x02"))+8] |= 1
	for cause, data := range map[string]string{
		"tar archive":                 pack("t.gz", tarred.String()),
		"7z archive":                  "7z\xbc\xaf\x27\x1c\x00\x04",
		"97-2003":                     compound + "W\x00o\x00r\x00k\x00b\x00o\x00o\x00k\x00",
		"is an encrypted workbook":    compound + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00",
		".xlsb":                       zipOf("[Content_Types].xml", "", "xl/workbook.bin", ""),
		".ods":                        zipOf("mimetype", "", "content.xml", ""),
		`ReadOptions.Format = "xlsx"`: zipOf("xl/workbook.xml", ""),
		"HTML":                        "\n<HTML><table>",
		"zip is encrypted":            string(locked),
		"not text: unpack it":         zipOf("t.parquet", "PAR1\x15"),
		"ReadOptions.Member":          zipOf("a.csv", table, "b.dat", table),
		"nor of a known format":       strings.Repeat("\x01\x99\xf3a", 9),
		"holds no table":              zipOf(),
	} {
		_, err := read(strings.NewReader(data))
		Fails(t, err, cause)
	}
}

func TestOutputIsWhatItsNameSays(t *testing.T) {
	for _, name := range []string{"t.csv.bz2", "t.csv.7z", "t.tar.gz", "t.XLS", "t.xlsx", "t.xlsx.zip"} {
		Fails(t, content.WriteText(io.Discard, name, nil), name)
	}
	Fails(t, content.CheckName("t.parquet.gz", false), "take .gz off")
}

func FuzzContainers(f *testing.F) {
	for _, name := range packed {
		f.Add(pack(name, table))
	}
	f.Fuzz(func(t *testing.T, data string) {
		if _, err := read(strings.NewReader(data)); errors.Is(err, io.EOF) {
			t.Fatalf("a reader would take %v for the end", err)
		}
	})
}
