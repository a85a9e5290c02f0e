package ipc_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/ipc"
	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func load(t *testing.T, name string) (*frame.Frame, error) {
	rows, err := ipc.Open(t.Context(), name, ipc.ReadOptions{})
	if err != nil {
		return nil, err
	}
	return rows.Collect()
}

// sliced gives the same rows in two records, of which the second does not start where its arrays do.
func sliced(f *frame.Frame, at int64) *frame.Frame {
	record := f.Records()[0]
	return Must(frame.FromTable(array.NewTableFromRecords(f.ArrowSchema(),
		[]arrow.Record{record.NewSlice(0, at), record.NewSlice(at, record.NumRows())})))
}

func TestTablesComeBack(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		f := sliced(Must(frame.FromColumns([]string{"a", "b"}, Column(r, 11), Column(r, 11))),
			rapid.Int64Range(1, 10).Draw(r, "cut"))
		name := filepath.Join(folder, rapid.SampledFrom([]string{"t.arrow", "t.arrows"}).Draw(r, "name"))
		OK(r, ipc.Write(t.Context(), name, f.Stream(), ipc.WriteOptions{}))
		SameTable(r, Must(load(t, name)), f)
	})
}

func TestFilesOfAFolderAreUnited(t *testing.T) {
	folder := t.TempDir()
	OK(t, ipc.Write(t.Context(), folder+"/1.arrow", Must(frame.FromRows([]string{"a"}, [][]any{{1}})).Stream(),
		ipc.WriteOptions{}))
	OK(t, ipc.Write(t.Context(), folder+"/2.arrows",
		Must(frame.FromRows([]string{"b", "a"}, [][]any{{"x", 2}})).Stream(), ipc.WriteOptions{}))
	SameTable(t, Must(load(t, folder)), Must(frame.FromRows([]string{"a", "b"}, [][]any{{1, nil}, {2, "x"}})))
}

func TestDamageIsAnErrorOrOtherValuesButNeverAPanic(t *testing.T) {
	t.Parallel()
	f := sliced(Must(frame.FromRows([]string{"s", "l", "m"},
		[][]any{{"a", []int{1}, map[string]any{"k": true}}, {nil, nil, nil}, {"bc", []int{2, 3}, nil}})), 1)
	step := 1
	if testing.Short() {
		step = 23
	}
	for _, name := range []string{"t.arrow", "t.arrows"} {
		name = filepath.Join(t.TempDir(), name)
		OK(t, ipc.Write(t.Context(), name, f.Stream(), ipc.WriteOptions{}))
		whole := Must(os.ReadFile(name))
		try := func(data []byte) (*frame.Frame, error) {
			OK(t, os.WriteFile(name, data, 0o600))
			return load(t, name)
		}
		for at := 0; at < len(whole); at += step {
			_, err := try(whole[:at])
			Fails(t, err, name)
			changed := slices.Clone(whole)
			changed[at] ^= 0x91
			if got, err := try(changed); err == nil {
				Says(t, []string{got.String()}, "row")
			}
		}
		_, err := try(append(slices.Clone(whole), "and more after the end"...))
		Fails(t, err, name)
	}
}

func TestADamagedLengthIsNotAllocated(t *testing.T) {
	name := filepath.Join(t.TempDir(), "t.arrows")
	OK(t, ipc.Write(t.Context(), name, Must(frame.FromRows([]string{"a"}, [][]any{{1}})).Stream(), ipc.WriteOptions{}))
	data := Must(os.ReadFile(name))
	data[len(data)-1] = 0x7f // the end marker now announces a message of 2 GB
	OK(t, os.WriteFile(name, data, 0o600))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := load(t, name)
	runtime.ReadMemStats(&after)
	Fails(t, err, "cut short")
	Equal(t, after.TotalAlloc-before.TotalAlloc < 1<<20, true)
}

func TestTypesFromPython(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	Python(t, "testdata/peers.py", "write", folder)
	want := Must(load(t, folder+"/plain.arrow"))
	Equal(t, want.Len(), 3)
	for _, name := range Must(filepath.Glob(folder + "/good-*")) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			got, err := load(t, name)
			OK(t, err)
			SameTable(t, got, want)
			OK(t, ipc.Write(t.Context(), name+".back", sliced(Must(got.Sort("id")), 1).Stream(), ipc.WriteOptions{}))
		})
	}
	Equal(t, Python(t, "testdata/peers.py", "check", folder), "8 files are equal\n")
	for name, want := range map[string]string{"union": "union", "runs": "run_end_encoded", "decimal32": "decimal32"} {
		_, err := load(t, folder+"/"+name+".arrows")
		Fails(t, err, name+".arrows", `column "odd"`, want)
	}
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large files")
	}
	t.Parallel()
	name := filepath.Join(t.TempDir(), "t.arrows")
	store := func(record arrow.Record, edit func([]byte) []byte) error {
		var out bytes.Buffer
		w := arrowipc.NewWriter(&out, arrowipc.WithSchema(record.Schema()), arrowipc.WithZstd())
		OK(t, errors.Join(w.Write(record), w.Close()))
		OK(t, os.WriteFile(name, edit(out.Bytes()), 0o600))
		_, err := load(t, name)
		return err
	}
	fields := make([]arrow.Field, 50_001)
	arrays := make([]arrow.Array, 50_001)
	for i := range fields {
		fields[i], arrays[i] = arrow.Field{Name: strconv.Itoa(i), Type: arrow.Null}, array.NewNull(1)
	}
	Fails(t, store(array.NewRecord(arrow.NewSchema(fields, nil), arrays, 1), slices.Clone), "more than 50,000 columns")

	// A compressed buffer starts with its size.
	noise := make([]byte, 1<<20+1)
	Must(rand.NewChaCha8([32]byte{}).Read(noise[:1<<19]))
	size := func(n uint64) []byte { return append(binary.LittleEndian.AppendUint64(nil, n), "\x28\xb5\x2f\xfd"...) }
	err := store(Must(frame.FromRows([]string{"b"}, [][]any{{noise}})).Records()[0], func(data []byte) []byte {
		return bytes.Replace(data, size(1<<20+1), size(5<<30), 1)
	})
	Fails(t, err, "a batch or a row unpacks to more than 336 MiB")
}
