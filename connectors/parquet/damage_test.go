package parquet_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func encoded(t *testing.T, f *frame.Frame) []byte {
	t.Helper()
	return contents(t, save(t, filepath.Join(t.TempDir(), "table.parquet"), f))
}

// decode also checks that the file is closed, and that an error names it.
func decode(t *testing.T, data []byte) (*frame.Frame, error) {
	t.Helper()
	files := holding("bad.parquet", data)
	f, err := collect(t, "bad.parquet", parquet.ReadOptions{Storage: files})
	if err != nil {
		testenv.Fails(t, err, "read bad.parquet: ")
	}
	if files.open != 0 {
		t.Fatalf("the file is still open after the error %v", err)
	}
	return f, err
}

func TestWhatIsNotParquet(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "the file is empty",
		"id,name\n1,Oslo\n":            `not a Parquet file, as it starts with "id,name`,
		"PAR1":                         "cut short",
		"PAR1\xff\xff\xff\x7fPAR1":     "footer is longer than the file",
		"PAR1\xff\x01\x00\x00\x00PAR1": "footer cannot be decoded",
		"PARE\x00\x00\x00\x00PARE":     "encrypted",
	} {
		_, err := decode(t, []byte(text))
		testenv.Fails(t, err, want)
	}
}

func TestATruncatedFile(t *testing.T) {
	data := encoded(t, withMetadata(t))
	for size := len("PAR1"); size < len(data); size++ {
		_, err := decode(t, data[:size])
		testenv.Fails(t, err, "cut short")
	}
}

func TestADamagedPageNeverGivesWrongValues(t *testing.T) {
	t.Parallel()
	want := fromRows(t, []string{"id", "word", "list"}, []any{1, "a", []any{0.5, nil}}, []any{nil, "a", nil},
		[]any{3, "a", []any{}})
	data := encoded(t, want)
	footer := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	for bit := range 8 * footer {
		damaged := bytes.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		if got, err := decode(t, damaged); err == nil {
			sameFrame(t, got, want)
		}
	}
}

func TestADamagedArrowSchemaGetsAWarning(t *testing.T) {
	// That is how the schema's marker starts in base 64.
	f, err := decode(t, bytes.Replace(encoded(t, withMetadata(t)), []byte("/////"), []byte("!////"), 1))
	testenv.OK(t, err)
	testenv.Says(t, f.Warnings(), "Arrow schema in bad.parquet is damaged")
	wantValues(t, f, "text", "1")
}

func TestADamagedCountIsNotAllocated(t *testing.T) {
	// Delta-encoded numbers start with the size of a block, its parts, and how many numbers there are.
	const header, huge = "\x80\x01\x04\x64", "\x80\x01\x04\xff\xff\xff\xff\x07"
	data := contents(t, filepath.Join(testenv.Data(t, "parquet-testing"), "delta_encoding_optional_column.parquet"))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	found := 0
	for at := range data {
		if bytes.HasPrefix(data[at:], []byte(header)) {
			damaged := bytes.Clone(data)
			found++
			copy(damaged[at:], huge)
			_, err := decode(t, damaged)
			testenv.Fails(t, err, "the file is damaged")
		}
	}
	runtime.ReadMemStats(&after)
	if found == 0 || after.TotalAlloc-before.TotalAlloc > 1<<30 {
		t.Errorf("%d damaged counts took %d bytes", found, after.TotalAlloc-before.TotalAlloc)
	}
}

// readAll uses every cell, which panics where an array is malformed.
func readAll(t *testing.T, data []byte) {
	t.Helper()
	f, err := decode(t, data)
	if err != nil {
		return
	}
	for _, c := range f.Columns() {
		values, err := f.Values(c.Name)
		testenv.OK(t, err)
		if len(values) != f.Len() {
			t.Fatalf("column %q has %d of %d rows", c.Name, len(values), f.Len())
		}
	}
}

// Most writers add no checksums, so their files may give other values, but never a panic.
func TestDamageAnywhereGivesAnErrorOrATable(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	tries := 200
	if testing.Short() {
		tries = 20
	}
	for _, name := range glob(t, testenv.Data(t, "parquet-testing"), 38) {
		data := contents(t, name)
		t.Run(strings.TrimSuffix(filepath.Base(name), ".parquet"), func(t *testing.T) {
			for range min(tries, 1000*tries/len(data)) {
				damaged := bytes.Clone(data)
				damaged[random.IntN(len(data))] = byte(random.Uint32())
				readAll(t, damaged)
			}
		})
	}
}
